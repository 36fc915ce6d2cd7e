/* What backup and restore share. */
#ifndef LOD_LODCTL_BACKUP_H
#define LOD_LODCTL_BACKUP_H

#include "backup/read.h"

/* A line for each scene, which begins with `verb`; or one list of JSON. */
lod_status ctl_print_backup(const backup_scenes *scenes, const char *verb, bool as_json,
                            lod_error *error);

/* Puts the scene's name before an error's message, and returns its status. */
lod_status ctl_fail_in_scene(lod_text scene, lod_error *error);

#endif

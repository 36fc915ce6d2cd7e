/* What to draw: the URIs of the items that some selections show. */
#ifndef LOD_LODCTL_URIS_H
#define LOD_LODCTL_URIS_H

#include <lod/view.h>

/* Prints each once, in order: one a line, or as a list in JSON. */
lod_status ctl_print_uris(const lod_scene *scene, lod_reader *reader, const lod_changes *changes,
                          bool as_json, lod_error *error);

#endif

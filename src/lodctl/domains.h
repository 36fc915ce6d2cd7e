/* A note on standard error for each domain in --domains that no heuristic of the scene names. That
 * is allowed, but is most often a typing error. */
#ifndef LOD_LODCTL_DOMAINS_H
#define LOD_LODCTL_DOMAINS_H

#include "lodctl/command.h"

/* For the connected daemon's scene that is the first argument. */
lod_status ctl_check_daemon_domains(ctl_context *context, lod_error *error);

lod_status ctl_check_scene_domains(const ctl_options *options, const lod_scene *scene,
                                   lod_error *error);

#endif

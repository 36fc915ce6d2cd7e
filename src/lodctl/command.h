/* The commands, and what main() keeps for them and cleans up after them. */
#ifndef LOD_LODCTL_COMMAND_H
#define LOD_LODCTL_COMMAND_H

#include "access/secret.h"
#include "import/import.h"
#include "lodctl/options.h"
#include "plugin/plugins.h"

typedef struct ctl_context {
    ctl_options options;
    char **arguments; /* those after the command's name */
    size_t argument_count;
    bool is_misused; /* the error is in the command line */

    lod_secret token;
    lod_client *client;
    bool has_view;
    uint32_t view;

    lod_plugins plugins;
    import_file file;
    bool error_is_in_file; /* the error is shown with its file and line */

    LOD_ARRAY(lod_eye) eyes;
} ctl_context;

typedef lod_status ctl_command(ctl_context *context, lod_error *error);

ctl_command ctl_backup;
ctl_command ctl_bench;
ctl_command ctl_clients;
ctl_command ctl_disconnect_client;
ctl_command ctl_drop;
ctl_command ctl_eval;
ctl_command ctl_evaluate;
ctl_command ctl_explain;
ctl_command ctl_export;
ctl_command ctl_fly;
ctl_command ctl_import;
ctl_command ctl_publish;
ctl_command ctl_restore;
ctl_command ctl_scenes;
ctl_command ctl_stats;
ctl_command ctl_watch;

/* LOD_BAD_REQUEST, as a mistake in the command line. */
lod_status ctl_fail_usage(ctl_context *context, const char *cause, lod_error *error);

/* From the options and the environment. It borrows from `context`. */
lod_status ctl_configure(ctl_context *context, lod_client_config *config, lod_error *error);

/* Sets the context's client. `listener` may be NULL; a command that gives one must disconnect
 * before the listener's context ends. */
lod_status ctl_connect(ctl_context *context, const lod_client_listener *listener, lod_error *error);
void ctl_disconnect(ctl_context *context);

/* Loads the context's file, which is of any kind, from a path or a URL. */
lod_status ctl_load(ctl_context *context, const char *location, lod_edit *scene, lod_error *error);

/* Opens the context's view, of the scene that is the first argument, as the options describe it. */
lod_status ctl_open_view(ctl_context *context, lod_vec3 *up, lod_error *error);

void ctl_context_close(ctl_context *context);

#endif

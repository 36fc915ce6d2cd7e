/* The command line. */
#ifndef LOD_LODD_OPTIONS_H
#define LOD_LODD_OPTIONS_H

#include "lodd/config.h"

typedef enum lodd_action {
    LODD_SERVE,
    LODD_CHECK,
    LODD_HELP,
    LODD_VERSION,
} lodd_action;

/* The strings are borrowed from argv. */
typedef struct lodd_options {
    lodd_action action;
    const char *config_path;
    lodd_strings listen, http;
    lodd_scene_files scenes;
    const char *state_dir;
    bool in_memory;
    const char *database;
    const char *default_token; /* a file, for a configuration without `tokens` */
    bool has_log_level;
    lod_log_level log_level;
} lodd_options;

extern const char lodd_usage[];

/* Free `options` after a failure too. */
lod_status lodd_options_parse(int argc, char **argv, lodd_options *options, lod_error *error);
void lodd_options_free(lodd_options *options);

/* Lets the command line prevail over the file. A scene replaces the file's of that name, or is
 * added; any other option replaces its key. `config` then borrows from `options` too. */
lod_status lodd_options_apply(const lodd_options *options, wire_arena *arena, lodd_config *config,
                              lod_error *error);

#endif

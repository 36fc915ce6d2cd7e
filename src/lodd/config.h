/* What lodd.yaml says. Reading it checks its shape, and touches none of the files that it names. */
#ifndef LOD_LODD_CONFIG_H
#define LOD_LODD_CONFIG_H

#include "access/tokens.h"
#include "log/log.h"
#include "rpc/server.h"
#include "wire/value.h"

typedef struct lodd_strings {
    const char **at;
    size_t count;
} lodd_strings;

typedef struct lodd_scene_file {
    lod_text name;
    const char *path;
} lodd_scene_file;

typedef struct lodd_scene_files {
    lodd_scene_file *at;
    size_t count;
} lodd_scene_files;

/* One of the two is given, or neither where there is no TLS. */
typedef struct lodd_pem {
    const char *file;
    const char *credential;
} lodd_pem;

typedef struct lodd_config {
    lodd_strings listen, http;
    lodd_strings allowed_origins, allowed_hosts;
    lodd_scene_files scenes;
    const char *state_dir;
    bool in_memory;
    const char *database, *database_password_credential;
    size_t database_timeout_ms;

    lod_token_config *tokens; /* NULL lets everyone in; an empty list, nobody */
    size_t token_count;
    bool has_tls;
    lodd_pem certificate, key;
    bool tls_proxy;

    lod_server_limits limits;
    size_t threads;
    lodd_strings plugins;
    lod_log_level log_level;

    bool is_empty; /* the file has nothing but comments, if that */
} lodd_config;

/* LOD_BAD_REQUEST or LOD_LIMIT for a name that no client could send. */
lod_status lodd_scene_name_check(lod_text name, lod_error *error);

/* Reads the tree of the file at `path`; nil gives the defaults. Relative paths in it are taken from
 * that file's folder. `config` borrows from the tree and the arena. */
lod_status lodd_config_read(wire_arena *arena, const wire_value *value, const char *path,
                            lodd_config *config, lod_error *error);

#endif

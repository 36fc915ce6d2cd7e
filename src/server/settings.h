/* What an operator may choose about a server. */
#ifndef LOD_SERVER_SETTINGS_H
#define LOD_SERVER_SETTINGS_H

#include <lod/scene.h>

typedef struct lod_server_limits {
    lod_limits scene;
    size_t connections;
    size_t scenes;
    size_t views; /* those that wait to be resumed count too */
    size_t views_per_connection;
    size_t views_per_token;
    size_t memory;                     /* bytes in scenes, views and connections' buffers */
    size_t view_memory_per_connection; /* 0: a quarter of `memory` */
    size_t view_memory_per_token;      /* 0: half of it */
    size_t message_size;
    size_t unsent_size; /* bytes that may wait for a client before it is no longer read */
    size_t hello_size;  /* with tokens: the bytes that a connection may send before `hello` */
    size_t hello_ms;    /* and the time that it has */
    size_t resume_ms;   /* how long a view outlives its connection */
} lod_server_limits;

typedef enum lod_unit {
    LOD_UNIT_COUNT,
    LOD_UNIT_BYTES,
    LOD_UNIT_MILLISECONDS,
} lod_unit;

/* One member of lod_server_limits, for configuration files and `hello`. */
typedef struct lod_limit_info {
    const char *name;
    size_t offset; /* of a size_t */
    lod_unit unit;
    size_t least;
    const char *help;
} lod_limit_info;

enum {
    LOD_LIMIT_COUNT = sizeof(lod_server_limits) / sizeof(size_t),
    LOD_MAX_THREADS = 256,
};

extern const lod_limit_info lod_limit_infos[LOD_LIMIT_COUNT];

size_t lod_limit_get(const lod_server_limits *limits, const lod_limit_info *info);
void lod_limit_set(lod_server_limits *limits, const lod_limit_info *info, size_t value);

/* Works out the limits that were left to follow others. A server does this to its own copy. */
void lod_limits_complete(lod_server_limits *limits);

/* Begin with lod_server_settings_default(). A server copies the struct and borrows what it points
 * to: `tokens` and `tls` until a reload gives it others, the rest until it is destroyed. */
typedef struct lod_server_settings {
    lod_server_limits limits;
    const struct lod_tokens *tokens; /* NULL lets everyone do everything */
    bool trusts_unix;                /* a Unix socket needs no token: its mode says who may come */
    struct lod_tls_context *tls;     /* NULL for none */

    /* A reload leaves these as they were. */
    const char *state_dir; /* NULL keeps scenes in memory alone */
    size_t threads;        /* that step views, the loop's among them; 0 follows the machine */
    const lod_custom_type *const *custom_types;
    size_t custom_type_count;
} lod_server_settings;

lod_server_settings lod_server_settings_default(void);

#endif

/* The limits that an operator can set. */
#ifndef LOD_QUOTA_LIMITS_H
#define LOD_QUOTA_LIMITS_H

#include <lod/scene.h>

typedef struct lod_server_limits {
    lod_limits scene;
    size_t step_work; /* see lod_view_set_step_limit() */
    size_t connections;
    size_t scenes;
    size_t views; /* those that wait to be resumed count too */
    size_t views_per_connection;
    size_t views_per_token;
    size_t memory;                     /* bytes in all that the daemon allocates */
    size_t view_memory_per_connection; /* 0: a quarter of `memory` */
    size_t view_memory_per_token;      /* 0: half of it */
    size_t message_size;
    size_t unsent_size; /* bytes that may wait for a client before it is no longer read */
    size_t hello_size;  /* with tokens: the bytes that a connection may send before `hello` */
    size_t hello_ms;    /* and the time that it has */
    size_t resume_ms;   /* how long a view outlives its connection */
    size_t after_ms;    /* how long a camera waits for a revision */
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
};

extern const lod_limit_info lod_limit_infos[LOD_LIMIT_COUNT];

size_t lod_limit_get(const lod_server_limits *limits, const lod_limit_info *info);
void lod_limit_set(lod_server_limits *limits, const lod_limit_info *info, size_t value);

/* Works out the limits that were left to follow others. */
void lod_limits_complete(lod_server_limits *limits);

lod_server_limits lod_server_limits_default(void);

#endif

/* The checks on an edit's parts that need no scene. Each names the field at fault. */
#ifndef LOD_SCENE_CHECK_H
#define LOD_SCENE_CHECK_H

#include "base/meter.h"

#include <lod/scene.h>

typedef struct lod_limit {
    size_t most;
    const char *name; /* NULL if it is not a setting */
} lod_limit;

#define LOD_LIMIT_OF(limits, member) ((lod_limit){(limits).member, #member})

/* LOD_LIMIT, saying "`count` `unit` is past the limit". `place` may be empty. */
lod_status lod_check_limit(size_t count, lod_limit limit, const char *unit, const char *place,
                           lod_error *error);

/* Allows "/". */
lod_status lod_check_path(lod_text path, const lod_limits *limits, lod_error *error);

/* A count may stay above a limit that has been lowered, but may not grow there. */
lod_status lod_check_growth(size_t before, size_t after, lod_limit limit, const char *what,
                            lod_error *error);

/* These leave heuristics to lod_rules_intern(). The first checks what an asset has too. */
lod_status lod_check_levels(const lod_root *root, const lod_limits *limits, lod_meter *meter,
                            lod_error *error);
lod_status lod_check_root(const lod_root *root, const lod_limits *limits, lod_meter *meter,
                          lod_error *error);

/* Its place begins with `overrides` and the path. */
lod_status lod_check_override(const lod_override *override, const lod_limits *limits,
                              lod_error *error);

#endif

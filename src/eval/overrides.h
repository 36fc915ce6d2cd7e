/* A view's own overrides. Each has the value that the last step used and the one that the next will
 * use. They are kept by path, so they outlast the roots and the scene that they apply to. */
#ifndef LOD_EVAL_OVERRIDES_H
#define LOD_EVAL_OVERRIDES_H

#include "scene/access.h"

typedef enum lod_when {
    LOD_BEFORE,
    LOD_AFTER,
} lod_when;

typedef struct lod_view_override_note {
    lod_setting setting[2]; /* by lod_when */
    bool waiting;
} lod_view_override_note;

typedef struct lod_overrides {
    lod_pool pool;
    LOD_ARRAY(uint32_t) waiting; /* given since the last step */
    size_t count;                /* present afterwards */
    uint64_t sizes;              /* a bit for each path's size, modulo 64, to spare most hashing */
} lod_overrides;

/* Each call but those that only read spends on the meter. */
void lod_overrides_init(lod_overrides *overrides, lod_meter *meter);
void lod_overrides_free(lod_overrides *overrides);
size_t lod_overrides_memory(const lod_overrides *overrides);

/* Applies all or none. */
lod_status lod_overrides_edit(lod_overrides *overrides, const lod_override *list, size_t count,
                              const lod_limits *limits, lod_error *error);

/* After a step: what was waiting is now in force. */
void lod_overrides_commit(lod_overrides *overrides);

/* Walks the scene's nodes at which an override changes with the next step if `only_changed`, or
 * else has any effect before or after it. Begin with a cursor of 0. LOD_NIL ends the walk. */
uint32_t lod_overrides_next_node(const lod_overrides *overrides, bool only_changed,
                                 const lod_scene *scene, size_t *cursor, lod_meter *meter);

/* NULL unless the only override, before or after, is that of "/". */
const lod_view_override_note *lod_overrides_only_top(const lod_overrides *overrides);

static inline bool lod_overrides_may_have(const lod_overrides *overrides, size_t path_size)
{
    return overrides->sizes >> path_size % 64 & 1;
}

/* Sets up a cache to search the overrides as they are before the next step, or after it. */
void lod_overrides_inherit(const lod_overrides *overrides, lod_when when, const lod_scene *scene,
                           lod_override_cache *override_cache);

#endif

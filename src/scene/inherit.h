/* Finds the override in force at a node, in time that does not grow with its depth when its
 * neighbours have been asked about before. */
#ifndef LOD_SCENE_INHERIT_H
#define LOD_SCENE_INHERIT_H

#include "scene/kind.h"
#include "scene/paths.h"

enum {
    LOD_CACHED_OVERRIDES = 64,
};

typedef struct lod_setting {
    bool present;
    lod_override_mode mode;
    float index;
} lod_setting;

/* Set all but `nodes` and `found` to begin, with `known` 0. The overrides must then hold still. */
typedef struct lod_override_cache {
    const lod_scene *scene;
    const lod_setting *(*setting_at)(const void *context, const lod_scene *scene,
                                     uint32_t node); /* or NULL */
    const void *context;
    lod_meter *meter;
    uint64_t known; /* a bit for each of the below */
    uint32_t nodes[LOD_CACHED_OVERRIDES];
    lod_inherited found[LOD_CACHED_OVERRIDES];
} lod_override_cache;

/* The nearest at or above the node that is not `inherited`. */
lod_inherited lod_inherit(lod_override_cache *override_cache, uint32_t node);

static inline lod_setting lod_setting_of(const lod_override *override)
{
    /* Adding 0 turns -0 into 0, since kinds are compared as bytes. */
    return override->remove ? (lod_setting){0}
                            : (lod_setting){true, override->mode, override->index + 0.0F};
}

static inline bool lod_setting_equal(lod_setting a, lod_setting b)
{
    return a.present == b.present && a.mode == b.mode && a.index == b.index;
}

/* False if no root could tell the two apart. */
static inline bool lod_setting_matters(lod_setting before, lod_setting after)
{
    return before.mode != after.mode ||
           (after.mode != LOD_OVERRIDE_INHERITED && before.index != after.index);
}

#endif

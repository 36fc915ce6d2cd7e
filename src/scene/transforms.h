/* Each root's transform, as a position and the handle of its axes. Most roots only translate, or
 * share a few sets of axes. All zero is an empty one, in which every slot has the identity's. */
#ifndef LOD_SCENE_TRANSFORMS_H
#define LOD_SCENE_TRANSFORMS_H

#include "base/slots.h"

#include <lod/camera.h>

enum {
    LOD_IDENTITY_AXES = 0, /* any other handle is a place in `axes`, plus one */
};

typedef struct lod_axes {
    uint32_t hash, references;
    lod_vec3 axis[3];
} lod_axes;

typedef struct lod_transforms {
    LOD_ARRAY(lod_vec3) positions; /* by slot; only the capacity is kept up */
    LOD_ARRAY(uint32_t) axes_of;   /* a column, by slot */
    LOD_SLOTS(lod_axes) axes;

    /* Only the latest axes can be found and shared, so that unique ones cost no table. */
    lod_table recent;
} lod_transforms;

/* A transform that a slot is about to get. */
typedef struct lod_placement {
    uint32_t slot;
    uint32_t axes; /* with a reference */
    lod_vec3 position;
} lod_placement;

typedef LOD_ARRAY(lod_placement) lod_placements;

/* False if memory ran out. The placement must then be either applied or dropped. */
bool lod_placement_init(lod_transforms *transforms, uint32_t slot, const lod_transform *transform,
                        lod_placement *placement, lod_meter *meter);
void lod_placement_apply(lod_transforms *transforms, const lod_placement *placement);
void lod_placement_drop(lod_transforms *transforms, const lod_placement *placement);

/* For a slot whose root goes. */
void lod_transforms_clear(lod_transforms *transforms, uint32_t slot);

/* `axes` renumbers `transforms->axes`. */
void lod_transforms_pack(lod_transforms *transforms, const lod_renumbering *slots,
                         const lod_renumbering *axes, lod_meter *meter);
void lod_transforms_free(lod_transforms *transforms, lod_meter *meter);

/* Of the axes in use. */
size_t lod_transforms_memory(const lod_transforms *transforms);

static inline uint32_t lod_transforms_axes_of(const lod_transforms *transforms, uint32_t slot)
{
    return slot < transforms->axes_of.count ? transforms->axes_of.at[slot] : LOD_IDENTITY_AXES;
}

static inline const lod_vec3 *lod_transforms_axes(const lod_transforms *transforms, uint32_t handle)
{
    static const lod_vec3 identity[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    return handle == LOD_IDENTITY_AXES ? identity : transforms->axes.at[handle - 1].axis;
}

static inline lod_transform lod_transforms_get(const lod_transforms *transforms, uint32_t slot)
{
    const lod_vec3 *axis =
        lod_transforms_axes(transforms, lod_transforms_axes_of(transforms, slot));
    return (lod_transform){{axis[0], axis[1], axis[2]}, transforms->positions.at[slot]};
}

#endif

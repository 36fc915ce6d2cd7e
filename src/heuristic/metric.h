/* The exact metrics. Every evaluator's answers come from these, or provably equal them. */
#ifndef LOD_HEURISTIC_METRIC_H
#define LOD_HEURISTIC_METRIC_H

#include "heuristic/frustum.h"
#include "heuristic/vector.h"

#include <lod/heuristic.h>

/* An extent in the world: its corners are the centre plus or minus each half axis. */
typedef struct lod_box {
    lod_vec3 centre;
    lod_vec3 half[3];
} lod_box;

static inline lod_box lod_box_of(const lod_extent *extent, const lod_transform *transform)
{
    lod_vec3 half = lod_scale(lod_sub(extent->max, extent->min), 0.5);
    return (lod_box){
        lod_to_world(transform, lod_scale(lod_add(extent->min, extent->max), 0.5)),
        {lod_scale(transform->axis[0], half.x), lod_scale(transform->axis[1], half.y),
         lod_scale(transform->axis[2], half.z)},
    };
}

/* Half the diagonal from the min corner to the max corner. Under shear another may be longer. */
static inline double lod_box_sphere_radius(const lod_box *box)
{
    return lod_length(lod_add(lod_add(box->half[0], box->half[1]), box->half[2]));
}

static inline lod_vec3 lod_world_centre(const lod_heuristic *heuristic,
                                        const lod_transform *transform)
{
    return lod_to_world(transform, lod_vec3_of(heuristic->center));
}

/* How far a box reaches from its centre along a unit vector. */
static inline double lod_box_thickness(const lod_box *box, lod_vec3 normal)
{
    lod_vec3 along = lod_project(box->half, normal);
    return fabs(along.x) + fabs(along.y) + fabs(along.z);
}

/* What a screen error's radius lies around: its extent, or else a box of no size at its centre. */
static inline lod_box lod_error_box(const lod_heuristic *heuristic, const lod_transform *transform)
{
    return lod_extent_is_empty(&heuristic->extent)
               ? (lod_box){lod_world_centre(heuristic, transform)}
               : lod_box_of(&heuristic->extent, transform);
}

/* Likewise for a part. */
static inline lod_box lod_part_box(const lod_part *part, const lod_transform *transform)
{
    lod_box box = {lod_to_world(transform, lod_vec3_of(part->center))};
    for (size_t axis = 0; axis < 3 && part->radius == 0; axis++) {
        box.half[axis] = lod_combine(transform->axis, lod_vec3_of(part->half_axes[axis]));
    }
    return box;
}

/* As lod_screen_error(). Without `cull`, all is in view. */
double lod_error_in(const lod_heuristic *heuristic, const lod_transform *transform,
                    const lod_frustum *frustum, double pixels, bool cull);

/* Without `cull`, any heuristic is measured as a sphere, in or out of the frustum. */
double lod_size_in(const lod_heuristic *heuristic, const lod_transform *transform,
                   const lod_frustum *frustum, bool cull);

/* The area of the box's outline on the window's plane, cut at the near plane only. */
double lod_outline_area(const lod_box *box, const lod_frustum *frustum);

#endif

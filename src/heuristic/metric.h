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
    const float *centre = heuristic->center;
    return lod_to_world(transform, (lod_vec3){centre[0], centre[1], centre[2]});
}

/* Without `cull`, any heuristic is measured as a sphere, in or out of the frustum. */
double lod_size_in(const lod_heuristic *heuristic, const lod_transform *transform,
                   const lod_frustum *frustum, bool cull);

/* The area of the box's outline on the window's plane, cut at the near plane only. */
double lod_outline_area(const lod_box *box, const lod_frustum *frustum);

#endif

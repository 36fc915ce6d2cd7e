/* Part of kernel.c: readings of screen errors. */
#ifndef LOD_EVAL_KERNEL_ERROR_H
#define LOD_EVAL_KERNEL_ERROR_H

#include "eval/kernel_distance.h"

/* The frustum's planes as a volume sees them: its centre's depth inside each, and each normal
 * along its axes. */
typedef struct local_planes {
    floats depth[LOD_PLANES];
    points normal[LOD_PLANES];
} local_planes;

INLINE floats thickness_along(points half, points normal)
{
    return dot(half, (points){absolute(normal.x), absolute(normal.y), absolute(normal.z)});
}

/* The clearance of the part that is most in view. */
INLINE floats clearance_of_parts(part lanes, const local_planes *planes)
{
    floats best = splat(-LOD_BIG);
    for (size_t first = LOD_PARTS_FIRST; first < LOD_PARTS_END; first += LOD_PART_COLUMNS) {
        points centre = point_columns(lanes, first);
        points half = point_columns(lanes, first + 3);
        floats clearance = splat(LOD_BIG);
        for (size_t at = 0; at < LOD_PLANES; at++) {
            points normal = planes->normal[at];
            clearance = least(clearance, planes->depth[at] + dot(centre, normal) +
                                             thickness_along(half, normal));
        }
        best = most(best, clearance);
    }
    return best;
}

/* `girth` is at least the distance from the volume's centre to any point of it. */
INLINE void cull_error(reading *out, part lanes, const lod_kernel_params *params,
                       const lod_kernel_eye *eye, points offset, floats girth, bool has_parts)
{
    points half = point_columns(lanes, 0);
    points first = point_columns(lanes, 3);
    points second = point_columns(lanes, 6);
    points third = cross(first, second);
    local_planes planes;
    floats clearance = splat(LOD_BIG);
    floats margin = splat(LOD_BIG); /* of the whole volume, inside its nearest plane */
    for (size_t at = 0; at < LOD_PLANES; at++) {
        points normal = splat_point(eye->normal[at]);
        planes.depth[at] = dot(offset, normal) + eye->offset[at];
        planes.normal[at] = (points){dot(first, normal), dot(second, normal), dot(third, normal)};
        floats thickness =
            column(lanes, LOD_ERROR_RADIUS) + thickness_along(half, planes.normal[at]);
        clearance = least(clearance, planes.depth[at] + thickness);
        margin = least(margin, planes.depth[at] - thickness);
    }
    floats farthest = root(dot(offset, offset)) +
                      (has_parts ? most(girth, column(lanes, LOD_PARTS_SPAN)) : girth);
    floats error = eye->error + farthest * BOX_ERROR;
    floats per_speed = rough_inverse(1 + farthest * params->turn_per_time);
    frustum_times times = times_in_frustum(clearance, error, per_speed);
    times.part_inside = times.inside;
    if (has_parts) {
        /* No plane hides a part unless it cuts the whole volume. */
        times.part_inside = least(
            times.inside, (most(margin, clearance_of_parts(lanes, &planes)) - error) * per_speed);
    }
    out->frustum = out->frustum_on_course = times;
}

INLINE reading read_error(part lanes, const lod_kernel_params *params, const lod_kernel_eye *eye,
                          points offset, bool cull, bool has_parts)
{
    points half = point_columns(lanes, 0);
    floats radius = column(lanes, LOD_ERROR_RADIUS);
    floats girth = half.x + half.y + half.z + radius;
    floats factor = column(lanes, LOD_ERROR_PER_SCALE) * eye->tolerance;
    reading out = {.low = factor * (1 - POINT_ERROR),
                   .high = factor * (1 + POINT_ERROR),
                   .floor = has_parts ? column(lanes, LOD_PARTS_FLOOR) : splat(0),
                   .rate = splat(1 / LOD_BIG),
                   .lasts = splat(LOD_BIG),
                   .frustum = ALWAYS_INSIDE,
                   .trend = NO_TREND,
                   .frustum_on_course = ALWAYS_INSIDE};
    if (eye->lens == LOD_LENS_PERSPECTIVE) {
        floats distance = box_distance(lanes, offset, &params->lens_course, &out.trend);
        floats error = eye->error + (distance + girth) * BOX_ERROR;
        out.low = least(most(distance - radius - error, splat(0)) * factor, splat(MOST_IN_VIEW));
        out.high = least(most(distance - radius + error, splat(0)) * factor, splat(MOST_IN_VIEW));
        out.rate = factor;
    }
    if (cull) {
        cull_error(&out, lanes, params, eye, offset, girth, has_parts);
    }
    return out;
}

#endif

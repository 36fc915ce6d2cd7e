/* Part of kernel.c: readings of distances. */
#ifndef LOD_EVAL_KERNEL_DISTANCE_H
#define LOD_EVAL_KERNEL_DISTANCE_H

#include "eval/kernel_reading.h"

INLINE reading distance_reading(const lod_kernel_params *params, floats distance, floats error,
                                floats stretch, trend slope)
{
    return (reading){
        .valid = truths_of(~0U),
        .low = (distance - error) * params->per_bias,
        .high = (distance + error) * params->per_bias,
        .rate = stretch * params->per_bias,
        .lasts = splat(LOD_BIG),
        .trend = slope,
    };
}

INLINE reading read_point(const lod_kernel_params *params, const lod_kernel_eye *eye, points offset)
{
    floats distance = root(dot(offset, offset));
    return distance_reading(
        params, distance, eye->error + distance * POINT_ERROR, splat(1),
        distance_trend(offset, splat_point(params->position_course.velocity), distance));
}

/* How far a coordinate lies outside [-half, half], with its sign. */
INLINE floats excess(floats along, floats half)
{
    return along - least(most(along, -half), half);
}

INLINE floats box_distance(part lanes, points offset, const lod_kernel_course *course, trend *slope)
{
    points half = point_columns(lanes, 0);
    points first = point_columns(lanes, 3);
    points second = point_columns(lanes, 6);
    points third = cross(first, second);
    points out = {excess(dot(offset, first), half.x), excess(dot(offset, second), half.y),
                  excess(dot(offset, third), half.z)};
    floats distance = root(dot(out, out));
    points velocity = splat_point(course->velocity);
    *slope = distance_trend(
        out, (points){dot(velocity, first), dot(velocity, second), dot(velocity, third)}, distance);
    return distance;
}

INLINE reading read_box(part lanes, const lod_kernel_params *params, const lod_kernel_eye *eye,
                        points offset)
{
    points half = point_columns(lanes, 0);
    trend slope;
    floats distance = box_distance(lanes, offset, &params->position_course, &slope);
    floats error = eye->error + (distance + half.x + half.y + half.z) * BOX_ERROR;
    return distance_reading(params, distance, error, splat(1), slope);
}

INLINE reading read_skewed(part lanes, const lod_kernel_params *params, const lod_kernel_eye *eye,
                           points offset)
{
    points half = point_columns(lanes, 0);
    points out = {excess(dot(offset, point_columns(lanes, 3)), half.x),
                  excess(dot(offset, point_columns(lanes, 6)), half.y),
                  excess(dot(offset, point_columns(lanes, 9)), half.z)};
    points pairs = {out.x * out.y, out.y * out.z, out.z * out.x};
    floats stretch = column(lanes, 15);
    floats distance =
        root(most(dot(out, out) + 2 * dot(pairs, point_columns(lanes, 12)), splat(0)));
    floats error =
        stretch * (eye->error + stretch * (distance + half.x + half.y + half.z) * SKEWED_ERROR);
    return distance_reading(params, distance, error, stretch, NO_TREND);
}

#endif

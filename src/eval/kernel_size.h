/* Part of kernel.c: readings of screen sizes. */
#ifndef LOD_EVAL_KERNEL_SIZE_H
#define LOD_EVAL_KERNEL_SIZE_H

#include "eval/kernel_reading.h"

/* `size` is right to within `error`. It changes by at most `rate` in a unit of time, and by
 * `growth` times itself. */
INLINE void set_size(reading *out, floats size, floats error, floats rate, floats growth)
{
    out->low = -(size + error + LEAST_SIZE);
    out->high = -most(size - error - LEAST_SIZE, splat(0));
    out->rate = rate - growth * out->low + LEAST_SIZE;
    out->growth = growth;
    out->valid &= less(splat(-MOST_SIZE), out->low) & less(out->rate, splat(LOD_BIG));
}

/* How far a solid reaches inside the plane that it is most outside of, and inside the next. */
typedef struct clearances {
    floats least, second;
    floats rate; /* of the first, on the course */
} clearances;

#define NO_PLANES ((clearances){splat(LOD_BIG), splat(LOD_BIG), splat(0)})

/* How fast a point's depth inside a plane changes on the course. */
INLINE floats depth_rate(const lod_kernel_eye *eye, size_t plane, points offset)
{
    return dot(offset, splat_point(eye->normal_rate[plane])) + eye->offset_rate[plane];
}

INLINE void take_plane(clearances *all, const lod_kernel_eye *eye, size_t plane, points offset,
                       floats thickness)
{
    floats own = dot(offset, splat_point(eye->normal[plane])) + eye->offset[plane] + thickness;
    all->rate = choose(less(own, all->least), depth_rate(eye, plane, offset), all->rate);
    all->second = least(all->second, most(all->least, own));
    all->least = least(all->least, own);
}

/* Of the depths of all within `girth` of a centre, whose own depth changes at `rate`. Turning makes
 * that rate change by at most twice the angle, as a share of the speed. */
INLINE trend depth_trend(const lod_kernel_params *params, floats rate, floats girth,
                         floats per_speed)
{
    floats spread = girth * params->turn_per_time;
    return (trend){(spread + rate) * per_speed, (spread - rate) * per_speed,
                   splat(2 * params->turn_per_time)};
}

INLINE void set_frustum(reading *out, const lod_kernel_params *params, clearances all, floats girth,
                        floats error, floats per_speed)
{
    out->frustum = times_in_frustum(all.least, error, per_speed);
    trend slope = depth_trend(params, all.rate, girth, per_speed);
    out->frustum_on_course =
        (frustum_times){least((all.second - error) * per_speed,
                              on_course(out->frustum.inside, slope.falling, slope.bend)),
                        on_course(out->frustum.outside, slope.rising, slope.bend)};
}

/* `blur` is the error in the radius. */
INLINE reading read_sphere(const lod_kernel_params *params, const lod_kernel_eye *eye,
                           points offset, floats radius, floats blur)
{
    floats distance = root(dot(offset, offset));
    floats error = eye->error + (distance + radius) * FRUSTUM_ERROR;
    reading out = {.valid = truths_of(~0U),
                   .lasts = splat(LOD_BIG),
                   .frustum = ALWAYS_INSIDE,
                   .trend =
                       distance_trend(offset, splat_point(params->lens_course.velocity), distance),
                   .frustum_on_course = ALWAYS_INSIDE};
    if (params->cull) {
        clearances all = NO_PLANES;
        for (size_t at = 0; at < LOD_PLANES; at++) {
            take_plane(&all, eye, at, offset, radius);
        }
        set_frustum(&out, params, all, splat(0), error,
                    rough_inverse(1 + distance * params->turn_per_time));
    }

    floats per_distance = splat(0);
    if (eye->lens == LOD_LENS_PERSPECTIVE) {
        per_distance = 1 / distance;
        radius *= per_distance;
        blur *= per_distance;
        out.valid = less(error * 32, distance);
    }
    float magnify = (float)M_PI * eye->magnify;
    floats size = radius * magnify * radius;
    floats uncertainty = size * (2.5F * error * per_distance + FRUSTUM_ERROR) +
                         1.5F * blur * magnify * (2 * radius + blur);
    /* An inverse square, from a distance that is right to within 1 in 32. */
    set_size(&out, size, uncertainty, splat(0), 2.07F * per_distance);
    return out;
}

/* The projected area, over 4, of whichever of an axis's two faces looks at the eye. `cone` is the
 * offset's dot product with the faces' normal, and depths are in units of the least one. */
INLINE floats front_face(floats cone, floats volume, floats depth, floats own, floats one,
                         floats other)
{
    truths towards = less(cone, splat(0)) ^ less(volume, splat(0));
    floats middle = depth + choose(towards, own, -own);
    floats corners = (middle + one + other) * (middle - one - other) * (middle + one - other) *
                     (middle - one + other);
    return most(absolute(cone) - absolute(volume), splat(0)) * (middle / corners);
}

INLINE reading read_outline(part lanes, const lod_kernel_params *params, const lod_kernel_eye *eye,
                            points offset)
{
    points a = point_columns(lanes, 0);
    points b = point_columns(lanes, 3);
    points c = point_columns(lanes, 6);
    floats radius_squared = 3 * (dot(a, a) + dot(b, b) + dot(c, c)); /* at least */
    floats radius = root_at_least(radius_squared);
    if (!params->cull) {
        points diagonal = {a.x + b.x + c.x, a.y + b.y + c.y, a.z + b.z + c.z};
        return read_sphere(params, eye, offset, root(dot(diagonal, diagonal)),
                           radius * POINT_ERROR);
    }

    floats farthest = root_at_least(dot(offset, offset)) + radius;
    floats error = eye->error + farthest * FRUSTUM_ERROR;
    floats speed = 1 + farthest * params->turn_per_time; /* of any corner, as the eye sees it */
    clearances all = NO_PLANES;
    for (size_t at = 0; at < LOD_PLANES; at++) {
        points normal = splat_point(eye->normal[at]);
        take_plane(&all, eye, at, offset,
                   absolute(dot(a, normal)) + absolute(dot(b, normal)) + absolute(dot(c, normal)));
    }
    reading out = {.trend = NO_TREND};
    floats per_speed = rough_inverse(speed);
    set_frustum(&out, params, all, radius, error, per_speed);
    if (bits_of(less(splat(0), out.frustum.outside)) == (1U << WIDTH) - 1) {
        return out; /* no size matters */
    }

    points forward = splat_point(eye->normal[0]);
    points deep = {dot(a, forward), dot(b, forward), dot(c, forward)};
    floats depth = dot(offset, forward);
    floats nearest_depth = depth - absolute(deep.x) - absolute(deep.y) - absolute(deep.z) - error;
    out.lasts = (nearest_depth - eye->near) * per_speed;
    out.valid = less(splat(0), out.lasts); /* the near plane cuts nothing off */

    points faces[3] = {cross(b, c), cross(c, a), cross(a, b)};
    float magnify = 4 * eye->magnify;
    floats face_error = radius_squared * FRUSTUM_ERROR;
    floats face_sum =
        face_error + root_at_least(3 * (dot(faces[0], faces[0]) + dot(faces[1], faces[1]) +
                                        dot(faces[2], faces[2])));
    if (eye->lens == LOD_LENS_ORTHOGRAPHIC) {
        floats area = absolute(dot(faces[0], forward)) + absolute(dot(faces[1], forward)) +
                      absolute(dot(faces[2], forward));
        set_size(&out, area * magnify, face_error * magnify,
                 face_sum * magnify * params->turn_per_time, splat(0));
        return out;
    }

    /* A face's area is its cone's volume over a product of three depths. The cone changes only as
     * the eye travels. An error in the depths changes the product's reciprocal by under 5.5 times
     * that share, and so by a factor under 2.4. */
    floats unit = 1 / nearest_depth;
    floats volume = dot(a, faces[0]);
    deep = (points){deep.x * unit, deep.y * unit, deep.z * unit};
    depth *= unit;
    floats cones = front_face(dot(offset, faces[0]), volume, depth, deep.x, deep.y, deep.z) +
                   front_face(dot(offset, faces[1]), volume, depth, deep.y, deep.z, deep.x) +
                   front_face(dot(offset, faces[2]), volume, depth, deep.z, deep.x, deep.y);
    floats per_area = unit * magnify * unit;
    floats size = cones * unit * per_area;
    floats uncertainty = size * (5.5F * error * unit + FRUSTUM_ERROR) +
                         2.4F * (face_sum * error + face_error * farthest) * unit * per_area;
    out.valid &= less(error * 32, nearest_depth);
    floats cone_rate = face_sum * per_area * unit;
    set_size(&out, size, uncertainty, cone_rate, 3 * speed * unit);

    /* Only the depths' part of the rate is known to depend on the course. */
    trend depths = depth_trend(params, depth_rate(eye, 0, offset), radius, per_speed);
    floats cone_share = (cone_rate + LEAST_SIZE) * rough_inverse(out.rate);
    floats least_share = splat(1 / LOD_OFF_COURSE);
    out.trend =
        (trend){cone_share + (1 - cone_share) * most(least_share, depths.rising),
                cone_share + (1 - cone_share) * most(least_share, depths.falling), depths.bend};
    return out;
}

#endif

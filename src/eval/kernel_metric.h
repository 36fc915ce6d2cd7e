/* Part of kernel.c: bounds on each lane's metric for one eye, and on how fast it can change.
 *
 * Metrics rise with the level here, so a size is negated. Time is a leaf's clock: see course.h. */
#ifndef LOD_EVAL_KERNEL_METRIC_H
#define LOD_EVAL_KERNEL_METRIC_H

#include "eval/kernel.h"
#include "eval/simd.h"

/* Relative errors, each a few times what the floats' roundings can add up to. */
#define POINT_ERROR 6e-7F
#define FRUSTUM_ERROR 2e-6F
#define SKEWED_ERROR 4e-6F /* times the stretch squared */
#define BOX_ERROR 8e-6F    /* mostly from axes that are only nearly square */

/* Below this, floats lose precision; above that, they near LOD_BIG. */
#define LEAST_SIZE 1e-30F
#define MOST_SIZE 1e25F

/* Screen errors, in view and out of it. LOD_VIEW_THRESHOLD lies between them, and every other
 * threshold below both, by more than any hysteresis. */
#define MOST_IN_VIEW 1e22F
#define OUT_OF_VIEW 1e28F

/* Some lanes of a leaf. */
typedef struct part {
    const lod_leaf *leaf;
    size_t first;
} part;

/* How long a solid is sure to stay inside the frustum, and outside it, where above 0. */
typedef struct frustum_times {
    floats inside, outside;
    floats part_inside; /* screen errors: with a part in view, if it has any */
} frustum_times;

/* On the course, something rises or falls at no more than these shares of its greatest rate, and
 * the shares grow by at most `bend` in a unit of time. */
typedef struct trend {
    floats rising, falling, bend;
} trend;

typedef struct reading {
    truths valid;     /* elsewhere, only the frustum's times hold */
    floats low, high; /* as if the frustum hid nothing */
    floats floor;     /* screen errors: see LOD_PARTS_FLOOR */

    /* The metric takes at least x / (rate + x * growth) to change by x, up to a time of `lasts`. */
    floats rate, growth, lasts;
    frustum_times frustum;

    /* These are set only if there is a course. */
    trend trend;
    frustum_times frustum_on_course;
} reading;

/* How long it takes on the course to go as far as the greatest rate does in `time`: the t for which
 * share * t + bend * t * t / 2 is `time`. Motion off the course gives the least share. A NaN in the
 * share or the bend gives `time`. */
INLINE floats on_course(floats time, floats share, floats bend)
{
    share = most(splat(1 / LOD_OFF_COURSE), share);
    floats squared = share * share + 2 * bend * time;
    return most(2 * time * rough_inverse(share + rough_root(squared)), time);
}

#define NO_TREND ((trend){splat(1), splat(1), splat(0)})

/* Of the distance to a convex solid, whose nearest point lies `towards` it. */
INLINE trend distance_trend(points towards, points velocity, floats distance)
{
    floats bend = rough_inverse(distance);
    floats closing = dot(towards, velocity) * bend;
    return (trend){-closing, closing, bend};
}

/* Quicker than root(), and a little above it. */
INLINE floats root_at_least(floats a)
{
    return rough_root(a + 1e-36F) * 1.001F;
}

INLINE floats column(part lanes, size_t at)
{
    return load(lanes.leaf->columns[at] + lanes.first);
}

INLINE points point_columns(part lanes, size_t at)
{
    return (points){column(lanes, at), column(lanes, at + 1), column(lanes, at + 2)};
}

/* From the eye to the centres. Subtracting in doubles first keeps far-off worlds precise. */
INLINE points offsets_from(part lanes, const lod_kernel_eye *eye)
{
    const lod_leaf *leaf = lanes.leaf;
    return (points){load_less(leaf->centre[0] + lanes.first, eye->position.x),
                    load_less(leaf->centre[1] + lanes.first, eye->position.y),
                    load_less(leaf->centre[2] + lanes.first, eye->position.z)};
}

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

INLINE frustum_times times_in_frustum(floats clearance, floats error, floats per_speed)
{
    return (frustum_times){(clearance - error) * per_speed, (-clearance - error) * per_speed};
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

#define ALWAYS_INSIDE ((frustum_times){splat(LOD_BIG), splat(-1), splat(LOD_BIG)})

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

INLINE reading read_signal(float signal)
{
    floats error = splat(fabsf(signal) * POINT_ERROR + LEAST_SIZE);
    return (reading){.valid = truths_of(~0U),
                     .low = signal - error,
                     .high = signal + error,
                     .rate = splat(1),
                     .lasts = splat(LOD_BIG)};
}

INLINE reading read_shape(lod_shape shape, part lanes, const lod_kernel_params *params,
                          const lod_kernel_eye *eye)
{
    points offset = offsets_from(lanes, eye);
    switch (shape) {
    case LOD_SHAPE_POINT:
        return read_point(params, eye, offset);
    case LOD_SHAPE_BOX:
        return read_box(lanes, params, eye, offset);
    case LOD_SHAPE_SKEWED:
        return read_skewed(lanes, params, eye, offset);
    case LOD_SHAPE_SPHERE:
        return read_sphere(params, eye, offset, column(lanes, 0), splat(0));
    case LOD_SHAPE_OUTLINE:
        return read_outline(lanes, params, eye, offset);
    case LOD_SHAPE_ERROR:
        return read_error(lanes, params, eye, offset, params->cull, false);
    case LOD_SHAPE_PARTED_ERROR:
        return read_error(lanes, params, eye, offset, params->cull, true);
    case LOD_SHAPE_UNCULLED_ERROR:
        return read_error(lanes, params, eye, offset, false, false);
    case LOD_SHAPE_SIGNAL:
        break; /* no eye reads it */
    }
    __builtin_unreachable();
}

#endif

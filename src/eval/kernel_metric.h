/* Part of kernel.c: bounds on each lane's metric for one eye, and on how fast it can change.
 *
 * Metrics rise with the level here, so a size is negated. Time is a leaf's clock. It runs at least
 * as fast as the eye travels and, for sizes, as the eye turns times the view's turn weight. */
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

typedef struct reading {
    truths valid;           /* elsewhere, only `inside` and `outside` hold */
    floats low, high;       /* as if the frustum hid nothing */
    floats pace;            /* the least time in which the metric can change by 1 */
    floats lasts;           /* how long that pace holds */
    floats inside, outside; /* of the frustum: how long it is sure to stay so, where above 0 */
    floats part_inside;     /* screen errors: likewise, with a part in view if it has any */
    floats floor;           /* screen errors: see LOD_PARTS_FLOOR */
} reading;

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
    return (points){
        load(leaf->offset[0] + lanes.first) + (float)(leaf->origin.x - eye->position.x),
        load(leaf->offset[1] + lanes.first) + (float)(leaf->origin.y - eye->position.y),
        load(leaf->offset[2] + lanes.first) + (float)(leaf->origin.z - eye->position.z),
    };
}

INLINE reading distance_reading(const lod_kernel_params *params, floats distance, floats error,
                                floats pace)
{
    return (reading){
        .valid = truths_of(~0U),
        .low = (distance - error) * params->per_bias,
        .high = (distance + error) * params->per_bias,
        .pace = pace / params->per_bias,
        .lasts = splat(LOD_BIG),
    };
}

INLINE reading read_point(part lanes, const lod_kernel_params *params, points offset)
{
    floats distance = root(dot(offset, offset));
    return distance_reading(params, distance, lanes.leaf->error + distance * POINT_ERROR, splat(1));
}

/* How far a coordinate lies outside [-half, half], with its sign. */
INLINE floats excess(floats along, floats half)
{
    return along - least(most(along, -half), half);
}

INLINE floats box_distance(part lanes, points offset)
{
    points half = point_columns(lanes, 0);
    points first = point_columns(lanes, 3);
    points second = point_columns(lanes, 6);
    points out = {excess(dot(offset, first), half.x), excess(dot(offset, second), half.y),
                  excess(dot(offset, cross(first, second)), half.z)};
    return root(dot(out, out));
}

INLINE reading read_box(part lanes, const lod_kernel_params *params, points offset)
{
    points half = point_columns(lanes, 0);
    floats distance = box_distance(lanes, offset);
    floats error = lanes.leaf->error + (distance + half.x + half.y + half.z) * BOX_ERROR;
    return distance_reading(params, distance, error, splat(1));
}

INLINE reading read_skewed(part lanes, const lod_kernel_params *params, points offset)
{
    points half = point_columns(lanes, 0);
    points out = {excess(dot(offset, point_columns(lanes, 3)), half.x),
                  excess(dot(offset, point_columns(lanes, 6)), half.y),
                  excess(dot(offset, point_columns(lanes, 9)), half.z)};
    points pairs = {out.x * out.y, out.y * out.z, out.z * out.x};
    floats stretch = column(lanes, 15);
    floats distance =
        root(most(dot(out, out) + 2 * dot(pairs, point_columns(lanes, 12)), splat(0)));
    floats error = stretch * (lanes.leaf->error +
                              stretch * (distance + half.x + half.y + half.z) * SKEWED_ERROR);
    return distance_reading(params, distance, error, 1 / stretch);
}

/* `size` is right to within `error`, and changes by at most `rate` in a unit of time. */
INLINE void set_size(reading *out, floats size, floats error, floats rate)
{
    out->low = -(size + error + LEAST_SIZE);
    out->high = -most(size - error - LEAST_SIZE, splat(0));
    out->pace = 1 / (rate + LEAST_SIZE);
    out->valid &= less(splat(-MOST_SIZE), out->low) & less(rate, splat(LOD_BIG));
}

/* `clearance` is how far the solid reaches inside the plane that it is most outside of. */
INLINE void set_frustum(reading *out, floats clearance, floats error, floats per_speed)
{
    out->inside = (clearance - error) * per_speed;
    out->outside = (-clearance - error) * per_speed;
}

/* `blur` is the error in the radius. */
INLINE reading read_sphere(part lanes, const lod_kernel_params *params, const lod_kernel_eye *eye,
                           points offset, floats radius, floats blur)
{
    floats distance = root(dot(offset, offset));
    floats error = lanes.leaf->error + (distance + radius) * FRUSTUM_ERROR;
    reading out = {.valid = truths_of(~0U),
                   .lasts = splat(LOD_BIG),
                   .inside = splat(LOD_BIG),
                   .outside = splat(-1)};
    if (params->cull) {
        floats clearance = splat(LOD_BIG);
        for (size_t at = 0; at < LOD_PLANES; at++) {
            clearance =
                least(clearance, dot(offset, splat_point(eye->normal[at])) + eye->offset[at]);
        }
        set_frustum(&out, clearance + radius, error, 1 / (1 + distance * params->turn_per_time));
    }

    floats per_distance = splat(0);
    if (eye->lens == LOD_LENS_PERSPECTIVE) {
        per_distance = 1 / distance;
        radius *= per_distance;
        blur *= per_distance;
        out.valid = less(error * 32, distance);
        out.lasts = distance / 8;
    }
    float magnify = (float)M_PI * eye->magnify;
    floats size = radius * magnify * radius;
    floats uncertainty = size * (2.5F * error * per_distance + FRUSTUM_ERROR) +
                         1.5F * blur * magnify * (2 * radius + blur);
    /* Within an eighth of the distance, an inverse square changes by under 2.7 times the share. */
    set_size(&out, size, uncertainty, 2.7F * (size + uncertainty) * per_distance);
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
    floats radius = root(radius_squared);
    if (!params->cull) {
        points diagonal = {a.x + b.x + c.x, a.y + b.y + c.y, a.z + b.z + c.z};
        return read_sphere(lanes, params, eye, offset, root(dot(diagonal, diagonal)),
                           radius * POINT_ERROR);
    }

    floats farthest = root(dot(offset, offset)) + radius;
    floats error = lanes.leaf->error + farthest * FRUSTUM_ERROR;
    floats speed = 1 + farthest * params->turn_per_time; /* of any corner, as the eye sees it */
    floats clearance = splat(LOD_BIG);
    for (size_t at = 0; at < LOD_PLANES; at++) {
        points normal = splat_point(eye->normal[at]);
        floats thickness =
            absolute(dot(a, normal)) + absolute(dot(b, normal)) + absolute(dot(c, normal));
        clearance = least(clearance, dot(offset, normal) + eye->offset[at] + thickness);
    }
    reading out = {0};
    floats per_speed = 1 / speed;
    set_frustum(&out, clearance, error, per_speed);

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
        face_error +
        root(3 * (dot(faces[0], faces[0]) + dot(faces[1], faces[1]) + dot(faces[2], faces[2])));
    if (eye->lens == LOD_LENS_ORTHOGRAPHIC) {
        floats area = absolute(dot(faces[0], forward)) + absolute(dot(faces[1], forward)) +
                      absolute(dot(faces[2], forward));
        set_size(&out, area * magnify, face_error * magnify,
                 face_sum * magnify * params->turn_per_time);
        return out;
    }

    /* A face's area is its cone's volume over a product of three depths. The cone changes only as
     * the eye travels. While depths change by under a quarter, the product's reciprocal changes by
     * under 5.5 times that share, and so by a factor under 2.4. */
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
    out.lasts = least(out.lasts, nearest_depth / 4 * per_speed);
    set_size(&out, size, uncertainty,
             (5.5F * speed * (size + uncertainty) + 2.4F * face_sum * per_area) * unit);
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
    floats error = lanes.leaf->error + farthest * BOX_ERROR;
    floats per_speed = 1 / (1 + farthest * params->turn_per_time);
    set_frustum(out, clearance, error, per_speed);
    out->part_inside = out->inside;
    if (has_parts) {
        /* No plane hides a part unless it cuts the whole volume. */
        out->part_inside = least(
            out->inside, (most(margin, clearance_of_parts(lanes, &planes)) - error) * per_speed);
    }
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
                   .pace = splat(LOD_BIG),
                   .lasts = splat(LOD_BIG),
                   .inside = splat(LOD_BIG),
                   .outside = splat(-1),
                   .part_inside = splat(LOD_BIG),
                   .floor = has_parts ? column(lanes, LOD_PARTS_FLOOR) : splat(0)};
    if (eye->lens == LOD_LENS_PERSPECTIVE) {
        floats distance = box_distance(lanes, offset);
        floats error = lanes.leaf->error + (distance + girth) * BOX_ERROR;
        out.low = least(most(distance - radius - error, splat(0)) * factor, splat(MOST_IN_VIEW));
        out.high = least(most(distance - radius + error, splat(0)) * factor, splat(MOST_IN_VIEW));
        out.pace = 1 / factor;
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
                     .pace = splat(1),
                     .lasts = splat(LOD_BIG)};
}

INLINE reading read_shape(lod_shape shape, part lanes, const lod_kernel_params *params,
                          const lod_kernel_eye *eye)
{
    points offset = offsets_from(lanes, eye);
    switch (shape) {
    case LOD_SHAPE_POINT:
        return read_point(lanes, params, offset);
    case LOD_SHAPE_BOX:
        return read_box(lanes, params, offset);
    case LOD_SHAPE_SKEWED:
        return read_skewed(lanes, params, offset);
    case LOD_SHAPE_SPHERE:
        return read_sphere(lanes, params, eye, offset, column(lanes, 0), splat(0));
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

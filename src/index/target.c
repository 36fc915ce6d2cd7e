#include "index/target.h"

#include "heuristic/level.h"
#include "heuristic/metric.h"

#include <assert.h>
#include <string.h>

/* Axes whose cosines are below this count as square; the kernels' margins cover the rest. */
#define SQUARE_ENOUGH 2e-6

/* Past this stretch, floats lose too much under shear. */
#define MOST_STRETCH 30

/* Products of four lengths must neither overflow nor vanish in a float. */
#define LEAST_RADIUS 1e-7
#define MOST_RADIUS 1e8

/* A screen error's scale may be this far from 1, for the same reason. */
#define MOST_SCALE 1e6

/* Bounds are padded by this share, for the rounding of whoever compares with them. */
#define PADDED (1 + 1e-4)

static float *put_point(float *column, lod_vec3 point)
{
    column[0] = (float)point.x;
    column[1] = (float)point.y;
    column[2] = (float)point.z;
    return column + 3;
}

/* The longest of a ± b ± c. */
static double longest_diagonal(const lod_vec3 axis[3])
{
    double longest = 0;
    for (size_t at = 0; at < 4; at++) {
        lod_vec3 diagonal = lod_combine(axis, (lod_vec3){1, at & 1 ? 1 : -1, at & 2 ? 1 : -1});
        longest = lod_max(longest, lod_dot(diagonal, diagonal));
    }
    return sqrt(longest);
}

/* Where a huge translation cancels a huge extent, the exact metric's own rounding shows. */
static bool cancels(const lod_extent *extent, lod_vec3 lengths, const lod_box *box, double radius)
{
    double offset =
        lod_largest(lengths) * lod_max(lod_largest(extent->min), lod_largest(extent->max));
    return offset > 16 * lod_largest(box->centre) + 1e6 * radius;
}

static void set_box(lod_target *target, const lod_extent *extent, const lod_transform *transform,
                    const lod_vec3 inverse[3])
{
    const lod_vec3 *axis = transform->axis;
    lod_box box = lod_box_of(extent, transform);
    lod_vec3 lengths = {lod_length(axis[0]), lod_length(axis[1]), lod_length(axis[2])};
    lod_vec3 unit[3] = {lod_scale(axis[0], 1 / lengths.x), lod_scale(axis[1], 1 / lengths.y),
                        lod_scale(axis[2], 1 / lengths.z)};
    lod_vec3 cosines = {lod_dot(unit[0], unit[1]), lod_dot(unit[1], unit[2]),
                        lod_dot(unit[2], unit[0])};
    double radius = longest_diagonal(box.half);

    target->centre = box.centre;
    target->radius = (float)(radius * PADDED);
    target->needs_exact = cancels(extent, lengths, &box, radius);
    float *column =
        put_point(target->columns, (lod_vec3){lod_length(box.half[0]), lod_length(box.half[1]),
                                              lod_length(box.half[2])});
    if (lod_largest(cosines) < SQUARE_ENOUGH) {
        target->class.shape = LOD_SHAPE_BOX;
        put_point(put_point(column, unit[0]), unit[1]);
        return;
    }

    /* The metric keeps some of the eye's three coordinates along the axes and drops the rest. That
     * is an oblique projection, which stretches a step by at most the longest inverse row. */
    lod_vec3 rows[3] = {lod_scale(inverse[0], lengths.x), lod_scale(inverse[1], lengths.y),
                        lod_scale(inverse[2], lengths.z)};
    double stretch = 1;
    for (size_t at = 0; at < 3; at++) {
        column = put_point(column, rows[at]);
        stretch = lod_max(stretch, lod_length(rows[at]));
    }
    *put_point(column, cosines) = (float)(stretch * PADDED);
    target->class.shape = LOD_SHAPE_SKEWED;
    target->needs_exact |= stretch > MOST_STRETCH;
}

/* Each of these sets the shape and returns the reach. `edge` is where the last band ends. */

static double set_distance(lod_target *target, const lod_heuristic *heuristic,
                           const lod_transform *transform, double edge)
{
    lod_vec3 inverse[3];
    if (lod_extent_is_empty(&heuristic->extent) || !lod_invert(transform->axis, inverse)) {
        target->class.shape = LOD_SHAPE_POINT;
        target->centre = lod_world_centre(heuristic, transform);
    } else {
        set_box(target, &heuristic->extent, transform, inverse);
    }
    return edge;
}

static double set_size(lod_target *target, const lod_heuristic *heuristic,
                       const lod_transform *transform, double edge)
{
    lod_box box = lod_box_of(&heuristic->extent, transform);
    double radius = lod_box_sphere_radius(&box);
    double shadow = M_PI * radius * radius; /* an outline too is a sphere to some views */

    if (heuristic->projection == LOD_PROJECTED_EXTENT) {
        const lod_vec3 *half = box.half;
        lod_vec3 faces[3] = {lod_cross(half[0], half[1]), lod_cross(half[1], half[2]),
                             lod_cross(half[2], half[0])};
        shadow = lod_max(shadow, 4 * longest_diagonal(faces));
        radius = longest_diagonal(half);
        target->class.shape = LOD_SHAPE_OUTLINE;
        put_point(put_point(put_point(target->columns, half[0]), half[1]), half[2]);
    } else {
        target->class.shape = LOD_SHAPE_SPHERE;
        target->columns[0] = (float)radius;
    }
    target->centre = box.centre;
    target->radius = (float)(radius * PADDED);
    target->needs_exact = radius < LEAST_RADIUS || edge > 0;
    return edge < 0 ? sqrt(shadow / -edge) : LOD_BIG;
}

/* Measured along skewed axes, a length shrinks by at most their least singular value. For unit
 * axes that is their determinant over the other two, whose product is at most 1.5. */
static double most_shortening(const lod_transform *transform)
{
    const lod_vec3 *axis = transform->axis;
    return 1.5 * lod_length(axis[0]) * lod_length(axis[1]) * lod_length(axis[2]) /
           fabs(lod_dot(axis[0], lod_cross(axis[1], axis[2])));
}

/* Half lengths along `axes` of a box that is no thicker than a part in any direction. Each of the
 * part's half axes adds its length along its own axis, and takes away that along the other two. So
 * a length can be negative, and a part that is turned too far does better as a point. */
static lod_vec3 inner_half(const lod_box *box, double radius, const lod_vec3 axes[3])
{
    lod_vec3 a = lod_project(axes, box->half[0]);
    lod_vec3 b = lod_project(axes, box->half[1]);
    lod_vec3 c = lod_project(axes, box->half[2]);
    double cube = radius / sqrt(3);
    lod_vec3 half = {cube + fabs(a.x) - fabs(b.x) - fabs(c.x),
                     cube + fabs(b.y) - fabs(a.y) - fabs(c.y),
                     cube + fabs(c.z) - fabs(a.z) - fabs(b.z)};
    return half.x + half.y + half.z > 0 ? half : (lod_vec3){0};
}

static void set_parts(lod_target *target, const lod_heuristic *heuristic,
                      const lod_transform *transform, double scale)
{
    lod_vec3 axes[3] = {lod_vec3_of(target->columns + 3), lod_vec3_of(target->columns + 6)};
    axes[2] = lod_cross(axes[0], axes[1]);
    float *column = target->columns + LOD_PARTS_FIRST;
    double span = 0;
    for (size_t at = 0; at < LOD_KERNEL_PARTS; at++) {
        const lod_part *part = &heuristic->parts[at * heuristic->part_count / LOD_KERNEL_PARTS];
        lod_box box = lod_part_box(part, transform);
        lod_vec3 offset = lod_sub(box.centre, target->centre);
        double radius = part->radius * scale;
        span = lod_max(span, lod_length(offset) +
                                 2 * (radius + lod_length(box.half[0]) + lod_length(box.half[1]) +
                                      lod_length(box.half[2])));
        bool fits = span < MOST_RADIUS;
        column = put_point(column, fits ? lod_project(axes, offset) : (lod_vec3){0});
        column = put_point(column, fits ? inner_half(&box, radius, axes) : (lod_vec3){0});
        target->needs_exact |= !fits;
    }
    target->class.shape = LOD_SHAPE_PARTED_ERROR;
    target->columns[LOD_PARTS_FLOOR] = heuristic->thresholds[0];
    target->columns[LOD_PARTS_SPAN] = (float)lod_min(span, MOST_RADIUS);
}

static double set_error(lod_target *target, const lod_heuristic *heuristic,
                        const lod_transform *transform, double edge)
{
    static const float ball[LOD_ERROR_RADIUS] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
    double scale = lod_largest_scale(transform);
    set_distance(target, heuristic, transform, edge);
    if (target->class.shape != LOD_SHAPE_BOX) {
        memcpy(target->columns, ball, sizeof ball);
    }
    if (target->class.shape != LOD_SHAPE_BOX && !lod_extent_is_empty(&heuristic->extent)) {
        /* Skewed or singular. The box may lie anywhere around the point that is measured to. */
        lod_box box = lod_box_of(&heuristic->extent, transform);
        double apart = lod_length(lod_sub(box.centre, target->centre));
        target->radius = (float)((apart + longest_diagonal(box.half)) * PADDED);
        target->needs_exact = true;
    }
    target->radius += (float)(heuristic->radius * scale * PADDED);
    double shortening = target->class.shape == LOD_SHAPE_SKEWED ? most_shortening(transform) : 1;
    target->radius = (float)lod_min(target->radius * shortening, LOD_BIG);
    target->class.shape =
        heuristic->outside == LOD_OUTSIDE_MEASURE ? LOD_SHAPE_UNCULLED_ERROR : LOD_SHAPE_ERROR;
    target->needs_exact |= scale > MOST_SCALE || scale < 1 / MOST_SCALE;
    target->columns[LOD_ERROR_RADIUS] = (float)lod_min(heuristic->radius * scale, LOD_BIG);
    target->columns[LOD_ERROR_PER_SCALE] = (float)(1 / lod_max(scale, 1 / MOST_SCALE));
    if (target->class.shape == LOD_SHAPE_ERROR && heuristic->part_count > 0 &&
        heuristic->threshold_count > 0) {
        set_parts(target, heuristic, transform, scale);
    }
    return edge * scale * shortening * LOD_REACH_PER_ERROR;
}

static double set_custom(lod_target *target, const lod_rule *rule, const lod_transform *transform,
                         double edge)
{
    target->class.shape = LOD_SHAPE_POINT;
    target->centre = transform->translation;
    target->needs_exact = true;
    double slope = 0;
    double radius = rule->custom->bound ? rule->custom->bound(rule->state, transform, &slope) : 0;
    if (!(slope > 0 && radius >= 0)) {
        return LOD_BIG;
    }
    target->radius = (float)(radius * PADDED);
    return edge / slope;
}

static void set_thresholds(lod_target *target, const lod_rule *rule, size_t used)
{
    const lod_heuristic *heuristic = &rule->heuristic;
    size_t needed = used + lod_rule_needs_view(rule);
    size_t threshold_room = LOD_FEW_THRESHOLDS;
    while (threshold_room < needed && needed <= LOD_MAX_KERNEL_THRESHOLDS) {
        threshold_room = 2 * threshold_room + 1;
    }
    float *starts = target->columns + lod_geometry_columns(target->class.shape);
    float *widths = starts + threshold_room;
    target->class.threshold_room = (uint8_t)threshold_room;
    target->needs_exact |= needed > threshold_room;
    for (size_t at = 0; at < threshold_room; at++) {
        float spare = at < needed ? LOD_VIEW_THRESHOLD : LOD_BIG;
        lod_band band = at < used ? lod_band_at(heuristic, at) : (lod_band){spare, spare};
        starts[at] = band.start;
        widths[at] = band.end - band.start;
        target->class.banded |= widths[at] > 0;
        target->needs_exact |=
            at < used && (band.start < -LOD_MAX_MAGNITUDE || band.end > LOD_MAX_MAGNITUDE);
    }
}

static void set_reach(lod_target *target, double reach)
{
    target->needs_exact |= target->radius > MOST_RADIUS;
    if (!(lod_largest(target->centre) < LOD_MAX_MAGNITUDE && target->radius < LOD_MAX_MAGNITUDE)) {
        target->centre = (lod_vec3){0, 0, 0};
        target->radius = LOD_BIG;
        target->needs_exact = true;
    }
    target->reach = reach < LOD_MAX_MAGNITUDE ? (float)(lod_max(reach, 0) * PADDED) : LOD_BIG;
    target->class.octave =
        (int8_t)ilogb(lod_clamp(target->reach + target->radius, 1e-9, LOD_MAX_MAGNITUDE));
}

/* False if the metric is the same for every camera. */
static bool can_vary(const lod_heuristic *heuristic)
{
    switch (heuristic->type) {
    case LOD_HEURISTIC_SCREEN_SIZE:
        return !lod_extent_is_empty(&heuristic->extent);
    case LOD_HEURISTIC_DISTANCE:
    case LOD_HEURISTIC_SCREEN_ERROR:
    case LOD_HEURISTIC_SIGNAL:
    case LOD_HEURISTIC_OTHER:
        break;
    }
    return true;
}

bool lod_target_init(lod_target *target, const lod_rule *rule, size_t item_count, bool nested,
                     const lod_transform *transform)
{
    const lod_heuristic *heuristic = &rule->heuristic;
    bool needs_view = lod_rule_needs_view(rule);
    /* Thresholds past the last item change nothing, unless the last of them vanishes. */
    size_t used = heuristic->threshold_count < item_count || heuristic->vanish
                      ? heuristic->threshold_count
                      : item_count - 1;
    if (item_count == 0 || (used == 0 && !needs_view) || rule->input == LOD_INPUT_UNKNOWN ||
        !can_vary(heuristic)) {
        return false;
    }
    double edge = used == 0 ? 0 : lod_band_at(heuristic, used - 1).end;

    memset(target, 0, offsetof(lod_target, columns));
    target->domain = heuristic->domain;

    double reach = LOD_BIG;
    switch (heuristic->type) {
    case LOD_HEURISTIC_DISTANCE:
        reach = set_distance(target, heuristic, transform, edge);
        break;
    case LOD_HEURISTIC_SCREEN_SIZE:
        reach = set_size(target, heuristic, transform, edge);
        break;
    case LOD_HEURISTIC_SCREEN_ERROR:
        reach = set_error(target, heuristic, transform, edge);
        break;
    case LOD_HEURISTIC_SIGNAL:
        target->class.shape = LOD_SHAPE_SIGNAL;
        target->signal = heuristic->signal;
        break;
    case LOD_HEURISTIC_OTHER:
        reach = set_custom(target, rule, transform, edge);
        break;
    }
    /* A view picks trees by their shape, and a root's heuristic by its rule. The two must agree. */
    assert(lod_shape_input(target->class.shape) == rule->input);
    set_thresholds(target, rule, used);
    /* The kernels count one level for each threshold, and so cannot skip to the last. */
    target->needs_exact |= heuristic->vanish && used > item_count;
    target->class.vanishes = rule->vanish_level > 0;
    target->class.by_parent = needs_view && nested;
    set_reach(target, needs_view && !nested ? LOD_BIG : reach);
    if (target->class.by_parent) {
        target->reach = LOD_BIG; /* with the octave of its thresholds, to stay beside its like */
    }
    return true;
}

#include "import/volume.h"

#include "heuristic/vector.h"

#include <string.h>

/* WGS 84: the equator's radius, and the square of the eccentricity. */
#define EARTH_RADIUS 6378137.0
#define EARTH_E2 6.69437999014e-3

/* Writers round π to few digits, upwards too. */
#define ANGLE_TOLERANCE 1e-3

/* Covers the error in the latitude of a point that is within 15 km of the ellipsoid. */
#define LATITUDE_MARGIN 1e-5

enum {
    WEST,
    SOUTH,
    EAST,
    NORTH,
    BOTTOM,
    TOP
};

static lod_status check_region(const double *region, lod_error *error)
{
    if (lod_max(fabs(region[WEST]), fabs(region[EAST])) > 2 * M_PI + ANGLE_TOLERANCE ||
        lod_max(fabs(region[SOUTH]), fabs(region[NORTH])) > M_PI_2 + ANGLE_TOLERANCE) {
        return lod_fail(
            error, LOD_BAD_REQUEST,
            "an angle is out of range: they are west, south, east and north, in radians");
    }
    return region[SOUTH] > region[NORTH]
               ? lod_fail(error, LOD_BAD_REQUEST, "its south lies north of its north")
               : LOD_OK;
}

lod_status import_read_bounds(wire_arena *arena, const wire_value *value, void *out,
                              lod_error *error)
{
    static const struct {
        const char *key;
        size_t count;
    } shapes[] = {[IMPORT_BOX] = {"box", 12},
                  [IMPORT_REGION] = {"region", 6},
                  [IMPORT_SPHERE] = {"sphere", 4}};
    (void)arena;
    import_bounds *bounds = out;
    for (import_shape shape = IMPORT_BOX; shape <= IMPORT_SPHERE; shape++) {
        const wire_value *numbers = wire_find(value, shapes[shape].key);
        if (numbers == NULL) {
            continue;
        }
        bounds->shape = shape;
        lod_status status = wire_read_doubles(numbers, bounds->numbers, shapes[shape].count, error);
        if (status == LOD_OK && shape == IMPORT_REGION) {
            status = check_region(bounds->numbers, error);
        } else if (status == LOD_OK && shape == IMPORT_SPHERE && bounds->numbers[3] < 0) {
            status = lod_fail(error, LOD_BAD_REQUEST, "its radius is negative");
        }
        return status == LOD_OK ? LOD_OK : lod_error_within(error, "%s", shapes[shape].key);
    }
    return lod_fail(error, LOD_BAD_REQUEST, "expected a box, a region or a sphere%s",
                    wire_find(value, "extensions") ? "; extensions such as S2 are not read" : "");
}

lod_status import_read_transform(wire_arena *arena, const wire_value *value, void *out,
                                 lod_error *error)
{
    (void)arena;
    double matrix[16];
    lod_status status = wire_read_doubles(value, matrix, 16, error);
    return status == LOD_OK ? lod_transform_from_matrix(matrix, out, error) : status;
}

lod_transform import_compose(const lod_transform *outer, const lod_transform *inner)
{
    lod_transform both = {.translation = lod_to_world(outer, inner->translation)};
    for (size_t at = 0; at < 3; at++) {
        both.axis[at] = lod_combine(outer->axis, inner->axis[at]);
    }
    return both;
}

double import_scale_of(const lod_transform *transform)
{
    const lod_vec3 *axis = transform->axis;
    return sqrt(lod_max(lod_dot(axis[0], axis[0]),
                        lod_max(lod_dot(axis[1], axis[1]), lod_dot(axis[2], axis[2]))));
}

static lod_vec3 point_at(const double *numbers)
{
    return (lod_vec3){numbers[0], numbers[1], numbers[2]};
}

/* Eastwards, so across the 180th meridian if need be. */
static double width_of(double west, double east)
{
    return east < west ? east - west + 2 * M_PI : east - west;
}

/* A circle of latitude at some height: its radius, and how far north of the equator's plane. */
typedef struct parallel {
    double radius, z;
} parallel;

typedef struct angle {
    double sine, cosine;
} angle;

static angle angle_of(double radians)
{
    return (angle){sin(radians), cos(radians)};
}

static parallel parallel_at(angle latitude, double height)
{
    double normal = EARTH_RADIUS / sqrt(1 - EARTH_E2 * latitude.sine * latitude.sine);
    return (parallel){(normal + height) * latitude.cosine,
                      (normal * (1 - EARTH_E2) + height) * latitude.sine};
}

/* The least box around a region with the axes east, north and up at its middle. A region that is
 * wider than half the Earth has those of the equator. */
static import_volume box_around(const double *region)
{
    double width = lod_min(width_of(region[WEST], region[EAST]), 2 * M_PI);
    angle south = angle_of(region[SOUTH]);
    angle north = angle_of(region[NORTH]);
    angle side = angle_of(width / 2);
    angle middle = angle_of(region[WEST] + width / 2);
    bool is_wide = width > M_PI;
    angle widest = region[SOUTH] > 0 ? south : region[NORTH] < 0 ? north : (angle){0, 1};
    angle tilt = is_wide ? (angle){0, 1} : angle_of((region[SOUTH] + region[NORTH]) / 2);

    /* Each extreme lies on the middle meridian or on a side, at one of these latitudes. */
    const angle latitudes[] = {south, north, widest, is_wide ? widest : tilt};
    double reach = 0;
    double low[2] = {INFINITY, INFINITY};
    double high[2] = {-INFINITY, -INFINITY};
    for (size_t at = 0; at < 2 * LOD_COUNT_OF(latitudes); at++) {
        parallel circle = parallel_at(latitudes[at / 2], region[BOTTOM + at % 2]);
        reach = lod_max(reach, circle.radius * (is_wide ? 1 : side.sine));
        for (size_t is_side = 0; is_side < 2; is_side++) {
            double outwards = circle.radius * (is_side ? side.cosine : 1);
            double along[2] = {circle.z * tilt.cosine - outwards * tilt.sine,
                               circle.z * tilt.sine + outwards * tilt.cosine};
            for (size_t axis = 0; axis < 2; axis++) {
                low[axis] = lod_min(low[axis], along[axis]);
                high[axis] = lod_max(high[axis], along[axis]);
            }
        }
    }
    lod_vec3 axes[3] = {
        {-middle.sine, middle.cosine, 0},
        {-tilt.sine * middle.cosine, -tilt.sine * middle.sine, tilt.cosine},
        {tilt.cosine * middle.cosine, tilt.cosine * middle.sine, tilt.sine},
    };
    return (import_volume){
        lod_combine(axes, (lod_vec3){0, (low[0] + high[0]) / 2, (low[1] + high[1]) / 2}),
        {lod_scale(axes[0], reach), lod_scale(axes[1], (high[0] - low[0]) / 2),
         lod_scale(axes[2], (high[1] - low[1]) / 2)},
    };
}

static double outer_radius(const import_volume *volume)
{
    const lod_vec3 *half = volume->half;
    return volume->radius + lod_length(half[0]) + lod_length(half[1]) + lod_length(half[2]);
}

lod_status import_place(const import_bounds *bounds, const lod_transform *transform,
                        import_volume *volume, lod_error *error)
{
    const double *numbers = bounds->numbers;
    *volume = (import_volume){.centre = lod_to_world(transform, point_at(numbers))};
    switch (bounds->shape) {
    case IMPORT_BOX:
        for (size_t at = 0; at < 3; at++) {
            volume->half[at] = lod_combine(transform->axis, point_at(numbers + 3 * at + 3));
        }
        break;
    case IMPORT_REGION:
        *volume = box_around(numbers);
        break;
    case IMPORT_SPHERE:
        volume->radius = numbers[3] * import_scale_of(transform);
        break;
    }
    return lod_length(volume->centre) + outer_radius(volume) <= LOD_MAX_COORDINATE
               ? LOD_OK
               : lod_fail(error, LOD_BAD_REQUEST, "it reaches beyond the largest coordinate, 1e15");
}

import_bounds import_cell_of(const import_bounds *whole, unsigned axes, unsigned level,
                             const uint64_t position[3])
{
    static const uint8_t ends[3][2] = {{WEST, EAST}, {SOUTH, NORTH}, {BOTTOM, TOP}};
    import_bounds cell = *whole;
    const double *from = whole->numbers;
    double *to = cell.numbers;
    double share = ldexp(1, -(int)level);
    for (unsigned axis = 0; axis < axes && axis < LOD_COUNT_OF(ends); axis++) {
        double start = (double)position[axis] * share;
        if (whole->shape == IMPORT_REGION) {
            double first = from[ends[axis][0]];
            double last = from[ends[axis][1]];
            double size = axis == 0 ? width_of(first, last) : last - first;
            to[ends[axis][0]] = first + start * size;
            to[ends[axis][1]] = first + (start + share) * size;
            continue;
        }
        for (unsigned at = 0; at < 3; at++) {
            to[at] += from[3 + 3 * axis + at] * (2 * start + share - 1);
            to[3 + 3 * axis + at] *= share;
        }
    }
    return cell;
}

/* The longitudes and latitudes that a volume may lie over. */
static import_area area_under(const import_volume *volume)
{
    lod_vec3 centre = volume->centre;
    double share = outer_radius(volume) / lod_length(centre);
    if (!(share < 1)) {
        return (import_area){-M_PI, -M_PI_2, M_PI, M_PI_2};
    }
    double spread = asin(share) / (1 - EARTH_E2) + LATITUDE_MARGIN;
    double latitude = atan2(centre.z, (1 - EARTH_E2) * hypot(centre.x, centre.y));
    double longitude = atan2(centre.y, centre.x);
    double half_width = fabs(latitude) + spread < M_PI_2 ? asin(sin(spread) / cos(latitude)) : M_PI;
    return (import_area){longitude - half_width, latitude - spread, longitude + half_width,
                         latitude + spread};
}

bool import_touches(const import_bounds *bounds, const import_volume *volume,
                    const import_area *area)
{
    const double *region = bounds->numbers;
    import_area own = bounds->shape == IMPORT_REGION
                          ? (import_area){region[WEST], region[SOUTH], region[EAST], region[NORTH]}
                          : area_under(volume);
    double own_half = width_of(own.west, own.east) / 2;
    double half = width_of(area->west, area->east) / 2;
    double apart = remainder(own.west + own_half - area->west - half, 2 * M_PI);
    return own.south <= area->north && area->south <= own.north && fabs(apart) <= own_half + half;
}

bool import_reaches_ground(const import_volume *volume)
{
    return lod_length(volume->centre) + outer_radius(volume) > 0.9 * EARTH_RADIUS;
}

/* False if it has no direction. */
static bool normalize(lod_vec3 *vector)
{
    double length = lod_length(*vector);
    /* Dividing keeps a vector that lies along an axis exact. */
    *vector = length > 1e-100
                  ? (lod_vec3){vector->x / length, vector->y / length, vector->z / length}
                  : (lod_vec3){0};
    return length > 1e-100;
}

bool import_up_at(lod_vec3 point, lod_vec3 *up)
{
    *up = (lod_vec3){point.x, point.y, point.z / (1 - EARTH_E2)};
    return fabs(lod_length(point) / EARTH_RADIUS - 1) < 0.02 && normalize(up);
}

lod_transform import_frame_of(const import_volume *volume)
{
    lod_transform frame = {.translation = volume->centre};
    lod_vec3 *axis = memcpy(frame.axis, volume->half, sizeof frame.axis);
    bool has[3] = {normalize(&axis[0]), normalize(&axis[1]), normalize(&axis[2])};
    if (!has[0] && !has[1] && !has[2]) {
        return lod_transform_at(volume->centre);
    }
    for (size_t at = 0; at < 3; at++) {
        lod_vec3 one = axis[(at + 1) % 3];
        lod_vec3 other = axis[(at + 2) % 3];
        if (has[at]) {
            continue;
        }
        axis[at] = lod_cross(one, other);
        if (!normalize(&axis[at])) {
            lod_vec3 known = lod_largest(one) > 0 ? one : other;
            axis[at] =
                lod_cross(known, fabs(known.x) < 0.5 ? (lod_vec3){1, 0, 0} : (lod_vec3){0, 1, 0});
            normalize(&axis[at]);
        }
    }
    return frame;
}

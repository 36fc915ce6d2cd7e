/* The metric of a screen error: the most geometric error that the eye would tolerate. */
#include "heuristic/metric.h"

enum {
    ALL_PLANES = (1 << LOD_PLANES) - 1,
    OUTSIDE = -1,
};

/* Which of `planes` cut a box with a radius around it, or OUTSIDE if it lies wholly beyond one. */
static int cutting_planes(const lod_box *box, double radius, const lod_frustum *frustum, int planes)
{
    lod_vec3 offset = lod_sub(box->centre, frustum->eye.position);
    int cutting = 0;
    for (int at = 0; at < LOD_PLANES; at++) {
        if (planes >> at & 1) {
            const lod_plane *plane = &frustum->planes[at];
            double depth = lod_dot(plane->normal, offset) + plane->offset;
            double thickness = lod_box_thickness(box, plane->normal) + radius;
            if (depth < -thickness) {
                return OUTSIDE;
            }
            cutting |= (depth < thickness) << at;
        }
    }
    return cutting;
}

/* Only the planes that cut the whole volume can hide a part of it. */
static bool hides_all_parts(const lod_heuristic *heuristic, const lod_transform *transform,
                            double scale, const lod_frustum *frustum, int planes)
{
    for (size_t at = 0; at < heuristic->part_count; at++) {
        const lod_part *part = &heuristic->parts[at];
        lod_box box = lod_part_box(part, transform);
        if (cutting_planes(&box, part->radius * scale, frustum, planes) != OUTSIDE) {
            return false;
        }
    }
    return heuristic->part_count > 0;
}

/* The eye's overhangs along the box's three axes, taken as square to one another. Under shear that
 * is not the true distance, but it is the one by which CesiumJS refines a tile. */
static double distance_along_axes(const lod_heuristic *heuristic, const lod_transform *transform,
                                  lod_vec3 eye)
{
    const lod_extent *extent = &heuristic->extent;
    const lod_vec3 *axis = transform->axis;
    lod_vec3 inverse[3];
    if (lod_extent_is_empty(extent) || !lod_invert(axis, inverse)) {
        return lod_length(lod_sub(eye, lod_world_centre(heuristic, transform)));
    }
    lod_box box = lod_box_of(extent, transform);
    lod_vec3 offset = lod_sub(eye, box.centre);
    double sum = 0;
    for (size_t at = 0; at < 3; at++) {
        double along = fabs(lod_dot(offset, axis[at])) / lod_length(axis[at]);
        double overhang = lod_max(along - lod_length(box.half[at]), 0);
        sum += overhang * overhang;
    }
    return sqrt(sum);
}

double lod_error_in(const lod_heuristic *heuristic, const lod_transform *transform,
                    const lod_frustum *frustum, double pixels, bool cull)
{
    double scale = lod_largest_scale(transform);
    double radius = heuristic->radius * scale;
    int planes = 0;
    if (cull && heuristic->outside != LOD_OUTSIDE_MEASURE) {
        lod_box box = lod_error_box(heuristic, transform);
        planes = cutting_planes(&box, radius, frustum, ALL_PLANES);
    }
    if (planes == OUTSIDE) {
        return LOD_OUT_OF_VIEW;
    }

    double error = pixels * lod_pixel_size(&frustum->eye.lens);
    if (frustum->eye.lens.type == LOD_LENS_PERSPECTIVE) {
        double distance = distance_along_axes(heuristic, transform, frustum->eye.position) - radius;
        error = distance > 0 ? error * distance : 0;
    }
    error = scale > 0 ? lod_min(error / scale, LOD_MOST_ERROR) : LOD_MOST_ERROR;

    bool wants_first = heuristic->threshold_count > 0 && error < heuristic->thresholds[0];
    return wants_first && planes != 0 &&
                   hides_all_parts(heuristic, transform, scale, frustum, planes)
               ? heuristic->thresholds[0]
               : error;
}

double lod_screen_error(const lod_heuristic *heuristic, const lod_transform *transform,
                        const lod_eye *eye, double pixels)
{
    lod_frustum frustum;
    lod_frustum_init(&frustum, eye);
    return lod_error_in(heuristic, transform, &frustum, pixels, true);
}

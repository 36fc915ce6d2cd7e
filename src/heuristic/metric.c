#include "heuristic/metric.h"

#include <float.h>

double lod_distance(const lod_heuristic *heuristic, const lod_transform *transform,
                    lod_vec3 viewpoint)
{
    const lod_extent *extent = &heuristic->extent;
    lod_vec3 inverse[3];
    if (lod_extent_is_empty(extent) || !lod_invert(transform->axis, inverse)) {
        return lod_length(lod_sub(viewpoint, lod_world_centre(heuristic, transform)));
    }
    lod_vec3 local = lod_project(inverse, lod_sub(viewpoint, transform->translation));
    lod_vec3 target = {
        lod_clamp(local.x, extent->min.x, extent->max.x),
        lod_clamp(local.y, extent->min.y, extent->max.y),
        lod_clamp(local.z, extent->min.z, extent->max.z),
    };
    return lod_length(lod_combine(transform->axis, lod_sub(local, target)));
}

static double sphere_size(const lod_box *box, const lod_frustum *frustum, bool cull)
{
    lod_vec3 offset = lod_sub(box->centre, frustum->eye.position);
    double radius = lod_box_sphere_radius(box);
    for (size_t at = 0; cull && at < LOD_PLANES; at++) {
        const lod_plane *plane = &frustum->planes[at];
        if (lod_dot(plane->normal, offset) + plane->offset < -radius) {
            return 0;
        }
    }
    if (frustum->eye.lens.type == LOD_LENS_PERSPECTIVE) {
        double distance = lod_length(offset);
        if (distance == 0) {
            return DBL_MAX;
        }
        radius /= distance;
    }
    return M_PI * radius * radius / frustum->window_area;
}

static double outline_size(const lod_box *box, const lod_frustum *frustum)
{
    lod_vec3 offset = lod_sub(box->centre, frustum->eye.position);
    for (size_t at = 0; at < LOD_PLANES; at++) {
        const lod_plane *plane = &frustum->planes[at];
        if (lod_dot(plane->normal, offset) + plane->offset <
            -lod_box_thickness(box, plane->normal)) {
            return 0;
        }
    }
    return lod_outline_area(box, frustum) / frustum->window_area;
}

double lod_size_in(const lod_heuristic *heuristic, const lod_transform *transform,
                   const lod_frustum *frustum, bool cull)
{
    if (lod_extent_is_empty(&heuristic->extent)) {
        return 0;
    }
    lod_box box = lod_box_of(&heuristic->extent, transform);
    double size = cull && heuristic->projection == LOD_PROJECTED_EXTENT
                      ? outline_size(&box, frustum)
                      : sphere_size(&box, frustum, cull);
    return lod_min(size, DBL_MAX);
}

double lod_screen_size(const lod_heuristic *heuristic, const lod_transform *transform,
                       const lod_eye *eye)
{
    lod_frustum frustum;
    lod_frustum_init(&frustum, eye);
    return lod_size_in(heuristic, transform, &frustum, true);
}

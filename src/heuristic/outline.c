/* The faces of a convex solid that look towards the eye cover its outline once, and so do those
 * that look away. The near plane's cut is one more face, on one of the two sides; the other side is
 * whole without it. So the area is the larger of the two sums, and no hull is needed. */
#include "heuristic/metric.h"

/* Corner numbers have a bit for each axis. All faces wind the same way, seen from outside. */
static const unsigned char faces[6][4] = {
    {0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4}, {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6},
};

static lod_vec3 onto_window(lod_vec3 point, const lod_lens *lens)
{
    if (lens->type == LOD_LENS_ORTHOGRAPHIC) {
        return point;
    }
    return (lod_vec3){point.x / point.z, point.y / point.z, 1};
}

/* Corners are in the eye's space, with depth as z. */
static double signed_face_area(const lod_vec3 corners[8], const unsigned char face[4],
                               const lod_lens *lens)
{
    lod_vec3 polygon[8];
    size_t count = 0;
    for (size_t at = 0; at < 4; at++) {
        lod_vec3 from = corners[face[at]];
        lod_vec3 to = corners[face[(at + 1) % 4]];
        if (from.z >= lens->near) {
            polygon[count++] = onto_window(from, lens);
        }
        if ((from.z >= lens->near) != (to.z >= lens->near)) {
            double share = (lens->near - from.z) / (to.z - from.z);
            lod_vec3 cut = lod_add(from, lod_scale(lod_sub(to, from), share));
            cut.z = lens->near;
            polygon[count++] = onto_window(cut, lens);
        }
    }
    double doubled = 0;
    for (size_t at = 2; at < count; at++) {
        doubled +=
            lod_cross(lod_sub(polygon[at - 1], polygon[0]), lod_sub(polygon[at], polygon[0])).z;
    }
    return doubled / 2;
}

double lod_outline_area(const lod_box *box, const lod_frustum *frustum)
{
    lod_vec3 centre = lod_project(frustum->basis, lod_sub(box->centre, frustum->eye.position));
    lod_vec3 half[3];
    for (size_t axis = 0; axis < 3; axis++) {
        half[axis] = lod_project(frustum->basis, box->half[axis]);
    }
    lod_vec3 corners[8];
    for (size_t at = 0; at < 8; at++) {
        lod_vec3 signs = {at & 1 ? 1 : -1, at & 2 ? 1 : -1, at & 4 ? 1 : -1};
        corners[at] = lod_add(centre, lod_combine(half, signs));
    }

    double towards = 0;
    double away = 0;
    for (size_t at = 0; at < 6; at++) {
        double area = signed_face_area(corners, faces[at], &frustum->eye.lens);
        towards += lod_max(area, 0);
        away += lod_max(-area, 0);
    }
    return lod_max(towards, away);
}

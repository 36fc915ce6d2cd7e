#include "heuristic/frustum.h"

#include "heuristic/vector.h"

void lod_basis_of(lod_quaternion turn, lod_vec3 basis[3])
{
    /* Scaled first, so that the squares of a very long or very short quaternion stay in range. */
    double largest = lod_max(lod_largest((lod_vec3){turn.x, turn.y, turn.z}), fabs(turn.w));
    double x = turn.x / largest;
    double y = turn.y / largest;
    double z = turn.z / largest;
    double w = turn.w / largest;
    double s = 2 / (x * x + y * y + z * z + w * w);

    basis[0] = (lod_vec3){1 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)};
    basis[1] = (lod_vec3){s * (x * y - z * w), 1 - s * (x * x + z * z), s * (y * z + x * w)};
    basis[2] = (lod_vec3){-s * (x * z + y * w), -s * (y * z - x * w), s * (x * x + y * y) - 1};
}

/* The plane through one edge of the window, which lies at `edge` along `inwards`. */
static lod_plane side_plane(const lod_frustum *frustum, lod_vec3 inwards, double edge)
{
    if (frustum->eye.lens.type == LOD_LENS_ORTHOGRAPHIC) {
        return (lod_plane){inwards, -edge};
    }
    lod_vec3 normal = lod_sub(inwards, lod_scale(frustum->basis[2], edge));
    return (lod_plane){lod_scale(normal, 1 / sqrt(1 + edge * edge)), 0};
}

void lod_frustum_init(lod_frustum *frustum, const lod_eye *eye)
{
    frustum->eye = *eye;
    if (!lod_frustum_has_lens(frustum)) {
        return;
    }
    const lod_lens *lens = &eye->lens;
    const lod_vec3 *basis = frustum->basis;
    lod_basis_of(eye->rotation, frustum->basis);
    frustum->planes[0] = (lod_plane){basis[2], -lens->near};
    frustum->planes[1] = (lod_plane){lod_scale(basis[2], -1), lens->far};
    frustum->planes[2] = side_plane(frustum, basis[0], lens->left);
    frustum->planes[3] = side_plane(frustum, lod_scale(basis[0], -1), -lens->right);
    frustum->planes[4] = side_plane(frustum, basis[1], lens->bottom);
    frustum->planes[5] = side_plane(frustum, lod_scale(basis[1], -1), -lens->top);
    frustum->window_area = (lens->right - lens->left) * (lens->top - lens->bottom);
}

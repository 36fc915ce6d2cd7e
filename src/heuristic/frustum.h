/* An eye with its directions and planes worked out. */
#ifndef LOD_HEURISTIC_FRUSTUM_H
#define LOD_HEURISTIC_FRUSTUM_H

#include <lod/camera.h>

enum {
    LOD_PLANES = 6,
};

/* A point p is inside where dot(normal, p - eye) + offset >= 0. The normal has length 1. */
typedef struct lod_plane {
    lod_vec3 normal;
    double offset;
} lod_plane;

typedef struct lod_frustum {
    lod_eye eye;
    /* The rest is set only for an eye with a lens. */
    lod_vec3 basis[3]; /* right, up and forward, in the world */
    lod_plane planes[LOD_PLANES];
    double window_area;
} lod_frustum;

/* Right, up and forward. */
void lod_basis_of(lod_quaternion turn, lod_vec3 basis[3]);

void lod_frustum_init(lod_frustum *frustum, const lod_eye *eye);

static inline bool lod_frustum_has_lens(const lod_frustum *frustum)
{
    return frustum->eye.lens.type != LOD_LENS_NONE;
}

/* The height of a pixel: at depth 1, for a perspective lens. */
static inline double lod_pixel_size(const lod_lens *lens)
{
    return (lens->top - lens->bottom) / (lens->height == 0 ? LOD_DEFAULT_HEIGHT : lens->height);
}

static inline bool lod_lens_equal(const lod_lens *a, const lod_lens *b)
{
    return a->type == b->type &&
           (a->type == LOD_LENS_NONE ||
            (a->left == b->left && a->bottom == b->bottom && a->right == b->right &&
             a->top == b->top && a->near == b->near && a->far == b->far && a->height == b->height));
}

#endif

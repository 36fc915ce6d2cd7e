/* Space and cameras, in USD's conventions. */
#ifndef LOD_CAMERA_H
#define LOD_CAMERA_H

#include <lod/base.h>

LOD_BEGIN_API

/* No coordinate, and no number in a transform, may be larger than this. */
#define LOD_MAX_COORDINATE 1e15

enum {
    LOD_MAX_EYES = 1024,
    LOD_MAX_SIGNALS = 64,
    LOD_DEFAULT_HEIGHT = 1080,
};

typedef struct lod_vec3 {
    double x, y, z;
} lod_vec3;

/* An affine map from local space to the world: where the three local axes and the origin go. These
 * are the first three columns of USD's four rows. */
typedef struct lod_transform {
    lod_vec3 axis[3];
    lod_vec3 translation;
} lod_transform;

lod_transform lod_transform_at(lod_vec3 position);

/* Reads 16 numbers in USD's order, with the translation at 12, 13 and 14. LOD_BAD_REQUEST if a
 * number is out of range or the matrix is not affine, as a transposed one is not. */
lod_status lod_transform_from_matrix(const double matrix[16], lod_transform *transform,
                                     lod_error *error);
void lod_transform_to_matrix(const lod_transform *transform, double matrix[16]);

/* A box in local space. It is empty if min > max on some axis; a flat one is not. */
typedef struct lod_extent {
    lod_vec3 min, max;
} lod_extent;

typedef enum lod_lens_type {
    LOD_LENS_NONE, /* screen_size and screen_error heuristics are unusable */
    LOD_LENS_PERSPECTIVE,
    LOD_LENS_ORTHOGRAPHIC,
} lod_lens_type;

/* <windows.h> defines `near` and `far` as nothing. */
#ifdef _WIN32
#pragma push_macro("near")
#pragma push_macro("far")
#undef near
#undef far
#endif

/* The window lies at depth 1 for a perspective lens, and is in scene units otherwise. */
typedef struct lod_lens {
    lod_lens_type type;
    double left, bottom, right, top;
    double near, far;
    double height; /* of the window, in pixels; 0 for LOD_DEFAULT_HEIGHT */
} lod_lens;

#ifdef _WIN32
#pragma pop_macro("near")
#pragma pop_macro("far")
#endif

/* The members `near` and `far`, for code in which <windows.h> has taken those names. */
double lod_lens_near(const lod_lens *lens);
double lod_lens_far(const lod_lens *lens);
void lod_lens_set_planes(lod_lens *lens, double near_plane, double far_plane);

/* A centred perspective lens. LOD_BAD_REQUEST unless 0 < fov_y < 180 degrees, aspect > 0 and
 * 0 < near_plane < far_plane. */
lod_status lod_lens_from_fov(double fov_y, double aspect, double near_plane, double far_plane,
                             lod_lens *lens, lod_error *error);

typedef struct lod_quaternion {
    double x, y, z, w;
} lod_quaternion;

/* Unrotated, an eye looks down -Z with +Y up. */
typedef struct lod_eye {
    lod_vec3 position;
    lod_quaternion rotation; /* of any length but 0 */
    lod_lens lens;
} lod_eye;

/* An unrotated eye with no lens. */
lod_eye lod_eye_at(lod_vec3 position);

typedef struct lod_signal {
    lod_text name;
    double value;
} lod_signal;

/* All that a viewer says in one step. It borrows its arrays. */
typedef struct lod_camera {
    const lod_eye *eyes; /* one or more; the eye that wants most detail decides */
    size_t eye_count;
    const lod_signal *signals;
    size_t signal_count;
    double bias; /* above 0; 1 is neutral, and more gives more detail */
    bool cut;    /* forget hysteresis */

    /* For a daemon: the revision of the scene to wait for, or 0. The engine ignores it. */
    uint64_t after;
} lod_camera;

/* A camera of one eye, which it borrows, with neutral bias. */
lod_camera lod_camera_of(const lod_eye *eye);

/* LOD_BAD_REQUEST or LOD_LIMIT, naming the field: `lens.far`, or `cameras[1].lens.far` among
 * several eyes. */
lod_status lod_camera_check(const lod_camera *camera, lod_error *error);

LOD_END_API

#endif

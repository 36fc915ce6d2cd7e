#include "heuristic/range.h"

#include <float.h>
#include <math.h>

lod_eye lod_eye_at(lod_vec3 position)
{
    return (lod_eye){.position = position, .rotation = {.w = 1}};
}

lod_camera lod_camera_of(const lod_eye *eye)
{
    return (lod_camera){.eyes = eye, .eye_count = 1, .bias = 1};
}

static lod_status check_positive(double value, const char *place, lod_error *error)
{
    if (lod_check_finite(value, place, error)) {
        return error->status;
    }
    if (value <= 0) {
        lod_fail(error, LOD_BAD_REQUEST, "must be above 0, not %g", value);
        return lod_error_within(error, "%s", place);
    }
    return LOD_OK;
}

static lod_status check_lens(const lod_lens *lens, lod_error *error)
{
    if (lod_check_coordinate(lens->left, "window", error) ||
        lod_check_coordinate(lens->bottom, "window", error) ||
        lod_check_coordinate(lens->right, "window", error) ||
        lod_check_coordinate(lens->top, "window", error) ||
        lod_check_finite(lens->near, "near", error) || lod_check_finite(lens->far, "far", error)) {
        return error->status;
    }
    double width = lens->right - lens->left;
    if (width <= 0 || width * (lens->top - lens->bottom) < DBL_MIN) {
        lod_fail(error, LOD_BAD_REQUEST, "is empty: it needs left < right and bottom < top");
        return lod_error_within(error, "window");
    }
    if (lens->type == LOD_LENS_PERSPECTIVE && check_positive(lens->near, "near", error)) {
        return error->status;
    }
    if (lens->height != 0 && (check_positive(lens->height, "height", error) ||
                              lod_check_coordinate(lens->height, "height", error))) {
        return error->status;
    }
    if (lens->far <= lens->near) {
        lod_fail(error, LOD_BAD_REQUEST, "must be above near (%g), not %g", lens->near, lens->far);
        return lod_error_within(error, "far");
    }
    return LOD_OK;
}

double lod_lens_near(const lod_lens *lens)
{
    return lens->near;
}

double lod_lens_far(const lod_lens *lens)
{
    return lens->far;
}

void lod_lens_set_planes(lod_lens *lens, double near_plane, double far_plane)
{
    lens->near = near_plane;
    lens->far = far_plane;
}

lod_status lod_lens_from_fov(double fov_y, double aspect, double near_plane, double far_plane,
                             lod_lens *lens, lod_error *error)
{
    if (!(fov_y > 0 && fov_y < 180)) {
        lod_fail(error, LOD_BAD_REQUEST, "must lie between 0 and 180 degrees, not %g", fov_y);
        return lod_error_within(error, "fov_y");
    }
    if (check_positive(aspect, "aspect", error)) {
        return error->status;
    }
    double top = tan(fov_y * (M_PI / 360));
    *lens = (lod_lens){LOD_LENS_PERSPECTIVE, -top * aspect, -top, top * aspect, top,
                       near_plane,           far_plane};
    return check_lens(lens, error);
}

static lod_status check_eye(const lod_eye *eye, lod_error *error)
{
    lod_quaternion turn = eye->rotation;
    if (lod_check_point(eye->position, "position", error) ||
        lod_check_finite(turn.x, "rotation", error) ||
        lod_check_finite(turn.y, "rotation", error) ||
        lod_check_finite(turn.z, "rotation", error) ||
        lod_check_finite(turn.w, "rotation", error)) {
        return error->status;
    }
    if (turn.x == 0 && turn.y == 0 && turn.z == 0 && turn.w == 0) {
        lod_fail(error, LOD_BAD_REQUEST, "must not be all zero: no rotation is [0, 0, 0, 1]");
        return lod_error_within(error, "rotation");
    }
    if (eye->lens.type != LOD_LENS_NONE && check_lens(&eye->lens, error)) {
        return lod_error_within(error, "lens");
    }
    return LOD_OK;
}

lod_status lod_camera_check(const lod_camera *camera, lod_error *error)
{
    if (camera->eye_count == 0) {
        lod_fail(error, LOD_BAD_REQUEST, "must not be empty");
        return lod_error_within(error, "cameras");
    }
    if (camera->eye_count > LOD_MAX_EYES) {
        lod_fail(error, LOD_LIMIT, "%zu is past the limit of %d", camera->eye_count, LOD_MAX_EYES);
        return lod_error_within(error, "cameras");
    }
    if (camera->signal_count > LOD_MAX_SIGNALS) {
        lod_fail(error, LOD_LIMIT, "%zu is past the limit of %d", camera->signal_count,
                 LOD_MAX_SIGNALS);
        return lod_error_within(error, "signals");
    }
    for (size_t at = 0; at < camera->eye_count; at++) {
        if (check_eye(&camera->eyes[at], error)) {
            return camera->eye_count == 1 ? error->status
                                          : lod_error_within(error, "cameras[%zu]", at);
        }
    }
    for (size_t at = 0; at < camera->signal_count; at++) {
        if (lod_check_finite(camera->signals[at].value, "", error)) {
            return lod_error_within(error, "signals.%s", lod_quote(camera->signals[at].name).text);
        }
    }
    return check_positive(camera->bias, "bias", error);
}

#include "lodctl/camera.h"

#include "heuristic/vector.h"
#include "lodctl/values.h"
#include "wire/read.h"

#include <math.h>

lod_status ctl_read_up(const lod_text *meta, lod_vec3 *up, lod_error *error)
{
    *up = (lod_vec3){0, 1, 0};
    if (meta == NULL || meta->size == 0) {
        return LOD_OK;
    }
    wire_arena arena;
    if (!wire_arena_init(&arena, WIRE_ARENA_SMALL)) {
        return lod_fail_memory(error);
    }
    wire_value value;
    lod_status status = wire_unpack(&arena, *meta, &value, error);
    lod_text axis = status == LOD_OK ? wire_text(wire_find(&value, "up_axis")) : (lod_text){0};
    if (axis.size == 1 && (axis.data[0] == 'Z' || axis.data[0] == 'z')) {
        *up = (lod_vec3){0, 0, 1};
    }
    const wire_value *vector = status == LOD_OK ? wire_find(&value, "up") : NULL;
    double xyz[3];
    lod_error ignored;
    if (vector != NULL && wire_read_doubles(vector, xyz, 3, &ignored) == LOD_OK) {
        lod_vec3 given = {xyz[0], xyz[1], xyz[2]};
        *up = isnormal(lod_length(given)) ? lod_scale(given, 1 / lod_length(given)) : *up;
    }
    wire_arena_close(&arena);
    return status;
}

static lod_quaternion multiply(lod_quaternion a, lod_quaternion b)
{
    return (lod_quaternion){a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
                            a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
                            a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w,
                            a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z};
}

lod_quaternion ctl_face(lod_vec3 forward, lod_vec3 up)
{
    if (forward.x == 0 && forward.y == 0 && forward.z == 0) {
        return (lod_quaternion){0, 0, 0, 1};
    }
    /* The shortest turn that takes Y to `up`, and `forward` as it was before that turn. */
    lod_quaternion tilt =
        up.y > -1 ? (lod_quaternion){up.z, 0, -up.x, 1 + up.y} : (lod_quaternion){1, 0, 0, 0};
    lod_quaternion back = {-tilt.x, -tilt.y, -tilt.z, tilt.w};
    lod_quaternion way =
        multiply(multiply(back, (lod_quaternion){forward.x, forward.y, forward.z, 0}), tilt);

    /* Pitch about X, then yaw about Y. */
    double yaw = way.x == 0 && way.z == 0 ? 0 : atan2(-way.x, -way.z) / 2;
    double pitch = atan2(way.y, hypot(way.x, way.z)) / 2;
    return multiply(tilt, (lod_quaternion){cos(yaw) * sin(pitch), sin(yaw) * cos(pitch),
                                           -sin(yaw) * sin(pitch), cos(yaw) * cos(pitch)});
}

static lod_status make_lens(const ctl_options *options, lod_lens *lens, lod_error *error)
{
    double near = ctl_number_or(options->near, 0.1);
    double far = ctl_number_or(options->far, 1e9);
    const double *window = options->window.at;
    if (options->window.given) {
        lod_lens_type type = options->orthographic ? LOD_LENS_ORTHOGRAPHIC : LOD_LENS_PERSPECTIVE;
        *lens = (lod_lens){type, window[0], window[1], window[2], window[3], near, far};
        return options->fov.given || options->aspect.given
                   ? lod_fail(error, LOD_BAD_REQUEST,
                              "--window stands in place of --fov and --aspect")
                   : LOD_OK;
    }
    if (options->orthographic) {
        return lod_fail(error, LOD_BAD_REQUEST, "--orthographic needs --window");
    }
    if (options->fov.given) {
        return lod_lens_from_fov(options->fov.at[0], ctl_number_or(options->aspect, 16.0 / 9), near,
                                 far, lens, error);
    }
    return options->aspect.given || options->near.given || options->far.given ||
                   options->height.given
               ? lod_fail(error, LOD_BAD_REQUEST, "a lens needs --fov or --window")
               : LOD_OK;
}

static lod_status make_camera(ctl_context *context, const lod_vec3 *positions, size_t count,
                              lod_camera *camera, lod_error *error)
{
    const ctl_options *options = &context->options;
    if (count == 0) {
        return lod_fail(error, LOD_BAD_REQUEST, "--position is needed");
    }
    if (options->rotation.given && options->look_at.given) {
        return lod_fail(error, LOD_BAD_REQUEST, "give --rotation or --look-at, not both");
    }
    lod_eye eye = lod_eye_at(positions[0]);
    if (make_lens(options, &eye.lens, error) != LOD_OK) {
        return error->status;
    }
    eye.lens.height = ctl_number_or(options->height, eye.lens.height);
    if (options->rotation.given) {
        const double *xyzw = options->rotation.at;
        eye.rotation = (lod_quaternion){xyzw[0], xyzw[1], xyzw[2], xyzw[3]};
    }
    for (size_t i = 0; i < count; i++) {
        eye.position = positions[i];
        if (!lod_array_push(&context->eyes, eye)) {
            return lod_fail_memory(error);
        }
    }
    *camera = (lod_camera){
        .eyes = context->eyes.at,
        .eye_count = count,
        .signals = options->signals.at,
        .signal_count = options->signals.count,
        .bias = ctl_number_or(options->bias, 1),
    };
    return lod_camera_check(camera, error);
}

lod_status ctl_make_camera(ctl_context *context, const lod_vec3 *place, lod_camera *camera,
                           lod_error *error)
{
    const ctl_options *options = &context->options;
    lod_status status = place != NULL ? make_camera(context, place, 1, camera, error)
                                      : make_camera(context, options->positions.at,
                                                    options->positions.count, camera, error);
    context->is_misused = status == LOD_BAD_REQUEST;
    return status;
}

void ctl_turn_eyes(ctl_context *context, const lod_vec3 *forward, lod_vec3 up)
{
    const ctl_options *options = &context->options;
    for (lod_eye *eye = context->eyes.at; eye < context->eyes.at + context->eyes.count; eye++) {
        if (options->look_at.given) {
            eye->rotation = ctl_face(ctl_add(ctl_point(options->look_at), eye->position, -1), up);
        } else if (forward != NULL && !options->rotation.given) {
            eye->rotation = ctl_face(*forward, up);
        }
    }
}

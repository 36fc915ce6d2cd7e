/* Cameras, in and out. */
#include "wire/space.h"
#include "wire/view.h"

typedef struct lens_fields {
    double fov_y, aspect, near, far, height;
    double window[4];
    bool orthographic;
} lens_fields;

static lod_status read_four(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    (void)arena;
    return wire_read_doubles(value, out, 4, error);
}

static lod_status read_lens(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    enum {
        FOV_Y,
        ASPECT,
        WINDOW,
    };
    static const wire_field fields[] = {
        [FOV_Y] = WIRE_OPTIONAL("fov_y", wire_read_double, lens_fields, fov_y),
        [ASPECT] = WIRE_OPTIONAL("aspect", wire_read_double, lens_fields, aspect),
        [WINDOW] = WIRE_OPTIONAL("window", read_four, lens_fields, window),
        WIRE_REQUIRED("near", wire_read_double, lens_fields, near),
        WIRE_REQUIRED("far", wire_read_double, lens_fields, far),
        WIRE_OPTIONAL("height", wire_read_positive, lens_fields, height),
        WIRE_OPTIONAL("orthographic", wire_read_bool, lens_fields, orthographic),
    };
    lens_fields lens = {0};
    wire_table table = WIRE_TABLE(fields, &lens);
    if (wire_read_tables(arena, value, &table, 1, error) != LOD_OK) {
        return error->status;
    }
    uint32_t form = table.given & (1U << FOV_Y | 1U << ASPECT | 1U << WINDOW);
    if (form == 1U << WINDOW) {
        *(lod_lens *)out = (lod_lens){
            .type = lens.orthographic ? LOD_LENS_ORTHOGRAPHIC : LOD_LENS_PERSPECTIVE,
            .left = lens.window[0],
            .bottom = lens.window[1],
            .right = lens.window[2],
            .top = lens.window[3],
            .near = lens.near,
            .far = lens.far,
            .height = lens.height,
        };
        return LOD_OK;
    }
    if (lens.orthographic) {
        return lod_fail(error, LOD_BAD_REQUEST,
                        "an orthographic lens has a window, and no fov_y or aspect");
    }
    if (form != (1U << FOV_Y | 1U << ASPECT)) {
        return lod_fail(error, LOD_BAD_REQUEST, "give either fov_y and aspect, or window");
    }
    lod_status status = lod_lens_from_fov(lens.fov_y, lens.aspect, lens.near, lens.far, out, error);
    ((lod_lens *)out)->height = lens.height;
    return status;
}

static lod_status read_rotation(wire_arena *arena, const wire_value *value, void *out,
                                lod_error *error)
{
    double xyzw[4];
    if (read_four(arena, value, xyzw, error) != LOD_OK) {
        return error->status;
    }
    *(lod_quaternion *)out = (lod_quaternion){xyzw[0], xyzw[1], xyzw[2], xyzw[3]};
    return LOD_OK;
}

enum {
    HAS_POSITION = 1,
};

static const wire_field eye_fields[] = {
    WIRE_OPTIONAL("position", wire_read_vec3, lod_eye, position),
    WIRE_OPTIONAL("rotation", read_rotation, lod_eye, rotation),
    WIRE_OPTIONAL("lens", read_lens, lod_eye, lens),
};

static lod_status read_eye(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    *(lod_eye *)out = lod_eye_at((lod_vec3){0});
    wire_table table = WIRE_TABLE(eye_fields, out);
    if (wire_read_tables(arena, value, &table, 1, error) != LOD_OK) {
        return error->status;
    }
    return table.given & HAS_POSITION ? LOD_OK : wire_fail_missing("position", error);
}

static lod_status read_eyes(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    lod_camera *camera = out;
    return wire_read_list(arena, value, read_eye, sizeof(lod_eye), &camera->eyes,
                          &camera->eye_count, error);
}

static lod_status read_signal(wire_arena *arena, const wire_value *value, void *out,
                              lod_error *error)
{
    return wire_read_double(arena, value, &((lod_signal *)out)->value, error);
}

static lod_status read_signals(wire_arena *arena, const wire_value *value, void *out,
                               lod_error *error)
{
    lod_camera *camera = out;
    return wire_read_named(arena, value, read_signal, sizeof(lod_signal), &camera->signals,
                           &camera->signal_count, error);
}

lod_status wire_read_camera(wire_arena *arena, const wire_value *value, wire_table *others,
                            lod_camera *camera, lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_WHOLE("cameras", read_eyes),
        WIRE_OPTIONAL("cut", wire_read_bool, lod_camera, cut),
        WIRE_OPTIONAL("bias", wire_read_double, lod_camera, bias),
        WIRE_WHOLE("signals", read_signals),
        WIRE_OPTIONAL("after", wire_read_uint64, lod_camera, after),
    };
    lod_eye *eye = wire_allocate(arena, 1, sizeof *eye, error);
    if (eye == NULL) {
        return error->status;
    }
    *eye = lod_eye_at((lod_vec3){0});
    *camera = lod_camera_of(eye);
    wire_table tables[] = {
        others == NULL ? (wire_table){0} : *others,
        WIRE_TABLE(eye_fields, eye),
        WIRE_TABLE(fields, camera),
    };
    if (wire_read_tables(arena, value, tables, LOD_COUNT_OF(tables), error) != LOD_OK) {
        return error->status;
    }
    uint32_t eye_given = tables[1].given;
    if (camera->eyes == eye) {
        return eye_given & HAS_POSITION ? LOD_OK : wire_fail_missing("position", error);
    }
    if (eye_given != 0) {
        lod_fail(error, LOD_BAD_REQUEST, "stands in place of position, rotation and lens");
        return lod_error_within(error, "cameras");
    }
    return LOD_OK;
}

static void put_lens(wire_buffer *out, const lod_lens *lens)
{
    bool orthographic = lens->type == LOD_LENS_ORTHOGRAPHIC;
    wire_pack_string(out, "lens");
    wire_pack_map(out, (size_t)3 + (lens->height != 0) + orthographic);
    wire_pack_string(out, "window");
    wire_pack_doubles(out, (const double[]){lens->left, lens->bottom, lens->right, lens->top}, 4);
    wire_put_double(out, "near", lens->near);
    wire_put_double(out, "far", lens->far);
    if (lens->height != 0) {
        wire_put_double(out, "height", lens->height);
    }
    if (orthographic) {
        wire_put_bool(out, "orthographic", true);
    }
}

static size_t put_eye(wire_buffer *out, const lod_eye *eye)
{
    size_t count = 1;
    wire_pack_string(out, "position");
    wire_pack_vec3(out, eye->position);

    lod_quaternion turn = eye->rotation;
    if (turn.x != 0 || turn.y != 0 || turn.z != 0 || turn.w != 1) {
        count++;
        wire_pack_string(out, "rotation");
        wire_pack_doubles(out, (const double[]){turn.x, turn.y, turn.z, turn.w}, 4);
    }
    if (eye->lens.type != LOD_LENS_NONE) {
        count++;
        put_lens(out, &eye->lens);
    }
    return count;
}

static size_t put_eyes(wire_buffer *out, const lod_camera *camera)
{
    if (camera->eye_count == 1) {
        return put_eye(out, camera->eyes);
    }
    wire_pack_string(out, "cameras");
    wire_pack_list(out, camera->eye_count);
    for (size_t i = 0; i < camera->eye_count; i++) {
        size_t map = wire_begin_map(out);
        wire_pack_end(out, map, put_eye(out, &camera->eyes[i]));
    }
    return 1;
}

size_t wire_put_camera(wire_buffer *out, const lod_camera *camera)
{
    size_t count = put_eyes(out, camera);
    if (camera->cut) {
        count++;
        wire_put_bool(out, "cut", true);
    }
    if (camera->after != 0) {
        count++;
        wire_put_uint(out, "after", camera->after);
    }
    if (camera->bias != 1) {
        count++;
        wire_put_double(out, "bias", camera->bias);
    }
    if (camera->signal_count > 0) {
        count++;
        wire_pack_string(out, "signals");
        wire_pack_map(out, camera->signal_count);
        for (size_t i = 0; i < camera->signal_count; i++) {
            wire_pack_text(out, camera->signals[i].name);
            wire_pack_double(out, camera->signals[i].value);
        }
    }
    return count;
}

void wire_pack_camera(wire_buffer *out, const lod_camera *camera)
{
    size_t map = wire_begin_map(out);
    wire_pack_end(out, map, wire_put_camera(out, camera));
}

#include "wire/space.h"

lod_status wire_read_vec3(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    (void)arena;
    double xyz[3];
    if (wire_read_doubles(value, xyz, 3, error) != LOD_OK) {
        return error->status;
    }
    *(lod_vec3 *)out = (lod_vec3){xyz[0], xyz[1], xyz[2]};
    return LOD_OK;
}

lod_status wire_read_transform(wire_arena *arena, const wire_value *value, void *out,
                               lod_error *error)
{
    (void)arena;
    double matrix[16];
    if (wire_read_doubles(value, matrix, 16, error) != LOD_OK) {
        return error->status;
    }
    return lod_transform_from_matrix(matrix, out, error);
}

void wire_pack_vec3(wire_buffer *out, lod_vec3 point)
{
    wire_pack_doubles(out, (const double[]){point.x, point.y, point.z}, 3);
}

lod_status wire_read_place(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    if (value->type != MSGPACK_OBJECT_ARRAY || value->via.array.size != 3) {
        return wire_read_transform(arena, value, out, error);
    }
    lod_transform *transform = out;
    *transform = lod_transform_at((lod_vec3){0});
    return wire_read_vec3(arena, value, &transform->translation, error);
}

bool wire_is_position(const lod_transform *transform)
{
    return wire_vec3_equal(transform->axis[0], (lod_vec3){1, 0, 0}) &&
           wire_vec3_equal(transform->axis[1], (lod_vec3){0, 1, 0}) &&
           wire_vec3_equal(transform->axis[2], (lod_vec3){0, 0, 1});
}

void wire_pack_place(wire_buffer *out, const lod_transform *transform)
{
    if (wire_is_position(transform)) {
        wire_pack_vec3(out, transform->translation);
        return;
    }
    double matrix[16];
    lod_transform_to_matrix(transform, matrix);
    wire_pack_doubles(out, matrix, 16);
}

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

/* Points and transforms, which scenes, moves and cameras share. */
#ifndef LOD_WIRE_SPACE_H
#define LOD_WIRE_SPACE_H

#include "wire/pack.h"
#include "wire/read.h"

#include <lod/camera.h>

wire_reader wire_read_vec3;      /* lod_vec3 */
wire_reader wire_read_transform; /* lod_transform, from 16 numbers */

wire_reader wire_read_place; /* lod_transform, from 3 numbers or 16 */

void wire_pack_vec3(wire_buffer *out, lod_vec3 point);

/* A place is 3 numbers if the transform only translates, and otherwise 16. */
bool wire_is_position(const lod_transform *transform);
void wire_pack_place(wire_buffer *out, const lod_transform *transform);

static inline bool wire_vec3_equal(lod_vec3 a, lod_vec3 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

#endif

/* The flat arrays of scene.move, as lists or as little-endian binary data. */
#ifndef LOD_WIRE_MOVE_H
#define LOD_WIRE_MOVE_H

#include "wire/pack.h"
#include "wire/read.h"

#include <lod/scene.h>

/* Reads a map of `roots` with `positions` or `transforms` and, unless it is NULL, the fields of
 * `others`. */
lod_status wire_read_move(wire_arena *arena, const wire_value *value, wire_table *others,
                          lod_move *move, lod_error *error);

/* Keys and values alone, for a map that may have others too. Returns how many. */
size_t wire_put_move(wire_buffer *out, const lod_move *move);

#endif

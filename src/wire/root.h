/* What roots and their patches are both read and packed with. */
#ifndef LOD_WIRE_ROOT_H
#define LOD_WIRE_ROOT_H

#include "wire/scene.h"

/* The keys that a root has and an asset lacks, as bits of a table's `given` and `seen`. */
enum {
    WIRE_ROOT_PATH = 1 << 0,
    WIRE_ROOT_ID = 1 << 1,
    WIRE_ROOT_POSITION = 1 << 2,
    WIRE_ROOT_TRANSFORM = 1 << 3,
    WIRE_ROOT_ASSET = 1 << 4,
    WIRE_ROOT_DATA = 1 << 5,
};

/* Reads whichever of a root's keys the map has. The first table tells of those above, and the
 * second of the rest, with the bits of lod_patch.fields. */
lod_status wire_read_root_keys(wire_arena *arena, const wire_value *value, lod_root *root,
                               wire_table tables[2], lod_error *error);

/* That the costs and URIs which were read from the map `value` are as many as the items. */
lod_status wire_check_counts(const wire_value *value, const lod_root *root, lod_error *error);

/* Keys and values alone. Costs and URIs that are NULL are packed as nil. */
size_t wire_count_levels(unsigned fields);
void wire_put_levels(wire_buffer *out, const lod_root *root, unsigned fields);

#endif

/* What roots and their patches are both read and packed with. */
#ifndef LOD_WIRE_ROOT_H
#define LOD_WIRE_ROOT_H

#include "wire/scene.h"

/* What an asset has, and a root without one. Its `given` are the bits of lod_patch.fields. */
wire_table wire_levels_table(lod_root *root);

/* That the costs and URIs which were read from the map `value` are as many as the items. */
lod_status wire_check_counts(const wire_value *value, const lod_root *root, lod_error *error);

/* Keys and values alone. Costs and URIs that are NULL are packed as nil. */
size_t wire_count_levels(unsigned fields);
void wire_put_levels(wire_buffer *out, const lod_root *root, unsigned fields);

#endif

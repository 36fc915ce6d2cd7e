/* Keeps a tree's leaves and branches well filled, as targets come and go. */
#ifndef LOD_INDEX_BALANCE_H
#define LOD_INDEX_BALANCE_H

#include "index/index.h"

/* The leaf where `key` belongs, unshared and with a free lane. LOD_NIL if memory ran out. Other
 * targets may change places either way. */
uint32_t lod_tree_make_room(lod_index *index, lod_tree *tree, lod_curve_key key);

/* Fetches the neighbours of a full leaf: first their sizes, then, if `chosen`, all of the emptier.
 */
void lod_tree_prefetch_room(const lod_index *index, uint32_t leaf, bool chosen);

/* Call when a leaf has lost a target. Without memory it may leave the leaf thin, or empty. */
void lod_tree_merge_thin(lod_index *index, lod_tree *tree, uint32_t leaf);

#endif

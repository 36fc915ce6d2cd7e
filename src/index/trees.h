/* The index's trees. Each lives while any target holds a reference to it. */
#ifndef LOD_INDEX_TREES_H
#define LOD_INDEX_TREES_H

#include "index/index.h"

/* Takes a reference to the tree for a target, creating it if need be. LOD_NIL if memory ran out. */
uint32_t lod_trees_acquire(lod_index *index, const lod_target *target);
void lod_trees_release(lod_index *index, uint32_t handle);

/* True if there is such a tree, and the target is of its class, domain and signal. */
bool lod_tree_is_for(const lod_index *index, uint32_t handle, const lod_target *target);

#endif

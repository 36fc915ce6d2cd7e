/* The index's branches: their memory, their ordered children and their bounds. */
#ifndef LOD_INDEX_BRANCH_H
#define LOD_INDEX_BRANCH_H

#include "index/index.h"

/* An empty branch with no parent. LOD_NIL if memory ran out. */
uint32_t lod_branch_create(lod_index *index, uint32_t height);
void lod_branch_destroy(lod_index *index, uint32_t handle);

unsigned lod_branch_position(const lod_branch *branch, uint32_t child);

/* The position of the child whose stretch of the curve holds `key`. */
unsigned lod_branch_route(const lod_branch *branch, lod_curve_key key);

/* Stamps a child, and the way to it from the top. */
void lod_branch_stamp(lod_index *index, uint32_t handle, uint32_t child);

/* The branch must have room. */
void lod_branch_attach(lod_index *index, uint32_t handle, unsigned position, uint32_t child,
                       lod_curve_key first);
void lod_branch_detach(lod_index *index, uint32_t handle, unsigned position);

/* Moves children between two neighbours until the left one has `count`. */
void lod_branch_share(lod_index *index, uint32_t left, uint32_t right, unsigned count);

/* Works out the bounds of all that is stamped `now` below a branch. */
void lod_branch_fit(lod_index *index, uint32_t handle);

#endif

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

/* The branch must have room. Neither changes the bounds above it. */
void lod_branch_attach(lod_index *index, uint32_t handle, unsigned position, uint32_t child,
                       lod_curve_key first);
void lod_branch_detach(lod_index *index, uint32_t handle, unsigned position);

/* Moves children between two neighbours until the left one has `count`. */
void lod_branch_rebalance(lod_index *index, uint32_t left, uint32_t right, unsigned count);

static inline bool lod_bound_is_wider(size_t bound, float value, float than)
{
    return bound < LOD_HIGH_X ? value < than : value > than;
}

/* Each changes a child's bounds, and those above it to match. */
void lod_branch_widen(lod_index *index, uint32_t handle, uint32_t child, size_t bound, float value);
void lod_branch_set_bounds(lod_index *index, uint32_t handle, uint32_t child,
                           const float bounds[LOD_BOUNDS]);

/* For routing; and for changing too, if its children are leaves. */
static inline void lod_branch_prefetch(const lod_branch *branch, uint32_t height)
{
    size_t skipped = height == 1 ? 0 : offsetof(lod_branch, child);
    lod_prefetch_bytes((const char *)branch + skipped, sizeof *branch - skipped);
}

#endif

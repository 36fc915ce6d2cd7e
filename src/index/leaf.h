/* The index's leaves: their memory, their lanes and their bounds. */
#ifndef LOD_INDEX_LEAF_H
#define LOD_INDEX_LEAF_H

#include "index/index.h"

static inline unsigned lod_leaf_count(const lod_leaf *leaf)
{
    return (unsigned)__builtin_popcount(leaf->used);
}

static inline void lod_lanes_set(lod_lanes *lanes, unsigned lane, bool on)
{
    *lanes = (lod_lanes)((*lanes & ~(1U << lane)) | (unsigned)on << lane);
}

static inline lod_role lod_leaf_role(const lod_leaf *leaf, unsigned lane)
{
    return (lod_role){leaf->simple >> lane & 1, leaf->rests_hidden >> lane & 1};
}

static inline void lod_leaf_set_role(lod_leaf *leaf, unsigned lane, lod_role role)
{
    lod_lanes_set(&leaf->simple, lane, role.simple);
    lod_lanes_set(&leaf->rests_hidden, lane, role.rests_hidden);
}

/* An empty leaf with no parent, covering the whole curve. LOD_NIL if memory ran out. */
uint32_t lod_leaf_create(lod_index *index, uint32_t tree);
void lod_leaf_destroy(lod_index *index, uint32_t handle);

/* Stamps a leaf and the branches above it, so that views look at it again. */
void lod_leaf_jolt(lod_index *index, uint32_t handle);

/* The same, and views forget what they knew of the lane. */
void lod_leaf_stamp_lane(lod_index *index, uint32_t handle, unsigned lane);

/* Gives the entry a free lane, which it returns, unpublished and still to be written. */
unsigned lod_leaf_occupy(lod_index *index, uint32_t handle, uint32_t entry, uint32_t root);
void lod_leaf_vacate(lod_index *index, uint32_t handle, unsigned lane);
void lod_leaf_write(lod_leaf *leaf, unsigned lane, const lod_target *target);

/* Writes over a target that has moved, and stamps the leaf. */
void lod_leaf_rewrite(lod_index *index, uint32_t handle, unsigned lane, const lod_target *target);

/* Shares out the targets of two neighbours, about evenly, and moves the wall between them. */
void lod_leaf_share(lod_index *index, uint32_t left, uint32_t right);

/* Moves all of `from`, and its stretch of the curve, to its neighbour. */
void lod_leaf_merge(lod_index *index, uint32_t into, uint32_t from);

/* Works out the bounds, origin and offsets from the exact centres. It must not be empty. */
void lod_leaf_fit(lod_index *index, uint32_t handle);

#endif

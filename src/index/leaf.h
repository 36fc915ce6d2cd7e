/* The index's leaves: their memory, their lanes, their stamps and their bounds. */
#ifndef LOD_INDEX_LEAF_H
#define LOD_INDEX_LEAF_H

#include "index/index.h"

static inline unsigned lod_leaf_count(const lod_leaf *leaf)
{
    return (unsigned)__builtin_popcount(leaf->used);
}

static inline size_t lod_leaf_size(lod_class class)
{
    return sizeof(lod_leaf) + lod_class_columns(class) * sizeof(lod_column);
}

static inline bool lod_leaf_covers(const lod_leaf *leaf, lod_curve_key key)
{
    return !lod_curve_before(key, leaf->first) && !lod_curve_before(leaf->last, key);
}

/* An occupant's reach or radius. */
static inline float lod_length_of(uint16_t upper_half)
{
    uint32_t bits = (uint32_t)upper_half << 16;
    float length;
    memcpy(&length, &bits, sizeof length);
    return length;
}

static inline void lod_lanes_set(lod_lanes *lanes, unsigned lane, bool on)
{
    *lanes = (lod_lanes)((*lanes & ~(1U << lane)) | (unsigned)on << lane);
}

static inline lod_target_flags lod_leaf_flags(const lod_leaf *leaf, unsigned lane)
{
    return (lod_target_flags){leaf->live >> lane & 1, leaf->childless >> lane & 1,
                              leaf->simple >> lane & 1, leaf->hidden_at_rest >> lane & 1};
}

static inline void lod_leaf_set_flags(lod_leaf *leaf, unsigned lane, lod_target_flags flags)
{
    lod_lanes_set(&leaf->live, lane, flags.live);
    lod_lanes_set(&leaf->childless, lane, flags.childless);
    lod_lanes_set(&leaf->simple, lane, flags.simple);
    lod_lanes_set(&leaf->hidden_at_rest, lane, flags.hidden_at_rest);
}

/* Makes room to note where an entry is. False if memory ran out. */
static inline bool lod_index_make_place(lod_index *index, uint32_t entry, lod_meter *meter)
{
    while (index->places.count <= entry) {
        if (!lod_array_push(&index->places, LOD_NIL)) {
            return false;
        }
        lod_meter_spend(meter, 2);
    }
    return true;
}

/* What the leaves take outside the slab. */
static inline size_t lod_leaves_overhead(const lod_index *index)
{
    return lod_slots_used(&index->leaves) *
           (sizeof(lod_leaf_slot) + lod_heap_size(sizeof(lod_lane_roots)));
}

/* An empty leaf with no parent, covering the whole curve. LOD_NIL if memory ran out. */
uint32_t lod_leaf_create(lod_index *index, uint32_t tree);
void lod_leaf_destroy(lod_index *index, uint32_t handle);

/* Gives the leaf a list of roots that no view shares, which it needs before it takes a target.
 * False if memory ran out. */
bool lod_leaf_unshare(const lod_index *index, lod_leaf *leaf);

/* Marks every lane as placed now, since a view may remember an earlier leaf by the same handle. */
void lod_leaf_stamp_as_new(lod_leaf *leaf, uint64_t now);

/* Stamps a lane, its leaf and the branches above, so that views forget what they knew of it. */
void lod_leaf_stamp_lane(lod_index *index, uint32_t handle, unsigned lane);

/* These keep the bounds wide enough, here and above. The leaf must have room for an addition. */
void lod_leaf_add(lod_index *index, uint32_t handle, uint32_t entry, uint32_t root,
                  const lod_target *target);
void lod_leaf_rewrite(lod_index *index, uint32_t handle, unsigned lane, const lod_target *target);

/* Gives a lane another entry of the same root, at the same centre. The caller stamps the lane. */
void lod_leaf_replace(lod_index *index, uint32_t handle, unsigned lane, uint32_t entry,
                      const lod_target *target);

/* Makes a lane one that is always near, and that no kernel trusts. */
void lod_leaf_make_unbounded(lod_index *index, uint32_t handle, unsigned lane);

/* Frees a lane. The bounds may stay wider than they need be. */
void lod_leaf_remove(lod_index *index, uint32_t handle, unsigned lane);

/* Leaves the bounds to lod_leaf_fit(). The leaf that is moved to must have room. */
void lod_leaf_transfer(lod_index *index, uint32_t from, unsigned lane, uint32_t to);

/* Exchanges two targets of one tree, with no stamps. Both leaves must be unshared. */
void lod_leaf_swap(lod_index *index, uint32_t place, uint32_t other_place, size_t columns);

/* Draws the bounds tight, here and above. */
void lod_leaf_fit(lod_index *index, uint32_t handle);

#endif

/* What one view remembers about one leaf of the index.
 *
 * A root that is not at rest has its selection held here, by its lane. That replaces its previous
 * metric, which matters in no other way. For a root at rest there is nothing. */
#ifndef LOD_EVAL_LEAF_STATE_H
#define LOD_EVAL_LEAF_STATE_H

#include "eval/kernel.h"

typedef struct lod_leaf_state {
    const lod_leaf *leaf;  /* invalid once the leaf has been stamped, until it is refreshed */
    lod_lane_roots *roots; /* whose the held selections are; NULL while there are none */
    lod_lane_selections selections;
    uint32_t handle;
    uint32_t drift; /* the leaf's, as last seen */
    lod_lanes held;
    lod_lanes deciding; /* lanes known to decide their roots */
    lod_lanes ignored;  /* lanes known not to; a revisit that changes that clears the bit */
    bool has_column;    /* see lod_lane_selections */
    bool is_wanted : 1;
    bool was_classified : 1;
} lod_leaf_state;

/* The lane must be held. */
static inline lod_selection lod_leaf_state_selection(const lod_leaf_state *cached, unsigned lane)
{
    return cached->has_column ? cached->selections.column->at[lane]
                              : (float)(cached->selections.nibbles >> 4 * lane & 15);
}

/* Takes up the leaf's own list of roots. Every held lane must be the same in both. */
static inline void lod_leaf_state_share_roots(lod_leaf_state *cached)
{
    if (cached->roots != cached->leaf->roots) {
        lod_lane_roots_release(cached->roots);
        cached->roots = lod_lane_roots_retain(cached->leaf->roots);
    }
}

#endif

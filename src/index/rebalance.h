/* Moves targets between two leaves that are neighbours on the curve. Each call gives false, with
 * nothing changed, if memory ran out. */
#ifndef LOD_INDEX_REBALANCE_H
#define LOD_INDEX_REBALANCE_H

#include "index/index.h"

/* Evens them out, roughly, and moves the boundary between them. One must have at least two targets
 * more than the other, and together they must leave a lane free in each. */
bool lod_leaves_rebalance(lod_index *index, uint32_t left, uint32_t right);

/* Gives the left one all of the right one's targets, and its stretch of the curve. */
bool lod_leaves_merge(lod_index *index, uint32_t left, uint32_t right);

#endif

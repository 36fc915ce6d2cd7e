/* How much a root needs a finer item. docs/selection.md gives the rule. */
#ifndef LOD_EVAL_NEED_H
#define LOD_EVAL_NEED_H

#include "eval/claims.h"

/* A root can be given the items below this one. 0 if it can be given none. */
float lod_claims_below(lod_step *step, uint32_t slot);

/* The item that a claim asks for next. Negative if there is none. */
static inline float lod_next_item(const lod_claim *claim)
{
    return ceilf(claim->now) - 1;
}

/* True if the ceiling shows this item or a finer one. */
static inline bool lod_is_within_limit(const lod_claim *claim, float item)
{
    return claim->limit >= 0 && item >= floorf(claim->limit);
}

/* The metric past which a root no longer shows an item. 0 if no bias can bring that item. */
double lod_edge_of(const lod_step *step, const lod_claim *claim, float item);

/* The bias at which a measured root would show an item with this edge, over the step's bias. The
 * least rank is the greatest need. */
double lod_rank_of(const lod_step *step, const lod_claim *claim, double edge, bool is_held);

#endif

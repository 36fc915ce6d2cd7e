/* Spends what a budget's rung leaves on the roots that most need detail. */
#ifndef LOD_EVAL_LEFTOVER_H
#define LOD_EVAL_LEFTOVER_H

#include "eval/claims.h"

typedef struct lod_leftover {
    lod_evaluator evaluator;
    const void *base, *ceiling; /* the evaluator's states at the chosen rung and the ceiling */
    double top_bias, ceiling_bias;

    /* As the step began. */
    const lod_policy_cache *before;
    uint64_t seen;
} lod_leftover;

/* Follows the evaluator's step, reports the roots that have claims, and adds to the step's cost.
 * Unless the claims are `is_sharing`, it returns all roots to the chosen rung. */
void lod_leftover_spend(const lod_leftover *leftover, lod_claims *claims, lod_step *step);

#endif

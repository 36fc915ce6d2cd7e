/* Gives the claims finer items, in order of need, while those fit. */
#ifndef LOD_EVAL_SHARE_H
#define LOD_EVAL_SHARE_H

#include "eval/leftover.h"

/* One step's work on the claims. Each function sets `step.failed` if memory or work runs out. */
typedef struct lod_sharing {
    const lod_leftover *given;
    lod_claims *claims;
    const lod_scene *scene;
    lod_step step; /* looks back at the step that was just taken, with the bias of the ceiling */
    double base_bias;
    const void *recalling; /* the evaluator's state that the scratch memory is set up for */
    bool has_woken_child;  /* which may have been paid for while it slept */
} lod_sharing;

/* A claim to a live root, as the chosen rung has it. */
lod_claim lod_sharing_load(lod_sharing *job, lod_claim claim);
void lod_sharing_load_limit(lod_sharing *job, lod_claim *claim);

/* Sets `now` in the claims, of which those that are awake must be up to date. Returns what it
 * spent. */
int64_t lod_share(lod_sharing *job, int64_t leftover);

#endif

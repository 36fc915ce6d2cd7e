/* The fast evaluator. docs/architecture.md explains its terms. A step goes through these files:
 *
 *   params        turns the camera into floats, and measures how far it has moved
 *   course        tells from that how far the leaves' clocks advance
 *   near_leaves   brings the leaf caches up to date with the index and the eyes
 *   classify      runs the kernels on the leaves that are due
 *   affected      finds the roots that edits, overrides and parents may have changed
 *   full_pass     does that when any root may have changed
 *   propagate     revisits those and the kernels' candidates, and then their children
 *   revisit       decides one root exactly */
#ifndef LOD_EVAL_FAST_H
#define LOD_EVAL_FAST_H

#include "eval/leaf_cache.h"
#include "eval/past.h"
#include "eval/scratch.h"

enum {
    LOD_FEW_EYES = 2, /* are measured without first finding out which are near */
};

/* How a view's eyes have been moving. A screen size changes both as an eye travels and as it turns,
 * but a leaf has only one clock. So a turn is converted to travel, at about the rate at which the
 * view has been mixing the two. */
typedef struct lod_motion_average {
    float travel, turn; /* in a step, on average */
    float turn_weight;  /* travel that counts as much as a radian of turn; 0 at first */
    uint32_t age;       /* of the weight, in steps */
} lod_motion_average;

typedef struct lod_fast {
    const lod_kernels *kernels;
    LOD_ARRAY(lod_leaf_cache) caches;
    double bias, least_relative;
    uint64_t cost;
    lod_motion_average motion;
    double least_reach; /* of the cached trees, to the octave */
    unsigned types;     /* of heuristic: a bit for each that the cached trees have */
    bool uses_lens;     /* in any cached tree */
    lod_course position_course, lens_course;
    const lod_index *index; /* for renumbering */
    lod_table cache_of;     /* by tree */
} lod_fast;

/* One step of the fast evaluator. */
typedef struct lod_pass {
    lod_fast *fast;
    lod_step *step;
    const lod_scene *scene;
    lod_fast_scratch *scratch;
    lod_meter *meter;

    /* Any root may have changed, as on a first step. All held selections have been reported or
     * saved in visits, and the leaf caches are new. */
    bool is_full;
    bool scans_all; /* so many roots are affected that going through every slot is quicker */

    /* A full pass to a state in which no root is active. It lists all that the last step reported,
     * and does not touch `fast`. */
    bool deactivates_all;

    /* Set by lod_pass_set_params(). A time is infinite if every such leaf must be looked at again.
     */
    lod_kernel_params params;
    double travel;
    lod_passage position_passage, lens_passage;
    lod_horizon horizons[LOD_SHAPES];
} lod_pass;

/* Each of these sets the step's `failed` if memory or work runs out. */

void lod_pass_set_params(lod_pass *pass);

/* Keeps a leaf cache for just those trees that the view can use. */
void lod_pass_sync_trees(lod_pass *pass);
void lod_pass_find_near_leaves(lod_pass *pass, lod_leaf_cache *cache);

/* At the end of a step, drops the leaves that are neither near nor hold anything. */
void lod_pass_prune(lod_pass *pass);

/* Advances the clock of the leaf cache at this position, and notes the leaves that are due. */
void lod_pass_find_due(lod_pass *pass, uint32_t at);
void lod_pass_classify(lod_pass *pass);

void lod_pass_find_near_eyes(lod_pass *pass, const lod_leaf_cache *cache, const lod_leaf *leaf);

/* The eyes that can matter to a leaf, until the next call. NULL if all are to be measured. */
static inline const lod_near_eyes *lod_pass_near_eyes(lod_pass *pass, const lod_leaf_cache *cache,
                                                      const lod_leaf *leaf)
{
    if (pass->params.eye_count <= LOD_FEW_EYES || cache->input == LOD_INPUT_SIGNAL) {
        return NULL;
    }
    if (pass->scratch->near_eyes_of != leaf) {
        lod_pass_find_near_eyes(pass, cache, leaf);
    }
    return &pass->scratch->near_eyes;
}

/* Copies held selections into visits, before their lanes are dropped or reused. */
void lod_pass_save_selections(lod_pass *pass, const lod_leaf_state *cached, lod_lanes lanes);

/* What the last step decided for a root. The leaf caches must be up to date, or the pass full. */
lod_decision lod_pass_recall(lod_pass *pass, uint32_t slot);

/* Decides a root exactly, once in a step, after its ancestors. */
void lod_pass_revisit(lod_pass *pass, uint32_t slot);

/* Revisits the candidates, and every other root that may have changed unseen by a kernel. */
void lod_pass_revisit_affected(lod_pass *pass);

/* Applies the kernels' changes to the roots that have not been revisited meanwhile. */
void lod_pass_apply_kernel_changes(lod_pass *pass);

/* Whether a step with unchanged options needs a full pass, or is quicker with one. May set
 * `scans_all`. `new_inputs` says that a lens or a signal has come or gone. */
bool lod_pass_must_be_full(lod_pass *pass, bool new_inputs);

/* In a full pass, reports a held root without a revisit, if it stands alone and nothing measures it
 * any more. False if it is not so. */
bool lod_pass_put_to_rest(lod_pass *pass, uint32_t slot, lod_selection held);

/* In a full pass, the total cost starts from all top-level roots at rest. */
void lod_pass_count_resting_costs(lod_pass *pass);

/* The rest of a full pass: all roots not yet done, but for children, which follow their parents. */
void lod_pass_revisit_all(lod_pass *pass);

/* What is reported of a kind at rest, unless the view overrides it. `policies` may be NULL. */
static inline lod_selection lod_reported_at_rest(lod_policy_cache *policies, uint32_t kind)
{
    if (policies == NULL || kind == LOD_NIL) {
        return LOD_INACTIVE;
    }
    lod_policy policy = lod_kind_policy(policies, kind);
    return lod_reported(policy, policy.resting);
}

#endif

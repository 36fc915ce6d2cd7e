/* The fast evaluator. A step goes through these files:
 *
 *   gaze        digests the camera, and measures how far it has moved
 *   survey      brings the watchlists up to date with the index and the eyes
 *   judge       has the kernels judge the leaves that are due
 *   follow_up   revisits the roots that `affected` finds: for edits, overrides and parents
 *   sweep       does that for all roots at once, when most are
 *   revisit     decides those exactly, and any that the kernels could not */
#ifndef LOD_EVAL_FAST_H
#define LOD_EVAL_FAST_H

#include "eval/scratch.h"
#include "eval/watchlist.h"

enum {
    LOD_FEW_EYES = 2, /* are measured without first asking which are near */
};

/* How a view's eyes have been moving. Turning moves far things faster than travel does, so the
 * slack of a size is shared between the two in the proportion that the view has been using. */
typedef struct lod_habit {
    float travel, turn; /* in a step, on average */
    float lever;        /* travel that counts as much as a radian of turn; 0 at first */
    uint32_t age;       /* of the lever, in steps */
} lod_habit;

typedef struct lod_fast {
    const lod_kernels *kernels;
    LOD_ARRAY(lod_watchlist) lists;
    double bias;
    uint64_t cost;
    lod_habit habit;
    double least_reach; /* of the lists, to the octave */
    bool uses_lens;     /* in any list */
    lod_blocks blocks;
    lod_table list_of; /* by tree */
} lod_fast;

/* One step of it. */
typedef struct lod_pass {
    lod_fast *fast;
    lod_step *step;
    const lod_scene *scene;
    lod_fast_scratch *scratch;
    lod_meter *meter;

    /* What decides may have changed for any root, as on a first step. All that was held has been
     * lifted, and the watchlists are new. */
    bool sweeping;
    bool scans_all; /* so many roots are affected that the sweep should go through every slot */

    /* A sweep to a state in which no root is active. It lists all that the last step reported, and
     * does not touch `fast`. */
    bool deactivates_all;

    /* Set by lod_pass_gaze(). A time is infinite if every such leaf must be looked at again. */
    lod_gaze gaze;
    double travel, distance_time, size_time;
    lod_horizon horizons[LOD_SHAPES];
} lod_pass;

/* Each of these sets the step's `failed` if memory or work runs out. */

void lod_pass_gaze(lod_pass *pass);

/* Keeps a watchlist for just those trees that the view can use. */
void lod_pass_muster(lod_pass *pass);
void lod_pass_survey(lod_pass *pass, lod_watchlist *list);

/* Gives back the blocks that are free, along with the watches that held them. */
void lod_pass_shed(lod_pass *pass);

/* Runs the clock of the list at this position on, and notes the watches that are due. */
void lod_pass_find_due(lod_pass *pass, uint32_t at);
void lod_pass_judge(lod_pass *pass);

void lod_pass_gather(lod_pass *pass, const lod_watchlist *list, const lod_leaf *leaf);

/* The eyes that can matter to a leaf, until the next call. NULL if all are to be measured. */
static inline const lod_audience *lod_pass_audience(lod_pass *pass, const lod_watchlist *list,
                                                    const lod_leaf *leaf)
{
    if (pass->gaze.eye_count <= LOD_FEW_EYES || list->input == LOD_INPUT_SIGNAL) {
        return NULL;
    }
    if (pass->scratch->audience_of != leaf) {
        lod_pass_gather(pass, list, leaf);
    }
    return &pass->scratch->audience;
}

/* Copies held selections into visits. */
void lod_pass_lift(lod_pass *pass, const lod_watch *watch, lod_lanes lanes);

/* What the last step made of a root. Needs the survey done, or else a sweep. */
lod_memory lod_pass_recall(lod_pass *pass, uint32_t slot);

/* Decides a root exactly, once in a step, after its ancestors. */
void lod_pass_revisit(lod_pass *pass, uint32_t slot);

/* Revisits the suspects, and every other root that may have changed without a kernel's noticing. */
void lod_pass_follow_up(lod_pass *pass);

/* Acts on the kernels' claims about roots that nothing else has come to revisit. */
void lod_pass_accept_claims(lod_pass *pass);

/* Whether a step with the same options must sweep, or is better off if it does. May set
 * `scans_all`. `new_offer` says that a lens or a signal has come or gone. */
bool lod_pass_needs_sweep(lod_pass *pass, bool new_offer);

/* A sweep's total starts from all top-level roots at rest. */
void lod_pass_count_resting_costs(lod_pass *pass);

/* Deals with every root that is not done, but for those that ripples will reach. */
void lod_pass_sweep(lod_pass *pass);

/* What is reported of a kind of root at rest, unless the view overrides it. `outlook` may be NULL.
 */
static inline lod_selection lod_reported_at_rest(lod_outlook *outlook, uint32_t kind)
{
    if (outlook == NULL || kind == LOD_NIL) {
        return LOD_INACTIVE;
    }
    lod_verdict verdict = lod_kind_verdict(outlook, kind);
    return lod_reported(verdict, verdict.resting);
}

#endif

/* The fast evaluator. A step has four stages, a file each:
 *
 *   gaze      digests the camera, and measures how far it has moved
 *   survey    brings the watchlists up to date with the index and the eyes
 *   fast      has the kernels judge the leaves that are due
 *   revisit   decides exactly each root that the kernels could not, or that an edit touched */
#ifndef LOD_EVAL_FAST_H
#define LOD_EVAL_FAST_H

#include "eval/scratch.h"
#include "eval/watchlist.h"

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
    bool has_sized; /* lists */
    lod_blocks blocks;
    lod_table list_of; /* by tree */
} lod_fast;

/* One step of it. */
typedef struct lod_pass {
    lod_fast *fast;
    lod_step *step;
    const lod_scene *scene;
    lod_fast_scratch *scratch;

    /* What decides may have changed for any root, as on a first step. All that was held has been
     * lifted, and the watchlists are new. */
    bool sweeping;

    /* Set by lod_pass_gaze(). A time is infinite if every such leaf must be looked at again. */
    lod_gaze gaze;
    double travel, distance_time, size_time;
    lod_horizon horizons[LOD_SHAPE_SIGNAL + 1];
} lod_pass;

/* Each of these sets the step's `failed` if memory runs out. */

void lod_pass_gaze(lod_pass *pass);

/* Keeps a watchlist for just those trees that the view can use. */
void lod_pass_muster(lod_pass *pass);
void lod_pass_survey(lod_pass *pass, lod_watchlist *list);

/* Copies held selections into visits. */
void lod_pass_lift(lod_pass *pass, const lod_watch *watch, lod_lanes lanes);

/* What the last step made of a root. Needs the survey done, or else a sweep. */
lod_memory lod_pass_recall(lod_pass *pass, uint32_t slot);

/* Decides a root exactly, once in a step, after its ancestors. */
void lod_pass_revisit(lod_pass *pass, uint32_t slot);

/* Revisits the suspects, and every other root that may have changed without a kernel's noticing. */
void lod_pass_follow_up(lod_pass *pass);

/* False if the same heuristic decides each kind of root before and after. */
bool lod_pass_changes_choices(const lod_pass *pass);

#endif

/* What a describing view remembers: the stamps that each reported root had when it was last told,
 * and those of the assets and named heuristics that it has listed. */
#ifndef LOD_EVAL_TRACKER_H
#define LOD_EVAL_TRACKER_H

#include "eval/definitions.h"

typedef struct lod_tracked_root {
    uint32_t slot;
    lod_root_stamps told;
    lod_selection selection;
    bool is_new, is_pending;
} lod_tracked_root;

/* All zero is an empty one. */
typedef struct lod_tracker {
    LOD_ARRAY(lod_tracked_root) roots;
    lod_table positions;         /* by slot */
    LOD_ARRAY(uint32_t) pending; /* slots that are new in this step, or have held moves */
    lod_definitions definitions;
    uint64_t touch_count, seen; /* the scene's count and `defined_at`, at the last step */
    uint32_t step_count;
} lod_tracker;

/* Each of these sets the step's `failed` if memory runs out. */

/* Takes in changes whose `key.id` is still a slot. */
void lod_tracker_note(lod_tracker *tracker, lod_step *step, const lod_change *changes,
                      size_t count);

/* What a root selects if this step is the first to report it, and otherwise LOD_INACTIVE. */
lod_selection lod_tracker_new_selection(const lod_tracker *tracker, const lod_step *step,
                                        lod_key key);

/* Ends a step. With `is_idle` it holds no move back. The lists are the stepper's. */
lod_descriptions lod_tracker_finish(lod_tracker *tracker, lod_step *step, bool is_idle);

/* For a newcomer. It takes the place of an evaluator's `list`, less the roots that are gone. */
lod_descriptions lod_tracker_list(const lod_tracker *tracker, lod_step *step);

void lod_tracker_renumber(lod_tracker *tracker, const lod_renumbering *slots, lod_meter *meter);
void lod_tracker_free(lod_tracker *tracker, lod_meter *meter);
size_t lod_tracker_memory(const lod_tracker *tracker);

#endif

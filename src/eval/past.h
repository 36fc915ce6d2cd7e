/* The selections that a view is given by lod_view_restore(), which stand in for a last step.
 *
 * The step that takes them is otherwise a first one: it has no `before`, and reports a snapshot. An
 * evaluator must decide exactly, with lod_past_metric(), each root in `slots` and each that would
 * not be at rest in a fresh view. */
#ifndef LOD_EVAL_PAST_H
#define LOD_EVAL_PAST_H

#include "eval/step.h"

typedef struct lod_past_root {
    uint32_t id, path_size; /* the paths follow one another in `paths` */
    lod_selection selection;
    bool has_path;
} lod_past_root;

/* It keeps keys, since the scene may change before the step. */
typedef struct lod_past {
    LOD_ARRAY(lod_past_root) roots;
    lod_bytes paths;
    uint16_t budget_state;

    /* Set by lod_past_find_roots(). */
    LOD_ARRAY(uint32_t) slots; /* of those that were not at rest */
    lod_table positions;       /* in `roots`, by slot */
} lod_past;

/* Adds all or none. `*past` is NULL at first. */
lod_status lod_past_add(lod_past **past, const lod_held *held, lod_meter *meter, lod_error *error);
void lod_past_free(lod_past **past, lod_meter *meter);
size_t lod_past_memory(const lod_past *past); /* NULL is allowed */

/* Makes it the step's past. May set `failed`. */
void lod_past_find_roots(lod_past *past, lod_step *step);

/* NULL unless this pass of an evaluator takes its hysteresis from a past. */
static inline const lod_past *lod_step_past(const lod_step *step)
{
    return step->is_trial || step->resets_hysteresis ? NULL : step->past;
}

/* The rest are for a step that has a past. */

/* What was given for a root, or LOD_INACTIVE. */
lod_selection lod_past_reported(const lod_step *step, uint32_t slot);

/* For a root that a heuristic decides: its metric after hysteresis, and the decision from that. */
double lod_past_metric(lod_step *step, uint32_t slot, lod_policy policy);
lod_decision lod_past_decision(lod_step *step, uint32_t slot, lod_policy policy);

#endif

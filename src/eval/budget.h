/* Keeps what a view shows within a budget, by lowering its bias down a fixed ladder.
 *
 * Each rung from the top down to the one in use has a trial: a view of its own that has no
 * hysteresis and reports nothing, but keeps its total cost up to date. Nesting and blending can
 * make more detail cost less, so no rung above can be ruled out untried. */
#ifndef LOD_EVAL_BUDGET_H
#define LOD_EVAL_BUDGET_H

#include "eval/step.h"

enum {
    LOD_BUDGET_RUNGS = 19, /* three to each halving, so down to 1/64 */
};

/* All zero is one that has made no trial yet. */
typedef struct lod_budget {
    void *trials[LOD_BUDGET_RUNGS];
    size_t rung;
} lod_budget;

/* Steps the trials, and sets the step's bias. False if not even the last rung fits. */
bool lod_budget_choose(lod_budget *budget, lod_evaluator evaluator, lod_step *step);

void lod_budget_clear(lod_budget *budget, lod_evaluator evaluator, lod_meter *meter);
void lod_budget_renumber(lod_budget *budget, lod_evaluator evaluator, const lod_renumbering *slots,
                         lod_meter *meter);
size_t lod_budget_memory(const lod_budget *budget, lod_evaluator evaluator);

#endif

/* Keeps what a view shows within a budget, by lowering its bias down a fixed ladder, and then
 * spends what the chosen rung leaves.
 *
 * Each rung from the ceiling down to the one in use has a trial: a view of its own that has no
 * hysteresis and reports nothing, but keeps its total cost up to date. Nesting and blending can
 * make more detail cost less, and then so has each rung above. */
#ifndef LOD_EVAL_BUDGET_H
#define LOD_EVAL_BUDGET_H

#include "eval/claims.h"

enum {
    LOD_BUDGET_RUNGS = 19, /* three to each halving, so down to 1/64 */
};

/* All zero is one that has made no trial yet. */
typedef struct lod_budget {
    void *trials[LOD_BUDGET_RUNGS];
    size_t rung;
    size_t ceiling; /* the rung whose items the leftover can buy */
    bool costs_rise;
    lod_claims claims;
} lod_budget;

/* Steps the view's evaluator, whose state is `state`, within the budget, and sets the step's bias.
 * Call it also for the step that removes a budget. False if not even the last rung fits. */
bool lod_budget_step(lod_budget *budget, lod_evaluator evaluator, void *state, lod_step *step);

/* Sets the step's least hysteresis for the rung in use. */
void lod_budget_steady(const lod_budget *budget, lod_step *step);

/* The rung and the ceiling as one number, and back. Any number will do for an empty budget. */
uint16_t lod_budget_state(const lod_budget *budget);
void lod_budget_restore(lod_budget *budget, uint16_t state);

void lod_budget_clear(lod_budget *budget, lod_evaluator evaluator, lod_meter *meter);
void lod_budget_renumber(lod_budget *budget, lod_evaluator evaluator, const lod_renumbering *slots,
                         lod_meter *meter);
size_t lod_budget_memory(const lod_budget *budget, lod_evaluator evaluator);

#endif

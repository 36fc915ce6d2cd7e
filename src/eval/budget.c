#include "eval/budget.h"

#include "heuristic/vector.h"

#include <float.h>

static double rung_bias(double top, size_t rung)
{
    static const double thirds[] = {1, 0.7937005259840998, 0.6299605249474366};
    return lod_max(ldexp(top * thirds[rung % 3], -(int)(rung / 3)), DBL_TRUE_MIN);
}

static uint64_t try_rung(lod_budget *budget, lod_evaluator evaluator, lod_step *step, size_t rung)
{
    lod_step trial = *step;
    trial.bias = rung_bias(step->bias, rung);
    trial.widths = (lod_hysteresis_widths){0};
    trial.resets_hysteresis = false;
    trial.is_trial = true;
    if (budget->trials[rung] == NULL) {
        budget->trials[rung] = lod_ops_of(evaluator)->create(evaluator);
        trial.before = NULL;
        trial.seen = 0;
    }
    if (budget->trials[rung] == NULL) {
        step->failed = true;
        return 0;
    }
    lod_ops_of(evaluator)->step(budget->trials[rung], &trial);
    step->failed |= trial.failed;
    return trial.cost;
}

static void drop_trials(lod_budget *budget, lod_evaluator evaluator, size_t from, lod_meter *meter)
{
    for (size_t rung = from; rung < LOD_BUDGET_RUNGS && budget->trials[rung] != NULL; rung++) {
        lod_ops_of(evaluator)->destroy(budget->trials[rung], meter);
        budget->trials[rung] = NULL;
    }
}

bool lod_budget_choose(lod_budget *budget, lod_evaluator evaluator, lod_step *step)
{
    uint64_t allowed = step->after->options->budget;
    size_t in_use = step->resets_hysteresis ? 0 : budget->rung;
    size_t chosen = LOD_BUDGET_RUNGS;
    for (size_t rung = 0; rung < LOD_BUDGET_RUNGS && !step->failed; rung++) {
        uint64_t cost = try_rung(budget, evaluator, step, rung);
        /* While the rung in use fits, climbing needs a tenth of the budget to spare. Otherwise a
         * camera on the edge would flicker between two rungs. */
        if (cost <= (rung < in_use ? allowed - allowed / 10 : allowed)) {
            chosen = rung;
            break;
        }
        chosen = cost <= allowed && rung < chosen ? rung : chosen;
        if (rung >= in_use && chosen < LOD_BUDGET_RUNGS) {
            break;
        }
    }
    budget->rung = chosen < LOD_BUDGET_RUNGS ? chosen : LOD_BUDGET_RUNGS - 1;
    drop_trials(budget, evaluator, budget->rung + 1, &step->stepper->meter);
    step->bias = rung_bias(step->bias, budget->rung);
    return chosen < LOD_BUDGET_RUNGS;
}

void lod_budget_clear(lod_budget *budget, lod_evaluator evaluator, lod_meter *meter)
{
    drop_trials(budget, evaluator, 0, meter);
    budget->rung = 0;
}

void lod_budget_renumber(lod_budget *budget, lod_evaluator evaluator, const lod_renumbering *slots,
                         lod_meter *meter)
{
    for (size_t rung = 0; rung < LOD_BUDGET_RUNGS && budget->trials[rung] != NULL; rung++) {
        lod_ops_of(evaluator)->renumber(budget->trials[rung], slots, meter);
    }
}

size_t lod_budget_memory(const lod_budget *budget, lod_evaluator evaluator)
{
    size_t bytes = 0;
    for (size_t rung = 0; rung < LOD_BUDGET_RUNGS && budget->trials[rung] != NULL; rung++) {
        bytes += lod_ops_of(evaluator)->memory(budget->trials[rung]);
    }
    return bytes;
}

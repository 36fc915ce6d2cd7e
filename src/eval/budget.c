#include "eval/budget.h"

#include "eval/leftover.h"

#include <float.h>

/* Below the top rung, thresholds are the budget's and not the scene's, so it steadies them. */
#define LEAST_RELATIVE 0.05

enum {
    /* Past these, finding out whether costs rise could take longer than it saves. */
    FEW_KINDS = 256,
    FEW_ITEMS = 32,
    KIND_WORK = 20,
};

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
    trial.divert =
        budget->claims.is_sharing && rung == budget->ceiling ? lod_claims_note_limit : NULL;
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

/* Drops all but those from `first` up to `end`. */
static void keep_trials(lod_budget *budget, lod_evaluator evaluator, size_t first, size_t end,
                        lod_meter *meter)
{
    for (size_t rung = 0; rung < LOD_BUDGET_RUNGS; rung++) {
        if (budget->trials[rung] != NULL && (rung < first || rung >= end)) {
            lod_ops_of(evaluator)->destroy(budget->trials[rung], meter);
            budget->trials[rung] = NULL;
        }
    }
}

/* True if a higher bias surely never costs less. */
static bool do_costs_rise(lod_step *step)
{
    if (step->after->options->blend || lod_scene_kind_count(step->scene) > FEW_KINDS) {
        return false;
    }
    LOD_EACH_KIND (handle, step->scene) {
        const lod_kind *kind = lod_scene_kind(step->scene, handle);
        const uint64_t *costs = lod_kind_costs(kind);
        if (costs != NULL && (kind->nested || kind->item_count > FEW_ITEMS)) {
            return false;
        }
        lod_step_charge(step, KIND_WORK + kind->choice_count);
        for (size_t at = 0; costs != NULL && at < kind->choice_count; at++) {
            if (kind->choices[at].has_negative_threshold) {
                return false;
            }
        }
        for (size_t item = 1; costs != NULL && item < kind->item_count; item++) {
            if (costs[item] > costs[item - 1]) {
                return false;
            }
        }
    }
    return true;
}

/* Steps the trials. False if not even the last rung fits. */
static bool choose_rung(lod_budget *budget, lod_evaluator evaluator, lod_step *step)
{
    uint64_t allowed = step->after->options->budget;
    size_t in_use = step->resets_hysteresis ? 0 : budget->rung;
    if (step->resets_hysteresis || step->scene->edited_at > step->seen) {
        budget->costs_rise = evaluator != LOD_EVALUATOR_REFERENCE && do_costs_rise(step);
    }
    /* If costs rise, no rung fits above one that does not. */
    uint64_t costs[LOD_BUDGET_RUNGS];
    size_t tried = budget->costs_rise && in_use > 0 ? budget->ceiling + 1 : 1;
    size_t first = tried;
    do {
        first--;
        costs[first] = try_rung(budget, evaluator, step, first);
    } while (first > 0 && costs[first] <= allowed && !step->failed);

    size_t chosen = LOD_BUDGET_RUNGS;
    for (size_t rung = first; rung < LOD_BUDGET_RUNGS && !step->failed; rung++) {
        costs[rung] = rung < tried ? costs[rung] : try_rung(budget, evaluator, step, rung);
        /* While the rung in use fits, climbing needs a tenth of the budget to spare. Otherwise a
         * camera on the edge would flicker between two rungs. */
        if (costs[rung] <= (rung < in_use ? allowed - allowed / 10 : allowed)) {
            chosen = rung;
            break;
        }
        chosen = costs[rung] <= allowed && rung < chosen ? rung : chosen;
        if (rung >= in_use && chosen < LOD_BUDGET_RUNGS) {
            break;
        }
    }
    budget->rung = chosen < LOD_BUDGET_RUNGS ? chosen : LOD_BUDGET_RUNGS - 1;
    size_t ceiling = budget->rung > first ? budget->rung - 1 : first;
    while (!step->failed && ceiling > first && costs[ceiling] <= allowed) {
        ceiling--;
    }
    budget->ceiling =
        budget->rung == in_use && budget->ceiling < ceiling ? budget->ceiling : ceiling;
    keep_trials(budget, evaluator, budget->costs_rise ? budget->ceiling : 0, budget->rung + 1,
                &step->stepper->meter);
    return chosen < LOD_BUDGET_RUNGS;
}

void lod_budget_steady(const lod_budget *budget, lod_step *step)
{
    step->least_relative =
        budget->rung > 0 && step->after->options->has_budget ? LEAST_RELATIVE : 0;
}

/* Hysteresis can hold on to detail that the trials did not count. If that costs more than `most`,
 * a second step lets go of it. */
static void step_at_rung(lod_evaluator evaluator, void *state, lod_step *step, uint64_t most)
{
    lod_ops_of(evaluator)->step(state, step);
    if (!step->failed && step->cost > most) {
        lod_step_finish(step);
        step->before = step->after;
        step->seen = step->scene->index.now;
        step->resets_hysteresis = step->reuses_keys = true;
        lod_ops_of(evaluator)->step(state, step);
    }
}

bool lod_budget_step(lod_budget *budget, lod_evaluator evaluator, void *state, lod_step *step)
{
    const lod_view_options *options = step->after->options;
    lod_claims *claims = &budget->claims;
    lod_leftover leftover = {evaluator, state, .top_bias = step->bias, .before = step->before,
                             .seen = step->seen};
    size_t old_ceiling = claims->is_sharing ? budget->ceiling : LOD_BUDGET_RUNGS;
    step->claims = claims;
    claims->is_listing = claims->passed_change = false;
    bool fits = options->has_budget && choose_rung(budget, evaluator, step);

    claims->is_sharing = fits && budget->rung > 0;
    claims->forgets = step->resets_hysteresis;
    claims->is_listing =
        claims->forgets || budget->ceiling != old_ceiling || evaluator == LOD_EVALUATOR_REFERENCE;
    bool has_claims = claims->is_sharing || claims->all.count > 0;
    step->bias = options->has_budget ? rung_bias(step->bias, budget->rung) : step->bias;
    lod_budget_steady(budget, step);
    step->divert = has_claims ? lod_claims_note_base : NULL;
    if (!step->failed) {
        step_at_rung(evaluator, state, step, fits ? options->budget : UINT64_MAX);
    }
    step->divert = NULL;
    if (has_claims && !step->failed) {
        leftover.ceiling = budget->trials[budget->ceiling];
        leftover.ceiling_bias = rung_bias(leftover.top_bias, budget->ceiling);
        lod_leftover_spend(&leftover, claims, step);
    }
    if (!options->has_budget) {
        lod_budget_clear(budget, evaluator, &step->stepper->meter);
    }
    return fits || !options->has_budget;
}

uint16_t lod_budget_state(const lod_budget *budget)
{
    return (uint16_t)(budget->rung == 0 ? 0 : budget->ceiling * LOD_BUDGET_RUNGS + budget->rung);
}

void lod_budget_restore(lod_budget *budget, uint16_t state)
{
    size_t ceiling = state / LOD_BUDGET_RUNGS;
    budget->rung = state % LOD_BUDGET_RUNGS;
    budget->ceiling = ceiling < budget->rung ? ceiling : 0;
}

void lod_budget_clear(lod_budget *budget, lod_evaluator evaluator, lod_meter *meter)
{
    keep_trials(budget, evaluator, 0, 0, meter);
    lod_claims_free(&budget->claims, meter);
    budget->rung = 0;
}

void lod_budget_renumber(lod_budget *budget, lod_evaluator evaluator, const lod_renumbering *slots,
                         lod_meter *meter)
{
    for (size_t rung = 0; rung < LOD_BUDGET_RUNGS; rung++) {
        if (budget->trials[rung] != NULL) {
            lod_ops_of(evaluator)->renumber(budget->trials[rung], slots, meter);
        }
    }
    lod_claims_renumber(&budget->claims, slots, meter);
}

size_t lod_budget_memory(const lod_budget *budget, lod_evaluator evaluator)
{
    size_t bytes = lod_claims_memory(&budget->claims);
    for (size_t rung = 0; rung < LOD_BUDGET_RUNGS; rung++) {
        bytes +=
            budget->trials[rung] == NULL ? 0 : lod_ops_of(evaluator)->memory(budget->trials[rung]);
    }
    return bytes;
}

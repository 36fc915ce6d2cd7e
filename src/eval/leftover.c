#include "eval/leftover.h"

#include "eval/need.h"
#include "eval/past.h"
#include "eval/share.h"
#include "eval/sleep.h"

enum {
    CHECK_WORK = 20,
    RECALL_WORK = 80,
};

static lod_decision recall(lod_sharing *job, const void *state, uint32_t slot)
{
    const lod_evaluator_ops *ops = lod_ops_of(job->given->evaluator);
    if (job->recalling != state) {
        /* The scene is as the step saw it, so this serves for any root. */
        ops->begin_recall(state, &job->step, LOD_NIL);
        job->recalling = state;
    }
    lod_step_charge(&job->step, RECALL_WORK);
    return ops->recall(state, &job->step, slot);
}

static uint32_t binding_of(const lod_sharing *job, const lod_claim *claim)
{
    return lod_scene_binding_at(job->scene, claim->slot, claim->policy.choice);
}

static bool has_same_rule(const lod_sharing *job, const lod_claim *claim)
{
    return lod_scene_had_binding(job->scene, claim->slot, binding_of(job, claim), job->given->seen);
}

lod_claim lod_sharing_load(lod_sharing *job, lod_claim claim)
{
    const lod_record *root = lod_scene_root(job->scene, claim.slot);
    lod_decision base = recall(job, job->given->base, claim.slot);
    claim.policy = lod_root_policy(job->step.after, root->state.kind, root->node);
    claim.base = claim.now = base.selection;
    claim.told = claim.knows_told ? claim.told : base.reported;
    claim.held = LOD_INACTIVE;
    claim.rule = NULL;
    claim.is_nested = root->state.parent != LOD_NIL;
    claim.has_old_base = false;
    if (claim.policy.choice != LOD_NO_CHOICE) {
        claim.rule = lod_scene_rule(job->scene, binding_of(job, &claim));
        claim.held = !job->claims->forgets && has_same_rule(job, &claim) ? claim.told : claim.held;
        if (!job->claims->forgets && job->step.past != NULL) {
            lod_selection given = lod_past_reported(&job->step, claim.slot);
            claim.held =
                given < 0 ? given : lod_select(job->step.after->options, given, claim.policy.last);
        }
    }
    return claim;
}

void lod_sharing_load_limit(lod_sharing *job, lod_claim *claim)
{
    claim->limit = recall(job, job->given->ceiling, claim->slot).selection;
    claim->has_old_limit = false;
}

/* Marks the claims whose roots may have changed unnoticed by the evaluators. */
static void find_edited(lod_sharing *job)
{
    const lod_policy_cache *before = job->given->before;
    const lod_policy_cache *after = job->step.after;
    lod_claims *claims = job->claims;
    bool all = claims->is_listing || !claims->is_sharing ||
               (after->overrides != NULL && after->overrides->waiting.count > 0) ||
               lod_has_new_top(before, after) ||
               !lod_camera_copy_has_same_inputs(before->camera, after->camera);
    if (!all && job->scene->edited_at <= job->given->seen) {
        return;
    }
    for (uint32_t at = 0; at < claims->all.count; at++) {
        lod_claim *claim = &claims->all.at[at];
        lod_step_charge(&job->step, CHECK_WORK);
        if (all || lod_scene_edited_since(job->scene, claim->slot, job->given->seen) ||
            (claim->rule != NULL && !has_same_rule(job, claim))) {
            lod_claims_wake(claims, at);
            claim->has_old_base = claim->has_old_limit = true;
        }
    }
}

/* Brings the claims that are awake up to date, and reports those whose roots are gone. */
static void refresh(lod_sharing *job, lod_step *step)
{
    lod_claims *claims = job->claims;
    for (size_t at = 0; at < claims->awake.count && !job->step.failed; at++) {
        lod_claim *claim = &claims->all.at[claims->awake.at[at]];
        if (claim->has_old_base && lod_scene_root(job->scene, claim->slot)->state.kind == LOD_NIL) {
            assert(claim->knows_told);
            lod_step_report(step, claim->slot, claim->told, LOD_INACTIVE);
            step->reuses_keys |= claim->told != LOD_INACTIVE;
            *claim = (lod_claim){.slot = claim->slot,
                                 .base = LOD_INACTIVE,
                                 .now = LOD_INACTIVE,
                                 .told = LOD_INACTIVE,
                                 .is_awake = true};
        } else if (claim->has_old_base) {
            *claim = lod_sharing_load(job, *claim);
        }
    }
    for (size_t at = 0; at < claims->awake.count && claims->is_sharing && !job->step.failed; at++) {
        lod_claim *claim = &claims->all.at[claims->awake.at[at]];
        if (claim->has_old_limit) {
            lod_sharing_load_limit(job, claim);
        }
    }
}

static bool is_needed(lod_sharing *job, const lod_claim *claim)
{
    float item = lod_next_item(claim);
    return claim->now != claim->base ||
           (job->claims->is_sharing && lod_is_within_limit(claim, item) &&
            lod_edge_of(&job->step, claim, item) > 0 &&
            lod_claims_below(&job->step, claim->slot) > 0);
}

/* Reports the claims that are awake, and leaves each of them awake, asleep or removed. */
static void settle(lod_sharing *job, lod_step *step)
{
    lod_claims *claims = job->claims;
    uint32_t *awake = claims->awake.at;
    size_t count = 0;
    for (size_t at = 0; at < claims->awake.count; at++) {
        lod_claim *claim = &claims->all.at[awake[at]];
        claim->now = claims->is_sharing ? claim->now : claim->base;
        lod_selection reported = lod_reported(claim->policy, claim->now);
        lod_step_charge(&job->step, CHECK_WORK);
        lod_step_report(step, claim->slot, claim->told, reported);
        step->reuses_keys |= reported != claim->told && !claim->knows_told && claims->passed_change;
        claim->told = claim->held = reported;
        claim->knows_told = true;
        if (job->given->evaluator != LOD_EVALUATOR_REFERENCE && is_needed(job, claim)) {
            lod_sleep_try(claims, &job->step, awake[at]);
        }
        claim->is_measured = claim->is_turned_by_parent = false;
        awake[count] = claim->slot; /* since removing claims moves others */
        count += claim->is_awake;
    }
    claims->awake.count = 0;
    for (size_t at = 0; at < count; at++) {
        uint32_t position = lod_claims_find(claims, awake[at]);
        lod_step_charge(&job->step, CHECK_WORK);
        if (is_needed(job, &claims->all.at[position])) {
            awake[claims->awake.count++] = awake[at];
        } else {
            lod_claims_remove(claims, position);
        }
    }
    for (size_t at = 0; at < claims->awake.count; at++) {
        lod_step_charge(&job->step, CHECK_WORK);
        awake[at] = lod_claims_find(claims, awake[at]);
    }
    lod_claims_give_back_room(claims, &step->stepper->meter);
}

void lod_leftover_spend(const lod_leftover *leftover, lod_claims *claims, lod_step *step)
{
    lod_sharing job = {leftover, claims, step->scene, *step, step->bias};
    job.step.before = step->after;
    job.step.seen = step->scene->index.now;
    job.step.bias = leftover->ceiling_bias;
    job.step.is_trial = true;
    job.step.resets_hysteresis = job.step.counts_cost = false;
    if (claims->is_sharing && claims->is_listing) {
        lod_step_find_keys(step);
        job.step.divert = lod_claims_note_limit;
        lod_ops_of(leftover->evaluator)->list(leftover->ceiling, &job.step);
    }
    find_edited(&job);
    refresh(&job, step);
    if (step->reuses_keys && !job.step.failed) {
        lod_step_finish(step); /* a merge of three changes would depend on their order */
    }
    if (claims->is_sharing && !job.step.failed) {
        uint64_t left = step->after->options->budget - step->cost;
        assert(left < INT64_MAX); /* a higher rung costs more than most of the budget */
        step->cost += (uint64_t)lod_share(&job, (int64_t)left);
    }
    if (!job.step.failed) {
        settle(&job, step);
    }
    step->failed |= job.step.failed;
}

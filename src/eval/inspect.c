/* Looks into a view without changing it. */
#include "eval/view.h"

lod_status lod_view_snapshot(const lod_view *view, lod_stepper *stepper, lod_changes *changes,
                             lod_error *error)
{
    if (!lod_view_remembers(view)) {
        return lod_fail(error, LOD_CONFLICT, "the view has taken no step yet");
    }
    lod_step step;
    lod_view_begin_step(view, view->camera, stepper, &step);
    step.after = step.before;
    step.counts_cost = false;
    lod_descriptions descriptions = {0};
    if (!step.failed && view->stepped_options->describe) {
        descriptions = lod_tracker_list(&view->tracker, &step);
    } else if (!step.failed) {
        lod_claims_list(&view->budget.claims, lod_ops_of(view->evaluator), view->state, &step);
    }
    if (step.failed) {
        return lod_fail_memory(error);
    }
    lod_step_find_keys(&step);
    for (size_t at = 0; at < stepper->changes.count; at++) {
        lod_change *change = &stepper->changes.at[at];
        *change = (lod_change){change->key, LOD_INACTIVE, change->was};
        lod_step_spend(&step, 3);
    }
    *changes = view->last;
    changes->list = stepper->changes.at;
    changes->count = stepper->changes.count;
    changes->reset = true;
    changes->descriptions = descriptions;
    return LOD_OK;
}

/* The claim that decided an active root at the last step in place of the evaluator, or NULL if
 * there was none or a waiting edit ends it. */
static const lod_claim *deciding_claim(const lod_view *view, const lod_step *step, uint32_t slot,
                                       lod_policy policy)
{
    const lod_claims *claims = &view->budget.claims;
    uint32_t position = lod_claims_find(claims, slot);
    const lod_claim *claim = position == LOD_NIL ? NULL : &claims->all.at[position];
    return claim != NULL && claim->now >= 0 && claim->now != claim->base &&
                   claim->now <= policy.last &&
                   lod_step_keeps_hysteresis(step, claim->policy.choice, policy.choice,
                                             lod_scene_binding_at(step->scene, slot, policy.choice))
               ? claim
               : NULL;
}

/* The selection that the next step would give, with the last one's use of a budget. Sets `*policy`
 * if the root is active. */
static lod_selection predict(const lod_view *view, lod_step *step, uint32_t slot,
                             lod_policy *policy)
{
    const lod_record *root = lod_scene_root(step->scene, slot);
    if (root->state.parent != LOD_NIL) {
        lod_selection above = predict(view, step, root->state.parent, policy);
        if (!lod_shows(lod_shown(*policy, above), root->state.item)) {
            return LOD_INACTIVE;
        }
    }
    *policy = lod_root_policy(step->after, root->state.kind, root->node);
    if (policy->choice == LOD_NO_CHOICE) {
        return policy->resting;
    }
    const lod_claim *claim = deciding_claim(view, step, slot, *policy);
    if (claim != NULL) {
        return claim->now;
    }
    lod_decision prior = !lod_view_remembers(view)
                             ? LOD_NO_DECISION
                             : lod_ops_of(view->evaluator)->recall(view->state, step, slot);
    uint32_t binding = lod_scene_binding_at(step->scene, slot, policy->choice);
    double metric = lod_step_measure(step, lod_scene_rule(step->scene, binding), slot);
    return lod_step_decide(step, binding, metric, *policy, prior);
}

static void explain_override(lod_step *step, uint32_t slot, lod_explanation *explanation)
{
    const lod_record *root = lod_scene_root(step->scene, slot);
    lod_inherited found = lod_view_override_at(step->after, root->state.kind, root->node);
    explanation->override_is_views = found.path_size > 0;
    if (found.path_size == 0) {
        found = lod_scene_kind(step->scene, root->state.kind)->override;
    }
    explanation->override = (lod_override){{explanation->path.data, found.path_size},
                                           (lod_override_mode)found.mode,
                                           found.index,
                                           false};
}

static void explain_heuristic(lod_step *step, uint32_t slot, int choice,
                              lod_explanation *explanation)
{
    const lod_scene *scene = step->scene;
    uint32_t binding = lod_scene_binding_at(scene, slot, choice);
    const lod_rule *rule = lod_scene_rule(scene, binding);
    explanation->heuristic = &rule->heuristic;
    explanation->heuristic_name = lod_scene_binding_name(scene, binding);
    explanation->heuristic_index = (size_t)choice;
    explanation->metric = lod_step_measure(step, rule, slot);
}

static void explain(const lod_view *view, lod_step *step, uint32_t slot,
                    lod_explanation *explanation)
{
    uint32_t parent = lod_scene_root(step->scene, slot)->state.parent;
    lod_policy policy = {0};
    *explanation = (lod_explanation){
        .path = lod_scene_path(step->scene, slot),
        .parent = parent == LOD_NIL ? (lod_text){0} : lod_scene_path(step->scene, parent),
        .reason = LOD_REASON_INACTIVE,
        .selection = predict(view, step, slot, &policy),
        .bias = step->bias,
    };
    if (explanation->selection == LOD_INACTIVE) {
        return;
    }
    explanation->reason = policy.reason;
    explanation->reported = lod_reported(policy, explanation->selection) != LOD_INACTIVE;
    if (lod_shown(policy, explanation->selection) == LOD_NONE) {
        explanation->selection = LOD_NONE;
    }
    if (policy.reason == LOD_REASON_OVERRIDE) {
        explain_override(step, slot, explanation);
    } else if (policy.reason == LOD_REASON_HEURISTIC) {
        const lod_claim *claim = deciding_claim(view, step, slot, policy);
        explanation->from_leftover = claim != NULL && claim->is_given;
        explain_heuristic(step, slot, policy.choice, explanation);
    }
}

lod_status lod_view_explain(const lod_view *view, lod_key key, lod_explanation *explanation,
                            lod_error *error)
{
    uint32_t slot = lod_scene_find_slot(view->scene, key);
    if (slot == LOD_NIL) {
        if (key.path == NULL) {
            lod_fail(error, LOD_NOT_FOUND, "no root has the id %u", key.id);
        } else {
            lod_fail(error, LOD_NOT_FOUND, "no root at \"%s\"",
                     lod_quote((lod_text){key.path, key.path_size}).text);
        }
        return lod_error_within(error, "root");
    }
    if (view->camera == NULL) {
        return lod_fail(error, LOD_CONFLICT, "the view has had no camera yet");
    }
    lod_stepper *stepper = lod_stepper_create();
    if (stepper == NULL) {
        return lod_fail_memory(error);
    }
    lod_step step;
    lod_view_begin_step(view, view->camera, stepper, &step);
    if (lod_view_remembers(view)) {
        step.bias = view->options->has_budget ? view->last.bias : step.bias;
        lod_budget_steady(&view->budget, &step);
        lod_ops_of(view->evaluator)->begin_recall(view->state, &step, slot);
    }
    if (!step.failed) {
        explain(view, &step, slot, explanation);
    }
    lod_stepper_destroy(stepper);
    return step.failed ? lod_fail_memory(error) : LOD_OK;
}

/* For steps in which any root may change: the first, those with new options, and those after an
 * override or an edit of much of the scene. If few roots are reported at rest, they are found
 * through the census. Otherwise every slot is scanned. */
#include "eval/affected.h"

enum {
    /* Revisiting a root costs about this many times what scanning past one does. */
    SCAN_ADVANTAGE = 16,

    /* Fewer revisits than this are always cheaper than building the leaf caches again. */
    FEW_REVISITS = 256,

    STILL_CACHED = 512, /* slots, after which keys are looked up while the roots are in the cache */
    SLOT_WORK = 8,
};

static bool changes_choices(const lod_step *step)
{
    LOD_EACH_KIND (kind, step->scene) {
        if (lod_kind_policy(step->before, kind).choice !=
                lod_kind_policy(step->after, kind).choice ||
            lod_reported_at_rest(step->before, kind) != lod_reported_at_rest(step->after, kind)) {
            return true;
        }
    }
    /* A kind under a scene's override has no choice, so it compares equal above. But a view's
     * override can cancel the scene's, and the root's heuristics then decide after all. */
    return step->after->overrides != NULL;
}

static lod_finder counter(lod_pass *pass, size_t least)
{
    return (lod_finder){pass, true,
                        .enough = least + lod_scene_slot_count(pass->scene) / SCAN_ADVANTAGE};
}

bool lod_pass_must_be_full(lod_pass *pass, bool new_inputs)
{
    const lod_step *step = pass->step;
    if (lod_has_new_top(step->before, step->after) || (new_inputs && changes_choices(step))) {
        return true;
    }
    lod_finder finder = counter(pass, FEW_REVISITS);
    if (lod_step_has_new_overrides(step)) {
        lod_find_overridden(&finder, true);
    }
    /* Edits are worth counting only from half the scene on, since a view can ignore most. */
    size_t half = FEW_REVISITS + lod_scene_slot_count(pass->scene) / 2;
    size_t versions = lod_scene_version_count(pass->scene);
    if (versions > half && lod_scene_version(pass->scene, versions - half)->until > step->seen) {
        lod_find_edited(&finder);
    }
    pass->scans_all = lod_finder_found_too_many(&finder);
    return pass->scans_all;
}

bool lod_pass_put_to_rest(lod_pass *pass, uint32_t slot, lod_selection held)
{
    lod_step *step = pass->step;
    lod_root_state state = lod_scene_root(pass->scene, slot)->state;
    if (step->after->overrides != NULL || state.parent != LOD_NIL || state.children != 0 ||
        lod_scene_edited_since(pass->scene, slot, step->seen)) {
        return false;
    }
    lod_policy policy = lod_kind_policy(step->after, state.kind);
    if (policy.choice != LOD_NO_CHOICE && !pass->deactivates_all) {
        return false;
    }
    lod_fast_scratch_mark_done(pass->scratch, slot);
    lod_step_report(step, slot, lod_reported(lod_kind_policy(step->before, state.kind), held),
                    pass->deactivates_all ? LOD_INACTIVE : lod_reported(policy, policy.resting));
    return true;
}

void lod_pass_count_resting_costs(lod_pass *pass)
{
    pass->fast->cost = 0;
    LOD_EACH_KIND (kind, pass->scene) {
        if (!lod_scene_kind(pass->scene, kind)->nested) {
            lod_selection resting = lod_shown_at_rest(lod_kind_policy(pass->step->after, kind));
            pass->fast->cost +=
                lod_census_count(lod_scene_census(pass->scene, kind), LOD_CHILDLESS) *
                lod_shown_cost(pass->scene, kind, resting);
        }
    }
}

/* What each of a run of similar roots at rest reports and costs. */
typedef struct run {
    uint32_t old_kind, kind;
    uint32_t above; /* their parent node, if the view has overrides; LOD_NIL ends the run */
    lod_selection was, now;
    uint64_t extra_cost; /* over that of resting with no override of the view's */
} run;

static run start_run(const lod_step *step, uint32_t old_kind, uint32_t kind, uint32_t node,
                     uint32_t above)
{
    run like = {old_kind, kind, above, LOD_INACTIVE, LOD_INACTIVE};
    if (old_kind != LOD_NIL) {
        lod_policy policy = lod_root_policy(step->before, old_kind, node);
        like.was = lod_reported(policy, policy.resting);
    }
    lod_policy policy = lod_root_policy(step->after, kind, node);
    like.now = lod_reported(policy, policy.resting);
    if (step->counts_cost) {
        like.extra_cost = lod_shown_cost(step->scene, kind, lod_shown_at_rest(policy)) -
                          lod_shown_cost(step->scene, kind,
                                         lod_shown_at_rest(lod_kind_policy(step->after, kind)));
    }
    return like;
}

static uint32_t run_parent(const lod_step *step, uint32_t handle)
{
    if (step->after->overrides == NULL) {
        return LOD_TOP_NODE;
    }
    const lod_node *node = lod_scene_node(step->scene, handle);
    return lod_overrides_may_have(step->after->overrides, node->size) ? LOD_NIL : node->parent;
}

static void scan_all(lod_pass *pass)
{
    lod_step *step = pass->step;
    const lod_scene *scene = pass->scene;
    size_t count = lod_scene_slot_count(scene);
    run like = {.above = LOD_NIL};
    uint64_t extra_cost = 0;
    for (uint32_t slot = 0; slot < count; slot++) {
        if (slot % STILL_CACHED == 0) {
            lod_step_find_keys(step);
            lod_step_spend(step, (size_t)STILL_CACHED * SLOT_WORK);
            if (step->failed) {
                return;
            }
        }
        const lod_record *root = lod_scene_root(scene, slot);
        bool edited = step->before != NULL && lod_scene_edited_since(scene, slot, step->seen);
        if ((!edited && (root->state.kind == LOD_NIL || root->state.parent != LOD_NIL)) ||
            lod_fast_scratch_is_done(pass->scratch, slot)) {
            continue;
        }
        lod_root_state old = step->before == NULL ? (lod_root_state){LOD_NIL, LOD_NIL}
                                                  : lod_scene_state_at(scene, slot, step->seen);
        if (root->state.kind == LOD_NIL || root->state.children != 0 ||
            root->state.parent != LOD_NIL || old.parent != LOD_NIL) {
            lod_pass_revisit(pass, slot);
            continue;
        }
        /* It was neither held nor a candidate, so it was at rest and still is. */
        uint32_t above = run_parent(step, root->node);
        if (above == LOD_NIL || above != like.above || old.kind != like.old_kind ||
            root->state.kind != like.kind) {
            like = start_run(step, old.kind, root->state.kind, root->node, above);
        }
        lod_step_report(step, slot, like.was, pass->deactivates_all ? LOD_INACTIVE : like.now);
        extra_cost += like.extra_cost;
    }
    if (step->counts_cost) {
        pass->fast->cost += extra_cost;
    }
}

static void find_all(lod_finder *finder)
{
    lod_find_resting(finder);
    lod_find_overridden(finder, false);
    lod_find_edited(finder);
}

void lod_pass_revisit_all(lod_pass *pass)
{
    lod_finder finder = counter(pass, 0);
    if (!pass->scans_all) {
        find_all(&finder);
    }
    if (pass->scans_all || lod_finder_found_too_many(&finder)) {
        scan_all(pass);
    } else {
        find_all(&(lod_finder){pass});
    }
}

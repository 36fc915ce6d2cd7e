/* One pass over all roots, for steps in which most may change: the first, those with new options,
 * and those after an override or an edit of much of the scene. */
#include "eval/fast.h"

enum {
    /* Revisiting a root costs about this many times what sweeping past one does. */
    SWEEP_ADVANTAGE = 16,

    /* Fewer revisits than this never repay building the watchlists again. */
    FEW_REVISITS = 256,

    STILL_CACHED = 512, /* roots, when their keys are wanted */
};

static bool changes_choices(const lod_step *step)
{
    LOD_POOL_EACH (kind, &step->scene->kinds) {
        if (lod_kind_verdict(step->before, kind).choice !=
            lod_kind_verdict(step->after, kind).choice) {
            return true;
        }
    }
    /* The view's own override can lay bare a choice that the scene's hides. */
    return step->after->overrides != NULL;
}

/* Counts no further than `enough`. */
static size_t count_overridden(const lod_step *step, size_t enough)
{
    const lod_overrides *overrides = step->after->overrides;
    const lod_paths *paths = &step->scene->paths;
    size_t count = 0;
    for (size_t at = 0; at < overrides->waiting.count; at++) {
        lod_meter_spend(&step->stepper->meter, 100);
        uint32_t top = lod_overrides_changed_node(overrides, at, paths);
        for (uint32_t node = top; node != LOD_NIL && count < enough; count++) {
            node = lod_paths_walk(paths, top, node, true);
            lod_meter_spend(&step->stepper->meter, 20);
        }
    }
    return count;
}

bool lod_pass_needs_sweep(const lod_pass *pass, bool new_offer)
{
    const lod_step *step = pass->step;
    const lod_history *history = &pass->scene->history;
    size_t many = FEW_REVISITS + pass->scene->roots.count / SWEEP_ADVANTAGE;
    /* Edits count only from half the scene on, since most of them may be quiet. */
    size_t most = FEW_REVISITS + pass->scene->roots.count / 2;
    return (new_offer && changes_choices(step)) ||
           (lod_step_has_new_overrides(step) && count_overridden(step, many) == many) ||
           (history->versions.count > most &&
            history->versions.at[history->versions.count - most].until > step->seen);
}

void lod_pass_count_resting_costs(lod_pass *pass)
{
    const lod_pool *kinds = &pass->scene->kinds;
    pass->fast->cost = 0;
    LOD_POOL_EACH (kind, kinds) {
        if (!lod_kind_get(kinds, kind)->nested) {
            lod_selection resting = lod_kind_verdict(pass->step->after, kind).resting;
            pass->fast->cost += lod_kind_census(kinds, kind)->live_roots *
                                lod_shown_cost(pass->scene, kind, resting);
        }
    }
}

/* True if no root at rest is reported, before or after, so that the suspects are all there is. */
static bool is_silent(const lod_step *step)
{
    LOD_POOL_EACH (kind, &step->scene->kinds) {
        lod_selection was = lod_reported_at_rest(step->before, kind);
        lod_selection now = lod_reported_at_rest(step->after, kind);
        bool alike = was == now && (was == LOD_INACTIVE || step->scene->edited_at <= step->seen);
        if (lod_kind_get(&step->scene->kinds, kind)->nested || !(step->silent || alike)) {
            return false;
        }
    }
    return step->after->overrides == NULL;
}

/* What a run of like roots at rest reports and costs. */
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
        lod_verdict verdict = lod_root_verdict(step->before, old_kind, node);
        like.was = lod_reported(verdict, verdict.resting);
    }
    lod_verdict verdict = lod_root_verdict(step->after, kind, node);
    like.now = lod_reported(verdict, verdict.resting);
    if (step->counts_cost) {
        like.extra_cost =
            lod_shown_cost(step->scene, kind, verdict.resting) -
            lod_shown_cost(step->scene, kind, lod_kind_verdict(step->after, kind).resting);
    }
    return like;
}

static uint32_t run_parent(const lod_step *step, uint32_t handle)
{
    if (step->after->overrides == NULL) {
        return LOD_TOP_NODE;
    }
    const lod_node *node = &step->scene->paths.nodes.at[handle];
    return lod_overrides_may_have(step->after->overrides, node->size) ? LOD_NIL : node->parent;
}

void lod_pass_sweep(lod_pass *pass)
{
    lod_step *step = pass->step;
    const lod_scene *scene = pass->scene;
    size_t count = is_silent(step) ? 0 : scene->roots.count;
    run like = {.above = LOD_NIL};
    for (uint32_t slot = 0; slot < count && !step->failed; slot++) {
        lod_step_spend(step, 8);
        const lod_record *root = &scene->roots.at[slot];
        bool edited = step->before != NULL && lod_scene_edited_since(scene, slot, step->seen);
        if ((!edited && (root->facts.kind == LOD_NIL || root->facts.parent != LOD_NIL)) ||
            lod_fast_scratch_is_done(pass->scratch, slot)) {
            continue;
        }
        lod_facts old = step->before == NULL ? (lod_facts){LOD_NIL, LOD_NIL}
                                             : lod_scene_facts_at(scene, slot, step->seen);
        if (root->facts.kind == LOD_NIL || root->facts.is_parent || root->facts.parent != LOD_NIL ||
            old.parent != LOD_NIL) {
            lod_pass_revisit(pass, slot);
            continue;
        }
        /* It was neither held nor suspect, so it rested and still does. */
        uint32_t above = run_parent(step, root->node);
        if (above == LOD_NIL || above != like.above || old.kind != like.old_kind ||
            root->facts.kind != like.kind) {
            like = start_run(step, old.kind, root->facts.kind, root->node, above);
        }
        lod_step_report(step, slot, like.was, like.now);
        pass->fast->cost += like.extra_cost;
        if (slot % STILL_CACHED == 0) {
            lod_step_find_keys(step);
        }
    }
}

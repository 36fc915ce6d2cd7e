/* Decides one root exactly: recalls the last step's decision, makes a new one, and holds it unless
 * it is the resting one. */
#include "eval/fast.h"

enum {
    REVISIT_WORK = 100,
};

/* A binding's lane, and its leaf in the view's cache. `cached` is NULL if the leaf is not there. */
typedef struct lane_ref {
    lod_leaf_cache *cache; /* NULL if the binding is not in the index */
    lod_leaf_state *cached;
    uint32_t leaf, position;
    unsigned lane;
} lane_ref;

static lane_ref find_lane(const lod_pass *pass, uint32_t slot, int choice)
{
    const lod_index *index = &pass->scene->index;
    uint32_t place = lod_index_place(index, lod_scene_binding_at(pass->scene, slot, choice));
    if (place == LOD_NIL) {
        return (lane_ref){0};
    }
    lane_ref at = {.leaf = place / LOD_LANES, .lane = place % LOD_LANES};
    uint32_t cache =
        lod_table_get(&pass->fast->cache_of, lod_index_leaf_slot(index, at.leaf)->tree);
    assert(cache != LOD_NIL); /* the view can use this heuristic, so it caches the tree */
    at.cache = &pass->fast->caches.at[cache];
    at.position = lod_table_get(&at.cache->positions, at.leaf);
    at.cached = at.position == LOD_NIL ? NULL : &at.cache->leaves.at[at.position];
    return at;
}

static lod_selection held_or(const lane_ref *at, lod_selection resting)
{
    const lod_leaf_state *cached = at->cached;
    return cached != NULL && cached->held >> at->lane & 1
               ? lod_leaf_state_selection(cached, at->lane)
               : resting;
}

/* After an edit of the root, or in a full pass, its held selection is in a visit and not a lane. */
static bool keeps_its_lanes(const lod_pass *pass, uint32_t slot)
{
    return !pass->is_full && !lod_scene_edited_since(pass->scene, slot, pass->step->seen);
}

/* Sets `*held_at` if the selection is still in its lane. */
static lod_decision work_out_prior(lod_pass *pass, uint32_t slot, lod_selection saved,
                                   lane_ref *held_at)
{
    const lod_step *step = pass->step;
    lod_root_state state = lod_scene_state_at(pass->scene, slot, step->seen);
    if (step->before == NULL || state.kind == LOD_NIL ||
        (state.parent != LOD_NIL &&
         !lod_shows(lod_pass_recall(pass, state.parent).shown, state.item))) {
        return LOD_NO_DECISION;
    }
    lod_policy policy =
        lod_root_policy(step->before, state.kind, lod_scene_root(pass->scene, slot)->node);
    lod_selection selection = saved == LOD_INACTIVE ? policy.resting : saved;
    if (saved == LOD_INACTIVE && policy.choice != LOD_NO_CHOICE && keeps_its_lanes(pass, slot)) {
        *held_at = find_lane(pass, slot, policy.choice);
        selection = held_or(held_at, selection);
    }
    return lod_decision_of(policy, selection);
}

/* A parent's prior decision is kept in a visit, since its children need it after the new one. */
static lod_decision recall(lod_pass *pass, uint32_t slot, lane_ref *held_at)
{
    lod_fast_scratch *scratch = pass->scratch;
    bool is_parent = lod_scene_root(pass->scene, slot)->state.children != 0;
    uint32_t visit = is_parent ? lod_fast_scratch_visit(scratch, slot, pass->meter)
                               : lod_table_get(&scratch->visit_of, slot);
    if (visit == LOD_NIL) {
        pass->step->failed |= is_parent;
        return work_out_prior(pass, slot, LOD_INACTIVE, held_at);
    }
    if (!scratch->visits.at[visit].recalled) {
        lod_decision prior = work_out_prior(pass, slot, scratch->visits.at[visit].saved, held_at);
        scratch->visits.at[visit].prior = prior;
        scratch->visits.at[visit].recalled = true;
    }
    return scratch->visits.at[visit].prior;
}

lod_decision lod_pass_recall(lod_pass *pass, uint32_t slot)
{
    lane_ref unused;
    return recall(pass, slot, &unused);
}

static lod_selection decide(lod_pass *pass, uint32_t slot, lod_policy policy, lod_decision prior,
                            const lane_ref *at)
{
    lod_step *step = pass->step;
    uint32_t binding = lod_scene_binding_at(pass->scene, slot, policy.choice);
    const lod_rule *rule = lod_scene_rule(pass->scene, binding);
    const lod_near_eyes *near =
        lod_pass_near_eyes(pass, at->cache, lod_index_leaf(&pass->scene->index, at->leaf));
    if (near != NULL) {
        /* Each of the other eyes would let the root rest, so one that does not is the nearest. And
         * a root that stays at rest does not care which is. */
        double metric = lod_step_measure_by(step, rule, slot, near->eyes, near->count);
        float level = lod_level_under(policy, rule, metric);
        if (level < policy.last && level < rule->resting_level) {
            return lod_step_decide(step, binding, metric, policy, prior);
        }
        if (prior.choice != policy.choice || prior.selection == policy.resting) {
            return policy.resting;
        }
    }
    return lod_step_decide(step, binding, lod_step_measure(step, rule, slot), policy, prior);
}

static lod_selection by_heuristic(lod_pass *pass, uint32_t slot, lod_policy policy,
                                  lod_decision prior, lane_ref at)
{
    if (at.cache == NULL) {
        return policy.resting;
    }
    bool is_restored = lod_step_past(pass->step) != NULL;
    prior = is_restored ? lod_past_decision(pass->step, slot, policy) : prior;
    /* A search has shown that all in an uncached leaf is beyond the horizon. */
    bool by_parent = at.cache->class.by_parent;
    if (at.cached == NULL && !by_parent &&
        (prior.choice != policy.choice || prior.selection == policy.resting)) {
        return policy.resting;
    }
    lod_lanes bit = (lod_lanes)(1U << at.lane);
    lod_selection stored = held_or(&at, policy.resting);
    bool ignored = at.cached == NULL || (lod_watched_lanes(at.cache, at.cached) & bit) == 0;
    /* A lane that the kernels did not find unchanged would be a candidate, and marked ignored. */
    bool passed = !ignored && prior.choice == policy.choice && prior.selection == stored;
    lod_selection selection =
        passed || is_restored ? prior.selection : decide(pass, slot, policy, prior, &at);
    if (at.cached == NULL) {
        at.position = lod_leaf_cache_add(at.cache, &pass->scene->index, at.leaf, pass->meter);
        if (at.position == LOD_NIL) {
            pass->step->failed = true;
            return selection;
        }
        at.cached = &at.cache->leaves.at[at.position];
    }

    if (selection != stored || ignored) {
        at.cached->ignored &= (lod_lanes)~bit;
        lod_leaf_cache_wake(at.cache, at.position);
    }
    at.cached->deciding |= bit;
    if (selection == policy.resting && !by_parent) {
        lod_leaf_cache_release(at.cache, at.cached, bit);
    } else {
        pass->step->failed |= !lod_leaf_cache_hold(at.cache, at.cached, at.lane, selection);
    }
    return selection;
}

static bool is_shown(lod_pass *pass, lod_root_state state)
{
    if (state.kind == LOD_NIL || state.parent == LOD_NIL) {
        return state.kind != LOD_NIL;
    }
    lod_pass_revisit(pass, state.parent);
    uint32_t visit = lod_table_get(&pass->scratch->visit_of, state.parent);
    return visit != LOD_NIL && lod_shows(pass->scratch->visits.at[visit].now, state.item);
}

/* A full pass starts the total from all top-level roots at rest. */
static void count_cost(lod_pass *pass, uint32_t slot, lod_selection was, lod_selection now)
{
    const lod_scene *scene = pass->scene;
    lod_root_state state = lod_scene_root(scene, slot)->state;
    uint32_t old_kind = state.kind;
    if (!pass->is_full) {
        old_kind = lod_scene_state_at(scene, slot, pass->step->seen).kind;
    } else if (state.kind != LOD_NIL && state.parent == LOD_NIL) {
        was = lod_shown_at_rest(lod_kind_policy(pass->step->after, state.kind));
    } else {
        was = LOD_INACTIVE;
    }
    pass->fast->cost +=
        lod_shown_cost(scene, state.kind, now) - lod_shown_cost(scene, old_kind, was);
}

static void note_parent(lod_pass *pass, uint32_t slot, lod_selection was, lod_selection now)
{
    lod_fast_scratch *scratch = pass->scratch;
    uint32_t visit = lod_table_get(&scratch->visit_of, slot);
    if (visit != LOD_NIL) {
        scratch->visits.at[visit].now = now;
        bool same_items = was == now || (floorf(was) == floorf(now) && ceilf(was) == ceilf(now));
        bool is_removed = lod_scene_root(pass->scene, slot)->state.kind == LOD_NIL;
        pass->step->failed |= (pass->is_full || !same_items || is_removed) &&
                              !lod_scratch_push(&scratch->changed_parents, visit);
    }
}

void lod_pass_revisit(lod_pass *pass, uint32_t slot)
{
    if (pass->step->failed || lod_fast_scratch_is_done(pass->scratch, slot)) {
        return;
    }
    lod_step_spend(pass->step, REVISIT_WORK);
    lod_fast_scratch_mark_done(pass->scratch, slot);
    const lod_record *root = lod_scene_root(pass->scene, slot);
    bool shown = !pass->deactivates_all && is_shown(pass, root->state);

    lane_ref at = {0};
    lod_decision was = recall(pass, slot, &at);
    lod_policy policy = {LOD_INACTIVE, .choice = LOD_NO_CHOICE};
    if (shown) {
        policy = lod_root_policy(pass->step->after, root->state.kind, root->node);
    }
    if (policy.choice != was.choice && was.choice != LOD_NO_CHOICE && keeps_its_lanes(pass, slot)) {
        at = at.cache != NULL ? at : find_lane(pass, slot, was.choice);
        if (at.cached != NULL) {
            /* Marked ignored, so that its leaf becomes due when the lane next decides. */
            lod_lanes bit = (lod_lanes)(1U << at.lane);
            lod_leaf_cache_release(at.cache, at.cached, bit);
            at.cached->ignored |= bit;
            at.cached->deciding &= (lod_lanes)~bit;
        }
        at.cache = NULL;
    }
    lod_selection now = policy.resting;
    if (policy.choice != LOD_NO_CHOICE) {
        now = by_heuristic(pass, slot, policy, was,
                           at.cache != NULL ? at : find_lane(pass, slot, policy.choice));
    }

    lod_decision decision = lod_decision_of(policy, now);
    lod_step_report(pass->step, slot, was.reported, decision.reported);
    pass->step->reuses_keys |= root->state.kind == LOD_NIL && was.reported != LOD_INACTIVE;
    if (pass->step->counts_cost) {
        count_cost(pass, slot, was.shown, decision.shown);
    }
    if (root->state.children != 0) {
        note_parent(pass, slot, was.shown, decision.shown);
    }
}

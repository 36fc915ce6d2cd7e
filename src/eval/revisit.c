/* The exact way for one root: recall what the last step made of it, decide it, and hold the result
 * unless it is the resting one. */
#include "eval/fast.h"

enum {
    REVISIT_WORK = 100,
};

/* Where a binding's lane is watched. `watch` is NULL if it is not. */
typedef struct post {
    lod_watchlist *list; /* NULL if the binding is not in the index */
    lod_watch *watch;
    uint32_t leaf, position;
    unsigned lane;
} post;

static post find_post(const lod_pass *pass, uint32_t slot, int choice)
{
    const lod_index *index = &pass->scene->index;
    uint32_t place = lod_index_place(index, lod_scene_binding_at(pass->scene, slot, choice));
    if (place == LOD_NIL) {
        return (post){0};
    }
    post at = {.leaf = place / LOD_LANES, .lane = place % LOD_LANES};
    uint32_t list = lod_table_get(&pass->fast->list_of, lod_index_leaf_slot(index, at.leaf)->tree);
    assert(list != LOD_NIL); /* the view can use this heuristic, so it has a list for the tree */
    at.list = &pass->fast->lists.at[list];
    at.position = lod_table_get(&at.list->positions, at.leaf);
    at.watch = at.position == LOD_NIL ? NULL : &at.list->watches.at[at.position];
    return at;
}

static lod_selection held_or(const post *at, lod_selection resting)
{
    const lod_watch *watch = at->watch;
    return watch != NULL && watch->held >> at->lane & 1 ? watch->block->selections[at->lane]
                                                        : resting;
}

/* An edit of a root, like a sweep, has had all its lanes lifted. */
static bool keeps_its_lanes(const lod_pass *pass, uint32_t slot)
{
    return !pass->sweeping && !lod_scene_edited_since(pass->scene, slot, pass->step->seen);
}

/* Sets `*held_at` if the selection is still in its lane. */
static lod_memory recollect(lod_pass *pass, uint32_t slot, lod_selection lifted, post *held_at)
{
    const lod_step *step = pass->step;
    lod_facts facts = lod_scene_facts_at(pass->scene, slot, step->seen);
    if (step->before == NULL || facts.kind == LOD_NIL ||
        (facts.parent != LOD_NIL &&
         !lod_shows(lod_pass_recall(pass, facts.parent).selection, facts.item))) {
        return LOD_NO_MEMORY;
    }
    lod_verdict verdict =
        lod_root_verdict(step->before, facts.kind, lod_scene_root(pass->scene, slot)->node);
    lod_selection selection = lifted == LOD_INACTIVE ? verdict.resting : lifted;
    if (lifted == LOD_INACTIVE && verdict.choice != LOD_NO_CHOICE && keeps_its_lanes(pass, slot)) {
        *held_at = find_post(pass, slot, verdict.choice);
        selection = held_or(held_at, selection);
    }
    return (lod_memory){selection, lod_reported(verdict, selection), verdict.choice};
}

/* A parent's memory is kept in a visit, since its children need it after it has been decided. */
static lod_memory recall(lod_pass *pass, uint32_t slot, post *held_at)
{
    lod_fast_scratch *scratch = pass->scratch;
    bool is_parent = lod_scene_root(pass->scene, slot)->facts.children != 0;
    uint32_t visit = is_parent ? lod_fast_scratch_visit(scratch, slot, pass->meter)
                               : lod_table_get(&scratch->visit_of, slot);
    if (visit == LOD_NIL) {
        pass->step->failed |= is_parent;
        return recollect(pass, slot, LOD_INACTIVE, held_at);
    }
    if (!scratch->visits.at[visit].recalled) {
        lod_memory memory = recollect(pass, slot, scratch->visits.at[visit].lifted, held_at);
        scratch->visits.at[visit].memory = memory;
        scratch->visits.at[visit].recalled = true;
    }
    return scratch->visits.at[visit].memory;
}

lod_memory lod_pass_recall(lod_pass *pass, uint32_t slot)
{
    post unused;
    return recall(pass, slot, &unused);
}

static lod_selection decide(lod_pass *pass, uint32_t slot, lod_verdict verdict, lod_memory memory,
                            const post *at)
{
    lod_step *step = pass->step;
    uint32_t binding = lod_scene_binding_at(pass->scene, slot, verdict.choice);
    const lod_rule *rule = lod_scene_rule(pass->scene, binding);
    const lod_audience *near =
        lod_pass_audience(pass, at->list, lod_index_leaf(&pass->scene->index, at->leaf));
    if (near != NULL) {
        /* Each of the other eyes would let the root rest, so one that does not is the nearest. And
         * a root that stays at rest does not care which is. */
        double metric = lod_step_measure_by(step, rule, slot, near->eyes, near->count);
        float level = lod_level(&rule->heuristic, metric);
        if (level < verdict.last && level < rule->resting_level) {
            return lod_step_decide(step, binding, metric, verdict, memory);
        }
        if (memory.choice != verdict.choice || memory.selection == verdict.resting) {
            return verdict.resting;
        }
    }
    return lod_step_decide(step, binding, lod_step_measure(step, rule, slot), verdict, memory);
}

static lod_selection by_heuristic(lod_pass *pass, uint32_t slot, lod_verdict verdict,
                                  lod_memory memory, post at)
{
    /* The survey has shown that all in an unwatched leaf is beyond the horizon. */
    if (at.list == NULL || (at.watch == NULL && (memory.choice != verdict.choice ||
                                                 memory.selection == verdict.resting))) {
        return verdict.resting;
    }
    lod_lanes bit = (lod_lanes)(1U << at.lane);
    lod_selection stored = held_or(&at, verdict.resting);
    bool muted = at.watch == NULL || (at.watch->muted & bit) != 0;
    /* A lane that the kernels did not pass would have been muted as a suspect. */
    bool passed = !muted && memory.choice == verdict.choice && memory.selection == stored;
    lod_selection selection = passed ? stored : decide(pass, slot, verdict, memory, &at);
    if (at.watch == NULL) {
        at.position = lod_watchlist_add(at.list, &pass->scene->index, at.leaf, pass->meter);
        if (at.position == LOD_NIL) {
            pass->step->failed = true;
            return selection;
        }
        at.watch = &at.list->watches.at[at.position];
    }

    if (selection != stored || muted) {
        at.watch->muted &= (lod_lanes)~bit;
        lod_watchlist_wake(at.list, at.position);
    }
    at.watch->deciding |= bit;
    if (selection == verdict.resting) {
        lod_watch_release(at.watch, &pass->fast->blocks, bit);
    } else {
        pass->step->failed |= !lod_watch_hold(at.watch, &pass->fast->blocks, at.lane, selection);
    }
    return selection;
}

static bool is_shown(lod_pass *pass, lod_facts facts)
{
    if (facts.kind == LOD_NIL || facts.parent == LOD_NIL) {
        return facts.kind != LOD_NIL;
    }
    lod_pass_revisit(pass, facts.parent);
    uint32_t visit = lod_table_get(&pass->scratch->visit_of, facts.parent);
    return visit != LOD_NIL && lod_shows(pass->scratch->visits.at[visit].now, facts.item);
}

/* A sweep starts the total from all top-level roots at rest. */
static void count_cost(lod_pass *pass, uint32_t slot, lod_selection was, lod_selection now)
{
    const lod_scene *scene = pass->scene;
    lod_facts facts = lod_scene_root(scene, slot)->facts;
    uint32_t old_kind = facts.kind;
    if (!pass->sweeping) {
        old_kind = lod_scene_facts_at(scene, slot, pass->step->seen).kind;
    } else if (facts.kind != LOD_NIL && facts.parent == LOD_NIL) {
        was = lod_kind_verdict(pass->step->after, facts.kind).resting;
    } else {
        was = LOD_INACTIVE;
    }
    pass->fast->cost +=
        lod_shown_cost(scene, facts.kind, now) - lod_shown_cost(scene, old_kind, was);
}

static void tell_children(lod_pass *pass, uint32_t slot, lod_selection was, lod_selection now)
{
    lod_fast_scratch *scratch = pass->scratch;
    uint32_t visit = lod_table_get(&scratch->visit_of, slot);
    if (visit != LOD_NIL) {
        scratch->visits.at[visit].now = now;
        bool same_items = was == now || (floorf(was) == floorf(now) && ceilf(was) == ceilf(now));
        bool is_removed = lod_scene_root(pass->scene, slot)->facts.kind == LOD_NIL;
        pass->step->failed |= (pass->sweeping || !same_items || is_removed) &&
                              !lod_scratch_push(&scratch->ripples, visit);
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
    bool shown = !pass->deactivates_all && is_shown(pass, root->facts);

    post at = {0};
    lod_memory was = recall(pass, slot, &at);
    lod_verdict verdict = {LOD_INACTIVE, .choice = LOD_NO_CHOICE};
    if (shown) {
        verdict = lod_root_verdict(pass->step->after, root->facts.kind, root->node);
    }
    if (verdict.choice != was.choice && was.choice != LOD_NO_CHOICE &&
        keeps_its_lanes(pass, slot)) {
        at = at.list != NULL ? at : find_post(pass, slot, was.choice);
        if (at.watch != NULL) {
            /* Muted, so that whoever next decides by this lane wakes its leaf. */
            lod_lanes bit = (lod_lanes)(1U << at.lane);
            lod_watch_release(at.watch, &pass->fast->blocks, bit);
            at.watch->muted |= bit;
            at.watch->deciding &= (lod_lanes)~bit;
        }
        at.list = NULL;
    }
    lod_selection now = verdict.resting;
    if (verdict.choice != LOD_NO_CHOICE) {
        now = by_heuristic(pass, slot, verdict, was,
                           at.list != NULL ? at : find_post(pass, slot, verdict.choice));
    }

    lod_step_report(pass->step, slot, was.reported, lod_reported(verdict, now));
    pass->step->reuses_keys |= root->facts.kind == LOD_NIL && was.reported != LOD_INACTIVE;
    if (pass->step->counts_cost) {
        count_cost(pass, slot, was.selection, now);
    }
    if (root->facts.children != 0) {
        tell_children(pass, slot, was.selection, now);
    }
}

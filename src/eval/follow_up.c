/* Finds the roots that must be revisited for reasons that no kernel sees: edits, the view's
 * overrides, new options, and parents that show other items. */
#include "eval/fast.h"

enum {
    LOOK_AHEAD = 8, /* suspects whose records are fetched early */
};

static lod_selection reported_at_rest(lod_outlook *outlook, uint32_t kind)
{
    if (outlook == NULL) {
        return LOD_INACTIVE;
    }
    lod_verdict verdict = lod_kind_verdict(outlook, kind);
    return lod_reported(verdict, verdict.resting);
}

bool lod_pass_changes_choices(const lod_pass *pass)
{
    LOD_POOL_EACH (kind, &pass->scene->kinds) {
        const lod_step *step = pass->step;
        if (lod_kind_verdict(step->before, kind).choice !=
            lod_kind_verdict(step->after, kind).choice) {
            return true;
        }
    }
    /* The view's own override can lay bare a choice that the scene's hides. */
    return pass->step->after->overrides != NULL;
}

static void revisit_suspects(lod_pass *pass)
{
    const lod_scene *scene = pass->scene;
    const uint32_t *slots = pass->scratch->suspects.at;
    size_t count = pass->scratch->suspects.count;
    for (size_t at = 0; at < count; at++) {
        if (at + LOOK_AHEAD < count) {
            __builtin_prefetch(&scene->roots.at[slots[at + LOOK_AHEAD]]);
            __builtin_prefetch(&scene->transforms.at[slots[at + LOOK_AHEAD]]);
            __builtin_prefetch(&scene->transforms.at[slots[at + LOOK_AHEAD]].translation.z);
        }
        lod_pass_revisit(pass, slots[at]);
    }
}

/* True if the view neither reports nor counts a root of this kind while it rests. Such a root may
 * come, change and go unheeded: if it is near, its leaf's stamp brings it to the kernels. */
static bool is_quiet(const lod_pass *pass, uint32_t kind)
{
    if (kind == LOD_NIL) {
        return true;
    }
    const lod_step *step = pass->step;
    const lod_kind *facts = lod_kind_get(&pass->scene->kinds, kind);
    return !facts->nested && !(step->counts_cost && facts->has_costs) &&
           (step->silent || reported_at_rest(step->after, kind) == LOD_INACTIVE);
}

static void revisit_edited(lod_pass *pass)
{
    const lod_history *history = &pass->scene->history;
    bool heed_all = pass->sweeping || pass->step->after->overrides != NULL;
    uint32_t quiet = LOD_NIL; /* the last kind found to be */
    for (size_t at = lod_history_first_after(history, pass->step->seen);
         at < history->versions.count; at++) {
        const lod_past *version = &history->versions.at[at];
        uint32_t was = version->facts.kind;
        uint32_t now = version->next_kind;
        if (!heed_all && !version->facts.is_parent && (was == quiet || is_quiet(pass, was)) &&
            (now == quiet || is_quiet(pass, now))) {
            quiet = now == LOD_NIL ? was : now;
        } else if (version->slot != LOD_NIL) {
            lod_pass_revisit(pass, version->slot);
        }
    }
}

static void revisit_overridden(lod_pass *pass)
{
    const lod_overrides *overrides = pass->step->after->overrides;
    const lod_paths *paths = &pass->scene->paths;
    for (size_t at = 0; at < overrides->waiting.count; at++) {
        uint32_t handle = overrides->waiting.at[at];
        const lod_view_override_note *note = lod_pool_note(&overrides->pool, handle);
        if (lod_setting_equal(note->setting[LOD_BEFORE], note->setting[LOD_AFTER])) {
            continue;
        }
        uint32_t top = lod_paths_find(paths, lod_pool_text(&overrides->pool, handle));
        for (uint32_t node = top; node != LOD_NIL; node = lod_paths_walk(paths, top, node, true)) {
            if (paths->nodes.at[node].root != LOD_NIL) {
                lod_pass_revisit(pass, paths->nodes.at[node].root);
            }
        }
    }
}

/* True if a sweep has nothing to say or count beyond the suspects. */
static bool sweep_is_silent(const lod_pass *pass)
{
    const lod_step *step = pass->step;
    LOD_POOL_EACH (kind, &pass->scene->kinds) {
        if (lod_kind_get(&pass->scene->kinds, kind)->nested ||
            (!step->silent &&
             reported_at_rest(step->before, kind) != reported_at_rest(step->after, kind))) {
            return false;
        }
    }
    return step->after->overrides == NULL;
}

static void sweep(lod_pass *pass)
{
    lod_step *step = pass->step;
    const lod_scene *scene = pass->scene;
    uint32_t kind = LOD_NIL;
    lod_selection was = LOD_INACTIVE;
    lod_selection now = LOD_INACTIVE;
    for (uint32_t slot = 0; slot < scene->roots.count; slot++) {
        lod_facts facts = scene->roots.at[slot].facts;
        if (facts.kind == LOD_NIL || facts.parent != LOD_NIL ||
            lod_fast_scratch_is_done(pass->scratch, slot)) {
            continue;
        }
        if (facts.is_parent || step->after->overrides != NULL) {
            lod_pass_revisit(pass, slot);
            continue;
        }
        /* It was neither held nor suspect, so it rested and still does. */
        if (facts.kind != kind) {
            kind = facts.kind;
            was = reported_at_rest(step->before, kind);
            now = reported_at_rest(step->after, kind);
        }
        lod_step_report(step, slot, was, now);
    }
}

static void count_resting_costs(lod_pass *pass)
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

/* Revisits the roots that lie directly in one item of a parent, if its showing has changed. */
static void ripple_item(lod_pass *pass, lod_visit parent, uint32_t top)
{
    const lod_paths *paths = &pass->scene->paths;
    for (uint32_t node = top; node != LOD_NIL;) {
        uint32_t slot = paths->nodes.at[node].root;
        if (slot != LOD_NIL) {
            uint16_t item = pass->scene->roots.at[slot].facts.item;
            bool was = lod_shows(parent.memory.selection, item);
            bool now = lod_shows(parent.now, item);
            if (pass->sweeping ? !was && !now : was == now) {
                return;
            }
            lod_pass_revisit(pass, slot);
        }
        node = lod_paths_walk(paths, top, node, slot == LOD_NIL);
    }
}

static void ripple(lod_pass *pass)
{
    lod_fast_scratch *scratch = pass->scratch;
    const lod_node *nodes = pass->scene->paths.nodes.at;
    while (scratch->ripples.count > 0) {
        lod_visit parent = scratch->visits.at[scratch->ripples.at[--scratch->ripples.count]];
        const lod_record *root = &pass->scene->roots.at[parent.slot];
        /* The roots in a removed one have been edited themselves. */
        uint32_t item = root->facts.kind == LOD_NIL ? LOD_NIL : nodes[root->node].child;
        for (; item != LOD_NIL; item = nodes[item].next) {
            ripple_item(pass, parent, item);
        }
    }
}

void lod_pass_follow_up(lod_pass *pass)
{
    const lod_step *step = pass->step;
    if (pass->sweeping && step->counts_cost) {
        count_resting_costs(pass);
    }
    for (size_t at = 0, lifted = pass->scratch->visits.count; at < lifted; at++) {
        lod_pass_revisit(pass, pass->scratch->visits.at[at].slot);
    }
    revisit_suspects(pass);
    if (step->before != NULL && pass->scene->edited_at > step->seen) {
        revisit_edited(pass);
    }
    if (pass->sweeping) {
        if (!sweep_is_silent(pass)) {
            sweep(pass);
        }
    } else if (step->after->overrides != NULL && step->before->tense == LOD_BEFORE) {
        revisit_overridden(pass);
    }
    ripple(pass);
}

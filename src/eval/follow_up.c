/* Finds the roots that must be revisited for reasons that no kernel sees: edits, the view's
 * overrides, and parents that show other items. */
#include "eval/fast.h"

#define STAGES ((size_t)3)
#define LOOK_AHEAD ((size_t)6) /* suspects between one stage and the next */

enum {
    SUSPECT_WORK = 10,
    VERSION_WORK = 8,
    NODE_WORK = 30,
};

/* A root's lane is four cache misses from its slot. Each stage of fetching runs ahead of the next.
 */
static void prefetch_stage(const lod_scene *scene, uint32_t slot, size_t stage)
{
    if (stage == 0) {
        lod_prefetch(&scene->roots.at[slot]);
        lod_prefetch_bytes(&scene->transforms.at[slot], sizeof(lod_transform));
        return;
    }
    const lod_record *root = &scene->roots.at[slot];
    if (root->bindings >= scene->index.places.count) {
        return;
    }
    const uint32_t *place = &scene->index.places.at[root->bindings];
    if (stage == 1) {
        lod_prefetch(&scene->bindings.at[root->bindings]);
        lod_prefetch(place);
        lod_prefetch(root->facts.is_parent ? &scene->paths.nodes.at[root->node] : NULL);
    } else if (*place != LOD_NIL) {
        lod_prefetch(&scene->index.leaves.at[*place / LOD_LANES]);
    }
}

static void revisit_suspects(lod_pass *pass)
{
    const uint32_t *slots = pass->scratch->suspects.at;
    size_t count = pass->scratch->suspects.count;
    for (size_t at = 0; count > 0 && at < count + STAGES * LOOK_AHEAD; at++) {
        lod_meter_spend(pass->meter, SUSPECT_WORK);
        for (size_t stage = 0; stage < STAGES; stage++) {
            if (at - stage * LOOK_AHEAD < count) {
                prefetch_stage(pass->scene, slots[at - stage * LOOK_AHEAD], stage);
            }
        }
        if (at >= STAGES * LOOK_AHEAD) {
            lod_pass_revisit(pass, slots[at - STAGES * LOOK_AHEAD]);
        }
    }
    pass->scratch->suspects.count = 0;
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
           (step->silent || lod_reported_at_rest(step->after, kind) == LOD_INACTIVE);
}

static void revisit_edited(lod_pass *pass)
{
    const lod_history *history = &pass->scene->history;
    bool heed_all = pass->step->after->overrides != NULL;
    uint32_t quiet = LOD_NIL; /* the last kind found to be */
    for (size_t at = lod_history_first_after(history, pass->step->seen);
         at < history->versions.count; at++) {
        const lod_past *version = &history->versions.at[at];
        lod_step_spend(pass->step, VERSION_WORK);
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
        uint32_t top = lod_overrides_changed_node(overrides, at, paths);
        lod_step_spend(pass->step, 100);
        for (uint32_t node = top; node != LOD_NIL && !pass->step->failed;
             node = lod_paths_walk(paths, top, node, true)) {
            lod_step_spend(pass->step, NODE_WORK);
            if (paths->nodes.at[node].root != LOD_NIL) {
                lod_pass_revisit(pass, paths->nodes.at[node].root);
            }
        }
    }
}

/* Makes suspects of the roots that lie directly in one item of a parent, if its showing has
 * changed. */
static void ripple_item(lod_pass *pass, const lod_visit *parent, uint32_t top)
{
    const lod_paths *paths = &pass->scene->paths;
    bool affected = false;
    for (uint32_t node = top; node != LOD_NIL;) {
        uint32_t slot = paths->nodes.at[node].root;
        lod_step_spend(pass->step, NODE_WORK);
        if (slot != LOD_NIL && !affected) {
            uint16_t item = pass->scene->roots.at[slot].facts.item;
            bool was = lod_shows(parent->memory.selection, item);
            bool now = lod_shows(parent->now, item);
            affected = pass->sweeping ? was || now : was != now;
            if (!affected) {
                return;
            }
        }
        pass->step->failed |= slot != LOD_NIL && !lod_scratch_push(&pass->scratch->suspects, slot);
        node = lod_paths_walk(paths, top, node, slot == LOD_NIL);
    }
}

/* A generation at a time, so that its cache misses overlap. */
static void ripple(lod_pass *pass)
{
    lod_fast_scratch *scratch = pass->scratch;
    const lod_node *nodes = pass->scene->paths.nodes.at;
    while (scratch->ripples.count > 0 && !pass->step->failed) {
        for (size_t at = 0; at < scratch->ripples.count; at++) {
            const lod_visit *parent = &scratch->visits.at[scratch->ripples.at[at]];
            const lod_record *root = &pass->scene->roots.at[parent->slot];
            /* The roots in a removed one have been edited themselves. */
            uint32_t item = root->facts.kind == LOD_NIL ? LOD_NIL : nodes[root->node].child;
            for (; item != LOD_NIL; item = nodes[item].next) {
                ripple_item(pass, parent, item);
            }
        }
        scratch->ripples.count = 0;
        revisit_suspects(pass);
    }
}

void lod_pass_follow_up(lod_pass *pass)
{
    const lod_step *step = pass->step;
    for (size_t at = 0, lifted = pass->scratch->visits.count; at < lifted; at++) {
        lod_pass_revisit(pass, pass->scratch->visits.at[at].slot);
        lod_meter_spend(pass->meter, SUSPECT_WORK);
    }
    revisit_suspects(pass);
    if (pass->sweeping) {
        lod_pass_sweep(pass);
    } else {
        if (pass->scene->edited_at > step->seen) {
            revisit_edited(pass);
        }
        if (lod_step_has_new_overrides(step)) {
            revisit_overridden(pass);
        }
    }
    ripple(pass);
}

/* Revisits a step's candidates and the roots that edits and overrides affect, and then the children
 * of each parent that now shows other items. */
#include "eval/affected.h"

enum {
    STAGES = 3,
    BATCH = 32,
    CANDIDATE_WORK = 10,
};

/* A root's lane is four cache misses from its slot. A batch of roots goes through each stage of
 * fetching together. */
static void prefetch_stage(const lod_scene *scene, uint32_t slot, size_t stage)
{
    if (stage == 0) {
        lod_prefetch(lod_scene_root(scene, slot));
        lod_scene_prefetch_position(scene, slot);
        return;
    }
    const lod_record *root = lod_scene_root(scene, slot);
    if (stage == 1 && root->history != LOD_NIL) {
        lod_prefetch(lod_scene_version(scene, root->history));
    }
    if (root->bindings == LOD_NIL) {
        return;
    }
    if (stage == 1) {
        lod_prefetch(lod_scene_binding(scene, root->bindings));
        lod_scene_prefetch_axes(scene, slot);
        lod_index_prefetch_place(&scene->index, root->bindings);
        lod_prefetch(root->state.children != 0 ? lod_scene_node(scene, root->node) : NULL);
        return;
    }
    uint32_t place = lod_index_place(&scene->index, root->bindings);
    if (place != LOD_NIL) {
        lod_prefetch(lod_index_leaf_slot(&scene->index, place / LOD_LANES));
    }
}

static void revisit_candidates(lod_pass *pass)
{
    const uint32_t *slots = pass->scratch->candidates.at;
    size_t count = pass->scratch->candidates.count;
    for (size_t first = 0; first < count; first += BATCH) {
        size_t end = count - first < BATCH ? count : first + BATCH;
        for (size_t stage = 0; stage < STAGES; stage++) {
            for (size_t at = first; at < end; at++) {
                prefetch_stage(pass->scene, slots[at], stage);
            }
        }
        lod_meter_spend(pass->meter, (end - first) * CANDIDATE_WORK);
        for (size_t at = first; at < end; at++) {
            lod_pass_revisit(pass, slots[at]);
        }
    }
    pass->scratch->candidates.count = 0;
}

/* A generation at a time, so that its cache misses overlap. */
static void propagate_to_children(lod_pass *pass)
{
    lod_fast_scratch *scratch = pass->scratch;
    while (scratch->changed_parents.count > 0 && !pass->step->failed) {
        for (size_t at = 0; at < scratch->changed_parents.count; at++) {
            lod_add_child_candidates(pass, &scratch->visits.at[scratch->changed_parents.at[at]]);
        }
        scratch->changed_parents.count = 0;
        revisit_candidates(pass);
    }
}

void lod_pass_revisit_affected(lod_pass *pass)
{
    const lod_step *step = pass->step;
    for (size_t at = 0, saved = pass->scratch->visits.count; at < saved; at++) {
        pass->step->failed |=
            !lod_scratch_push(&pass->scratch->candidates, pass->scratch->visits.at[at].slot);
        lod_meter_spend(pass->meter, CANDIDATE_WORK);
    }
    const lod_past *past = lod_step_past(step);
    for (size_t at = 0; past != NULL && at < past->slots.count; at++) {
        lod_pass_revisit(pass, past->slots.at[at]);
    }
    revisit_candidates(pass);
    if (pass->is_full) {
        lod_pass_revisit_all(pass);
    } else {
        lod_finder finder = {pass};
        if (pass->scene->edited_at > step->seen) {
            lod_find_edited(&finder);
        }
        if (lod_step_has_new_overrides(step)) {
            lod_find_overridden(&finder, true);
        }
    }
    propagate_to_children(pass);
}

/* Gives the new bindings their entries in the index. It comes last, so that an edit that is refused
 * does not disturb the index. */
#include "index/load.h"
#include "scene/bindings.h"
#include "scene/plan.h"

enum {
    WORTH_LOADING = 256, /* roots */
    DRAFT_WORK = 20,
    TARGET_WORK = 60,
    ENDLESS_OCTAVE = INT8_MAX + 2, /* more than one above any target's */
};

/* `draft` may be NULL. */
static lod_transform transform_of(const lod_plan *plan, uint32_t slot, const lod_root_draft *draft)
{
    return draft == NULL || draft->source == LOD_NIL
               ? lod_transforms_get(&plan->scene->transforms, slot)
               : lod_plan_source(plan, draft->source)->transform;
}

/* The octave of the distance within which a root's parent shows it. */
static int shown_octave(const lod_plan *plan, lod_root_state child)
{
    const lod_scene *scene = plan->scene;
    if (child.parent == LOD_NIL) {
        return ENDLESS_OCTAVE;
    }
    const lod_root_draft *draft = lod_plan_draft_at(plan, scene->roots.at[child.parent].node);
    const lod_record *parent = draft == NULL ? &scene->roots.at[child.parent] : &draft->next;
    size_t item_count = lod_kind_get(&scene->kinds, parent->state.kind)->item_count;
    lod_transform transform = transform_of(plan, child.parent, draft);
    int octave = parent->bindings == LOD_NIL ? ENDLESS_OCTAVE : INT8_MIN;
    LOD_EACH_BINDING (handle, scene, parent->bindings) {
        const lod_rule *rule = lod_scene_rule(scene, handle);
        lod_target target;
        lod_plan_spend(plan, TARGET_WORK);
        bool hides = rule->vanish_level > 0 ||
                     (child.item + 1U < item_count && (float)child.item < rule->resting_level);
        /* With only one more item, a target reaches as far as this one's threshold. */
        if (!hides || !lod_target_init(&target, rule, child.item + 2U, true, &transform)) {
            return ENDLESS_OCTAVE;
        }
        octave = target.class.octave > octave ? target.class.octave : octave;
    }
    return octave;
}

static void prefetch_draft(const lod_scene *scene, const lod_root_draft *draft,
                           lod_fetch_stage stage)
{
    if (!draft->owns_bindings || draft->action == LOD_ADD) {
        return;
    }
    if (stage == LOD_FETCH_RECORD) {
        lod_prefetch(&scene->roots.at[draft->slot].bindings);
    } else {
        lod_bindings_prefetch(scene, scene->roots.at[draft->slot].bindings, stage);
    }
}

lod_status lod_plan_index(lod_plan *plan, lod_error *error)
{
    lod_scene *scene = plan->scene;
    bool whole = lod_array_reserve(&scene->history.versions, plan->drafts.count);
    if (plan->drafts.count >= WORTH_LOADING && !scene->index.is_loading) {
        lod_index_begin_load(&scene->index);
        plan->ends_load = true;
    }
    lod_insertions waiting;
    waiting.count = 0;
    lod_root_state sibling = {.parent = LOD_NIL};
    int octave = ENDLESS_OCTAVE;
    for (size_t at = 0; whole && at < plan->drafts.count; at++) {
        lod_root_draft *draft = &plan->drafts.at[at];
        LOD_EACH_FETCH (stage, ahead, at, plan->drafts.count) {
            prefetch_draft(scene, &plan->drafts.at[ahead], (lod_fetch_stage)stage);
        }
        lod_plan_spend(plan, DRAFT_WORK);
        if (lod_plan_check_memory(plan, at, error)) {
            return error->status;
        }
        if (!draft->owns_bindings) {
            continue;
        }
        if (draft->next.state.parent != sibling.parent || draft->next.state.item != sibling.item) {
            sibling = draft->next.state;
            octave = shown_octave(plan, sibling);
        }
        lod_transform transform = transform_of(plan, draft->slot, draft);
        draft->takes_over = draft->action != LOD_ADD &&
                            lod_bindings_plan_takeover(scene, scene->roots.at[draft->slot].bindings,
                                                       &draft->next, &transform, octave);
        whole = draft->takes_over ||
                lod_bindings_index(scene, &waiting, draft->slot, &draft->next, &transform, octave);
    }
    return whole && lod_insertions_flush(scene, &waiting) ? LOD_OK : lod_fail_memory(error);
}

/* The order in which an edit is checked and planned. */
#include "scene/plan.h"

enum {
    CHECK_EVERY = 64,
    LOOK_AHEAD = 8, /* nodes */
};

bool lod_plan_reserve(lod_plan *plan, size_t more)
{
    return lod_scratch_reserve(&plan->drafts, more) &&
           lod_table_reserve_metered(&plan->draft_of, more, &plan->scene->meter);
}

lod_root_draft *lod_plan_draft(lod_plan *plan, uint32_t slot, lod_action action)
{
    lod_plan_spend(plan, 60);
    if (!lod_plan_reserve(plan, 1)) {
        return NULL;
    }
    const lod_record *root = &plan->scene->roots.at[slot];
    uint32_t removal = action == LOD_ADD ? lod_table_get(&plan->draft_of, root->node) : LOD_NIL;
    if (removal != LOD_NIL) {
        lod_table_remove(&plan->draft_of, lod_hash_handle(root->node), removal);
    }
    /* Large edits mostly take the nodes in order. */
    lod_table_prefetch(&plan->draft_of, lod_hash_handle(root->node + LOOK_AHEAD));
    lod_table_insert(&plan->draft_of, lod_hash_handle(root->node), (uint32_t)plan->drafts.count);
    lod_root_draft *draft = &plan->drafts.at[plan->drafts.count++];
    *draft = (lod_root_draft){*root, slot, LOD_NIL, action};
    return draft;
}

lod_status lod_plan_check_memory(const lod_plan *plan, size_t at, lod_error *error)
{
    if (at % CHECK_EVERY != CHECK_EVERY - 1 ||
        lod_scene_memory(plan->scene) <= plan->memory_limit) {
        return LOD_OK;
    }
    lod_fail(error, LOD_LIMIT, "the scene would pass the %zu bytes of memory that are left for it",
             plan->scene->memory_limit);
    error->limit = "memory";
    return LOD_LIMIT;
}

static lod_status plan_meta(lod_plan *plan, lod_error *error)
{
    const lod_text *meta = plan->edit->meta;
    plan->has_meta = meta != NULL && !lod_text_equal(*meta, lod_scene_meta(plan->scene));
    if (plan->has_meta && meta->size > 0) {
        if (!lod_array_reserve(&plan->meta, meta->size)) {
            return lod_fail_memory(error);
        }
        memcpy(plan->meta.at, meta->data, meta->size);
        plan->meta.count = meta->size;
    }
    return LOD_OK;
}

static bool changes_nothing(const lod_plan *plan)
{
    const lod_scene *scene = plan->scene;
    bool empty = !plan->has_meta && !plan->changes_assets;
    for (size_t at = 0; empty && at < plan->drafts.count; at++) {
        empty = plan->drafts.at[at].action == LOD_LEAVE;
        lod_plan_spend(plan, 5);
    }
    for (size_t at = 0; empty && at < plan->names.count; at++) {
        const lod_name *name = lod_pool_note(&scene->names, plan->names.at[at]);
        empty = name->rule == name->next_rule;
        lod_plan_spend(plan, 20);
    }
    for (size_t at = 0; empty && at < plan->overrides.count; at++) {
        const lod_scene_override *override =
            lod_pool_note(&scene->overrides, plan->overrides.at[at]);
        empty = lod_setting_equal(override->now, override->next);
        lod_plan_spend(plan, 20);
    }
    return empty;
}

lod_status lod_scene_prepare(lod_scene *scene, const lod_edit *edit, lod_plan **plan,
                             lod_error *error)
{
    if (scene->is_busy) {
        return lod_fail(error, LOD_CONFLICT, "another edit of the scene is under way");
    }
    lod_plan *made = lod_malloc(sizeof *made);
    if (made == NULL) {
        return lod_fail_memory(error);
    }
    *made = (lod_plan){
        .scene = scene,
        .edit = edit,
        .root_count = scene->root_count,
        .name_count = scene->name_count,
        .asset_count = scene->asset_count,
        .override_count = scene->override_count,
    };
    size_t used = lod_scene_memory(scene);
    made->memory_limit = used > scene->memory_limit ? used : scene->memory_limit;
    scene->is_busy = true;
    lod_index_begin(&scene->index);
    lod_meter_start(&scene->meter, true);

    if (lod_plan_removals(made, error) || lod_plan_names(made, error) ||
        lod_plan_assets(made, error) || lod_plan_overrides(made, error) ||
        lod_plan_roots(made, error) || lod_plan_patches(made, error) ||
        lod_plan_asset_users(made, error) || lod_plan_name_users(made, error) ||
        lod_plan_hierarchy(made, error) || plan_meta(made, error) || lod_plan_index(made, error)) {
        lod_plan_discard(made);
        return error->status;
    }
    made->is_empty = changes_nothing(made);
    made->edit = NULL;
    *plan = made;
    return LOD_OK;
}

lod_status lod_scene_edit(lod_scene *scene, const lod_edit *edit, lod_error *error)
{
    lod_plan *plan = NULL;
    lod_status status = lod_scene_prepare(scene, edit, &plan, error);
    if (plan != NULL) {
        lod_plan_commit(plan, NULL);
    }
    return status;
}

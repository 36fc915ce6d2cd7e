/* Plans an edit's assets, and the roots that change with them. */
#include "scene/bindings.h"
#include "scene/check.h"
#include "scene/levels.h"
#include "scene/plan.h"

/* The asset's entry, with a reference for the plan. NULL if memory ran out. */
static lod_asset *enter(lod_plan *plan, lod_text name)
{
    lod_pool *assets = &plan->scene->assets;
    bool known = lod_pool_find(assets, name) != LOD_NIL;
    uint32_t handle = lod_array_reserve(&plan->assets, 1) ? lod_pool_intern(assets, name) : LOD_NIL;
    if (handle == LOD_NIL) {
        return NULL;
    }
    lod_asset *asset = lod_pool_note(assets, handle);
    if (!known) {
        asset->now = asset->next = LOD_NO_LEVELS;
    }
    if (asset->planned) {
        lod_pool_release(assets, handle);
    } else {
        plan->assets.at[plan->assets.count++] = handle;
    }
    asset->planned = true;
    return asset;
}

/* Takes over `levels`, unless they are the same as those in force. */
static void set_next(lod_plan *plan, lod_asset *asset, lod_levels levels, bool changes)
{
    plan->asset_count += (size_t)(levels.kind != LOD_NIL) - (asset->next.kind != LOD_NIL);
    lod_levels_release(plan->scene, asset->changes ? asset->next : LOD_NO_LEVELS);
    asset->next = levels;
    asset->changes = changes;
}

static lod_status define(lod_plan *plan, lod_asset *asset, const lod_root *given,
                         lod_models *models, lod_error *error)
{
    lod_scene *scene = plan->scene;
    if (lod_check_levels(given, &scene->limits, &scene->meter, error) ||
        lod_models_of_root(scene, given, models, error)) {
        return error->status;
    }
    lod_root shared = *given;
    shared.data = (lod_text){0};
    lod_kind_parts parts = {given->item_count, given->default_index, given->costs};
    lod_levels made = {lod_kind_intern(&scene->kinds, &parts, LOD_NIL, &plan->scratch), LOD_NIL,
                       LOD_NIL};
    bool is_whole =
        made.kind != LOD_NIL &&
        lod_extras_intern(&scene->extras, &shared, LOD_NIL, 0, &plan->scratch, &made.extras) &&
        lod_bindings_create(scene, models->at, models->count, &made.bindings);
    bool is_same = made.kind == asset->now.kind && made.extras == asset->now.extras &&
                   lod_models_match(scene, models, asset->now.bindings);
    if (!is_whole || is_same) {
        lod_levels_release(scene, made);
    }
    if (!is_whole) {
        return lod_fail_memory(error);
    }
    set_next(plan, asset, is_same ? asset->now : made, !is_same);
    return LOD_OK;
}

static lod_status plan_asset(lod_plan *plan, const lod_named_asset *named, lod_error *error)
{
    if (named->name.size == 0) {
        return lod_fail(error, LOD_BAD_REQUEST, "an asset's name must not be empty");
    }
    if (lod_check_limit(named->name.size, LOD_LIMIT_OF(plan->scene->limits, path_size), "bytes", "",
                        error)) {
        return error->status;
    }
    lod_asset *asset = enter(plan, named->name);
    if (asset == NULL) {
        return lod_fail_memory(error);
    }
    if (named->asset == NULL) {
        set_next(plan, asset, LOD_NO_LEVELS, asset->now.kind != LOD_NIL);
        return LOD_OK;
    }
    lod_models models;
    models.count = 0;
    lod_status status = define(plan, asset, named->asset, &models, error);
    lod_models_release(plan->scene, &models);
    return status;
}

static bool is_removed(const lod_scene *scene, uint32_t name)
{
    return name != LOD_NIL &&
           ((const lod_name *)lod_pool_note(&scene->names, name))->next_rule == LOD_NIL;
}

static lod_status check_removed_heuristics(const lod_plan *plan, lod_error *error)
{
    const lod_scene *scene = plan->scene;
    size_t at = 0;
    while (at < plan->names.count && !is_removed(scene, plan->names.at[at])) {
        at++;
    }
    if (at == plan->names.count) {
        return LOD_OK;
    }
    LOD_POOL_EACH (handle, &scene->assets) {
        const lod_asset *asset = lod_pool_note(&scene->assets, handle);
        LOD_EACH_BINDING (binding, scene, asset->next.bindings) {
            uint32_t name = lod_scene_name_of(scene, binding);
            lod_plan_spend(plan, 20);
            if (is_removed(scene, name)) {
                lod_fail(error, LOD_CONFLICT, "cannot be removed while the asset \"%s\" uses it",
                         lod_quote(lod_pool_text(&scene->assets, handle)).text);
                return lod_error_within(error, "heuristics.%s",
                                        lod_quote(lod_pool_text(&scene->names, name)).text);
            }
        }
    }
    return LOD_OK;
}

lod_status lod_plan_assets(lod_plan *plan, lod_error *error)
{
    const lod_scene *scene = plan->scene;
    for (size_t at = 0; at < plan->edit->asset_count; at++) {
        const lod_named_asset *named = &plan->edit->assets[at];
        lod_plan_spend(plan, 400);
        if (lod_plan_check_memory(plan, at, error) || plan_asset(plan, named, error)) {
            return lod_error_within(error, "assets.%s", lod_quote(named->name).text);
        }
    }
    for (size_t at = 0; at < plan->assets.count; at++) {
        const lod_asset *asset = lod_pool_note(&scene->assets, plan->assets.at[at]);
        lod_plan_spend(plan, 20);
        plan->changes_assets |= asset->changes;
        plan->redefines_assets |= asset->changes && asset->now.kind != LOD_NIL;
    }
    if (check_removed_heuristics(plan, error)) {
        return error->status;
    }
    return lod_check_growth(scene->asset_count, plan->asset_count,
                            LOD_LIMIT_OF(scene->limits, named_heuristics), "assets", error);
}

static lod_status follow_asset(lod_plan *plan, uint32_t slot, const lod_asset *asset,
                               lod_root_draft *draft, lod_error *error)
{
    lod_scene *scene = plan->scene;
    if (asset->next.kind == LOD_NIL) {
        uint32_t handle = lod_extras_get(&scene->extras, scene->roots.at[slot].extras).asset;
        lod_fail(error, LOD_CONFLICT, "cannot be removed while \"%s\" uses it",
                 lod_quote(lod_scene_path(scene, slot)).text);
        return lod_error_within(error, "assets.%s",
                                lod_quote(lod_pool_text(&scene->assets, handle)).text);
    }
    if (draft == NULL && (draft = lod_plan_draft(plan, slot, LOD_ADJUST)) == NULL) {
        return lod_fail_memory(error);
    }
    draft->action = LOD_ADJUST;
    draft->owns_bindings = true;
    lod_models models;
    models.count = 0;
    lod_models_of_asset(scene, asset, &models);
    lod_models_renew(&models);
    bool is_whole = lod_bindings_create(scene, models.at, models.count, &draft->next.bindings);
    lod_models_release(scene, &models);
    return is_whole ? LOD_OK : lod_fail_memory(error);
}

lod_status lod_plan_asset_users(lod_plan *plan, lod_error *error)
{
    const lod_scene *scene = plan->scene;
    /* As for named heuristics, a rare pass is cheaper than keeping lists of users. */
    size_t count = plan->redefines_assets ? scene->roots.count : 0;
    for (uint32_t slot = 0; slot < count; slot++) {
        const lod_record *root = &scene->roots.at[slot];
        lod_plan_spend(plan, 15);
        const lod_asset *asset =
            root->state.kind == LOD_NIL ? NULL : lod_asset_of(scene, root->extras);
        if (asset == NULL || !asset->changes) {
            continue;
        }
        lod_root_draft *draft = lod_plan_draft_at(plan, root->node);
        if ((draft == NULL || draft->action == LOD_LEAVE) &&
            (lod_plan_check_memory(plan, plan->drafts.count, error) ||
             follow_asset(plan, slot, asset, draft, error))) {
            return error->status;
        }
    }
    return LOD_OK;
}

#include "scene/levels.h"

static lod_status model_of_use(lod_scene *scene, const lod_heuristic_use *use, lod_model *model,
                               lod_error *error)
{
    model->birth = 0;
    if (use->in_place != NULL) {
        return lod_rules_intern(&scene->rules, use->in_place, &scene->limits, &model->rule, error);
    }
    lod_meter_spend(&scene->meter, 30 + use->name.size / 8);
    uint32_t handle = lod_pool_find(&scene->names, use->name);
    const lod_name *name = handle == LOD_NIL ? NULL : lod_pool_note(&scene->names, handle);
    if (name == NULL || (name->rule == LOD_NIL && name->next_rule == LOD_NIL)) {
        return lod_fail(error, LOD_BAD_REQUEST, "no heuristic named \"%s\"",
                        lod_quote(use->name).text);
    }
    if (name->next_rule == LOD_NIL) {
        return lod_fail(error, LOD_CONFLICT, "this edit removes the heuristic \"%s\"",
                        lod_quote(use->name).text);
    }
    model->rule = name->next_rule;
    lod_rules_retain(&scene->rules, model->rule);
    return LOD_OK;
}

lod_status lod_models_of_root(lod_scene *scene, const lod_root *root, lod_models *models,
                              lod_error *error)
{
    for (size_t at = 0; at < root->heuristic_count; at++, models->count++) {
        if (model_of_use(scene, &root->heuristics[at], &models->at[at], error)) {
            return lod_error_within(error, "heuristics[%zu]", at);
        }
    }
    return LOD_OK;
}

void lod_models_of_asset(lod_scene *scene, const lod_asset *asset, lod_models *models)
{
    LOD_EACH_BINDING (handle, scene, asset->next.bindings) {
        uint32_t rule = lod_next_rule(scene, handle);
        models->at[models->count++] = (lod_model){rule, 0};
        lod_rules_retain(&scene->rules, rule);
    }
}

void lod_models_release(lod_scene *scene, const lod_models *models)
{
    for (size_t at = 0; at < models->count; at++) {
        lod_rules_release(&scene->rules, models->at[at].rule);
    }
}

bool lod_models_match(const lod_scene *scene, const lod_models *models, uint32_t list)
{
    size_t at = 0;
    LOD_EACH_BINDING (handle, scene, list) {
        if (at == models->count || lod_next_rule(scene, handle) != models->at[at].rule) {
            return false;
        }
        at++;
    }
    return at == models->count;
}

void lod_models_renew(lod_models *models)
{
    for (size_t at = 0; at < models->count; at++) {
        models->at[at].birth = LOD_UNBORN;
    }
}

void lod_levels_release(lod_scene *scene, lod_levels levels)
{
    lod_pool_release(&scene->kinds, levels.kind);
    lod_pool_release(&scene->extras, levels.extras);
    lod_bindings_destroy(scene, levels.bindings);
}

#include "scene/levels.h"

#include "scene/bindings.h"

static lod_status model_of_use(lod_scene *scene, const lod_heuristic_use *use, lod_binding *model,
                               lod_error *error)
{
    *model = (lod_binding){.name = LOD_NIL};
    if (use->in_place != NULL) {
        return lod_rules_intern(&scene->rules, use->in_place, &scene->limits, &model->rule, error);
    }
    lod_meter_spend(&scene->meter, 30 + use->name.size / 8);
    model->name = lod_pool_find(&scene->names, use->name);
    const lod_name *name =
        model->name == LOD_NIL ? NULL : lod_pool_note(&scene->names, model->name);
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
        lod_binding *model = &models->at[models->count++];
        *model = scene->bindings.at[handle];
        if (model->name != LOD_NIL) {
            model->rule = ((const lod_name *)lod_pool_note(&scene->names, model->name))->next_rule;
        }
        lod_rules_retain(&scene->rules, model->rule);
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
        const lod_binding *binding = &scene->bindings.at[handle];
        if (at == models->count || binding->name != models->at[at].name ||
            (binding->name == LOD_NIL && binding->rule != models->at[at].rule)) {
            return false;
        }
        at++;
    }
    return at == models->count;
}

bool lod_models_bind(lod_scene *scene, lod_models *models, uint32_t slot, uint32_t *list)
{
    for (size_t at = 0; at < models->count; at++) {
        models->at[at].slot = slot;
    }
    return lod_bindings_create(scene, models->at, models->count, list);
}

void lod_levels_release(lod_scene *scene, lod_levels levels)
{
    lod_pool_release(&scene->kinds, levels.kind);
    lod_pool_release(&scene->extras, levels.extras);
    lod_bindings_destroy(scene, levels.bindings);
}

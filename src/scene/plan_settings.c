/* Plans an edit's named heuristics and overrides. */
#include "scene/bindings.h"
#include "scene/check.h"
#include "scene/plan.h"

/* Takes over the reference to `rule`, unless it fails. */
static bool plan_name(lod_plan *plan, lod_text text, uint32_t rule)
{
    lod_scene *scene = plan->scene;
    bool known = lod_pool_find(&scene->names, text) != LOD_NIL;
    uint32_t handle =
        lod_array_reserve(&plan->names, 1) ? lod_pool_intern(&scene->names, text) : LOD_NIL;
    if (handle == LOD_NIL) {
        return false;
    }
    lod_name *name = lod_pool_note(&scene->names, handle);
    if (!known) {
        name->rule = name->next_rule = LOD_NIL;
    }
    plan->name_count += (size_t)(rule != LOD_NIL) - (name->next_rule != LOD_NIL);
    if (name->planned) {
        lod_rules_release(&scene->rules, name->next_rule);
        lod_pool_release(&scene->names, handle);
    } else {
        plan->names.at[plan->names.count++] = handle;
    }
    name->next_rule = rule;
    name->planned = true;
    return true;
}

lod_status lod_plan_names(lod_plan *plan, lod_error *error)
{
    lod_scene *scene = plan->scene;
    for (size_t at = 0; at < plan->edit->heuristic_count; at++) {
        const lod_named_heuristic *named = &plan->edit->heuristics[at];
        uint32_t rule = LOD_NIL;
        lod_plan_spend(plan, 150);
        if (lod_check_limit(named->name.size, LOD_LIMIT_OF(scene->limits, path_size), "bytes", "",
                            error) ||
            (named->heuristic != NULL &&
             lod_rules_intern(&scene->rules, named->heuristic, &scene->limits, &rule, error))) {
            return lod_error_within(error, "heuristics.%s", lod_quote(named->name).text);
        }
        if (!plan_name(plan, named->name, rule)) {
            lod_rules_release(&scene->rules, rule);
            return lod_fail_memory(error);
        }
    }
    return lod_check_growth(scene->name_count, plan->name_count,
                            LOD_LIMIT_OF(scene->limits, named_heuristics), "heuristics", error);
}

static bool changes_a_name_in_use(const lod_plan *plan)
{
    const lod_pool *names = &plan->scene->names;
    for (size_t at = 0; at < plan->names.count; at++) {
        const lod_name *name = lod_pool_note(names, plan->names.at[at]);
        lod_plan_spend(plan, 20);
        /* Its definition holds one reference, and the plan another. */
        if (name->rule != LOD_NIL && name->rule != name->next_rule &&
            names->entries.at[plan->names.at[at]].references > 2) {
            return true;
        }
    }
    return false;
}

lod_status lod_plan_rebind(lod_plan *plan, uint32_t slot, lod_root_draft *draft, lod_error *error)
{
    lod_scene *scene = plan->scene;
    lod_binding models[LOD_MAX_CHOICES];
    size_t count = 0;
    LOD_EACH_BINDING (handle, scene, scene->roots.at[slot].bindings) {
        lod_binding *model = &models[count++];
        *model = scene->bindings.at[handle];
        const lod_name *name =
            model->name == LOD_NIL ? NULL : lod_pool_note(&scene->names, model->name);
        if (name != NULL && name->next_rule == LOD_NIL) {
            lod_fail(error, LOD_CONFLICT, "cannot be removed while \"%s\" uses it",
                     lod_quote(lod_scene_path(scene, slot)).text);
            return lod_error_within(error, "heuristics.%s",
                                    lod_quote(lod_pool_text(&scene->names, model->name)).text);
        }
        if (name != NULL && name->next_rule != model->rule) {
            model->rule = name->next_rule;
            model->born = 0;
        }
    }
    if (draft == NULL && (draft = lod_plan_draft(plan, slot, LOD_ADJUST)) == NULL) {
        return lod_fail_memory(error);
    }
    draft->action = LOD_ADJUST;
    draft->owns_bindings = true;
    return lod_bindings_create(scene, models, count, &draft->next.bindings)
               ? LOD_OK
               : lod_fail_memory(error);
}

lod_status lod_plan_name_users(lod_plan *plan, lod_error *error)
{
    lod_scene *scene = plan->scene;
    /* Redefinitions are rare, and a pass over the bindings is cheaper than a list of each name's
     * users would be for all other edits. */
    size_t count = changes_a_name_in_use(plan) ? scene->bindings.count : 0;
    for (size_t at = 0; at < count; at++) {
        lod_binding binding = scene->bindings.at[at];
        lod_plan_spend(plan, 10);
        if (binding.name == LOD_NIL || binding.slot == LOD_NIL ||
            ((const lod_name *)lod_pool_note(&scene->names, binding.name))->next_rule ==
                binding.rule) {
            continue;
        }
        lod_root_draft *draft = lod_plan_draft_at(plan, scene->roots.at[binding.slot].node);
        if ((draft == NULL || draft->action == LOD_LEAVE) &&
            lod_plan_rebind(plan, binding.slot, draft, error)) {
            return error->status;
        }
    }
    return LOD_OK;
}

/* The override's entry, with a reference for the plan. NULL if memory ran out. */
static lod_scene_override *plan_override(lod_plan *plan, lod_text path)
{
    lod_scene *scene = plan->scene;
    uint32_t handle =
        lod_array_reserve(&plan->overrides, 1) ? lod_pool_intern(&scene->overrides, path) : LOD_NIL;
    if (handle == LOD_NIL) {
        return NULL;
    }
    lod_scene_override *override = lod_pool_note(&scene->overrides, handle);
    if (override->planned) {
        lod_pool_release(&scene->overrides, handle);
        return override;
    }
    if (!override->now.present) {
        override->node = lod_paths_pin(&scene->paths, path);
        if (override->node == LOD_NIL) {
            lod_pool_release(&scene->overrides, handle);
            return NULL;
        }
        scene->paths.nodes.at[override->node].has_override = true;
    }
    override->planned = true;
    plan->overrides.at[plan->overrides.count++] = handle;
    return override;
}

lod_status lod_plan_overrides(lod_plan *plan, lod_error *error)
{
    const lod_scene *scene = plan->scene;
    for (size_t at = 0; at < plan->edit->override_count; at++) {
        const lod_override *given = &plan->edit->overrides[at];
        lod_plan_spend(plan, 150 + given->path.size);
        if (lod_plan_check_memory(plan, at, error) ||
            lod_check_override(given, &scene->limits, error)) {
            return error->status;
        }
        lod_scene_override *override = plan_override(plan, given->path);
        if (override == NULL) {
            return lod_fail_memory(error);
        }
        plan->override_count += (size_t)!given->remove - override->next.present;
        override->next = lod_setting_of(given);
    }
    return lod_check_growth(scene->override_count, plan->override_count,
                            LOD_LIMIT_OF(scene->limits, overrides), "overrides", error);
}

/* Plans an edit's named heuristics and overrides. */
#include "scene/check.h"
#include "scene/levels.h"
#include "scene/plan.h"

/* `unnamed` is LOD_NIL for a removal. False if memory ran out. */
static bool plan_name(lod_plan *plan, lod_text text, uint32_t unnamed)
{
    lod_scene *scene = plan->scene;
    bool known = lod_pool_find(&scene->names, text) != LOD_NIL;
    uint32_t handle =
        lod_array_reserve(&plan->names, 1) && lod_array_reserve(&scene->rules.slots, 1)
            ? lod_pool_intern(&scene->names, text)
            : LOD_NIL;
    if (handle == LOD_NIL) {
        return false;
    }
    lod_name *name = lod_pool_note(&scene->names, handle);
    if (!known) {
        name->rule = name->next_rule = LOD_NIL;
    }
    uint32_t rule = LOD_NIL;
    if (name->rule != LOD_NIL && scene->rules.slots.at[name->rule].unnamed == unnamed) {
        rule = name->rule;
        lod_rules_retain(&scene->rules, rule);
    } else if (unnamed != LOD_NIL) {
        rule = lod_rules_name(&scene->rules, unnamed, handle);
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
        bool is_planned = plan_name(plan, named->name, rule);
        lod_rules_release(&scene->rules, rule);
        if (!is_planned) {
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
        /* Its definition holds one reference. */
        if (name->rule != LOD_NIL && name->rule != name->next_rule &&
            plan->scene->rules.slots.at[name->rule].references > 1) {
            return true;
        }
    }
    return false;
}

lod_status lod_plan_rebind(lod_plan *plan, uint32_t slot, lod_root_draft *draft, lod_error *error)
{
    lod_scene *scene = plan->scene;
    lod_model models[LOD_MAX_CHOICES];
    size_t count = 0;
    LOD_EACH_BINDING (handle, scene, scene->roots.at[slot].bindings) {
        uint32_t rule = lod_next_rule(scene, handle);
        if (rule == LOD_NIL) {
            lod_text name = lod_pool_text(&scene->names, lod_scene_name_of(scene, handle));
            lod_fail(error, LOD_CONFLICT, "cannot be removed while \"%s\" uses it",
                     lod_quote(lod_scene_path(scene, slot)).text);
            return lod_error_within(error, "heuristics.%s", lod_quote(name).text);
        }
        bool stays = rule == scene->bindings.at[handle].rule;
        models[count++] = (lod_model){rule, stays ? lod_scene_birth(scene, handle) : LOD_UNBORN};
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

static bool has_a_changed_name(const lod_plan *plan, const lod_record *root)
{
    const lod_scene *scene = plan->scene;
    LOD_EACH_BINDING (handle, scene, root->bindings) {
        lod_plan_spend(plan, 10);
        if (lod_next_rule(scene, handle) != scene->bindings.at[handle].rule) {
            return true;
        }
    }
    return false;
}

lod_status lod_plan_name_users(lod_plan *plan, lod_error *error)
{
    lod_scene *scene = plan->scene;
    /* Redefinitions are rare, and a pass over the roots is cheaper than a list of each name's users
     * would be for all other edits. */
    size_t count = changes_a_name_in_use(plan) ? scene->roots.count : 0;
    for (uint32_t slot = 0; slot < count; slot++) {
        const lod_record *root = &scene->roots.at[slot];
        lod_plan_spend(plan, 5);
        if (root->state.kind == LOD_NIL || !has_a_changed_name(plan, root)) {
            continue;
        }
        lod_root_draft *draft = lod_plan_draft_at(plan, root->node);
        if ((draft == NULL || draft->action == LOD_LEAVE) &&
            lod_plan_rebind(plan, slot, draft, error)) {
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

/* Finds the roots that an edit affects from above, and works out every draft's parent, item,
 * override and kind. */
#include "scene/bindings.h"
#include "scene/levels.h"
#include "scene/plan.h"

enum {
    LOOK_AHEAD = 8, /* drafts whose roots are fetched early */
};

/* What has been worked out for earlier drafts, which their neighbours mostly share. */
typedef struct lookup_cache {
    lod_override_cache overrides;
    uint32_t item_node, item;
    uint32_t kind; /* of the last draft, or LOD_NIL */
} lookup_cache;

/* NULL if there is none. */
static const lod_scene_override *override_at(const lod_scene *scene, uint32_t node)
{
    const lod_pool *overrides = &scene->overrides;
    return scene->paths.nodes.at[node].has_override
               ? lod_pool_note(overrides,
                               lod_pool_find(overrides, lod_paths_text(&scene->paths, node)))
               : NULL;
}

static const lod_setting *next_setting_at(const void *context, const lod_scene *scene,
                                          uint32_t node)
{
    (void)context;
    const lod_scene_override *override = override_at(scene, node);
    return override == NULL ? NULL : &override->next;
}

/* True if the node has its own override, before or after the edit. A change further up then does
 * not reach below it, and a change of its own is handled separately. */
static bool stops_inheritance(const lod_scene *scene, uint32_t node)
{
    const lod_scene_override *override = override_at(scene, node);
    return override != NULL && (override->now.mode != LOD_OVERRIDE_INHERITED ||
                                override->next.mode != LOD_OVERRIDE_INHERITED);
}

static bool mark_for_adjusting(lod_plan *plan, uint32_t node)
{
    lod_root_draft *draft = lod_plan_draft_at(plan, node);
    uint32_t slot = plan->scene->paths.nodes.at[node].root;
    lod_plan_spend(plan, LOD_NODE_WORK);
    if (draft != NULL && draft->action == LOD_LEAVE) {
        draft->action = LOD_ADJUST;
    }
    return draft != NULL || slot == LOD_NIL || lod_plan_draft(plan, slot, LOD_ADJUST) != NULL;
}

static bool mark_children(lod_plan *plan, uint32_t top)
{
    const lod_paths *paths = &plan->scene->paths;
    for (uint32_t node = paths->nodes.at[top].child; node != LOD_NIL;
         node = lod_paths_walk(paths, top, node, lod_plan_root_at(plan, node) == LOD_NIL)) {
        if (!mark_for_adjusting(plan, node)) {
            return false;
        }
    }
    return true;
}

static bool mark_overridden(lod_plan *plan, uint32_t top)
{
    const lod_paths *paths = &plan->scene->paths;
    for (uint32_t node = top; node != LOD_NIL;) {
        lod_plan_spend(plan, paths->nodes.at[node].has_override ? 150 : 0);
        bool reached = node == top || !stops_inheritance(plan->scene, node);
        if (reached && !mark_for_adjusting(plan, node)) {
            return false;
        }
        node = lod_paths_walk(paths, top, node, reached);
    }
    return true;
}

static bool mark_affected(lod_plan *plan)
{
    const lod_scene *scene = plan->scene;
    for (size_t at = 0, count = plan->drafts.count; at < count; at++) {
        lod_root_draft draft = plan->drafts.at[at];
        lod_plan_spend(plan, 20);
        const lod_asset *asset = plan->redefines_assets && draft.action != LOD_REMOVE
                                     ? lod_asset_of(scene, draft.next.extras)
                                     : NULL;
        bool renamed = draft.next.extras != scene->roots.at[draft.slot].extras ||
                       (asset != NULL && asset->next.extras != asset->now.extras);
        if ((draft.action == LOD_ADD || renamed) && !mark_children(plan, draft.next.node)) {
            return false;
        }
    }
    for (size_t at = 0; at < plan->overrides.count; at++) {
        const lod_scene_override *override =
            lod_pool_note(&scene->overrides, plan->overrides.at[at]);
        lod_plan_spend(plan, 20);
        if (lod_setting_matters(override->now, override->next) &&
            !mark_overridden(plan, override->node)) {
            return false;
        }
    }
    return true;
}

static lod_status refuse_outside_items(const lod_plan *plan, const lod_root_draft *draft,
                                       uint32_t above, lod_text item, bool named, lod_error *error)
{
    const lod_paths *paths = &plan->scene->paths;
    lod_fail(error, LOD_BAD_REQUEST, "\"%s\" lies in \"%s\" under the root \"%s\", %s",
             lod_quote(lod_paths_text(paths, draft->next.node)).text, lod_quote(item).text,
             lod_quote(lod_paths_text(paths, above)).text,
             named ? "which has no item of that name"
                   : "which must list its items by name to hold roots");
    /* If the edit does not list the root, then it has changed the parent, or the parent's asset. */
    const lod_root_draft *parent = lod_plan_draft_at(plan, above);
    if (draft->source == LOD_NIL && parent != NULL && parent->source == LOD_NIL) {
        uint32_t asset = lod_extras_get(&plan->scene->extras, parent->next.extras).asset;
        assert(asset != LOD_NIL);
        return lod_error_within(error, "assets.%s.items",
                                lod_quote(lod_pool_text(&plan->scene->assets, asset)).text);
    }
    if (draft->source == LOD_NIL && parent != NULL) {
        return lod_plan_blame(plan, parent->source, "items", error);
    }
    return lod_plan_blame(plan, draft->source, "path", error);
}

/* Of the root that the edit leaves at a node. */
static uint32_t extras_at(const lod_plan *plan, uint32_t node)
{
    const lod_root_draft *draft = lod_plan_draft_at(plan, node);
    return draft != NULL ? draft->next.extras
                         : plan->scene->roots.at[lod_plan_root_at(plan, node)].extras;
}

/* An owner takes nested roots along when it goes, so it must not take any that were to stay. */
static lod_status check_owners(const lod_plan *plan, const lod_root_draft *draft, uint32_t above,
                               lod_error *error)
{
    const lod_scene *scene = plan->scene;
    if ((scene->owned.count == 0 && plan->edit->owner == 0) ||
        lod_extras_get(&scene->extras, draft->next.extras).owner != 0 ||
        lod_extras_get(&scene->extras, extras_at(plan, above)).owner == 0) {
        return LOD_OK;
    }
    lod_fail(error, LOD_CONFLICT,
             "\"%s\" would lie under the owned root \"%s\", and so must be owned too",
             lod_quote(lod_scene_path(scene, draft->slot)).text,
             lod_quote(lod_paths_text(&scene->paths, above)).text);
    const lod_root_draft *given = plan->edit->owner != 0 ? lod_plan_draft_at(plan, above) : draft;
    assert(given != NULL && given->source != LOD_NIL);
    return lod_plan_blame(plan, given->source, "path", error);
}

static lod_status find_parent(const lod_plan *plan, lod_root_draft *draft, lookup_cache *known,
                              lod_error *error)
{
    const lod_scene *scene = plan->scene;
    const lod_node *nodes = scene->paths.nodes.at;
    lod_root_state *state = &draft->next.state;
    uint32_t item_node = draft->next.node;
    uint32_t above = nodes[item_node].parent;
    while (above != LOD_NIL && lod_plan_root_at(plan, above) == LOD_NIL) {
        lod_plan_spend(plan, 10);
        item_node = above;
        above = nodes[above].parent;
    }
    state->parent = above == LOD_NIL ? LOD_NIL : lod_plan_root_at(plan, above);
    state->item = above == LOD_NIL ? 0 : (uint16_t)known->item;
    if (above != LOD_NIL && check_owners(plan, draft, above, error)) {
        return error->status;
    }
    if (above == LOD_NIL || item_node == known->item_node) {
        return LOD_OK;
    }

    uint32_t extras = extras_at(plan, above);
    const lod_asset *asset = lod_asset_of(scene, extras);
    lod_text names =
        lod_extras_get(&scene->extras, asset == NULL ? extras : asset->next.extras).names;
    lod_text name = lod_path_component_after(lod_paths_text(&scene->paths, draft->next.node),
                                             nodes[above].size);
    lod_plan_spend(plan, 2 * names.size);
    uint32_t item = lod_names_find(names, name);
    if (item == LOD_NIL) {
        return refuse_outside_items(plan, draft, above, name, names.size > 0, error);
    }
    state->item = (uint16_t)item;
    known->item_node = item_node;
    known->item = item;
    return LOD_OK;
}

static bool find_kind(lod_plan *plan, lod_root_draft *draft, lookup_cache *known)
{
    lod_scene *scene = plan->scene;
    const lod_rule *rules[LOD_MAX_CHOICES];
    lod_kind_parts parts = {
        .override = lod_inherit(&known->overrides, draft->next.node),
        .nested = draft->next.state.parent != LOD_NIL,
        .rules = rules,
    };
    const lod_asset *asset = lod_asset_of(scene, draft->next.extras);
    if (asset == NULL && draft->source != LOD_NIL) {
        const lod_root *root = lod_plan_source(plan, draft->source);
        parts.item_count = root->item_count;
        parts.default_index = root->default_index;
        parts.costs = root->costs;
    } else {
        const lod_kind *kind =
            lod_kind_get(&scene->kinds, asset == NULL ? draft->next.state.kind : asset->next.kind);
        parts.item_count = kind->item_count;
        parts.default_index = kind->default_index;
        parts.costs = lod_kind_costs(kind);
    }
    LOD_EACH_BINDING (handle, scene, draft->next.bindings) {
        rules[parts.rule_count++] = lod_scene_rule(scene, handle);
    }
    known->kind = lod_kind_intern(&scene->kinds, &parts, known->kind, &plan->scratch);
    draft->next.state.kind = known->kind;
    draft->owns_kind = true;
    return draft->next.state.kind != LOD_NIL;
}

/* True if it comes into another root or out of one, and its targets' class depends on that. */
static bool changes_class(const lod_scene *scene, const lod_root_draft *draft)
{
    bool was_nested = scene->roots.at[draft->slot].state.parent != LOD_NIL;
    if (draft->owns_bindings || was_nested == (draft->next.state.parent != LOD_NIL)) {
        return false;
    }
    LOD_EACH_BINDING (handle, scene, draft->next.bindings) {
        if (lod_rule_needs_view(lod_scene_rule(scene, handle))) {
            return true;
        }
    }
    return false;
}

static void prefetch_draft(const lod_scene *scene, const lod_root_draft *draft)
{
    lod_prefetch(&scene->roots.at[draft->slot]);
    lod_prefetch_bytes(&scene->paths.nodes.at[draft->next.node], sizeof(lod_node));
    lod_prefetch(draft->next.bindings == LOD_NIL ? NULL
                                                 : &scene->bindings.at[draft->next.bindings]);
}

lod_status lod_plan_hierarchy(lod_plan *plan, lod_error *error)
{
    if (!mark_affected(plan)) {
        return lod_fail_memory(error);
    }
    lookup_cache known = {
        {plan->scene, next_setting_at, NULL, &plan->scene->meter}, LOD_NIL, 0, LOD_NIL};
    for (size_t at = 0; at < plan->drafts.count; at++) {
        lod_root_draft *draft = &plan->drafts.at[at];
        lod_plan_spend(plan, 10);
        if (at + LOOK_AHEAD < plan->drafts.count) {
            prefetch_draft(plan->scene, &draft[LOOK_AHEAD]);
        }
        if (draft->action == LOD_REMOVE || draft->action == LOD_LEAVE) {
            continue;
        }
        if (lod_plan_check_memory(plan, at, error) || find_parent(plan, draft, &known, error) ||
            (changes_class(plan->scene, draft) &&
             lod_plan_rebind(plan, draft->slot, draft, error))) {
            return error->status;
        }
        if (!find_kind(plan, draft, &known)) {
            return lod_fail_memory(error);
        }
        lod_root_state was = plan->scene->roots.at[draft->slot].state;
        lod_root_state now = draft->next.state;
        if (!draft->owns_bindings && was.kind == now.kind && was.parent == now.parent &&
            was.item == now.item) {
            draft->action = LOD_LEAVE;
        }
    }
    return LOD_OK;
}

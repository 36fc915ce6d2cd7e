/* Commits or discards a plan. Nothing here can fail: what needs memory is put off if there is none.
 */
#include "index/load.h"
#include "scene/bindings.h"
#include "scene/census.h"
#include "scene/levels.h"
#include "scene/plan.h"

bool lod_plan_is_empty(const lod_plan *plan)
{
    return plan->is_empty;
}

/* A defined name, asset or override holds one reference to itself, and the plan holds another. One
 * is left if it stays defined, and none otherwise. */
static void release_entry(lod_pool *pool, uint32_t handle, bool was_defined, bool is_defined)
{
    if (was_defined) {
        lod_pool_release(pool, handle);
    }
    if (!is_defined) {
        lod_pool_release(pool, handle);
    }
}

static void finish_name(lod_scene *scene, uint32_t handle, bool commit)
{
    lod_name *name = lod_pool_note(&scene->names, handle);
    bool was_defined = name->rule != LOD_NIL;
    uint32_t kept = commit ? name->next_rule : name->rule;
    lod_rules_release(&scene->rules, commit ? name->rule : name->next_rule);
    if (kept != name->rule) {
        name->defined_at = scene->defined_at = scene->index.now;
    }
    *name = (lod_name){kept, kept, .defined_at = name->defined_at};
    release_entry(&scene->names, handle, was_defined, kept != LOD_NIL);
}

static void finish_asset(lod_scene *scene, uint32_t handle, bool commit)
{
    lod_asset *asset = lod_pool_note(&scene->assets, handle);
    bool was_defined = asset->now.kind != LOD_NIL;
    lod_levels kept = commit ? asset->next : asset->now;
    if (asset->changes) {
        lod_levels_release(scene, commit ? asset->now : asset->next);
    }
    if (commit && asset->changes) {
        asset->defined_at = scene->defined_at = scene->index.now;
    }
    *asset = (lod_asset){kept, kept, .defined_at = asset->defined_at};
    release_entry(&scene->assets, handle, was_defined, kept.kind != LOD_NIL);
}

static void finish_override(lod_scene *scene, uint32_t handle, bool commit)
{
    lod_scene_override *override = lod_pool_note(&scene->overrides, handle);
    bool was_present = override->now.present;
    lod_setting kept = commit ? override->next : override->now;
    *override = (lod_scene_override){kept, kept, override->node, false};
    if (!kept.present) {
        scene->paths.nodes.at[override->node].has_override = false;
        lod_paths_unpin(&scene->paths, override->node);
    }
    release_entry(&scene->overrides, handle, was_present, kept.present);
}

static void forget_id(lod_scene *scene, uint32_t slot)
{
    if (scene->roots.at[slot].state.has_id) {
        uint32_t hash = lod_hash_id(scene->roots.at[slot].id);
        lod_table_remove(&scene->ids.parts[lod_shard_of(hash)], hash, slot);
    }
}

static void destroy_live_bindings(lod_scene *scene, uint32_t list)
{
    LOD_EACH_BINDING (handle, scene, list) {
        lod_rules_domain(&scene->rules, scene->bindings.at[handle].rule)->live_bindings--;
    }
    lod_bindings_destroy(scene, list);
}

static void remove_root(lod_scene *scene, uint32_t slot)
{
    lod_record *root = &scene->roots.at[slot];
    lod_root_state old = root->state;
    forget_id(scene, slot);
    lod_owned_set(&scene->owned, slot, false);
    destroy_live_bindings(scene, root->bindings);
    lod_pool_release(&scene->extras, root->extras);
    lod_transforms_clear(&scene->transforms, slot);
    lod_census_leave(scene, slot);
    scene->paths.nodes.at[root->node].root = LOD_NIL;
    root->state.kind = root->bindings = root->extras = LOD_NIL;
    lod_history_record(scene, slot, old);
}

static void install_root(lod_scene *scene, const lod_root_draft *draft)
{
    lod_record *root = &scene->roots.at[draft->slot];
    lod_node *node = &scene->paths.nodes.at[root->node];
    lod_root_state old = root->state;
    if (draft->owns_bindings) {
        if (draft->takes_over) {
            lod_bindings_take_over(scene, root->bindings, draft->slot, &draft->next);
        }
        destroy_live_bindings(scene, root->bindings);
        root->bindings = draft->next.bindings;
        LOD_EACH_BINDING (handle, scene, root->bindings) {
            if (lod_scene_birth(scene, handle) == LOD_UNBORN) {
                scene->births.at[handle] = scene->index.now;
            }
            lod_rules_domain(&scene->rules, scene->bindings.at[handle].rule)->live_bindings++;
        }
    }
    if (draft->owns_extras) {
        lod_pool_release(&scene->extras, root->extras);
        root->extras = draft->next.extras;
        lod_owned_set(&scene->owned, draft->slot,
                      lod_extras_get(&scene->extras, root->extras).owner != 0);
    }
    if (old.kind != LOD_NIL) {
        lod_census_leave(scene, draft->slot);
    }
    root->state = draft->next.state;
    root->state.children = node->child == LOD_NIL ? 0 : old.children;
    node->root = draft->slot;
    lod_census_join(scene, draft->slot);
    lod_history_record(scene, draft->slot, old);
    lod_bindings_publish(scene, draft->slot);
}

static void commit_draft(lod_scene *scene, const lod_root_draft *draft,
                         const lod_listener *listener)
{
    if (draft->action == LOD_REMOVE) {
        if (listener->removed != NULL) {
            listener->removed(listener->context, lod_scene_key(scene, draft->slot));
        }
        remove_root(scene, draft->slot);
    } else if (draft->action != LOD_LEAVE) {
        install_root(scene, draft);
        if (draft->action == LOD_REPLACE) {
            *lod_touch(&scene->touches, draft->slot) =
                (lod_root_stamps){(uint32_t)scene->index.now};
        }
        if (draft->action != LOD_ADJUST && listener->changed != NULL) {
            listener->changed(listener->context, lod_scene_key(scene, draft->slot));
        }
    } else if (draft->owns_kind) {
        lod_pool_release(&scene->kinds, draft->next.state.kind);
    }
}

static void prefetch_draft(const lod_scene *scene, const lod_root_draft *draft,
                           lod_fetch_stage stage)
{
    bool is_published = draft->action != LOD_REMOVE && draft->action != LOD_LEAVE;
    if (is_published && stage == LOD_FETCH_LEAF) {
        lod_index_prefetch(&scene->index, draft->next.bindings);
    } else if (is_published) {
        lod_bindings_prefetch(scene, draft->next.bindings, stage);
    }
    if (draft->action == LOD_ADD || draft->action == LOD_LEAVE) {
        return;
    }
    const lod_record *root = &scene->roots.at[draft->slot];
    const lod_peers *peers = &scene->peers.at[draft->slot];
    if (stage == LOD_FETCH_RECORD) {
        lod_prefetch_bytes(root, sizeof *root);
        lod_prefetch(peers);
        lod_prefetch_bytes(&scene->paths.nodes.at[draft->next.node], sizeof(lod_node));
        return;
    }
    if (stage == LOD_FETCH_BINDING) {
        lod_prefetch(peers->previous == LOD_NIL ? NULL : &scene->peers.at[peers->previous]);
        lod_prefetch(peers->next == LOD_NIL ? NULL : &scene->peers.at[peers->next]);
    }
    if (draft->action == LOD_REMOVE || draft->owns_bindings) {
        lod_bindings_prefetch(scene, root->bindings, stage);
    }
}

static void discard_draft(lod_scene *scene, const lod_root_draft *draft)
{
    if (draft->owns_kind) {
        lod_pool_release(&scene->kinds, draft->next.state.kind);
    }
    if (draft->owns_bindings) {
        lod_bindings_destroy(scene, draft->next.bindings);
    }
    if (draft->owns_extras) {
        lod_pool_release(&scene->extras, draft->next.extras);
    }
    if (draft->action == LOD_ADD) {
        forget_id(scene, draft->slot);
        lod_transforms_clear(&scene->transforms, draft->slot);
        lod_paths_unpin(&scene->paths, draft->next.node);
        lod_slots_give(&scene->roots, draft->slot);
    }
}

static void mark_parent(lod_scene *scene, const lod_root_draft *draft)
{
    uint32_t parent = draft->next.state.parent;
    if (draft->action == LOD_REMOVE || parent == LOD_NIL) {
        return;
    }
    lod_root_state *state = &scene->roots.at[parent].state;
    uint8_t before = state->children;
    uint8_t bit =
        lod_item_bit(draft->next.state.item, lod_kind_get(&scene->kinds, state->kind)->item_count);
    if (!(before & bit)) {
        lod_census_leave(scene, parent);
        state->children |= bit;
        lod_census_join(scene, parent);
    }
    if (before == 0) {
        lod_bindings_publish(scene, parent);
    }
}

static void begin_finishing(const lod_plan *plan, bool commit)
{
    assert(plan->scene->is_busy);
    lod_meter_start(&plan->scene->meter, !commit);
    lod_index_continue(&plan->scene->index);
    for (size_t at = 0; at < plan->placements.count; at++) {
        (commit ? lod_placement_apply : lod_placement_drop)(&plan->scene->transforms,
                                                            &plan->placements.at[at]);
        lod_plan_spend(plan, 50);
    }
}

static void end_finishing(lod_plan *plan, bool commit)
{
    lod_scene *scene = plan->scene;
    for (size_t at = 0; at < plan->assets.count; at++) {
        finish_asset(scene, plan->assets.at[at], commit);
        lod_plan_spend(plan, 200);
    }
    for (size_t at = 0; at < plan->names.count; at++) {
        finish_name(scene, plan->names.at[at], commit);
        lod_plan_spend(plan, 200);
    }
    for (size_t at = 0; at < plan->overrides.count; at++) {
        finish_override(scene, plan->overrides.at[at], commit);
        lod_plan_spend(plan, 200);
    }
    /* Discarding leaves the scene readable, and so may sort only an index that it has emptied. */
    if (plan->ends_load || (commit && scene->history.reader_count > 0)) {
        lod_index_end_load(&scene->index, &scene->meter);
    }
    if (commit) {
        lod_history_prune(scene);
    }
    lod_meter *meter = &scene->meter;
    lod_array_release(&plan->scratch, meter);
    lod_array_release(&plan->meta, meter);
    lod_array_release(&plan->overrides, meter);
    lod_array_release(&plan->assets, meter);
    lod_array_release(&plan->names, meter);
    lod_array_release(&plan->placements, meter);
    lod_array_release(&plan->patched, meter);
    lod_array_release(&plan->drafts, meter);
    lod_table_release(&plan->draft_of, meter);
    lod_free(plan);
    scene->is_busy = false;
}

void lod_plan_commit(lod_plan *plan, const lod_listener *listener)
{
    static const lod_listener no_listener;
    lod_scene *scene = plan->scene;
    begin_finishing(plan, true);
    if (!plan->is_empty) {
        scene->edited_at = scene->index.now;
    }
    for (size_t at = 0; at < plan->drafts.count; at++) {
        LOD_EACH_FETCH (stage, ahead, at, plan->drafts.count) {
            prefetch_draft(scene, &plan->drafts.at[ahead], (lod_fetch_stage)stage);
        }
        commit_draft(scene, &plan->drafts.at[at], listener == NULL ? &no_listener : listener);
        lod_plan_spend(plan, 150);
        scene->edited_roots += plan->drafts.at[at].action != LOD_LEAVE;
    }
    for (size_t at = 0; at < plan->drafts.count; at++) {
        mark_parent(scene, &plan->drafts.at[at]);
        lod_plan_spend(plan, 10);
    }
    if (plan->has_meta) {
        lod_bytes old = scene->meta;
        scene->meta = plan->meta;
        plan->meta = old;
    }
    scene->root_count = plan->root_count;
    scene->name_count = plan->name_count;
    scene->asset_count = plan->asset_count;
    scene->override_count = plan->override_count;
    end_finishing(plan, true);
}

void lod_plan_discard(lod_plan *plan)
{
    begin_finishing(plan, false);
    for (size_t at = 0; at < plan->drafts.count; at++) {
        discard_draft(plan->scene, &plan->drafts.at[at]);
        lod_plan_spend(plan, 100);
    }
    end_finishing(plan, false);
}

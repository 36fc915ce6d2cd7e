/* Plans the roots that an edit adds and replaces. */
#include "scene/bindings.h"
#include "scene/check.h"
#include "scene/levels.h"
#include "scene/plan.h"

static const char *list_of(const lod_plan *plan, size_t source)
{
    return lod_plan_is_patch(plan, source) ? "update" : "roots";
}

static size_t index_of(const lod_plan *plan, size_t source)
{
    return lod_plan_is_patch(plan, source) ? source - plan->edit->root_count
                                           : plan->edit->first_root + source;
}

lod_status lod_plan_blame(const lod_plan *plan, size_t source, const char *key, lod_error *error)
{
    return lod_error_within(error, "%s[%zu].%s", list_of(plan, source), index_of(plan, source),
                            key);
}

/* A root of the edit, with its heuristics and extras looked up. It holds a reference to each. */
typedef struct resolved_root {
    const lod_root *root;
    uint32_t source;
    uint32_t extras;
    uint64_t owner;
    lod_models models;
} resolved_root;

static lod_status find_asset(const lod_scene *scene, lod_text name, uint32_t *handle,
                             lod_error *error)
{
    *handle = lod_pool_find(&scene->assets, name);
    const lod_asset *asset = *handle == LOD_NIL ? NULL : lod_pool_note(&scene->assets, *handle);
    if (asset == NULL || (asset->now.kind == LOD_NIL && asset->next.kind == LOD_NIL)) {
        return lod_fail(error, LOD_BAD_REQUEST, "no asset named \"%s\"", lod_quote(name).text);
    }
    if (asset->next.kind == LOD_NIL) {
        return lod_fail(error, LOD_CONFLICT, "this edit removes the asset \"%s\"",
                        lod_quote(name).text);
    }
    return LOD_OK;
}

static lod_status resolve(lod_plan *plan, resolved_root *entry, lod_error *error)
{
    lod_scene *scene = plan->scene;
    const lod_root *root = entry->root;
    uint32_t asset = LOD_NIL;
    if (root->asset.size == 0) {
        if (lod_models_of_root(scene, root, &entry->models, error)) {
            return error->status;
        }
    } else if (find_asset(scene, root->asset, &asset, error)) {
        return lod_error_within(error, "asset");
    } else {
        lod_models_of_asset(scene, lod_pool_note(&scene->assets, asset), &entry->models);
    }
    return lod_extras_intern(&scene->extras, root, asset, entry->owner, &plan->scratch,
                             &entry->extras)
               ? LOD_OK
               : lod_fail_memory(error);
}

static bool same_transform(const lod_transform *a, const lod_transform *b)
{
    double left[16];
    double right[16];
    lod_transform_to_matrix(a, left);
    lod_transform_to_matrix(b, right);
    size_t at = 0;
    while (at < 16 && left[at] == right[at]) {
        at++;
    }
    return at == 16;
}

static bool has_items(const lod_kind *kind, const lod_root *root)
{
    size_t costs_size = root->costs == NULL ? 0 : root->item_count * sizeof *root->costs;
    return kind->item_count == root->item_count && kind->default_index == root->default_index &&
           kind->has_costs == (costs_size > 0) &&
           (costs_size == 0 || memcmp(lod_kind_costs(kind), root->costs, costs_size) == 0);
}

/* A change of its asset does not count, since that reaches the root by another way. */
static bool is_registered(const lod_scene *scene, uint32_t slot, const resolved_root *entry)
{
    const lod_root *root = entry->root;
    const lod_record *record = &scene->roots.at[slot];
    lod_transform transform = lod_transforms_get(&scene->transforms, slot);
    return record->extras == entry->extras &&
           (root->asset.size > 0 ||
            (has_items(lod_kind_get(&scene->kinds, record->state.kind), root) &&
             lod_models_match(scene, &entry->models, record->bindings))) &&
           same_transform(&transform, &root->transform);
}

static lod_status check_id_is_free(const lod_plan *plan, uint32_t id, lod_error *error)
{
    const lod_scene *scene = plan->scene;
    lod_search search = lod_scene_search_id(scene, id);
    for (uint32_t slot; (slot = lod_search_next(&search)) != LOD_NIL;) {
        const lod_record *holder = &scene->roots.at[slot];
        if (holder->id == id && lod_plan_root_at(plan, holder->node) == slot) {
            lod_fail(error, LOD_CONFLICT, "%u is already the id of \"%s\"", id,
                     lod_quote(lod_scene_path(scene, slot)).text);
            return lod_error_within(error, "id");
        }
    }
    return LOD_OK;
}

/* The new root gets its slot now, but is not live until the commit. */
static lod_status draft_addition(lod_plan *plan, const lod_root *root, uint32_t node,
                                 lod_error *error)
{
    lod_scene *scene = plan->scene;
    if ((root->has_id && check_id_is_free(plan, root->id, error)) ||
        (plan->root_count >= scene->root_count &&
         lod_check_limit(plan->root_count + 1, LOD_LIMIT_OF(scene->limits, roots), "roots", "",
                         error))) {
        return error->status;
    }
    uint32_t hash = lod_hash_id(root->id);
    lod_table *ids = &scene->ids.parts[lod_shard_of(hash)];
    if (!lod_plan_reserve(plan, 1) || !lod_array_reserve(&scene->roots, 1) ||
        !lod_array_reserve(&scene->transforms.positions, scene->roots.count + 1) ||
        !lod_array_reserve(&scene->peers, scene->roots.count + 1) ||
        !lod_table_reserve_metered(ids, root->has_id, &scene->meter)) {
        return lod_fail_memory(error);
    }
    uint32_t slot = lod_slots_take(&scene->roots);
    scene->roots.at[slot] = (lod_record){
        .node = node,
        .state = {.kind = LOD_NIL, .parent = LOD_NIL, .has_id = root->has_id},
        .bindings = LOD_NIL,
        .history = LOD_NIL,
        .extras = LOD_NIL,
        .id = root->has_id ? root->id : lod_paths_exact_text(&scene->paths, node),
    };
    lod_paths_pin_again(&scene->paths, node);
    if (root->has_id) {
        lod_table_insert(ids, hash, slot);
    }
    lod_plan_draft(plan, slot, LOD_ADD);
    plan->root_count++;
    lod_placement placement;
    if (!lod_placement_init(&scene->transforms, slot, &root->transform, &placement,
                            &scene->meter)) {
        return lod_fail_memory(error);
    }
    lod_placement_apply(&scene->transforms, &placement);
    return LOD_OK;
}

static lod_status draft_replacement(lod_plan *plan, const resolved_root *entry, uint32_t slot,
                                    lod_error *error)
{
    const lod_root *root = entry->root;
    const lod_record *record = &plan->scene->roots.at[slot];
    if (record->state.has_id != root->has_id || (root->has_id && record->id != root->id)) {
        lod_fail(error, LOD_CONFLICT, "the id of \"%s\" cannot change; remove the root first",
                 lod_quote(root->path).text);
        return lod_error_within(error, "id");
    }
    bool same = is_registered(plan->scene, slot, entry);
    if ((!same &&
         !lod_scene_plan_placement(plan->scene, &plan->placements, slot, &root->transform)) ||
        lod_plan_draft(plan, slot, same ? LOD_LEAVE : LOD_REPLACE) == NULL) {
        return lod_fail_memory(error);
    }
    return LOD_OK;
}

/* An update leaves hysteresis alone where the root's levels are decided as they were. */
static void keep_ages(const lod_scene *scene, uint32_t slot, resolved_root *entry)
{
    const lod_record *record = &scene->roots.at[slot];
    const lod_asset *asset = lod_asset_of(scene, entry->extras);
    size_t item_count = asset == NULL ? entry->root->item_count
                                      : lod_kind_get(&scene->kinds, asset->next.kind)->item_count;
    if ((asset != NULL && asset->changes) ||
        item_count != lod_kind_get(&scene->kinds, record->state.kind)->item_count ||
        !lod_models_match(scene, &entry->models, record->bindings)) {
        return;
    }
    lod_model *model = entry->models.at;
    LOD_EACH_BINDING (handle, scene, record->bindings) {
        if (model->rule == scene->bindings.at[handle].rule) {
            model->birth = lod_scene_birth(scene, handle);
        }
        model++;
    }
}

static lod_status draft_root(lod_plan *plan, resolved_root *entry, uint32_t node, lod_error *error)
{
    lod_scene *scene = plan->scene;
    bool is_patch = lod_plan_is_patch(plan, entry->source);
    const lod_root_draft *earlier = lod_plan_draft_at(plan, node);
    if (earlier != NULL && earlier->source != LOD_NIL) {
        lod_fail(error, LOD_BAD_REQUEST, "\"%s\" is also the path of %s[%zu]",
                 lod_quote(entry->root->path).text, list_of(plan, earlier->source),
                 index_of(plan, earlier->source));
        return is_patch ? LOD_BAD_REQUEST : lod_error_within(error, "path");
    }
    uint32_t slot = lod_plan_root_at(plan, node);
    if (slot != LOD_NIL && plan->edit->first_root > 0 && !is_patch) {
        lod_fail(error, LOD_BAD_REQUEST, "\"%s\" is also the path of an earlier root",
                 lod_quote(entry->root->path).text);
        return lod_error_within(error, "path");
    }
    if (slot == LOD_NIL ? draft_addition(plan, entry->root, node, error)
                        : draft_replacement(plan, entry, slot, error)) {
        return error->status;
    }

    lod_root_draft *draft = lod_plan_draft_at(plan, node);
    draft->source = entry->source;
    if (draft->action == LOD_LEAVE) {
        return LOD_OK;
    }
    if (entry->owner != 0 && !lod_owned_reserve(&scene->owned, draft->slot)) {
        return lod_fail_memory(error);
    }
    if (draft->action == LOD_REPLACE) {
        lod_models_renew(&entry->models);
    }
    if (is_patch) {
        keep_ages(scene, slot, entry);
    }
    draft->next.extras = entry->extras;
    entry->extras = LOD_NIL;
    draft->owns_extras = draft->owns_bindings = true;
    return lod_bindings_create(scene, entry->models.at, entry->models.count, &draft->next.bindings)
               ? LOD_OK
               : lod_fail_memory(error);
}

lod_status lod_plan_root(lod_plan *plan, size_t source, lod_error *error)
{
    lod_scene *scene = plan->scene;
    resolved_root entry; /* too large to clear for each root */
    entry.root = lod_plan_source(plan, source);
    entry.owner = lod_plan_is_patch(plan, source) ? entry.root->owner : plan->edit->owner;
    entry.source = (uint32_t)source;
    entry.extras = LOD_NIL;
    entry.models.count = 0;
    lod_plan_spend(plan, 200 + entry.root->path.size + entry.root->item_count);
    if (lod_check_root(entry.root, &scene->limits, &scene->meter, error)) {
        return error->status;
    }
    uint32_t node = lod_paths_pin(&scene->paths, entry.root->path);
    if (node == LOD_NIL) {
        return lod_fail_memory(error);
    }
    lod_status status = resolve(plan, &entry, error);
    if (status == LOD_OK) {
        status = draft_root(plan, &entry, node, error);
    }
    lod_models_release(scene, &entry.models);
    lod_pool_release(&scene->extras, entry.extras);
    lod_paths_unpin(&scene->paths, node);
    return status;
}

static void prefetch_roots(const lod_scene *scene, const lod_root *roots, size_t count)
{
    lod_key keys[LOD_KEYS_AT_ONCE] = {0};
    count = count < LOD_KEYS_AT_ONCE ? count : LOD_KEYS_AT_ONCE;
    for (size_t at = 0; at < count; at++) {
        keys[at] = lod_key_of_path(roots[at].path);
        if (roots[at].has_id) {
            lod_search search = lod_scene_search_id(scene, roots[at].id);
            lod_table_prefetch(search.table, search.hash);
        }
    }
    lod_scene_prefetch_slots(scene, keys, count);
    /* A new path needs its parent's node. */
    for (size_t at = 0; at < count; at++) {
        keys[at] = lod_key_of_path(lod_path_parent(roots[at].path));
    }
    lod_scene_prefetch_slots(scene, keys, count);
}

lod_status lod_plan_roots(lod_plan *plan, lod_error *error)
{
    const lod_edit *edit = plan->edit;
    if (!lod_plan_reserve(plan, edit->root_count)) {
        return lod_fail_memory(error);
    }
    for (size_t at = 0; at < edit->root_count; at++) {
        if (at % LOD_KEYS_AT_ONCE == 0) {
            prefetch_roots(plan->scene, &edit->roots[at], edit->root_count - at);
        }
        if (lod_plan_check_memory(plan, at, error) || lod_plan_root(plan, at, error)) {
            return lod_error_within(error, "roots[%zu]", edit->first_root + at);
        }
    }
    return LOD_OK;
}

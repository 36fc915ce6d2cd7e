/* Plans the roots that an edit removes. */
#include "scene/check.h"
#include "scene/extras.h"
#include "scene/plan.h"

/* Every root at or under a node, which may be LOD_NIL. */
static lod_status remove_tree(lod_plan *plan, uint32_t top, lod_error *error)
{
    const lod_paths *paths = &plan->scene->paths;
    for (uint32_t node = top; node != LOD_NIL;) {
        lod_plan_spend(plan, LOD_NODE_WORK);
        bool taken = lod_plan_draft_at(plan, node) != NULL;
        uint32_t root = paths->nodes.at[node].root;
        if (!taken && root != LOD_NIL && lod_plan_draft(plan, root, LOD_REMOVE) == NULL) {
            return lod_fail_memory(error);
        }
        node = lod_paths_walk(paths, top, node, !taken);
    }
    return LOD_OK;
}

static lod_status remove_keys(lod_plan *plan, lod_error *error)
{
    const lod_scene *scene = plan->scene;
    for (size_t at = 0; at < plan->edit->remove_count; at++) {
        lod_key key = plan->edit->remove[at];
        if (at % LOD_KEYS_AT_ONCE == 0) {
            lod_scene_prefetch_slots(scene, &plan->edit->remove[at], plan->edit->remove_count - at);
        }
        lod_plan_spend(plan, 150 + (size_t)key.path_size);
        uint32_t slot = lod_scene_find_slot(scene, key);
        if (slot == LOD_NIL && key.path != NULL &&
            lod_check_path((lod_text){key.path, key.path_size}, &scene->limits, error)) {
            return lod_error_within(error, "remove[%zu]", at);
        }
        if (slot != LOD_NIL && remove_tree(plan, scene->roots.at[slot].node, error)) {
            return error->status;
        }
    }
    return LOD_OK;
}

static lod_status remove_below(lod_plan *plan, lod_error *error)
{
    const lod_scene *scene = plan->scene;
    lod_table walked = {0}; /* a path that is no root has no draft to show that it came before */
    lod_status status = LOD_OK;
    for (size_t at = 0; status == LOD_OK && at < plan->edit->remove_below_count; at++) {
        lod_text path = plan->edit->remove_below[at];
        lod_plan_spend(plan, 150 + path.size);
        uint32_t top = lod_paths_find(&scene->paths, path);
        if (top == LOD_NIL && lod_check_path(path, &scene->limits, error)) {
            status = lod_error_within(error, "remove_below[%zu]", at);
        } else if (!lod_table_reserve_metered(&walked, 1, &plan->scene->meter)) {
            status = lod_fail_memory(error);
        } else if (top != LOD_NIL && lod_table_get(&walked, top) == LOD_NIL) {
            lod_table_insert(&walked, lod_hash_handle(top), top);
            status = remove_tree(plan, top, error);
        }
    }
    lod_table_free(&walked);
    return status;
}

static int compare_owners(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static lod_status remove_owned(lod_plan *plan, lod_error *error)
{
    lod_scene *scene = plan->scene;
    const uint64_t *owners = plan->edit->remove_owners;
    size_t count = plan->edit->remove_owner_count;
    for (size_t at = 1; at < count; at++) {
        if (owners[at] < owners[at - 1]) {
            lod_fail(error, LOD_BAD_REQUEST, "must be in ascending order");
            return lod_error_within(error, "remove_owners");
        }
    }
    for (uint32_t slot = 0;
         count > 0 && (slot = lod_owned_next(&scene->owned, slot, &scene->meter)) != LOD_NIL;
         slot++) {
        const lod_record *root = &scene->roots.at[slot];
        uint64_t owner = lod_extras_get(&scene->extras, root->extras).owner;
        bool goes = bsearch(&owner, owners, count, sizeof owner, compare_owners) != NULL;
        if (goes && remove_tree(plan, root->node, error)) {
            return error->status;
        }
        lod_plan_spend(plan, 60);
    }
    return LOD_OK;
}

lod_status lod_plan_removals(lod_plan *plan, lod_error *error)
{
    if (remove_keys(plan, error) || remove_below(plan, error) || remove_owned(plan, error)) {
        return error->status;
    }
    plan->root_count -= plan->drafts.count;
    return LOD_OK;
}

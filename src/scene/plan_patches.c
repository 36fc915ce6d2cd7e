/* Plans an edit's updates. Each is laid over its root, which is then planned as if given whole. */
#include "scene/plan.h"

#include <inttypes.h>

static lod_status fail_missing(lod_key key, const char *why, lod_error *error)
{
    if (key.path == NULL) {
        return lod_fail(error, LOD_NOT_FOUND, "no root has the id %" PRIu32 "%s", key.id, why);
    }
    return lod_fail(error, LOD_NOT_FOUND, "no root at \"%s\"%s",
                    lod_quote((lod_text){key.path, key.path_size}).text, why);
}

static lod_status check_count(const void *list, size_t count, const lod_root *root,
                              const char *place, lod_error *error)
{
    if (list == NULL || count == root->item_count) {
        return LOD_OK;
    }
    lod_fail(error, LOD_CONFLICT, "\"%s\" would have %zu of these for %zu items",
             lod_quote(root->path).text, count, root->item_count);
    return lod_error_within(error, "%s", place);
}

static lod_status patch_levels(lod_root *root, const lod_root *levels, unsigned fields,
                               lod_error *error)
{
    if (root->asset.size > 0) {
        return lod_fail(error, LOD_CONFLICT,
                        "\"%s\" takes its levels from the asset \"%s\": change that, or remove the "
                        "root's asset in this update",
                        lod_quote(root->path).text, lod_quote(root->asset).text);
    }
    size_t cost_count = fields & LOD_PATCH_COSTS ? levels->item_count : root->item_count;
    size_t uri_count = fields & LOD_PATCH_URIS ? levels->item_count : root->item_count;
    if (fields & LOD_PATCH_ITEMS) {
        root->item_count = levels->item_count;
        root->item_names = levels->item_names;
    }
    if (fields & LOD_PATCH_HEURISTICS) {
        root->heuristics = levels->heuristics;
        root->heuristic_count = levels->heuristic_count;
    }
    if (fields & LOD_PATCH_DEFAULT_INDEX) {
        root->default_index = levels->default_index;
    }
    root->costs = fields & LOD_PATCH_COSTS ? levels->costs : root->costs;
    root->uris = fields & LOD_PATCH_URIS ? levels->uris : root->uris;
    return check_count(root->costs, cost_count, root, "costs", error)
               ? error->status
               : check_count(root->uris, uri_count, root, "uris", error);
}

static lod_status plan_patch(lod_plan *plan, size_t at, lod_reader *reader, lod_error *error)
{
    const lod_scene *scene = plan->scene;
    const lod_patch *patch = &plan->edit->update[at];
    uint32_t slot = lod_scene_find_slot(scene, patch->root);
    if (slot == LOD_NIL) {
        return fail_missing(patch->root, " before this edit", error);
    }
    if (lod_plan_root_at(plan, scene->roots.at[slot].node) == LOD_NIL) {
        return fail_missing(patch->root, " after this edit's removals", error);
    }
    lod_root *root = &plan->patched.at[at];
    if (lod_scene_find_root(scene, patch->root, reader, root)) {
        return lod_fail_memory(error);
    }
    root->transform = patch->transform != NULL ? *patch->transform : root->transform;
    if (patch->position != NULL) {
        root->transform.translation = *patch->position;
    }
    root->data = patch->data != NULL ? *patch->data : root->data;
    root->asset = patch->asset != NULL ? *patch->asset : root->asset;
    if (patch->fields != 0 && patch_levels(root, patch->levels, patch->fields, error)) {
        return error->status;
    }
    return lod_plan_root(plan, plan->edit->root_count + at, error);
}

lod_status lod_plan_patches(lod_plan *plan, lod_error *error)
{
    size_t count = plan->edit->update_count;
    if (count == 0) {
        return LOD_OK;
    }
    lod_reader *reader = lod_reader_create();
    lod_status status = reader != NULL && lod_array_reserve(&plan->patched, count)
                            ? LOD_OK
                            : lod_fail_memory(error);
    for (size_t at = 0; status == LOD_OK && at < count; at++) {
        if (lod_plan_check_memory(plan, at, error) || plan_patch(plan, at, reader, error)) {
            status = lod_error_within(error, "update[%zu]", at);
        }
    }
    lod_reader_destroy(reader);
    return status;
}

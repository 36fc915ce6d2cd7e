/* Gives back the memory that edits have left unused. Once most of the scene's room is spare, the
 * roots, nodes and bindings move down over the gaps, and all that names them is renumbered. */
#include "index/load.h"
#include "scene/census.h"

#include <assert.h>

enum {
    WORTH_PACKING = 64 << 10, /* spare bytes */
    RECORD_WORK = 30,
};

/* Packing moves cursors up for good, and they must stay below 2^32 however the scene grows then. */
#define LAST_PACKED_CURSOR ((size_t)1 << 31)

typedef struct packing {
    lod_renumbering roots, bindings, axes;
    lod_path_packing paths;
    LOD_ARRAY(uint32_t) cursors;
} packing;

static bool is_mostly_spare(const lod_scene *scene)
{
    size_t used = lod_slots_used(&scene->roots) * (sizeof(lod_record) + sizeof(lod_vec3)) +
                  lod_slots_memory(&scene->transforms.axes) + scene->paths.store.bytes +
                  lod_slots_memory(&scene->paths.nodes) + lod_slots_memory(&scene->bindings) +
                  scene->index.slab.bytes;
    size_t room = lod_array_memory(&scene->roots) + lod_array_memory(&scene->transforms.positions) +
                  lod_array_memory(&scene->transforms.axes) + scene->paths.store.capacity +
                  lod_array_memory(&scene->paths.nodes) + lod_array_memory(&scene->bindings) +
                  scene->index.slab.capacity;
    return room > 2 * used + WORTH_PACKING &&
           lod_scene_cursor_of(scene, scene->roots.count) < LAST_PACKED_CURSOR;
}

/* Does all of the packing that can fail. */
static bool plan_packing(lod_scene *scene, packing *plan)
{
    lod_meter *meter = &scene->meter;
    if (!lod_slots_renumber(&scene->roots, &plan->roots, meter) ||
        !lod_paths_plan_packing(&scene->paths, &plan->paths) ||
        !lod_slots_renumber(&scene->transforms.axes, &plan->axes, meter) ||
        !lod_slots_renumber(&scene->bindings, &plan->bindings, meter) ||
        !lod_array_reserve(&plan->cursors, lod_slots_used(&scene->roots))) {
        return false;
    }
    for (size_t slot = 0; slot < plan->roots.count; slot++) {
        if (plan->roots.at[slot] != LOD_NIL) {
            plan->cursors.at[plan->cursors.count++] = (uint32_t)lod_scene_cursor_of(scene, slot);
        }
        lod_meter_spend(meter, 3);
    }
    return lod_index_pack(&scene->index, &plan->bindings, &plan->roots, meter);
}

static void pack_roots(lod_scene *scene, const packing *plan)
{
    lod_meter *meter = &scene->meter;
    lod_slots_pack(&scene->roots, &plan->roots, meter);
    lod_transforms_pack(&scene->transforms, &plan->roots, &plan->axes, meter);
    lod_touches_pack(&scene->touches, &plan->roots, meter);
    lod_shards_pack(&scene->ids, plan->roots.at, meter);
    for (size_t slot = 0; slot < scene->roots.count; slot++) {
        lod_record *root = &scene->roots.at[slot];
        root->node = lod_renumbered(&plan->paths.nodes, root->node);
        if (!root->state.has_id && root->text != LOD_NIL) {
            root->text = plan->paths.texts.at[root->node];
        }
        root->state.parent = lod_renumbered(&plan->roots, root->state.parent);
        root->bindings = lod_renumbered(&plan->bindings, root->bindings);
        lod_meter_spend(meter, RECORD_WORK);
    }
}

static void pack_bindings(lod_scene *scene, const packing *plan)
{
    lod_slots_pack(&scene->bindings, &plan->bindings, &scene->meter);
    lod_column_pack(&scene->births, &plan->bindings, &scene->meter);
    for (size_t at = 0; at < scene->bindings.count; at++) {
        lod_binding *binding = &scene->bindings.at[at];
        binding->next = lod_renumbered(&plan->bindings, binding->next);
        lod_meter_spend(&scene->meter, RECORD_WORK);
    }
}

static void pack_assets(lod_scene *scene, const packing *plan)
{
    LOD_POOL_EACH (handle, &scene->assets) {
        lod_asset *asset = lod_pool_note(&scene->assets, handle);
        asset->now.bindings = asset->next.bindings =
            lod_renumbered(&plan->bindings, asset->now.bindings);
        lod_meter_spend(&scene->meter, RECORD_WORK);
    }
}

static void pack_paths(lod_scene *scene, packing *plan)
{
    lod_paths_pack(&scene->paths, &plan->paths, &plan->roots);
    LOD_POOL_EACH (handle, &scene->overrides) {
        lod_scene_override *override = lod_pool_note(&scene->overrides, handle);
        override->node = lod_renumbered(&plan->paths.nodes, override->node);
        lod_meter_spend(&scene->meter, RECORD_WORK);
    }
}

static void pack(lod_scene *scene)
{
    lod_meter *meter = &scene->meter;
    packing plan = {0};
    if (plan_packing(scene, &plan)) {
        pack_roots(scene, &plan);
        lod_census_pack(scene, &plan.roots);
        lod_owned_pack(&scene->owned, &plan.roots, meter);
        pack_bindings(scene, &plan);
        pack_assets(scene, &plan);
        pack_paths(scene, &plan);
        lod_history_renumber(&scene->history, &plan.roots, meter);
        lod_array_release(&scene->cursors, meter);
        scene->cursors.at = plan.cursors.at;
        scene->cursors.count = plan.cursors.count;
        scene->cursors.capacity = plan.cursors.capacity;
    } else {
        lod_array_release(&plan.cursors, meter);
    }
    lod_array_release(&plan.bindings, meter);
    lod_array_release(&plan.axes, meter);
    lod_path_packing_free(&plan.paths, meter);
    lod_array_release(&plan.roots, meter);
}

void lod_scene_begin_load(lod_scene *scene)
{
    assert(!scene->is_busy);
    lod_index_begin_load(&scene->index);
}

bool lod_scene_is_loading(const lod_scene *scene)
{
    return scene->index.is_loading;
}

void lod_scene_tidy(lod_scene *scene)
{
    assert(!scene->is_busy);
    lod_meter_start(&scene->meter, false);
    lod_history_tidy(scene);
    lod_index_end_load(&scene->index, &scene->meter);
    lod_parking_end(scene);
    lod_pool_trim(&scene->kinds);
    lod_pool_trim(&scene->extras);
    lod_pool_trim(&scene->names);
    lod_pool_trim(&scene->assets);
    lod_pool_trim(&scene->overrides);
    lod_pool_trim(&scene->index.trees);
    lod_rules_trim(&scene->rules);
    if (is_mostly_spare(scene) && !scene->index.is_loading) {
        pack(scene);
    }
}

bool lod_scene_is_untidy(const lod_scene *scene)
{
    return scene->index.is_loading || lod_history_is_long(&scene->history) ||
           lod_parking_is_due(scene) || is_mostly_spare(scene) ||
           lod_pool_is_oversized(&scene->kinds) || lod_pool_is_oversized(&scene->extras) ||
           lod_pool_is_oversized(&scene->names) || lod_pool_is_oversized(&scene->assets) ||
           lod_pool_is_oversized(&scene->overrides) || lod_pool_is_oversized(&scene->index.trees) ||
           lod_rules_are_oversized(&scene->rules);
}

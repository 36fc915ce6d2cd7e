#include "scene/scene.h"

/* A view that steps during a pause takes the stamp, so what follows needs a new one. */
static void pause_scene(void *context, bool scene_is_readable)
{
    lod_scene *scene = context;
    scene->pause.call(scene->pause.context, scene_is_readable);
    lod_index_continue(&scene->index);
}

void lod_scene_set_pause(lod_scene *scene, lod_pause pause)
{
    scene->pause = pause;
    scene->meter.pause = (lod_pause){pause.call == NULL ? NULL : pause_scene, scene};
}

lod_scene *lod_scene_create(const lod_scene_config *config)
{
    lod_scene *scene = lod_calloc(1, sizeof *scene);
    if (scene == NULL) {
        return NULL;
    }
    lod_meter *meter = &scene->meter;
    scene->kinds = (lod_pool){sizeof(lod_census), meter};
    scene->extras = (lod_pool){0, meter};
    scene->names = (lod_pool){sizeof(lod_name), meter};
    scene->assets = (lod_pool){sizeof(lod_asset), meter};
    scene->overrides = (lod_pool){sizeof(lod_scene_override), meter};
    lod_rules_init(&scene->rules, meter);
    lod_history_init(&scene->history);
    scene->memory_limit = SIZE_MAX;
    lod_index_init(&scene->index);
    lod_limits limits = config == NULL ? lod_limits_default() : config->limits;
    lod_scene_set_limits(scene, &limits);

    bool whole = lod_paths_init(&scene->paths, meter);
    for (size_t at = 0; whole && config != NULL && at < config->custom_type_count; at++) {
        whole = lod_array_push(&scene->rules.custom_types, config->custom_types[at]);
    }
    if (!whole) {
        lod_scene_destroy(scene);
        return NULL;
    }
    return scene;
}

void lod_scene_destroy(lod_scene *scene)
{
    if (scene == NULL) {
        return;
    }
    lod_meter *meter = &scene->meter;
    assert(!scene->is_busy);
    lod_meter_start(meter, false);
    lod_array_free(&scene->meta);
    lod_array_free(&scene->owned.words);
    lod_pool_free(&scene->overrides);
    lod_pool_free(&scene->assets);
    lod_pool_free(&scene->names);
    lod_pool_free(&scene->extras);
    lod_shards_free(&scene->ids, meter);
    lod_history_free(&scene->history, meter);
    lod_index_free(&scene->index, meter);
    lod_paths_free(&scene->paths);
    lod_pool_free(&scene->kinds);
    lod_rules_free(&scene->rules);
    lod_array_release(&scene->cursors, meter);
    lod_array_release(&scene->bindings, meter);
    lod_array_release(&scene->births, meter);
    lod_touches_free(&scene->touches, meter);
    lod_array_release(&scene->peers, meter);
    lod_transforms_free(&scene->transforms, meter);
    lod_array_release(&scene->roots, meter);
    lod_free(scene);
}

size_t lod_scene_memory(const lod_scene *scene)
{
    size_t slots = lod_slots_used(&scene->roots);
    return sizeof *scene + slots * (sizeof(lod_record) + sizeof(lod_vec3) + sizeof(lod_peers)) +
           lod_transforms_memory(&scene->transforms) +
           lod_column_memory(&scene->transforms.axes_of, slots) +
           lod_column_memory(&scene->touches.stamps, slots) +
           lod_column_memory(&scene->births, lod_slots_used(&scene->bindings)) +
           lod_slots_used(&scene->bindings) * sizeof *scene->index.places.at +
           lod_slots_memory(&scene->bindings) + lod_rules_memory(&scene->rules) +
           lod_pool_memory(&scene->kinds) + lod_paths_memory(&scene->paths) +
           lod_index_memory(&scene->index) +
           scene->history.versions.count * sizeof(lod_root_version) +
           lod_shards_memory(&scene->ids) + lod_pool_memory(&scene->extras) +
           lod_pool_memory(&scene->names) + lod_pool_memory(&scene->assets) +
           lod_pool_memory(&scene->overrides) + lod_array_memory(&scene->meta) +
           lod_array_memory(&scene->cursors) + lod_array_memory(&scene->owned.words);
}

void lod_scene_set_memory_limit(lod_scene *scene, size_t bytes)
{
    scene->memory_limit = bytes;
}

size_t lod_scene_root_count(const lod_scene *scene)
{
    return scene->root_count;
}

lod_text lod_scene_meta(const lod_scene *scene)
{
    return (lod_text){scene->meta.at, scene->meta.count};
}

uint32_t lod_scene_find_slot(const lod_scene *scene, lod_key key)
{
    if (key.path != NULL) {
        uint32_t node = lod_paths_find(&scene->paths, (lod_text){key.path, key.path_size});
        return node == LOD_NIL ? LOD_NIL : scene->paths.nodes.at[node].root;
    }
    lod_search search = lod_scene_search_id(scene, key.id);
    uint32_t slot;
    do {
        slot = lod_search_next(&search);
    } while (slot != LOD_NIL &&
             (scene->roots.at[slot].id != key.id || scene->roots.at[slot].state.kind == LOD_NIL));
    return slot;
}

/* Follows each key's first candidate, a step at a time for all of them. */
void lod_scene_prefetch_slots(const lod_scene *scene, const lod_key *keys, size_t count)
{
    lod_search searches[LOD_KEYS_AT_ONCE];
    uint32_t found[LOD_KEYS_AT_ONCE];
    count = count < LOD_KEYS_AT_ONCE ? count : LOD_KEYS_AT_ONCE;
    for (size_t at = 0; at < count; at++) {
        searches[at] =
            keys[at].path == NULL
                ? lod_scene_search_id(scene, keys[at].id)
                : lod_paths_search(&scene->paths, (lod_text){keys[at].path, keys[at].path_size});
        lod_table_prefetch(searches[at].table, searches[at].hash);
    }
    for (size_t at = 0; at < count; at++) {
        found[at] = lod_search_next(&searches[at]);
        if (found[at] != LOD_NIL && keys[at].path == NULL) {
            lod_prefetch_bytes(&scene->roots.at[found[at]], sizeof(lod_record));
        } else if (found[at] != LOD_NIL) {
            lod_prefetch_bytes(&scene->paths.nodes.at[found[at]], sizeof(lod_node));
        }
    }
    for (size_t at = 0; at < count; at++) {
        if (found[at] != LOD_NIL && keys[at].path != NULL) {
            lod_text path = lod_paths_text(&scene->paths, found[at]);
            uint32_t slot = scene->paths.nodes.at[found[at]].root;
            lod_prefetch_bytes(path.data, path.size);
            lod_prefetch(slot == LOD_NIL ? NULL : &scene->roots.at[slot]);
        }
    }
}

bool lod_scene_plan_placement(lod_scene *scene, lod_placements *placements, uint32_t slot,
                              const lod_transform *transform)
{
    lod_placement placement;
    return lod_touches_reserve(&scene->touches, slot, scene->roots.count, &scene->meter) &&
           lod_scratch_reserve(placements, 1) &&
           lod_placement_init(&scene->transforms, slot, transform, &placement, &scene->meter) &&
           lod_scratch_push(placements, placement);
}

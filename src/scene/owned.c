#include "scene/scene.h"

bool lod_owned_reserve(lod_owned *owned, uint32_t slot)
{
    return lod_array_extend(&owned->words, (size_t)slot / 64 + 1, NULL);
}

void lod_owned_set(lod_owned *owned, uint32_t slot, bool is_owned)
{
    if (lod_owned_has(owned, slot) != is_owned) {
        assert(slot / 64 < owned->words.count);
        owned->words.at[slot / 64] ^= (uint64_t)1 << slot % 64;
        owned->count = is_owned ? owned->count + 1 : owned->count - 1;
    }
}

uint32_t lod_owned_next(const lod_owned *owned, uint32_t from, lod_meter *meter)
{
    for (uint32_t slot = from; slot / 64 < owned->words.count; slot = (slot | 63) + 1) {
        uint64_t rest = owned->words.at[slot / 64] >> slot % 64;
        lod_meter_spend(meter, 2);
        if (rest != 0) {
            return slot + (uint32_t)__builtin_ctzll(rest);
        }
    }
    return LOD_NIL;
}

void lod_owned_pack(lod_owned *owned, const lod_renumbering *slots, lod_meter *meter)
{
    /* Slots only move down, so none is met twice. */
    size_t needed = 0;
    for (uint32_t slot = 0; (slot = lod_owned_next(owned, slot, meter)) != LOD_NIL; slot++) {
        lod_owned_set(owned, slot, false);
        lod_owned_set(owned, slots->at[slot], true);
        needed = (size_t)slots->at[slot] / 64 + 1;
    }
    owned->words.count = needed;
    lod_array_shrink(&owned->words, needed, meter);
}

size_t lod_scene_owned_count(const lod_scene *scene)
{
    return scene->owned.count;
}

bool lod_scene_has_unowned(const lod_scene *scene, lod_key key, lod_pause pause)
{
    if (key.path == NULL) {
        uint32_t slot = lod_scene_find_slot(scene, key);
        return slot != LOD_NIL && !lod_owned_has(&scene->owned, slot);
    }
    lod_meter meter = {.pause = pause};
    lod_meter_start(&meter, true);
    uint32_t top = lod_paths_find(&scene->paths, (lod_text){key.path, key.path_size});
    for (uint32_t node = top; node != LOD_NIL;) {
        uint32_t slot = scene->paths.nodes.at[node].root;
        if (slot != LOD_NIL && !lod_owned_has(&scene->owned, slot)) {
            return true;
        }
        lod_meter_spend(&meter, 40);
        node = lod_paths_walk(&scene->paths, top, node, slot == LOD_NIL);
    }
    return false;
}

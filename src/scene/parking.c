#include "scene/parking.h"

#include "scene/bindings.h"

enum {
    SLOT_WORK = 10,
};

static uint64_t viewed(const lod_scene *scene)
{
    return atomic_load_explicit(&scene->parking.viewed, memory_order_relaxed);
}

void lod_parking_note_view(lod_scene *scene, const lod_text *domains, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        atomic_fetch_or_explicit(&scene->parking.viewed, lod_domain_bit(domains[at]),
                                 memory_order_relaxed);
    }
}

static uint64_t bit_of(const lod_scene *scene, uint32_t binding)
{
    return lod_rules_domain(&scene->rules, scene->bindings.at[binding].rule)->bit;
}

bool lod_parking_applies(const lod_scene *scene, uint32_t binding)
{
    /* Before the first view, nothing tells which domains will be wanted. */
    uint64_t bit = bit_of(scene, binding);
    return bit != 0 && viewed(scene) != 0 && (viewed(scene) & bit) == 0;
}

void lod_parking_park(lod_scene *scene, uint32_t binding)
{
    lod_binding *parked = &scene->bindings.at[binding];
    if (!parked->is_parked) {
        parked->is_parked = true;
        scene->parking.parked |= bit_of(scene, binding);
        lod_index_make_unbounded(&scene->index, binding);
    }
}

bool lod_parking_is_due(const lod_scene *scene)
{
    return (scene->parking.parked & viewed(scene)) != 0;
}

void lod_parking_end(lod_scene *scene)
{
    uint64_t due = scene->parking.parked & viewed(scene);
    if (due == 0) {
        return;
    }
    scene->parking.parked &= ~due;
    lod_index_begin(&scene->index);
    for (uint32_t slot = 0; slot < scene->roots.count; slot++) {
        const lod_record *root = &scene->roots.at[slot];
        lod_meter_spend(&scene->meter, SLOT_WORK);
        LOD_EACH_BINDING (handle, scene, root->state.kind == LOD_NIL ? LOD_NIL : root->bindings) {
            if (scene->bindings.at[handle].is_parked && (bit_of(scene, handle) & due) != 0) {
                lod_binding_place(scene, slot, handle);
            }
        }
    }
}

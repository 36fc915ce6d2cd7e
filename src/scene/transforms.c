#include "scene/transforms.h"

#include <assert.h>

enum {
    MOST_RECENT = 12288,
    AXES_SIZE = 3 * sizeof(lod_vec3),
    INTERN_WORK = 60,
};

/* As bytes, so that -0 stays -0. */
static bool has_axes(const lod_transforms *transforms, uint32_t handle, const lod_vec3 *axis)
{
    const void *held = lod_transforms_axes(transforms, handle);
    return memcmp(held, (const void *)axis, AXES_SIZE) == 0;
}

static uint32_t retain(lod_transforms *transforms, uint32_t handle)
{
    if (handle != LOD_IDENTITY_AXES) {
        transforms->axes.at[handle - 1].references++;
    }
    return handle;
}

static void release(lod_transforms *transforms, uint32_t handle)
{
    if (handle == LOD_IDENTITY_AXES || --transforms->axes.at[handle - 1].references > 0) {
        return;
    }
    uint32_t hash = transforms->axes.at[handle - 1].hash;
    lod_search search = lod_table_search(&transforms->recent, hash);
    for (uint32_t found; (found = lod_search_next(&search)) != LOD_NIL;) {
        if (found == handle) {
            lod_table_remove(&transforms->recent, hash, handle);
            break;
        }
    }
    lod_slots_give(&transforms->axes, handle - 1);
}

/* Takes a reference. LOD_NIL if memory ran out. */
static uint32_t intern(lod_transforms *transforms, const lod_vec3 *axis, lod_meter *meter)
{
    if (has_axes(transforms, LOD_IDENTITY_AXES, axis)) {
        return LOD_IDENTITY_AXES;
    }
    lod_meter_spend(meter, INTERN_WORK);
    uint32_t hash = lod_hash(axis, AXES_SIZE, 0);
    lod_search search = lod_table_search(&transforms->recent, hash);
    for (uint32_t found; (found = lod_search_next(&search)) != LOD_NIL;) {
        if (has_axes(transforms, found, axis)) {
            return retain(transforms, found);
        }
    }
    if (transforms->recent.count == MOST_RECENT) {
        lod_table_wipe(&transforms->recent, meter);
    }
    uint32_t at = lod_table_reserve_metered(&transforms->recent, 1, meter)
                      ? lod_slots_take(&transforms->axes)
                      : LOD_NIL;
    if (at == LOD_NIL) {
        return LOD_NIL;
    }
    transforms->axes.at[at] = (lod_axes){hash, 1, {axis[0], axis[1], axis[2]}};
    lod_table_insert(&transforms->recent, hash, at + 1);
    return at + 1;
}

bool lod_placement_init(lod_transforms *transforms, uint32_t slot, const lod_transform *transform,
                        lod_placement *placement, lod_meter *meter)
{
    uint32_t axes = lod_transforms_axes_of(transforms, slot);
    if (has_axes(transforms, axes, transform->axis)) {
        retain(transforms, axes);
    } else if (!lod_array_extend(&transforms->axes_of, (size_t)slot + 1, meter) ||
               (axes = intern(transforms, transform->axis, meter)) == LOD_NIL) {
        return false;
    }
    *placement = (lod_placement){slot, axes, transform->translation};
    return true;
}

static void set_axes(lod_transforms *transforms, uint32_t slot, uint32_t axes)
{
    if (slot < transforms->axes_of.count) {
        release(transforms, transforms->axes_of.at[slot]);
        transforms->axes_of.at[slot] = axes;
    }
    assert(lod_transforms_axes_of(transforms, slot) == axes);
}

void lod_placement_apply(lod_transforms *transforms, const lod_placement *placement)
{
    transforms->positions.at[placement->slot] = placement->position;
    set_axes(transforms, placement->slot, placement->axes);
}

void lod_placement_drop(lod_transforms *transforms, const lod_placement *placement)
{
    release(transforms, placement->axes);
}

void lod_transforms_clear(lod_transforms *transforms, uint32_t slot)
{
    set_axes(transforms, slot, LOD_IDENTITY_AXES);
}

void lod_transforms_pack(lod_transforms *transforms, const lod_renumbering *slots,
                         const lod_renumbering *axes, lod_meter *meter)
{
    lod_array_pack(&transforms->positions, slots, meter);
    transforms->positions.count = 0;
    lod_column_pack(&transforms->axes_of, slots, meter);
    lod_slots_pack(&transforms->axes, axes, meter);
    lod_table_release(&transforms->recent, meter);
    for (size_t slot = 0; slot < transforms->axes_of.count; slot++) {
        uint32_t *handle = &transforms->axes_of.at[slot];
        *handle = *handle == LOD_IDENTITY_AXES ? *handle : axes->at[*handle - 1] + 1;
        lod_meter_spend(meter, 10);
    }
}

void lod_transforms_free(lod_transforms *transforms, lod_meter *meter)
{
    lod_array_release(&transforms->positions, meter);
    lod_array_release(&transforms->axes_of, meter);
    lod_array_release(&transforms->axes, meter);
    lod_table_release(&transforms->recent, meter);
}

size_t lod_transforms_memory(const lod_transforms *transforms)
{
    return lod_slots_memory(&transforms->axes) + lod_table_memory_needed(&transforms->recent);
}

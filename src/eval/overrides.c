#include "eval/overrides.h"

#include "scene/check.h"

enum {
    ENTRY_WORK = 100,
    FEW_WAITING = 256, /* room that is kept from one step to the next */
};

void lod_overrides_init(lod_overrides *overrides, lod_meter *meter)
{
    *overrides = (lod_overrides){.pool = {sizeof(lod_view_override_note), meter}};
}

void lod_overrides_free(lod_overrides *overrides)
{
    lod_pool_free(&overrides->pool);
    lod_array_release(&overrides->waiting, overrides->pool.meter);
}

size_t lod_overrides_memory(const lod_overrides *overrides)
{
    return lod_pool_memory(&overrides->pool) + lod_array_memory(&overrides->waiting);
}

static lod_view_override_note *note_of(const lod_overrides *overrides, uint32_t handle)
{
    return lod_pool_note(&overrides->pool, handle);
}

const lod_view_override_note *lod_overrides_only_top(const lod_overrides *overrides)
{
    uint32_t handle = lod_pool_count(&overrides->pool) == 1
                          ? lod_pool_find(&overrides->pool, lod_text_of("/"))
                          : LOD_NIL;
    return handle == LOD_NIL ? NULL : note_of(overrides, handle);
}

/* An entry holds one reference while it is waiting, and one while it was present before. */
static void set(lod_overrides *overrides, uint32_t handle, const lod_override *given)
{
    lod_view_override_note *note = note_of(overrides, handle);
    if (!note->waiting) {
        note->waiting = true;
        overrides->waiting.at[overrides->waiting.count++] = handle;
        lod_pool_retain(&overrides->pool, handle);
    }
    overrides->count += (size_t)!given->remove - note->setting[LOD_AFTER].present;
    overrides->sizes |= (uint64_t)1 << given->path.size % 64;
    note->setting[LOD_AFTER] = lod_setting_of(given);
}

/* Without this, a view that never steps could gather removals without end. */
static void forget_idle(lod_overrides *overrides)
{
    size_t kept = 0;
    for (size_t at = 0; at < overrides->waiting.count; at++) {
        uint32_t handle = overrides->waiting.at[at];
        lod_view_override_note *note = note_of(overrides, handle);
        lod_meter_spend(overrides->pool.meter, ENTRY_WORK);
        note->waiting = !lod_setting_equal(note->setting[LOD_BEFORE], note->setting[LOD_AFTER]);
        if (note->waiting) {
            overrides->waiting.at[kept++] = handle;
        } else {
            lod_pool_release(&overrides->pool, handle);
        }
    }
    overrides->waiting.count = kept;
}

lod_status lod_overrides_edit(lod_overrides *overrides, const lod_override *list, size_t count,
                              const lod_limits *limits, lod_error *error)
{
    for (size_t at = 0; at < count; at++) {
        lod_meter_spend(overrides->pool.meter, 20 + list[at].path.size);
        if (lod_check_override(&list[at], limits, error)) {
            return error->status;
        }
    }
    if (overrides->waiting.count + count > overrides->waiting.capacity) {
        forget_idle(overrides);
    }
    LOD_ARRAY(uint32_t) handles = {0};
    bool whole =
        lod_array_reserve(&handles, count) && lod_array_reserve(&overrides->waiting, count);
    size_t added = 0;
    size_t removed = 0;
    for (size_t at = 0; whole && at < count; at++) {
        uint32_t handle = lod_pool_intern(&overrides->pool, list[at].path);
        whole = handle != LOD_NIL;
        if (whole) {
            bool present = note_of(overrides, handle)->setting[LOD_AFTER].present;
            added += !present && !list[at].remove;
            removed += present && list[at].remove;
            handles.at[handles.count++] = handle;
        }
    }

    lod_status status = whole ? LOD_OK : lod_fail_memory(error);
    if (whole && added > removed) {
        status = lod_check_limit(overrides->count + added - removed,
                                 LOD_LIMIT_OF(*limits, overrides), "overrides", "overrides", error);
    }
    for (size_t at = 0; at < handles.count; at++) {
        if (status == LOD_OK) {
            set(overrides, handles.at[at], &list[at]);
        }
        lod_pool_release(&overrides->pool, handles.at[at]);
        lod_meter_spend(overrides->pool.meter, ENTRY_WORK);
    }
    lod_array_free(&handles);
    return status;
}

void lod_overrides_commit(lod_overrides *overrides)
{
    for (size_t at = 0; at < overrides->waiting.count; at++) {
        uint32_t handle = overrides->waiting.at[at];
        lod_view_override_note *note = note_of(overrides, handle);
        bool was_present = note->setting[LOD_BEFORE].present;
        bool is_present = note->setting[LOD_AFTER].present;
        note->setting[LOD_BEFORE] = note->setting[LOD_AFTER];
        note->waiting = false;
        lod_pool_release(&overrides->pool, was_present ? handle : LOD_NIL);
        lod_pool_release(&overrides->pool, is_present ? LOD_NIL : handle);
        lod_meter_spend(overrides->pool.meter, ENTRY_WORK);
    }
    overrides->waiting.count = 0;
    lod_array_shrink(&overrides->waiting, FEW_WAITING, overrides->pool.meter);
    lod_pool_trim(&overrides->pool);
    overrides->sizes = overrides->count == 0 ? 0 : overrides->sizes;
}

uint32_t lod_overrides_next_node(const lod_overrides *overrides, bool only_changed,
                                 const lod_scene *scene, size_t *cursor, lod_meter *meter)
{
    size_t end = only_changed ? overrides->waiting.count : overrides->pool.entries.count;
    uint32_t node = LOD_NIL;
    for (; node == LOD_NIL && *cursor < end; ++*cursor) {
        uint32_t handle = only_changed ? overrides->waiting.at[*cursor] : (uint32_t)*cursor;
        lod_meter_spend(meter, ENTRY_WORK);
        if (!lod_pool_has(&overrides->pool, handle)) {
            continue;
        }
        const lod_setting *setting = note_of(overrides, handle)->setting;
        if (lod_setting_matters(setting[LOD_BEFORE], setting[LOD_AFTER]) ||
            (!only_changed && setting[LOD_AFTER].mode != LOD_OVERRIDE_INHERITED)) {
            node = lod_scene_find_node(scene, lod_pool_text(&overrides->pool, handle));
        }
    }
    return node;
}

static const lod_setting *setting_at(const lod_overrides *overrides, const lod_scene *scene,
                                     uint32_t node, lod_when when)
{
    uint32_t handle = lod_overrides_may_have(overrides, lod_scene_node(scene, node)->size)
                          ? lod_pool_find(&overrides->pool, lod_scene_node_path(scene, node))
                          : LOD_NIL;
    return handle == LOD_NIL ? NULL : &note_of(overrides, handle)->setting[when];
}

static const lod_setting *setting_before(const void *overrides, const lod_scene *scene,
                                         uint32_t node)
{
    return setting_at(overrides, scene, node, LOD_BEFORE);
}

static const lod_setting *setting_after(const void *overrides, const lod_scene *scene,
                                        uint32_t node)
{
    return setting_at(overrides, scene, node, LOD_AFTER);
}

void lod_overrides_inherit(const lod_overrides *overrides, lod_when when, const lod_scene *scene,
                           lod_override_cache *override_cache)
{
    override_cache->scene = scene;
    override_cache->setting_at = when == LOD_BEFORE ? setting_before : setting_after;
    override_cache->context = overrides;
    override_cache->known = 0;
}

/* Gives a scene's contents back in the form in which edits bring them. */
#include "scene/bindings.h"
#include "scene/extras.h"

struct lod_reader {
    LOD_ARRAY(lod_text) names;
    LOD_ARRAY(lod_heuristic_use) uses;
};

lod_reader *lod_reader_create(void)
{
    return lod_calloc(1, sizeof(lod_reader));
}

void lod_reader_destroy(lod_reader *reader)
{
    if (reader != NULL) {
        lod_array_free(&reader->names);
        lod_array_free(&reader->uses);
        lod_free(reader);
    }
}

static lod_status read_root(const lod_scene *scene, uint32_t slot, lod_reader *reader,
                            lod_root *root)
{
    const lod_record *record = &scene->roots.at[slot];
    const lod_kind *kind = lod_kind_get(&scene->kinds, record->state.kind);
    lod_extras extras = lod_extras_get(&scene->extras, record->extras);
    size_t name_count = extras.names.size > 0 ? kind->item_count : 0;
    if (!lod_array_reserve(&reader->names, name_count) ||
        !lod_array_reserve(&reader->uses, kind->choice_count)) {
        return LOD_UNAVAILABLE;
    }
    for (size_t at = 0; at < name_count; at++) {
        reader->names.at[at] = lod_names_shift(&extras.names);
    }
    lod_heuristic_use *use = reader->uses.at;
    LOD_EACH_BINDING (handle, scene, record->bindings) {
        uint32_t name = scene->bindings.at[handle].name;
        *use++ = name == LOD_NIL
                     ? (lod_heuristic_use){.in_place = &lod_scene_rule(scene, handle)->heuristic}
                     : (lod_heuristic_use){.name = lod_pool_text(&scene->names, name)};
    }
    *root = (lod_root){
        .path = lod_scene_path(scene, slot),
        .has_id = record->state.has_id,
        .id = record->id,
        .item_count = kind->item_count,
        .item_names = name_count > 0 ? reader->names.at : NULL,
        .costs = lod_kind_costs(kind),
        .default_index = kind->default_index,
        .heuristics = reader->uses.at,
        .heuristic_count = kind->choice_count,
        .transform = scene->transforms.at[slot],
        .data = extras.data,
    };
    return LOD_OK;
}

lod_status lod_scene_find_root(const lod_scene *scene, lod_key key, lod_reader *reader,
                               lod_root *root)
{
    uint32_t slot = lod_scene_find_slot(scene, key);
    return slot == LOD_NIL ? LOD_NOT_FOUND : read_root(scene, slot, reader, root);
}

size_t lod_scene_cursor_of(const lod_scene *scene, size_t slot)
{
    size_t packed = scene->cursors.count;
    if (slot < packed) {
        return scene->cursors.at[slot];
    }
    return packed == 0 ? slot : scene->cursors.at[packed - 1] + 1 + (slot - packed);
}

/* The first slot whose cursor is at least this one. */
static size_t slot_at(const lod_scene *scene, size_t cursor)
{
    size_t low = 0;
    size_t high = scene->cursors.count;
    if (cursor >= lod_scene_cursor_of(scene, high)) {
        return high + (cursor - lod_scene_cursor_of(scene, high));
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (scene->cursors.at[middle] < cursor) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

lod_status lod_scene_next_root(const lod_scene *scene, size_t *cursor, lod_reader *reader,
                               lod_root *root)
{
    for (size_t slot = slot_at(scene, *cursor); slot < scene->roots.count; slot++) {
        if (scene->roots.at[slot].state.kind != LOD_NIL) {
            lod_status status = read_root(scene, (uint32_t)slot, reader, root);
            *cursor = lod_scene_cursor_of(scene, slot) + (status == LOD_OK);
            return status;
        }
    }
    return LOD_NOT_FOUND;
}

static const lod_heuristic *definition_of(const lod_scene *scene, uint32_t handle)
{
    const lod_name *name = lod_pool_note(&scene->names, handle);
    return name->rule == LOD_NIL ? NULL : &lod_rules_get(&scene->rules, name->rule)->heuristic;
}

const lod_heuristic *lod_scene_find_heuristic(const lod_scene *scene, lod_text name)
{
    uint32_t handle = lod_pool_find(&scene->names, name);
    return handle == LOD_NIL ? NULL : definition_of(scene, handle);
}

bool lod_scene_next_heuristic(const lod_scene *scene, size_t *cursor, lod_named_heuristic *named)
{
    for (uint32_t handle; (handle = lod_pool_next(&scene->names, *cursor)) != LOD_NIL;) {
        *cursor = (size_t)handle + 1;
        *named = (lod_named_heuristic){lod_pool_text(&scene->names, handle),
                                       definition_of(scene, handle)};
        if (named->heuristic != NULL) {
            return true;
        }
    }
    return false;
}

bool lod_scene_next_override(const lod_scene *scene, size_t *cursor, lod_override *override)
{
    for (uint32_t handle; (handle = lod_pool_next(&scene->overrides, *cursor)) != LOD_NIL;) {
        const lod_scene_override *entry = lod_pool_note(&scene->overrides, handle);
        *cursor = (size_t)handle + 1;
        if (entry->now.present) {
            *override = (lod_override){lod_pool_text(&scene->overrides, handle), entry->now.mode,
                                       entry->now.index, false};
            return true;
        }
    }
    return false;
}

bool lod_scene_next_domain(const lod_scene *scene, size_t *cursor, lod_text *domain)
{
    const lod_pool *domains = &scene->rules.domains;
    for (uint32_t handle; (handle = lod_pool_next(domains, *cursor)) != LOD_NIL;) {
        const lod_domain *note = lod_pool_note(domains, handle);
        *cursor = (size_t)handle + 1;
        *domain = lod_pool_text(domains, handle);
        if (note->live_bindings > 0 && domain->size > 0) {
            return true;
        }
    }
    return false;
}

const char *lod_override_mode_name(lod_override_mode mode)
{
    static const char *const names[] = {
        [LOD_OVERRIDE_INHERITED] = "inherited",    [LOD_OVERRIDE_NO_OVERRIDE] = "noOverride",
        [LOD_OVERRIDE_INDEXED_LOD] = "indexedLOD", [LOD_OVERRIDE_NO_LOD] = "noLOD",
        [LOD_OVERRIDE_ALL_LOD] = "allLOD",
    };
    return names[mode];
}

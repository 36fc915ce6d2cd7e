/* Gives a scene's contents back in the form in which edits bring them. */
#include "scene/bindings.h"
#include "scene/levels.h"

struct lod_reader {
    LOD_ARRAY(lod_text) names, uris;
    LOD_ARRAY(lod_uris) item_uris;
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
        lod_array_free(&reader->uris);
        lod_array_free(&reader->item_uris);
        lod_array_free(&reader->uses);
        lod_free(reader);
    }
}

static bool read_uris(lod_text packed, size_t item_count, lod_reader *reader)
{
    /* Each URI takes four bytes at least. */
    if (!lod_array_reserve(&reader->item_uris, item_count) ||
        !lod_array_reserve(&reader->uris, packed.size / 4)) {
        return false;
    }
    lod_text *next = reader->uris.at;
    for (size_t item = 0; item < item_count; item++) {
        size_t count = lod_uris_shift_count(&packed);
        reader->item_uris.at[item] = (lod_uris){next, count};
        while (count-- > 0) {
            *next++ = lod_uris_shift(&packed);
        }
    }
    return true;
}

/* Fills in what a root and an asset both have. */
static lod_status read_levels(const lod_scene *scene, lod_levels levels, lod_reader *reader,
                              lod_root *root)
{
    const lod_kind *kind = lod_kind_get(&scene->kinds, levels.kind);
    lod_extras extras = lod_extras_get(&scene->extras, levels.extras);
    size_t name_count = extras.names.size > 0 ? kind->item_count : 0;
    if (!lod_array_reserve(&reader->names, name_count) ||
        !lod_array_reserve(&reader->uses, LOD_MAX_CHOICES) ||
        (extras.uris.size > 0 && !read_uris(extras.uris, kind->item_count, reader))) {
        return LOD_UNAVAILABLE;
    }
    for (size_t at = 0; at < name_count; at++) {
        reader->names.at[at] = lod_names_shift(&extras.names);
    }
    LOD_EACH_BINDING (handle, scene, levels.bindings) {
        uint32_t name = lod_scene_name_of(scene, handle);
        reader->uses.at[root->heuristic_count++] =
            name == LOD_NIL
                ? (lod_heuristic_use){.in_place = &lod_scene_rule(scene, handle)->heuristic}
                : (lod_heuristic_use){.name = lod_pool_text(&scene->names, name)};
    }
    root->item_count = kind->item_count;
    root->item_names = name_count > 0 ? reader->names.at : NULL;
    root->costs = lod_kind_costs(kind);
    root->uris = extras.uris.size > 0 ? reader->item_uris.at : NULL;
    root->default_index = kind->default_index;
    root->heuristics = reader->uses.at;
    return LOD_OK;
}

static lod_status read_root(const lod_scene *scene, uint32_t slot, lod_reader *reader,
                            lod_root *root)
{
    const lod_record *record = &scene->roots.at[slot];
    lod_extras extras = lod_extras_get(&scene->extras, record->extras);
    lod_levels levels = {record->state.kind, record->extras, record->bindings};
    *root = (lod_root){
        .path = lod_scene_path(scene, slot),
        .has_id = record->state.has_id,
        .id = record->state.has_id ? record->id : 0,
        .transform = lod_transforms_get(&scene->transforms, slot),
        .data = extras.data,
        .owner = extras.owner,
    };
    if (extras.asset != LOD_NIL) {
        root->asset = lod_pool_text(&scene->assets, extras.asset);
        levels.extras = lod_asset_of(scene, record->extras)->now.extras;
    }
    return read_levels(scene, levels, reader, root);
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

static lod_status read_asset(const lod_scene *scene, uint32_t handle, lod_reader *reader,
                             lod_root *root)
{
    const lod_asset *asset = handle == LOD_NIL ? NULL : lod_pool_note(&scene->assets, handle);
    if (asset == NULL || asset->now.kind == LOD_NIL) {
        return LOD_NOT_FOUND;
    }
    *root = (lod_root){.transform = lod_transform_at((lod_vec3){0}),
                       .asset = lod_pool_text(&scene->assets, handle)};
    return read_levels(scene, asset->now, reader, root);
}

lod_status lod_scene_find_asset(const lod_scene *scene, lod_text name, lod_reader *reader,
                                lod_root *asset)
{
    return read_asset(scene, lod_pool_find(&scene->assets, name), reader, asset);
}

lod_status lod_scene_next_asset(const lod_scene *scene, size_t *cursor, lod_reader *reader,
                                lod_root *asset)
{
    for (uint32_t handle = lod_pool_next(&scene->assets, *cursor); handle != LOD_NIL;
         handle = lod_pool_next(&scene->assets, (size_t)handle + 1)) {
        lod_status status = read_asset(scene, handle, reader, asset);
        if (status != LOD_NOT_FOUND) {
            *cursor = (size_t)handle + (status == LOD_OK);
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

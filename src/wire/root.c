/* Roots and their keys, in and out. */
#include "wire/root.h"

#include "wire/space.h"

lod_status wire_read_key(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    lod_key *key = out;
    double number = 0;
    *key = (lod_key){0};
    if (value->type == MSGPACK_OBJECT_STR) {
        key->path = value->via.str.ptr;
        key->path_size = value->via.str.size;
        return wire_check_text(wire_text(value), error);
    }
    if (!wire_number(value, &number)) {
        return wire_fail_type(value, "a path or an id", error);
    }
    return wire_read_uint32(arena, value, &key->id, error);
}

void wire_pack_key(wire_buffer *out, lod_key key)
{
    if (key.path == NULL) {
        wire_pack_uint(out, key.id);
    } else {
        wire_pack_text(out, (lod_text){key.path, key.path_size});
    }
}

void wire_pack_keys(wire_buffer *out, const lod_key *keys, size_t count)
{
    wire_pack_list(out, count);
    for (size_t i = 0; i < count; i++) {
        wire_pack_key(out, keys[i]);
    }
}

static lod_status read_items(wire_arena *arena, const wire_value *value, void *out,
                             lod_error *error)
{
    lod_root *root = out;
    double number = 0;
    if (wire_number(value, &number)) {
        return wire_read_size(arena, value, &root->item_count, error);
    }
    if (value->type != MSGPACK_OBJECT_ARRAY) {
        return wire_fail_type(value, "a list of names, or a count", error);
    }
    return wire_read_list(arena, value, wire_read_text, sizeof(lod_text), &root->item_names,
                          &root->item_count, error);
}

static lod_status read_use(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    lod_heuristic_use *use = out;
    if (value->type == MSGPACK_OBJECT_STR) {
        return wire_read_text(arena, value, &use->name, error);
    }
    if (value->type != MSGPACK_OBJECT_MAP) {
        return wire_fail_type(value, "a name or a heuristic", error);
    }
    return wire_read_new_heuristic(arena, value, &use->in_place, error);
}

static lod_status read_uses(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    lod_root *root = out;
    return wire_read_list(arena, value, read_use, sizeof(lod_heuristic_use), &root->heuristics,
                          &root->heuristic_count, error);
}

/* The items may come later in the map, so these lists are counted once it has all been read. */
static lod_status check_count(const wire_value *value, const char *key, const lod_root *root,
                              lod_error *error)
{
    size_t count = wire_find(value, key)->via.array.size;
    if (count != root->item_count) {
        lod_fail(error, LOD_BAD_REQUEST, "expected one for each of the %zu items, not %zu",
                 root->item_count, count);
        return lod_error_within(error, "%s", key);
    }
    return LOD_OK;
}

static lod_status read_costs(wire_arena *arena, const wire_value *value, void *out,
                             lod_error *error)
{
    size_t count = 0;
    return wire_read_list(arena, value, wire_read_uint64, sizeof(uint64_t), out, &count, error);
}

static lod_status read_item_uris(wire_arena *arena, const wire_value *value, void *out,
                                 lod_error *error)
{
    lod_uris *uris = out;
    if (value->type == MSGPACK_OBJECT_NIL) {
        return LOD_OK;
    }
    if (value->type == MSGPACK_OBJECT_ARRAY) {
        return wire_read_list(arena, value, wire_read_text, sizeof(lod_text), &uris->list,
                              &uris->count, error);
    }
    if (value->type != MSGPACK_OBJECT_STR) {
        return wire_fail_type(value, "a string, a list of them, or nil", error);
    }
    lod_text *uri = wire_allocate(arena, 1, sizeof *uri, error);
    *uris = (lod_uris){uri, 1};
    return uri == NULL ? error->status : wire_read_text(arena, value, uri, error);
}

static lod_status read_uris(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    size_t count = 0;
    return wire_read_list(arena, value, read_item_uris, sizeof(lod_uris), out, &count, error);
}

/* In the order of the LOD_PATCH bits. */
static const wire_field level_fields[] = {
    WIRE_WHOLE("items", read_items),
    WIRE_WHOLE("heuristics", read_uses),
    WIRE_OPTIONAL("default_index", wire_read_int32, lod_root, default_index),
    WIRE_OPTIONAL("costs", read_costs, lod_root, costs),
    WIRE_OPTIONAL("uris", read_uris, lod_root, uris),
};

/* In the order of the WIRE_ROOT bits. */
static const wire_field root_fields[] = {
    WIRE_OPTIONAL("path", wire_read_text, lod_root, path),
    WIRE_OPTIONAL("id", wire_read_uint32, lod_root, id),
    WIRE_OPTIONAL("position", wire_read_vec3, lod_root, transform.translation),
    WIRE_OPTIONAL("transform", wire_read_transform, lod_root, transform),
    WIRE_OPTIONAL("asset", wire_read_text, lod_root, asset),
    WIRE_OPTIONAL("data", wire_read_opaque, lod_root, data),
};

lod_status wire_read_root_keys(wire_arena *arena, const wire_value *value, lod_root *root,
                               wire_table tables[2], lod_error *error)
{
    *root = (lod_root){.transform.axis = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    tables[0] = WIRE_TABLE(root_fields, root);
    tables[1] = WIRE_TABLE(level_fields, root);
    if (wire_read_tables(arena, value, tables, 2, error) != LOD_OK) {
        return error->status;
    }
    uint32_t given = tables[0].given;
    root->has_id = given & WIRE_ROOT_ID;
    if (given & WIRE_ROOT_POSITION && given & WIRE_ROOT_TRANSFORM) {
        lod_fail(error, LOD_BAD_REQUEST, "give a position or a transform, not both");
        return lod_error_within(error, "transform");
    }
    if (given & WIRE_ROOT_ASSET && root->asset.size == 0) {
        lod_fail(error, LOD_BAD_REQUEST, "must not be empty");
        return lod_error_within(error, "asset");
    }
    return LOD_OK;
}

static lod_status check_levels(const wire_value *value, const wire_table *levels, lod_error *error)
{
    if (!(levels->given & 1U)) {
        return wire_fail_missing("items", error);
    }
    return wire_check_counts(value, levels->out, error);
}

lod_status wire_check_counts(const wire_value *value, const lod_root *root, lod_error *error)
{
    if (root->costs != NULL && check_count(value, "costs", root, error) != LOD_OK) {
        return error->status;
    }
    return root->uris == NULL ? LOD_OK : check_count(value, "uris", root, error);
}

lod_status wire_read_asset(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    *(lod_root *)out = (lod_root){0};
    wire_table levels = WIRE_TABLE(level_fields, out);
    return wire_read_tables(arena, value, &levels, 1, error) != LOD_OK
               ? error->status
               : check_levels(value, &levels, error);
}

lod_status wire_read_root(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    wire_table tables[2];
    if (wire_read_root_keys(arena, value, out, tables, error) != LOD_OK) {
        return error->status;
    }
    if (!(tables[0].given & WIRE_ROOT_PATH)) {
        return wire_fail_missing("path", error);
    }
    if (!(tables[0].given & WIRE_ROOT_ASSET)) {
        return check_levels(value, &tables[1], error);
    }
    if (tables[1].given != 0) {
        lod_fail(error, LOD_BAD_REQUEST, "a root with an asset takes this from the asset");
        return lod_error_within(error, "%s", level_fields[__builtin_ctz(tables[1].given)].key.data);
    }
    return LOD_OK;
}

static void put_items(wire_buffer *out, const lod_root *root)
{
    if (root->item_names == NULL) {
        wire_put_uint(out, "items", root->item_count);
        return;
    }
    wire_pack_string(out, "items");
    wire_pack_list(out, root->item_count);
    for (size_t i = 0; i < root->item_count; i++) {
        wire_pack_text(out, root->item_names[i]);
    }
}

static void put_costs(wire_buffer *out, const lod_root *root)
{
    wire_pack_string(out, "costs");
    if (root->costs == NULL) {
        wire_pack_nil(out);
        return;
    }
    wire_pack_list(out, root->item_count);
    for (size_t i = 0; i < root->item_count; i++) {
        wire_pack_uint(out, root->costs[i]);
    }
}

static void put_uris(wire_buffer *out, const lod_root *root)
{
    wire_pack_string(out, "uris");
    if (root->uris == NULL) {
        wire_pack_nil(out);
        return;
    }
    wire_pack_list(out, root->item_count);
    for (size_t item = 0; item < root->item_count; item++) {
        lod_uris uris = root->uris[item];
        if (uris.count == 0) {
            wire_pack_nil(out);
        } else if (uris.count > 1) {
            wire_pack_list(out, uris.count);
        }
        for (size_t i = 0; i < uris.count; i++) {
            wire_pack_text(out, uris.list[i]);
        }
    }
}

static void put_uses(wire_buffer *out, const lod_root *root)
{
    wire_pack_string(out, "heuristics");
    wire_pack_list(out, root->heuristic_count);
    for (size_t i = 0; i < root->heuristic_count; i++) {
        if (root->heuristics[i].in_place == NULL) {
            wire_pack_text(out, root->heuristics[i].name);
        } else {
            wire_pack_heuristic(out, root->heuristics[i].in_place);
        }
    }
}

/* Those that do not have their defaults. */
static unsigned fields_of(const lod_root *root)
{
    return LOD_PATCH_ITEMS | (root->costs != NULL ? LOD_PATCH_COSTS : 0U) |
           (root->uris != NULL ? LOD_PATCH_URIS : 0U) |
           (root->heuristic_count > 0 ? LOD_PATCH_HEURISTICS : 0U) |
           (root->default_index != 0 ? LOD_PATCH_DEFAULT_INDEX : 0U);
}

size_t wire_count_levels(unsigned fields)
{
    size_t count = 0;
    for (size_t at = 0; at < LOD_COUNT_OF(level_fields); at++) {
        count += fields >> at & 1;
    }
    return count;
}

void wire_put_levels(wire_buffer *out, const lod_root *root, unsigned fields)
{
    if (fields & LOD_PATCH_ITEMS) {
        put_items(out, root);
    }
    if (fields & LOD_PATCH_COSTS) {
        put_costs(out, root);
    }
    if (fields & LOD_PATCH_URIS) {
        put_uris(out, root);
    }
    if (fields & LOD_PATCH_HEURISTICS) {
        put_uses(out, root);
    }
    if (fields & LOD_PATCH_DEFAULT_INDEX) {
        wire_pack_string(out, "default_index");
        wire_pack_int(out, root->default_index);
    }
}

void wire_pack_asset(wire_buffer *out, const lod_root *asset)
{
    if (asset == NULL) {
        wire_pack_nil(out);
        return;
    }
    wire_pack_map(out, wire_count_levels(fields_of(asset)));
    wire_put_levels(out, asset, fields_of(asset));
}

void wire_pack_root(wire_buffer *out, const lod_root *root)
{
    bool has_asset = root->asset.size > 0;
    bool has_data = root->data.size > 0;
    wire_pack_map(out, (size_t)2 + root->has_id +
                           (has_asset ? 1 : wire_count_levels(fields_of(root))) + has_data);
    wire_put_text(out, "path", root->path);
    if (root->has_id) {
        wire_put_uint(out, "id", root->id);
    }
    if (has_asset) {
        wire_put_text(out, "asset", root->asset);
    } else {
        wire_put_levels(out, root, fields_of(root));
    }
    wire_pack_string(out, wire_is_position(&root->transform) ? "position" : "transform");
    wire_pack_place(out, &root->transform);
    if (has_data) {
        wire_pack_string(out, "data");
        wire_pack_raw(out, root->data);
    }
}

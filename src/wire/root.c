/* Roots and their keys, in and out. */
#include "wire/scene.h"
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

/* The items may come later in the map, so costs are counted once it has all been read. */
static lod_status check_costs(const wire_value *value, const lod_root *root, lod_error *error)
{
    size_t count = wire_find(value, "costs")->via.array.size;
    if (count != root->item_count) {
        lod_fail(error, LOD_BAD_REQUEST, "expected one for each of the %zu items, not %zu",
                 root->item_count, count);
        return lod_error_within(error, "costs");
    }
    return LOD_OK;
}

static lod_status read_costs(wire_arena *arena, const wire_value *value, void *out,
                             lod_error *error)
{
    size_t count = 0;
    return wire_read_list(arena, value, wire_read_uint64, sizeof(uint64_t), out, &count, error);
}

lod_status wire_read_root(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    enum {
        PATH,
        ITEMS,
        HEURISTICS,
        POSITION,
        ID,
        TRANSFORM,
        DEFAULT_INDEX,
        COSTS,
        DATA,
    };
    static const wire_field fields[] = {
        [PATH] = WIRE_REQUIRED("path", wire_read_text, lod_root, path),
        [ITEMS] = WIRE_FIELD("items", read_items, 0, WIRE_IS_REQUIRED),
        [HEURISTICS] = WIRE_WHOLE("heuristics", read_uses),
        [POSITION] = WIRE_OPTIONAL("position", wire_read_vec3, lod_root, transform.translation),
        [ID] = WIRE_OPTIONAL("id", wire_read_uint32, lod_root, id),
        [TRANSFORM] = WIRE_OPTIONAL("transform", wire_read_transform, lod_root, transform),
        [DEFAULT_INDEX] = WIRE_OPTIONAL("default_index", wire_read_int32, lod_root, default_index),
        [COSTS] = WIRE_OPTIONAL("costs", read_costs, lod_root, costs),
        [DATA] = WIRE_OPTIONAL("data", wire_read_opaque, lod_root, data),
    };
    lod_root *root = out;
    *root = (lod_root){.transform = lod_transform_at((lod_vec3){0})};
    wire_table table = WIRE_TABLE(fields, root);
    if (wire_read_tables(arena, value, &table, 1, error) != LOD_OK) {
        return error->status;
    }
    if ((table.given & 1U << POSITION) && (table.given & 1U << TRANSFORM)) {
        lod_fail(error, LOD_BAD_REQUEST, "give a position or a transform, not both");
        return lod_error_within(error, "transform");
    }
    root->has_id = table.given & 1U << ID;
    return root->costs == NULL ? LOD_OK : check_costs(value, root, error);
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
    wire_pack_list(out, root->item_count);
    for (size_t i = 0; i < root->item_count; i++) {
        wire_pack_uint(out, root->costs[i]);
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

static void put_place(wire_buffer *out, const lod_transform *transform)
{
    if (wire_vec3_equal(transform->axis[0], (lod_vec3){1, 0, 0}) &&
        wire_vec3_equal(transform->axis[1], (lod_vec3){0, 1, 0}) &&
        wire_vec3_equal(transform->axis[2], (lod_vec3){0, 0, 1})) {
        wire_pack_string(out, "position");
        wire_pack_vec3(out, transform->translation);
        return;
    }
    double matrix[16];
    lod_transform_to_matrix(transform, matrix);
    wire_pack_string(out, "transform");
    wire_pack_doubles(out, matrix, 16);
}

void wire_pack_root(wire_buffer *out, const lod_root *root)
{
    bool has_costs = root->costs != NULL;
    bool has_uses = root->heuristic_count > 0;
    bool has_default = root->default_index != 0;
    bool has_data = root->data.size > 0;

    wire_pack_map(out, (size_t)3 + root->has_id + has_costs + has_uses + has_default + has_data);
    wire_put_text(out, "path", root->path);
    if (root->has_id) {
        wire_put_uint(out, "id", root->id);
    }
    put_items(out, root);
    if (has_costs) {
        put_costs(out, root);
    }
    if (has_uses) {
        put_uses(out, root);
    }
    if (has_default) {
        wire_pack_string(out, "default_index");
        wire_pack_int(out, root->default_index);
    }
    put_place(out, &root->transform);
    if (has_data) {
        wire_pack_string(out, "data");
        wire_pack_raw(out, root->data);
    }
}

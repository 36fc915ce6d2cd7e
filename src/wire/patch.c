/* The entries of `update`, in and out. */
#include "wire/root.h"
#include "wire/space.h"

#include <string.h>

enum {
    PATH,
    ID,
    POSITION,
    TRANSFORM,
    ASSET,
    DATA,
};

static const wire_field fields[] = {
    [PATH] = WIRE_OPTIONAL("path", wire_read_text, lod_root, path),
    [ID] = WIRE_OPTIONAL("id", wire_read_uint32, lod_root, id),
    [POSITION] = WIRE_OPTIONAL("position", wire_read_vec3, lod_root, transform.translation),
    [TRANSFORM] = WIRE_OPTIONAL("transform", wire_read_transform, lod_root, transform),
    [ASSET] = WIRE_OPTIONAL("asset", wire_read_text, lod_root, asset),
    [DATA] = WIRE_OPTIONAL("data", wire_read_opaque, lod_root, data),
};

static lod_status refuse(const char *place, const char *cause, lod_error *error)
{
    lod_fail(error, LOD_BAD_REQUEST, "%s", cause);
    return lod_error_within(error, "%s", place);
}

static lod_status check_keys(uint32_t given, const lod_root *root, unsigned level_fields,
                             lod_error *error)
{
    if (!(given & 1U << PATH) == !(given & 1U << ID)) {
        return refuse("", "name the root by either its path or its id", error);
    }
    if (given & 1U << POSITION && given & 1U << TRANSFORM) {
        return refuse("transform", "give a position or a transform, not both", error);
    }
    if (given & 1U << ASSET && root->asset.size == 0) {
        return refuse("asset", "must not be empty", error);
    }
    if (given & 1U << ASSET && level_fields != 0) {
        return refuse("asset", "a root with an asset takes its levels from the asset", error);
    }
    return LOD_OK;
}

/* A patch points to only what it has, since a message may hold very many small ones. */
static const void *copy_if(bool wanted, wire_arena *arena, const void *value, size_t size,
                           lod_error *error)
{
    void *copy = wanted && error->status == LOD_OK ? wire_allocate(arena, 1, size, error) : NULL;
    return copy == NULL ? NULL : memcpy(copy, value, size);
}

lod_status wire_read_patch(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    lod_root root = {0};
    wire_table tables[] = {WIRE_TABLE(fields, &root), wire_levels_table(&root)};
    if (wire_read_tables(arena, value, tables, LOD_COUNT_OF(tables), error) != LOD_OK) {
        return error->status;
    }
    uint32_t given = tables[0].given;
    /* Nil removes the data, the asset, the costs and the URIs. */
    uint32_t seen = tables[0].seen;
    unsigned levels = tables[1].given | (tables[1].seen & (LOD_PATCH_COSTS | LOD_PATCH_URIS));
    if (!(levels & LOD_PATCH_ITEMS) && (root.costs != NULL || root.uris != NULL)) {
        root.item_count = wire_find(value, root.costs != NULL ? "costs" : "uris")->via.array.size;
    }
    if (check_keys(given, &root, levels, error) != LOD_OK ||
        wire_check_counts(value, &root, error) != LOD_OK) {
        return error->status;
    }
    lod_patch *patch = out;
    error->status = LOD_OK;
    patch->root = given & 1U << PATH ? lod_key_of_path(root.path) : lod_key_of_id(root.id);
    patch->position = copy_if(given & 1U << POSITION, arena, &root.transform.translation,
                              sizeof *patch->position, error);
    patch->transform =
        copy_if(given & 1U << TRANSFORM, arena, &root.transform, sizeof root.transform, error);
    patch->data = copy_if(seen & 1U << DATA, arena, &root.data, sizeof root.data, error);
    patch->asset = copy_if(seen & 1U << ASSET, arena, &root.asset, sizeof root.asset, error);
    patch->levels = copy_if(levels != 0, arena, &root, sizeof root, error);
    patch->fields = levels;
    return error->status;
}

static void put_or_remove(wire_buffer *out, const char *key, const lod_text *value,
                          void (*pack)(wire_buffer *out, lod_text value))
{
    if (value == NULL) {
        return;
    }
    wire_pack_string(out, key);
    if (value->size == 0) {
        wire_pack_nil(out);
    } else {
        pack(out, *value);
    }
}

void wire_pack_patch(wire_buffer *out, const lod_patch *patch)
{
    wire_pack_map(out, 1 + wire_count_levels(patch->fields) + (patch->position != NULL) +
                           (patch->transform != NULL) + (patch->data != NULL) +
                           (patch->asset != NULL));
    wire_pack_string(out, patch->root.path != NULL ? "path" : "id");
    wire_pack_key(out, patch->root);
    if (patch->position != NULL) {
        wire_pack_string(out, "position");
        wire_pack_vec3(out, *patch->position);
    }
    if (patch->transform != NULL) {
        double matrix[16];
        lod_transform_to_matrix(patch->transform, matrix);
        wire_pack_string(out, "transform");
        wire_pack_doubles(out, matrix, LOD_COUNT_OF(matrix));
    }
    put_or_remove(out, "asset", patch->asset, wire_pack_text);
    put_or_remove(out, "data", patch->data, wire_pack_raw);
    wire_put_levels(out, patch->levels, patch->fields);
}

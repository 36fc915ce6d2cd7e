/* The entries of `update`, in and out. */
#include "wire/root.h"
#include "wire/space.h"

#include <string.h>

static lod_status refuse(const char *place, const char *cause, lod_error *error)
{
    lod_fail(error, LOD_BAD_REQUEST, "%s", cause);
    return lod_error_within(error, "%s", place);
}

static lod_status check_keys(uint32_t given, unsigned level_fields, lod_error *error)
{
    if (!(given & WIRE_ROOT_PATH) == !(given & WIRE_ROOT_ID)) {
        return refuse("", "name the root by either its path or its id", error);
    }
    if (given & WIRE_ROOT_ASSET && level_fields != 0) {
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
    lod_root root;
    wire_table tables[2];
    if (wire_read_root_keys(arena, value, &root, tables, error) != LOD_OK) {
        return error->status;
    }
    uint32_t given = tables[0].given;
    /* Nil removes the data, the asset, the costs and the URIs. */
    uint32_t seen = tables[0].seen;
    unsigned levels = tables[1].given | (tables[1].seen & (LOD_PATCH_COSTS | LOD_PATCH_URIS));
    if (!(levels & LOD_PATCH_ITEMS) && (root.costs != NULL || root.uris != NULL)) {
        root.item_count = wire_find(value, root.costs != NULL ? "costs" : "uris")->via.array.size;
    }
    if (check_keys(given, levels, error) != LOD_OK ||
        wire_check_counts(value, &root, error) != LOD_OK) {
        return error->status;
    }
    lod_patch *patch = out;
    error->status = LOD_OK;
    patch->root = given & WIRE_ROOT_PATH ? lod_key_of_path(root.path) : lod_key_of_id(root.id);
    patch->position = copy_if(given & WIRE_ROOT_POSITION, arena, &root.transform.translation,
                              sizeof *patch->position, error);
    patch->transform =
        copy_if(given & WIRE_ROOT_TRANSFORM, arena, &root.transform, sizeof root.transform, error);
    patch->data = copy_if(seen & WIRE_ROOT_DATA, arena, &root.data, sizeof root.data, error);
    patch->asset = copy_if(seen & WIRE_ROOT_ASSET, arena, &root.asset, sizeof root.asset, error);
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

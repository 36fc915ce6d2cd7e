/* Opaque values: those that are stored for clients and never acted on. */
#include "wire/scene.h"

#include <string.h>

static bool is_container(const wire_value *value)
{
    return value->type == MSGPACK_OBJECT_ARRAY || value->type == MSGPACK_OBJECT_MAP;
}

/* MessagePack reserves the negative types, and defines only -1, the timestamp. */
static lod_status check_extension(const wire_value *value, lod_error *error)
{
    msgpack_timestamp time = {0};
    if (value->via.ext.type >= 0 ||
        (msgpack_object_to_timestamp(value, &time) && time.tv_nsec < 1000000000)) {
        return LOD_OK;
    }
    return lod_fail(error, LOD_BAD_REQUEST,
                    "an extension value of a reserved type must be a valid timestamp");
}

/* Other clients will be sent this value, so it must be one that their libraries can decode. */
static lod_status check(const wire_value *value, unsigned depth, lod_error *error)
{
    if (value->type == MSGPACK_OBJECT_EXT) {
        return check_extension(value, error);
    }
    if (!is_container(value)) {
        return wire_check_text(wire_text(value), error);
    }
    if (depth == WIRE_MAX_OPAQUE_DEPTH) {
        return lod_fail(error, LOD_LIMIT, "may nest at most %d deep", WIRE_MAX_OPAQUE_DEPTH);
    }
    lod_status status = LOD_OK;
    if (value->type == MSGPACK_OBJECT_ARRAY) {
        for (uint32_t i = 0; status == LOD_OK && i < value->via.array.size; i++) {
            status = check(&value->via.array.ptr[i], depth + 1, error);
        }
        return status;
    }
    for (uint32_t i = 0; status == LOD_OK && i < value->via.map.size; i++) {
        const msgpack_object_kv *pair = &value->via.map.ptr[i];
        if (is_container(&pair->key)) {
            return lod_fail(error, LOD_BAD_REQUEST, "%s cannot be a key",
                            wire_describe(&pair->key));
        }
        status = check(&pair->key, depth + 1, error);
        if (status == LOD_OK) {
            status = check(&pair->val, depth + 1, error);
        }
    }
    return status;
}

static lod_status copy_packed(wire_arena *arena, const wire_buffer *packed, lod_text *bytes,
                              lod_error *error)
{
    if (packed->failed) {
        return lod_fail_memory(error);
    }
    if (packed->count > WIRE_MAX_OPAQUE_SIZE) {
        return lod_fail(error, LOD_LIMIT, "has %zu bytes, and may have at most %d", packed->count,
                        WIRE_MAX_OPAQUE_SIZE);
    }
    char *copy = wire_allocate(arena, packed->count, 1, error);
    if (copy == NULL) {
        return error->status;
    }
    *bytes = (lod_text){memcpy(copy, packed->at, packed->count), packed->count};
    return LOD_OK;
}

lod_status wire_read_opaque(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    if (check(value, 0, error) != LOD_OK) {
        return error->status;
    }
    wire_buffer packed = {0};
    wire_pack_value(&packed, value);
    lod_status status = copy_packed(arena, &packed, out, error);
    wire_buffer_free(&packed);
    return status;
}

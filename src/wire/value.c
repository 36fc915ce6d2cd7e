#include "wire/value.h"

#include "base/memory.h"
#include "base/prefetch.h"

#include <string.h>

/* Real requests decode to a few times their size. The allowance stops one that is all tiny values,
 * each of which would become a large struct. */
enum {
    BASE_ALLOWANCE = 1 << 20,
    ALLOWANCE_PER_BYTE = 16,
    OWN_BLOCK_SIZE = 256 << 10, /* from this, room comes from lod_malloc(), which may refuse it */
};

bool wire_arena_init(wire_arena *arena, size_t retained)
{
    *arena = (wire_arena){.allowance = BASE_ALLOWANCE};
    return msgpack_zone_init(&arena->zone, retained);
}

void wire_arena_clear(wire_arena *arena)
{
    arena->allowance = BASE_ALLOWANCE;
    arena->zone_size = 0;
    msgpack_zone_clear(&arena->zone);
}

void wire_arena_close(wire_arena *arena)
{
    msgpack_zone_destroy(&arena->zone);
}

void wire_arena_prefetch(const wire_arena *arena, size_t size)
{
    lod_prefetch_bytes(arena->zone.chunk_list.ptr, size);
}

void *wire_allocate(wire_arena *arena, size_t count, size_t element_size, lod_error *error)
{
    size_t size = 0;
    if (__builtin_mul_overflow(count, element_size, &size) || size > arena->allowance) {
        lod_fail(error, LOD_LIMIT, "too many entries for one message; send them in parts");
        return NULL;
    }
    arena->allowance -= size;
    void *room = size < OWN_BLOCK_SIZE ? msgpack_zone_malloc(&arena->zone, size) : lod_malloc(size);
    if (size < OWN_BLOCK_SIZE) {
        arena->zone_size += size;
    } else if (room != NULL && !msgpack_zone_push_finalizer(&arena->zone, lod_free, room)) {
        lod_free(room);
        room = NULL;
    }
    if (room == NULL) {
        lod_fail_memory(error);
    }
    return room;
}

lod_status wire_unpack(wire_arena *arena, lod_text bytes, wire_value *value, lod_error *error)
{
    arena->allowance += ALLOWANCE_PER_BYTE * bytes.size;
    size_t offset = 0;
    switch (msgpack_unpack(bytes.data, bytes.size, &offset, &arena->zone, value)) {
    case MSGPACK_UNPACK_SUCCESS:
        return LOD_OK;
    case MSGPACK_UNPACK_EXTRA_BYTES:
    case MSGPACK_UNPACK_CONTINUE:
        return lod_fail(error, LOD_BAD_REQUEST, "not one whole MessagePack value");
    default:
        /* The scan has ruled out every other cause. */
        return lod_fail_memory(error);
    }
}

/* `pointer` is the address of a pointer, which is then to the copy. */
static bool keep_bytes(wire_arena *arena, void *pointer, size_t size)
{
    const void *bytes;
    memcpy(&bytes, pointer, sizeof bytes);
    void *copy = msgpack_zone_malloc(&arena->zone, size);
    if (copy != NULL && size > 0) {
        memcpy(copy, bytes, size);
    }
    memcpy(pointer, &copy, sizeof copy);
    return copy != NULL;
}

bool wire_keep_value(wire_arena *arena, wire_value *value)
{
    msgpack_object_array *list = &value->via.array;
    msgpack_object_map *map = &value->via.map;
    bool is_kept = true;
    switch (value->type) {
    case MSGPACK_OBJECT_STR:
        return keep_bytes(arena, &value->via.str.ptr, value->via.str.size);
    case MSGPACK_OBJECT_BIN:
        return keep_bytes(arena, &value->via.bin.ptr, value->via.bin.size);
    case MSGPACK_OBJECT_EXT:
        return keep_bytes(arena, &value->via.ext.ptr, value->via.ext.size);
    case MSGPACK_OBJECT_ARRAY:
        is_kept = keep_bytes(arena, &list->ptr, list->size * sizeof *list->ptr);
        for (uint32_t i = 0; is_kept && i < list->size; i++) {
            is_kept = wire_keep_value(arena, &list->ptr[i]);
        }
        return is_kept;
    case MSGPACK_OBJECT_MAP:
        is_kept = keep_bytes(arena, &map->ptr, map->size * sizeof *map->ptr);
        for (uint32_t i = 0; is_kept && i < map->size; i++) {
            is_kept = wire_keep_value(arena, &map->ptr[i].key) &&
                      wire_keep_value(arena, &map->ptr[i].val);
        }
        return is_kept;
    default:
        return true;
    }
}

const wire_value *wire_find(const wire_value *map, const char *key)
{
    if (map == NULL || map->type != MSGPACK_OBJECT_MAP) {
        return NULL;
    }
    lod_text wanted = lod_text_of(key);
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        if (lod_text_equal(wire_text(&pair->key), wanted)) {
            return pair->val.type == MSGPACK_OBJECT_NIL ? NULL : &pair->val;
        }
    }
    return NULL;
}

lod_text wire_text(const wire_value *value)
{
    if (value == NULL || value->type != MSGPACK_OBJECT_STR) {
        return (lod_text){0};
    }
    return (lod_text){value->via.str.ptr, value->via.str.size};
}

bool wire_number(const wire_value *value, double *number)
{
    switch (value->type) {
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        *number = value->via.f64;
        return true;
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        *number = (double)value->via.u64;
        return true;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        *number = (double)value->via.i64;
        return true;
    default:
        return false;
    }
}

const char *wire_describe(const wire_value *value)
{
    switch (value->type) {
    case MSGPACK_OBJECT_NIL:
        return "nil";
    case MSGPACK_OBJECT_BOOLEAN:
        return value->via.boolean ? "true" : "false";
    case MSGPACK_OBJECT_STR:
        return "a string";
    case MSGPACK_OBJECT_ARRAY:
        return "a list";
    case MSGPACK_OBJECT_MAP:
        return "a map";
    case MSGPACK_OBJECT_BIN:
        return "binary data";
    case MSGPACK_OBJECT_EXT:
        return "an extension value";
    default:
        return "a number";
    }
}

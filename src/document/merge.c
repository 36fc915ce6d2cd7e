#include "document/syntax.h"

#include "base/table.h"

/* Appends the pairs of `source`. Those of a merged map give way to a key that is there already. */
static void append(msgpack_object_map *map, lod_table *keys, const msgpack_object_map *source,
                   bool gives_way)
{
    for (uint32_t i = 0; i < source->size; i++) {
        const wire_value *key = &source->ptr[i].key;
        lod_text text = wire_text(key);
        double number = 0;
        uint32_t hash = wire_number(key, &number) ? lod_hash(&number, sizeof number, 0)
                                                  : lod_hash(text.data, text.size, 0);
        lod_search search = lod_table_search(keys, hash);
        uint32_t first = lod_search_next(&search);
        uint32_t at = first;
        while (at != LOD_NIL && !msgpack_object_equal(map->ptr[at].key, *key)) {
            at = lod_search_next(&search);
        }
        /* Other keys all hash alike, so listing each of them would take quadratic time. */
        if (at == LOD_NIL && (first == LOD_NIL || text.size > 0)) {
            lod_table_insert(keys, hash, map->size);
        }
        if (at == LOD_NIL || !gives_way) {
            map->ptr[map->size++] = source->ptr[i];
        }
    }
}

lod_status document_merge(wire_arena *arena, msgpack_object_map *map, const wire_value *sources,
                          lod_error *error)
{
    size_t count = 1;
    if (sources->type == MSGPACK_OBJECT_ARRAY) {
        count = sources->via.array.size;
        sources = sources->via.array.ptr;
    }
    size_t most = map->size;
    for (size_t i = 0; i < count; i++) {
        if (sources[i].type != MSGPACK_OBJECT_MAP) {
            return lod_fail(error, LOD_BAD_REQUEST, "<< takes a map, or a list of maps");
        }
        most += sources[i].via.map.size;
    }
    lod_table keys = {0};
    msgpack_object_map merged = {0, msgpack_zone_malloc(&arena->zone, most * sizeof *map->ptr)};
    if (merged.ptr == NULL || !lod_table_reserve(&keys, most)) {
        return lod_fail_memory(error);
    }
    append(&merged, &keys, map, false);
    for (size_t i = 0; i < count; i++) {
        append(&merged, &keys, &sources[i].via.map, true);
    }
    lod_table_free(&keys);
    *map = merged;
    return LOD_OK;
}

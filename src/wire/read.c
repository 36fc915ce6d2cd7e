/* Readers of lists and maps. */
#include "wire/read.h"

#include "base/table.h"
#include "wire/utf8.h"

#include <stdio.h>
#include <string.h>

lod_status wire_read_list(wire_arena *arena, const wire_value *value, wire_reader *read,
                          size_t element_size, void *pointer, size_t *count, lod_error *error)
{
    return wire_read_list_part(arena, value, 0, read, element_size, pointer, count, error);
}

lod_status wire_read_list_part(wire_arena *arena, const wire_value *value, size_t first,
                               wire_reader *read, size_t element_size, void *pointer, size_t *count,
                               lod_error *error)
{
    if (value->type != MSGPACK_OBJECT_ARRAY) {
        return wire_fail_type(value, "a list", error);
    }
    size_t size = value->via.array.size;
    char *elements = wire_allocate(arena, size, element_size, error);
    if (elements == NULL) {
        return error->status;
    }
    for (size_t i = 0; i < size; i++) {
        /* Zeroed one by one, so that a long bad list touches little memory. */
        void *element = memset(elements + i * element_size, 0, element_size);
        if (read(arena, &value->via.array.ptr[i], element, error) != LOD_OK) {
            return lod_error_within(error, "[%zu]", first + i);
        }
    }
    memcpy(pointer, &elements, sizeof elements);
    *count = size;
    return LOD_OK;
}

static lod_status read_map_key(const wire_value *key, lod_text *text, lod_error *error)
{
    if (key->type != MSGPACK_OBJECT_STR) {
        return wire_fail_type(key, "a string as a key", error);
    }
    return wire_read_text(NULL, key, text, error);
}

static lod_status fail_repeated(lod_text key, lod_error *error)
{
    lod_fail(error, LOD_BAD_REQUEST, "given twice");
    return lod_error_within(error, "%s", lod_quote(key).text);
}

/* The table's cells are in the arena, since a camera's signals come this way. */
static lod_status check_distinct(wire_arena *arena, const msgpack_object_map *map, lod_error *error)
{
    lod_table seen = {.capacity = 4};
    while (seen.capacity / 2 < map->size) {
        seen.capacity *= 2;
    }
    seen.cells = wire_allocate(arena, seen.capacity, sizeof *seen.cells, error);
    if (seen.cells == NULL) {
        return error->status;
    }
    memset(seen.cells, 0xFF, lod_table_memory(&seen));

    for (uint32_t i = 0; i < map->size; i++) {
        lod_text key = wire_text(&map->ptr[i].key);
        uint32_t hash = lod_hash(key.data, key.size, 0);
        lod_search search = lod_table_search(&seen, hash);
        for (uint32_t at; (at = lod_search_next(&search)) != LOD_NIL;) {
            if (lod_text_equal(key, wire_text(&map->ptr[at].key))) {
                return fail_repeated(key, error);
            }
        }
        lod_table_insert(&seen, hash, i);
    }
    return LOD_OK;
}

lod_status wire_read_named(wire_arena *arena, const wire_value *value, wire_reader *read,
                           size_t element_size, void *pointer, size_t *count, lod_error *error)
{
    if (value->type != MSGPACK_OBJECT_MAP) {
        return wire_fail_type(value, "a map", error);
    }
    const msgpack_object_map *map = &value->via.map;
    char *elements = wire_allocate(arena, map->size, element_size, error);
    if (elements == NULL) {
        return error->status;
    }
    for (size_t i = 0; i < map->size; i++) {
        lod_text *name = memset(elements + i * element_size, 0, element_size);
        if (read_map_key(&map->ptr[i].key, name, error) != LOD_OK) {
            return error->status;
        }
        if (read(arena, &map->ptr[i].val, name, error) != LOD_OK) {
            return lod_error_within(error, "%s", lod_quote(wire_text(&map->ptr[i].key)).text);
        }
    }
    memcpy(pointer, &elements, sizeof elements);
    *count = map->size;
    return check_distinct(arena, map, error);
}

static lod_status fail_unknown(const wire_value *key, const wire_table *tables, size_t count,
                               lod_error *error)
{
    lod_text name = {0};
    if (read_map_key(key, &name, error) != LOD_OK) {
        return error->status;
    }
    wire_blank blank;
    if (wire_find_blank(name, 0, &blank)) {
        lod_fail(error, LOD_BAD_REQUEST, "unknown key: it has %s", blank.name);
        return lod_error_within(error, "%s", lod_quote(name).text);
    }
    char known[LOD_CAUSE_SIZE] = "";
    for (const wire_table *table = tables; table < tables + count; table++) {
        for (size_t i = 0; i < table->count; i++) {
            size_t used = strlen(known);
            (void)snprintf(known + used, sizeof known - used, "%s%s", used == 0 ? "" : ", ",
                           table->fields[i].key.data);
        }
    }
    lod_fail(error, LOD_BAD_REQUEST, "unknown key (known here: %s)", known[0] ? known : "none");
    return lod_error_within(error, "%s", name.size > 0 ? lod_quote(name).text : "\"\"");
}

static lod_status read_field(wire_arena *arena, const wire_value *value, wire_table *table,
                             size_t index, lod_error *error)
{
    const wire_field *field = &table->fields[index];
    uint32_t bit = 1U << index;
    if (table->seen & bit) {
        return fail_repeated(field->key, error);
    }
    table->seen |= bit;
    if (value->type == MSGPACK_OBJECT_NIL && field->presence == WIRE_IS_OPTIONAL) {
        return LOD_OK;
    }
    table->given |= bit;
    if (field->read(arena, value, (char *)table->out + field->offset, error) != LOD_OK) {
        return lod_error_within(error, "%s", field->key.data);
    }
    return LOD_OK;
}

static lod_status read_pair(wire_arena *arena, const msgpack_object_kv *pair, wire_table *tables,
                            size_t count, lod_error *error)
{
    if (pair->key.type == MSGPACK_OBJECT_STR) {
        msgpack_object_str key = pair->key.via.str;
        for (wire_table *table = tables; table < tables + count; table++) {
            for (size_t i = 0; i < table->count; i++) {
                lod_text known = table->fields[i].key;
                if (known.size == key.size && known.data[0] == key.ptr[0] &&
                    memcmp(known.data, key.ptr, key.size) == 0) {
                    return read_field(arena, &pair->val, table, i, error);
                }
            }
        }
    }
    return arena->is_lenient ? LOD_OK : fail_unknown(&pair->key, tables, count, error);
}

lod_status wire_fail_missing(const char *key, lod_error *error)
{
    lod_fail(error, LOD_BAD_REQUEST, "missing");
    return lod_error_within(error, "%s", key);
}

lod_status wire_read_tables(wire_arena *arena, const wire_value *value, wire_table *tables,
                            size_t count, lod_error *error)
{
    if (value->type != MSGPACK_OBJECT_MAP) {
        return wire_fail_type(value, "a map", error);
    }
    for (uint32_t i = 0; i < value->via.map.size; i++) {
        if (read_pair(arena, &value->via.map.ptr[i], tables, count, error) != LOD_OK) {
            return error->status;
        }
    }
    for (const wire_table *table = tables; table < tables + count; table++) {
        for (size_t i = 0; i < table->count; i++) {
            if (table->fields[i].presence == WIRE_IS_REQUIRED && !(table->given >> i & 1)) {
                return wire_fail_missing(table->fields[i].key.data, error);
            }
        }
    }
    return LOD_OK;
}

lod_status wire_read_fields(wire_arena *arena, const wire_value *value, const wire_field *fields,
                            size_t count, void *out, uint32_t *given, lod_error *error)
{
    wire_table table = {fields, count, out};
    lod_status status = wire_read_tables(arena, value, &table, 1, error);
    if (given != NULL) {
        *given = table.given;
    }
    return status;
}

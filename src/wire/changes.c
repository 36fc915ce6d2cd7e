#include "wire/changes.h"

#include <assert.h>
#include <string.h>

/* A cursor over room that is already reserved: `changes` are most of what the daemon writes, and
 * this way msgpack-c's packing compiles down to plain stores. */
static inline int store(void *cursor, const char *bytes, size_t size)
{
    char **at = cursor;
    memcpy(*at, bytes, size);
    *at += size;
    return 0;
}

#define STORE(cursor) (&(msgpack_packer){(cursor), store})
#define STORE_BYTES(cursor, literal) store(cursor, literal, sizeof(literal) - 1)

enum {
    SELECTION_SIZE = 5,
    OVERHEAD = 192, /* more than all of a `changes` but its entries */
};

static inline void store_selection(char **at, lod_selection selection)
{
    if (selection >= 0) {
        uint32_t whole = (uint32_t)selection;
        if ((float)whole == selection) {
            msgpack_pack_uint32(STORE(at), whole);
        } else {
            msgpack_pack_float(STORE(at), selection);
        }
    } else if (selection == LOD_NONE) {
        STORE_BYTES(at, "\244none");
    } else if (selection == LOD_ALL) {
        STORE_BYTES(at, "\243all");
    } else {
        msgpack_pack_nil(STORE(at));
    }
}

/* Gives back the room past `at`. */
static void trim(wire_buffer *out, const char *at)
{
    out->count = (size_t)(at - out->at);
}

size_t wire_keys_size(const lod_change *changes, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += wire_entry_size(changes[i].key) - SELECTION_SIZE;
        __builtin_prefetch(changes[i].key.path);
    }
    return size;
}

__attribute__((flatten)) bool wire_change_list_add(wire_change_list *list,
                                                   const lod_change *changes, size_t count)
{
    if (count == 0) {
        return true;
    }
    size_t size = wire_keys_size(changes, count);
    char *at = list->keys.count + size <= UINT32_MAX && lod_array_reserve(&list->entries, count)
                   ? wire_buffer_extend(&list->keys, size)
                   : NULL;
    if (at == NULL) {
        return false;
    }
    for (const lod_change *change = changes; change < changes + count; change++) {
        if (change->key.path == NULL) {
            msgpack_pack_uint32(STORE(&at), change->key.id);
        } else {
            msgpack_pack_str(STORE(&at), change->key.path_size);
            store(&at, change->key.path, change->key.path_size);
        }
        list->entries.at[list->entries.count++] =
            (wire_change){(uint32_t)(at - list->keys.at), change->was, change->now};
    }
    trim(&list->keys, at);
    return true;
}

bool wire_change_list_add_packed(wire_change_list *list, lod_text key, lod_selection was,
                                 lod_selection now)
{
    wire_pack_raw(&list->keys, key);
    return !list->keys.failed && list->keys.count <= UINT32_MAX &&
           lod_array_push(&list->entries, (wire_change){(uint32_t)list->keys.count, was, now});
}

void wire_change_list_free(wire_change_list *list)
{
    lod_array_free(&list->entries);
    wire_buffer_free(&list->keys);
    wire_details_free(&list->details);
}

/* The maps' keys are written as the bytes that they pack to: octal 240 plus the length, then the
 * text. */
static inline void store_lists(char **at, const wire_change_list *list, size_t first, size_t end)
{
    lod_text keys = wire_change_list_keys(list, first, end);
    STORE_BYTES(at, "\245roots");
    msgpack_pack_array(STORE(at), end - first);
    store(at, keys.data, keys.size);
    STORE_BYTES(at, "\244lods");
    msgpack_pack_array(STORE(at), end - first);
    for (size_t i = first; i < end; i++) {
        store_selection(at, list->entries.at[i].now);
    }
}

static size_t lists_size(const wire_change_list *list, size_t first, size_t end)
{
    return wire_change_list_keys(list, first, end).size + (end - first) * SELECTION_SIZE;
}

static size_t end_of_part(const wire_change_list *list, size_t first, size_t part_size)
{
    size_t high = list->entries.count;
    for (size_t low = first; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (lists_size(list, first, middle) < part_size) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return high;
}

void wire_put_spending(wire_buffer *out, const wire_changes *changes)
{
    if (changes->has_budget) {
        wire_put_double(out, "bias", changes->bias);
        wire_put_uint(out, "cost", changes->cost);
        wire_put_bool(out, "over_budget", changes->over_budget);
    } else if (changes->has_cost) {
        wire_put_uint(out, "cost", changes->cost);
    }
}

__attribute__((flatten)) size_t wire_pack_changes(wire_buffer *out, const wire_changes *changes,
                                                  const wire_change_list *list, size_t first,
                                                  size_t part_size)
{
    const wire_details *details = &list->details;
    size_t first_detail = first < details->entries.count ? first : details->entries.count;
    size_t end_detail = first_detail;
    size_t size = 0;
    while (end_detail < details->entries.count && size < part_size) {
        size += details->entries.at[end_detail++].size;
    }
    bool reset = first == 0 && changes->reset;
    bool has_meta = first == 0 && changes->meta.size > 0;
    first -= first_detail;
    size_t end = size < part_size ? end_of_part(list, first, part_size - size) : first;
    bool more = end_detail + end < wire_change_list_count(list);
    char *at = wire_buffer_extend(out, OVERHEAD + lists_size(list, first, end));
    if (at == NULL) {
        return end_detail + end;
    }
    STORE_BYTES(&at, "\223\002\247changes\221"); /* [2, "changes", [ */
    size_t map = (size_t)(at++ - out->at);
    STORE_BYTES(&at, "\244view");
    msgpack_pack_uint32(STORE(&at), changes->view);
    STORE_BYTES(&at, "\243seq");
    if (changes->has_seq) {
        msgpack_pack_uint64(STORE(&at), changes->seq);
    } else {
        msgpack_pack_nil(STORE(&at));
    }
    STORE_BYTES(&at, "\250revision");
    msgpack_pack_uint64(STORE(&at), changes->revision);
    store_lists(&at, list, first, end);
    trim(out, at);

    if (reset) {
        wire_put_bool(out, "reset", true);
    }
    if (more) {
        wire_put_bool(out, "more", true);
    }
    if (has_meta) {
        wire_pack_string(out, "meta");
        wire_pack_raw(out, changes->meta);
    }
    bool has_state = !more && changes->budget_state > 0;
    if (has_state) {
        wire_put_uint(out, "budget_state", changes->budget_state);
    }
    wire_put_spending(out, changes);
    size_t keys = 5 + wire_spending_count(changes) + reset + more + has_meta + has_state +
                  (size > 0 ? wire_put_details(out, details, first_detail, end_detail) : 0);
    assert(keys <= 15); /* so that one byte begins the map */
    out->at[map] = (char)(0x80 | keys);
    return end_detail + end;
}

void wire_pack_evaluation(wire_buffer *out, const wire_changes *changes,
                          const wire_change_list *list)
{
    size_t map = wire_begin_map(out);
    char *at = wire_buffer_extend(out, OVERHEAD + lists_size(list, 0, list->entries.count));
    if (at != NULL) {
        store_lists(&at, list, 0, list->entries.count);
        trim(out, at);
    }
    wire_put_spending(out, changes);
    size_t keys = wire_put_details(out, &list->details, 0, list->details.entries.count);
    wire_pack_end(out, map, 2 + wire_spending_count(changes) + keys);
}

void wire_pack_selection(wire_buffer *out, lod_selection selection)
{
    if (out->for_text && selection >= 0) {
        wire_pack_float(out, selection);
        return;
    }
    char *at = wire_buffer_extend(out, SELECTION_SIZE);
    if (at != NULL) {
        store_selection(&at, selection);
        trim(out, at);
    }
}

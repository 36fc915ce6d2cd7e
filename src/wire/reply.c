#include "wire/reply.h"

#include "wire/message.h"
#include "wire/scene.h"

#include <stdlib.h>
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
    TEXT_HEADER_SIZE = 5,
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

/* Keys are written as the bytes that they pack to: octal 240 plus the length, then the text. */
static inline void store_lists(char **at, const lod_change *list, size_t count)
{
    STORE_BYTES(at, "\245roots");
    msgpack_pack_array(STORE(at), count);
    for (size_t i = 0; i < count; i++) {
        lod_key key = list[i].key;
        if (key.path == NULL) {
            msgpack_pack_uint32(STORE(at), key.id);
        } else {
            msgpack_pack_str(STORE(at), key.path_size);
            store(at, key.path, key.path_size);
        }
    }
    STORE_BYTES(at, "\244lods");
    msgpack_pack_array(STORE(at), count);
    for (size_t i = 0; i < count; i++) {
        store_selection(at, list[i].now);
    }
}

/* Gives back the room past `at`. */
static void trim(wire_buffer *out, const char *at)
{
    out->count = (size_t)(at - out->at);
}

lod_text wire_meta_of(const lod_scene *scene)
{
    lod_text meta = lod_scene_meta(scene);
    return meta.size > 0 ? meta : lod_text_of("\200");
}

static void put_meta(wire_buffer *out, lod_text meta)
{
    wire_pack_string(out, "meta");
    wire_pack_raw(out, meta);
}

void wire_put_budget(wire_buffer *out, double bias, uint64_t cost, bool over_budget)
{
    wire_put_double(out, "bias", bias);
    wire_put_uint(out, "cost", cost);
    wire_put_bool(out, "over_budget", over_budget);
}

__attribute__((flatten)) size_t wire_pack_changes(wire_buffer *out, const wire_changes *changes,
                                                  const lod_change *list, size_t count)
{
    size_t taken = 0;
    size_t size = 0;
    while (taken < count && size < WIRE_PART_SIZE) {
        size += wire_entry_size(list[taken++].key);
    }
    char *at = wire_buffer_extend(out, OVERHEAD + size);
    if (at == NULL) {
        return taken;
    }
    bool more = changes->more || taken < count;
    bool has_meta = changes->meta.size > 0;
    STORE_BYTES(&at, "\223\002\247changes\221"); /* [2, "changes", [ */
    msgpack_pack_map(STORE(&at),
                     (changes->has_budget ? 8U : 5U) + changes->reset + more + has_meta);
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
    store_lists(&at, list, taken);
    trim(out, at);

    if (changes->reset) {
        wire_put_bool(out, "reset", true);
    }
    if (more) {
        wire_put_bool(out, "more", true);
    }
    if (has_meta) {
        put_meta(out, changes->meta);
    }
    if (changes->has_budget) {
        wire_put_budget(out, changes->bias, changes->cost, changes->over_budget);
    }
    return taken;
}

void wire_pack_evaluation(wire_buffer *out, const lod_changes *changes, bool has_budget)
{
    size_t size = OVERHEAD;
    for (size_t i = 0; i < changes->count; i++) {
        size += wire_entry_size(changes->list[i].key);
    }
    wire_pack_map(out, has_budget ? 5 : 2);
    char *at = wire_buffer_extend(out, size);
    if (at != NULL) {
        store_lists(&at, changes->list, changes->count);
        trim(out, at);
    }
    if (has_budget) {
        wire_put_budget(out, changes->bias, changes->cost, changes->over_budget);
    }
}

static int compare_texts(const void *left, const void *right)
{
    const lod_text *a = left;
    const lod_text *b = right;
    int order = memcmp(a->data, b->data, a->size < b->size ? a->size : b->size);
    return order != 0 ? order : (a->size > b->size) - (a->size < b->size);
}

void wire_put_domains(wire_buffer *out, const lod_scene *scene, size_t max_size)
{
    lod_text domains[WIRE_MAX_LISTED_DOMAINS];
    size_t count = 0;
    size_t size = 0;
    for (size_t cursor = 0;
         count < LOD_COUNT_OF(domains) && lod_scene_next_domain(scene, &cursor, &domains[count]);
         count++) {
        size += domains[count].size + TEXT_HEADER_SIZE;
        if (size > max_size) {
            break;
        }
    }
    qsort(domains, count, sizeof *domains, compare_texts);
    wire_pack_string(out, "domains");
    wire_pack_list(out, count);
    for (size_t at = 0; at < count; at++) {
        wire_pack_text(out, domains[at]);
    }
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

lod_status wire_read_selection(wire_arena *arena, const wire_value *value, void *out,
                               lod_error *error)
{
    lod_selection *selection = out;
    if (value->type == MSGPACK_OBJECT_NIL) {
        *selection = LOD_INACTIVE;
        return LOD_OK;
    }
    if (value->type == MSGPACK_OBJECT_STR) {
        size_t index = 0;
        lod_status status =
            wire_read_choice(value, (const char *[]){"none", "all"}, 2, &index, error);
        *selection = index == 0 ? LOD_NONE : LOD_ALL;
        return status;
    }
    if (wire_read_float(arena, value, selection, error) != LOD_OK) {
        return error->status;
    }
    bool is_index = *selection >= 0 && *selection < 0x1p32F;
    return is_index ? LOD_OK : lod_fail(error, LOD_BAD_REQUEST, "not the index of an item");
}

void wire_pack_edited(wire_buffer *out, const wire_edited *edited)
{
    wire_begin_notification(out, "edited");
    wire_pack_map(out, (size_t)4 + edited->reset + (edited->meta.size > 0));
    wire_put_text(out, "scene", edited->scene);
    wire_put_uint(out, "revision", edited->revision);
    wire_pack_string(out, "roots");
    wire_pack_keys(out, edited->roots, edited->root_count);
    wire_pack_string(out, "removed");
    wire_pack_keys(out, edited->removed, edited->removed_count);
    if (edited->reset) {
        wire_put_bool(out, "reset", true);
    }
    if (edited->meta.size > 0) {
        put_meta(out, edited->meta);
    }
}

void wire_pack_watched_camera(wire_buffer *out, uint32_t view, lod_text camera, bool connected)
{
    wire_begin_notification(out, "camera");
    wire_pack_map(out, 3);
    wire_put_uint(out, "view", view);
    wire_pack_string(out, "camera");
    if (camera.size > 0) {
        wire_pack_raw(out, camera);
    } else {
        wire_pack_nil(out);
    }
    wire_put_bool(out, "connected", connected);
}

void wire_pack_closed(wire_buffer *out, uint32_t view, const char *reason)
{
    wire_begin_notification(out, "closed");
    wire_pack_map(out, 2);
    wire_put_uint(out, "view", view);
    wire_put_string(out, "reason", reason);
}

void wire_pack_shutdown(wire_buffer *out)
{
    wire_begin_notification(out, "shutdown");
    wire_pack_map(out, 0);
}

#include "store/replay.h"

#include "wire/frame.h"
#include "wire/scene.h"

#include <string.h>

static lod_status replay_edit(lod_scene *scene, wire_arena *arena, const wire_value *value,
                              store_contents *contents, lod_error *error)
{
    lod_edit edit;
    if (wire_read_edit(arena, value, &edit, error) != LOD_OK ||
        lod_scene_edit(scene, &edit, error) != LOD_OK) {
        return error->status;
    }
    *contents = store_contents_of(&edit, contents->size);
    return LOD_OK;
}

static lod_status read_place(const wire_value *value, lod_transform *transform, lod_error *error)
{
    double numbers[STORE_TRANSFORM_NUMBERS] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    bool is_short =
        value->type == MSGPACK_OBJECT_ARRAY && value->via.array.size == STORE_POSITION_NUMBERS;
    size_t count = is_short ? STORE_POSITION_NUMBERS : STORE_TRANSFORM_NUMBERS;
    lod_status status =
        wire_read_doubles(value, numbers + LOD_COUNT_OF(numbers) - count, count, error);
    memcpy(transform, numbers, sizeof numbers);
    return status;
}

/* Makes a key outlast its record. LOD_NOT_FOUND for a root that a copy has yet to bring. */
static lod_status keep_key(store_replay *replay, const lod_scene *scene, lod_key *key)
{
    if (key->path == NULL) {
        return LOD_OK;
    }
    lod_root root;
    lod_status status = lod_scene_find_root(scene, *key, replay->reader, &root);
    if (status == LOD_OK) {
        *key = lod_key_of_path(root.path);
        lod_key_retain(*key);
    }
    return status;
}

static lod_status gather(store_replay *replay, const lod_scene *scene, wire_arena *arena,
                         const wire_value *pairs, size_t count, lod_error *error)
{
    if (replay->reader == NULL) {
        replay->reader = lod_reader_create();
    }
    if (replay->reader == NULL || !lod_array_reserve(&replay->keys, count) ||
        !lod_array_reserve(&replay->transforms, count)) {
        return lod_fail_memory(error);
    }
    for (size_t at = 0; at < count; at++) {
        lod_key key;
        lod_transform transform;
        if (wire_read_key(arena, &pairs[2 * at], &key, error) != LOD_OK ||
            read_place(&pairs[2 * at + 1], &transform, error) != LOD_OK) {
            return error->status;
        }
        lod_status status = keep_key(replay, scene, &key);
        if (status == LOD_UNAVAILABLE) {
            return lod_fail_memory(error);
        }
        if (status == LOD_OK) {
            replay->keys.at[replay->keys.count++] = key;
            replay->transforms.at[replay->transforms.count++] = transform;
        }
    }
    return LOD_OK;
}

static void forget_move(store_replay *replay)
{
    while (replay->keys.count > 0) {
        lod_key_release(replay->keys.at[--replay->keys.count]);
    }
    replay->transforms.count = 0;
}

static lod_status replay_move(store_replay *replay, lod_scene *scene, wire_arena *arena,
                              const msgpack_object_array *list, lod_error *error)
{
    if (list->size % 2 == 0) {
        return lod_fail(error, LOD_BAD_REQUEST, "a list of moved roots has the wrong length");
    }
    bool more;
    if (wire_read_bool(arena, &list->ptr[list->size - 1], &more, error) != LOD_OK ||
        gather(replay, scene, arena, list->ptr, list->size / 2, error) != LOD_OK) {
        return error->status;
    }
    if (more || replay->keys.count == 0) {
        return LOD_OK;
    }
    lod_move move = {replay->keys.at, NULL, replay->transforms.at, replay->keys.count};
    lod_status status = lod_scene_move(scene, &move, NULL, error);
    forget_move(replay);
    return status;
}

lod_status store_replay_record(store_replay *replay, lod_scene *scene, lod_text record,
                               store_contents *contents, lod_error *error)
{
    if (wire_scan_value(record, error) != LOD_OK) {
        return error->status;
    }
    wire_arena arena;
    if (!wire_arena_init(&arena, WIRE_ARENA_SMALL)) {
        return lod_fail_memory(error);
    }
    arena.allowance = SIZE_MAX / 2; /* it was accepted once */
    *contents = (store_contents){.size = record.size};
    wire_value value;
    lod_status status = wire_unpack(&arena, record, &value, error);
    if (status == LOD_OK) {
        status = value.type == MSGPACK_OBJECT_ARRAY
                     ? replay_move(replay, scene, &arena, &value.via.array, error)
                     : replay_edit(scene, &arena, &value, contents, error);
    }
    wire_arena_close(&arena);
    return status;
}

void store_replay_close(store_replay *replay)
{
    forget_move(replay);
    lod_array_free(&replay->keys);
    lod_array_free(&replay->transforms);
    lod_reader_destroy(replay->reader);
    replay->reader = NULL;
}

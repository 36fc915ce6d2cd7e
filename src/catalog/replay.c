#include "catalog/replay.h"

#include "wire/frame.h"
#include "wire/scene.h"

#include <string.h>

static lod_status read_place(const wire_value *value, lod_transform *transform, lod_error *error)
{
    double numbers[LOD_TRANSFORM_NUMBERS] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    bool is_short =
        value->type == MSGPACK_OBJECT_ARRAY && value->via.array.size == LOD_POSITION_NUMBERS;
    size_t count = is_short ? LOD_POSITION_NUMBERS : LOD_TRANSFORM_NUMBERS;
    lod_status status =
        wire_read_doubles(value, numbers + LOD_COUNT_OF(numbers) - count, count, error);
    memcpy(transform, numbers, sizeof numbers);
    return status;
}

static lod_status gather(lod_replay *replay, const wire_value *pairs, size_t count,
                         lod_error *error)
{
    for (size_t at = 0; at < count; at++) {
        lod_key key;
        lod_transform transform;
        if (wire_read_key(&replay->arena, &pairs[2 * at], &key, error) != LOD_OK ||
            read_place(&pairs[2 * at + 1], &transform, error) != LOD_OK) {
            return error->status;
        }
        if (key.path_size > 0) {
            wire_pack_raw(&replay->paths, (lod_text){key.path, key.path_size});
        }
        if (replay->paths.failed || !lod_array_reserve(&replay->keys, 1) ||
            !lod_array_push(&replay->transforms, transform)) {
            return lod_fail_memory(error);
        }
        replay->keys.at[replay->keys.count++] = key;
    }
    return LOD_OK;
}

static lod_status read_move(lod_replay *replay, const msgpack_object_array *list, lod_error *error)
{
    if (list->size % 2 == 0) {
        return lod_fail(error, LOD_BAD_REQUEST, "a list of moved roots has the wrong length");
    }
    bool more;
    if (wire_read_bool(&replay->arena, &list->ptr[list->size - 1], &more, error) != LOD_OK ||
        gather(replay, list->ptr, list->size / 2, error) != LOD_OK) {
        return error->status;
    }
    if (more || replay->keys.count == 0) {
        return LOD_OK;
    }
    /* The earlier records are gone by now. */
    for (size_t at = 0, offset = 0; at < replay->keys.count; at++) {
        lod_key *key = &replay->keys.at[at];
        if (key->path != NULL) {
            key->path = key->path_size == 0 ? "" : replay->paths.at + offset;
            offset += key->path_size;
        }
    }
    replay->whole_move =
        (lod_move){replay->keys.at, NULL, replay->transforms.at, replay->keys.count};
    replay->move = &replay->whole_move;
    replay->keys.count = replay->transforms.count = replay->paths.count = 0;
    return LOD_OK;
}

lod_status lod_replay_read(lod_replay *replay, lod_text record, lod_error *error)
{
    replay->edit = NULL;
    replay->move = NULL;
    if (!replay->has_arena && !wire_arena_init(&replay->arena, WIRE_ARENA_SMALL)) {
        return lod_fail_memory(error);
    }
    replay->has_arena = true;
    wire_arena_clear(&replay->arena);
    replay->arena.allowance = SIZE_MAX / 2; /* it was accepted once */
    replay->arena.is_stored = true;
    wire_value value;
    if (wire_scan_value(record, error) != LOD_OK ||
        wire_unpack(&replay->arena, record, &value, error) != LOD_OK) {
        return error->status;
    }
    replay->is_mark = value.type == MSGPACK_OBJECT_NIL;
    if (replay->is_mark) {
        return LOD_OK;
    }
    if (value.type == MSGPACK_OBJECT_ARRAY) {
        return read_move(replay, &value.via.array, error);
    }
    lod_status status = wire_read_edit(&replay->arena, &value, &replay->whole_edit, error);
    replay->edit = status == LOD_OK ? &replay->whole_edit : NULL;
    return status;
}

void lod_replay_close(lod_replay *replay)
{
    if (replay->has_arena) {
        wire_arena_close(&replay->arena);
    }
    lod_array_free(&replay->keys);
    lod_array_free(&replay->transforms);
    wire_buffer_free(&replay->paths);
}

/* Stored records, past their checksums. The input is tried as one record, and as a list of them.
 * Whatever scene they leave, the store's own records of it must bring it back. */
#include "fuzz.h"

#include "catalog/replay.h"
#include "wire/frame.h"

typedef struct target {
    lod_scene *scene;
    lod_replay replay;
} target;

static target open_target(void)
{
    target made = {lod_scene_create(&(lod_scene_config){.limits = lod_limits_ceiling()})};
    REQUIRE(made.scene != NULL);
    return made;
}

static void close_target(target *made)
{
    lod_replay_close(&made->replay);
    lod_scene_destroy(made->scene);
}

static bool apply(target *to, lod_text record)
{
    const lod_replay *replay = &to->replay;
    lod_error error;
    if (lod_replay_read(&to->replay, record, &error) != LOD_OK ||
        (replay->edit != NULL && lod_scene_edit(to->scene, replay->edit, &error) != LOD_OK) ||
        (replay->move != NULL && lod_scene_move(to->scene, replay->move, NULL, &error) != LOD_OK)) {
        require_fit_message(&error);
        return false;
    }
    return true;
}

static void apply_each(target *to, lod_text input)
{
    wire_arena arena;
    wire_value list;
    lod_error error;
    REQUIRE(wire_arena_init(&arena, WIRE_ARENA_SMALL));
    bool is_list = wire_scan_value(input, &error) == LOD_OK &&
                   wire_unpack(&arena, input, &list, &error) == LOD_OK &&
                   list.type == MSGPACK_OBJECT_ARRAY;
    for (uint32_t at = 0; is_list && at < list.via.array.size; at++) {
        wire_buffer record = {0};
        wire_pack_value(&record, &list.via.array.ptr[at]);
        apply(to, wire_buffer_bytes(&record));
        wire_buffer_free(&record);
    }
    wire_arena_close(&arena);
}

/* Replays and frees a record of ours. Returns a sum that the order of its entries leaves alone. */
static uint64_t pass_on(target *to, wire_buffer *record)
{
    REQUIRE(!record->failed && (to == NULL || apply(to, wire_buffer_bytes(record))));
    uint64_t sum = 0;
    for (size_t at = 0; at < record->count; at++) {
        sum += 1 + (uint8_t)record->at[at];
    }
    wire_buffer_free(record);
    return sum;
}

/* Writes a copy of the scene, and then a move of all its roots. `to` may be NULL. */
static uint64_t write_out(const lod_scene *scene, target *to)
{
    lod_reader *reader = lod_reader_create();
    wire_buffer record = {0};
    uint64_t sum = 0;
    for (lod_copy_cursor cursor = {0}; cursor.section != WIRE_SECTIONS;
         sum += pass_on(to, &record)) {
        lod_record_pack_copy(&record, scene, &cursor, reader);
    }
    lod_moved moved = {0};
    lod_root root;
    for (size_t at = 0; lod_scene_next_root(scene, &at, reader, &root) == LOD_OK;) {
        lod_moved_add(&moved, root.has_id ? lod_key_of_id(root.id) : lod_key_of_path(root.path));
    }
    for (; moved.waiting.count > 0; sum += pass_on(to, &record)) {
        lod_record_pack_moved(&record, scene, &moved, reader);
    }
    lod_moved_free(&moved);
    lod_reader_destroy(reader);
    return sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lod_text input = {(const char *)data, size};
    target first = open_target();
    target second = open_target();
    if (!apply(&first, input)) {
        apply_each(&first, input);
    }
    uint64_t sum = write_out(first.scene, &second);
    REQUIRE(write_out(second.scene, NULL) == sum);
    close_target(&second);
    close_target(&first);
    return 0;
}

/* What decoding and encoding cost in memory. */
#include "wire/reply.h"
#include "wire/request.h"
#include "wire/support.h"

static size_t allocations;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);
void *__real_reallocarray(void *old, size_t count, size_t size);
void *__wrap_reallocarray(void *old, size_t count, size_t size);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *old, size_t size);

void *__wrap_malloc(size_t size)
{
    allocations++;
    return __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    allocations++;
    return __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size)
{
    allocations++;
    return __real_realloc(old, size);
}

void *__wrap_reallocarray(void *old, size_t count, size_t size)
{
    allocations++;
    return __real_reallocarray(old, count, size);
}
// NOLINTEND(bugprone-reserved-identifier)

static lod_status decode(wire_arena *arena, const wire_buffer *in, wire_method method,
                         lod_error *error)
{
    wire_message message;
    wire_request request;
    size_t size = 0;
    wire_arena_clear(arena);
    assert_int_equal(
        wire_scan(&(wire_scanner){0}, wire_buffer_bytes(in), WIRE_MAX_MESSAGE_SIZE, &size, error),
        LOD_OK);
    assert_int_equal(size, in->count);
    assert_int_equal(wire_message_read(arena, wire_buffer_bytes(in), &message, error), LOD_OK);
    return wire_request_read(arena, method, &message, &request, error);
}

static void the_largest_camera_and_its_changes_allocate_nothing(void **state)
{
    (void)state;
    static lod_eye eyes[LOD_MAX_EYES];
    for (size_t i = 0; i < LOD_MAX_EYES; i++) {
        eyes[i] = (lod_eye){{1, 2, 3}, {0, 1, 0, 0}, {LOD_LENS_ORTHOGRAPHIC, -1, -1, 1, 1, 1, 9}};
    }
    const lod_signal signals[] = {{BYTES("a"), 1}, {BYTES("b"), 2}};
    wire_request camera = {WIRE_VIEW_CAMERA, .camera = {eyes, LOD_MAX_EYES, signals, 2, 1, false}};
    wire_buffer in = {0};
    wire_buffer out = {0};
    wire_begin_request(&in, 1, "view.camera");
    wire_pack_params(&in, &camera);
    assert_int_not_equal(allocations, 0);

    wire_arena arena;
    assert_true(wire_arena_init(&arena, WIRE_ARENA_LARGE));
    /* msgpack-c's own allocations are not counted, but would begin a new chunk. */
    const msgpack_zone_chunk *chunk = arena.zone.chunk_list.head;
    wire_change_list list = {0};
    assert_true(wire_change_list_add(&list, &(lod_change){{"/a", 2, 0}, 0, 1}, 1));
    for (int step = 0; step < 2; step++) {
        lod_error error;
        allocations = 0;
        wire_buffer_rewind(&out, 0);
        assert_int_equal(decode(&arena, &in, WIRE_VIEW_CAMERA, &error), LOD_OK);
        wire_pack_changes(&out, &(wire_changes){0}, &list, 0, WIRE_PART_SIZE);
        wire_begin_response(&out, 1);
        wire_pack_nil(&out);
        assert_ptr_equal(arena.zone.chunk_list.head, chunk);
    }
    assert_int_equal(allocations, 0);
    wire_change_list_free(&list);
    wire_arena_close(&arena);
    wire_buffer_free(&in);
    wire_buffer_free(&out);
}

static lod_status decode_roots(lod_text each, size_t count, lod_error *error)
{
    wire_buffer in = {0};
    wire_begin_request(&in, 1, "scene.register");
    wire_pack_map(&in, 2);
    wire_put_string(&in, "scene", "s");
    wire_pack_string(&in, "roots");
    wire_pack_list(&in, count);
    for (size_t i = 0; i < count; i++) {
        wire_pack_raw(&in, each);
    }
    wire_arena arena;
    assert_true(wire_arena_init(&arena, WIRE_ARENA_SMALL));
    lod_status status = decode(&arena, &in, WIRE_SCENE_REGISTER, error);
    wire_arena_close(&arena);
    wire_buffer_free(&in);
    return status;
}

static void tiny_values_do_not_become_large_structs(void **state)
{
    (void)state;
    lod_error error;
    assert_int_equal(decode_roots(BYTES("\x80"), 100000, &error), LOD_LIMIT);
    assert_string_equal(error.place, "roots");
    assert_int_equal(decode_roots(BYTES("\x82\xa4path\xa2/a\xa5items\x01"), 100000, &error),
                     LOD_OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_largest_camera_and_its_changes_allocate_nothing),
        cmocka_unit_test(tiny_values_do_not_become_large_structs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

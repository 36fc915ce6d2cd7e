/* Scenes, views and steppers give back the memory that they no longer need. */
#include "fixture.h"

enum {
    MANY = 20000,
    SMALL = 64 << 10, /* bytes */
    HEADER = 64,      /* before each block, for its size */
};

static size_t held; /* bytes that the engine has allocated */

static void *count_in(void *header, size_t size)
{
    assert_non_null(header);
    held += *(size_t *)header = size;
    return (char *)header + HEADER;
}

static void *count_out(void *block)
{
    void *header = (char *)block - HEADER;
    held -= *(size_t *)header;
    return header;
}

static void *allocate(size_t size, size_t alignment, bool zeroed)
{
    assert_true(alignment <= HEADER);
    return count_in(lod_libc_allocator.allocate(HEADER + size, alignment, zeroed), HEADER + size);
}

static void *reallocate(void *block, size_t size)
{
    return count_in(lod_libc_allocator.reallocate(count_out(block), HEADER + size), HEADER + size);
}

static void release(void *block)
{
    lod_libc_allocator.release(count_out(block));
}

static void make_sparse(void)
{
    lod_view_options options = lod_view_options_default();
    options.sparse = true;
    options.hysteresis.distance = 2;
    assert_ok(lod_view_set(view, &options, &error));
}

static void tidy_all(void)
{
    assert_true(lod_scene_is_untidy(scene));
    lod_scene_tidy(scene);
    assert_false(lod_scene_is_untidy(scene));
    lod_stepper_trim(stepper, 0);
}

TEST(an_emptied_scene_is_as_small_as_a_new_one)
{
    size_t empty = held;
    put_many("/", 0, MANY, 1);
    assert_true(held > empty + 200 * (size_t)MANY);
    remove_many(MANY, 0);
    tidy_all();
    assert_in_range(held, 0, empty + SMALL);
}

TEST(scattered_survivors_keep_only_their_share)
{
    size_t empty = held;
    put_many("/", 0, MANY, 1);
    size_t full = held - empty;
    remove_many(MANY, 50);
    tidy_all();
    assert_in_range(held - empty, 0, full / 25 + SMALL);
}

TEST(history_stays_until_the_last_view_has_read_it)
{
    make_sparse();
    put_many("/", 0, MANY, 1);
    look_from(-28.5);
    size_t full = held;
    remove_many(MANY, 0);
    lod_scene_tidy(scene);
    assert_true(lod_scene_is_untidy(scene));
    assert_string_equal(look_from(-28.5), "#0=nil #1=nil");
    tidy_all();
    assert_in_range(held, 0, full / 20);
}

TEST(packing_keeps_hysteresis)
{
    make_sparse();
    put_many("/", 0, MANY, 100);
    remove_many(MANY, 1000);
    assert_string_equal(look_from(700009), "#7000=0");
    assert_string_equal(look_from(700011), "");
    tidy_all();
    assert_string_equal(look_from(700011), "");
    assert_string_equal(look_from(700013), "#7000=1");
}

TEST(a_cursor_survives_packing)
{
    lod_reader *reader = lod_reader_create();
    lod_root root;
    size_t cursor = 0;
    put_many("/", 0, MANY, 1);
    for (uint32_t id = 0; id < MANY; id += 100) {
        if (id == MANY / 4) {
            remove_many(MANY, 10);
            tidy_all();
        } else if (id == MANY / 2) {
            remove_many(MANY, 100);
            tidy_all();
        }
        do {
            assert_int_equal(lod_scene_next_root(scene, &cursor, reader, &root), LOD_OK);
        } while (root.id % 100 != 0);
        assert_int_equal(root.id, id);
    }
    assert_int_equal(lod_scene_next_root(scene, &cursor, reader, &root), LOD_NOT_FOUND);
    lod_reader_destroy(reader);
}

TEST(a_view_that_leaves_a_crowd_shrinks)
{
    make_sparse();
    put_many("/", 0, MANY, 1e-4);
    look_from(0);
    size_t crowded = lod_view_memory(view);
    look_from(1000);
    assert_in_range(lod_view_memory(view), 0, crowded / 8);
}

TEST(a_trimmed_stepper_is_small_and_still_works)
{
    put_many("/", 0, MANY, 1);
    look_from(0);
    size_t grown = lod_stepper_memory(stepper);
    size_t before = held;
    lod_stepper_trim(stepper, 1024);
    assert_in_range(lod_stepper_memory(stepper), 1024, 16 * 1024);
    assert_true(before - held > grown / 10 * 9);
    assert_string_equal(look_from(0.5), "#10=0 #20=1 #30=2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXED(an_emptied_scene_is_as_small_as_a_new_one),
        FIXED(scattered_survivors_keep_only_their_share),
        FIXED(history_stays_until_the_last_view_has_read_it),
        FIXED(packing_keeps_hysteresis),
        FIXED(a_cursor_survives_packing),
        FIXED(a_view_that_leaves_a_crowd_shrinks),
        FIXED(a_trimmed_stepper_is_small_and_still_works),
    };
    lod_set_allocator(&(lod_allocator){allocate, reallocate, release});
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What a scene shares and reuses to save memory never shows in what it gives back. */
#include "scene/scene.h"

#include "fixture.h"
#include "support/random.h"

#include <stdio.h>

enum {
    MANY = 20000,
};

static lod_root numbered(size_t number, char path[32])
{
    (void)snprintf(path, 32, "/World/Tile%zu/Tree%zu", number % 50, number);
    return root_at(path, (double)number);
}

static void assert_has_transform(lod_key key, const lod_transform *wanted)
{
    lod_reader *reader = lod_reader_create();
    lod_root root;
    assert_ok(lod_scene_find_root(scene, key, reader, &root));
    assert_memory_equal(&root.transform, wanted, sizeof *wanted);
    lod_reader_destroy(reader);
}

/* Returns the bytes that each root then takes. */
static size_t put_turned(size_t ways)
{
    for (size_t number = 0; number < MANY; number++) {
        char path[32];
        lod_root root = numbered(number, path);
        root.transform.axis[0].y = (double)(number % ways);
        assert_ok(put_root(root));
    }
    return lod_scene_memory(scene) / MANY;
}

TEST(equal_axes_are_stored_once)
{
    put_turned(MANY);
    size_t shared = put_turned(360);
    assert_in_range(put_turned(MANY) - shared, 70, 100);
}

TEST(transforms_come_back_bit_for_bit)
{
    enum {
        COUNT = 3000,
    };
    static lod_transform wanted[COUNT];
    dice roll = dice_of(1);
    put_many("/", 0, COUNT, 1);
    for (size_t round = 0; round < 20 * (size_t)COUNT; round++) {
        uint32_t id = (uint32_t)(round < COUNT ? round : below(&roll, COUNT));
        lod_key key = lod_key_of_id(id);
        lod_vec3 position = any_point(&roll, 1000);
        wanted[id] =
            chance(&roll, 0.5) ? any_placement(&roll, position, 2) : lod_transform_at(position);
        wanted[id].axis[1].x = chance(&roll, 0.2) ? -0.0 : wanted[id].axis[1].x;
        lod_edit edit = {.update = &(lod_patch){key, .transform = &wanted[id]}, .update_count = 1};
        assert_ok(
            chance(&roll, 0.5)
                ? lod_scene_edit(scene, &edit, &error)
                : lod_scene_move(scene, &(lod_move){&key, NULL, &wanted[id], 1}, NULL, &error));
    }
    remove_many(COUNT, 10);
    assert_true(lod_scene_is_untidy(scene));
    lod_scene_tidy(scene);
    for (uint32_t id = 0; id < COUNT; id += 10) {
        assert_has_transform(lod_key_of_id(id), &wanted[id]);
    }
}

TEST(a_retained_key_outlasts_its_root_and_its_scene)
{
    lod_scene *other = lod_scene_create(NULL);
    lod_reader *reader = lod_reader_create();
    lod_root root = {.path = TEXT("/Mine"), .transform = lod_transform_at((lod_vec3){0})};
    lod_key key = lod_key_of_path(root.path);
    assert_ok(lod_scene_edit(other, &(lod_edit){.roots = &root, .root_count = 1}, &error));
    assert_ok(lod_scene_find_root(other, key, reader, &root));
    lod_key retained = lod_key_of_path(root.path);
    lod_key_retain(retained);

    assert_ok(lod_scene_edit(other, &(lod_edit){.remove = &key, .remove_count = 1}, &error));
    root.path = TEXT("/Vine");
    assert_ok(lod_scene_edit(other, &(lod_edit){.roots = &root, .root_count = 1}, &error));
    lod_scene_destroy(other);
    assert_true(lod_key_equal(retained, key));
    lod_key_release(retained);
    lod_reader_destroy(reader);
}

TEST(churn_reuses_the_room_of_paths_and_axes)
{
    for (size_t number = 0; number < MANY; number++) {
        char path[32];
        lod_root root = numbered(number, path);
        root.transform.axis[0].y = (double)number;
        assert_ok(put_root(root));
        assert_ok(remove_root(path));
        look_from(0);
    }
    assert_in_range(scene->paths.store.capacity, 0, 32 << 10);
    assert_in_range(scene->transforms.axes.capacity, 0, 500);
}

TEST(a_parent_that_comes_last_has_its_own_key)
{
    assert_ok(put_root(root_at("/Town/a/House", 0)));
    assert_ok(put_root(root_at("/Town", 0)));
    put_many("/", 0, MANY, 0);
    assert_ok(remove_root("/Town/a/House"));
    remove_many(MANY, 0);
    lod_scene_tidy(scene);
    assert_string_equal(look_from(0), "/Town=0");
}

TEST(a_new_threshold_is_written_over_the_old_in_the_index)
{
    put_many("/", 0, MANY, 100);
    look_from(129.5);
    size_t leaves = scene->index.leaves.count;
    lod_heuristic nearer = near_heuristic();
    nearer.thresholds = (const float[]){10, 20, 29};
    assert_ok(put_heuristic("h", &nearer));
    assert_int_equal(scene->index.leaves.count, leaves);
    assert_string_equal(look_from(129.5), "#1=3");
    assert_string_equal(look_from(128.5), "#1=2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXED(equal_axes_are_stored_once),
        FIXED(transforms_come_back_bit_for_bit),
        FIXED(a_retained_key_outlasts_its_root_and_its_scene),
        FIXED(churn_reuses_the_room_of_paths_and_axes),
        FIXED(a_parent_that_comes_last_has_its_own_key),
        FIXED(a_new_threshold_is_written_over_the_old_in_the_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Roots that have owners. */
#include "fixture.h"

#include "scene/validate.h"

static lod_status put_owned(const char *path, uint64_t owner)
{
    lod_root root = root_at(path, 0);
    return lod_scene_edit(scene, &(lod_edit){.roots = &root, .root_count = 1, .owner = owner},
                          &error);
}

static lod_status remove_owners(const uint64_t *owners, size_t count)
{
    return lod_scene_edit(scene, &(lod_edit){.remove_owners = owners, .remove_owner_count = count},
                          &error);
}

static bool has_unowned(const char *path)
{
    return lod_scene_has_unowned(scene, lod_key_of_path(lod_text_of(path)), (lod_pause){0});
}

TEST(owners_take_their_roots_and_those_nested_in_them)
{
    assert_ok(put_root(root_at("/A", 0)));
    assert_ok(put_owned("/A/a/B", 1));
    assert_ok(put_owned("/A/a/B/a/C", 2));
    assert_ok(put_owned("/G/D", 2));
    assert_ok(put_owned("/G/E", UINT64_MAX));
    assert_true(has_unowned("/") && has_unowned("/A") && !has_unowned("/A/a") &&
                !has_unowned("/G"));
    look_from(0);

    assert_int_equal(remove_owners((uint64_t[]){2, 1}, 2), LOD_BAD_REQUEST);
    assert_ok(remove_owners((uint64_t[]){0, 1, 3, UINT64_MAX}, 4));
    assert_string_equal(look_from(0), "/G/E=nil /A/a/B=nil /A/a/B/a/C=nil");
    assert_int_equal(lod_scene_owned_count(scene), 1);
    assert_null(lod_scene_validate(scene));
}

TEST(owners_outlast_a_packing)
{
    put_many("/many/", 0, 5000, 1);
    assert_ok(put_owned("/A", 1));
    put_many("/many/", 5000, 100, 1);
    assert_ok(put_owned("/B", 2));
    remove_many(5000, 0);
    assert_true(lod_scene_is_untidy(scene));
    lod_scene_tidy(scene);
    assert_false(lod_scene_is_untidy(scene));
    assert_null(lod_scene_validate(scene));

    assert_ok(remove_owners((uint64_t[]){2}, 1));
    assert_true(lod_scene_root_count(scene) == 101 && lod_scene_owned_count(scene) == 1);
    assert_ok(put_owned("/C", 2));
    assert_null(lod_scene_validate(scene));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXED(owners_take_their_roots_and_those_nested_in_them),
        FIXED(owners_outlast_a_packing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

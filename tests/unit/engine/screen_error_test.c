/* Error measured in pixels, with values worked out by hand. */
#include "fixture.h"

#include <math.h>

/* At a distance of 10, this lens sees an error of 1 as 16 pixels. */
static lod_eye eye_at(double x, double z)
{
    lod_eye eye = lod_eye_at((lod_vec3){x, 0, z});
    eye.lens = (lod_lens){LOD_LENS_PERSPECTIVE, -1, -1, 1, 1, 0.1, 1e6, 320};
    return eye;
}

static const char *look(lod_eye eye)
{
    lod_camera camera = lod_camera_of(&eye);
    return look_with(&camera);
}

static lod_heuristic sphere(lod_outside outside)
{
    static const float errors[] = {1, 2, 4};
    lod_heuristic heuristic = lod_heuristic_default(LOD_HEURISTIC_SCREEN_ERROR);
    heuristic.thresholds = errors;
    heuristic.threshold_count = LOD_COUNT_OF(errors);
    heuristic.radius = 5;
    heuristic.outside = outside;
    return heuristic;
}

static void put_scene(lod_heuristic heuristic)
{
    assert_ok(put_heuristic("h", &heuristic));
    assert_ok(put_root(root_at("/A", 0)));
}

static void assert_error(const lod_heuristic *heuristic, const lod_transform *transform,
                         lod_eye eye, double expected)
{
    assert_true(fabs(lod_screen_error(heuristic, transform, &eye, 16) - expected) < 1e-12);
}

TEST(it_follows_scale_zoom_and_height_and_not_width)
{
    lod_heuristic heuristic = sphere(LOD_OUTSIDE_COARSEST);
    lod_transform transform = lod_transform_at((lod_vec3){0});
    lod_eye eye = eye_at(0, 35);
    assert_error(&heuristic, &transform, eye, 3);
    assert_error(&heuristic, &transform, eye_at(0, 4), 0);
    eye.lens.right = 7;
    assert_error(&heuristic, &transform, eye, 3);
    eye.lens.top = 0;
    assert_error(&heuristic, &transform, eye, 1.5);
    eye.lens.height = 960;
    assert_error(&heuristic, &transform, eye, 0.5);
    transform.axis[1].y = 3;
    assert_error(&heuristic, &transform, eye_at(0, 45), 1);

    heuristic.radius = 0;
    heuristic.extent = (lod_extent){{-1, -1, -1}, {1, 1, 5}};
    assert_error(&heuristic, &transform, eye_at(0, 35), 1);
    eye.lens = (lod_lens){LOD_LENS_ORTHOGRAPHIC, -9, -60, 9, 60, 0, 100, 320};
    assert_error(&heuristic, &transform, eye, 2);
}

/* The eye overhangs the box by 9 along x and by 6 - 1 along the second axis. */
TEST(a_sheared_box_is_measured_along_its_axes)
{
    lod_heuristic heuristic = lod_heuristic_default(LOD_HEURISTIC_SCREEN_ERROR);
    heuristic.extent = (lod_extent){{-1, -1, -1}, {1, 1, 1}};
    heuristic.outside = LOD_OUTSIDE_MEASURE;
    lod_transform transform = lod_transform_at((lod_vec3){0});
    transform.axis[1] = (lod_vec3){0.6, 0.8, 0};
    assert_error(&heuristic, &transform, eye_at(10, 0), hypot(9, 5) / 10);
}

TEST(the_coarsest_item_within_the_error_is_shown)
{
    put_scene(sphere(LOD_OUTSIDE_COARSEST));
    assert_string_equal(look(eye_at(0, 14.9)), "/A=0");
    assert_string_equal(look(eye_at(0, 15.1)), "/A=1");
    assert_string_equal(look(eye_at(0, 45.1)), "/A=3");
    lod_eye eyes[] = {eye_at(0, 45.1), eye_at(0, -6), eye_at(0, 26)};
    assert_string_equal(look_with(&(lod_camera){eyes, 3, .bias = 1}), "/A=2");
    assert_string_equal(look_with(&(lod_camera){eyes, 3, .bias = 2}), "/A=1");
    assert_string_equal(look_from(0), "/A=0"); /* no lens, so the default */
}

TEST(out_of_view_it_is_as_the_heuristic_says)
{
    put_scene(sphere(LOD_OUTSIDE_COARSEST));
    assert_string_equal(look(eye_at(0, -6)), "/A=3");
    put_scene(sphere(LOD_OUTSIDE_MEASURE));
    assert_string_equal(look(eye_at(0, -6)), "/A=0");
    put_scene(sphere(LOD_OUTSIDE_NONE));
    assert_string_equal(look(eye_at(0, -6)), "/A=none");
    assert_string_equal(look(eye_at(0, 5000)), "/A=3");
    lod_view_options options = lod_view_options_default();
    options.cull = false;
    assert_ok(lod_view_set(view, &options, &error));
    assert_string_equal(look(eye_at(0, -6)), "/A=0");
}

TEST(the_first_item_needs_a_part_in_view)
{
    lod_heuristic heuristic = sphere(LOD_OUTSIDE_NONE);
    heuristic.parts = &(lod_part){{0, 0, 3}, .radius = 1};
    heuristic.part_count = 1;
    put_scene(heuristic);
    assert_string_equal(look(eye_at(0, 4)), "/A=0");
    assert_string_equal(look(eye_at(0, 1)), "/A=1");
}

static size_t memory_with(uint32_t hidden_children)
{
    put_many("/A/a/", 0, hidden_children, 1);
    lod_view_clear(view);
    assert_string_equal(look(eye_at(0, 1e5)), "/A=3");
    return lod_view_memory(view);
}

/* No distance puts them at rest, so a search would find them all. */
TEST(a_view_keeps_nothing_for_culled_roots_that_no_parent_shows)
{
    put_scene(sphere(LOD_OUTSIDE_NONE));
    size_t few = memory_with(10);
    assert_int_equal(memory_with(10000), few);
}

TEST(hysteresis_must_leave_some_error)
{
    lod_view_options options = lod_view_options_default();
    options.hysteresis = (lod_hysteresis_widths){.relative = 0.5, .screen_error = 8};
    assert_refused(lod_view_set(view, &options, &error), LOD_BAD_REQUEST, "hysteresis.screen_error",
                   "which is 8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXED(it_follows_scale_zoom_and_height_and_not_width),
        FIXED(a_sheared_box_is_measured_along_its_axes),
        FIXED(the_coarsest_item_within_the_error_is_shown),
        FIXED(out_of_view_it_is_as_the_heuristic_says),
        FIXED(the_first_item_needs_a_part_in_view),
        FIXED(a_view_keeps_nothing_for_culled_roots_that_no_parent_shows),
        FIXED(hysteresis_must_leave_some_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

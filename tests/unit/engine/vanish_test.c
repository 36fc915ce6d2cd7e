/* Heuristics that select no item past their last threshold. */
#include "fixture.h"

static void vanish_after(size_t threshold_count)
{
    static const float thresholds[] = {10, 20, 30, 40, 50, 60};
    static const float ends[] = {12, 22, 32, 42, 52, 62};
    lod_heuristic heuristic = near_heuristic();
    heuristic.thresholds = thresholds;
    heuristic.blend_thresholds = ends;
    heuristic.threshold_count = heuristic.blend_threshold_count = threshold_count;
    heuristic.vanish = true;
    assert_ok(put_heuristic("h", &heuristic));
}

static void set_options(bool sparse, bool blend)
{
    lod_view_options options = lod_view_options_default();
    options.sparse = sparse;
    options.blend = blend;
    options.has_budget = true;
    options.budget = UINT32_MAX;
    assert_ok(lod_view_set(view, &options, &error));
}

TEST(it_vanishes_past_its_last_threshold_however_many_items_it_has)
{
    assert_ok(put_root(root_at("/A", 0)));
    vanish_after(4);
    assert_string_equal(look_from(35), "/A=3");
    assert_string_equal(look_from(45), "/A=none");
    vanish_after(2);
    assert_string_equal(look_from(15), "/A=1");
    assert_string_equal(look_from(25), "/A=none");
    vanish_after(6);
    assert_string_equal(look_from(55), "/A=3");
    assert_string_equal(look_from(65), "/A=none");
}

TEST(a_sparse_view_reports_its_last_item_and_leaves_it_out_once_it_has_vanished)
{
    set_options(true, false);
    vanish_after(4);
    assert_ok(put_root(root_at("/A", 0)));
    assert_ok(put_root(root_at("/A/a/B", 100)));
    assert_string_equal(look_from(1000), "");
    assert_string_equal(look_from(35), "/A=3");
    assert_string_equal(look_from(0), "/A=0");
    assert_ok(move_root("/A/a/B", 35));
    assert_string_equal(look_from(0), "/A/a/B=3");
    assert_string_equal(look_from(-9), "/A/a/B=nil");
    assert_string_equal(look_from(-45), "/A=nil");

    /* Its absence means nothing is drawn, so a last item must be told. */
    assert_ok(put_override("/A", LOD_OVERRIDE_INDEXED_LOD, 9));
    assert_string_equal(look_with(NULL), "/A=3");
    assert_ok(put_override("/A", LOD_OVERRIDE_NO_LOD, 0));
    assert_string_equal(look_with(NULL), "/A=nil");
}

TEST(the_last_band_fades_out_and_into_no_other_item)
{
    static const uint64_t costs[] = {1000, 100, 10, 1};
    set_options(false, true);
    lod_root root = root_at("/A", 0);
    root.costs = costs;
    assert_ok(put_root(root));
    assert_ok(put_root(root_at("/A/c/B", 0)));
    vanish_after(2);
    assert_string_equal(look_from(21), "/A=1.5");
    assert_int_equal(changes.cost, 100);
    assert_string_equal(look_from(22), "/A=none");
    assert_int_equal(changes.cost, 0);
    vanish_after(6);
    assert_string_equal(look_from(51), "/A=3");
    assert_string_equal(look_from(61.5), "/A=3.75");
    assert_int_equal(changes.cost, 1);
}

static const char *look_at_origin_from(double z)
{
    lod_eye eye = lod_eye_at((lod_vec3){0, 0, z});
    assert_ok(lod_lens_from_fov(90, 1, 0.1, 1000, &eye.lens, &error));
    lod_camera camera = lod_camera_of(&eye);
    return look_with(&camera);
}

TEST(no_size_passes_a_threshold_below_zero)
{
    static const float thresholds[] = {0.01F, -0.01F};
    lod_heuristic heuristic = lod_heuristic_default(LOD_HEURISTIC_SCREEN_SIZE);
    heuristic.extent = (lod_extent){{-1, -1, -1}, {1, 1, 1}};
    heuristic.thresholds = thresholds;
    heuristic.threshold_count = LOD_COUNT_OF(thresholds);
    heuristic.vanish = true;
    assert_ok(put_heuristic("h", &heuristic));
    assert_ok(put_root(root_at("/A", 0)));
    assert_string_equal(look_at_origin_from(5), "/A=0");
    assert_string_equal(look_at_origin_from(100), "/A=1");
    assert_string_equal(look_at_origin_from(5), "/A=0");
}

TEST(it_needs_a_threshold)
{
    lod_heuristic heuristic = lod_heuristic_default(LOD_HEURISTIC_DISTANCE);
    heuristic.vanish = true;
    assert_refused(put_heuristic("h", &heuristic), LOD_BAD_REQUEST, "heuristics.h.vanish",
                   "needs a threshold");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXED(it_vanishes_past_its_last_threshold_however_many_items_it_has),
        FIXED(a_sparse_view_reports_its_last_item_and_leaves_it_out_once_it_has_vanished),
        FIXED(the_last_band_fades_out_and_into_no_other_item),
        FIXED(no_size_passes_a_threshold_below_zero),
        FIXED(it_needs_a_threshold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

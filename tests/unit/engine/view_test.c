/* The rules of selection, with values worked out by hand. */
#include "fixture.h"

#include <math.h>

static void set_options(void (*change)(lod_view_options *options))
{
    lod_view_options options = lod_view_options_default();
    change(&options);
    assert_ok(lod_view_set(view, &options, &error));
}

static void steady(lod_view_options *options)
{
    options->hysteresis.distance = 2;
}

TEST(hysteresis_carries_only_under_an_unchanged_heuristic)
{
    set_options(steady);
    assert_ok(put_root(root_at("/A", 0)));
    assert_string_equal(look_from(9), "/A=0");
    assert_string_equal(look_from(11.9), "");
    assert_ok(put_root(root_at("/A", 0)));
    assert_ok(move_root("/A", 0.5));
    assert_string_equal(look_from(11.9), "");
    assert_ok(put_root(root_at("/A", 0)));
    assert_string_equal(look_from(11.9), "/A=1");
    assert_string_equal(look_from(8.5), "");
    set_options(steady);
    assert_string_equal(look_with(NULL), "/A=0");

    /* A root that wakes comes from infinity, which is not the same as starting afresh. */
    assert_string_equal(look_from(1000), "/A=3");
    assert_string_equal(look_from(29), "");
    lod_eye eye = lod_eye_at((lod_vec3){29, 0, 0});
    assert_string_equal(look_with(&(lod_camera){&eye, 1, .bias = 1, .cut = true}), "/A=2");
}

static void relative(lod_view_options *options)
{
    options->hysteresis.relative = 0.05;
}

TEST(a_jitter_on_a_threshold_changes_at_most_once)
{
    set_options(relative);
    assert_ok(put_root(root_at("/A", 0)));
    look_from(15);
    size_t count = 0;
    for (size_t step = 0; step < 100; step++) {
        look_from(20 + 0.9 * sin((double)step));
        count += changes.count;
    }
    assert_in_range(count, 0, 1);
}

TEST(the_nearest_override_decides_and_the_views_comes_first)
{
    assert_ok(put_root(root_at("/Zone/A", 0)));
    assert_ok(put_root(root_at("/Zone/A/d/B", 0)));
    assert_string_equal(look_from(0), "/Zone/A=0");
    assert_ok(put_override("/", LOD_OVERRIDE_ALL_LOD, 0));
    assert_string_equal(look_from(0), "/Zone/A=all /Zone/A/d/B=all");
    assert_ok(put_override("/Zone/A/d", LOD_OVERRIDE_NO_OVERRIDE, 0));
    assert_ok(put_override("/Zone", LOD_OVERRIDE_INDEXED_LOD, 9));
    assert_ok(put_override("/Zone/A", LOD_OVERRIDE_INHERITED, 0));
    assert_string_equal(look_from(0), "/Zone/A=3 /Zone/A/d/B=0");
    assert_ok(lod_view_override(view, &(lod_override){TEXT("/"), LOD_OVERRIDE_NO_LOD}, 1, &error));
    assert_string_equal(look_from(0), "");
    assert_ok(
        lod_view_override(view, &(lod_override){TEXT("/Zone"), LOD_OVERRIDE_NO_LOD}, 1, &error));
    assert_string_equal(look_from(0), "/Zone/A=none /Zone/A/d/B=nil");

    lod_explanation why;
    assert_ok(lod_view_explain(view, lod_key_of_path(TEXT("/Zone/A")), &why, &error));
    assert_true(why.reason == LOD_REASON_OVERRIDE && why.override_is_views &&
                lod_text_equal(why.override.path, TEXT("/Zone")));
}

static void physics_first(lod_view_options *options)
{
    static const lod_text domains[] = {{"physics", 7}, {"imaging", 7}};
    options->domains = domains;
    options->domain_count = 2;
}

TEST(the_first_usable_heuristic_of_the_first_domain_decides)
{
    lod_heuristic unknown = {LOD_HEURISTIC_OTHER, TEXT("physics"), .type_name = TEXT("acme")};
    lod_heuristic timed = near_heuristic();
    timed.type = LOD_HEURISTIC_SIGNAL;
    timed.domain = TEXT("physics");
    timed.signal = TEXT("frame");
    lod_root root = root_at("/A", 0);
    root.heuristics =
        (lod_heuristic_use[]){{TEXT("h")}, {.in_place = &unknown}, {.in_place = &timed}};
    root.heuristic_count = 3;
    assert_ok(put_root(root));
    set_options(physics_first);
    assert_string_equal(look_from(15), "/A=1");

    lod_eye eye = lod_eye_at((lod_vec3){15, 0, 0});
    assert_string_equal(look_with(&(lod_camera){&eye, 1, &(lod_signal){TEXT("frame"), 25}, 1, 1}),
                        "/A=2");
    lod_explanation why;
    assert_ok(lod_view_explain(view, lod_key_of_path(TEXT("/A")), &why, &error));
    assert_true(why.reason == LOD_REASON_HEURISTIC && why.heuristic_index == 2 && why.metric == 25);
}

TEST(a_bad_camera_changes_nothing)
{
    assert_ok(put_root(root_at("/A", 0)));
    assert_refused(lod_view_step(view, NULL, NULL, &changes, &error), LOD_CONFLICT, "",
                   "no camera");
    assert_string_equal(look_from(0), "/A=0");
    lod_eye eyes[] = {lod_eye_at((lod_vec3){50, 0, 0}), lod_eye_at((lod_vec3){50, 0, 0})};
    eyes[1].lens = (lod_lens){LOD_LENS_PERSPECTIVE, -1, -1, 1, 1, 5, 5};
    assert_refused(lod_view_step(view, &(lod_camera){eyes, 2, .bias = 1}, NULL, &changes, &error),
                   LOD_BAD_REQUEST, "cameras[1].lens.far", "above near");
    assert_refused(lod_view_step(view, &(lod_camera){eyes, 1}, NULL, &changes, &error),
                   LOD_BAD_REQUEST, "bias", "above 0");
    assert_string_equal(look_with(NULL), "");
}

static void put_row(size_t first, size_t count, double x)
{
    static const uint64_t costs[] = {100, 30, 10, 1};
    for (size_t at = first; at < first + count; at++) {
        char path[32];
        (void)snprintf(path, sizeof path, "/R%zu", at);
        lod_root root = root_at(path, x + (double)(at - first));
        root.costs = costs;
        assert_ok(put_root(root));
    }
}

TEST(a_view_holds_nothing_for_roots_at_rest)
{
    put_row(0, 1000, 0);
    look_from(0);
    look_from(0);
    size_t before = lod_view_memory(view);
    put_row(1000, 20000, 1e4);
    look_from(0);
    assert_int_equal(changes.count, 20000);
    assert_in_range(lod_view_memory(view), 0, before + 64);
}

static void set_budget(uint64_t budget)
{
    lod_view_options options = lod_view_options_default();
    options.has_budget = true;
    options.budget = budget;
    options.hysteresis.distance = 3;
    assert_ok(lod_view_set(view, &options, &error));
}

TEST(a_budget_takes_the_highest_rung_that_fits)
{
    put_row(0, 40, 0.5); /* ten roots at each level: 1,410 in all */
    set_budget(1410);
    look_from(0);
    assert_true(changes.bias == 1 && changes.cost == 1410 && !changes.over_budget);
    set_budget(1409);
    look_from(0);
    assert_true(fabs(changes.bias - cbrt(0.5)) < 1e-15 && changes.cost == 1401);
    set_budget(725);
    look_from(0);
    assert_true(changes.bias == 0.5 && changes.cost == 725);

    assert_ok(put_override("/R39", LOD_OVERRIDE_ALL_LOD, 0));
    set_budget(100);
    look_from(0);
    assert_true(changes.over_budget && changes.bias == 1.0 / 64 && changes.cost == 39 + 141);
}

TEST(a_budget_does_not_flicker_or_remember_beyond_its_dead_band)
{
    put_row(0, 40, 0.5);
    set_budget(1400);
    look_from(-1);
    assert_true(changes.bias == 1);
    look_from(0);
    double lowered = changes.bias;
    assert_true(lowered < 1);
    look_from(-1); /* the top rung would cost 1,311, which fits with less than a tenth to spare */
    assert_true(changes.bias == lowered);
    look_from(-2);
    assert_true(changes.bias == 1 && changes.cost <= 1400);
}

TEST(a_budget_finds_a_rung_that_nesting_makes_cheaper_than_those_below)
{
    lod_root parent = root_at("/P", 9);
    lod_root child = root_at("/P/b/Crowd", 0);
    child.costs = (uint64_t[]){500, 500, 500, 500};
    assert_ok(put_root(parent));
    assert_ok(put_root(child));
    set_budget(100);
    assert_string_equal(look_from(0), "/P=0");
    assert_string_equal(look_from(-3), "/P=2");
    assert_true(changes.bias == 0.5 && changes.cost == 0);
    assert_string_equal(look_from(5), "/P=0");
    assert_true(changes.bias == 1);
}

/* Far off, so that only the history tells the view of them. */
TEST(removals_reach_a_view_that_reports_little_at_rest)
{
    lod_root bare = root_at("/Bare", 1000);
    bare.heuristic_count = 0;
    assert_ok(put_root(bare));
    assert_ok(put_root(root_at("/Bare/a/Lamp", 1000)));
    put_many("/", 0, 100, 10);
    lod_view_options options = lod_view_options_default();
    options.sparse = options.matched_only = true;
    assert_ok(lod_view_set(view, &options, &error));
    assert_string_equal(look_from(-100), "/Bare/a/Lamp=3");
    remove_many(20, 0);
    assert_ok(remove_root("/Bare"));
    assert_string_equal(look_from(-100), "/Bare/a/Lamp=nil");

    assert_ok(put_root(bare));
    options.matched_only = false;
    assert_ok(lod_view_set(view, &options, &error));
    assert_string_equal(look_from(-100), "/Bare=0");
    assert_ok(remove_root("/Bare"));
    options.matched_only = true;
    assert_ok(lod_view_set(view, &options, &error));
    assert_string_equal(look_from(-100), "/Bare=nil");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXED(hysteresis_carries_only_under_an_unchanged_heuristic),
        FIXED(a_jitter_on_a_threshold_changes_at_most_once),
        FIXED(the_nearest_override_decides_and_the_views_comes_first),
        FIXED(the_first_usable_heuristic_of_the_first_domain_decides),
        FIXED(a_bad_camera_changes_nothing),
        FIXED(a_view_holds_nothing_for_roots_at_rest),
        FIXED(removals_reach_a_view_that_reports_little_at_rest),
        FIXED(a_budget_takes_the_highest_rung_that_fits),
        FIXED(a_budget_does_not_flicker_or_remember_beyond_its_dead_band),
        FIXED(a_budget_finds_a_rung_that_nesting_makes_cheaper_than_those_below),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Pauses, the step limit and estimates. Work is counted in pauses, so nothing here is timed. */
#include "fixture.h"

#include <math.h>

enum {
    MANY = 30000,
};

static size_t pauses, readable_pauses;

static void count_pause(void *context, bool scene_is_readable)
{
    (void)context;
    pauses++;
    readable_pauses += scene_is_readable;
}

static const lod_pause counter = {count_pause};

/* How many there have been since the last call. */
static size_t take_pauses(void)
{
    size_t count = pauses;
    pauses = readable_pauses = 0;
    return count;
}

static void make_sparse(void)
{
    lod_view_options options = lod_view_options_default();
    options.sparse = true;
    assert_ok(lod_view_set(view, &options, &error));
}

static lod_camera crowd_of_eyes(void)
{
    static lod_eye eyes[LOD_MAX_EYES];
    for (size_t at = 0; at < LOD_MAX_EYES; at++) {
        eyes[at] = lod_eye_at((lod_vec3){(double)at, 0, 0});
    }
    return (lod_camera){.eyes = eyes, .eye_count = LOD_MAX_EYES, .bias = 1000};
}

TEST(long_edits_pause_and_short_ones_do_not)
{
    lod_scene_set_pause(scene, counter);
    put_many("/", 0, MANY, 1);
    assert_true(readable_pauses > 100 && pauses > readable_pauses + 20);
    take_pauses();
    for (int x = 0; x < 1000; x++) {
        assert_ok(put_root(root_at("/One", x)));
        assert_ok(move_root("/One", -x));
        lod_scene_tidy(scene);
    }
    assert_in_range(take_pauses(), 0, 10);
}

TEST(long_steps_pause_and_short_ones_do_not)
{
    lod_view_set_pause(view, counter);
    put_many("/", 0, MANY, 1);
    take_pauses();
    look_from(0);
    assert_true(readable_pauses == pauses && take_pauses() > 5);
    for (int x = 0; x < 1000; x++) {
        look_from(x);
    }
    assert_int_equal(take_pauses(), 0);
    lod_camera camera = crowd_of_eyes();
    look_with(&camera);
    assert_true(take_pauses() > 200);
}

TEST(opening_and_resuming_cost_what_is_reported)
{
    lod_override all = {TEXT("/Far"), LOD_OVERRIDE_ALL_LOD};
    put_many("/", 0, MANY, 10);
    assert_ok(put_root(root_at("/Far", -1000)));
    assert_ok(put_root(root_at("/Tower", -1000)));
    assert_ok(put_root(root_at("/Tower/d/Flag", -1000)));
    assert_ok(put_root(root_at("/Town", -1000)));
    put_many("/Town/a/", MANY, MANY, 10);
    make_sparse();
    assert_ok(lod_view_override(view, &all, 1, &error));
    lod_view_set_pause(view, counter);

    assert_string_equal(look_from(-25), "#0=2 /Far=all /Tower/d/Flag=3");
    assert_ok(lod_view_snapshot(view, stepper, &changes, &error));
    assert_int_equal(changes.count, 3);
    make_sparse();
    assert_string_equal(look_from(-25), "");
    assert_int_equal(take_pauses(), 0);
}

TEST(restoring_pauses_and_a_resting_root_is_not_measured)
{
    static lod_key roots[MANY];
    static lod_selection selections[MANY];
    put_many("/", 0, MANY, 10);
    for (uint32_t id = 0; id < MANY; id++) {
        roots[id] = lod_key_of_id(id);
        selections[id] = 3;
    }
    lod_view_set_pause(view, counter);
    lod_view_set_step_limit(view, 100000);
    assert_ok(lod_view_restore(view, &(lod_held){roots, selections, MANY}, &error));
    assert_true(take_pauses() > 5);
    size_t memory = lod_view_memory(view);
    lod_eye eyes[] = {lod_eye_at((lod_vec3){-1000, 0, 0}), lod_eye_at((lod_vec3){-2000, 0, 0})};
    look_with(&(lod_camera){.eyes = eyes, .eye_count = 2, .bias = 1});
    assert_true(changes.count == MANY && take_pauses() > 50);
    assert_true(lod_view_memory(view) < memory / 4);
}

TEST(explaining_costs_one_root)
{
    lod_explanation why;
    put_many("/", 0, MANY, 1e-4);
    look_from(0);
    lod_view_set_pause(view, counter);
    assert_ok(lod_view_explain(view, lod_key_of_id(7), &why, &error));
    assert_true(why.selection == 0 && take_pauses() == 0);
}

TEST(removing_roots_that_a_view_never_reported_costs_it_nothing)
{
    assert_ok(put_root(root_at("/Town", -15)));
    put_many("/Town/a/", MANY, MANY, 10);
    look_from(0);
    lod_view_set_pause(view, counter);
    assert_ok(remove_root("/Town"));
    assert_string_equal(look_from(0), "/Town=nil");
    assert_int_equal(take_pauses(), 0);

    make_sparse();
    put_many("/", 0, MANY, 10);
    look_from(-25);
    take_pauses();
    remove_many(MANY, 0);
    assert_string_equal(look_from(-25), "#0=nil");
    assert_int_equal(take_pauses(), 0);
}

TEST(a_step_past_the_limit_stops_and_leaves_nothing)
{
    lod_view_set_pause(view, counter);
    lod_view_set_step_limit(view, 100000);
    put_many("/", 0, MANY, 1);
    look_from(0);
    assert_int_equal(changes.count, MANY); /* listing is free */
    take_pauses();

    lod_camera camera = crowd_of_eyes();
    assert_refused(lod_view_step(view, &camera, stepper, &changes, &error), LOD_LIMIT, "",
                   "100000 units");
    assert_string_equal(error.limit, "step_work");
    assert_in_range(take_pauses(), 1, 15);
    assert_false(lod_view_has_edits(view));
    assert_refused(lod_view_step(view, NULL, stepper, &changes, &error), LOD_CONFLICT, "",
                   "no camera");
    look_from(0);
    assert_true(changes.reset && changes.count == MANY);
}

TEST(a_budgets_trials_count_against_the_limit)
{
    lod_root costly = root_at("/Costly", 0);
    costly.costs = (uint64_t[]){9, 9, 9, 9};
    assert_ok(put_root(costly));
    put_many("/", 0, MANY, 1e-5);
    lod_view_set_step_limit(view, 1000000);
    look_from(0);
    lod_view_options options = lod_view_options_default();
    options.has_budget = true;
    assert_ok(lod_view_set(view, &options, &error));
    assert_refused(lod_view_step(view, NULL, stepper, &changes, &error), LOD_LIMIT, "", "of work");
}

TEST(only_unusual_steps_have_an_estimate)
{
    lod_eye eye = lod_eye_at((lod_vec3){100, 0, 0});
    lod_camera camera = lod_camera_of(&eye);
    put_many("/", 0, MANY, 0.01);
    uint64_t full = lod_view_estimate(view, &camera);
    make_sparse();
    assert_in_range(lod_view_estimate(view, &camera), 1, full / 2);
    look_with(&camera);
    assert_int_equal(lod_view_estimate(view, NULL), 0);
    eye.position.x += 0.1;
    assert_int_equal(lod_view_estimate(view, &camera), 0);

    eye.position.x += 100;
    uint64_t jump = lod_view_estimate(view, &camera);
    lod_camera crowd = crowd_of_eyes();
    assert_true(jump > 0 && lod_view_estimate(view, &crowd) > 50 * jump);
    eye.position.x = NAN;
    camera.bias = -INFINITY;
    (void)lod_view_estimate(view, &camera); /* the sanitizers judge this */
    assert_int_equal(lod_view_estimate(view, &(lod_camera){0}), 0);

    assert_ok(put_override("/", LOD_OVERRIDE_INDEXED_LOD, 0));
    assert_true(lod_view_estimate(view, NULL) > MANY);
}

/* Returns the pauses that moving each root by a little takes. */
static size_t move_many(double shift)
{
    static lod_key keys[MANY];
    static lod_vec3 positions[MANY];
    for (uint32_t at = 0; at < MANY; at++) {
        keys[at] = lod_key_of_id(at);
        positions[at] = (lod_vec3){at + shift, 0, 0};
    }
    take_pauses();
    assert_ok(lod_scene_move(scene, &(lod_move){keys, positions, NULL, MANY}, NULL, &error));
    return take_pauses();
}

TEST(a_domain_that_no_view_has_used_costs_a_move_nothing_and_catches_up)
{
    lod_heuristic heuristic = near_heuristic();
    heuristic.domain = TEXT("physics");
    heuristic.thresholds = (float[]){0.5F, 0.5F, 0.5F};
    assert_ok(put_heuristic("h", &heuristic));
    put_many("/", 0, MANY, 1);
    lod_scene_tidy(scene);
    lod_scene_set_pause(scene, counter);
    move_many(1);
    size_t unviewed = move_many(100);

    lod_view_options options = lod_view_options_default();
    options.domains = &heuristic.domain;
    options.sparse = true;
    assert_ok(lod_view_set(view, &options, &error));
    assert_string_equal(look_from(107), "#7=0");
    size_t parked = lod_view_memory(view);
    assert_true(lod_scene_is_untidy(scene));
    lod_scene_tidy(scene);
    assert_valid(scene);
    assert_string_equal(look_from(108), "#7=nil #8=0");
    lod_view_clear(view);
    assert_string_equal(look_from(108), "#8=0");
    assert_true(lod_view_memory(view) < parked / 10);
    assert_true(move_many(101) > 2 * unviewed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXED(long_edits_pause_and_short_ones_do_not),
        FIXED(long_steps_pause_and_short_ones_do_not),
        FIXED(opening_and_resuming_cost_what_is_reported),
        FIXED(explaining_costs_one_root),
        FIXED(restoring_pauses_and_a_resting_root_is_not_measured),
        FIXED(removing_roots_that_a_view_never_reported_costs_it_nothing),
        FIXED(a_step_past_the_limit_stops_and_leaves_nothing),
        FIXED(a_budgets_trials_count_against_the_limit),
        FIXED(a_domain_that_no_view_has_used_costs_a_move_nothing_and_catches_up),
        FIXED(only_unusual_steps_have_an_estimate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

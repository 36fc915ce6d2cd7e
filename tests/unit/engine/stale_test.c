/* The fast evaluator equals the reference scan when the index has changed much since a view last
 * stepped. All roots share one tree, so that each change meets leaves that the views have used. */
#include "scene/scene.h"

#include "fixture.h"
#include "seeds.h"
#include "viewer.h"

enum {
    VIEWERS = 2, /* so that lists of roots are shared more than once */
    EXPLAINED = 20,
};

#define SPACING 0.25

typedef struct trial {
    world maker;
    viewer viewers[VIEWERS];
    uint32_t count; /* of ids */
} trial;

static void step_all(trial *self)
{
    for (viewer *one = self->viewers; one < self->viewers + VIEWERS; one++) {
        one->eyes->position.x += between(&self->maker.roll, -2, 2);
        viewer_step(one, true);
    }
}

/* Hysteresis is wide, so that a selection which is lost or given to another root shows. */
static void open_viewers(trial *self)
{
    lod_view_options options = lod_view_options_default();
    options.hysteresis.distance = 4;
    for (viewer *one = self->viewers; one < self->viewers + VIEWERS; one++) {
        viewer_open(one, &self->maker, scene);
        viewer_set(one, &options);
        one->camera.eye_count = 1;
        one->eyes->position = (lod_vec3){between(&self->maker.roll, 0, 30), 0, 0};
    }
    for (size_t step = 0; step < 4; step++) {
        step_all(self);
    }
}

static lod_key any_key(trial *self)
{
    return lod_key_of_id((uint32_t)below(&self->maker.roll, self->count));
}

/* Snapshots and explanations read a view's leaves before a step has brought them up to date. */
static void check_all(trial *self)
{
    for (viewer *one = self->viewers; one < self->viewers + VIEWERS; one++) {
        viewer_check_snapshots(one);
        for (size_t at = 0; at < EXPLAINED; at++) {
            lod_key key = any_key(self);
            lod_explanation wanted;
            lod_explanation got;
            lod_status status = lod_view_explain(one->views[0], key, &wanted, &error);
            assert_int_equal(lod_view_explain(one->views[1], key, &got, &error), status);
            assert_true(status != LOD_OK || got.selection == wanted.selection);
        }
    }
    step_all(self);
    assert_valid(scene);
}

static void move_any(trial *self)
{
    lod_key key = any_key(self);
    lod_vec3 place = {between(&self->maker.roll, 0, self->count * SPACING), 0, 0};
    assert_ok(lod_scene_move(scene, &(lod_move){&key, &place, NULL, 1}, NULL, &error));
}

static void play(void (*scenario)(trial *self), uint64_t count)
{
    seeds run = seeds_of(count);
    for (uint64_t seed = 0; seeds_next(&run, &seed);) {
        trial self = {{{.top_roots = 1, .size = 30, .unit = 1}, dice_of(seed)}};
        set_up(NULL);
        lod_view_close(view); /* an edit ends a load once the scene has a view */
        view = NULL;
        scenario(&self);
        for (size_t at = 0; at < VIEWERS; at++) {
            viewer_close(&self.viewers[at]);
        }
        tear_down(NULL);
        world_forget(&self.maker);
    }
}

static void load(trial *self)
{
    lod_scene_begin_load(scene);
    put_many("/r", 0, self->count = 200, SPACING);
    remove_many((uint32_t)below(&self->maker.roll, self->count), 5);
    /* These come last, and belong first. */
    put_many("/r", self->count, 40, 0);
    open_viewers(self);
    for (size_t step = 0; step < 10; step++) {
        move_any(self);
        check_all(self);
    }
    assert_true(lod_scene_is_loading(scene));
    if (chance(&self->maker.roll, 0.5)) {
        lod_scene_tidy(scene);
    } else {
        remove_many(self->count / 4, 2);
    }
    assert_false(lod_scene_is_loading(scene));
    check_all(self);
}

static void pack(trial *self)
{
    put_many("/far", 10000, 1500, 1);
    put_many("/r", 0, self->count = 200, SPACING);
    open_viewers(self);
    lod_key keys[1500];
    for (uint32_t at = 0; at < LOD_COUNT_OF(keys); at++) {
        keys[at] = lod_key_of_id(10000 + at);
    }
    lod_edit edit = {.remove = keys, .remove_count = LOD_COUNT_OF(keys)};
    assert_ok(lod_scene_edit(scene, &edit, &error));
    step_all(self);
    if (chance(&self->maker.roll, 0.5)) {
        put_many("/r", self->count, 20, 0.1); /* so that the views' lists are older ones */
    }
    lod_scene_tidy(scene);
    assert_int_equal(scene->index.packed_at, scene->index.now);
    check_all(self);
}

/* Registers a root again, where it was or elsewhere. */
static void replace(uint32_t id, double x)
{
    char path[16];
    (void)snprintf(path, sizeof path, "/r%u", id);
    lod_root root = root_at(path, x);
    root.has_id = true;
    root.id = id;
    assert_ok(put_root(root));
}

/* One lane changes, and then another for about as many stamps as a lane's age can count. */
static void lag(trial *self)
{
    dice *roll = &self->maker.roll;
    put_many("/r", 0, self->count = 10, 3);
    open_viewers(self);
    for (size_t round = 0; round < 3; round++) {
        replace(1 + (uint32_t)below(roll, self->count - 1), between(roll, 0, 30));
        uint64_t until = scene->index.now + (1 + below(roll, 2)) * 256 - 8 + below(roll, 16);
        while (scene->index.now < until) {
            replace(0, between(roll, 0, 1));
        }
        check_all(self);
    }
}

TEST(views_and_moves_during_a_load)
{
    play(load, 20);
}

TEST(packing_while_views_share_lists)
{
    play(pack, 6);
}

TEST(views_lag_past_255_stamps)
{
    play(lag, 40);
}

/* The new heuristic takes over the old one's lane, in a leaf that the view has found to be far. */
TEST(a_heuristic_grows_to_reach_the_eye)
{
    static const float thresholds[][3] = {{10, 20, 33}, {10, 20, 60}};
    lod_heuristic heuristic = near_heuristic();
    assert_ok(put_root(root_at("/A", 50)));
    heuristic.thresholds = thresholds[0];
    assert_ok(put_heuristic("h", &heuristic));
    assert_string_equal(look_from(0), "/A=3");
    heuristic.thresholds = thresholds[1];
    assert_ok(put_heuristic("h", &heuristic));
    assert_string_equal(look_from(0), "/A=2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(views_and_moves_during_a_load, name_failed_seed),
        cmocka_unit_test_teardown(packing_while_views_share_lists, name_failed_seed),
        cmocka_unit_test_teardown(views_lag_past_255_stamps, name_failed_seed),
        FIXED(a_heuristic_grows_to_reach_the_eye),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The fast evaluator equals the reference scan at every step, with every instruction set. */
#include "scene/scene.h"
#include "scene/validate.h"
#include "seeds.h"
#include "viewer.h"

enum {
    VIEWERS = 3,
    CROWD = 5000,
};

/* The chances of each event in a step. */
typedef struct weather {
    size_t seeds, steps;
    double walk, upset, edit, move, setting;
    size_t edit_size;
    double purge;  /* an edit removes most of the scene */
    double pauses; /* views step while an edit or a move pauses */
    double flips;  /* a view changes its override of "/" */
} weather;

static const weather changeable = {4, 150, 0.9, 0.08, 0.15, 0.15, 0.03, 6};
static const world_style town = {.top_roots = 120, .size = 90, .unit = 1, .nesting = 0.4};
static const world_style plain = {.top_roots = 1500, .size = 300, .unit = 1, .uniform = true};

/* Builds a scene anew from what an edited one reads back. */
static lod_scene *rebuild(const lod_scene *scene)
{
    lod_scene *copy = world_empty_scene();
    lod_reader *reader = lod_reader_create();
    lod_named_heuristic named;
    lod_override override;
    lod_root root;
    for (size_t cursor = 0; lod_scene_next_heuristic(scene, &cursor, &named);) {
        assert_ok(
            lod_scene_edit(copy, &(lod_edit){.heuristics = &named, .heuristic_count = 1}, &error));
    }
    for (size_t cursor = 0; lod_scene_next_override(scene, &cursor, &override);) {
        assert_ok(
            lod_scene_edit(copy, &(lod_edit){.overrides = &override, .override_count = 1}, &error));
    }
    for (size_t cursor = 0; lod_scene_next_root(scene, &cursor, reader, &root) == LOD_OK;) {
        root.asset = (lod_text){0}; /* the copy has what the asset gave it, as its own */
        assert_ok(lod_scene_edit(copy, &(lod_edit){.roots = &root, .root_count = 1}, &error));
    }
    lod_reader_destroy(reader);
    return copy;
}

/* Both evaluators trust the parents and overrides that edits have kept up. So a scene that has seen
 * many edits must select as one that has seen other ones to the same end. */
static void check_against_rebuilt(viewer *self, lod_scene *scene)
{
    lod_scene *copy = rebuild(scene);
    change_list edited = {0};
    self->camera.cut = true;
    viewer_step(self, true);
    change_list_apply(&edited, &self->held, true);
    for (size_t at = 0; at < self->view_count; at++) {
        lod_view_switch_scene(self->views[at], copy);
    }
    viewer_step(self, true);
    assert_same_changes(&self->held, &edited);
    viewer_close(self);
    change_list_free(&edited);
    lod_scene_destroy(copy);
}

/* Explaining a root foretells the step that takes in the waiting edits. */
static void check_explanations(viewer *self, world *maker, const lod_scene *scene)
{
    lod_move some = world_move(maker, scene, 4);
    lod_explanation foretold[4];
    lod_status found[4];
    for (size_t at = 0; at < some.count; at++) {
        found[at] = lod_view_explain(self->views[1], some.roots[at], &foretold[at], &error);
    }
    viewer_step(self, false);
    for (size_t at = 0; at < some.count && !lod_view_get_options(self->views[0])->has_budget;
         at++) {
        lod_explanation told;
        assert_int_equal(lod_view_explain(self->views[0], some.roots[at], &told, &error),
                         found[at]);
        assert_true(found[at] != LOD_OK || (told.selection == foretold[at].selection &&
                                            told.reason == foretold[at].reason));
    }
}

static size_t leftovers_explained;

/* With no edit waiting, every evaluator explains a root by what it last reported. */
static void check_budget_explanations(viewer *self)
{
    for (size_t at = 0; at < self->held.count; at += 1 + self->held.count / 40) {
        lod_explanation told[2];
        for (size_t which = 0; which < 2; which++) {
            assert_ok(
                lod_view_explain(self->views[which], self->held.at[at].key, &told[which], &error));
            assert_true(told[which].reported && told[which].selection == self->held.at[at].now);
        }
        assert_true(told[0].from_leftover == told[1].from_leftover);
        leftovers_explained += told[0].from_leftover;
    }
}

/* What goes on in the pauses of one edit or move. */
typedef struct interlude {
    world *maker;
    lod_scene *scene;
    viewer *viewers;
    change_list before; /* what the last viewer saw afresh, before the edit began */
    size_t pauses;
} interlude;

static size_t looks_in_pauses, packings;

static void look_during_pause(void *context, bool scene_is_readable)
{
    interlude *now = context;
    dice *roll = &now->maker->roll;
    if (!scene_is_readable || !chance(roll, 1.5 / (double)(4 + now->pauses++))) {
        return;
    }
    assert_valid(now->scene);
    change_list seen = {0};
    viewer_look_afresh(&now->viewers[VIEWERS - 1], now->scene, LOD_EVALUATOR_FAST, &seen);
    assert_same_changes(&seen, &now->before);
    change_list_free(&seen);

    viewer *onlooker = &now->viewers[below(roll, VIEWERS - 1)];
    viewer_check_snapshots(onlooker);
    viewer_walk(onlooker, now->maker);
    viewer_step(onlooker, true);
    assert_false(lod_view_has_edits(onlooker->views[1]));
    looks_in_pauses++;
}

static void begin_interlude(interlude *now, weather events)
{
    if (chance(&now->maker->roll, events.pauses)) {
        viewer_look_afresh(&now->viewers[VIEWERS - 1], now->scene, LOD_EVALUATOR_REFERENCE,
                           &now->before);
        now->pauses = 0;
        now->scene->meter.halvings = (uint8_t)(3 + below(&now->maker->roll, 12));
        lod_scene_set_pause(now->scene, (lod_pause){look_during_pause, now});
    }
}

static void end_interlude(interlude *now)
{
    lod_scene_set_pause(now->scene, (lod_pause){0});
    change_list_free(&now->before);
}

static void change_scene(world *maker, lod_scene *scene, weather events, viewer *viewers)
{
    dice *roll = &maker->roll;
    interlude now = {maker, scene, viewers};
    uint64_t stamp = scene->index.now;
    bool purges = chance(roll, events.purge);
    if (purges || chance(roll, events.edit)) {
        lod_edit edit = purges                      ? world_purge(maker, scene)
                        : chance(&maker->roll, 0.3) ? world_update(maker, scene, events.edit_size)
                                                    : world_edit(maker, events.edit_size);
        lod_plan *plan = NULL;
        begin_interlude(&now, events);
        assert_ok(lod_scene_prepare(scene, &edit, &plan, &error));
        if (chance(roll, 0.2)) {
            viewer_step(&viewers[0], true);
        }
        if (chance(roll, 0.1)) {
            lod_plan_discard(plan);
        } else {
            lod_plan_commit(plan, NULL);
        }
        end_interlude(&now);
    }
    if (chance(roll, events.move)) {
        lod_move move = world_move(maker, scene, 3 * events.edit_size);
        begin_interlude(&now, events);
        lod_status status = lod_scene_move(scene, &move, NULL, &error);
        assert_true(status == LOD_OK || strstr(error.cause, "largest coordinate") != NULL);
        end_interlude(&now);
    }
    if (chance(roll, 0.3)) {
        lod_scene_tidy(scene);
        packings += scene->index.packed_at == scene->index.now;
    }
    if (scene->index.now != stamp && chance(roll, 0.5)) {
        assert_valid(scene);
    }
}

static void take_turn(viewer *self, world *maker, const lod_scene *scene, weather events)
{
    dice *roll = &maker->roll;
    if (chance(roll, events.setting)) {
        lod_view_options options = world_options(maker);
        viewer_set(self, &options);
    }
    if (chance(roll, events.setting)) {
        viewer_override(self, world_overrides(maker, 2), 2);
    }
    if (events.flips > 0 && chance(roll, events.flips)) {
        lod_override top = {TEXT("/"), (lod_override_mode)below(roll, 5),
                            (float)between(roll, 0, 3), chance(roll, 0.4)};
        viewer_override(self, &top, 1);
    }
    if (chance(roll, maker->style.quiet ? 0.2 : 0.02)) {
        viewer_check_snapshots(self);
        check_explanations(self, maker, scene);
        check_budget_explanations(self);
    }
    if (chance(roll, events.walk)) {
        viewer_walk(self, maker);
    }
    if (chance(roll, events.upset)) {
        viewer_upset(self, maker);
    }
    viewer_step(self, true);
}

static size_t play_seed(uint64_t seed, world_style style, weather events)
{
    /* The last one lags far behind. */
    const double attention[VIEWERS] = {1, 0.5, events.purge > 0 ? 0.2 : 0.03};
    world maker = {style, dice_of(seed)};
    lod_scene *scene = world_scene(&maker);
    viewer viewers[VIEWERS];
    for (size_t at = 0; at < VIEWERS; at++) {
        viewer_open(&viewers[at], &maker, scene);
        viewer_step(&viewers[at], true);
    }
    for (size_t step = 0; step < events.steps; step++) {
        change_scene(&maker, scene, events, viewers);
        for (size_t at = 0; at < VIEWERS; at++) {
            if (chance(&maker.roll, attention[at])) {
                take_turn(&viewers[at], &maker, scene, events);
            }
        }
        world_forget(&maker);
    }
    size_t changes = 0;
    for (size_t at = 0; at < VIEWERS; at++) {
        changes += viewers[at].changes_seen;
        check_against_rebuilt(&viewers[at], scene);
    }
    lod_scene_destroy(scene);
    return changes;
}

static void play(world_style style, weather events)
{
    seeds run = seeds_of(events.seeds);
    size_t changes = 0;
    for (uint64_t seed = 0; seeds_next(&run, &seed);) {
        changes += play_seed(seed, style, events);
    }
    /* Otherwise the worlds are too dull to tell anything. */
    assert_true(changes > run.count * events.steps / 2);
}

static void everything_at_once(void **state)
{
    (void)state;
    weather events = changeable;
    events.seeds = 16;
    play(town, events);
}

static void edits_under_a_still_camera(void **state)
{
    (void)state;
    play(town, (weather){6, 150, .edit = 0.8, .move = 0.6, .setting = 0.05, .edit_size = 8});
}

static void an_override_of_everything_comes_and_goes(void **state)
{
    (void)state;
    weather events = {6, 100, 0.9, 0.05, 0.1, 0.1, 0.004, 6, .flips = 0.3};
    play(town, events);
    events.seeds = 1;
    play(plain, events);
}

static void teleports_and_lens_changes(void **state)
{
    (void)state;
    play(town, (weather){6, 100, .walk = 0.5, .upset = 1, .edit_size = 1});
}

static void cameras_exactly_on_thresholds(void **state)
{
    (void)state;
    play((world_style){150, 25, 1, .nesting = 0.2, .whole = true}, changeable);
}

static void far_from_the_origin(void **state)
{
    (void)state;
    world_style style = town;
    style.origin = (lod_vec3){6.4e6, -6.4e6, 3.1e6};
    play(style, changeable);
    style.unit = 1e-3;
    play(style, changeable);
    style.origin = (lod_vec3){9e14, 0, -4e13};
    style.unit = 1;
    play(style, changeable);
}

static void numbers_at_the_limits(void **state)
{
    (void)state;
    world_style style = town;
    style.wild = true;
    play(style, changeable);
}

static void tall_trees_under_heavy_edits(void **state)
{
    (void)state;
    play(plain, (weather){3, 80, 0.9, 0.05, 0.5, 0.5, 0.02, 250});
}

static void views_step_while_edits_pause(void **state)
{
    (void)state;
    looks_in_pauses = 0;
    play(town, (weather){5, 30, 0.9, 0.05, 0.8, 0.3, 0.03, 12, .pauses = 1});
    play(plain, (weather){1, 12, 0.9, 0.05, 0.8, 0.3, 0.03, 250, .pauses = 1});
    assert_true(looks_in_pauses > 300);
}

static void scenes_are_emptied_packed_and_filled_again(void **state)
{
    (void)state;
    world_style style = town;
    style.top_roots = 300;
    packings = 0;
    play(style, (weather){8, 60, 0.9, 0.05, 0.3, 0.2, 0.05, 300, .purge = 0.1});
    assert_true(packings > 10);
}

/* Here views find what concerns them through the census and the history's spans, and never scan. */
static void most_edits_concern_no_view(void **state)
{
    (void)state;
    world_style style = {60, 60, 1, .nesting = 0.6, .uniform = true, .quiet = true};
    play(style, (weather){40, 50, 0.5, 0.1, 0.8, 0.1, 0.02, 80, .purge = 0.15});
    style = (world_style){1000, 400, 1, .nesting = 0.1, .uniform = true, .quiet = true};
    play(style, (weather){3, 60, 0.5, 0.3, 0.3, 0.1, 0.2, 30});
}

static void very_long_walks(void **state)
{
    (void)state;
    world_style style = plain;
    style.top_roots = 300;
    style.size = 60;
    play(style, (weather){8, 6000, .walk = 1, .edit_size = 1});
}

static void budgets_spend_what_their_rungs_leave(void **state)
{
    (void)state;
    world_style style = {120, 50, 1, .nesting = 0.4, .thrifty = true};
    weather events = changeable;
    events.seeds = 2;
    leftovers_explained = 0;
    play(style, events);
    play(style, (weather){2, 60, 0.5, 0.1, 0.8, 0.3, 0.1, 60, .purge = 0.1});
    play((world_style){150, 25, 1, .nesting = 0.2, .whole = true, .thrifty = true}, events);
    play((world_style){60, 40, 1, .nesting = 0.6, .uniform = true, .quiet = true, .thrifty = true},
         events);
    style.wild = true;
    play(style, events);
    assert_true(leftovers_explained > 20);
}

/* With few edits, most claims sleep. With no nesting, the rungs far above have no trials. */
static void budgets_on_long_walks(void **state)
{
    (void)state;
    world_style style = {400, 50, 1, .uniform = true, .thrifty = true};
    weather calm = {4, 200, 1, 0.01, 0.02, 0.02, 0.01, 4};
    play(style, calm);
    calm.seeds = 2;
    play((world_style){150, 30, 1, .nesting = 0.5, .uniform = true, .thrifty = true}, calm);
    style.uniform = false;
    play(style, calm);
    style.origin = (lod_vec3){9e14, 0, -4e13};
    play(style, calm);
}

/* All in one tree, with the ids 0 to `count` - 1. */
static lod_scene *crowd_of(uint32_t count)
{
    static const float thresholds[] = {10, 20, 30};
    lod_scene *scene = world_empty_scene();
    lod_heuristic heuristic = lod_heuristic_default(LOD_HEURISTIC_DISTANCE);
    heuristic.thresholds = thresholds;
    heuristic.threshold_count = LOD_COUNT_OF(thresholds);
    for (uint32_t id = 0; id < count; id++) {
        char path[16];
        lod_root root = {
            .path = {path, (size_t)snprintf(path, sizeof path, "/%u", id)},
            .has_id = true,
            .id = id,
            .item_count = LOD_COUNT_OF(thresholds) + 1,
            .heuristics = &(lod_heuristic_use){.in_place = &heuristic},
            .heuristic_count = 1,
            .transform = lod_transform_at((lod_vec3){0, 0, 0}),
        };
        assert_ok(lod_scene_edit(scene, &(lod_edit){.roots = &root, .root_count = 1}, &error));
    }
    return scene;
}

/* A tree remembers only so many of the leaves that edits have touched, and a view may watch more.
 */
static void a_crowd_of_which_hundreds_move(void **state)
{
    (void)state;
    world maker = {{.size = 25, .unit = 1}, dice_of(0)};
    lod_scene *scene = crowd_of(CROWD);
    lod_key keys[CROWD];
    lod_vec3 places[CROWD];
    for (uint32_t id = 0; id < CROWD; id++) {
        keys[id] = lod_key_of_id(id);
        places[id] = world_place(&maker);
    }
    viewer onlooker;
    viewer_open(&onlooker, &maker, scene);
    lod_view_options options = lod_view_options_default();
    viewer_set(&onlooker, &options);
    onlooker.eyes[0].position = (lod_vec3){0, 0, 0};
    for (size_t count = CROWD, step = 0; step < 20; step++) {
        assert_ok(lod_scene_move(scene, &(lod_move){keys, places, NULL, count}, NULL, &error));
        viewer_step(&onlooker, true);
        count = below(&maker.roll, CROWD / 12);
        for (size_t at = 0; at < count; at++) {
            places[at] = lod_add(places[at], any_point(&maker.roll, 1));
        }
    }
    viewer_close(&onlooker);
    lod_scene_destroy(scene);
    world_forget(&maker);
}

static void the_validator_sees_a_damaged_index(void **state)
{
    (void)state;
    lod_scene *scene = crowd_of(100);
    assert_valid(scene);
    lod_index_leaf(&scene->index, 0)->bounds[LOD_LOW_X] += 1;
    assert_non_null(lod_scene_validate(scene));
    lod_scene_destroy(scene);
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(everything_at_once, name_failed_seed),
        cmocka_unit_test_teardown(edits_under_a_still_camera, name_failed_seed),
        cmocka_unit_test_teardown(teleports_and_lens_changes, name_failed_seed),
        cmocka_unit_test_teardown(an_override_of_everything_comes_and_goes, name_failed_seed),
        cmocka_unit_test_teardown(cameras_exactly_on_thresholds, name_failed_seed),
        cmocka_unit_test_teardown(far_from_the_origin, name_failed_seed),
        cmocka_unit_test_teardown(numbers_at_the_limits, name_failed_seed),
        cmocka_unit_test_teardown(tall_trees_under_heavy_edits, name_failed_seed),
        cmocka_unit_test_teardown(views_step_while_edits_pause, name_failed_seed),
        cmocka_unit_test_teardown(scenes_are_emptied_packed_and_filled_again, name_failed_seed),
        cmocka_unit_test_teardown(most_edits_concern_no_view, name_failed_seed),
        cmocka_unit_test_teardown(very_long_walks, name_failed_seed),
        cmocka_unit_test_teardown(budgets_spend_what_their_rungs_leave, name_failed_seed),
        cmocka_unit_test_teardown(budgets_on_long_walks, name_failed_seed),
        cmocka_unit_test(a_crowd_of_which_hundreds_move),
        cmocka_unit_test(the_validator_sees_a_damaged_index),
    };
    if (count > 1) {
        cmocka_set_test_filter(arguments[1]);
    }
    for (lod_evaluator which = LOD_EVALUATOR_PORTABLE; which < LOD_EVALUATOR_REFERENCE; which++) {
        print_message("%s kernels: %s\n", lod_evaluator_name(which),
                      lod_evaluator_available(which) ? "tested" : "not on this processor");
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Fails each of the engine's allocations in turn. */
#include "viewer.h"

static size_t countdown; /* to the allocation that fails; 0 for none */
static size_t allocations;
static bool has_failed;

static bool fails(void)
{
    allocations++;
    bool now = countdown > 0 && --countdown == 0;
    has_failed |= now;
    return now;
}

static void *allocate(size_t size, size_t alignment, bool zeroed)
{
    return fails() ? NULL : lod_libc_allocator.allocate(size, alignment, zeroed);
}

static void *reallocate(void *block, size_t size)
{
    return fails() ? NULL : lod_libc_allocator.reallocate(block, size);
}

typedef struct rig {
    world maker;
    lod_scene *scene;
    viewer watcher;
} rig;

static void rig_open(rig *self, uint64_t seed)
{
    self->maker = (world){{.top_roots = 30, .size = 40, .unit = 1, .nesting = 0.4}, dice_of(seed)};
    self->scene = world_scene(&self->maker);
    viewer_open(&self->watcher, &self->maker, self->scene);
    viewer_step(&self->watcher, true);
}

static void rig_close(rig *self)
{
    assert_valid(self->scene);
    viewer_close(&self->watcher);
    lod_scene_destroy(self->scene);
    world_forget(&self->maker);
}

static void arm(size_t nth)
{
    countdown = nth;
    has_failed = false;
}

/* True if an allocation failed. */
static bool disarm(lod_status status)
{
    countdown = 0;
    assert_true(status == LOD_OK || (status == LOD_UNAVAILABLE && has_failed));
    return has_failed;
}

/* Calls `run` on a fresh rig with its first allocation failing, then its second, and so on. */
static void fail_in_turn(bool (*run)(rig *self, size_t nth))
{
    size_t failures = 0;
    for (uint64_t seed = 0; seed < 6; seed++) {
        bool failed = true;
        for (size_t nth = 1; failed; nth++) {
            rig self;
            rig_open(&self, seed);
            failed = run(&self, nth);
            failures += failed;
            rig_close(&self);
        }
    }
    assert_true(failures > 50);
}

static bool attempt(rig *self, size_t nth, lod_edit edit)
{
    size_t roots = lod_scene_root_count(self->scene);
    arm(nth);
    lod_status status = lod_scene_edit(self->scene, &edit, &error);
    bool failed = disarm(status);
    if (status != LOD_OK) {
        size_t seen = self->watcher.changes_seen;
        viewer_step(&self->watcher, false);
        assert_int_equal(self->watcher.changes_seen, seen);
        assert_int_equal(lod_scene_root_count(self->scene), roots);
        assert_ok(lod_scene_edit(self->scene, &edit, &error));
    }
    viewer_step(&self->watcher, true);
    return failed;
}

static bool attempt_edit(rig *self, size_t nth)
{
    return attempt(self, nth, world_edit(&self->maker, 20));
}

static bool attempt_update(rig *self, size_t nth)
{
    lod_edit edit = world_update(&self->maker, self->scene, 20);
    edit.roots = &(lod_root){lod_text_of("/owned"), .transform = world_transform(&self->maker)};
    edit.root_count = edit.owner = 1;
    return attempt(self, nth, edit);
}

/* A move that has begun must finish, even where the index cannot grow. */
static bool attempt_move(rig *self, size_t nth)
{
    /* Or the move would leave the other domains' targets alone. */
    const lod_text domains[] = {TEXT("imaging"), TEXT("physics"), TEXT("audio")};
    lod_view *view = NULL;
    assert_ok(lod_view_open(self->scene, &(lod_view_options){domains, LOD_COUNT_OF(domains)},
                            LOD_EVALUATOR_FAST, &view, &error));
    lod_view_close(view);
    /* A leaf takes its first few moves in place, which needs no memory. */
    lod_move moves[5];
    for (size_t at = 0; at < LOD_COUNT_OF(moves); at++) {
        moves[at] = world_move(&self->maker, self->scene, 30);
    }
    arm(nth);
    lod_status status = LOD_OK;
    for (size_t at = 0; at < LOD_COUNT_OF(moves) && !has_failed; at++) {
        status = lod_scene_move(self->scene, &moves[at], NULL, &error);
    }
    bool failed = disarm(status);
    for (size_t step = 0; step < 4; step++) {
        viewer_step(&self->watcher, true);
        self->watcher.eyes[0].position = world_place(&self->maker);
    }
    return failed;
}

static bool attempt_tidy(rig *self, size_t nth)
{
    lod_edit purge = world_purge(&self->maker, self->scene);
    assert_ok(lod_scene_edit(self->scene, &purge, &error));
    viewer_step(&self->watcher, true);
    arm(nth);
    lod_scene_tidy(self->scene);
    bool failed = disarm(LOD_OK);
    viewer_walk(&self->watcher, &self->maker);
    viewer_step(&self->watcher, true);
    return failed;
}

/* What was given outlasts a step that fails. */
static bool attempt_restore(rig *self, size_t nth)
{
    viewer *watcher = &self->watcher;
    lod_view_options options = lod_view_options_default();
    options.hysteresis.relative = 0.5;
    viewer_set(watcher, &options);
    for (size_t step = 0; step < 2; step++) {
        watcher->eyes[0].position = world_place(&self->maker);
        viewer_step(watcher, true);
    }
    lod_stepper *stepper = lod_stepper_create();
    lod_view *view = NULL;
    lod_changes changes = {0};
    assert_ok(lod_view_open(self->scene, &options, LOD_EVALUATOR_FAST, &view, &error));

    arm(nth);
    for (const lod_change *each = watcher->held.at; each < watcher->held.at + watcher->held.count;
         each++) {
        lod_held one = {&each->key, &each->now, 1};
        if (lod_view_restore(view, &one, &error) != LOD_OK) {
            assert_ok(lod_view_restore(view, &one, &error));
        }
    }
    lod_status status = lod_view_step(view, &watcher->camera, stepper, &changes, &error);
    bool failed = disarm(status);
    if (status != LOD_OK) {
        assert_ok(lod_view_step(view, &watcher->camera, stepper, &changes, &error));
    }
    change_list got = {0};
    change_list_set(&got, &changes);
    assert_same_changes(&got, &watcher->held);
    change_list_free(&got);
    lod_view_close(view);
    lod_stepper_destroy(stepper);
    return failed;
}

static bool attempt_view(rig *self, size_t nth)
{
    viewer *watcher = &self->watcher;
    lod_view_options options = world_options(&self->maker);
    const lod_override *overrides = world_overrides(&self->maker, 3);
    lod_stepper *stepper = lod_stepper_create();
    lod_view *view = NULL;
    lod_changes changes = {0};
    options.has_budget = options.blend;

    arm(nth);
    lod_status status = lod_view_open(self->scene, &options, LOD_EVALUATOR_FAST, &view, &error);
    status = status ? status : lod_view_override(view, overrides, 3, &error);
    bool stepped = status == LOD_OK;
    status = status ? status : lod_view_step(view, &watcher->camera, stepper, &changes, &error);
    bool failed = disarm(status);
    if (stepped) {
        if (status != LOD_OK) {
            assert_ok(lod_view_step(view, &watcher->camera, stepper, &changes, &error));
        }
        change_list got = {0};
        change_list_set(&got, &changes);
        viewer_set(watcher, &options);
        viewer_override(watcher, overrides, 3);
        viewer_step(watcher, true);
        assert_true(changes.reset);
        assert_same_changes(&got, &watcher->held);
        change_list_free(&got);
    }
    lod_view_close(view);
    lod_stepper_destroy(stepper);
    return failed;
}

static void an_edit_applies_whole_or_not_at_all(void **state)
{
    (void)state;
    fail_in_turn(attempt_edit);
    fail_in_turn(attempt_update);
}

static void a_move_leaves_the_index_exact(void **state)
{
    (void)state;
    fail_in_turn(attempt_move);
}

static void tidying_without_memory_loses_nothing(void **state)
{
    (void)state;
    fail_in_turn(attempt_tidy);
}

static void a_view_starts_afresh(void **state)
{
    (void)state;
    fail_in_turn(attempt_view);
    fail_in_turn(attempt_restore);
}

/* The last lap must allocate nothing. Destroys the scene. */
static void walk_in_circles(lod_scene *scene, const lod_view_options *options)
{
    lod_stepper *stepper = lod_stepper_create();
    lod_view *view = NULL;
    lod_eye eye = lod_eye_at((lod_vec3){0, 0, 0});
    lod_camera camera = lod_camera_of(&eye);
    assert_ok(lod_lens_from_fov(60, 1.5, 0.1, 500, &eye.lens, &error));
    assert_ok(lod_view_open(scene, options, LOD_EVALUATOR_FAST, &view, &error));
    size_t changed = 0;
    for (size_t lap = 0; lap < 4; lap++) {
        allocations = changed = 0;
        for (size_t step = 0; step < 1000; step++) {
            double angle = 2 * M_PI * (double)step / 1000;
            lod_changes changes;
            eye.position = (lod_vec3){100 * cos(angle), 0, 100 * sin(angle)};
            eye.rotation = (lod_quaternion){0, sin(angle), 0, cos(angle)};
            assert_ok(lod_view_step(view, &camera, stepper, &changes, &error));
            changed += changes.count;
        }
    }
    assert_true(changed > 500);
    assert_int_equal(allocations, 0);
    lod_view_close(view);
    lod_stepper_destroy(stepper);
    lod_scene_destroy(scene);
}

static void a_steady_step_allocates_nothing(void **state)
{
    (void)state;
    world maker = {{.top_roots = 2000, .size = 300, .unit = 1, .uniform = true}, dice_of(1)};
    lod_view_options options = lod_view_options_default();
    walk_in_circles(world_scene(&maker), &options);
    options.blend = true;
    maker.roll = dice_of(1);
    walk_in_circles(world_scene(&maker), &options);
}

/* A ring along the eye's path, so that the rung stays while the leftover changes hands. */
static void a_steady_step_with_a_budget_allocates_nothing(void **state)
{
    (void)state;
    enum {
        COUNT = 2000
    };
    static lod_root roots[COUNT];
    static char paths[COUNT][8];
    lod_heuristic heuristic = lod_heuristic_default(LOD_HEURISTIC_DISTANCE);
    heuristic.thresholds = (float[]){40};
    heuristic.threshold_count = 1;
    lod_root root = {.item_count = 2,
                     .costs = (uint64_t[]){1, 0},
                     .heuristics = &(lod_heuristic_use){.in_place = &heuristic},
                     .heuristic_count = 1};
    for (size_t at = 0; at < COUNT; at++) {
        double angle = 2 * M_PI * (double)at / COUNT;
        (void)snprintf(paths[at], sizeof paths[at], "/%zu", at);
        roots[at] = root;
        roots[at].path = lod_text_of(paths[at]);
        roots[at].transform = lod_transform_at((lod_vec3){100 * cos(angle), 0, 100 * sin(angle)});
    }
    lod_scene *scene = lod_scene_create(NULL);
    assert_ok(lod_scene_edit(scene, &(lod_edit){.roots = roots, .root_count = COUNT}, &error));
    lod_view_options options = lod_view_options_default();
    options.has_budget = true;
    options.budget = 180;
    walk_in_circles(scene, &options);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_edit_applies_whole_or_not_at_all),
        cmocka_unit_test(a_move_leaves_the_index_exact),
        cmocka_unit_test(tidying_without_memory_loses_nothing),
        cmocka_unit_test(a_view_starts_afresh),
        cmocka_unit_test(a_steady_step_allocates_nothing),
        cmocka_unit_test(a_steady_step_with_a_budget_allocates_nothing),
    };
    lod_set_allocator(&(lod_allocator){allocate, reallocate, lod_libc_allocator.release});
    return cmocka_run_group_tests(tests, NULL, NULL);
}

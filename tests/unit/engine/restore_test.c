/* A view that is restored from what another has reported goes on as that one does. */
#include "eval/view.h"
#include "seeds.h"
#include "viewer.h"

enum {
    OVERRIDES = 2,
};

static const world_style town = {.top_roots = 120, .size = 90, .unit = 1, .nesting = 0.4};

typedef struct story {
    world maker;
    lod_scene *scene;
    viewer first, second;
    lod_view_options options;
    const lod_override *overrides;
    size_t override_count;
} story;

static void begin(story *self, world_style style, uint64_t seed, bool has_budget)
{
    *self = (story){{style, dice_of(seed)}};
    self->scene = world_scene(&self->maker);
    viewer_open(&self->first, &self->maker, self->scene);
    self->options = world_options(&self->maker);
    self->options.has_budget &= has_budget;
    self->options.domains =
        chance(&self->maker.roll, 0.8) ? lod_view_options_default().domains : self->options.domains;
    self->options.domain_count = self->options.domain_count > 0;
    self->options.hysteresis.distance += 2 * style.unit;
    viewer_set(&self->first, &self->options);
    self->overrides = world_overrides(&self->maker, OVERRIDES);
    self->override_count = chance(&self->maker.roll, 0.3) ? OVERRIDES : 0;
    viewer_override(&self->first, self->overrides, self->override_count);
    viewer_step(&self->first, true);
}

static void end(story *self)
{
    viewer_close(&self->first);
    lod_scene_destroy(self->scene);
    world_forget(&self->maker);
}

static void change_scene(story *self, size_t size)
{
    lod_edit edit = world_edit(&self->maker, size);
    assert_ok(lod_scene_edit(self->scene, &edit, &error));
    lod_move move = world_move(&self->maker, self->scene, 3 * size);
    lod_status status = lod_scene_move(self->scene, &move, NULL, &error);
    assert_true(status == LOD_OK || strstr(error.cause, "largest coordinate") != NULL);
}

/* Changes the first viewer's camera, and perhaps the scene. */
static void pass_time(story *self)
{
    if (chance(&self->maker.roll, 0.1)) {
        change_scene(self, 4);
    }
    viewer_walk(&self->first, &self->maker);
    if (chance(&self->maker.roll, 0.03)) {
        viewer_upset(&self->first, &self->maker);
    }
}

static void walk(story *self, size_t steps)
{
    for (size_t step = 0; step < steps; step++) {
        pass_time(self);
        viewer_step(&self->first, true);
    }
}

static lod_changes last_step_of(viewer *self)
{
    lod_changes changes;
    assert_ok(lod_view_snapshot(self->views[0], self->stepper, &changes, &error));
    return changes;
}

/* Opens the second viewer, and gives it the list in two calls. */
static void take_over(story *self, const change_list *held, uint16_t budget_state)
{
    viewer *second = &self->second;
    viewer_open(second, &self->maker, self->scene);
    viewer_set(second, &self->options);
    viewer_override(second, self->overrides, self->override_count);
    lod_key *roots = calloc(held->count + 1, sizeof *roots);
    lod_selection *selections = calloc(held->count + 1, sizeof *selections);
    if (roots == NULL || selections == NULL) {
        give_up("out of memory");
    }
    for (size_t at = 0; at < held->count; at++) {
        roots[at] = held->at[at].key;
        selections[at] = held->at[at].now;
    }
    size_t half = held->count / 2;
    lod_held parts[] = {{roots, selections, half, budget_state},
                        {roots + half, selections + half, held->count - half, budget_state}};
    for (size_t at = 0; at < 2 * second->view_count; at++) {
        assert_ok(lod_view_restore(second->views[at / 2], &parts[at % 2], &error));
    }
    free(roots);
    free(selections);
}

static void step_both(story *self)
{
    self->second.camera = self->first.camera;
    viewer_step(&self->second, true);
    viewer_step(&self->first, true);
}

static bool are_same(const change_list *a, const change_list *b)
{
    bool same = a->count == b->count;
    for (size_t at = 0; same && at < a->count; at++) {
        same = lod_key_equal(a->at[at].key, b->at[at].key) && a->at[at].now == b->at[at].now;
    }
    return same;
}

static bool would_start_otherwise(story *self)
{
    change_list fresh = {0};
    viewer_look_afresh(&self->first, self->scene, LOD_EVALUATOR_FAST, &fresh);
    bool differs = !are_same(&fresh, &self->first.held);
    change_list_free(&fresh);
    return differs;
}

static void check_same(story *self)
{
    assert_same_changes(&self->second.held, &self->first.held);
    lod_changes wanted = last_step_of(&self->first);
    lod_changes got = last_step_of(&self->second);
    assert_true(got.bias == wanted.bias && got.cost == wanted.cost &&
                got.budget_state == wanted.budget_state);
}

/* Returns in how many runs a fresh view would have shown something else. */
static size_t play(world_style style, size_t count)
{
    seeds run = seeds_of(count);
    size_t telling = 0;
    for (uint64_t seed = 0; seeds_next(&run, &seed);) {
        story self;
        begin(&self, style, seed, false);
        walk(&self, 15);
        telling += self.override_count == 0 && would_start_otherwise(&self);
        take_over(&self, &self.first.held, 0);
        if (chance(&self.maker.roll, 0.5)) {
            viewer_walk(&self.first, &self.maker);
        }
        for (size_t step = 0; step < 15; step++) {
            step_both(&self);
            check_same(&self);
            pass_time(&self);
        }
        viewer_close(&self.second);
        end(&self);
    }
    return telling;
}

static void a_restored_view_goes_on_exactly(void **state)
{
    (void)state;
    world_style style = town;
    size_t telling = play(style, 60);
    style.wild = true;
    telling += play(style, 20);
    telling += play((world_style){150, 25, 1, .nesting = 0.2, .whole = true}, 20);
    telling += play((world_style){60, 40, 1, .nesting = 0.6, .uniform = true, .quiet = true}, 30);
    telling += play((world_style){800, 200, 1, .uniform = true}, 10);
    assert_true(telling > 20);
}

/* What a budget's rung selects for a root, beneath any item that the leftover paid for. */
static lod_selection base_of(viewer *self, uint32_t slot)
{
    const lod_view *view = self->views[0];
    return lod_scan_ops.recall(view->state, NULL, slot).selection;
}

static bool have_same_bases(story *self)
{
    for (uint32_t slot = 0; slot < lod_scene_slot_count(self->scene); slot++) {
        if (base_of(&self->first, slot) != base_of(&self->second, slot)) {
            return false;
        }
    }
    return true;
}

/* Counts of the runs in which a leftover was being spent. */
typedef struct tally {
    size_t runs, exact, disturbed;
} tally;

/* Bases are never reported, so they are guessed. All else must be restored: where the guesses are
 * right, the view goes on exactly. */
static void play_budgets(world_style style, size_t count, tally *total)
{
    seeds run = seeds_of(count);
    for (uint64_t seed = 0; seeds_next(&run, &seed);) {
        story self;
        begin(&self, style, seed, true);
        walk(&self, 8);
        lod_changes last = last_step_of(&self.first);
        bool is_sharing = last.budget_state != 0 && !last.over_budget;
        take_over(&self, &self.first.held, last.budget_state);
        step_both(&self);
        bool is_exact = have_same_bases(&self);
        assert_true(is_exact || is_sharing);
        assert_int_equal(last_step_of(&self.second).budget_state,
                         last_step_of(&self.first).budget_state);
        total->runs += is_sharing;
        total->exact += is_sharing && is_exact;
        total->disturbed += !are_same(&self.first.held, &self.second.held);
        for (size_t step = 0; step < 8; step++) {
            if (is_exact) {
                check_same(&self);
            }
            pass_time(&self);
            step_both(&self);
        }
        viewer_close(&self.second);
        end(&self);
    }
}

static void so_does_one_with_a_budget(void **state)
{
    (void)state;
    tally total = {0};
    play_budgets((world_style){120, 50, 1, .nesting = 0.4, .thrifty = true}, 20, &total);
    play_budgets((world_style){200, 50, 1, .uniform = true, .thrifty = true}, 40, &total);
    play_budgets((world_style){60, 30, 1, .nesting = 0.5, .uniform = true, .thrifty = true}, 80,
                 &total);
    print_message("of %zu views with a leftover, %zu were restored exactly and %zu changed\n",
                  total.runs, total.exact, total.disturbed);
    assert_true(total.exact > 5 && total.disturbed <= total.runs / 20);
}

static lod_selection any_selection(dice *roll)
{
    const lod_selection odd[] = {LOD_NONE, LOD_ALL, 1e30F, 1e-30F, (float)between(roll, 0, 5)};
    return chance(roll, 0.5) ? (float)below(roll, 5) : odd[below(roll, LOD_COUNT_OF(odd))];
}

/* viewer_step() compares the evaluators. */
static void play_nonsense(world_style style, size_t count)
{
    seeds run = seeds_of(count);
    for (uint64_t seed = 0; seeds_next(&run, &seed);) {
        story self;
        begin(&self, style, seed, true);
        dice *roll = &self.maker.roll;
        walk(&self, 2);
        change_list *held = &self.first.held;
        change_list given = {0};
        change_list_apply(&given, held, true);
        for (size_t at = 0; at < given.count; at++) {
            given.at[at].now = chance(roll, 0.7) ? any_selection(roll) : given.at[at].now;
        }
        change_scene(&self, 40);
        take_over(&self, &given, (uint16_t)below(roll, 400));
        change_scene(&self, 40);
        lod_scene_tidy(self.scene);
        for (size_t step = 0; step < 10; step++) {
            step_both(&self);
            viewer_check_snapshots(&self.second);
            pass_time(&self);
        }
        self.first.camera.cut = true;
        step_both(&self);
        assert_same_changes(&self.second.held, held);
        change_list_free(&given);
        viewer_close(&self.second);
        end(&self);
    }
}

static void evaluators_agree_on_stale_and_senseless_selections(void **state)
{
    (void)state;
    world_style style = town;
    play_nonsense(style, 30);
    style.wild = true;
    play_nonsense(style, 15);
    play_nonsense((world_style){120, 40, 1, .nesting = 0.4, .thrifty = true}, 10);
    play_nonsense((world_style){150, 15, 1, .nesting = 0.2, .whole = true}, 15);
}

static void a_cut_or_new_options_drop_what_was_given(void **state)
{
    (void)state;
    size_t telling = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        story self;
        begin(&self, town, seed, true);
        walk(&self, 10);
        telling += self.override_count == 0 && would_start_otherwise(&self);
        take_over(&self, &self.first.held, last_step_of(&self.first).budget_state);
        if (seed % 2 == 0) {
            viewer_set(&self.first, &self.options);
            viewer_set(&self.second, &self.options);
        }
        self.first.camera.cut = seed % 2 != 0;
        step_both(&self);
        check_same(&self);
        viewer_close(&self.second);
        end(&self);
    }
    assert_true(telling > 2);
}

static void bad_calls_are_refused(void **state)
{
    (void)state;
    story self;
    begin(&self, town, 0, false);
    lod_key roots[] = {lod_key_of_id(1), lod_key_of_id(2)};
    lod_selection selections[] = {0, 0};
    lod_held held = {roots, selections, 2};
    assert_int_equal(lod_view_restore(self.first.views[0], &held, &error), LOD_CONFLICT);

    lod_view *view = NULL;
    assert_ok(lod_view_open(self.scene, &self.options, LOD_EVALUATOR_FAST, &view, &error));
    size_t memory = lod_view_memory(view);
    const lod_selection bad[] = {LOD_INACTIVE, -0.5F, NAN, INFINITY};
    for (size_t at = 0; at < LOD_COUNT_OF(bad); at++) {
        selections[1] = bad[at];
        assert_int_equal(lod_view_restore(view, &held, &error), LOD_BAD_REQUEST);
        assert_string_equal(error.place, "lods[1]");
    }
    assert_int_equal(lod_view_memory(view), memory);
    lod_view_close(view);
    end(&self);
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_restored_view_goes_on_exactly, name_failed_seed),
        cmocka_unit_test_teardown(so_does_one_with_a_budget, name_failed_seed),
        cmocka_unit_test_teardown(evaluators_agree_on_stale_and_senseless_selections,
                                  name_failed_seed),
        cmocka_unit_test(a_cut_or_new_options_drop_what_was_given),
        cmocka_unit_test(bad_calls_are_refused),
    };
    if (count > 1) {
        cmocka_set_test_filter(arguments[1]);
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Whoever hears a describing view holds the scene's present state of what it reports: its owner, a
 * slow reader, and a newcomer who joins between an edit and the step that takes it in. */
#include "listener.h"
#include "session/backlog.h"
#include "unit/engine/seeds.h"
#include "unit/engine/viewer.h"

enum {
    OWNER,
    SLOW,
    NEWCOMER,
    READERS,
};

typedef struct reader {
    lod_backlog backlog;
    listener *hears;
} reader;

typedef struct play {
    world maker;
    lod_scene *scene;
    viewer plain; /* the same view, but that it does not describe */
    lod_view *view;
    reader readers[READERS];
    size_t held_moves, merges;
} play;

static void set_options(play *self)
{
    dice *roll = &self->maker.roll;
    lod_view_options options = world_options(&self->maker);
    viewer_set(&self->plain, &options);
    options.describe = true;
    options.move_every_count = chance(roll, 0.5) ? 0 : 1 + below(roll, 3);
    for (size_t at = 0; at < options.move_every_count; at++) {
        options.move_every[at] = 1 + (uint32_t)below(roll, 5);
    }
    assert_ok(lod_view_set(self->view, &options, &error));
}

static void give(play *self, reader *to, const lod_changes *changes)
{
    lod_update *update = lod_update_create(changes, self->scene, false);
    assert_true(update != NULL && lod_backlog_add(&to->backlog, update));
    lod_update_release(update);
    while (lod_backlog_can_merge(&to->backlog) && chance(&self->maker.roll, 0.8)) {
        assert_true(lod_backlog_merge(&to->backlog));
        self->merges++;
    }
}

static void read_all(play *self, reader *from)
{
    size_t part_size = (size_t)magnitude(&self->maker.roll, 100, WIRE_PART_SIZE);
    lod_backlog_seal(&from->backlog);
    for (; from->backlog.updates.count > 0; lod_backlog_drop_first(&from->backlog)) {
        const lod_update *update = from->backlog.updates.at[0];
        size_t next = 0;
        do {
            wire_buffer out = {0};
            next = wire_pack_changes(&out, &update->header, &update->list, next, part_size);
            listener_hear(from->hears, wire_buffer_bytes(&out));
            wire_buffer_free(&out);
        } while (next < wire_change_list_count(&update->list));
    }
    self->held_moves += listener_check(from->hears, self->scene, &self->plain.held,
                                       !lod_view_holds_moves(self->view));
}

static void step(play *self, bool with_camera)
{
    lod_changes changes;
    assert_ok(lod_view_step(self->view, with_camera ? &self->plain.camera : NULL,
                            self->plain.stepper, &changes, &error));
    for (size_t at = 0; at < READERS; at++) {
        give(self, &self->readers[at], &changes);
    }
    viewer_step(&self->plain, with_camera);
    for (size_t at = 0; at < READERS; at++) {
        if (at == OWNER || chance(&self->maker.roll, at == SLOW ? 0.1 : 0.5)) {
            read_all(self, &self->readers[at]);
        }
    }
}

static void edit_scene(play *self, size_t size)
{
    dice *roll = &self->maker.roll;
    if (chance(roll, 0.4)) {
        lod_edit edit = chance(roll, 0.03) ? world_purge(&self->maker, self->scene)
                        : self->maker.style.nesting > 0 && chance(roll, 0.3)
                            ? world_update(&self->maker, self->scene, size)
                            : world_edit(&self->maker, size);
        assert_ok(lod_scene_edit(self->scene, &edit, &error));
    }
    if (chance(roll, 0.6)) {
        lod_move move = world_move(&self->maker, self->scene, size);
        assert_ok(lod_scene_move(self->scene, &move, NULL, &error));
    }
    if (chance(roll, 0.2)) {
        lod_scene_tidy(self->scene);
    }
}

static void take_turn(play *self, size_t size)
{
    dice *roll = &self->maker.roll;
    lod_changes snapshot;
    edit_scene(self, size);
    if (chance(roll, 0.3)) {
        assert_ok(lod_view_snapshot(self->view, self->plain.stepper, &snapshot, &error));
        give(self, &self->readers[NEWCOMER], &snapshot);
        edit_scene(self, size);
    }
    if (chance(roll, 0.05)) {
        set_options(self);
    }
    if (chance(roll, 0.1)) {
        viewer_upset(&self->plain, &self->maker);
    }
    viewer_walk(&self->plain, &self->maker);
    step(self, true);
    if (chance(roll, 0.1)) {
        step(self, false);
        assert_false(lod_view_holds_moves(self->view));
    }
    world_forget(&self->maker);
}

static void play_seeds(world_style style, size_t seed_count, size_t turns, size_t edit_size)
{
    seeds run = seeds_of(seed_count);
    size_t held_moves = 0;
    size_t merges = 0;
    for (uint64_t seed = 0; seeds_next(&run, &seed);) {
        play self = {{style, dice_of(seed)}};
        lod_view_options options = lod_view_options_default();
        self.scene = world_scene(&self.maker);
        viewer_open(&self.plain, &self.maker, self.scene);
        assert_ok(lod_view_open(self.scene, &options, LOD_EVALUATOR_FAST, &self.view, &error));
        set_options(&self);
        for (size_t at = 0; at < READERS; at++) {
            self.readers[at].hears = listener_create();
        }
        step(&self, true);
        for (size_t turn = 0; turn < turns; turn++) {
            take_turn(&self, edit_size);
        }
        for (size_t at = 0; at < READERS; at++) {
            lod_backlog_clear(&self.readers[at].backlog);
            listener_destroy(self.readers[at].hears);
        }
        held_moves += self.held_moves;
        merges += self.merges;
        lod_view_close(self.view);
        viewer_close(&self.plain);
        lod_scene_destroy(self.scene);
    }
    assert_true(held_moves > 0 && merges > turns);
}

static void a_small_nested_world(void **state)
{
    (void)state;
    play_seeds((world_style){25, 40, 1, .nesting = 0.4}, 20, 60, 25);
    play_seeds((world_style){60, 40, 1, .nesting = 0.4, .thrifty = true}, 8, 60, 25);
}

/* Here a view looks through the scene's recent touches, and not its own roots. */
static void a_large_world(void **state)
{
    (void)state;
    play_seeds((world_style){5000, 300, 1, .uniform = true}, 2, 20, 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_small_nested_world, name_failed_seed),
        cmocka_unit_test_teardown(a_large_world, name_failed_seed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

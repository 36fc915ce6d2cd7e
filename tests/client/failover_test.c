/* The C client through restarts of its daemon:
 *
 *     failover_test ADDRESS
 *
 * It prints "do: WHAT" for tests/e2e/test_restore.py to carry out, and then waits for a line. */
#include <lod/client.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum {
    CROWD = 5000,
    VIEWS = 8,
    PATIENCE_MS = 60000,
};

static const char *address;
static lod_error error;

#define OK(call) check_ok(call, __LINE__)

static void check_ok(lod_status status, int line)
{
    if (status != LOD_OK) {
        fail_msg("line %d: %s", line, lod_error_message(&error).text);
    }
}

static void ask_for(const char *what)
{
    char line[16];
    printf("do: %s\n", what);
    assert_int_equal(fflush(stdout), 0);
    assert_non_null(fgets(line, sizeof line, stdin));
}

/* By view, and by the number in a root's path. */
typedef struct viewer {
    lod_client *client;
    lod_selection shown[VIEWS][CROWD];
    size_t snapshots[VIEWS];
    lod_quoted closed[VIEWS];
} viewer;

static void on_changes(void *context, const lod_update *update)
{
    viewer *self = context;
    assert_in_range(update->view, 1, VIEWS - 1);
    self->snapshots[update->view] += update->reset;
    for (size_t at = 0; update->reset && at < CROWD; at++) {
        self->shown[update->view][at] = LOD_INACTIVE;
    }
    for (size_t at = 0; at < update->count; at++) {
        lod_key key = update->list[at].key;
        lod_quoted path = lod_quote((lod_text){key.path, key.path_size});
        self->shown[update->view][strtoul(path.text + 1, NULL, 10)] = update->list[at].selection;
    }
}

static void on_closed(void *context, uint32_t view, lod_text reason)
{
    ((viewer *)context)->closed[view] = lod_quote(reason);
}

/* A metre apart, so that many lie within the width of hysteresis. */
static void publish(lod_client *client, const char *scene, lod_keep keep)
{
    static const float thresholds[] = {15, 35};
    static const uint64_t costs[] = {9, 3, 1};
    static char paths[CROWD][8];
    static lod_root roots[CROWD];
    lod_heuristic near = lod_heuristic_default(LOD_HEURISTIC_DISTANCE);
    near.thresholds = thresholds;
    near.threshold_count = 2;
    lod_heuristic_use use = {.in_place = &near};
    for (size_t at = 0; at < CROWD; at++) {
        roots[at] = (lod_root){
            .path = {paths[at], (size_t)snprintf(paths[at], sizeof paths[at], "/%zu", at)},
            .item_count = 3,
            .costs = costs,
            .heuristics = &use,
            .heuristic_count = 1,
            .transform = lod_transform_at((lod_vec3){(double)(at % 100), 0, 0}),
        };
    }
    lod_publication all = {&(lod_edit){.roots = roots, .root_count = CROWD}, keep};
    OK(lod_client_publish(client, scene, &all, NULL, &error));
}

static int set_up(void **state)
{
    viewer *self = *state = calloc(1, sizeof *self);
    lod_client_config config = {address, .listener = {self, on_changes, .closed = on_closed},
                                .retry_ms = PATIENCE_MS};
    OK(lod_client_connect(&config, &self->client, &error));
    publish(self->client, "crowd", LOD_KEEP_DISK);
    return 0;
}

static int tear_down(void **state)
{
    lod_client_close(((viewer *)*state)->client);
    free(*state);
    return 0;
}

static uint32_t open_view(viewer *self, const char *scene, const char *name, uint64_t budget)
{
    lod_view_options options = lod_view_options_default();
    lod_opened opened;
    OK(lod_client_open_view(self->client, scene, &(lod_view_request){.name = name}, &opened,
                            &error));
    options.hysteresis.distance = 4;
    options.sparse = true;
    options.has_budget = budget > 0;
    options.budget = budget;
    OK(lod_client_set_view(self->client, opened.view, &options, false, &error));
    return opened.view;
}

static lod_status look(viewer *self, uint32_t view, double x, bool cut)
{
    lod_eye eye = lod_eye_at((lod_vec3){x, 0, 0});
    lod_camera camera = lod_camera_of(&eye);
    camera.cut = cut;
    return lod_client_camera(self->client, view, &camera, NULL, &error);
}

static void a_still_camera_sees_nothing(void **state)
{
    viewer *self = *state;
    static lod_selection before[VIEWS][CROWD];
    publish(self->client, "brief", LOD_KEEP_MEMORY);
    uint32_t closed = open_view(self, "crowd", NULL, 0);
    uint32_t brief = open_view(self, "brief", NULL, 0);
    uint32_t views[] = {open_view(self, "crowd", "player", 0),
                        open_view(self, "crowd", NULL, 11250), 0};
    OK(lod_client_close_view(self->client, closed, &error));
    lod_override overrides[] = {{lod_text_of("/7"), LOD_OVERRIDE_ALL_LOD},
                                {lod_text_of("/8"), LOD_OVERRIDE_ALL_LOD},
                                {lod_text_of("/8"), .remove = true}};
    OK(lod_client_override(self->client, views[0], overrides, 2, &error));
    OK(lod_client_override(self->client, views[0], overrides + 2, 1, &error));
    lod_opened watch;
    OK(lod_client_watch(self->client, "player", &watch, &error));
    views[2] = watch.view;
    for (size_t at = 0; at < 4; at++) {
        OK(look(self, views[at % 2], at < 2 ? 40 : 46, false));
    }
    memcpy(before, self->shown, sizeof before);

    static const char *const troubles[] = {"nothing", "restart", "kill"};
    for (size_t round = 0; round < 3; round++) {
        ask_for(troubles[round]);
        assert_true((lod_client_ping(self->client, &error) == LOD_OK) == (round == 0));
        memset(self->snapshots, 0, sizeof self->snapshots);
        OK(lod_client_reconnect(self->client, &error));
        for (size_t at = 0; at < 3; at++) {
            while (self->snapshots[views[at]] == 0) {
                OK(lod_client_poll(self->client, PATIENCE_MS, &error));
            }
            assert_memory_equal(self->shown[views[at]], before[views[at]], sizeof before[0]);
        }
        assert_string_equal(self->closed[brief].text, round == 0 ? "" : "dropped");
    }
    assert_int_equal(look(self, brief, 0, false), LOD_NOT_FOUND);
    for (size_t at = 0; at < 2; at++) {
        OK(look(self, views[at], 46, true));
        assert_memory_not_equal(self->shown[views[at]], before[views[at]], sizeof before[0]);
    }
}

static void an_edit_that_is_cut_off_applies_once(void **state)
{
    viewer *self = *state;
    uint32_t view = open_view(self, "crowd", NULL, 0);
    lod_receipt first;
    lod_receipt second;
    lod_key keys[] = {lod_key_of_path(lod_text_of("/0")), lod_key_of_path(lod_text_of("/1"))};
    lod_edit edit = {.remove = keys, .remove_count = 1};
    OK(lod_client_register(self->client, "crowd", &edit, LOD_KEEP_DEFAULT, &first, &error));

    ask_for("lose an answer");
    edit = (lod_edit){.remove = keys + 1, .remove_count = 1, .if_revision = &first.revision};
    OK(lod_client_register(self->client, "crowd", &edit, LOD_KEEP_DEFAULT, &second, &error));
    assert_true(second.revision == first.revision + 1 && second.root_count == CROWD - 2);
    OK(look(self, view, 0, false));
    assert_true(self->shown[view][1] == LOD_INACTIVE && self->shown[view][2] == 0);

    /* Its owner must learn that a root has gone. */
    lod_root mine = {.path = lod_text_of("/0"), .transform = lod_transform_at((lod_vec3){0})};
    edit = (lod_edit){.roots = &mine, .root_count = 1, .owner = 1};
    OK(lod_client_register(self->client, "crowd", &edit, LOD_KEEP_DEFAULT, NULL, &error));
    ask_for("kill");
    assert_int_equal(lod_client_drop(self->client, "crowd", &error), LOD_UNAVAILABLE);
    OK(lod_client_reconnect(self->client, &error));
    OK(lod_client_drop(self->client, "crowd", &error));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_still_camera_sees_nothing, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_edit_that_is_cut_off_applies_once, set_up, tear_down),
    };
    if (argc != 2) {
        (void)fputs("usage: failover_test ADDRESS\n", stderr);
        return 2;
    }
    address = argv[1];
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The shared library, through its public header, against a daemon that it may change:
 *
 *     client_test ADDRESS [CA_FILE]      with any token in $TEST_TOKEN */
#include <lod/mirror.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum {
    CROWD = 20000,
};

static lod_client_config daemon_config;
static lod_error error;

#define OK(call) check_ok(call, __LINE__)

static void check_ok(lod_status status, int line)
{
    if (status != LOD_OK) {
        fail_msg("line %d: %s", line, lod_error_message(&error).text);
    }
}

static void assert_text(lod_text text, const char *expected)
{
    assert_true(lod_text_equal(text, lod_text_of(expected)));
}

/* A client, and what it has heard. Roots are named /0, /1 and so on. */
typedef struct viewer {
    lod_client *client;
    lod_selection shown[CROWD];
    lod_update last; /* without its list */
    size_t updates, edits, removals;
    lod_quoted closed, view_meta, followed_meta;
    lod_status reentry;
    lod_mirror *mirror;
    size_t events[LOD_ROOT_REMOVED + 1]; /* in the last update */
} viewer;

static void on_changes(void *context, const lod_update *update)
{
    viewer *self = context;
    self->updates++;
    self->last = *update;
    self->view_meta = lod_quote(update->meta);
    for (size_t i = 0; i < update->count; i++) {
        lod_key key = update->list[i].key;
        lod_quoted path = lod_quote((lod_text){key.path, key.path_size});
        self->shown[strtoul(path.text + 1, NULL, 10)] = update->list[i].selection;
    }
    const lod_root_news *news = NULL;
    size_t count = 0;
    OK(lod_mirror_apply(self->mirror, update, &news, &count, &error));
    memset(self->events, 0, sizeof self->events);
    for (size_t i = 0; i < count; i++) {
        self->events[news[i].event]++;
    }
    lod_error ignored;
    self->reentry = lod_client_ping(self->client, &ignored);
}

static void on_edited(void *context, const lod_edited *edited)
{
    viewer *self = context;
    self->edits += edited->root_count;
    self->removals += edited->removed_count;
    self->followed_meta = lod_quote(edited->meta);
}

static void on_closed(void *context, uint32_t view, lod_text reason)
{
    (void)view;
    ((viewer *)context)->closed = lod_quote(reason);
}

static viewer *join(void)
{
    viewer *self = calloc(1, sizeof *self);
    self->mirror = lod_mirror_create();
    lod_client_config config = daemon_config;
    config.listener = (lod_client_listener){self, on_changes, on_edited, on_closed};
    OK(lod_client_connect(&config, &self->client, &error));
    return self;
}

static void leave(viewer *self)
{
    lod_client_close(self->client);
    lod_mirror_destroy(self->mirror);
    free(self);
}

/* Roots at the origin, which show item 0 within 10 units, 1 within 20, and 2 beyond. */
static lod_edit heap_of(size_t count)
{
    static const float thresholds[] = {10, 20};
    static const uint64_t costs[] = {100, 10, 1};
    static const lod_heuristic_use use = {{"near", 4}, NULL};
    static const lod_text meta = {"\x81\xa1k\x07", 4};
    static lod_heuristic near;
    static const lod_named_heuristic named = {{"near", 4}, &near};
    static char paths[CROWD][8];
    static lod_root roots[CROWD];

    near = lod_heuristic_default(LOD_HEURISTIC_DISTANCE);
    near.thresholds = thresholds;
    near.threshold_count = 2;
    for (unsigned i = 0; i < count && i < CROWD; i++) {
        (void)snprintf(paths[i], sizeof paths[i], "/%u", i);
        roots[i] = (lod_root){.path = lod_text_of(paths[i]),
                              .item_count = 3,
                              .costs = costs,
                              .heuristics = &use,
                              .heuristic_count = 1,
                              .transform = lod_transform_at((lod_vec3){0})};
    }
    return (lod_edit){.heuristics = &named,
                      .heuristic_count = 1,
                      .roots = roots,
                      .root_count = count,
                      .meta = &meta};
}

static void publish(viewer *self, size_t count)
{
    lod_edit scene = heap_of(count);
    lod_receipt receipt;
    OK(lod_client_publish(self->client, "s", &(lod_publication){&scene, LOD_KEEP_MEMORY}, &receipt,
                          &error));
    assert_int_equal(receipt.root_count, count);
}

static uint32_t open_view(viewer *self, const lod_view_request *request)
{
    lod_opened opened;
    OK(lod_client_open_view(self->client, "s", request, &opened, &error));
    return opened.view;
}

static lod_selection look(viewer *self, uint32_t view, double x)
{
    lod_eye eye = lod_eye_at((lod_vec3){x, 0, 0});
    lod_camera camera = lod_camera_of(&eye);
    OK(lod_client_camera(self->client, view, &camera, NULL, &error));
    return self->shown[0];
}

static int set_up(void **state)
{
    *state = join();
    publish(*state, 2);
    return 0;
}

static int tear_down(void **state)
{
    lod_client_drop(((viewer *)*state)->client, "s", &error);
    leave(*state);
    return 0;
}

static void steers_a_view(void **state)
{
    viewer *self = *state;
    uint32_t view = open_view(self, NULL);
    assert_true(look(self, view, 15) == 1 && self->last.reset && !self->last.has_seq);
    assert_int_equal(self->reentry, LOD_CONFLICT);

    lod_explanation why;
    OK(lod_client_explain(self->client, view, lod_key_of_path(lod_text_of("/0")), &why, &error));
    assert_true(why.reason == LOD_REASON_HEURISTIC && why.metric == 15 &&
                why.heuristic->thresholds[1] == 20);

    lod_view_options options = lod_view_options_default();
    options.report_cost = true;
    OK(lod_client_set_view(self->client, view, &options, true, &error));
    assert_true(look(self, view, 15) == 1 && self->last.has_cost && !self->last.has_budget);
    assert_true(self->last.cost > 2);

    options.has_budget = true;
    options.budget = 2;
    OK(lod_client_set_view(self->client, view, &options, true, &error));
    assert_true(look(self, view, 15) == 2 && self->last.has_budget && self->last.cost == 2);
    assert_true(self->last.bias < 1 && !self->last.over_budget);

    OK(lod_client_override(self->client, view, &(lod_override){{"/", 1}, LOD_OVERRIDE_ALL_LOD}, 1,
                           &error));
    assert_true(look(self, view, 15) == LOD_ALL && self->last.over_budget);
    OK(lod_client_close_view(self->client, view, &error));
    assert_int_equal(lod_client_close_view(self->client, view, &error), LOD_NOT_FOUND);
}

static void edits_and_follows_a_scene(void **state)
{
    viewer *self = *state;
    lod_receipt receipt;
    OK(lod_client_follow(self->client, "s", true, &receipt, &error));
    uint64_t revision = receipt.revision;

    lod_key keys[] = {lod_key_of_path(lod_text_of("/1")), lod_key_of_id(9)};
    lod_transform places[] = {{{{2, 0, 0}, {0, 3, 0}, {0, 0, 4}}, {5, 6, 7}},
                              lod_transform_at((lod_vec3){0})};
    OK(lod_client_move(self->client, "s", &(lod_move){keys, NULL, places, 2}, &receipt, &error));
    assert_true(receipt.revision > revision && receipt.missing_count == 1 &&
                receipt.missing[0].id == 9);

    lod_page page;
    OK(lod_client_get_roots(self->client, "s", keys, 2, &page, &error));
    assert_int_equal(page.content.root_count, 1);
    assert_memory_equal(&page.content.roots[0].transform, &places[0], sizeof places[0]);
    /* A result may be the next call's argument. */
    OK(lod_client_register(self->client, "copy", &page.content, LOD_KEEP_CONNECTION, &receipt,
                           &error));
    assert_int_equal(receipt.root_count, 1);

    OK(lod_client_register(self->client, "s", &(lod_edit){keys, 1}, LOD_KEEP_DEFAULT, NULL,
                           &error));
    OK(lod_client_ping(self->client, &error));
    assert_true(self->edits == 1 && self->removals == 1);
    OK(lod_client_unfollow(self->client, "s", &error));
    lod_edit again = heap_of(2);
    OK(lod_client_register(self->client, "s", &again, LOD_KEEP_DEFAULT, NULL, &error));
    OK(lod_client_ping(self->client, &error));
    assert_int_equal(self->edits, 1);
    OK(lod_client_drop(self->client, "copy", &error));
}

static void sends_a_custom_heuristic_by_its_fields(void **state)
{
    viewer *self = *state;
    const lod_field fields[] = {{{"gain", 4}, (const double[]){1, 2}, 2},
                                {{"kind", 4}, .text = {"x", 1}}};
    lod_heuristic fog = lod_heuristic_default(LOD_HEURISTIC_OTHER);
    fog.type_name = lod_text_of("fog");
    fog.fields = fields;
    fog.field_count = 2;
    lod_edit edit = {.heuristics = &(lod_named_heuristic){{"fog", 3}, &fog}, .heuristic_count = 1};
    lod_page page;
    OK(lod_client_register(self->client, "fog", &edit, LOD_KEEP_CONNECTION, NULL, &error));
    OK(lod_client_get(self->client, "fog", 0, 0, &page, &error));
    const lod_heuristic *read = page.content.heuristics[0].heuristic;
    assert_true(!page.has_more && read->field_count == 2 && read->fields[0].numbers[1] == 2);
    assert_text(read->fields[1].text, "x");
    OK(lod_client_drop(self->client, "fog", &error));
}

static void evaluates_several_eyes_with_a_bias(void **state)
{
    viewer *self = *state;
    const lod_eye eyes[] = {lod_eye_at((lod_vec3){99, 0, 0}), lod_eye_at((lod_vec3){30, 0, 0})};
    lod_update result;
    OK(lod_client_evaluate(self->client, "s", &(lod_camera){eyes, 2, .bias = 2}, NULL, &result,
                           &error));
    assert_true(result.count == 2 && result.list[0].selection == 1 && self->updates == 0);
}

static void watches_and_resumes(void **state)
{
    viewer *watcher = *state;
    viewer *owner = join();
    lod_view_options options = lod_view_options_default();
    options.hysteresis.distance = 3;
    lod_opened opened;
    OK(lod_client_open_view(owner->client, "s", &(lod_view_request){&options, false, "me"}, &opened,
                            &error));
    assert_text(opened.meta, "\x81\xa1k\x07");
    lod_quoted secret = lod_quote(opened.resume);
    assert_true(look(owner, opened.view, 9) == 0 && look(owner, opened.view, 12) == 0);
    leave(owner);

    owner = join();
    OK(lod_client_resume(owner->client, lod_text_of(secret.text), &opened, &error));
    assert_true(look(owner, opened.view, 12) == 0 && owner->last.reset);
    uint32_t view = opened.view;

    OK(lod_client_watch(watcher->client, "me", &opened, &error));
    assert_text(opened.scene, "s");
    assert_true(look(owner, view, 50) == 2);
    while (watcher->shown[0] != 2) {
        OK(lod_client_poll(watcher->client, -1, &error));
    }
    OK(lod_client_drop(owner->client, "s", &error));
    OK(lod_client_ping(watcher->client, &error));
    assert_string_equal(watcher->closed.text, "dropped");
    leave(owner);
}

static void joins_the_parts_of_a_long_list(void **state)
{
    viewer *self = *state;
    publish(self, CROWD);
    look(self, open_view(self, NULL), 15);
    assert_true(self->updates == 1 && self->last.reset && self->last.count == CROWD);
    for (size_t i = 0; i < CROWD; i++) {
        assert_true(self->shown[i] == 1);
    }
}

static void hears_of_new_meta(void **state)
{
    viewer *self = *state;
    uint32_t view = open_view(self, NULL);
    OK(lod_client_follow(self->client, "s", false, NULL, &error));
    look(self, view, 0);
    assert_string_equal(self->view_meta.text, "");

    static const char meta[] = "\x81\xa1k\xa1v";
    lod_edit scene = heap_of(CROWD); /* whose snapshot comes in parts */
    scene.meta = &(lod_text){meta, sizeof meta - 1};
    OK(lod_client_publish(self->client, "s", &(lod_publication){&scene}, NULL, &error));
    OK(lod_client_ping(self->client, &error));
    assert_string_equal(self->view_meta.text, meta);
    assert_string_equal(self->followed_meta.text, meta);
}

/* More goes each way than the sockets hold. */
static void streams_cameras_without_waiting(void **state)
{
    viewer *self = *state;
    publish(self, 500);
    uint32_t view = open_view(self, NULL);
    static lod_eye eyes[200];
    for (uint64_t seq = 0; seq <= 400; seq++) {
        for (size_t i = 0; i < 200; i++) {
            eyes[i] = lod_eye_at((lod_vec3){seq % 2 == 0 ? 15 : 50, 0, 0});
        }
        OK(lod_client_send_camera(self->client, view, &(lod_camera){eyes, 200, .bias = 1}, &seq,
                                  &error));
    }
    OK(lod_client_ping(self->client, &error));
    assert_true(self->shown[0] == 1 && self->shown[499] == 1 && self->last.has_seq);
}

static void waits_for_a_move_that_another_client_sends(void **state)
{
    viewer *self = *state;
    viewer *mover = join();
    lod_receipt receipt;
    OK(lod_client_follow(self->client, "s", false, &receipt, &error));
    lod_eye eye = lod_eye_at((lod_vec3){0});
    lod_camera camera = lod_camera_of(&eye);
    camera.after = receipt.revision + 1;
    OK(lod_client_send_camera(self->client, open_view(self, NULL), &camera, NULL, &error));

    lod_move move = {&(lod_key){"/0", 2}, &(lod_vec3){15, 0, 0}, NULL, 1};
    OK(lod_client_send_move(mover->client, "s", &move, &error));
    OK(lod_client_ping(self->client, &error));
    assert_true(self->updates == 1 && self->shown[0] == 1 && self->last.revision == camera.after);

    OK(lod_client_send_move(mover->client, "absent", &move, &error));
    assert_int_equal(lod_client_ping(mover->client, &error), LOD_NOT_FOUND);
    leave(mover);
}

static void owns_and_updates_roots(void **state)
{
    viewer *self = *state;
    viewer *owner = join();
    lod_receipt receipt;
    OK(lod_client_follow(self->client, "s", false, &receipt, &error));
    uint64_t revision = receipt.revision;
    lod_root own = {lod_text_of("/2"), .item_count = 1,
                    .transform = lod_transform_at((lod_vec3){0})};
    lod_patch patch = {{"/0", 2}, &(lod_vec3){15, 0, 0}, .levels = &own, .fields = LOD_PATCH_COSTS};
    lod_edit edit = {.roots = &own,
                     .root_count = 1,
                     .remove_below = &(lod_text){"/1", 2},
                     .remove_below_count = 1,
                     .update = &patch,
                     .update_count = 1,
                     .owner = 1,
                     .if_revision = &revision};
    OK(lod_client_register(owner->client, "s", &edit, LOD_KEEP_DEFAULT, NULL, &error));
    assert_int_equal(lod_client_register(owner->client, "s", &edit, LOD_KEEP_DEFAULT, NULL, &error),
                     LOD_CONFLICT);
    leave(owner);
    while (self->removals < 2) {
        OK(lod_client_poll(self->client, -1, &error));
    }
    lod_page page;
    OK(lod_client_get(self->client, "s", 0, 0, &page, &error));
    const lod_root *left = page.content.roots;
    assert_true(page.content.root_count == 1 && left->transform.translation.x == 15);
    assert_true(left->item_count == 3 && left->costs == NULL);
}

static void a_refusal_leaves_the_connection_standing(void **state)
{
    viewer *self = *state;
    lod_eye eye = lod_eye_at((lod_vec3){0});
    lod_camera camera = lod_camera_of(&eye);
    camera.bias = -1;
    OK(lod_client_send_camera(self->client, open_view(self, NULL), &camera, NULL, &error));
    assert_int_equal(lod_client_ping(self->client, &error), LOD_BAD_REQUEST);
    assert_string_equal(error.place, "bias");

    lod_edit broken = {.meta = &(lod_text){"\x82\x01", 2}};
    assert_int_equal(
        lod_client_register(self->client, "s", &broken, LOD_KEEP_DEFAULT, NULL, &error),
        LOD_BAD_REQUEST);
    static char long_path[17 << 20];
    lod_edit huge = {&(lod_key){long_path, sizeof long_path, 0}, 1};
    assert_int_equal(lod_client_register(self->client, "s", &huge, LOD_KEEP_DEFAULT, NULL, &error),
                     LOD_LIMIT);
    OK(lod_client_ping(self->client, &error));
    assert_true(lod_client_is_connected(self->client));
}

static void a_failed_publication_leaves_nothing(void **state)
{
    viewer *self = *state;
    lod_edit scene = heap_of(3000);
    ((lod_root *)scene.roots)[2500].path = lod_text_of("no slash");
    assert_int_equal(
        lod_client_publish(self->client, "s", &(lod_publication){&scene}, NULL, &error),
        LOD_BAD_REQUEST);
    assert_string_equal(error.place, "roots[2500].path");

    const lod_scene_info *scenes = NULL;
    size_t count = 0;
    OK(lod_client_list(self->client, &scenes, &count, &error));
    assert_true(count == 1 && scenes[0].root_count == 2);
    assert_text(scenes[0].keep, "memory");
}

static void mirrors_a_describing_view(void **state)
{
    viewer *self = *state;
    publish(self, CROWD);
    lod_view_options options = lod_view_options_default();
    options.describe = true;
    lod_opened opened;
    lod_eye eye = lod_eye_at((lod_vec3){15, 0, 0});
    lod_camera camera = lod_camera_of(&eye);
    OK(lod_client_open_view(self->client, "s", &(lod_view_request){&options, true}, &opened,
                            &error));
    OK(lod_client_camera(self->client, opened.view, &camera, NULL, &error));
    assert_int_equal(self->events[LOD_ROOT_ADDED], CROWD);

    lod_key keys[] = {lod_key_of_path(lod_text_of("/1")), lod_key_of_path(lod_text_of("/2"))};
    lod_edit edit = heap_of(1);
    lod_root first = edit.roots[0];
    first.default_index = 1;
    edit = (lod_edit){.remove = &keys[1], .remove_count = 1, .roots = &first, .root_count = 1};
    OK(lod_client_register(self->client, "s", &edit, LOD_KEEP_DEFAULT, NULL, &error));
    OK(lod_client_move(self->client, "s",
                       &(lod_move){keys, &(lod_vec3){6378137.001, 0, 0}, NULL, 1}, NULL, &error));
    OK(lod_client_camera(self->client, opened.view, &camera, NULL, &error));
    assert_memory_equal(self->events, ((size_t[]){0, 1, 1, 1}), sizeof self->events);

    lod_root root;
    lod_selection selection;
    lod_heuristic heuristic;
    OK(lod_mirror_find(self->mirror, keys[0], &root, &selection, &error));
    assert_true(root.transform.translation.x == 6378137.001 && root.costs[1] == 10 &&
                selection == 2);
    OK(lod_mirror_find_heuristic(self->mirror, lod_text_of("near"), &heuristic, &error));
    assert_int_equal(heuristic.threshold_count, 2);
    assert_int_equal(lod_mirror_find(self->mirror, keys[1], &root, &selection, &error),
                     LOD_NOT_FOUND);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(steers_a_view, set_up, tear_down),
        cmocka_unit_test_setup_teardown(edits_and_follows_a_scene, set_up, tear_down),
        cmocka_unit_test_setup_teardown(sends_a_custom_heuristic_by_its_fields, set_up, tear_down),
        cmocka_unit_test_setup_teardown(evaluates_several_eyes_with_a_bias, set_up, tear_down),
        cmocka_unit_test_setup_teardown(watches_and_resumes, set_up, tear_down),
        cmocka_unit_test_setup_teardown(joins_the_parts_of_a_long_list, set_up, tear_down),
        cmocka_unit_test_setup_teardown(mirrors_a_describing_view, set_up, tear_down),
        cmocka_unit_test_setup_teardown(hears_of_new_meta, set_up, tear_down),
        cmocka_unit_test_setup_teardown(streams_cameras_without_waiting, set_up, tear_down),
        cmocka_unit_test_setup_teardown(waits_for_a_move_that_another_client_sends, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(owns_and_updates_roots, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_refusal_leaves_the_connection_standing, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_failed_publication_leaves_nothing, set_up, tear_down),
    };
    if (argc < 2) {
        (void)fputs("usage: client_test ADDRESS [CA_FILE]\n", stderr);
        return 2;
    }
    daemon_config = (lod_client_config){argv[1], getenv("TEST_TOKEN"), argv[2]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

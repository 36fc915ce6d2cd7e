/* What a budget's rung leaves goes to the roots that most need detail. */
#include "fixture.h"
#include "support/random.h"

#include <math.h>

enum {
    AVATARS = 30,
    ALLOWED = 20,
};

static lod_vec3 places[AVATARS];
static bool is_shown[AVATARS];
static size_t flips[AVATARS];

static void set_budget(uint64_t budget)
{
    lod_view_options options = lod_view_options_default();
    options.has_budget = true;
    options.budget = budget;
    assert_ok(lod_view_set(view, &options, &error));
}

/* It costs `cost` within 60 of the eye, and nothing beyond. */
static void put_avatar(uint32_t id, lod_vec3 place, uint64_t cost)
{
    lod_heuristic heuristic = near_heuristic();
    heuristic.thresholds = (float[]){60};
    heuristic.threshold_count = 1;
    char path[16];
    (void)snprintf(path, sizeof path, "/P%02u", id);
    lod_root root = root_at(path, 0);
    root.has_id = true;
    root.id = id;
    root.item_count = 2;
    root.costs = (uint64_t[]){cost, 0};
    root.heuristics = &(lod_heuristic_use){.in_place = &heuristic};
    root.transform = lod_transform_at(places[id] = place);
    assert_ok(put_root(root));
}

/* Returns a bit for each avatar that is shown. */
static uint32_t look_at_avatars(lod_vec3 position, bool cut)
{
    lod_eye eye = lod_eye_at(position);
    look_with(&(lod_camera){&eye, 1, .bias = 1, .cut = cut});
    if (changes.reset) {
        memset(is_shown, 0, sizeof is_shown);
    }
    for (size_t at = 0; at < changes.count; at++) {
        is_shown[changes.list[at].key.id] = changes.list[at].now == 0;
        flips[changes.list[at].key.id]++;
    }
    uint32_t shown = 0;
    for (size_t id = 0; id < AVATARS; id++) {
        shown |= (uint32_t)is_shown[id] << id;
    }
    assert_true(changes.cost <= lod_view_get_options(view)->budget && !changes.over_budget);
    return shown;
}

TEST(the_nearest_of_a_crowd_are_shown)
{
    for (uint32_t id = 0; id < AVATARS; id++) {
        put_avatar(id, (lod_vec3){10.3 - 0.01 * id, 0, 0}, 1);
    }
    set_budget(ALLOWED);
    assert_int_equal(look_at_avatars((lod_vec3){0}, false), 0x3FFFFC00);
    assert_int_equal(changes.cost, ALLOWED);

    lod_explanation why;
    assert_ok(lod_view_explain(view, (lod_key){.id = 10}, &why, &error));
    assert_true(why.selection == 0 && why.from_leftover && why.metric > 60);
    assert_ok(lod_view_explain(view, (lod_key){.id = 9}, &why, &error));
    assert_true(why.selection == 1 && !why.from_leftover);

    assert_ok(remove_root("/P20"));
    assert_string_equal(look_with(NULL), "#9=0 #20=nil");
    assert_ok(move_root("/P00", 9));
    assert_string_equal(look_with(NULL), "#0=0 #9=1");

    lod_view_options options = lod_view_options_default();
    assert_ok(lod_view_set(view, &options, &error));
    look_with(NULL);
    assert_int_equal(changes.count, AVATARS - 1 - ALLOWED);
}

TEST(ties_go_by_path)
{
    for (uint32_t at = 0; at < AVATARS; at++) {
        put_avatar(at * 7 % AVATARS, (lod_vec3){10, 0, 0}, 1);
    }
    set_budget(ALLOWED);
    assert_int_equal(look_at_avatars((lod_vec3){0}, false), (1 << ALLOWED) - 1);
}

TEST(a_root_that_is_too_dear_is_passed_over)
{
    put_avatar(0, (lod_vec3){10, 0, 0}, 3);
    put_avatar(1, (lod_vec3){10.1, 0, 0}, 3);
    put_avatar(2, (lod_vec3){10.2, 0, 0}, 1);
    set_budget(5);
    assert_int_equal(look_at_avatars((lod_vec3){0}, false), 1 | 4);
}

/* The radii cross a rung's threshold, where the rung itself shows a part of the ring. */
TEST(a_jittering_eye_in_a_ring_changes_each_root_at_most_once)
{
    dice roll = dice_of(1);
    for (size_t ring = 0; ring < 40; ring++) {
        double radius = 10 + 0.1 * (double)ring;
        for (uint32_t id = 0; id < AVATARS; id++) {
            double angle = 2 * M_PI * id / AVATARS;
            put_avatar(id, (lod_vec3){radius * cos(angle), 0, radius * sin(angle)}, 1);
        }
        set_budget(ALLOWED);
        look_at_avatars((lod_vec3){0}, true);
        memset(flips, 0, sizeof flips);
        for (size_t step = 0; step < 100; step++) {
            look_at_avatars((lod_vec3){between(&roll, -0.2, 0.2), 0, between(&roll, -0.2, 0.2)},
                            false);
            assert_int_equal(changes.cost, ALLOWED);
        }
        for (size_t id = 0; id < AVATARS; id++) {
            assert_in_range(flips[id], 0, 1);
        }
    }
}

TEST(a_walk_past_a_row_shows_each_root_once)
{
    dice roll = dice_of(1);
    for (uint32_t id = 0; id < AVATARS; id++) {
        put_avatar(id, (lod_vec3){id, 0, 10}, 1);
    }
    set_budget(ALLOWED);
    look_at_avatars((lod_vec3){-10, 0, 0}, false);
    memset(flips, 0, sizeof flips);
    for (size_t step = 0; step < 1000; step++) {
        lod_vec3 eye = {-10 + 0.05 * (double)step + between(&roll, -0.2, 0.2), 0, 0};
        look_at_avatars(eye, false);
        assert_int_equal(changes.cost, ALLOWED);
        double farthest_shown = 0;
        double nearest_hidden = INFINITY;
        for (size_t id = 0; id < AVATARS; id++) {
            double distance = hypot(places[id].x - eye.x, places[id].z);
            farthest_shown = is_shown[id] ? fmax(farthest_shown, distance) : farthest_shown;
            nearest_hidden = is_shown[id] ? nearest_hidden : fmin(nearest_hidden, distance);
        }
        assert_true(farthest_shown * 0.9 < nearest_hidden);
    }
    for (size_t id = 0; id < AVATARS; id++) {
        assert_int_equal(flips[id], id < AVATARS - ALLOWED || id >= ALLOWED);
    }
}

TEST(need_is_in_each_heuristics_own_terms)
{
    lod_heuristic by_size = lod_heuristic_default(LOD_HEURISTIC_SCREEN_SIZE);
    by_size.thresholds = (float[]){0.001F};
    by_size.threshold_count = 1;
    by_size.vanish = true;
    const char *paths[] = {"/Small", "/Large", "/Middle"};
    const double halves[] = {1, 1.04, 1.02};
    for (size_t at = 0; at < 3; at++) {
        double half = halves[at];
        by_size.extent = (lod_extent){{-half, -half, -half}, {half, half, half}};
        lod_root root = root_at(paths[at], 0);
        root.costs = (uint64_t[]){1, 0, 0, 0};
        root.heuristics = &(lod_heuristic_use){.in_place = &by_size};
        assert_ok(put_root(root));
    }
    set_budget(2);
    lod_eye eye = lod_eye_at((lod_vec3){0, 0, 20});
    assert_ok(lod_lens_from_fov(60, 1, 0.1, 500, &eye.lens, &error));
    assert_string_equal(look_with(&(lod_camera){&eye, 1, .bias = 1}),
                        "/Large=0 /Small=none /Middle=0");
}

TEST(an_items_price_includes_the_roots_inside_it)
{
    const char *parents[] = {"/P", "/Q"};
    const char *children[] = {"/P/a/Fine", "/P/b/Coarse", "/Q/a/Fine", "/Q/b/Coarse"};
    for (size_t at = 0; at < 2; at++) {
        assert_ok(put_root(root_at(parents[at], 9 + 0.1 * (double)at)));
    }
    for (size_t at = 0; at < 4; at++) {
        lod_root child = root_at(children[at], 9);
        child.costs = at % 2 == 0 ? (uint64_t[]){50, 40, 0, 0} : (uint64_t[]){10, 10, 10, 10};
        assert_ok(put_root(child));
    }
    set_budget(59);
    assert_string_equal(look_from(0), "/P=0 /Q=1 /P/a/Fine=1 /Q/b/Coarse=1");
    assert_int_equal(changes.cost, 50);
    set_budget(60);
    assert_string_equal(look_from(0), "/P/a/Fine=0");
    assert_int_equal(changes.cost, 60);
}

/* Thousands of roots compete, and measuring each of them once would pass the limit. */
TEST(a_step_looks_only_at_the_roots_near_the_cutoff)
{
    enum {
        COUNT = 40000
    };
    static lod_root roots[COUNT];
    static char paths[COUNT][8];
    static const uint64_t costs[] = {1, 0, 0, 0};
    for (size_t at = 0; at < COUNT; at++) {
        (void)snprintf(paths[at], sizeof paths[at], "/%zu", at);
        roots[at] = root_at(paths[at], 10.0 * (double)at / COUNT);
        roots[at].costs = costs;
    }
    assert_ok(lod_scene_edit(scene, &(lod_edit){.roots = roots, .root_count = COUNT}, &error));
    set_budget(COUNT * 9 / 10);
    lod_eye eye = lod_eye_at((lod_vec3){-0.01, 0, 0});
    lod_camera camera = lod_camera_of(&eye);
    for (size_t step = 0; step < 20; step++) {
        lod_view_set_step_limit(view, step < 5 ? UINT64_MAX : 250000);
        eye.position.x -= 1e-3;
        assert_ok(lod_view_step(view, &camera, stepper, &changes, &error));
        assert_int_equal(changes.cost, COUNT * 9 / 10);
    }
}

/* The eye walks and turns, and the view changes just as one does in which no claim sleeps. */
static void walk_beside_the_scan(uint64_t budget)
{
    set_budget(budget);
    lod_view *scan = NULL;
    assert_ok(
        lod_view_open(scene, lod_view_get_options(view), LOD_EVALUATOR_REFERENCE, &scan, &error));
    lod_eye eye = lod_eye_at((lod_vec3){0});
    lod_camera camera = lod_camera_of(&eye);
    assert_ok(lod_lens_from_fov(100, 1.5, 0.1, 500, &eye.lens, &error));
    change_list got = {0};
    change_list wanted = {0};
    size_t lowered = 0;
    for (size_t step = 0; step < 400; step++) {
        double angle = 0.02 * (double)step;
        eye.position = (lod_vec3){10 * cos(angle), 0, 10 * sin(angle)};
        eye.rotation = (lod_quaternion){0, sin(angle / 8), 0, cos(angle / 8)};
        assert_ok(lod_view_step(scan, &camera, stepper, &changes, &error));
        change_list_set(&wanted, &changes);
        assert_ok(lod_view_step(view, &camera, stepper, &changes, &error));
        change_list_set(&got, &changes);
        assert_same_changes(&got, &wanted);
        lowered += changes.bias < 1 && !changes.over_budget;
    }
    assert_true(lowered > 300);
    change_list_free(&got);
    change_list_free(&wanted);
    lod_view_close(scan);
}

static void put_costly(const char *path, lod_vec3 place)
{
    lod_root root = root_at(path, 0);
    root.costs = (uint64_t[]){9, 4, 1, 0};
    root.transform = lod_transform_at(place);
    assert_ok(put_root(root));
}

TEST(spheres_wake_in_time)
{
    lod_heuristic sphere = lod_heuristic_default(LOD_HEURISTIC_SCREEN_SIZE);
    sphere.projection = LOD_PROJECTED_SPHERE;
    sphere.extent = (lod_extent){{-1, -1, -1}, {1, 1, 1}};
    sphere.thresholds = (float[]){0.01F, 0.003F, 0.001F};
    sphere.threshold_count = 3;
    assert_ok(put_heuristic("h", &sphere));
    dice roll = dice_of(1);
    for (size_t at = 0; at < 500; at++) {
        char path[16];
        (void)snprintf(path, sizeof path, "/%zu", at);
        put_costly(path, (lod_vec3){between(&roll, -40, 40), 0, between(&roll, -40, 40)});
    }
    walk_beside_the_scan(80);
}

TEST(a_parent_wakes_the_children_that_it_would_hide)
{
    dice roll = dice_of(1);
    for (size_t parent = 0; parent < 60; parent++) {
        char path[32];
        lod_vec3 place = {between(&roll, -25, 25), 0, between(&roll, -25, 25)};
        (void)snprintf(path, sizeof path, "/%zu", parent);
        put_costly(path, place);
        for (int child = 0; child < 8; child++) {
            (void)snprintf(path, sizeof path, "/%zu/%c/%d", parent, 'a' + child % 4, child);
            put_costly(path, (lod_vec3){place.x + between(&roll, -8, 8), 0,
                                        place.z + between(&roll, -8, 8)});
        }
    }
    walk_beside_the_scan(250);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXED(the_nearest_of_a_crowd_are_shown),
        FIXED(ties_go_by_path),
        FIXED(a_root_that_is_too_dear_is_passed_over),
        FIXED(a_jittering_eye_in_a_ring_changes_each_root_at_most_once),
        FIXED(a_walk_past_a_row_shows_each_root_once),
        FIXED(need_is_in_each_heuristics_own_terms),
        FIXED(an_items_price_includes_the_roots_inside_it),
        FIXED(a_step_looks_only_at_the_roots_near_the_cutoff),
        FIXED(spheres_wake_in_time),
        FIXED(a_parent_wakes_the_children_that_it_would_hide),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

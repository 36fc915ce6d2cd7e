/* Edits: what they refuse, and that a refusal changes nothing. */
#include "fixture.h"

#include <math.h>

static lod_root with_id(lod_root root, uint32_t id)
{
    root.has_id = true;
    root.id = id;
    return root;
}

static lod_transform transform_of(const char *path)
{
    lod_reader *reader = lod_reader_create();
    lod_root root = {0};
    assert_int_equal(lod_scene_find_root(scene, lod_key_of_path(lod_text_of(path)), reader, &root),
                     LOD_OK);
    lod_reader_destroy(reader);
    return root.transform;
}

TEST(bad_roots_are_named)
{
    assert_refused(put_root(root_at("A", 0)), LOD_BAD_REQUEST, "roots[0].path",
                   "must start with /");
    assert_refused(put_root(root_at("/A/", 0)), LOD_BAD_REQUEST, "roots[0].path", "must not end");
    assert_refused(put_root(root_at("/A//B", 0)), LOD_BAD_REQUEST, "roots[0].path",
                   "empty component");
    assert_refused(put_root(root_at("/", 0)), LOD_BAD_REQUEST, "roots[0].path", "cannot be a root");
    assert_refused(put_root(root_at("\x1b[2J", 0)), LOD_BAD_REQUEST, "roots[0].path",
                   "\"\\x1b[2J\"");
    assert_refused(put_root(root_at("/A", NAN)), LOD_BAD_REQUEST, "roots[0].position", "NaN");
    assert_refused(put_root(root_at("/A", 2e15)), LOD_BAD_REQUEST, "roots[0].position", "1e15");

    lod_root root = root_at("/A", 0);
    root.heuristics = &(lod_heuristic_use){TEXT("tre")};
    assert_refused(put_root(root), LOD_BAD_REQUEST, "roots[0].heuristics[0]",
                   "no heuristic named \"tre\"");
    root = root_at("/A", 0);
    root.item_names = (lod_text[]){TEXT("x"), TEXT("y"), TEXT("x"), TEXT("z")};
    assert_refused(put_root(root), LOD_BAD_REQUEST, "roots[0].items[2]", "two items");

    lod_root twice[] = {root_at("/A", 0), root_at("/A", 1)};
    assert_refused(lod_scene_edit(scene, &(lod_edit){.roots = twice, .root_count = 2}, &error),
                   LOD_BAD_REQUEST, "roots[1].path", "roots[0]");
    assert_int_equal(lod_scene_root_count(scene), 0);
}

TEST(bad_heuristics_and_matrices_are_named)
{
    lod_heuristic heuristic = near_heuristic();
    heuristic.type = LOD_HEURISTIC_SCREEN_SIZE;
    assert_refused(put_heuristic("s", &heuristic), LOD_BAD_REQUEST, "heuristics.s.thresholds[1]",
                   "descend");
    heuristic = near_heuristic();
    heuristic.thresholds = (float[]){1, 1, INFINITY};
    assert_refused(put_heuristic("s", &heuristic), LOD_BAD_REQUEST, "heuristics.s.thresholds[2]",
                   "finite");
    heuristic = near_heuristic();
    heuristic.extent.max.y = NAN;
    assert_refused(put_heuristic("s", &heuristic), LOD_BAD_REQUEST, "heuristics.s.extent", "NaN");

    const double transposed[16] = {1, 0, 0, 5, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
    lod_transform transform;
    assert_refused(lod_transform_from_matrix(transposed, &transform, &error), LOD_BAD_REQUEST, "",
                   "transposed");
}

static void assert_only_domain(const char *expected)
{
    size_t cursor = 0;
    lod_text domain = {0};
    if (expected != NULL) {
        assert_true(lod_scene_next_domain(scene, &cursor, &domain));
        assert_true(lod_text_equal(domain, lod_text_of(expected)));
    }
    assert_false(lod_scene_next_domain(scene, &cursor, &domain));
}

TEST(domains_are_those_that_live_roots_use)
{
    lod_heuristic heuristic = near_heuristic();
    heuristic.domain = TEXT("physics");
    assert_ok(put_heuristic("h", &heuristic));
    assert_only_domain(NULL);

    lod_root roots[] = {root_at("/A", 0), root_at("/B", 0)};
    roots[0].heuristics = roots[1].heuristics = &(lod_heuristic_use){TEXT("h")};
    lod_plan *plan = NULL;
    assert_ok(
        lod_scene_prepare(scene, &(lod_edit){.roots = roots, .root_count = 2}, &plan, &error));
    assert_only_domain(NULL);
    lod_plan_commit(plan, NULL);
    assert_only_domain("physics");

    heuristic.domain = TEXT("");
    assert_ok(put_heuristic("h", &heuristic));
    assert_only_domain(NULL);
    heuristic.domain = TEXT("audio");
    assert_ok(put_heuristic("h", &heuristic));
    assert_ok(remove_root("/A"));
    assert_only_domain("audio");
    assert_ok(remove_root("/B"));
    assert_only_domain(NULL);
}

TEST(a_refused_edit_changes_nothing)
{
    assert_ok(put_root(root_at("/A", 0)));
    assert_ok(put_root(root_at("/B", 0)));
    assert_string_equal(look_from(0), "/A=0 /B=0");

    lod_root roots[] = {root_at("/B", 100), root_at("/C", 0), root_at("/C/x/D", 0)};
    lod_edit edit = {
        .remove = (lod_key[]){lod_key_of_path(TEXT("/A"))},
        .remove_count = 1,
        .roots = roots,
        .root_count = 3,
        .overrides = &(lod_override){TEXT("/"), LOD_OVERRIDE_NO_LOD},
        .override_count = 1,
        .meta = &TEXT("m"),
    };
    assert_refused(lod_scene_edit(scene, &edit, &error), LOD_BAD_REQUEST, "roots[2].path",
                   "no item of that name");
    assert_false(lod_view_has_edits(view));
    assert_int_equal(lod_scene_meta(scene).size, 0);
    assert_string_equal(look_from(15), "/A=1 /B=1");
}

TEST(a_parent_may_come_last_but_must_name_the_item)
{
    assert_ok(put_root(root_at("/P/b/Q", 0)));
    assert_string_equal(look_from(0), "/P/b/Q=0");
    lod_root counted = root_at("/P", 0);
    counted.item_names = NULL;
    assert_refused(put_root(counted), LOD_BAD_REQUEST, "roots[0].items", "by name");
    assert_ok(put_root(root_at("/P", 0)));
    assert_string_equal(look_from(0), "/P=0 /P/b/Q=nil");
    assert_string_equal(look_from(15), "/P=1 /P/b/Q=1");
    assert_ok(remove_root("/P"));
    assert_string_equal(look_from(15), "/P=nil /P/b/Q=nil");
    assert_int_equal(lod_scene_root_count(scene), 0);
}

TEST(ids_and_names_in_use_conflict)
{
    assert_ok(put_root(with_id(root_at("/A", 0), 7)));
    assert_refused(put_root(with_id(root_at("/B", 0), 7)), LOD_CONFLICT, "roots[0].id", "\"/A\"");
    assert_refused(put_root(root_at("/A", 0)), LOD_CONFLICT, "roots[0].id", "cannot change");
    assert_refused(put_heuristic("h", NULL), LOD_CONFLICT, "heuristics.h", "\"/A\" uses it");
    assert_ok(put_heuristic("absent", NULL));
    assert_ok(remove_root("/absent"));
    assert_string_equal(look_from(0), "#7=0");

    /* A key that passes to another root is reported only if its selection differs. */
    assert_ok(remove_root("/A"));
    assert_ok(put_root(with_id(root_at("/B", 5), 7)));
    assert_string_equal(look_from(0), "");
    assert_ok(remove_root("/B"));
    assert_ok(put_root(with_id(root_at("/C", 25), 7)));
    assert_string_equal(look_from(0), "#7=2");
    assert_ok(remove_root("/C"));
    assert_ok(put_heuristic("h", NULL));
    assert_null(lod_scene_find_heuristic(scene, TEXT("h")));
}

TEST(a_plan_holds_off_other_edits_and_knows_if_it_is_empty)
{
    lod_root root = root_at("/A", 0);
    lod_heuristic heuristic = near_heuristic();
    lod_edit edit = {.heuristics = &(lod_named_heuristic){TEXT("h"), &heuristic},
                     .heuristic_count = 1,
                     .roots = &root,
                     .root_count = 1};
    for (size_t round = 0; round < 2; round++) {
        lod_plan *plan = NULL;
        assert_ok(lod_scene_prepare(scene, &edit, &plan, &error));
        assert_int_equal(lod_plan_is_empty(plan), round == 1);
        assert_int_equal(lod_scene_root_count(scene), round);
        assert_refused(move_root("/A", 1), LOD_CONFLICT, "", "under way");
        lod_plan_commit(plan, NULL);
    }
}

TEST(limits_are_named_and_may_be_lowered)
{
    assert_ok(put_root(root_at("/A", 0)));
    assert_ok(put_root(root_at("/B", 0)));
    lod_limits limits = lod_limits_default();
    limits.roots = 1;
    limits.depth = 2;
    lod_scene_set_limits(scene, &limits);
    assert_refused(put_root(root_at("/C", 0)), LOD_LIMIT, "roots[0]", "limit of 1");
    assert_string_equal(error.limit, "roots");
    assert_refused(put_root(root_at("/A/a/B", 0)), LOD_LIMIT, "roots[0].path", "3 path components");
    assert_ok(put_root(root_at("/B", 5)));
}

TEST(nested_roots_follow_their_nearest_moved_ancestor)
{
    assert_ok(put_root(root_at("/P", 1)));
    assert_ok(put_root(root_at("/P/a/Q", 3)));
    assert_ok(put_root(root_at("/P/a/Q/a/R", 4)));
    lod_key keys[] = {lod_key_of_path(TEXT("/P")), lod_key_of_path(TEXT("/P/a/Q"))};
    lod_vec3 places[] = {{100, 0, 0}, {50, 0, 0}};
    assert_ok(lod_scene_move(scene, &(lod_move){keys, places, NULL, 2}, NULL, &error));
    assert_true(transform_of("/P/a/Q/a/R").translation.x == 51);

    lod_transform turned = {{{0, 2, 0}, {-1, 0, 0}, {0, 0, 0}}, {0, 0, 7}};
    assert_ok(lod_scene_move(scene, &(lod_move){keys, NULL, &turned, 1}, NULL, &error));
    lod_transform carried = transform_of("/P/a/Q");
    assert_true(carried.translation.y == -100 && carried.translation.z == 7 &&
                carried.axis[0].y == 2);

    /* From a singular transform, only the translation is followed. */
    turned = lod_transform_at((lod_vec3){1, 0, 7});
    assert_ok(lod_scene_move(scene, &(lod_move){keys, NULL, &turned, 1}, NULL, &error));
    carried = transform_of("/P/a/Q");
    assert_true(carried.translation.x == 1 && carried.axis[0].y == 2);

    places[0].y = -1e15;
    assert_refused(lod_scene_move(scene, &(lod_move){keys, places, NULL, 1}, NULL, &error),
                   LOD_BAD_REQUEST, "roots[0]", "would carry");
    assert_true(transform_of("/P").translation.x == 1);
}

TEST(roots_nest_as_deep_as_the_limit)
{
    static char path[4096];
    size_t depth = lod_limits_default().depth;
    for (size_t at = 0; at < depth; at++) {
        memcpy(path + 2 * at, "/a", 3);
        assert_ok(put_root(root_at(path, 0)));
    }
    look_from(0);
    assert_int_equal(changes.count, depth);
    look_from(15);
    assert_int_equal(changes.count, depth);
}

TEST(churn_leaves_memory_flat_beside_a_view_that_never_steps)
{
    assert_ok(put_root(root_at("/First", 0)));
    assert_string_equal(look_from(0), "/First=0");
    assert_ok(remove_root("/First"));
    size_t early = 0;
    for (size_t round = 0; round < 20000; round++) {
        char path[32];
        (void)snprintf(path, sizeof path, "/World/Root%zu", round);
        assert_ok(put_root(root_at(path, (double)round)));
        assert_ok(remove_root(path));
        early = round == 2000 ? lod_scene_memory(scene) : early;
    }
    assert_in_range(lod_scene_memory(scene), 0, early + early / 2);
    assert_string_equal(look_from(0), "/First=nil");
}

TEST(many_idle_views_do_not_keep_the_past_without_end)
{
    enum {
        VIEWS = 120,
        ROOTS = 2000
    };
    static char paths[ROOTS][16];
    static lod_root roots[ROOTS];
    lod_view *views[VIEWS];
    lod_view *first = view;
    lod_view_options options = lod_view_options_default();
    for (size_t at = 0; at < VIEWS; at++) {
        for (size_t number = 0; number < ROOTS; number++) {
            (void)snprintf(paths[number], sizeof paths[number], "/R%zu", number);
            roots[number] = root_at(paths[number], 1e3 + (double)(number + at));
        }
        assert_ok(lod_scene_edit(scene, &(lod_edit){.roots = roots, .root_count = ROOTS}, &error));
        assert_ok(lod_view_open(scene, &options, LOD_EVALUATOR_FAST, &views[at], &error));
        view = views[at];
        look_from(0);
    }
    assert_in_range(lod_scene_memory(scene), 0, 6 << 20);
    for (size_t at = 0; at < VIEWS; at++) {
        view = views[at];
        look_from(0);
        assert_int_equal(changes.count, changes.reset ? ROOTS : 0);
        assert_true(at == 0 ? changes.reset : at < VIEWS - 10 || !changes.reset);
        lod_view_close(view);
    }
    view = first;
}

TEST(memory_is_counted_while_it_is_in_use)
{
    enum {
        COUNT = 5000
    };
    static char paths[COUNT][16];
    static lod_root roots[COUNT];
    static lod_key keys[COUNT];
    for (size_t at = 0; at < COUNT; at++) {
        (void)snprintf(paths[at], sizeof paths[at], "/R%zu", at);
        roots[at] = root_at(paths[at], (double)at);
        keys[at] = lod_key_of_path(roots[at].path);
    }
    lod_view_close(view);
    view = NULL;
    size_t empty = lod_scene_memory(scene);
    lod_edit edit = {.roots = roots, .root_count = COUNT};
    lod_scene_set_memory_limit(scene, 100000);
    assert_int_equal(lod_scene_edit(scene, &edit, &error), LOD_LIMIT);
    assert_string_equal(error.limit, "memory");
    assert_in_range(lod_scene_memory(scene), 0, empty + 100);

    lod_scene_set_memory_limit(scene, SIZE_MAX);
    assert_ok(lod_scene_edit(scene, &edit, &error));
    assert_in_range(lod_scene_memory(scene), 150 * COUNT, 220 * COUNT);
    assert_ok(lod_scene_edit(scene, &(lod_edit){.remove = keys, .remove_count = COUNT}, &error));
    assert_in_range(lod_scene_memory(scene), 0, empty + 100);

    /* An ancestor shares, and so keeps, the long path that it was made for. */
    static char path[4000] = "/P/a/";
    memset(path + 5, 'x', sizeof path - 6);
    assert_ok(put_root(root_at(path, 0)));
    assert_ok(put_root(root_at("/P", 0)));
    size_t both = lod_scene_memory(scene);
    assert_ok(remove_root(path));
    assert_in_range(lod_scene_memory(scene), both - 1000, both);
}

TEST(any_key_can_be_kept)
{
    char path[] = "/Mine";
    lod_kept_key own;
    lod_kept_key told;
    assert_true(lod_key_keep(lod_key_of_path(lod_text_of(path)), &own));
    assert_ok(put_root(root_at(path, 0)));
    path[1] = 'V';
    look_from(0);
    assert_true(lod_key_keep(changes.list[0].key, &told));
    assert_ok(remove_root("/Mine"));
    look_from(0);
    lod_scene_tidy(scene);
    assert_true(lod_key_equal(own.key, lod_key_of_path(TEXT("/Mine"))) &&
                lod_key_equal(own.key, told.key));
    lod_kept_key_free(own);
    lod_kept_key_free(told);
}

TEST(a_type_or_mode_out_of_range_is_refused)
{
    lod_heuristic heuristic = near_heuristic();
    // NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange): that is what is tested
    heuristic.type = (lod_heuristic_type)99;
    assert_refused(put_heuristic("h", &heuristic), LOD_BAD_REQUEST, "heuristics.h.type",
                   "not a type");
    assert_refused(put_override("/", (lod_override_mode)7, 0), LOD_BAD_REQUEST, "overrides./.mode",
                   "not a mode");
    // NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange)
}

int main(void)
{
    const struct CMUnitTest tests[] = {

        FIXED(any_key_can_be_kept),
        FIXED(a_type_or_mode_out_of_range_is_refused),
        FIXED(bad_roots_are_named),
        FIXED(bad_heuristics_and_matrices_are_named),
        FIXED(domains_are_those_that_live_roots_use),
        FIXED(a_refused_edit_changes_nothing),
        FIXED(a_parent_may_come_last_but_must_name_the_item),
        FIXED(ids_and_names_in_use_conflict),
        FIXED(a_plan_holds_off_other_edits_and_knows_if_it_is_empty),
        FIXED(limits_are_named_and_may_be_lowered),
        FIXED(nested_roots_follow_their_nearest_moved_ancestor),
        FIXED(memory_is_counted_while_it_is_in_use),
        FIXED(many_idle_views_do_not_keep_the_past_without_end),
        FIXED(roots_nest_as_deep_as_the_limit),
        FIXED(churn_leaves_memory_flat_beside_a_view_that_never_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

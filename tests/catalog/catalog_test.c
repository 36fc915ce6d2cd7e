#include "catalog/rig.h"

#include <stdio.h>
#include <string.h>

enum {
    BRANCHES = 8, /* at each of three levels of nesting */
    ROOTS = BRANCHES * (1 + BRANCHES * (1 + BRANCHES)),
    HEURISTICS = 6,
    ASSETS = 4,       /* with the names of heuristics */
    DATA_SIZE = 2000, /* so that even these few roots take many slices */
};

static char paths[ROOTS][32];
static char data[DATA_SIZE];
static const lod_text items[] = {{"in", 2}, {"far", 3}};
static const float thresholds[] = {10, 20, 30, 40, 50, 60, 70, 80};
static lod_heuristic_use uses[HEURISTICS];

/* Root n lies in root n / BRANCHES - 1. */
static int name_things(void **state)
{
    (void)state;
    for (size_t at = 0; at < ROOTS; at++) {
        char parent[sizeof paths[0]] = "";
        if (at >= BRANCHES) {
            memcpy(parent, paths[at / BRANCHES - 1], sizeof parent);
        }
        (void)snprintf(paths[at], sizeof paths[at], "%.20s/in/%zu", parent, at);
    }
    for (size_t at = 0; at < HEURISTICS; at++) {
        uses[at].name = (lod_text){&"abcdef"[at], 1};
    }
    /* {"k": zero bytes}, in MessagePack. */
    const char header[] = {
        '\x81', '\xA1', 'k', '\xC5', (DATA_SIZE - 6) >> 8, (char)((DATA_SIZE - 6) & 0xFF)};
    memcpy(data, header, sizeof header);
    return 0;
}

static unsigned short seed[3];

static size_t below(size_t bound)
{
    return (size_t)nrand48(seed) % bound;
}

static lod_transform any_transform(void)
{
    double scale = 1 + erand48(seed) / 100;
    lod_transform transform = lod_transform_at((lod_vec3){erand48(seed), 6.4e6, erand48(seed)});
    transform.axis[0].x = scale;
    transform.axis[1].z = scale - 1;
    return transform;
}

static lod_root make_root(size_t at, bool has_id)
{
    return (lod_root){
        .path = lod_text_of(paths[at]),
        .has_id = has_id,
        .id = has_id ? (uint32_t)at : 0,
        .item_count = 2,
        .item_names = items,
        .transform = any_transform(),
        .data = {data, sizeof data},
    };
}

static void fill(rig *self, size_t name, bool on_disk)
{
    static lod_root roots[ROOTS];
    for (size_t at = 0; at < ROOTS; at++) {
        roots[at] = make_root(at, at % 2 == 0);
    }
    assert_true(rig_edit(self, name, &(lod_edit){.roots = roots, .root_count = ROOTS}, on_disk));
}

static lod_key any_key(size_t bound)
{
    size_t at = below(bound);
    return below(2) ? lod_key_of_id((uint32_t)at) : lod_key_of_path(lod_text_of(paths[at]));
}

static bool edit_at_random(rig *self, size_t name)
{
    static const lod_text metas[] = {{"\x80", 1}, {"\x81\xA1k\x01", 4}};
    lod_heuristic heuristic = lod_heuristic_default(LOD_HEURISTIC_DISTANCE);
    heuristic.thresholds = thresholds + below(4);
    heuristic.threshold_count = below(4);
    size_t used = below(HEURISTICS);
    lod_named_heuristic named[] = {{uses[used].name, &heuristic},
                                   {uses[(used + 1) % HEURISTICS].name, NULL}};
    lod_override override = {lod_text_of(paths[below(20)]), LOD_OVERRIDE_INDEXED_LOD,
                             (float)below(8) / 4, below(2)};
    lod_key remove[] = {any_key(below(8) ? ROOTS : BRANCHES), any_key((size_t)BRANCHES * BRANCHES)};

    /* Roots take assets 0 and 1, and the others come and go more freely. */
    lod_root asset = make_root(0, false);
    asset.default_index = (int32_t)below(2);
    asset.heuristics = &uses[used];
    asset.heuristic_count = below(2);
    size_t changed = below(ASSETS);
    lod_named_asset assets[] = {{uses[changed].name, &asset},
                                {uses[(changed + 1) % ASSETS].name, NULL}};

    lod_root roots[40];
    size_t count = below(LOD_COUNT_OF(roots));
    for (size_t at = 0, first = below(ROOTS); at < count; at++) {
        size_t which = (first + 7 * at) % ROOTS;
        roots[at] = make_root(which, which % 2 == (below(200) == 0));
        roots[at].heuristics = &uses[used];
        roots[at].heuristic_count = below(8) == 0;
        roots[at].asset = changed < 2 && below(8) == 0 ? assets[0].name : (lod_text){0};
    }
    lod_edit edit = {remove, below(3),  named,    below(8) == 0 ? 2 : below(8) > 0,  roots,
                     count,  &override, below(2), below(4) ? NULL : &metas[below(2)]};
    edit.assets = assets;
    edit.asset_count = below(8) == 0 ? 2 : below(8) > 0;
    return rig_edit(self, name, &edit, below(2));
}

/* Owners take leaves and whole branches, from the store and from one another, and leave. */
static bool share_at_random(rig *self, size_t name)
{
    lod_owner *owner = &self->owners[below(RIG_OWNERS)];
    if (below(8) == 0) {
        lod_owner_leave(owner);
        lod_owner_init(owner, &self->catalog);
    }
    size_t branch = BRANCHES + below((size_t)BRANCHES * BRANCHES);
    lod_root roots[BRANCHES + 1] = {[BRANCHES] = make_root(branch, branch % 2 == 0)};
    for (size_t at = 0; at < BRANCHES; at++) {
        roots[at] = make_root((branch + 1) * BRANCHES + at, at % 2 == 0);
    }
    lod_transform transform = any_transform();
    lod_patch update[] = {{any_key(ROOTS), .transform = &transform},
                          {any_key(BRANCHES), .data = &(lod_text){"\x07", below(2)}}};
    lod_key remove = any_key(ROOTS);
    lod_text group = lod_text_of(paths[BRANCHES + below(ROOTS - BRANCHES)]);
    group.size = below(4) ? group.size : (size_t)(strrchr(group.data, '/') - group.data);
    lod_edit edit = {&remove,
                     below(4) == 0,
                     .roots = roots,
                     .root_count = below(2) ? BRANCHES + 1 : below(BRANCHES),
                     .remove_below = &group,
                     .remove_below_count = below(4) == 0,
                     .update = update,
                     .update_count = below(3),
                     .owner = below(2) ? owner->number : 0};
    return rig_edit(self, name, &edit, true);
}

static void move_at_random(rig *self, size_t name)
{
    lod_key keys[] = {any_key(BRANCHES), any_key(ROOTS), any_key(ROOTS)};
    lod_transform transforms[] = {any_transform(), any_transform(), any_transform()};
    lod_vec3 positions[] = {{1, 2, erand48(seed)}, {3, 4, 5}, {6, erand48(seed), 8}};
    bool whole = below(2);
    rig_move(self, name, &(lod_move){keys, whole ? NULL : positions, whole ? transforms : NULL, 3});
}

/* Restarts just after a compaction, while the start of the log is a copy mixed with edits. */
static void check_history(rig *self, bool is_shared)
{
    size_t compactions = 0, edits = 0;
    fill(self, 0, true);
    for (size_t step = 0; edits < 1000 || compactions < 20; step++) {
        assert_in_range(step, 0, 20000);
        size_t name = below(4) ? 0 : below(RIG_SCENES);
        size_t choice = below(400);
        if (choice < 260) {
            edits += (is_shared && choice < 150 ? share_at_random : edit_at_random)(self, name);
        } else if (choice < 380) {
            move_at_random(self, name);
        } else if (choice < 390) {
            rig_drop(self, 1 + below(RIG_SCENES - 1));
        } else if (choice < 398) {
            rig_replace(self, below(RIG_SCENES), 1 + below(RIG_SCENES - 1), below(8));
        } else {
            rig_drop(self, 1);
            fill(self, 1, below(2));
            rig_replace(self, 0, 1, true);
        }
        uv_run(&self->loop, UV_RUN_NOWAIT);
        if (lod_store_get_stats(self->catalog.store).compactions > 0 || below(200) == 0) {
            compactions += lod_store_get_stats(self->catalog.store).compactions;
            rig_restart(self);
        }
    }
    rig_restart(self);
}

static void any_history_comes_back_as_it_was(void **state)
{
    check_history(*state, false);
}

static void a_history_with_owners_comes_back_without_their_roots(void **state)
{
    check_history(*state, true);
}

static void compact_fully(rig *self)
{
    for (uint64_t before = lod_store_get_stats(self->catalog.store).compactions;
         lod_store_get_stats(self->catalog.store).compactions == before;) {
        rig_turn(self);
    }
}

static void size_follows_the_scene_and_not_its_history(void **state)
{
    rig *self = *state;
    const uint64_t scene_size = (uint64_t)ROOTS * DATA_SIZE;
    const uint64_t reserved = 2 << 20; /* for a full disk */
    for (size_t round = 0; round < 40; round++) {
        fill(self, 0, true);
        assert_in_range(self->catalog.stats.log_size, 0, 4 * scene_size);
    }
    rig_restart(self);
    assert_in_range(rig_disk_size(self) - reserved, scene_size, 8 * scene_size);

    /* A few bytes of history, which take nearly all of the scene away. */
    lod_key tops[BRANCHES];
    for (size_t at = 0; at < BRANCHES; at++) {
        tops[at] = lod_key_of_path(lod_text_of(paths[at]));
    }
    assert_true(rig_edit(self, 0, &(lod_edit){.remove = tops, .remove_count = BRANCHES - 1}, true));
    while (self->catalog.stats.log_size > scene_size / 4) {
        compact_fully(self);
    }
    for (size_t tries = 0; rig_disk_size(self) - reserved > scene_size / 2; tries++) {
        assert_in_range(tries, 0, 3000);
        uv_sleep(10);
    }
    rig_restart(self);
}

/* Gives a scene whose copy, leaves first, is about to begin. */
static void bring_about_compaction(rig *self)
{
    static lod_root roots[ROOTS];
    for (size_t at = 0; at < ROOTS; at++) {
        roots[at] = make_root(ROOTS - 1 - at, false);
    }
    lod_heuristic heuristic = lod_heuristic_default(LOD_HEURISTIC_DISTANCE);
    lod_named_heuristic named = {uses[0].name, &heuristic};
    lod_root asset = {
        .item_count = 2, .item_names = items, .heuristics = uses, .heuristic_count = 1};
    lod_named_asset assets[] = {{uses[0].name, &asset}, {uses[1].name, &asset}};
    lod_edit edit = {NULL,
                     0,
                     &named,
                     1,
                     roots,
                     ROOTS,
                     .meta = &(lod_text){data, sizeof data},
                     .assets = assets,
                     .asset_count = 2};
    for (size_t round = 0; round < 3; round++) {
        assert_true(rig_edit(self, 0, &edit, true));
    }
}

static void edits_may_use_and_remove_what_a_copy_has_not_reached(void **state)
{
    rig *self = *state;
    bring_about_compaction(self);
    lod_root user = {lod_text_of("/user"), .heuristics = uses, .heuristic_count = 1,
                     .transform = any_transform()};
    lod_patch patch = {lod_key_of_path(lod_text_of(paths[0])), &(lod_vec3){1, 2, 3}};
    assert_true(rig_edit(
        self, 0, &(lod_edit){.roots = &user, .root_count = 1, .update = &patch, .update_count = 1},
        true));
    lod_key top = lod_key_of_path(lod_text_of(paths[BRANCHES - 1]));
    lod_key twice[] = {top, top};
    assert_true(rig_edit(self, 0, &(lod_edit){.remove = twice, .remove_count = 2}, true));
    assert_int_equal(lod_store_get_stats(self->catalog.store).compactions, 0);
    compact_fully(self);
    rig_restart(self);
}

static void assets_may_be_used_changed_and_removed_during_a_copy(void **state)
{
    rig *self = *state;
    bring_about_compaction(self);
    lod_root user = {lod_text_of("/user"), .transform = any_transform(), .asset = uses[0].name};
    assert_true(rig_edit(self, 0, &(lod_edit){.roots = &user, .root_count = 1}, true));
    lod_named_asset assets[] = {{uses[0].name, &(lod_root){.item_count = 5}}, {uses[1].name, NULL}};
    lod_named_heuristic unused = {uses[0].name, NULL};
    lod_edit edit = {NULL, 0, &unused, 1, .assets = assets, .asset_count = 2};
    assert_true(rig_edit(self, 0, &edit, true));
    assert_int_equal(lod_store_get_stats(self->catalog.store).compactions, 0);
    compact_fully(self);
    rig_restart(self);
}

static void a_growing_scene_is_not_compacted(void **state)
{
    rig *self = *state;
    for (size_t at = 0; at < ROOTS; at += 4) {
        lod_root roots[] = {make_root(at, false), make_root(at + 1, false),
                            make_root(at + 2, false), make_root(at + 3, false)};
        assert_true(rig_edit(self, 0, &(lod_edit){.roots = roots, .root_count = 4}, true));
    }
    assert_int_equal(lod_store_get_stats(self->catalog.store).compactions, 0);
}

static void a_place_is_written_once_however_often_a_root_moves(void **state)
{
    rig *self = *state;
    fill(self, 0, true);
    lod_store_stats before = lod_store_get_stats(self->catalog.store);
    uint64_t size = self->catalog.stats.log_size;
    lod_key leaf = lod_key_of_path(lod_text_of(paths[ROOTS - 1]));
    for (size_t tick = 0; tick < 1000; tick++) {
        rig_move(self, 0, &(lod_move){&leaf, &(lod_vec3){(double)tick, 0, 0}, NULL, 1});
    }
    while (lod_store_get_stats(self->catalog.store).writes == before.writes) {
        rig_turn(self);
    }
    assert_in_range(self->catalog.stats.log_size - size, 1, DATA_SIZE / 10);
    rig_restart(self);
}

static void a_move_of_many_slices_carries_nothing_twice(void **state)
{
    rig *self = *state;
    fill(self, 0, true);
    lod_key leaves_first[BRANCHES + 1] = {lod_key_of_path(lod_text_of(paths[ROOTS - 1]))};
    lod_transform transforms[BRANCHES + 1];
    for (size_t at = 0; at < BRANCHES; at++) {
        leaves_first[at + 1] = lod_key_of_path(lod_text_of(paths[at]));
    }
    /* Each round moves all roots, and comes at another stage of writing the last. */
    for (size_t round = 0; round < 6; round++) {
        for (size_t at = 0; at <= BRANCHES; at++) {
            transforms[at] = any_transform();
        }
        rig_move(self, 0, &(lod_move){leaves_first, NULL, transforms, BRANCHES + 1});
        if (round % 2 == 0) {
            uv_run(&self->loop, UV_RUN_NOWAIT);
        } else {
            rig_restart(self);
        }
    }
}

static void lowered_limits_refuse_only_new_edits(void **state)
{
    rig *self = *state;
    fill(self, 0, true);
    self->config.limits = (lod_limits){1, 1, 1, 1, 1, 1, 1, 1, 1};
    rig_restart(self);
    lod_root root = {.path = lod_text_of("/new"), .transform = any_transform()};
    assert_false(rig_edit(self, 0, &(lod_edit){.roots = &root, .root_count = 1}, true));
    assert_int_equal(self->error.status, LOD_LIMIT);
}

static size_t fields_seen;

static const char *accept_fields(const lod_field *fields, size_t count, void *state,
                                 size_t *culprit)
{
    (void)fields, (void)state, (void)culprit;
    fields_seen += count;
    return NULL;
}

static const char *refuse_fields(const lod_field *fields, size_t count, void *state,
                                 size_t *culprit)
{
    (void)fields, (void)count, (void)state, (void)culprit;
    return "not today";
}

static double measure(const void *state, const lod_transform *transform, const lod_eye *eye)
{
    (void)state, (void)transform, (void)eye;
    return 0;
}

static void plug_ins_may_come_and_go(void **state)
{
    rig *self = *state;
    lod_heuristic heuristic = lod_heuristic_default(LOD_HEURISTIC_OTHER);
    heuristic.type_name = lod_text_of("odd");
    heuristic.source = lod_text_of("\x82\xA4type\xA3odd\xA1x\x01");
    lod_named_heuristic named = {lod_text_of("h"), &heuristic};
    assert_true(rig_edit(self, 0, &(lod_edit){.heuristics = &named, .heuristic_count = 1}, true));

    static lod_custom_type type = {LOD_CUSTOM_VERSION, "odd", 8, accept_fields, measure};
    static const lod_custom_type *const types[] = {&type};
    self->config.custom_types = types;
    self->config.custom_type_count = 1;
    rig_restart(self);
    assert_true(fields_seen > 0);
    assert_null(strstr(self->log, "plug-ins"));

    type.parse = refuse_fields;
    rig_restart(self);
    assert_non_null(strstr(self->log, "not today"));

    self->config.custom_type_count = 0;
    rig_restart(self);
}

static void revisions_are_leased_again_before_they_run_out(void **state)
{
    rig *self = *state;
    uint64_t writes = lod_store_get_stats(self->catalog.store).writes;
    for (size_t count = 0; count < (size_t)33 << 20; count++) {
        lod_store_next_revision(self->catalog.store);
    }
    while (lod_store_get_stats(self->catalog.store).writes == writes) {
        rig_turn(self);
    }
    rig_restart(self); /* they are now ahead of the clock */
}

#define RIGGED(test) cmocka_unit_test_setup_teardown(test, rig_setup, rig_teardown)

int main(int count, char **arguments)
{
    seed[0] = count > 1 ? (unsigned short)strtoul(arguments[1], NULL, 10) : 1;
    const struct CMUnitTest tests[] = {
        RIGGED(any_history_comes_back_as_it_was),
        RIGGED(a_history_with_owners_comes_back_without_their_roots),
        RIGGED(size_follows_the_scene_and_not_its_history),
        RIGGED(edits_may_use_and_remove_what_a_copy_has_not_reached),
        RIGGED(assets_may_be_used_changed_and_removed_during_a_copy),
        RIGGED(a_growing_scene_is_not_compacted),
        RIGGED(a_place_is_written_once_however_often_a_root_moves),
        RIGGED(a_move_of_many_slices_carries_nothing_twice),
        RIGGED(lowered_limits_refuse_only_new_edits),
        RIGGED(plug_ins_may_come_and_go),
        RIGGED(revisions_are_leased_again_before_they_run_out),
    };
    return !lod_allocator_install() || cmocka_run_group_tests(tests, name_things, NULL);
}

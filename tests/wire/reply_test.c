#include "wire/message.h"
#include "wire/reply.h"
#include "wire/support.h"

static const lod_change five[] = {
    {{"/a", 2, 0}, 0, 300},     {{NULL, 0, 7}, 0, 1.5F},         {{"/b", 2, 0}, 0, LOD_NONE},
    {{"/c", 2, 0}, 0, LOD_ALL}, {{NULL, 0, 0}, 0, LOD_INACTIVE},
};

static wire_change_list list_of(const lod_change *changes, size_t count)
{
    wire_change_list list = {0};
    assert_true(wire_change_list_add(&list, changes, count));
    return list;
}

static void changes(void **state)
{
    (void)state;
    wire_buffer out = {0};
    wire_change_list list = list_of(five, 5);
    assert_int_equal(wire_pack_changes(&out, &(wire_changes){.view = 1, .revision = 2}, &list, 0,
                                       WIRE_PART_SIZE),
                     5);
    wire_change_list_free(&list);
    assert_packed(&out, "[2, changes, [{view: 1, seq: null, revision: 2, "
                        "roots: [/a, 7, /b, /c, 0], lods: [300, 1.5, none, all, null]}]]");

    wire_changes all = {UINT32_MAX, true, UINT64_MAX, UINT64_MAX, true, true, 0.5, 9, true};
    assert_int_equal(wire_pack_changes(&out, &all, &list, 0, WIRE_PART_SIZE), 0);
    assert_packed(&out, "[2, changes, [{view: 4294967295, seq: 18446744073709551615, "
                        "revision: 18446744073709551615, roots: [], lods: [], reset: true, "
                        "bias: 0.5, cost: 9, over_budget: true}]]");
}

static void a_long_list_goes_in_parts(void **state)
{
    (void)state;
    static char path[4096];
    static lod_change list[100];
    memset(path, 'x', sizeof path);
    for (size_t i = 0; i < LOD_COUNT_OF(list); i++) {
        list[i] = (lod_change){{path, sizeof path, 0}, 0, (float)i + 0.5F};
    }
    wire_arena arena;
    assert_true(wire_arena_init(&arena, WIRE_ARENA_SMALL));
    size_t parts = 0;
    wire_change_list packed = list_of(list, LOD_COUNT_OF(list));
    for (size_t sent = 0; sent < LOD_COUNT_OF(list); parts++) {
        wire_buffer out = {0};
        wire_message message;
        const wire_value *params = NULL;
        lod_error error;
        size_t taken =
            wire_pack_changes(&out, &(wire_changes){.reset = true}, &packed, sent, WIRE_PART_SIZE) -
            sent;
        assert_in_range(out.count, 1, WIRE_PART_SIZE + sizeof path + 256);
        assert_int_equal(wire_message_read(&arena, wire_buffer_bytes(&out), &message, &error),
                         LOD_OK);
        assert_int_equal(wire_message_params(&message, &params, &error), LOD_OK);
        assert_int_equal(wire_find(params, "roots")->via.array.size, taken);
        assert_true(wire_find(params, "lods")->via.array.ptr[0].via.f64 == (double)sent + 0.5);
        assert_int_equal(wire_find(params, "reset") != NULL, sent == 0);
        sent += taken;
        assert_int_equal(wire_find(params, "more") != NULL, sent < LOD_COUNT_OF(list));
        wire_buffer_free(&out);
    }
    assert_int_equal(parts, 7);
    wire_change_list_free(&packed);
    wire_arena_close(&arena);
}

static void other_notifications_and_results(void **state)
{
    (void)state;
    wire_buffer out = {0};
    wire_pack_edited(&out,
                     &(wire_edited){BYTES("s"), 3, BYTES("\242/a"), 1, BYTES("\007"), 1, true});
    assert_packed(&out,
                  "[2, edited, [{scene: s, revision: 3, roots: [/a], removed: [7], reset: true}]]");
    wire_pack_closed(&out, 4, "dropped");
    assert_packed(&out, "[2, closed, [{view: 4, reason: dropped}]]");
    wire_pack_shutdown(&out);
    assert_packed(&out, "[2, shutdown, [{}]]");
    wire_begin_response(&out, 9);
    wire_change_list list = list_of(five, 1);
    wire_pack_evaluation(&out, &(wire_changes){.has_budget = true, .bias = 2, .cost = 8}, &list);
    wire_change_list_free(&list);
    assert_packed(
        &out, "[1, 9, null, {roots: [/a], lods: [300], bias: 2.0, cost: 8, over_budget: false}]");
}

/* It must also come back as it was. */
static void assert_error_packs(const lod_error *sent, const char *yaml)
{
    wire_arena arena;
    wire_buffer out = {0};
    wire_message message;
    lod_error read;
    assert_true(wire_arena_init(&arena, WIRE_ARENA_SMALL));
    wire_pack_failure(&out, 1, sent);
    assert_int_equal(wire_message_read(&arena, wire_buffer_bytes(&out), &message, &read), LOD_OK);
    assert_int_equal(wire_error_read(message.error, &read), sent->status);
    assert_string_equal(read.place, sent->place);
    assert_string_equal(read.cause, sent->cause);
    assert_packed(&out, yaml);
    wire_arena_close(&arena);
}

static void errors_carry_their_place_in_steps(void **state)
{
    (void)state;
    lod_error error;
    lod_fail(&error, LOD_NOT_FOUND, "plain: no place");
    lod_error_within(&error, "%s", "");
    assert_error_packs(&error, "[1, 1, {code: not_found, message: \"plain: no place\"}, null]");

    lod_fail(&error, LOD_LIMIT, "odd");
    lod_error_within(&error, "[%d]", 0);
    lod_error_within(&error, "roots[%d].%.*s", 31, 2, "idx");
    assert_error_packs(&error, "[1, 1, {code: limit, message: \"roots[31].id[0]: odd\", "
                               "place: [roots, 31, id, 0], cause: odd}, null]");

    lod_fail(&error, LOD_CONFLICT, "odd");
    lod_error_within(&error, "type");
    lod_error_within(&error, "heuristics.%s", "a.b[1]");
    assert_error_packs(&error, "[1, 1, {code: conflict, message: \"heuristics.a.b[1].type: odd\", "
                               "place: [heuristics, \"a.b[1]\", type], cause: odd}, null]");
}

static void a_place_that_is_cut_short_gives_no_false_index(void **state)
{
    (void)state;
    for (int size = LOD_PLACE_SIZE - 12; size < LOD_PLACE_SIZE + 2; size++) {
        lod_error error;
        lod_fail(&error, LOD_LIMIT, "odd");
        lod_error_within(&error, "%*s[1234]", size, "");
        lod_place_step step;
        for (size_t cursor = 0; lod_error_next_step(&error, &cursor, &step);) {
            assert_true(!step.is_index || step.index == 1234);
        }
    }
}

static void explanations_pack_as_they_were_read(void **state)
{
    (void)state;
    const char *const explanations[] = {
        "{path: /a/b/c, parent: /a, reason: inactive, selection: null, reported: false, bias: 1}",
        "{path: /a, parent: null, reason: override, selection: all, reported: true, bias: 1, "
        "override: {path: /, mode: allLOD, index: 0, from: view}}",
        "{path: /a, parent: null, reason: heuristic, selection: 0.1, reported: true, bias: 2, "
        "metric: .inf, heuristic: {name: d, index: 1, definition: {type: distance, thresholds: "
        "[1]}}}",
    };
    wire_arena arena;
    assert_true(wire_arena_init(&arena, WIRE_ARENA_SMALL));
    for (size_t i = 0; i < LOD_COUNT_OF(explanations); i++) {
        wire_buffer in = {0};
        wire_buffer out = {.for_text = true};
        wire_value value;
        lod_explanation explanation;
        lod_error error;
        pack_yaml(&in, explanations[i]);
        assert_int_equal(wire_unpack(&arena, wire_buffer_bytes(&in), &value, &error), LOD_OK);
        assert_int_equal(wire_read_explanation(&arena, &value, &explanation, &error), LOD_OK);
        wire_pack_explanation(&out, &explanation);
        assert_packed(&out, explanations[i]);
        wire_buffer_free(&in);
    }
    wire_arena_close(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changes),
        cmocka_unit_test(a_long_list_goes_in_parts),
        cmocka_unit_test(other_notifications_and_results),
        cmocka_unit_test(errors_carry_their_place_in_steps),
        cmocka_unit_test(a_place_that_is_cut_short_gives_no_false_index),
        cmocka_unit_test(explanations_pack_as_they_were_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

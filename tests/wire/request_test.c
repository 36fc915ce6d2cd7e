#include "wire/request.h"
#include "wire/scene.h"
#include "wire/support.h"

static wire_arena arena;
static wire_buffer bytes;
static wire_request request;
static lod_error error;

static int set_up(void **state)
{
    (void)state;
    return !wire_arena_init(&arena, WIRE_ARENA_SMALL);
}

static int tear_down(void **state)
{
    (void)state;
    wire_arena_close(&arena);
    wire_buffer_free(&bytes);
    return 0;
}

static lod_status read_message(const char *yaml)
{
    wire_message message;
    wire_method method;
    wire_buffer_rewind(&bytes, 0);
    pack_yaml(&bytes, yaml);
    if (wire_message_read(&arena, wire_buffer_bytes(&bytes), &message, &error) != LOD_OK ||
        wire_method_find(message.method, &method, &error) != LOD_OK) {
        return error.status;
    }
    return wire_request_read(&arena, method, &message, &request, &error);
}

static lod_status read_params(const char *method, const char *params)
{
    char yaml[2048];
    (void)snprintf(yaml, sizeof yaml, "[0, 1, %s, [%s]]", method, params);
    return read_message(yaml);
}

static void accept_params(const char *method, const char *params)
{
    if (read_params(method, params) != LOD_OK) {
        fail_msg("%s: %s", params, lod_error_message(&error).text);
    }
}

static void envelopes(void **state)
{
    (void)state;
    assert_int_equal(read_message("[0, 4294967295, ping, []]"), LOD_OK);
    assert_int_equal(read_message("[2, !!binary cGluZw==, [{}]]"), LOD_OK);
    assert_int_equal(request.method, WIRE_PING);

    const char *const broken[] = {
        "[3, 1, ping, []]",          "[0, ping, []]", "[2, 1, ping, []]",      "[0, -1, ping, []]",
        "[0, 4294967296, ping, []]", "[0, 1, 7, []]", "[2, !!binary /w==, []]"};
    for (size_t i = 0; i < LOD_COUNT_OF(broken); i++) {
        assert_int_equal(read_message(broken[i]), LOD_BAD_REQUEST);
        assert_contains(error.cause, "not MessagePack-RPC");
    }
    const char *const odd[] = {"[2, ping, {}]", "[2, ping, [1]]", "[2, ping, [{}, {}]]"};
    for (size_t i = 0; i < LOD_COUNT_OF(odd); i++) {
        assert_int_equal(read_message(odd[i]), LOD_BAD_REQUEST);
        assert_string_equal(error.place, "params");
    }
}

static void a_camera(void **state)
{
    (void)state;
    accept_params(
        "view.camera",
        "{view: 3.0, seq: 0, position: [1, -2, 3.25], rotation: [1, 2, 3, 4], "
        "lens: {fov_y: 90, aspect: 2, near: 1, far: 9}, cut: true, bias: 2, signals: {ms: 7}}");
    const lod_eye *eye = request.camera.eyes;
    assert_true(request.view == 3 && request.has_seq && request.camera.eye_count == 1);
    assert_true(eye->position.x == 1 && eye->position.y == -2 && eye->position.z == 3.25);
    assert_true(eye->rotation.x == 1 && eye->rotation.w == 4);
    assert_int_equal(eye->lens.type, LOD_LENS_PERSPECTIVE);
    assert_float_equal((float)eye->lens.right, 2, 1e-6F);
    assert_true(request.camera.cut && request.camera.bias == 2);
    assert_text(request.camera.signals[0].name, "ms");

    accept_params("view.camera", "{view: 1, position: [0, 0, 0], lens: null, seq: null}");
    eye = request.camera.eyes;
    assert_true(!request.has_seq && !request.camera.cut && request.camera.bias == 1);
    assert_true(eye->rotation.w == 1 && eye->lens.type == LOD_LENS_NONE);
}

static void options_change_only_what_is_given(void **state)
{
    (void)state;
    lod_view_options view = lod_view_options_default();
    bool lockstep = false;
    accept_params("view.set",
                  "{view: 1, hysteresis: {signal: 2}, sparse: true, budget: 0, lockstep: true}");
    wire_options_apply(&request.options, &view, &lockstep);
    assert_true(view.has_budget && view.budget == 0);

    accept_params("view.set", "{view: 1, cull: false, blend_steps: 4}");
    wire_options_apply(&request.options, &view, &lockstep);
    assert_true(view.sparse && view.has_budget && lockstep && view.hysteresis.signal == 2);
    assert_true(!view.cull && view.blend_steps == 4 && view.domain_count == 1);

    accept_params("view.set", "{view: 1, hysteresis: {distance: 1}, budget: null, domains: []}");
    wire_options_apply(&request.options, &view, &lockstep);
    assert_true(!view.has_budget && view.hysteresis.signal == 0 && view.domain_count == 0);
}

static void a_binary_move(void **state)
{
    (void)state;
    accept_params("scene.move", "{scene: s, roots: !!binary AQIAAA==, "
                                "positions: !!binary AAAAAAAA8D8AAAAAAAAAQAAAAAAAAAjA}");
    assert_true(request.move.count == 1 && request.move.roots[0].id == 0x201);
    lod_vec3 at = request.move.positions[0];
    assert_true(at.x == 1 && at.y == 2 && at.z == -3);
}

static void a_custom_heuristics_fields(void **state)
{
    (void)state;
    accept_params("scene.register",
                  "{scene: s, heuristics: {h: "
                  "{a: 2, type: fog, b: [1, 2.5], domain: audio, c: text, d: [1, x], e: {}}}}");
    const lod_heuristic *fog = request.edit.heuristics[0].heuristic;
    const lod_field *fields = fog->fields;
    assert_int_equal(fog->type, LOD_HEURISTIC_OTHER);
    assert_text(fog->type_name, "fog");
    assert_text(fog->domain, "audio");
    assert_int_equal(fog->field_count, 5);
    assert_true(fields[0].number_count == 1 && fields[0].numbers[0] == 2);
    assert_true(fields[1].number_count == 2 && fields[1].numbers[1] == 2.5);
    assert_text(fields[2].text, "text");
    assert_true(fields[3].numbers == NULL && fields[4].numbers == NULL);
}

static void equal_data_gives_equal_bytes(void **state)
{
    (void)state;
    const lod_text encodings[] = {BYTES("\x92\x01\xca\x3f\x00\x00\x00"),
                                  BYTES("\xdc\x00\x02\xd1\x00\x01\xcb\x3f\xe0\0\0\0\0\0\0")};
    for (size_t i = 0; i < LOD_COUNT_OF(encodings); i++) {
        wire_value value;
        lod_text opaque = {0};
        assert_int_equal(wire_unpack(&arena, encodings[i], &value, &error), LOD_OK);
        assert_int_equal(wire_read_opaque(&arena, &value, &opaque, &error), LOD_OK);
        assert_true(lod_text_equal(opaque, encodings[0]));
    }
}

static void text_must_be_utf8(void **state)
{
    (void)state;
    const lod_text strings[] = {
        BYTES("\xa1\xff"),         BYTES("\xa2\xc0\x80"),         BYTES("\xa3\xed\xa0\x80"),
        BYTES("\xa1\xc3"),         BYTES("\xa4\xf4\x90\x80\x80"), BYTES("\xa5\xf8\x88\x80\x80\x80"),
        BYTES("\xa4\xc3\xa9x\x80")};
    wire_reader *const readers[] = {wire_read_text, wire_read_key, wire_read_opaque};
    for (size_t i = 0; i < LOD_COUNT_OF(strings) * LOD_COUNT_OF(readers); i++) {
        wire_value value;
        lod_text out[2];
        assert_int_equal(wire_unpack(&arena, strings[i / 3], &value, &error), LOD_OK);
        assert_int_equal(readers[i % 3](&arena, &value, out, &error), LOD_BAD_REQUEST);
        assert_contains(error.cause, "UTF-8");
    }
}

/* Written as they pack, so each must come back unchanged. */
static const char *const valid[][2] = {
    {"hello", "{protocol: 1, token: secret}"},
    {"ping", "{}"},
    {"scene.register", "{scene: s, first_root: 2000}"},
    {"view.watch", "{scene: s, name: v, cameras: true}"},
    {"scene.register",
     "{scene: s, keep: memory, remove: [/x, 4], meta: {a: [1.5, null, !!binary \"AAE=\"]}, "
     "heuristics: {gone: null, d: {type: distance, domain: imaging, thresholds: [0.1, 2], "
     "blend_thresholds: [1], center: [0, 4, 0], extent: [[0, 0, 0], [1, 2, 3]]}, "
     "s: {type: screen_size, projection: projectedExtent, thresholds: []}, "
     "o: {gain: [1, {a: b}], type: fog}}, "
     "roots: [{path: /a, id: 0, items: [hi, lo], costs: [9, 0], heuristics: [d, {type: signal, "
     "signal: ms, thresholds: [16]}], default_index: -1, position: [6400000.125, 0, 0], data: x}, "
     "{path: /b, items: [], transform: [2, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 4, 5, 6, 1]}], "
     "overrides: {/: {mode: indexedLOD, index: 1.5}, /a: {mode: noLOD}, /b: null}}"},
    {"scene.replace", "{scene: s, keep: disk, from: t}"},
    {"scene.get", "{scene: s, cursor: 9007199254740991, limit: 5}"},
    {"scene.get", "{scene: s, roots: []}"},
    {"scene.follow", "{scene: s, moves: true, stop: false}"},
    {"scene.evaluate", "{scene: s, camera: {position: [1, 2, 3]}, sparse: true}"},
    {"view.open",
     "{scene: s, name: me, domains: [a, b], hysteresis: {distance: 1, screen_size: 2, "
     "screen_error: 5, "
     "signal: 3, relative: 0.5}, blend_steps: 4, budget: 7, blend: true, sparse: false, "
     "matched_only: true, cull: false, report_cost: true, lockstep: true}"},
    {"view.camera", "{view: 1, seq: 2, cameras: [{position: [0, 0, 0], rotation: [0, 1, 0, 0]}, "
                    "{position: [1, 0, 0], lens: {window: [-1, -2, 3, 4], near: 0, far: 9, "
                    "orthographic: true}}], cut: true, bias: 0.5, signals: {ms: 16.5}}"},
    {"view.set", "{view: 1, budget: null}"},
    {"view.override", "{overrides: {/a: null}, view: 1}"},
    {"view.explain", "{root: 7, view: 1}"},
    {"view.watch", "{name: me}"},
    {"view.resume", "{resume: secret}"},
    {"view.restore", "{view: 1, roots: [/a, 7, 8], lods: [0.5, none, 3], budget_state: 21}"},
    {"view.close", "{view: 0}"},
};

static void requests_pack_as_they_were_read(void **state)
{
    (void)state;
    for (size_t i = 0; i < LOD_COUNT_OF(valid); i++) {
        accept_params(valid[i][0], valid[i][1]);
        wire_buffer packed = {.for_text = true};
        wire_pack_params(&packed, &request);
        assert_packed(&packed, valid[i][1]);
    }
}

#define ROOT(fields) "scene.register", "{scene: s, roots: [{path: /a, items: 1}, {" fields "}]}"
#define HEURISTIC(fields) "scene.register", "{scene: s, heuristics: {h: {" fields "}}}"
#define CAMERA(fields) "view.camera", "{view: 1, " fields "}"
#define LENS(fields) CAMERA("position: [0, 0, 0], lens: {near: 1, far: 2, " fields "}")
#define MOVE(fields) "scene.move", "{scene: s, " fields "}"

/* A method, its params, and how the message begins. */
static const char *const invalid[][3] = {
    {"pong", "", "no method named \"pong\""},
    {"ping", "{x: 1}", "x: unknown key"},
    {"ping", "{1: 1}", "expected a string as a key, not a number"},
    {"ping", "{\"\\e[0m\": 1}", "\\x1b[0m: unknown key"},
    {"hello", "{}", "protocol: missing"},
    {"scene.drop", "{scene: a, scene: b}", "scene: given twice"},
    {"scene.drop", "{scene: \"\"}", "scene: a name may not be empty"},
    {"scene.drop", "{scene: \"a\\n\"}", "scene: a name may not have control"},
    {"scene.drop", "{scene: null}", "scene: expected a string, not nil"},
    {"scene.get", "{scene: s, limit: 0}", "limit: must be above 0"},
    {"scene.get", "{scene: s, limit: 1, roots: []}", "roots: stands in place of"},
    {"scene.register", "{scene: s, keep: tape}", "keep: expected disk, memory or connection"},
    {"scene.register", "{scene: s, remove: [true]}", "remove[0]: expected a path or an id"},
    {"scene.register", "{scene: s, meta: []}", "meta: expected a map"},
    {"scene.register", "{scene: s, overrides: {/a: {mode: nolod}}}",
     "overrides./a.mode: expected inh"},
    {"scene.register", "{scene: s, overrides: {/a: null, /a: null}}", "overrides./a: given twice"},
    {ROOT("items: 1"), "roots[1].path: missing"},
    {ROOT("path: /b"), "roots[1].items: missing"},
    {ROOT("postion: 1"), "roots[1].postion: unknown key (known here: path, id, position,"},
    {ROOT("items: 1.5"), "roots[1].items: expected a whole number"},
    {ROOT("items: [a, 2]"), "roots[1].items[1]: expected a string"},
    {ROOT("id: 4294967296"), "roots[1].id: expected a whole number from 0 to 4294967295"},
    {ROOT("id: -1"), "roots[1].id: expected a whole number"},
    {ROOT("default_index: .nan"), "roots[1].default_index: expected a whole number"},
    {ROOT("position: [0, .nan, 0]"), "roots[1].position[1]: expected a finite number, not NaN"},
    {ROOT("position: [0, 0]"), "roots[1].position: expected 3 numbers, not 2"},
    {ROOT("transform: [1, 0, 0, 5, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]"), "roots[1].transform: "},
    {ROOT("path: /b, items: 1, position: [0, 0, 0], "
          "transform: [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]"),
     "roots[1].transform: give a"},
    {ROOT("costs: [1], path: /b, items: 2"), "roots[1].costs: expected one for each of the 2"},
    {ROOT("heuristics: [a, {type: 3}]"), "roots[1].heuristics[1].type: expected a string"},
    {ROOT("data: {[1]: 2}"), "roots[1].data: a list cannot be a key"},
    {ROOT("data: !ext-1 AA=="), "roots[1].data: an extension value of a reserved type"},
    {ROOT("data: !ext-1 //////////8="), "roots[1].data: an extension value of a reserved type"},
    {ROOT("data: [[[[[[[[[[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]]]]]]]]]]"), "roots[1].data: may nest"},
    {HEURISTIC(""), "heuristics.h.type: missing"},
    {HEURISTIC("type: screenSize"), "heuristics.h.type: \"screenSize\" is written screen_size"},
    {HEURISTIC("type: DISTANCE."), "heuristics.h.type: \"DISTANCE.\" is written distance"},
    {HEURISTIC("type: signal"), "heuristics.h.signal: missing"},
    {HEURISTIC("type: distance, projection: projectedSphere"), "heuristics.h.projection: unknown"},
    {HEURISTIC("type: distance, thresholds: [1e39]"), "heuristics.h.thresholds[0]: 1e+39 is too"},
    {HEURISTIC("type: distance, extent: [0, 0, 0]"), "heuristics.h.extent: expected two corners"},
    {CAMERA(""), "position: missing"},
    {CAMERA("position: [0, 0, -.inf]"), "position[2]: expected a finite number, not infinity"},
    {CAMERA("cut: 1"), "cut: expected true or false"},
    {CAMERA("cameras: [{}]"), "cameras[0].position: missing"},
    {CAMERA("cameras: [], rotation: [0, 0, 0, 1]"), "cameras: stands in place of"},
    {CAMERA("signals: {ms: x}"), "signals.ms: expected a number, not the string \"x\""},
    {LENS("fov_y: 60"), "lens: give either fov_y and aspect, or window"},
    {LENS("fov_y: 180, aspect: 1"), "lens.fov_y: "},
    {LENS("fov_y: 60, aspect: 1, orthographic: true"), "lens: an orthographic lens has a window"},
    {MOVE("roots: [1]"), "give either positions or transforms"},
    {MOVE("roots: [1, 2], positions: [0, 0, 0]"), "positions: expected 6 numbers"},
    {MOVE("roots: !!binary AAE=, positions: []"), "roots: 2 bytes are not"},
    {MOVE("roots: [1], positions: !!binary AAAAAAAA8D8AAAAAAAD4fwAAAAAAAAjA"),
     "positions[1]: expected a fin"},
    {"scene.evaluate", "{scene: s, camera: {view: 1}}", "camera.view: unknown key"},
    {"view.set", "{view: 1, hysteresis: 1}", "hysteresis: expected a map"},
    {"view.set", "{view: 1, budget: -1}", "budget: expected a whole number"},
};

static void errors_name_their_place_and_cause(void **state)
{
    (void)state;
    for (size_t i = 0; i < LOD_COUNT_OF(invalid); i++) {
        const char *expected = invalid[i][2];
        if (read_params(invalid[i][0], invalid[i][1]) == LOD_OK) {
            fail_msg("accepted %s", invalid[i][1]);
        }
        lod_message message = lod_error_message(&error);
        if (strncmp(message.text, expected, strlen(expected)) != 0) {
            fail_msg("\"%s\" does not begin \"%s\"", message.text, expected);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(envelopes),
        cmocka_unit_test(a_camera),
        cmocka_unit_test(options_change_only_what_is_given),
        cmocka_unit_test(a_binary_move),
        cmocka_unit_test(a_custom_heuristics_fields),
        cmocka_unit_test(equal_data_gives_equal_bytes),
        cmocka_unit_test(text_must_be_utf8),
        cmocka_unit_test(requests_pack_as_they_were_read),
        cmocka_unit_test(errors_name_their_place_and_cause),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}

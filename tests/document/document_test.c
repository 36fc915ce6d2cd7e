#include "document/emitter.h"
#include "document/syntax.h"
#include "support/random.h"
#include "wire/scene.h"
#include "wire/support.h"

#include <inttypes.h>

#define NBSP "\xC2\xA0"

static void assert_reads_as(const char *name, lod_text text, const char *yaml)
{
    document_file document;
    wire_buffer packed = {0};
    lod_error error;
    if (document_parse(&document, name, text, &error) != LOD_OK) {
        fail_msg("%s", document_message(&document, &error).text);
    }
    wire_pack_value(&packed, &document.value);
    assert_packed(&packed, yaml);
    document_close(&document);
}

static void scalars_follow_the_core_schema(void **state)
{
    (void)state;
    assert_reads_as("a",
                    BYTES("[~, Null, TRUE, no, 010, +1, -0, 0x1F, 0o17, 1e3, .5, 5., -.INF, .nan]"),
                    "[null, null, true, \"no\", 10, 1, 0, 31, 15, 1000.0, 0.5, 5.0, -.inf, .nan]");
    assert_reads_as(
        "a", BYTES("['1', !!str 2, !!float 3, 1.2.3, 1_000, 64MB, ., +, 1e, 0x, inf]"),
        "[\"1\", \"2\", 3.0, \"1.2.3\", \"1_000\", \"64MB\", \".\", \"+\", \"1e\", \"0x\", inf]");
    assert_reads_as("a",
                    BYTES("[18446744073709551615, 18446744073709551616, -9223372036854775808]"),
                    "[18446744073709551615, 1.8446744073709552e+19, -9223372036854775808]");
}

static void json_numbers_are_exact(void **state)
{
    (void)state;
    assert_reads_as("a.json",
                    BYTES("[9007199254740993, 9223372036854775808, 18446744073709551615, "
                          "18446744073709551616, -9223372036854775808, -0, -0.0, 1E2, 1e999, "
                          "true, false, null]"),
                    "[9007199254740993, 9223372036854775808, 18446744073709551615, "
                    "1.8446744073709552e+19, -9223372036854775808, 0, -0.0, 100.0, .inf, "
                    "true, false, null]");
}

static void json_is_strict(void **state)
{
    (void)state;
    const char *const texts[] = {
        "",
        "[1 2]",
        "[,]",
        "[1}",
        "{1:2}",
        "{\"a\"}",
        "{\"a\":}",
        "{} {}",
        "'a'",
        "01",
        "+1",
        ".5",
        "1.",
        "NaN",
        "True",
        "0x1",
        "\"a",
        "\"a\\",
        "\"\\x\"",
        "\"\t\"",
        "\"\xE9\"",
        "\"\\ud800\"",
        "99999999999999999999x",
        "99999999999999999999.",
    };
    for (size_t i = 0; i < LOD_COUNT_OF(texts); i++) {
        document_file document;
        lod_error error;
        if (document_parse(&document, "a.json", lod_text_of(texts[i]), &error) == LOD_OK) {
            fail_msg("accepted %s", texts[i]);
        }
        assert_contains(error.cause, "not valid JSON");
        document_close(&document);
    }
}

static void anchors_and_merges(void **state)
{
    (void)state;
    assert_reads_as("a", BYTES("[&x 1, *x, &x [2], *x]"), "[1, 1, [2], [2]]");
    assert_reads_as("a",
                    BYTES("[&a {p: 1, q: 1}, &b {q: 2, r: 2}, {<<: [*a, *b], p: 3}, {'<<': 4}]"),
                    "[{p: 1, q: 1}, {q: 2, r: 2}, {p: 3, q: 1, r: 2}, {\"<<\": 4}]");
}

static void files_as_people_save_them(void **state)
{
    (void)state;
    assert_reads_as("a", BYTES("\xEF\xBB\xBF# note\r\n\r\na: 1\r\n"), "{a: 1}");
    assert_reads_as("a",
                    BYTES("\xFF\xFE"
                          "a\0:\0 \0"
                          "1\0"),
                    "{a: 1}");
    assert_reads_as("a", BYTES("---\na: 1\n---\n"), "{a: 1}");
    assert_reads_as("a", BYTES("$schema: s\na: {$schema: 1}"), "{a: {\"$schema\": 1}}");
    assert_reads_as("a.json", BYTES("{\"a\": 1, \"$schema\": \"s\"}"), "{a: 1}");
    assert_reads_as("a", BYTES("[x" NBSP "y, '" NBSP "'] #" NBSP),
                    "[\"x" NBSP "y\", \"" NBSP "\"]");
    assert_reads_as("A.JSON", BYTES("\xEF\xBB\xBF\t{\"a\"\r\n:\t\"\\ud83d\\ude00\\/\"}"),
                    "{a: \"\\U0001F600/\"}");
}

static void written_text_reads_back(void **state)
{
    (void)state;
    static const char yaml[] =
        "{a: [\"\", \"null\", \"Y\", \"1\", \"a: b\", \"\\0\\e\\n\", \"\xC3\xA9\"], "
        "b: [0.1, 1.0e+20, -0.0, 0.30000000000000004, 4.94065645841247e-324]}";
    wire_buffer packed = {0};
    pack_yaml(&packed, yaml);
    static const char json[] =
        "{\"a\":[\"\",\"null\",\"Y\",\"1\",\"a: b\",\"\\u0000\\u001B\\n\",\"\xC3\xA9\"],"
        "\"b\":[0.1,1.0e+20,-0.0,0.30000000000000004,4.94065645841247e-324]}";
    assert_written(wire_buffer_bytes(&packed), DOCUMENT_JSON, json);
    assert_packed(&packed, yaml);
    assert_reads_as("a.json", BYTES(json), yaml);
}

/* Roots are read one by one as they are parsed, and an anchor in one must outlast that. */
static void a_scenes_roots_may_share_anchors(void **state)
{
    (void)state;
    const char *const files[] = {
        "roots: [&a {path: /a, items: &i [hi]}, {path: /b, items: *i}, {<<: *a, path: /c}]",
        "roots: &all [{path: /a, items: [hi]}, {path: /b, items: [hi]}, {path: /c, items: [hi]}]",
        "<<: {roots: [&a {path: /a, items: [hi]}, {<<: *a, path: /b}, {<<: *a, path: /c}]}",
    };
    for (size_t i = 0; i < LOD_COUNT_OF(files); i++) {
        document_file document;
        wire_buffer packed = {.for_text = true};
        lod_edit edit;
        lod_error error;
        assert_int_equal(document_parse_scene(&document, "a", lod_text_of(files[i]), &edit, &error),
                         LOD_OK);
        wire_pack_edit(&packed, &edit);
        assert_packed(&packed, "{roots: [{path: /a, items: [hi], position: [0, 0, 0]}, "
                               "{path: /b, items: [hi], position: [0, 0, 0]}, "
                               "{path: /c, items: [hi], position: [0, 0, 0]}]}");
        document_close(&document);
    }
}

/* A file, and how its message begins: its name is the message's first word. */
static const char *const invalid[][2] = {
    {"# nothing\n", "a.yaml: the file is empty"},
    {"- 1\n", "a.yaml: expected a map, not a list"},
    {"remove: []\n", "a.yaml:1:1: remove: unknown key"},
    {"roots: []\nroots: []\n", "a.yaml:2:1: roots: given twice"},
    {"roots:\n  - {path: /a, items: 1}\n  - path: /b\n    itemz: 1\n",
     "a.yaml:4:5: roots[1].itemz: unknown"},
    {"roots:\n  - {path: /a, items: 1}\n  - items: 1\n", "a.yaml:3:5: roots[1].path: missing"},
    {"roots: [{path: /\xC3\xA9, position: [0, x, 0]}]",
     "a.yaml:1:34: roots[0].position[1]: expected a n"},
    {"roots:\n\t- 1\n", "a.yaml:2:1: found a tab"},
    {"roots: [\n", "a.yaml:2:1: not valid YAML"},
    {"meta:\n  a: caf\xE9 x\n", "a.yaml:2:10: invalid trailing UTF-8"},
    {"meta: {}\n---\nmeta: {}\n", "a.yaml:3:1: a second document"},
    {"meta: &a {b: *a}", "a.yaml:1:14: no anchor &a ends before"},
    {"meta: {<<: 1}", "a.yaml:1:13: << takes a map"},
    {"meta: {a: !!int x}", "a.yaml:1:11: the tag"},
    {"meta: {a: !!binary '*'}", "a.yaml:1:11: binary data is not valid base64"},
    {"meta: [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "a.yaml:1:38: lists and maps may nest at most 32"},
    {"a: &a [1,1,1,1,1,1,1,1,1]\nb: &b [*a,*a,*a,*a,*a,*a,*a,*a,*a]\nc: &c "
     "[*b,*b,*b,*b,*b,*b,*b,*b,*b]\n"
     "d: &d [*c,*c,*c,*c,*c,*c,*c,*c,*c]\ne: &e [*d,*d,*d,*d,*d,*d,*d,*d,*d]\n"
     "f: &f [*e,*e,*e,*e,*e,*e,*e,*e,*e]\ng: &g [*f,*f,*f,*f,*f,*f,*f,*f,*f]\n",
     "a.yaml:7:23: aliases expand"},
    {"{\"roots\": [\n  {\"path\": \"/\xC3\xA9\", \"items\": true}]}",
     "a.json:2:18: roots[0].items: expected"},
    {"{\"roots\": [1,\n 2,]}", "a.json:2:4: not valid JSON"},
    {"{\"roots\": [", "a.json:1:12: not valid JSON"},
    {"\xFF\xFE{", "a.json: the file is in UTF-16"},
    {"{\n// note\n}", "a.json:2:1: not valid JSON: expected a key in double quotes, not a comment"},
    {"{\"meta\": [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "a.json:1:41: lists and maps may nest"},
    {"{\"roots\": [],\r\n \"roots\": []}", "a.json:2:2: roots: given twice"},

    /* Characters that pass for a space. */
    {"meta:" NBSP "{}\n", "a.yaml:1:6: found a no-break space (U+00A0)"},
    {"meta:" NBSP "{}\nroots: []\n", "a.yaml:1:6: found a no-break space"},
    {"roots: []\nmeta:" NBSP "{}\n\noverrides: {}\n", "a.yaml:2:6: found a no-break space"},
    {"meta: {up_axis" NBSP ": Z}", "a.yaml:1:15: found a no-break space"},
    {"meta:\n" NBSP NBSP "up_axis: Z", "a.yaml:2:1: found a no-break space"},
    {"meta: {up_axis: \xE2\x80\x8BZ}", "a.yaml:1:17: found a zero-width space (U+200B)"},
    {"roots:\n-\xE3\x80\x80path: /a", "a.yaml:2:2: found an ideographic space (U+3000)"},
    {"roots: []" NBSP "\n", "a.yaml:1:10: found a no-break space"},
    {"meta: {a: '" NBSP "'}\nroots: [\n", "a.yaml:3:1: not valid YAML"},
    {"\xEF\xBB\xBF]", "a.yaml:1:1: not valid YAML"},
    {"{\"meta\":" NBSP "{}}", "a.json:1:9: not valid JSON: expected a value, not a no-break space"},
    {"{\"meta\"" NBSP ":{}}", "a.json:1:8: not valid JSON: expected a colon, not a no-break space"},
    {"{\"meta" NBSP "\":{}}", "a.json:1:2: meta" NBSP ": unknown key: it has a no-break space"},

    /* The engine's errors. */
    {"heuristics:\n  a: {type: x}\n  a.b c:\n    type: distance\n    thresholds:\n    - 2\n    - "
     "1\n",
     "a.yaml:7:7: heuristics.a.b c.thresholds[1]: "},
    {"roots:\n- {path: /a, items: 1,\n   heuristics: [tre]}",
     "a.yaml:3:17: roots[0].heuristics[0]: no heu"},
    {"overrides:\n  /a: {mode: noLOD}\n  b: {mode: noLOD}\n", "a.yaml:3:3: overrides.b: "},
};

static void errors_name_their_line_and_column(void **state)
{
    (void)state;
    for (size_t i = 0; i < LOD_COUNT_OF(invalid); i++) {
        const char *expected = invalid[i][1];
        const char *name = strstr(expected, "a.json") == expected ? "a.json" : "a.yaml";
        document_file document;
        lod_edit edit;
        lod_error error;
        lod_scene *scene = lod_scene_create(NULL);
        if (document_parse_scene(&document, name, lod_text_of(invalid[i][0]), &edit, &error) ==
                LOD_OK &&
            lod_scene_edit(scene, &edit, &error) == LOD_OK) {
            fail_msg("accepted %s", invalid[i][0]);
        }
        document_error_text message = document_message(&document, &error);
        if (strncmp(message.text, expected, strlen(expected)) != 0) {
            fail_msg("\"%s\" does not begin \"%s\"", message.text, expected);
        }
        lod_scene_destroy(scene);
        document_close(&document);
    }
}

static void unreadable_files(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {LOD_TEST_DATA "/absent", "absent: cannot be read: No such file"},
        {LOD_TEST_DATA, "data: cannot be read: Is a directory"}};
    for (size_t i = 0; i < LOD_COUNT_OF(cases); i++) {
        document_file document;
        lod_error error;
        assert_int_not_equal(document_load(&document, cases[i][0], &error), LOD_OK);
        assert_contains(document_message(&document, &error).text, cases[i][1]);
        document_close(&document);
    }
}

static void assert_printed_as(wire_buffer *packed, const char *expected)
{
    wire_value value;
    assert_int_equal(msgpack_unpack(packed->at, packed->count, NULL, NULL, &value),
                     MSGPACK_UNPACK_SUCCESS);
    assert_string_equal(document_format_number(&value).text, expected);
    wire_buffer_rewind(packed, 0);
}

static void numbers_are_written_with_their_fewest_digits(void **state)
{
    (void)state;
    dice roll = dice_of(1);
    wire_buffer packed = {.for_text = true};
    for (int round = 0; round < 20000; round++) {
        int digits = 1 + round % 15;
        char text[32];
        double number = magnitude(&roll, 1e-6, 1e17) * (round % 2 == 0 ? 1 : -1);
        (void)snprintf(text, sizeof text, "%.*g", digits, number);
        if (strchr(text, '.') == NULL || strstr(text, "e+") != NULL) {
            continue;
        }
        wire_pack_double(&packed, strtod(text, NULL));
        assert_printed_as(&packed, text);
        if (digits <= 6) {
            wire_pack_float(&packed, strtof(text, NULL));
            assert_printed_as(&packed, text);
        }
        wire_value exact = {MSGPACK_OBJECT_FLOAT64, {.f64 = number}};
        assert_true(strtod(document_format_number(&exact).text, NULL) == number);
    }
    wire_pack_int(&packed, INT64_MIN);
    assert_printed_as(&packed, "-9223372036854775808");
    wire_pack_uint(&packed, 100);
    assert_printed_as(&packed, "100");
    wire_buffer_free(&packed);
}

static void assert_read_as_by_libc(const char *text)
{
    wire_value value = document_resolve_scalar(lod_text_of(text));
    double expected = strtod(text, NULL);
    assert_int_equal(value.type, MSGPACK_OBJECT_FLOAT64);
    assert_memory_equal(&value.via.f64, &expected, sizeof expected);
}

static void long_numbers_are_converted_as_the_c_library_does(void **state)
{
    (void)state;
    dice roll = dice_of(2);
    char text[320];
    for (int round = 0; round < 100000; round++) {
        double number = magnitude(&roll, 1e-6, 1e16) * (round % 2 == 0 ? 1 : -1);
        /* With few bits, a number's digits end in a 5, which makes ties. */
        number = round % 3 == 0 ? (float)number : number;
        (void)snprintf(text, sizeof text, "%.*f", 1 + round % 23, number);
        assert_read_as_by_libc(text);

        int digits = 15;
        do {
            (void)snprintf(text, sizeof text, "%.*g", digits++, number);
        } while (strtod(text, NULL) != number);
        wire_value value = {MSGPACK_OBJECT_FLOAT64, {.f64 = number}};
        if (strchr(text, '.') != NULL) {
            assert_string_equal(document_format_number(&value).text, text);
        }
    }
    /* Halfway between two doubles, and just to either side. */
    for (uint64_t whole = (uint64_t)1 << 52; whole < ((uint64_t)1 << 52) + 4; whole++) {
        for (int hundredths = 49; hundredths <= 51; hundredths++) {
            (void)snprintf(text, sizeof text, "%" PRIu64 ".%d", whole, hundredths);
            assert_read_as_by_libc(text);
        }
    }
}

static void the_first_bad_root_is_named_after_any_other_error(void **state)
{
    (void)state;
    const char *const files[][2] = {
        {"roots: [{path: /a, items: 1}, {items: 1}, 3]", "roots[1].path: missing"},
        {"{roots: [{items: 1}], meta: 3}", "meta: expected a map"},
        {"roots: [{items: 1}, {", "not valid YAML"},
    };
    for (size_t i = 0; i < LOD_COUNT_OF(files); i++) {
        document_file document;
        lod_edit edit;
        lod_error error;
        assert_int_equal(
            document_parse_scene(&document, "a", lod_text_of(files[i][0]), &edit, &error),
            LOD_BAD_REQUEST);
        assert_non_null(strstr(document_message(&document, &error).text, files[i][1]));
        document_close(&document);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_follow_the_core_schema),
        cmocka_unit_test(json_numbers_are_exact),
        cmocka_unit_test(json_is_strict),
        cmocka_unit_test(anchors_and_merges),
        cmocka_unit_test(files_as_people_save_them),
        cmocka_unit_test(written_text_reads_back),
        cmocka_unit_test(numbers_are_written_with_their_fewest_digits),
        cmocka_unit_test(long_numbers_are_converted_as_the_c_library_does),
        cmocka_unit_test(the_first_bad_root_is_named_after_any_other_error),
        cmocka_unit_test(a_scenes_roots_may_share_anchors),
        cmocka_unit_test(errors_name_their_line_and_column),
        cmocka_unit_test(unreadable_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

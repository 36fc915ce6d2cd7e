/* A scene file, as YAML and as JSON. One that loads must survive being written and read again. */
#include "document/document.h"
#include "document/writer.h"
#include "fuzz.h"
#include "wire/scene.h"

#include <string.h>

#include <jansson.h>

static void check_written(const lod_edit *edit, document_format format)
{
    wire_buffer packed = {.for_text = true};
    wire_pack_edit(&packed, edit);
    char *text = NULL;
    size_t size = 0;
    lod_error error;
    FILE *file = open_memstream(&text, &size);
    document_writer *writer = document_writer_create(file, format);
    document_write_packed(writer, wire_buffer_bytes(&packed));
    lod_status status = document_writer_finish(writer, &error);
    REQUIRE(fclose(file) == 0 && (status == LOD_OK || format == DOCUMENT_JSON));

    if (status == LOD_OK) {
        document_file document;
        lod_edit again;
        wire_buffer packed_again = {.for_text = true};
        REQUIRE(document_parse_scene(&document, format == DOCUMENT_JSON ? "a.json" : "a.yaml",
                                     (lod_text){text, size}, &again, &error) == LOD_OK);
        wire_pack_edit(&packed_again, &again);
        REQUIRE(lod_text_equal(wire_buffer_bytes(&packed), wire_buffer_bytes(&packed_again)));
        wire_buffer_free(&packed_again);
        document_close(&document);
    }
    free(text);
    wire_buffer_free(&packed);
}

static void load(const char *name, lod_text text)
{
    document_file document;
    lod_edit edit;
    lod_error error;
    lod_status status = document_parse_scene(&document, name, text, &edit, &error);
    REQUIRE(status != LOD_UNAVAILABLE);
    if (status == LOD_OK) {
        check_written(&edit, DOCUMENT_YAML);
        check_written(&edit, DOCUMENT_JSON);
        lod_scene *scene = lod_scene_create(NULL);
        status = lod_scene_edit(scene, &edit, &error);
        lod_scene_destroy(scene);
    }
    if (status != LOD_OK) {
        REQUIRE(document_message(&document, &error).text[0] == name[0]);
    }
    document_close(&document);
}

/* What Jansson takes for JSON, given all of it at once, is what we do. */
static void compare_with_jansson(lod_text text)
{
    document_file document;
    lod_error error;
    json_error_t problem;
    lod_status status = document_parse(&document, "a.json", text, &error);
    document_close(&document);
    json_t *json = json_loadb(text.data, text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &problem);
    if (json != NULL) {
        /* Jansson overlooks a NUL after a number or a word. */
        REQUIRE(status != LOD_BAD_REQUEST || memchr(text.data, 0, text.size) != NULL);
    } else if (status == LOD_OK) {
        bool has_byte_order_mark = text.data[0] == '\xEF';
        REQUIRE(has_byte_order_mark || json_error_code(&problem) == json_error_numeric_overflow ||
                json_error_code(&problem) == json_error_null_byte_in_key);
    }
    json_decref(json);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    load("a.yaml", (lod_text){(const char *)data, size});
    load("a.json", (lod_text){(const char *)data, size});
    compare_with_jansson((lod_text){(const char *)data, size});
    return 0;
}

/* Lets the wire's tests write values as YAML. */
#ifndef LOD_TESTS_WIRE_SUPPORT_H
#define LOD_TESTS_WIRE_SUPPORT_H

#include "wire/document.h"
#include "wire/frame.h"
#include "wire/writer.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define BYTES(literal) ((lod_text){(literal), sizeof(literal) - 1})

static inline void assert_text(lod_text text, const char *expected)
{
    if (!lod_text_equal(text, lod_text_of(expected))) {
        fail_msg("\"%s\" is not \"%s\"", lod_quote(text).text, expected);
    }
}

static inline void assert_contains(const char *text, const char *part)
{
    if (strstr(text, part) == NULL) {
        fail_msg("\"%s\" lacks \"%s\"", text, part);
    }
}

static inline void pack_yaml(wire_buffer *out, const char *yaml)
{
    wire_document document;
    lod_error error;
    if (wire_document_parse(&document, "test", lod_text_of(yaml), &error) != LOD_OK) {
        fail_msg("%s", wire_document_message(&document, &error).text);
    }
    wire_pack_value(out, &document.value);
    wire_document_close(&document);
}

/* Requires that `bytes` are one value, which is written as `expected`. */
static inline void assert_written(lod_text bytes, wire_format format, const char *expected)
{
    char text[4096] = "";
    lod_error error;
    assert_int_equal(wire_scan_value(bytes, &error), LOD_OK);
    FILE *file = fmemopen(text, sizeof text, "w");
    wire_writer *writer = wire_writer_create(file, format);
    wire_write_packed(writer, bytes);
    assert_int_equal(wire_writer_finish(writer, &error), LOD_OK);
    assert_int_equal(fclose(file), 0);
    text[strcspn(text, "\n")] = '\0';
    assert_string_equal(text, expected);
}

/* Empties the buffer too. */
static inline void assert_packed(wire_buffer *packed, const char *yaml)
{
    assert_false(packed->failed);
    assert_written(wire_buffer_bytes(packed), WIRE_YAML, yaml);
    wire_buffer_free(packed);
}

#endif

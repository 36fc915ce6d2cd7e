/* Lets the wire's tests write values as YAML. */
#ifndef LOD_TESTS_WIRE_SUPPORT_H
#define LOD_TESTS_WIRE_SUPPORT_H

#include "document/document.h"
#include "document/writer.h"
#include "wire/frame.h"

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
    document_file document;
    lod_error error;
    if (document_parse(&document, "test", lod_text_of(yaml), &error) != LOD_OK) {
        fail_msg("%s", document_message(&document, &error).text);
    }
    wire_pack_value(out, &document.value);
    document_close(&document);
}

/* Requires that `bytes` are one value, which is written as `expected`. */
static inline void assert_written(lod_text bytes, document_format format, const char *expected)
{
    char text[4096] = "";
    lod_error error;
    assert_int_equal(wire_scan_value(bytes, &error), LOD_OK);
    FILE *file = fmemopen(text, sizeof text, "w");
    document_writer *writer = document_writer_create(file, format);
    document_write_packed(writer, bytes);
    assert_int_equal(document_writer_finish(writer, &error), LOD_OK);
    assert_int_equal(fclose(file), 0);
    text[strcspn(text, "\n")] = '\0';
    assert_string_equal(text, expected);
}

/* Empties the buffer too. */
static inline void assert_packed(wire_buffer *packed, const char *yaml)
{
    assert_false(packed->failed);
    assert_written(wire_buffer_bytes(packed), DOCUMENT_YAML, yaml);
    wire_buffer_free(packed);
}

#endif

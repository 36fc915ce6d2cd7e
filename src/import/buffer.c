#include "import/buffer.h"

#include "import/uri.h"

#include <string.h>

#include <openssl/evp.h>

lod_status import_read_list(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    (void)arena;
    if (value->type != MSGPACK_OBJECT_ARRAY) {
        return wire_fail_type(value, "a list", error);
    }
    *(import_list *)out = (import_list){value->via.array.ptr, value->via.array.size};
    return LOD_OK;
}

lod_status import_look_up(const import_part *part, const char *key, const wire_value *index,
                          const wire_value **entry, size_t *at, lod_error *error)
{
    const wire_value *value = wire_find(&part->json.value, key);
    import_list list = {0};
    if ((value != NULL && import_read_list(NULL, value, &list, error) != LOD_OK) ||
        wire_read_size(NULL, index, at, error) != LOD_OK) {
        lod_message cause = lod_error_message(error);
        lod_fail(error, error->status, "an index into it is of no use: %s", cause.text);
        return lod_error_within(error, "%s", key);
    }
    if (*at >= list.count) {
        lod_fail(error, LOD_BAD_REQUEST, "entry %zu is named, but there are only %zu", *at,
                 list.count);
        return lod_error_within(error, "%s", key);
    }
    *entry = &list.at[*at];
    return LOD_OK;
}

/* The bytes replace the text in the tree, so that a buffer is decoded once for all its views. */
static lod_status decode_data(wire_value *uri, lod_error *error)
{
    lod_text text = wire_text(uri);
    const char *marker = memmem(text.data, text.size, ";base64,", 8);
    if (marker == NULL) {
        return lod_fail(error, LOD_BAD_REQUEST, "a data URI must be in base64");
    }
    const unsigned char *digits = (const unsigned char *)marker + 8;
    int count = (int)(text.data + text.size - (const char *)digits);
    unsigned char *bytes = lod_malloc((size_t)count + 1);
    if (bytes == NULL) {
        return lod_fail_memory(error);
    }
    int size = EVP_DecodeBlock(bytes, digits, count);
    if (size >= 0) {
        memcpy((char *)text.data, bytes, (size_t)size);
        *uri = (wire_value){MSGPACK_OBJECT_BIN, {.bin = {(uint32_t)size, text.data}}};
    }
    lod_free(bytes);
    return size >= 0 ? LOD_OK : lod_fail(error, LOD_BAD_REQUEST, "not valid base64");
}

static lod_status read_buffer(import_source *source, import_part *part, const wire_value *uri,
                              lod_text *bytes, lod_error *error)
{
    if (uri == NULL) {
        *bytes = part->binary;
        return LOD_OK;
    }
    if (import_uri_has_scheme(wire_text(uri), "data:") &&
        decode_data((wire_value *)uri, error) != LOD_OK) {
        return error->status;
    }
    if (uri->type == MSGPACK_OBJECT_BIN) {
        *bytes = (lod_text){uri->via.bin.ptr, uri->via.bin.size};
        return LOD_OK;
    }
    lod_text text;
    if (wire_read_text(NULL, uri, &text, error) != LOD_OK ||
        import_uri_resolve(&part->json.arena, part->uri, text, &text, error) != LOD_OK) {
        return error->status;
    }
    return import_source_buffer(source, text, bytes, error);
}

typedef struct view_fields {
    const wire_value *buffer;
    size_t offset, size, stride;
} view_fields;

lod_status import_read_view(import_source *source, import_part *part, const wire_value *index,
                            import_view *view, lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_REQUIRED("buffer", wire_read_value, view_fields, buffer),
        WIRE_OPTIONAL("byteOffset", wire_read_size, view_fields, offset),
        WIRE_REQUIRED("byteLength", wire_read_size, view_fields, size),
        WIRE_OPTIONAL("byteStride", wire_read_size, view_fields, stride),
    };
    view_fields read = {0};
    const wire_value *entry = NULL;
    size_t view_at = 0;
    size_t buffer_at = 0;
    lod_text bytes = {0};
    if (import_look_up(part, "bufferViews", index, &entry, &view_at, error) != LOD_OK) {
        return error->status;
    }
    if (IMPORT_READ_FIELDS(part, entry, fields, &read, error) != LOD_OK) {
        return lod_error_within(error, "bufferViews[%zu]", view_at);
    }
    if (import_look_up(part, "buffers", read.buffer, &entry, &buffer_at, error) != LOD_OK) {
        return error->status;
    }
    if (read_buffer(source, part, wire_find(entry, "uri"), &bytes, error) != LOD_OK) {
        return lod_error_within(error, "buffers[%zu].uri", buffer_at);
    }
    *view = (import_view){.stride = read.stride};
    if (bytes.data == NULL) {
        return LOD_OK;
    }
    if (read.offset > bytes.size || read.size > bytes.size - read.offset) {
        lod_fail(error, LOD_BAD_REQUEST, "it ends past its buffer's %zu bytes", bytes.size);
        return lod_error_within(error, "bufferViews[%zu]", view_at);
    }
    view->bytes = (lod_text){bytes.data + read.offset, read.size};
    return LOD_OK;
}

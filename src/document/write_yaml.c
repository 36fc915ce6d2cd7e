#include "document/emitter.h"
#include "document/syntax.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include <openssl/evp.h>
#include <yaml.h>

/* Making an event fails only for want of memory, as does emitting one in its proper place. */
static lod_status emit(yaml_emitter_t *emitter, int made, yaml_event_t *event, lod_error *error)
{
    return made && yaml_emitter_emit(emitter, event) ? LOD_OK : lod_fail_memory(error);
}

static int print(void *file, unsigned char *text, size_t size)
{
    (void)fwrite(text, 1, size, file);
    return true;
}

static void destroy(void *state)
{
    yaml_emitter_delete(state);
    free(state);
}

static void *create(FILE *file)
{
    yaml_emitter_t *emitter = malloc(sizeof *emitter);
    if (emitter == NULL || !yaml_emitter_initialize(emitter)) {
        free(emitter);
        return NULL;
    }
    yaml_emitter_set_output(emitter, print, file);
    yaml_emitter_set_width(emitter, -1);
    yaml_emitter_set_unicode(emitter, true);

    yaml_event_t event;
    if (!yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING) ||
        !yaml_emitter_emit(emitter, &event) ||
        !yaml_document_start_event_initialize(&event, NULL, NULL, NULL, true) ||
        !yaml_emitter_emit(emitter, &event)) {
        destroy(emitter);
        return NULL;
    }
    return emitter;
}

static lod_status begin(void *state, bool is_map, bool on_one_line, lod_error *error)
{
    yaml_event_t event;
    yaml_mapping_style_t map = on_one_line ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE;
    yaml_sequence_style_t list = on_one_line ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE;
    int made = is_map ? yaml_mapping_start_event_initialize(&event, NULL, NULL, true, map)
                      : yaml_sequence_start_event_initialize(&event, NULL, NULL, true, list);
    return emit(state, made, &event, error);
}

static lod_status end(void *state, bool is_map, lod_error *error)
{
    yaml_event_t event;
    int made = is_map ? yaml_mapping_end_event_initialize(&event)
                      : yaml_sequence_end_event_initialize(&event);
    return emit(state, made, &event, error);
}

static lod_status emit_text(void *state, const char *tag, lod_text text, bool is_plain,
                            lod_error *error)
{
    yaml_event_t event;
    int made = yaml_scalar_event_initialize(
        &event, NULL, (const yaml_char_t *)tag, (const yaml_char_t *)text.data, (int)text.size,
        tag == NULL, tag == NULL,
        is_plain ? YAML_PLAIN_SCALAR_STYLE : YAML_DOUBLE_QUOTED_SCALAR_STYLE);
    return emit(state, made, &event, error);
}

static lod_status emit_word(void *state, const char *word, lod_error *error)
{
    return emit_text(state, NULL, lod_text_of(word), true, error);
}

static lod_status emit_bytes(void *state, const char *tag, const char *bytes, uint32_t size,
                             lod_error *error)
{
    unsigned char *base64 = malloc((size_t)size / 3 * 4 + 5);
    if (base64 == NULL) {
        return lod_fail_memory(error);
    }
    int length = EVP_EncodeBlock(base64, (const unsigned char *)bytes, (int)size);
    lod_status status =
        emit_text(state, tag, (lod_text){(const char *)base64, (size_t)length}, false, error);
    free(base64);
    return status;
}

/* True for a string that no YAML reader, of version 1.1 or 1.2, would take for anything else. */
static bool needs_no_quotes(lod_text text)
{
    static const char *const words[] = {"null", "true", "false", "yes", "no",
                                        "on",   "off",  "y",     "n"};
    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if (!isalpha(c) && c != '/' && c != '_' &&
            (i == 0 || !(isdigit(c) || c == '.' || c == '-'))) {
            return false;
        }
    }
    for (size_t i = 0; text.size > 0 && i < LOD_COUNT_OF(words); i++) {
        if (tolower((unsigned char)text.data[0]) == words[i][0] && text.size == strlen(words[i]) &&
            strncasecmp(text.data, words[i], text.size) == 0) {
            return false;
        }
    }
    return text.size > 0;
}

static lod_status scalar(void *state, const wire_value *value, lod_error *error)
{
    double number = 0;
    if (wire_number(value, &number)) {
        if (isfinite(number)) {
            return emit_word(state, document_format_number(value).text, error);
        }
        return emit_word(state, isnan(number) ? ".nan" : number < 0 ? "-.inf" : ".inf", error);
    }
    char tag[16];
    switch (value->type) {
    case MSGPACK_OBJECT_BOOLEAN:
        return emit_word(state, value->via.boolean ? "true" : "false", error);
    case MSGPACK_OBJECT_STR:
        return emit_text(state, NULL, wire_text(value), needs_no_quotes(wire_text(value)), error);
    case MSGPACK_OBJECT_BIN:
        return emit_bytes(state, DOCUMENT_BINARY_TAG, value->via.bin.ptr, value->via.bin.size,
                          error);
    case MSGPACK_OBJECT_EXT:
        (void)snprintf(tag, sizeof tag, DOCUMENT_EXTENSION_TAG "%d", value->via.ext.type);
        return emit_bytes(state, tag, value->via.ext.ptr, value->via.ext.size, error);
    default:
        return emit_word(state, "null", error);
    }
}

static lod_status finish(void *state, lod_error *error)
{
    yaml_event_t event;
    if (emit(state, yaml_document_end_event_initialize(&event, true), &event, error) != LOD_OK) {
        return error->status;
    }
    return emit(state, yaml_stream_end_event_initialize(&event), &event, error);
}

const document_emitter document_yaml_emitter = {create, begin, end, scalar, NULL, finish, destroy};

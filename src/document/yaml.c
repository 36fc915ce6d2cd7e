/* libyaml's events as ours. */
#include "document/syntax.h"
#include "wire/read.h"

#include <string.h>

#include <openssl/evp.h>
#include <yaml.h>

static document_mark mark_of(yaml_mark_t mark)
{
    return (document_mark){mark.line + 1, mark.column + 1};
}

static lod_text text_of(const yaml_char_t *string)
{
    return lod_text_of((const char *)string);
}

static lod_status fail_tag(const yaml_char_t *tag, lod_error *error)
{
    return lod_fail(error, LOD_BAD_REQUEST, "the tag %s is unknown, or does not fit its value",
                    lod_quote(text_of(tag)).text);
}

/* In place, since the bytes are fewer than their text. */
static lod_status decode_base64(yaml_char_t *text, size_t size, uint32_t *decoded, lod_error *error)
{
    EVP_ENCODE_CTX *context = EVP_ENCODE_CTX_new();
    unsigned char *bytes = malloc(size + 1);
    lod_status status = LOD_OK;
    int body = 0;
    int tail = 0;
    if (context == NULL || bytes == NULL) {
        status = lod_fail_memory(error);
    } else {
        EVP_DecodeInit(context);
        if (EVP_DecodeUpdate(context, bytes, &body, text, (int)size) < 0 ||
            EVP_DecodeFinal(context, bytes + body, &tail) < 0) {
            status = lod_fail(error, LOD_BAD_REQUEST, "binary data is not valid base64");
        } else {
            *decoded = (uint32_t)(body + tail);
            memcpy(text, bytes, *decoded);
        }
    }
    free(bytes);
    EVP_ENCODE_CTX_free(context);
    return status;
}

static lod_status read_tagged(const yaml_event_t *event, wire_value *value, lod_error *error)
{
    const char *tag = (const char *)event->data.scalar.tag;
    yaml_char_t *bytes = event->data.scalar.value;
    lod_text text = {(const char *)bytes, event->data.scalar.length};

    if (strcmp(tag, DOCUMENT_BINARY_TAG) == 0) {
        *value = (wire_value){MSGPACK_OBJECT_BIN, {.bin = {0, text.data}}};
        return decode_base64(bytes, text.size, &value->via.bin.size, error);
    }
    if (strncmp(tag, DOCUMENT_EXTENSION_TAG, strlen(DOCUMENT_EXTENSION_TAG)) == 0) {
        char *end = NULL;
        const char *digits = tag + strlen(DOCUMENT_EXTENSION_TAG);
        long type = strtol(digits, &end, 10);
        if (end != digits && *end == '\0' && type >= INT8_MIN && type <= INT8_MAX) {
            *value = (wire_value){MSGPACK_OBJECT_EXT, {.ext = {(int8_t)type, 0, text.data}}};
            return decode_base64(bytes, text.size, &value->via.ext.size, error);
        }
    }
    *value = document_resolve_scalar(text);
    double number = 0;
    if (strcmp(tag, YAML_FLOAT_TAG) == 0 && wire_number(value, &number)) {
        *value = (wire_value){MSGPACK_OBJECT_FLOAT64, {.f64 = number}};
        return LOD_OK;
    }
    bool fits = (strcmp(tag, YAML_INT_TAG) == 0 && wire_number(value, &number)) ||
                (strcmp(tag, YAML_BOOL_TAG) == 0 && value->type == MSGPACK_OBJECT_BOOLEAN) ||
                (strcmp(tag, YAML_NULL_TAG) == 0 && value->type == MSGPACK_OBJECT_NIL);
    return fits ? LOD_OK : fail_tag(event->data.scalar.tag, error);
}

static lod_status read_scalar(const yaml_event_t *event, document_event *ours, lod_error *error)
{
    const char *tag = (const char *)event->data.scalar.tag;
    lod_text text = {(const char *)event->data.scalar.value, event->data.scalar.length};
    ours->type = DOCUMENT_EVENT_SCALAR;
    ours->anchor = text_of(event->data.scalar.anchor);
    if (tag == NULL && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE) {
        ours->scalar = document_resolve_scalar(text);
        ours->is_merge = strcmp(text.data, "<<") == 0;
        return LOD_OK;
    }
    if (tag == NULL || strcmp(tag, YAML_STR_TAG) == 0 || strcmp(tag, "!") == 0) {
        ours->scalar = (wire_value){MSGPACK_OBJECT_STR, {.str = {(uint32_t)text.size, text.data}}};
        return LOD_OK;
    }
    return read_tagged(event, &ours->scalar, error);
}

static lod_status check_tag(const yaml_char_t *tag, const char *usual, lod_error *error)
{
    return tag == NULL || strcmp((const char *)tag, usual) == 0 ? LOD_OK : fail_tag(tag, error);
}

static lod_status emit_event(const yaml_event_t *event, document_listener listener,
                             lod_error *error)
{
    document_event ours = {.type = DOCUMENT_EVENT_END, .mark = mark_of(event->start_mark)};
    lod_status status = LOD_OK;
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        status = read_scalar(event, &ours, error);
        break;
    case YAML_ALIAS_EVENT:
        ours.type = DOCUMENT_EVENT_ALIAS;
        ours.anchor = text_of(event->data.alias.anchor);
        break;
    case YAML_SEQUENCE_START_EVENT:
        ours.type = DOCUMENT_EVENT_LIST;
        ours.anchor = text_of(event->data.sequence_start.anchor);
        status = check_tag(event->data.sequence_start.tag, YAML_SEQ_TAG, error);
        break;
    case YAML_MAPPING_START_EVENT:
        ours.type = DOCUMENT_EVENT_MAP;
        ours.anchor = text_of(event->data.mapping_start.anchor);
        status = check_tag(event->data.mapping_start.tag, YAML_MAP_TAG, error);
        break;
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        break;
    default:
        return LOD_OK;
    }
    return status == LOD_OK ? listener.on_event(listener.context, &ours, error) : status;
}

static lod_status fail_syntax(const yaml_parser_t *parser, lod_text text, document_mark *failure,
                              lod_error *error)
{
    if (parser->error == YAML_MEMORY_ERROR || parser->problem == NULL) {
        return lod_fail_memory(error);
    }
    if (parser->error == YAML_READER_ERROR) {
        *failure = (document_mark){1, 1};
        size_t offset = parser->problem_offset < text.size ? parser->problem_offset : text.size;
        document_mark_advance(failure, (lod_text){text.data, offset});
        return lod_fail(error, LOD_BAD_REQUEST, "%s; the file must be text in UTF-8",
                        parser->problem);
    }
    *failure = mark_of(parser->problem_mark);
    if (parser->buffer.pointer < parser->buffer.last && *parser->buffer.pointer == '\t') {
        return lod_fail(error, LOD_BAD_REQUEST, "found a tab; YAML is indented with spaces");
    }
    if (parser->context == NULL) {
        return lod_fail(error, LOD_BAD_REQUEST, "not valid YAML: %s", parser->problem);
    }
    return lod_fail(error, LOD_BAD_REQUEST, "not valid YAML: %s %s from line %zu", parser->problem,
                    parser->context, mark_of(parser->context_mark).line);
}

lod_status document_parse_yaml(lod_text text, document_listener listener, document_mark *failure,
                               lod_error *error)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser)) {
        return lod_fail_memory(error);
    }
    yaml_parser_set_input_string(&parser, (const unsigned char *)text.data, text.size);
    lod_status status = LOD_OK;
    for (bool ended = false; status == LOD_OK && !ended;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) {
            status = fail_syntax(&parser, text, failure, error);
            break;
        }
        status = emit_event(&event, listener, error);
        if (status != LOD_OK) {
            *failure = mark_of(event.start_mark);
        }
        ended = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return status;
}

/* libyaml's events as ours. */
#include "document/syntax.h"
#include "wire/read.h"
#include "wire/utf8.h"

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

/* Between two words a blank is text. Anywhere else it was meant as a space, and would become part
 * of a key or a value that looks right and is not. Moves `mark` to it. */
static lod_status check_blanks(lod_text plain, document_mark *mark, lod_error *error)
{
    wire_blank blank;
    for (size_t end = 0; wire_find_blank(plain, end, &blank);) {
        end = blank.offset + blank.size;
        bool follows_dash = blank.offset == 1 && plain.data[0] == '-';
        if (blank.offset == 0 || end == plain.size || follows_dash ||
            strchr(": \n", plain.data[blank.offset - 1]) != NULL ||
            strchr("# \n", plain.data[end]) != NULL) {
            document_mark_advance(mark, (lod_text){plain.data, blank.offset});
            return lod_fail(error, LOD_BAD_REQUEST,
                            "found %s; use a plain space, or quote the text", blank.name);
        }
    }
    return LOD_OK;
}

static lod_status read_scalar(const yaml_event_t *event, document_event *ours, lod_error *error)
{
    const char *tag = (const char *)event->data.scalar.tag;
    lod_text text = {(const char *)event->data.scalar.value, event->data.scalar.length};
    ours->type = DOCUMENT_EVENT_SCALAR;
    ours->anchor = text_of(event->data.scalar.anchor);
    if (tag == NULL && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE) {
        ours->scalar = document_resolve_scalar(text);
        ours->is_merge = text.size == 2 && memcmp(text.data, "<<", 2) == 0;
        return check_blanks(text, &ours->mark, error);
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
                             document_mark *failure, lod_error *error)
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
    status = status == LOD_OK ? listener.on_event(listener.context, &ours, error) : status;
    if (status != LOD_OK) {
        *failure = ours.mark;
    }
    return status;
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

/* A blank in the text that would not parse, from `parsed` to the line of the failure, is the likely
 * cause. */
static void explain_by_blank(lod_text text, document_mark parsed, document_mark *failure,
                             lod_error *error)
{
    document_mark mark = {1, 1};
    size_t offset = 0;
    wire_blank blank;
    for (size_t from = 0; wire_find_blank(text, from, &blank); from = offset + blank.size) {
        document_mark_advance(&mark, (lod_text){text.data + offset, blank.offset - offset});
        offset = blank.offset;
        if (mark.line > failure->line) {
            return;
        }
        bool is_byte_order_mark = offset == 0 && text.data[0] == '\xEF';
        if (!is_byte_order_mark && (mark.line > parsed.line ||
                                    (mark.line == parsed.line && mark.column >= parsed.column))) {
            *failure = mark;
            lod_fail(error, error->status, "found %s; use a plain space (%s)", blank.name,
                     lod_error_message(error).text);
            return;
        }
    }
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
    document_mark parsed = {1, 1};
    for (bool ended = false; status == LOD_OK && !ended;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) {
            status = fail_syntax(&parser, text, failure, error);
            explain_by_blank(text, parsed, failure, error);
            break;
        }
        status = emit_event(&event, listener, failure, error);
        parsed = mark_of(event.end_mark);
        ended = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return status;
}

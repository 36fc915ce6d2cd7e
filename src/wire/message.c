#include "wire/message.h"

#include "wire/read.h"

#include <string.h>

static lod_status read_method(const wire_value *value, lod_text *method, lod_error *error)
{
    if (value->type == MSGPACK_OBJECT_BIN) {
        *method = (lod_text){value->via.bin.ptr, value->via.bin.size};
        return wire_check_text(*method, error);
    }
    return wire_read_text(NULL, value, method, error);
}

static bool read_envelope(const wire_value *value, wire_message *message, lod_error *error)
{
    uint32_t kind = 0;
    if (value->type != MSGPACK_OBJECT_ARRAY || value->via.array.size == 0 ||
        wire_read_uint32(NULL, value->via.array.ptr, &kind, error) != LOD_OK ||
        kind > WIRE_NOTIFICATION || value->via.array.size != (kind == WIRE_NOTIFICATION ? 3 : 4)) {
        return false;
    }
    *message = (wire_message){.kind = (wire_kind)kind};
    const wire_value *next = value->via.array.ptr + 1;
    if (kind != WIRE_NOTIFICATION &&
        wire_read_uint32(NULL, next++, &message->id, error) != LOD_OK) {
        return false;
    }
    if (kind == WIRE_RESPONSE) {
        message->error = next->type == MSGPACK_OBJECT_NIL ? NULL : next;
        message->result = next + 1;
        return true;
    }
    message->params = next + 1;
    return read_method(next, &message->method, error) == LOD_OK;
}

lod_status wire_message_read(wire_arena *arena, lod_text bytes, wire_message *message,
                             lod_error *error)
{
    wire_value value;
    if (wire_unpack(arena, bytes, &value, error) != LOD_OK) {
        return error->status;
    }
    if (!read_envelope(&value, message, error)) {
        return lod_fail(error, LOD_BAD_REQUEST,
                        "not MessagePack-RPC: expected [0, msgid, method, params] or "
                        "[2, method, params], with a msgid below 2^32");
    }
    return LOD_OK;
}

lod_status wire_message_params(const wire_message *message, const wire_value **map,
                               lod_error *error)
{
    static const wire_value empty = {.type = MSGPACK_OBJECT_MAP, .via.map = {0, NULL}};
    const wire_value *params = message->params;
    if (params->type == MSGPACK_OBJECT_ARRAY && params->via.array.size <= 1) {
        *map = params->via.array.size == 0 ? &empty : params->via.array.ptr;
        if ((*map)->type == MSGPACK_OBJECT_MAP) {
            return LOD_OK;
        }
    }
    lod_fail(error, LOD_BAD_REQUEST, "expected a list of one map, or an empty list");
    return lod_error_within(error, "params");
}

/* A message is "place: cause", or a cause alone. A place has no space before its first step ends.
 * A wrong guess does no harm, since the two are joined again for showing. */
static size_t place_size(lod_text message)
{
    const char *end = memmem(message.data, message.size, ": ", 2);
    if (end == NULL || end - message.data >= LOD_PLACE_SIZE) {
        return 0;
    }
    for (const char *at = message.data; at < end && *at != '.' && *at != '['; at++) {
        if (*at == ' ') {
            return 0;
        }
    }
    return (size_t)(end - message.data);
}

lod_status wire_error_read(const wire_value *value, lod_error *error)
{
    lod_text code = wire_text(wire_find(value, "code"));
    lod_status status = LOD_BAD_REQUEST;
    while (status < LOD_UNAVAILABLE &&
           !lod_text_equal(code, lod_text_of(lod_status_name(status)))) {
        status++;
    }

    lod_text text = wire_text(wire_find(value, "message"));
    if (text.size == 0) {
        return lod_fail(error, status, "the daemon gave no reason");
    }
    size_t place = place_size(text);
    size_t skip = place == 0 ? 0 : place + strlen(": ");
    lod_fail(error, status, "%.*s", (int)(text.size - skip), text.data + skip);
    return lod_error_within(error, "%.*s", (int)place, text.data);
}

void wire_begin_request(wire_buffer *out, uint32_t id, const char *method)
{
    wire_pack_list(out, 4);
    wire_pack_uint(out, WIRE_REQUEST);
    wire_pack_uint(out, id);
    wire_pack_string(out, method);
    wire_pack_list(out, 1);
}

void wire_begin_notification(wire_buffer *out, const char *method)
{
    wire_pack_list(out, 3);
    wire_pack_uint(out, WIRE_NOTIFICATION);
    wire_pack_string(out, method);
    wire_pack_list(out, 1);
}

static void begin_answer(wire_buffer *out, uint32_t id)
{
    wire_pack_list(out, 4);
    wire_pack_uint(out, WIRE_RESPONSE);
    wire_pack_uint(out, id);
}

void wire_begin_response(wire_buffer *out, uint32_t id)
{
    begin_answer(out, id);
    wire_pack_nil(out);
}

static void put_error(wire_buffer *out, const lod_error *error)
{
    wire_put_string(out, "code", lod_status_name(error->status));
    wire_put_string(out, "message", lod_error_message(error).text);
}

void wire_pack_failure(wire_buffer *out, uint32_t id, const lod_error *error)
{
    begin_answer(out, id);
    wire_pack_map(out, 2);
    put_error(out, error);
    wire_pack_nil(out);
}

void wire_pack_error(wire_buffer *out, lod_text method, const lod_error *error)
{
    wire_begin_notification(out, "error");
    wire_pack_map(out, 3);
    put_error(out, error);
    wire_pack_string(out, "method");
    if (method.size == 0) {
        wire_pack_nil(out);
    } else {
        wire_pack_string(out, lod_quote(method).text);
    }
}

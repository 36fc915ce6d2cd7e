#include "wire/message.h"

#include "wire/frame.h"
#include "wire/read.h"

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

bool wire_message_peek(lod_text prefix, wire_message *message)
{
    wire_value values[4] = {0};
    size_t count = 0;
    size_t offset = wire_list_header_size(prefix, &count);
    if (offset == 0 || count < 3 || count > LOD_COUNT_OF(values)) {
        return false;
    }
    /* All but the params, which stay nil. A scalar takes no room in a zone. */
    for (size_t at = 0; at + 1 < count; at++) {
        size_t size = wire_scalar_size((lod_text){prefix.data + offset, prefix.size - offset});
        if (size == 0 || msgpack_unpack(prefix.data, offset + size, &offset, &(msgpack_zone){0},
                                        &values[at]) != MSGPACK_UNPACK_SUCCESS) {
            return false;
        }
    }
    lod_error ignored;
    wire_value list = {MSGPACK_OBJECT_ARRAY, {.array = {(uint32_t)count, values}}};
    if (!read_envelope(&list, message, &ignored) || message->kind == WIRE_RESPONSE) {
        *message = (wire_message){0};
        return false;
    }
    message->params = NULL;
    return true;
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

lod_status wire_error_read(const wire_value *value, lod_error *error)
{
    lod_text code = wire_text(wire_find(value, "code"));
    lod_status status = LOD_BAD_REQUEST;
    while (status < LOD_UNAVAILABLE &&
           !lod_text_equal(code, lod_text_of(lod_status_name(status)))) {
        status++;
    }

    const wire_value *place = wire_find(value, "place");
    bool has_place = place != NULL && place->type == MSGPACK_OBJECT_ARRAY;
    lod_text cause = wire_text(wire_find(value, has_place ? "cause" : "message"));
    if (cause.size == 0) {
        return lod_fail(error, status, "the daemon gave no reason");
    }
    lod_fail(error, status, "%.*s", (int)cause.size, cause.data);
    for (uint32_t at = has_place ? place->via.array.size : 0; at-- > 0;) {
        const wire_value *step = &place->via.array.ptr[at];
        lod_text key = wire_text(step);
        if (step->type == MSGPACK_OBJECT_POSITIVE_INTEGER) {
            lod_error_within(error, "[%zu]", (size_t)step->via.u64);
        } else if (key.data != NULL) {
            lod_error_within(error, "%.*s", (int)key.size, key.data);
        }
    }
    return status;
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

static void put_place(wire_buffer *out, const lod_error *error)
{
    wire_pack_string(out, "place");
    size_t list = wire_begin_list(out);
    size_t count = 0;
    lod_place_step step;
    for (size_t cursor = 0; lod_error_next_step(error, &cursor, &step); count++) {
        if (step.is_index) {
            wire_pack_uint(out, step.index);
        } else {
            wire_pack_text(out, step.key);
        }
    }
    wire_pack_end(out, list, count);
}

/* The caller adds `more_keys` to the map. */
static void begin_error(wire_buffer *out, const lod_error *error, size_t more_keys)
{
    bool has_place = error->place[0] != '\0';
    wire_pack_map(out, (has_place ? 4 : 2) + more_keys);
    wire_put_string(out, "code", lod_status_name(error->status));
    wire_put_string(out, "message", lod_error_message(error).text);
    if (has_place) {
        put_place(out, error);
        wire_put_string(out, "cause", error->cause);
    }
}

void wire_pack_failure(wire_buffer *out, uint32_t id, const lod_error *error)
{
    begin_answer(out, id);
    begin_error(out, error, 0);
    wire_pack_nil(out);
}

void wire_pack_error(wire_buffer *out, lod_text method, const lod_error *error)
{
    wire_begin_notification(out, "error");
    begin_error(out, error, 1);
    wire_pack_string(out, "method");
    if (method.size == 0) {
        wire_pack_nil(out);
    } else {
        wire_pack_string(out, lod_quote(method).text);
    }
}

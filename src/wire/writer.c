#include "wire/emitter.h"
#include "wire/frame.h"

#include <assert.h>
#include <float.h>
#include <inttypes.h>
#include <string.h>

struct wire_writer {
    const wire_emitter *emitter;
    void *state;
    wire_arena arena;
    bool is_map[WIRE_MAX_DEPTH];
    unsigned depth;
    lod_error error; /* LOD_OK until the first */
};

wire_digits wire_format_number(const wire_value *number)
{
    wire_digits digits;
    char *text = digits.text;
    if (number->type == MSGPACK_OBJECT_POSITIVE_INTEGER) {
        (void)snprintf(text, sizeof digits, "%" PRIu64, number->via.u64);
        return digits;
    }
    if (number->type == MSGPACK_OBJECT_NEGATIVE_INTEGER) {
        (void)snprintf(text, sizeof digits, "%" PRId64, number->via.i64);
        return digits;
    }
    for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        (void)snprintf(text, sizeof digits, "%.*g", precision, number->via.f64);
        if (precision == DBL_DECIMAL_DIG || strtod(text, NULL) == number->via.f64) {
            break;
        }
    }
    if (strchr(text, '.') == NULL) {
        char *exponent = text + strcspn(text, "e");
        memmove(exponent + 2, exponent, strlen(exponent) + 1);
        exponent[0] = '.';
        exponent[1] = '0';
    }
    return digits;
}

wire_writer *wire_writer_create(FILE *file, wire_format format)
{
    wire_writer *writer = calloc(1, sizeof *writer);
    if (writer == NULL || !wire_arena_init(&writer->arena, WIRE_ARENA_SMALL)) {
        free(writer);
        return NULL;
    }
    writer->emitter = format == WIRE_JSON ? &wire_json_emitter : &wire_yaml_emitter;
    writer->state = writer->emitter->create(file);
    if (writer->state == NULL) {
        wire_arena_close(&writer->arena);
        free(writer);
        return NULL;
    }
    return writer;
}

static bool is_sound(const wire_writer *writer)
{
    return writer->error.status == LOD_OK;
}

lod_status wire_writer_finish(wire_writer *writer, lod_error *error)
{
    if (!is_sound(writer)) {
        *error = writer->error;
    }
    lod_status status =
        is_sound(writer) ? writer->emitter->finish(writer->state, error) : error->status;
    writer->emitter->destroy(writer->state);
    wire_arena_close(&writer->arena);
    free(writer);
    return status;
}

static void break_line(wire_writer *writer)
{
    if (writer->emitter->break_line != NULL) {
        writer->emitter->break_line(writer->state);
    }
}

void wire_write_begin(wire_writer *writer, bool is_map)
{
    assert(writer->depth < WIRE_MAX_DEPTH);
    writer->is_map[writer->depth++] = is_map;
    if (is_sound(writer)) {
        writer->emitter->begin(writer->state, is_map, false, &writer->error);
    }
}

void wire_write_end(wire_writer *writer)
{
    writer->depth--;
    if (is_sound(writer)) {
        break_line(writer);
        writer->emitter->end(writer->state, writer->is_map[writer->depth], &writer->error);
    }
}

void wire_write_key(wire_writer *writer, lod_text key)
{
    wire_value value = {MSGPACK_OBJECT_STR, {.str = {(uint32_t)key.size, key.data}}};
    if (is_sound(writer)) {
        break_line(writer);
        writer->emitter->scalar(writer->state, &value, &writer->error);
    }
}

static lod_status write_value(wire_writer *writer, const wire_value *value)
{
    const wire_emitter *emitter = writer->emitter;
    lod_error *error = &writer->error;
    bool is_map = value->type == MSGPACK_OBJECT_MAP;
    if (!is_map && value->type != MSGPACK_OBJECT_ARRAY) {
        return emitter->scalar(writer->state, value, error);
    }
    if (emitter->begin(writer->state, is_map, true, error) != LOD_OK) {
        return error->status;
    }
    for (uint32_t i = 0; is_map && i < value->via.map.size; i++) {
        const msgpack_object_kv *pair = &value->via.map.ptr[i];
        if (write_value(writer, &pair->key) != LOD_OK) {
            return error->status;
        }
        if (write_value(writer, &pair->val) != LOD_OK) {
            return lod_error_within(error, "%s", lod_quote(wire_text(&pair->key)).text);
        }
    }
    for (uint32_t i = 0; !is_map && i < value->via.array.size; i++) {
        if (write_value(writer, &value->via.array.ptr[i]) != LOD_OK) {
            return lod_error_within(error, "[%" PRIu32 "]", i);
        }
    }
    return emitter->end(writer->state, is_map, error);
}

bool wire_write_packed(wire_writer *writer, lod_text bytes)
{
    wire_value value;
    wire_arena_clear(&writer->arena);
    if (!is_sound(writer) || wire_unpack(&writer->arena, bytes, &value, &writer->error) != LOD_OK) {
        return false;
    }
    if (writer->depth > 0 && !writer->is_map[writer->depth - 1]) {
        break_line(writer);
    }
    return write_value(writer, &value) == LOD_OK;
}

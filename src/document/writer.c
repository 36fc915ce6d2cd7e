#include "document/decimal.h"
#include "document/emitter.h"
#include "wire/frame.h"

#include <assert.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

struct document_writer {
    const document_emitter *emitter;
    void *state;
    wire_arena arena;
    bool is_map[WIRE_MAX_DEPTH];
    unsigned depth;
    lod_error error; /* LOD_OK until the first */
};

/* `whole` / 10^`places`, with a point unless `places` is 0. */
static document_digits format_decimal(bool is_negative, uint64_t whole, int places)
{
    char backwards[sizeof(document_digits)] = {0};
    int count = 0;
    do {
        backwards[count++] = (char)('0' + whole % 10);
        whole /= 10;
    } while (whole > 0 || count <= places);
    int last = 0;
    while (last < places - 1 && backwards[last] == '0') {
        last++;
    }
    document_digits digits = {"-"};
    char *end = digits.text + is_negative;
    for (int at = count - 1; at >= last; at--) {
        if (at == places - 1) {
            *end++ = '.';
        }
        *end++ = backwards[at];
    }
    return digits;
}

document_digits document_format_number(const wire_value *number)
{
    if (number->type == MSGPACK_OBJECT_POSITIVE_INTEGER) {
        return format_decimal(false, number->via.u64, 0);
    }
    if (number->type == MSGPACK_OBJECT_NEGATIVE_INTEGER) {
        return format_decimal(number->via.i64 < 0, -number->via.u64, 0);
    }
    uint64_t whole = 0;
    int places = 0;
    double rounded = wire_round_decimal(number->via.f64, DBL_DIG, &whole, &places);
    if (rounded == number->via.f64 && places > 0) {
        return format_decimal(rounded < 0, whole, places);
    }
    for (int more = 1; places > 0 && more <= DBL_DECIMAL_DIG - DBL_DIG; more++) {
        document_decimal decimal;
        if (document_decimal_round(fabs(number->via.f64), places + more, &decimal) &&
            document_decimal_value(decimal, &rounded) && rounded == fabs(number->via.f64)) {
            return format_decimal(number->via.f64 < 0, decimal.whole, decimal.places);
        }
    }
    document_digits digits;
    char *text = digits.text;
    for (int precision = places > 0 ? DBL_DIG + 1 : DBL_DIG; precision <= DBL_DECIMAL_DIG;
         precision++) {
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

document_writer *document_writer_create(FILE *file, document_format format)
{
    document_writer *writer = calloc(1, sizeof *writer);
    if (writer == NULL || !wire_arena_init(&writer->arena, WIRE_ARENA_SMALL)) {
        free(writer);
        return NULL;
    }
    writer->emitter = format == DOCUMENT_JSON ? &document_json_emitter : &document_yaml_emitter;
    writer->state = writer->emitter->create(file);
    if (writer->state == NULL) {
        wire_arena_close(&writer->arena);
        free(writer);
        return NULL;
    }
    return writer;
}

static bool is_ok(const document_writer *writer)
{
    return writer->error.status == LOD_OK;
}

lod_status document_writer_finish(document_writer *writer, lod_error *error)
{
    if (!is_ok(writer)) {
        *error = writer->error;
    }
    lod_status status =
        is_ok(writer) ? writer->emitter->finish(writer->state, error) : error->status;
    writer->emitter->destroy(writer->state);
    wire_arena_close(&writer->arena);
    free(writer);
    return status;
}

static void break_line(document_writer *writer)
{
    if (writer->emitter->break_line != NULL) {
        writer->emitter->break_line(writer->state);
    }
}

void document_write_begin(document_writer *writer, bool is_map)
{
    assert(writer->depth < WIRE_MAX_DEPTH);
    writer->is_map[writer->depth++] = is_map;
    if (is_ok(writer)) {
        writer->emitter->begin(writer->state, is_map, false, &writer->error);
    }
}

void document_write_end(document_writer *writer)
{
    writer->depth--;
    if (is_ok(writer)) {
        break_line(writer);
        writer->emitter->end(writer->state, writer->is_map[writer->depth], &writer->error);
    }
}

void document_write_key(document_writer *writer, lod_text key)
{
    wire_value value = {MSGPACK_OBJECT_STR, {.str = {(uint32_t)key.size, key.data}}};
    if (is_ok(writer)) {
        break_line(writer);
        writer->emitter->scalar(writer->state, &value, &writer->error);
    }
}

static lod_status write_value(document_writer *writer, const wire_value *value)
{
    const document_emitter *emitter = writer->emitter;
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

bool document_write_packed(document_writer *writer, lod_text bytes)
{
    wire_value value;
    wire_arena_clear(&writer->arena);
    if (!is_ok(writer) || wire_unpack(&writer->arena, bytes, &value, &writer->error) != LOD_OK) {
        return false;
    }
    if (writer->depth > 0 && !writer->is_map[writer->depth - 1]) {
        break_line(writer);
    }
    return write_value(writer, &value) == LOD_OK;
}

#include "wire/pack.h"

#include "base/bytes.h"

#include <assert.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

char *wire_buffer_extend(wire_buffer *out, size_t size)
{
    if (!lod_array_reserve(out, size)) {
        out->failed = true;
        return NULL;
    }
    out->count += size;
    return out->at + out->count - size;
}

void wire_buffer_rewind(wire_buffer *out, size_t count)
{
    out->count = count;
    out->failed = false;
}

void wire_buffer_free(wire_buffer *out)
{
    lod_array_free(out);
    out->failed = false;
}

lod_blob *wire_buffer_share(wire_buffer *out)
{
    lod_blob *blob = NULL;
    if (!out->failed) {
        blob = lod_blob_adopt(out->at, out->count);
        out->at = NULL;
    }
    wire_buffer_free(out);
    return blob;
}

lod_text wire_buffer_bytes(const wire_buffer *out)
{
    return (lod_text){out->at, out->count};
}

static inline int append(void *out, const char *bytes, size_t size)
{
    char *room = size > 0 ? wire_buffer_extend(out, size) : NULL;
    if (room != NULL) {
        memcpy(room, bytes, size);
    }
    return 0;
}

/* msgpack-c's packing is all inline, so a packer made on the spot costs nothing. */
#define PACKER(out) (&(msgpack_packer){(out), append})

void wire_pack_raw(wire_buffer *out, lod_text bytes)
{
    append(out, bytes.data, bytes.size);
}

void wire_pack_nil(wire_buffer *out)
{
    msgpack_pack_nil(PACKER(out));
}

void wire_pack_bool(wire_buffer *out, bool value)
{
    if (value) {
        msgpack_pack_true(PACKER(out));
    } else {
        msgpack_pack_false(PACKER(out));
    }
}

void wire_pack_uint(wire_buffer *out, uint64_t value)
{
    msgpack_pack_uint64(PACKER(out), value);
}

void wire_pack_int(wire_buffer *out, int64_t value)
{
    msgpack_pack_int64(PACKER(out), value);
}

double wire_round_decimal(double value, int digits, uint64_t *whole, int *places)
{
    static const double tens[] = {1e-4, 1e-3, 1e-2, 1e-1, 1e0,  1e1,  1e2,  1e3,
                                  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                  1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
    const double *ten_to = tens + 4;
    assert(digits <= DBL_DIG);
    double size = fabs(value);
    if (!(size >= 1e-4 && size < 1e15)) {
        return NAN;
    }
    int exponent = -4;
    while (ten_to[exponent + 1] <= size) {
        exponent++;
    }
    if ((*places = digits - 1 - exponent) < 0) {
        return NAN;
    }
    /* Both are exact, so their quotient is what reading the decimal would give. */
    double power = ten_to[*places];
    *whole = (uint64_t)rint(size * power);
    return copysign((double)*whole / power, value);
}

/* The double with the fewest decimal digits that rounds to `value`. */
static double shortest_decimal(float value)
{
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        double decimal = wire_round_decimal(value, digits, &(uint64_t){0}, &(int){0});
        if (isnan(decimal)) {
            char text[32];
            (void)snprintf(text, sizeof text, "%.*g", digits, (double)value);
            decimal = strtod(text, NULL);
        }
        if ((float)decimal == value) {
            return decimal;
        }
    }
    return value;
}

void wire_pack_float(wire_buffer *out, float value)
{
    if (out->for_text) {
        wire_pack_double(out, shortest_decimal(value));
    } else {
        msgpack_pack_float(PACKER(out), value);
    }
}

void wire_pack_double(wire_buffer *out, double value)
{
    if (out->for_text && fabs(value) <= 0x1p53 && value == trunc(value) &&
        (value != 0 || !signbit(value))) {
        wire_pack_int(out, (int64_t)value);
    } else {
        msgpack_pack_double(PACKER(out), value);
    }
}

void wire_pack_text(wire_buffer *out, lod_text text)
{
    msgpack_pack_str(PACKER(out), text.size);
    wire_pack_raw(out, text);
}

void wire_pack_string(wire_buffer *out, const char *string)
{
    wire_pack_text(out, (lod_text){string, strlen(string)});
}

char *wire_begin_binary(wire_buffer *out, size_t size)
{
    msgpack_pack_bin(PACKER(out), size);
    return out->failed ? NULL : wire_buffer_extend(out, size);
}

void wire_pack_doubles(wire_buffer *out, const double *values, size_t count)
{
    wire_pack_list(out, count);
    for (size_t i = 0; i < count; i++) {
        wire_pack_double(out, values[i]);
    }
}

void wire_pack_list(wire_buffer *out, size_t count)
{
    msgpack_pack_array(PACKER(out), count);
}

void wire_pack_map(wire_buffer *out, size_t count)
{
    msgpack_pack_map(PACKER(out), count);
}

void wire_put_bool(wire_buffer *out, const char *key, bool value)
{
    wire_pack_string(out, key);
    wire_pack_bool(out, value);
}

void wire_put_uint(wire_buffer *out, const char *key, uint64_t value)
{
    wire_pack_string(out, key);
    wire_pack_uint(out, value);
}

void wire_put_double(wire_buffer *out, const char *key, double value)
{
    wire_pack_string(out, key);
    wire_pack_double(out, value);
}

void wire_put_text(wire_buffer *out, const char *key, lod_text text)
{
    wire_pack_string(out, key);
    wire_pack_text(out, text);
}

void wire_put_string(wire_buffer *out, const char *key, const char *string)
{
    wire_pack_string(out, key);
    wire_pack_string(out, string);
}

/* The widest header, which has room for any count. */
size_t wire_begin_list(wire_buffer *out)
{
    size_t begun = out->count;
    wire_pack_list(out, UINT32_MAX);
    return begun;
}

size_t wire_begin_map(wire_buffer *out)
{
    size_t begun = out->count;
    wire_pack_map(out, UINT32_MAX);
    return begun;
}

void wire_pack_end(wire_buffer *out, size_t begun, size_t count)
{
    if (!out->failed) {
        uint32_t big_endian = lod_big32((uint32_t)count);
        memcpy(out->at + begun + 1, &big_endian, sizeof big_endian);
    }
}

void wire_pack_value(wire_buffer *out, const wire_value *value)
{
    switch (value->type) {
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        if ((float)value->via.f64 == value->via.f64) {
            msgpack_pack_float(PACKER(out), (float)value->via.f64);
        } else {
            msgpack_pack_double(PACKER(out), isnan(value->via.f64) ? NAN : value->via.f64);
        }
        break;
    case MSGPACK_OBJECT_ARRAY:
        wire_pack_list(out, value->via.array.size);
        for (uint32_t i = 0; i < value->via.array.size; i++) {
            wire_pack_value(out, &value->via.array.ptr[i]);
        }
        break;
    case MSGPACK_OBJECT_MAP:
        wire_pack_map(out, value->via.map.size);
        for (uint32_t i = 0; i < value->via.map.size; i++) {
            wire_pack_value(out, &value->via.map.ptr[i].key);
            wire_pack_value(out, &value->via.map.ptr[i].val);
        }
        break;
    default:
        msgpack_pack_object(PACKER(out), *value);
    }
}

/* Readers of numbers, text and other single values. */
#include "wire/read.h"
#include "wire/utf8.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

lod_status wire_fail_type(const wire_value *value, const char *wanted, lod_error *error)
{
    lod_text text = wire_text(value);
    if (value->type == MSGPACK_OBJECT_STR && wire_check_text(text, error) == LOD_OK) {
        return lod_fail(error, LOD_BAD_REQUEST, "expected %s, not the string \"%s\"", wanted,
                        lod_quote(text).text);
    }
    return lod_fail(error, LOD_BAD_REQUEST, "expected %s, not %s", wanted, wire_describe(value));
}

lod_status wire_read_bool(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    (void)arena;
    if (value->type != MSGPACK_OBJECT_BOOLEAN) {
        return wire_fail_type(value, "true or false", error);
    }
    *(bool *)out = value->via.boolean;
    return LOD_OK;
}

lod_status wire_read_double(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    (void)arena;
    double *number = out;
    if (value->type == MSGPACK_OBJECT_FLOAT64) {
        *number = value->via.f64;
    } else if (!wire_number(value, number)) {
        return wire_fail_type(value, "a number", error);
    }
    if (!isfinite(*number)) {
        return lod_fail(error, LOD_BAD_REQUEST, "expected a finite number, not %s",
                        isnan(*number) ? "NaN" : "infinity");
    }
    return LOD_OK;
}

lod_status wire_read_positive(wire_arena *arena, const wire_value *value, void *out,
                              lod_error *error)
{
    if (wire_read_double(arena, value, out, error) != LOD_OK) {
        return error->status;
    }
    return *(double *)out > 0 ? LOD_OK : lod_fail(error, LOD_BAD_REQUEST, "must be above 0");
}

lod_status wire_read_float(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    double number = 0;
    if (wire_read_double(arena, value, &number, error) != LOD_OK) {
        return error->status;
    }
    *(float *)out = (float)number;
    if (!isfinite(*(float *)out)) {
        return lod_fail(error, LOD_BAD_REQUEST, "%g is too large for a 32-bit float", number);
    }
    return LOD_OK;
}

lod_status wire_read_doubles(const wire_value *value, double *out, size_t count, lod_error *error)
{
    if (value->type != MSGPACK_OBJECT_ARRAY) {
        char wanted[64];
        (void)snprintf(wanted, sizeof wanted, "a list of %zu numbers", count);
        return wire_fail_type(value, wanted, error);
    }
    if (value->via.array.size != count) {
        return lod_fail(error, LOD_BAD_REQUEST, "expected %zu numbers, not %" PRIu32, count,
                        value->via.array.size);
    }
    for (size_t i = 0; i < count; i++) {
        if (wire_read_double(NULL, &value->via.array.ptr[i], &out[i], error) != LOD_OK) {
            return lod_error_within(error, "[%zu]", i);
        }
    }
    return LOD_OK;
}

static lod_status fail_whole(const wire_value *value, int64_t least, uint64_t most,
                             lod_error *error)
{
    double number = 0;
    if (!wire_number(value, &number)) {
        return wire_fail_type(value, "a whole number", error);
    }
    return lod_fail(error, LOD_BAD_REQUEST,
                    "expected a whole number from %" PRId64 " to %" PRIu64 ", not %.15g", least,
                    most, number);
}

static lod_status read_whole(const wire_value *value, uint64_t most, uint64_t *whole,
                             lod_error *error)
{
    double number = 0;
    if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER) {
        *whole = value->via.u64;
    } else if (wire_number(value, &number) && number >= 0 && number < 0x1p64 &&
               number == trunc(number)) {
        *whole = (uint64_t)number;
    } else {
        return fail_whole(value, 0, most, error);
    }
    return *whole <= most ? LOD_OK : fail_whole(value, 0, most, error);
}

lod_status wire_read_int32(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    (void)arena;
    double number = 0;
    if (!wire_number(value, &number) || number != trunc(number) || number < INT32_MIN ||
        number > INT32_MAX) {
        return fail_whole(value, INT32_MIN, INT32_MAX, error);
    }
    *(int32_t *)out = (int32_t)number;
    return LOD_OK;
}

lod_status wire_read_uint32(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    (void)arena;
    uint64_t whole = 0;
    lod_status status = read_whole(value, UINT32_MAX, &whole, error);
    *(uint32_t *)out = (uint32_t)whole;
    return status;
}

lod_status wire_read_uint64(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    (void)arena;
    return read_whole(value, UINT64_MAX, out, error);
}

lod_status wire_read_size(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    (void)arena;
    uint64_t whole = 0;
    lod_status status = read_whole(value, SIZE_MAX, &whole, error);
    *(size_t *)out = (size_t)whole;
    return status;
}

lod_status wire_check_text(lod_text text, lod_error *error)
{
    if (!wire_is_utf8(text)) {
        return lod_fail(error, LOD_BAD_REQUEST, "text is not valid UTF-8");
    }
    return LOD_OK;
}

lod_status wire_read_text(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    (void)arena;
    if (value->type != MSGPACK_OBJECT_STR) {
        return wire_fail_type(value, "a string", error);
    }
    lod_text *text = out;
    *text = (lod_text){value->via.str.ptr, value->via.str.size};
    return wire_check_text(*text, error);
}

lod_status wire_read_string(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    lod_text text = {"", 0};
    if (wire_read_text(arena, value, &text, error) != LOD_OK) {
        return error->status;
    }
    if (memchr(text.data, '\0', text.size) != NULL) {
        return lod_fail(error, LOD_BAD_REQUEST, "may not contain a NUL character");
    }
    char *copy = wire_allocate(arena, text.size + 1, 1, error);
    if (copy == NULL) {
        return error->status;
    }
    memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    *(const char **)out = copy;
    return LOD_OK;
}

lod_status wire_read_value(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    (void)arena;
    (void)error;
    *(const wire_value **)out = value;
    return LOD_OK;
}

lod_status wire_read_choice(const wire_value *value, const char *const *names, size_t count,
                            size_t *index, lod_error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (names[i] != NULL && lod_text_equal(wire_text(value), lod_text_of(names[i]))) {
            *index = i;
            return LOD_OK;
        }
    }
    char wanted[LOD_CAUSE_SIZE / 2] = "";
    for (size_t i = 0; i < count; i++) {
        if (names[i] != NULL) {
            size_t used = strlen(wanted);
            const char *joint = i + 1 == count ? " or " : ", ";
            (void)snprintf(wanted + used, sizeof wanted - used, "%s%s", used == 0 ? "" : joint,
                           names[i]);
        }
    }
    return wire_fail_type(value, wanted, error);
}

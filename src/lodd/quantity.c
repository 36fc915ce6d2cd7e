#include "lodd/quantity.h"

#include "wire/read.h"
#include "wire/utf8.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

typedef struct suffix {
    const char *name;
    lod_unit unit;
    uint64_t factor;
} suffix;

static const suffix suffixes[] = {
    {"B", LOD_UNIT_BYTES, 1},
    {"kB", LOD_UNIT_BYTES, 1000},
    {"MB", LOD_UNIT_BYTES, 1000000},
    {"GB", LOD_UNIT_BYTES, 1000000000},
    {"TB", LOD_UNIT_BYTES, 1000000000000},
    {"KiB", LOD_UNIT_BYTES, UINT64_C(1) << 10},
    {"MiB", LOD_UNIT_BYTES, UINT64_C(1) << 20},
    {"GiB", LOD_UNIT_BYTES, UINT64_C(1) << 30},
    {"TiB", LOD_UNIT_BYTES, UINT64_C(1) << 40},
    {"ms", LOD_UNIT_MILLISECONDS, 1},
    {"s", LOD_UNIT_MILLISECONDS, 1000},
    {"min", LOD_UNIT_MILLISECONDS, 60000},
    {"h", LOD_UNIT_MILLISECONDS, 3600000},
};

static const suffix *find_suffix(lod_text name, lod_unit unit)
{
    for (size_t i = 0; i < LOD_COUNT_OF(suffixes); i++) {
        const suffix *candidate = &suffixes[i];
        if (candidate->unit == unit && strlen(candidate->name) == name.size &&
            strncasecmp(candidate->name, name.data, name.size) == 0) {
            return candidate;
        }
    }
    return NULL;
}

static const char *expected_in(lod_unit unit)
{
    return unit == LOD_UNIT_BYTES ? "a number and B, kB, MB, GB, TB, KiB, MiB, GiB or TiB"
                                  : "a number and ms, s, min or h";
}

static size_t count_digits(lod_text text, size_t from)
{
    size_t end = from;
    while (end < text.size && isdigit((unsigned char)text.data[end])) {
        end++;
    }
    return end - from;
}

/* Any of Unicode's: typeset text has a no-break space before a unit. */
static lod_text skip_spaces(lod_text text)
{
    while (text.size > 0) {
        wire_blank blank = {.size = 1};
        if (!isspace((unsigned char)text.data[0]) &&
            (!wire_find_blank(text, 0, &blank) || blank.offset > 0)) {
            break;
        }
        text = (lod_text){text.data + blank.size, text.size - blank.size};
    }
    return text;
}

/* Exact, and rounded down. False if it overflows. */
static bool multiply(lod_text whole, lod_text fraction, uint64_t factor, size_t *product)
{
    size_t number = 0;
    for (size_t at = 0; at < whole.size; at++) {
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, whole.data[at] - '0', &number)) {
            return false;
        }
    }
    uint64_t part = 0;
    for (size_t at = fraction.size; at-- > 0;) {
        part = (part + (uint64_t)(fraction.data[at] - '0') * factor) / 10;
    }
    return !__builtin_mul_overflow(number, factor, product) &&
           !__builtin_add_overflow(*product, part, product);
}

static lod_status parse(lod_text text, lod_unit unit, size_t *quantity, lod_error *error)
{
    lod_text whole = {text.data, count_digits(text, 0)};
    size_t end = whole.size;
    lod_text fraction = {0};
    if (end < text.size && text.data[end] == '.') {
        fraction = (lod_text){text.data + end + 1, count_digits(text, end + 1)};
        end += 1 + fraction.size;
    }
    if (end < text.size && text.data[end] == ',') {
        return lod_fail(
            error, LOD_BAD_REQUEST,
            "\"%s\" has a comma: write a fraction with a point, and thousands with nothing",
            lod_quote(text).text);
    }
    const suffix *found =
        find_suffix(skip_spaces((lod_text){text.data + end, text.size - end}), unit);
    if (found == NULL || whole.size + fraction.size == 0) {
        return lod_fail(error, LOD_BAD_REQUEST, "expected %s, not \"%s\"", expected_in(unit),
                        lod_quote(text).text);
    }
    if (!multiply(whole, fraction, found->factor, quantity)) {
        return lod_fail(error, LOD_BAD_REQUEST, "\"%s\" is too large", lod_quote(text).text);
    }
    return LOD_OK;
}

lod_status lodd_quantity_read(const wire_value *value, lod_unit unit, size_t *quantity,
                              lod_error *error)
{
    if (value->type == MSGPACK_OBJECT_NIL) {
        return lod_fail(error, LOD_BAD_REQUEST, "has no value: give it one, or delete the key");
    }
    if (value->type == MSGPACK_OBJECT_STR && unit != LOD_UNIT_COUNT) {
        return parse(wire_text(value), unit, quantity, error);
    }
    return wire_read_size(NULL, value, quantity, error);
}

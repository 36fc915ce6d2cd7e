#include "lodd/quantity.h"

#include "wire/read.h"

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
    {"KiB", LOD_UNIT_BYTES, UINT64_C(1) << 10},
    {"MiB", LOD_UNIT_BYTES, UINT64_C(1) << 20},
    {"GiB", LOD_UNIT_BYTES, UINT64_C(1) << 30},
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

static lod_status parse(lod_text text, lod_unit unit, size_t *quantity, lod_error *error)
{
    size_t number = 0;
    size_t at = 0;
    bool overflow = false;
    for (; at < text.size && isdigit((unsigned char)text.data[at]); at++) {
        overflow |= __builtin_mul_overflow(number, 10, &number);
        overflow |= __builtin_add_overflow(number, text.data[at] - '0', &number);
    }
    bool has_digits = at > 0;
    while (at < text.size && text.data[at] == ' ') {
        at++;
    }
    const suffix *found =
        has_digits ? find_suffix((lod_text){text.data + at, text.size - at}, unit) : NULL;
    if (found == NULL) {
        return lod_fail(error, LOD_BAD_REQUEST, "expected a whole number and %s, not \"%s\"",
                        unit == LOD_UNIT_BYTES ? "B, kB, MB, GB, KiB, MiB or GiB"
                                               : "ms, s, min or h",
                        lod_quote(text).text);
    }
    if (overflow || __builtin_mul_overflow(number, found->factor, quantity)) {
        return lod_fail(error, LOD_BAD_REQUEST, "\"%s\" is too large", lod_quote(text).text);
    }
    return LOD_OK;
}

lod_status lodd_quantity_read(const wire_value *value, lod_unit unit, size_t *quantity,
                              lod_error *error)
{
    if (value->type == MSGPACK_OBJECT_STR && unit != LOD_UNIT_COUNT) {
        return parse(wire_text(value), unit, quantity, error);
    }
    return wire_read_size(NULL, value, quantity, error);
}

/* What the two syntaxes share. */
#include "document/decimal.h"
#include "document/syntax.h"

#include <errno.h>
#include <math.h>
#include <string.h>

static const char decimal_digits[] = "0123456789";

static bool is_one_of(const char *text, const char *a, const char *b, const char *c)
{
    return strcmp(text, a) == 0 || strcmp(text, b) == 0 || strcmp(text, c) == 0;
}

/* In lower case, in upper case, or with a capital. */
static inline bool is_word(lod_text text, const char *lower, const char *upper)
{
    size_t size = strlen(lower);
    return text.size == size && (memcmp(text.data, upper, size) == 0 ||
                                 ((text.data[0] == lower[0] || text.data[0] == upper[0]) &&
                                  memcmp(text.data + 1, lower + 1, size - 1) == 0));
}

static bool is_made_of(const char *text, const char *digits)
{
    return text[0] != '\0' && text[strspn(text, digits)] == '\0';
}

static wire_value of_double(double number)
{
    return (wire_value){MSGPACK_OBJECT_FLOAT64, {.f64 = number}};
}

static wire_value of_whole(uint64_t size, bool negative)
{
    return negative && size > 0
               ? (wire_value){MSGPACK_OBJECT_NEGATIVE_INTEGER, {.i64 = -(int64_t)(size - 1) - 1}}
               : (wire_value){MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = size}};
}

/* False if the number needs more than 64 bits. */
static bool resolve_whole(const char *digits, int base, bool negative, wire_value *value)
{
    errno = 0;
    uint64_t size = strtoull(digits, NULL, base);
    if (errno != 0 || (negative && size > (uint64_t)INT64_MAX + 1)) {
        return false;
    }
    *value = of_whole(size, negative);
    return true;
}

/* Adds digits to `*whole` while it stays within 63 bits, and returns where they end. */
static const char *take_digits(const char *at, uint64_t *whole)
{
    uint64_t sum = *whole;
    for (; *at >= '0' && *at <= '9' && sum < INT64_MAX / 10; at++) {
        sum = sum * 10 + (uint64_t)(*at - '0');
    }
    *whole = sum;
    return at;
}

/* False unless it is up to about 18 digits, with at most a point after the first. */
static bool resolve_usual(const char *digits, bool negative, wire_value *value)
{
    uint64_t whole = 0;
    const char *point = take_digits(digits, &whole);
    if (point == digits || *point != '.') {
        *value = of_whole(whole, negative);
        return point != digits && *point == '\0';
    }
    const char *end = take_digits(point + 1, &whole);
    double size = 0;
    bool is_usual = *end == '\0' && document_decimal_value(
                                        (document_decimal){whole, (int)(end - point - 1)}, &size);
    *value = of_double(negative ? -size : size);
    return is_usual;
}

static bool resolve_number(const char *text, wire_value *value)
{
    bool negative = text[0] == '-';
    const char *digits = text + (negative || text[0] == '+');
    if (resolve_usual(digits, negative, value) ||
        (is_made_of(digits, decimal_digits) && resolve_whole(digits, 10, negative, value))) {
        return true;
    }
    if (is_made_of(digits, "0123456789.eE+-")) {
        char *end = NULL;
        *value = of_double(strtod(text, &end));
        return *end == '\0';
    }
    if (strncmp(text, "0x", 2) == 0 && is_made_of(text + 2, "0123456789abcdefABCDEF")) {
        return resolve_whole(text + 2, 16, false, value);
    }
    if (strncmp(text, "0o", 2) == 0 && is_made_of(text + 2, "01234567")) {
        return resolve_whole(text + 2, 8, false, value);
    }
    if (is_one_of(digits, ".inf", ".Inf", ".INF")) {
        *value = of_double(negative ? -INFINITY : INFINITY);
        return true;
    }
    *value = of_double(NAN);
    return is_one_of(text, ".nan", ".NaN", ".NAN");
}

wire_value document_resolve_scalar(lod_text text)
{
    const char *string = text.data;
    wire_value value;
    if (string[0] >= '+' && string[0] <= '9' && string[0] != '/' &&
        resolve_number(string, &value)) {
        return value;
    }
    if (text.size == 0 || (text.size == 1 && string[0] == '~') || is_word(text, "null", "NULL")) {
        return (wire_value){MSGPACK_OBJECT_NIL};
    }
    bool truth = is_word(text, "true", "TRUE");
    if (truth || is_word(text, "false", "FALSE")) {
        return (wire_value){MSGPACK_OBJECT_BOOLEAN, {.boolean = truth}};
    }
    return (wire_value){MSGPACK_OBJECT_STR, {.str = {(uint32_t)text.size, string}}};
}

void document_mark_advance(document_mark *mark, lod_text text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '\n') {
            *mark = (document_mark){mark->line + 1, 1};
        } else if ((text.data[i] & 0xC0) != 0x80) {
            mark->column++;
        }
    }
}

#include "lodctl/values.h"

#include "wire/request.h"
#include "wire/scene.h"

#include <errno.h>
#include <math.h>
#include <string.h>

static lod_status fail_value(const char *wanted, const char *text, lod_error *error)
{
    return lod_fail(error, LOD_BAD_REQUEST, "expected %s, not \"%s\"", wanted,
                    lod_quote(lod_text_of(text)).text);
}

static wire_value string_value(const char *text, size_t size)
{
    return (wire_value){MSGPACK_OBJECT_STR, {.str = {(uint32_t)size, text}}};
}

/* Reads a finite number that ends with `text`, or at a comma. Returns its end, or NULL. */
static const char *scan_number(const char *text, double *number)
{
    char *end = NULL;
    *number = strtod(text, &end);
    const char *next = end + strspn(end, " ");
    return end != text && isfinite(*number) && (*next == '\0' || *next == ',') ? next : NULL;
}

static bool scan_numbers(const char *text, double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        text = scan_number(text, &numbers[i]);
        if (text == NULL || *text++ != (i + 1 == count ? '\0' : ',')) {
            return false;
        }
    }
    return true;
}

static lod_status parse_numbers(const char *text, size_t count, const char *wanted,
                                ctl_numbers *numbers, lod_error *error)
{
    numbers->given = true;
    return scan_numbers(text, numbers->at, count) ? LOD_OK : fail_value(wanted, text, error);
}

static lod_status parse_whole(const char *text, uint64_t least, uint64_t most, uint64_t *whole,
                              lod_error *error)
{
    char *end = NULL;
    errno = 0;
    *whole = strtoull(text, &end, 10);
    if (text[0] < '0' || text[0] > '9' || *end != '\0' || *whole < least) {
        return fail_value(least == 0 ? "a whole number" : "a whole number above 0", text, error);
    }
    return errno == 0 && *whole <= most ? LOD_OK : fail_value("a smaller number", text, error);
}

lod_status ctl_parse_flag(const char *text, void *out, lod_error *error)
{
    (void)text;
    (void)error;
    *(bool *)out = true;
    return LOD_OK;
}

lod_status ctl_parse_string(const char *text, void *out, lod_error *error)
{
    *(const char **)out = text;
    return text[0] != '\0' ? LOD_OK : lod_fail(error, LOD_BAD_REQUEST, "may not be empty");
}

lod_status ctl_parse_number(const char *text, void *out, lod_error *error)
{
    return parse_numbers(text, 1, "a number", out, error);
}

lod_status ctl_parse_non_negative(const char *text, void *out, lod_error *error)
{
    static const char wanted[] = "a number from 0 to 1000000";
    ctl_numbers *number = out;
    if (parse_numbers(text, 1, wanted, number, error) != LOD_OK) {
        return error->status;
    }
    return number->at[0] >= 0 && number->at[0] <= 1e6 ? LOD_OK : fail_value(wanted, text, error);
}

lod_status ctl_parse_positive(const char *text, void *out, lod_error *error)
{
    ctl_numbers *number = out;
    return ctl_parse_non_negative(text, number, error) == LOD_OK && number->at[0] > 0
               ? LOD_OK
               : fail_value("a number above 0, up to 1000000", text, error);
}

lod_status ctl_parse_area(const char *text, void *out, lod_error *error)
{
    static const char wanted[] = "west, south, east and north, in degrees";
    const double *at = ((ctl_numbers *)out)->at;
    if (parse_numbers(text, 4, wanted, out, error) != LOD_OK) {
        return error->status;
    }
    return fabs(at[0]) <= 180 && fabs(at[2]) <= 180 && at[1] >= -90 && at[1] <= at[3] && at[3] <= 90
               ? LOD_OK
               : fail_value(wanted, text, error);
}

lod_status ctl_parse_three(const char *text, void *out, lod_error *error)
{
    return parse_numbers(text, 3, "three numbers with commas between", out, error);
}

lod_status ctl_parse_four(const char *text, void *out, lod_error *error)
{
    return parse_numbers(text, 4, "four numbers with commas between", out, error);
}

lod_status ctl_parse_count(const char *text, void *out, lod_error *error)
{
    uint64_t whole = 0;
    lod_status status = parse_whole(text, 1, INT32_MAX, &whole, error);
    *(size_t *)out = (size_t)whole;
    return status;
}

lod_status ctl_parse_uint32(const char *text, void *out, lod_error *error)
{
    uint64_t whole = 0;
    lod_status status = parse_whole(text, 0, UINT32_MAX, &whole, error);
    *(uint32_t *)out = (uint32_t)whole;
    return status;
}

lod_status ctl_parse_keep(const char *text, void *out, lod_error *error)
{
    bool on_disk = strcmp(text, wire_keep_name(WIRE_KEEP_DISK)) == 0;
    if (!on_disk && strcmp(text, wire_keep_name(WIRE_KEEP_MEMORY)) != 0) {
        return fail_value("disk or memory", text, error);
    }
    *(lod_keep *)out = on_disk ? LOD_KEEP_DISK : LOD_KEEP_MEMORY;
    return LOD_OK;
}

lod_status ctl_parse_key(const char *text, void *out, lod_error *error)
{
    lod_key *key = out;
    *key = text[0] == '/' ? lod_key_of_path(lod_text_of(text)) : lod_key_of_id(0);
    if (key->path == NULL && ctl_parse_uint32(text + (text[0] == '#'), &key->id, error) != LOD_OK) {
        return fail_value("a root's path, which begins with /, or its id", text, error);
    }
    return LOD_OK;
}

lod_status ctl_parse_hysteresis(const char *text, void *out, lod_error *error)
{
    static const char *const names[] = {"distance", "screen_size", "screen_error", "signal",
                                        "relative"};
    lod_hysteresis_widths *all = out;
    double *widths[] = {&all->distance, &all->screen_size, &all->screen_error, &all->signal,
                        &all->relative};
    if (scan_numbers(text, &all->distance, 1)) {
        return LOD_OK;
    }
    for (const char *at = text;; at++) {
        at += strspn(at, " ");
        size_t size = strcspn(at, "=");
        size_t index = 0;
        wire_value name = string_value(at, size);
        if (wire_read_choice(&name, names, LOD_COUNT_OF(names), &index, error) != LOD_OK) {
            return error->status;
        }
        at = at[size] == '=' ? scan_number(at + size + 1, widths[index]) : NULL;
        if (at == NULL) {
            return fail_value("KIND=NUMBER, with commas between", text, error);
        }
        if (*at == '\0') {
            return LOD_OK;
        }
    }
}

lod_status ctl_parse_position(const char *text, void *out, lod_error *error)
{
    ctl_options *options = out;
    ctl_numbers position = {0};
    if (ctl_parse_three(text, &position, error) != LOD_OK) {
        return error->status;
    }
    return lod_array_push(&options->positions, ctl_point(position)) ? LOD_OK
                                                                    : lod_fail_memory(error);
}

lod_status ctl_parse_signal(const char *text, void *out, lod_error *error)
{
    ctl_options *options = out;
    const char *equals = strrchr(text, '=');
    lod_signal signal = {0};
    if (equals == NULL || equals == text || !scan_numbers(equals + 1, &signal.value, 1)) {
        return fail_value("NAME=NUMBER", text, error);
    }
    signal.name = (lod_text){text, (size_t)(equals - text)};
    return lod_array_push(&options->signals, signal) ? LOD_OK : lod_fail_memory(error);
}

lod_status ctl_parse_domains(const char *text, void *out, lod_error *error)
{
    ctl_options *options = out;
    for (const char *at = text;; at++) {
        at += strspn(at, " ");
        lod_text domain = {at, strcspn(at, ",")};
        if (domain.size == 0) {
            return fail_value("names with commas between", text, error);
        }
        if (!lod_array_push(&options->domains, domain)) {
            return lod_fail_memory(error);
        }
        at += domain.size;
        if (*at == '\0') {
            return LOD_OK;
        }
    }
}

lod_status ctl_parse_budget(const char *text, void *out, lod_error *error)
{
    lod_view_options *view = &((ctl_options *)out)->view;
    view->has_budget = true;
    return parse_whole(text, 0, UINT64_MAX, &view->budget, error);
}

lod_status ctl_parse_override(const char *text, void *out, lod_error *error)
{
    ctl_options *options = out;
    const char *equals = strrchr(text, '=');
    if (equals == NULL) {
        return fail_value("PATH=INDEX or PATH=MODE", text, error);
    }
    lod_override override = {{text, (size_t)(equals - text)}, LOD_OVERRIDE_INDEXED_LOD};
    wire_value mode = string_value(equals + 1, strlen(equals + 1));
    double index = 0;
    if (scan_numbers(equals + 1, &index, 1)) {
        override.index = (float)index;
    } else if (wire_read_mode(NULL, &mode, &override.mode, error) != LOD_OK) {
        return error->status;
    }
    return lod_array_push(&options->overrides, override) ? LOD_OK : lod_fail_memory(error);
}

lod_status ctl_parse_plugin(const char *text, void *out, lod_error *error)
{
    return lod_array_push(&((ctl_options *)out)->plugins, text) ? LOD_OK : lod_fail_memory(error);
}

#include <lod/base.h>

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In `steps`, these stand for the `.` and `[` that begin a step. No name has either, since
 * lod_quote() escapes them. */
#define KEY_MARK "\x1e"
#define INDEX_MARK "\x1f"

const char *lod_status_name(lod_status status)
{
    static const char *const names[] = {
        [LOD_OK] = "ok",
        [LOD_BAD_REQUEST] = "bad_request",
        [LOD_NOT_FOUND] = "not_found",
        [LOD_CONFLICT] = "conflict",
        [LOD_LIMIT] = "limit",
        [LOD_UNAUTHORIZED] = "unauthorized",
        [LOD_FORBIDDEN] = "forbidden",
        [LOD_UNAVAILABLE] = "unavailable",
    };
    return names[status];
}

/* Ends a string that snprintf() wanted `wanted` bytes for, so that no character is left in half. */
static void end_whole(char *string, size_t size, int wanted)
{
    if (wanted < 0 || (size_t)wanted < size) {
        return;
    }
    size_t end = size - 2;
    while (end > 0 && (string[end] & 0xC0) == 0x80) {
        end--;
    }
    string[end] = '\0';
}

lod_status lod_fail(lod_error *error, lod_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int wanted = vsnprintf(error->cause, sizeof error->cause, format, arguments);
    va_end(arguments);
    end_whole(error->cause, sizeof error->cause, wanted);
    error->place[0] = error->steps[0] = '\0';
    error->limit = NULL;
    error->status = status;
    return status;
}

lod_status lod_fail_memory(lod_error *error)
{
    return lod_fail(error, LOD_UNAVAILABLE, "out of memory");
}

/* `marked` has room for LOD_PLACE_SIZE bytes. */
static void mark_steps(const char *format, char *marked)
{
    (void)snprintf(marked, LOD_PLACE_SIZE, "%s%s", format[0] == '[' ? "" : ".", format);
    for (char *at = marked; *at != '\0'; at++) {
        if (*at == '%') {
            at += strspn(at + 1, "0123456789.*");
        } else if (*at == '.') {
            *at = KEY_MARK[0];
        } else if (*at == '[') {
            *at = INDEX_MARK[0];
        }
    }
}

static void write_place(lod_error *error)
{
    const char *steps = error->steps + (error->steps[0] == KEY_MARK[0]);
    memcpy(error->place, steps, strlen(steps) + 1);
    for (char *at = error->place; (at = strpbrk(at, KEY_MARK INDEX_MARK)) != NULL;) {
        *at = *at == KEY_MARK[0] ? (char)'.' : (char)'[';
    }
}

lod_status lod_error_within(lod_error *error, const char *format, ...)
{
    char marked[LOD_PLACE_SIZE];
    char inner[LOD_PLACE_SIZE];
    mark_steps(format, marked);
    memcpy(inner, error->steps, sizeof inner);

    va_list arguments;
    va_start(arguments, format);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* it has the conversions of `format` */
    int wanted = vsnprintf(error->steps, sizeof error->steps, marked, arguments);
#pragma GCC diagnostic pop
    va_end(arguments);

    if (wanted >= 0 && (size_t)wanted < sizeof error->steps) {
        size_t room = sizeof error->steps - (size_t)wanted;
        wanted += snprintf(error->steps + wanted, room, "%s", inner);
    }
    end_whole(error->steps, sizeof error->steps, wanted);
    /* An empty name alone is no place. */
    if (strcmp(error->steps, KEY_MARK) == 0) {
        error->steps[0] = '\0';
    }
    write_place(error);
    return error->status;
}

bool lod_error_next_step(const lod_error *error, size_t *cursor, lod_place_step *step)
{
    const char *mark = error->steps + *cursor;
    if (*mark == '\0') {
        return false;
    }
    lod_text text = {mark + 1, strcspn(mark + 1, KEY_MARK INDEX_MARK)};
    *cursor += 1 + text.size;
    if (*mark == KEY_MARK[0]) {
        *step = (lod_place_step){.key = text};
        return true;
    }
    char *end = NULL;
    *step = (lod_place_step){.is_index = true, .index = strtoull(text.data, &end, 10)};
    return *end == ']'; /* else a long place was cut short here */
}

lod_message lod_error_message(const lod_error *error)
{
    lod_message message;
    const char *joint = error->place[0] == '\0' ? "" : ": ";
    (void)snprintf(message.text, sizeof message.text, "%s%s%s", error->place, joint, error->cause);
    return message;
}

const char *lod_version(void)
{
    return LOD_VERSION;
}

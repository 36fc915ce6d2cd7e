#include <lod/base.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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
    error->place[0] = '\0';
    error->limit = NULL;
    error->status = status;
    return status;
}

lod_status lod_fail_memory(lod_error *error)
{
    return lod_fail(error, LOD_UNAVAILABLE, "out of memory");
}

lod_status lod_error_within(lod_error *error, const char *format, ...)
{
    char inner[LOD_PLACE_SIZE];
    memcpy(inner, error->place, sizeof inner);

    va_list arguments;
    va_start(arguments, format);
    int wanted = vsnprintf(error->place, sizeof error->place, format, arguments);
    va_end(arguments);

    if (wanted >= 0 && (size_t)wanted < sizeof error->place) {
        const char *joint = inner[0] == '\0' || inner[0] == '[' ? "" : ".";
        size_t room = sizeof error->place - (size_t)wanted;
        wanted += snprintf(error->place + wanted, room, "%s%s", joint, inner);
    }
    end_whole(error->place, sizeof error->place, wanted);
    return error->status;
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

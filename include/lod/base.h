/* Text, statuses and errors: what every other lod header is written in. */
#ifndef LOD_BASE_H
#define LOD_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A Windows DLL has a list of its exports instead. */
#if defined(__GNUC__) && !defined(_WIN32)
#define LOD_BEGIN_EXPORTS _Pragma("GCC visibility push(default)")
#define LOD_END_EXPORTS _Pragma("GCC visibility pop")
#else
#define LOD_BEGIN_EXPORTS
#define LOD_END_EXPORTS
#endif

#ifdef __cplusplus
#define LOD_BEGIN_API \
    extern "C" {      \
    LOD_BEGIN_EXPORTS
#define LOD_END_API \
    LOD_END_EXPORTS \
    }
#else
#define LOD_BEGIN_API LOD_BEGIN_EXPORTS
#define LOD_END_API LOD_END_EXPORTS
#endif

/* To MinGW's GCC, `printf` means an old dialect without %zu. */
#if defined(__clang__)
#define LOD_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#elif defined(__GNUC__)
#define LOD_PRINTF(format_at, first_at) __attribute__((format(gnu_printf, format_at, first_at)))
#else
#define LOD_PRINTF(format_at, first_at)
#endif

LOD_BEGIN_API

/* Borrowed bytes, not NUL-terminated. All zero is the empty text. */
typedef struct lod_text {
    const char *data;
    size_t size;
} lod_text;

/* Borrows a C string; NULL gives the empty text. */
lod_text lod_text_of(const char *string);
bool lod_text_equal(lod_text a, lod_text b);

/* The protocol's error codes. A failed allocation is LOD_UNAVAILABLE. */
typedef enum lod_status {
    LOD_OK,
    LOD_BAD_REQUEST,
    LOD_NOT_FOUND,
    LOD_CONFLICT,
    LOD_LIMIT,
    LOD_UNAUTHORIZED,
    LOD_FORBIDDEN,
    LOD_UNAVAILABLE,
} lod_status;

/* The name used on the wire, such as "bad_request". Static storage. */
const char *lod_status_name(lod_status status);

enum {
    LOD_PLACE_SIZE = 256,
    LOD_CAUSE_SIZE = 512,
    LOD_MESSAGE_SIZE = LOD_PLACE_SIZE + LOD_CAUSE_SIZE + 2,
    LOD_QUOTE_SIZE = 128,
};

/* Why a call failed. It owns no memory, and is written only on failure. Every function that takes
 * one needs it to be non-NULL. */
typedef struct lod_error {
    lod_status status;
    const char *limit; /* with LOD_LIMIT, the name of the member of lod_limits; else NULL */
    char place[LOD_PLACE_SIZE]; /* in the scene document's terms: `roots[3].transform`, or empty */
    char cause[LOD_CAUSE_SIZE];
    char steps[LOD_PLACE_SIZE]; /* private: `place`, with the start of each step marked */
} lod_error;

/* Fills in `error`, with no place, and returns `status`. */
lod_status lod_fail(lod_error *error, lod_status status, const char *format, ...) LOD_PRINTF(3, 4);
lod_status lod_fail_memory(lod_error *error);

/* Puts steps before the place as an error travels outwards, and returns the error's status:
 * "transform" within "roots[3]" becomes `roots[3].transform`. Each `.` and `[` of the format itself
 * begins a step, and none in its arguments does: a name may have either. */
lod_status lod_error_within(lod_error *error, const char *format, ...) LOD_PRINTF(2, 3);

/* A key of a map, as `place` shows it, or an index in a list. It borrows from the error. */
typedef struct lod_place_step {
    bool is_index;
    size_t index;
    lod_text key;
} lod_place_step;

/* Gives the place's steps, outermost first. `*cursor` starts at 0. False when there are no more. */
bool lod_error_next_step(const lod_error *error, size_t *cursor, lod_place_step *step);

/* "place: cause", or the cause alone. */
typedef struct lod_message {
    char text[LOD_MESSAGE_SIZE];
} lod_message;
lod_message lod_error_message(const lod_error *error);

/* A user's text made fit for a message: control characters are escaped, and a long text is cut
 * short at a character boundary. It adds no quotation marks. Use as `lod_quote(name).text`. */
typedef struct lod_quoted {
    char text[LOD_QUOTE_SIZE];
} lod_quoted;
lod_quoted lod_quote(lod_text text);

/* The library's version, such as "0.1.0". Static storage. */
const char *lod_version(void);

LOD_END_API

#endif

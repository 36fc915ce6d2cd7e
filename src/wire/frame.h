/* Finds where a message ends in a byte stream, and bounds it before msgpack-c sees it: msgpack-c
 * reserves memory for whatever length a header claims. The scan allocates nothing, and resumes
 * across reads, so a message is scanned once however it is split. */
#ifndef LOD_WIRE_FRAME_H
#define LOD_WIRE_FRAME_H

#include <lod/base.h>

enum {
    WIRE_MAX_MESSAGE_SIZE = 16 << 20,
    WIRE_MAX_VALUES = 4 << 20, /* in a message; a one-byte value unpacks to 24 bytes */
    WIRE_MAX_DEPTH = 32,       /* of lists and maps; all that msgpack-c can take */
};

/* All zero is ready for a message. */
typedef struct wire_scanner {
    size_t size;     /* bytes scanned, which passes those at hand inside a long string */
    uint32_t values; /* announced so far */
    uint32_t depth;
    uint32_t left[WIRE_MAX_DEPTH]; /* values still to come in each open list or map */
    uint32_t found_values; /* in the last message found, keys and the message itself included */
} wire_scanner;

/* `bytes` starts at the message's first byte on every call. Sets `*message_size` and makes ready
 * for the next message, or sets it to 0 if more bytes are needed. After LOD_BAD_REQUEST (not
 * MessagePack-RPC) the stream is beyond repair. After LOD_LIMIT, zero the scanner and use
 * wire_skip(). */
lod_status wire_scan(wire_scanner *scanner, lod_text bytes, size_t max_size, size_t *message_size,
                     lod_error *error);

/* Passes over a message of any size or depth without holding it. All zero is ready for one. */
typedef struct wire_skipper {
    uint64_t bytes_left;  /* of the value in hand */
    uint64_t values_left; /* that have not begun */
    bool has_begun;
} wire_skipper;

/* `bytes` starts at the message's first byte, and on later calls just past those used. A header
 * that is not all there, which is at most 4 bytes, is left unused. `*is_done` makes it ready for
 * the next message. After LOD_BAD_REQUEST (not MessagePack) the stream is beyond repair. */
lod_status wire_skip(wire_skipper *skipper, lod_text bytes, size_t *used, bool *is_done,
                     lod_error *error);

/* The size of the list's header that `bytes` begin with, or 0 if there is no whole one. */
size_t wire_list_header_size(lod_text bytes, size_t *count);

/* The size of the value that `bytes` begin with, or 0 if it is not all there or holds others. */
size_t wire_scalar_size(lod_text bytes);

/* For a stored record: succeeds if `bytes` are exactly one value of any type, within
 * WIRE_MAX_DEPTH. Their size is not limited. */
lod_status wire_scan_value(lod_text bytes, lod_error *error);

#endif

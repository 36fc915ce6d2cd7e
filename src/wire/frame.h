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
} wire_scanner;

/* `bytes` starts at the message's first byte on every call. Sets `*message_size` and makes ready
 * for the next message, or sets it to 0 if more bytes are needed. After LOD_BAD_REQUEST (not
 * MessagePack-RPC) or LOD_LIMIT the stream is beyond repair. */
lod_status wire_scan(wire_scanner *scanner, lod_text bytes, size_t max_size, size_t *message_size,
                     lod_error *error);

/* For a stored record: succeeds if `bytes` are exactly one value of any type, within
 * WIRE_MAX_DEPTH. Their size is not limited. */
lod_status wire_scan_value(lod_text bytes, lod_error *error);

#endif

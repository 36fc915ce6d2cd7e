#include "wire/frame.h"

/* What a value's first byte says of the rest. */
typedef enum shape {
    INVALID,
    BYTES, /* the length counts bytes */
    LIST,
    MAP,
} shape;

typedef struct format {
    uint8_t shape;
    uint8_t length_size; /* bytes of big-endian length after the first */
    uint8_t fixed;       /* bytes after those */
} format;

enum {
    FIRST_FORMAT = 0xC0,
    FLOAT64 = 0xCB,
};

static const format formats[32] = {
    {BYTES, 0, 0}, {INVALID, 0, 0}, {BYTES, 0, 0}, {BYTES, 0, 0},                 /* nil, bool */
    {BYTES, 1, 0}, {BYTES, 2, 0},   {BYTES, 4, 0},                                /* bin */
    {BYTES, 1, 1}, {BYTES, 2, 1},   {BYTES, 4, 1},                                /* ext */
    {BYTES, 0, 4}, {BYTES, 0, 8},                                                 /* float */
    {BYTES, 0, 1}, {BYTES, 0, 2},   {BYTES, 0, 4}, {BYTES, 0, 8},                 /* uint */
    {BYTES, 0, 1}, {BYTES, 0, 2},   {BYTES, 0, 4}, {BYTES, 0, 8},                 /* int */
    {BYTES, 0, 2}, {BYTES, 0, 3},   {BYTES, 0, 5}, {BYTES, 0, 9}, {BYTES, 0, 17}, /* fixext */
    {BYTES, 1, 0}, {BYTES, 2, 0},   {BYTES, 4, 0},                                /* str */
    {LIST, 2, 0},  {LIST, 4, 0},    {MAP, 2, 0},   {MAP, 4, 0},
};

typedef struct header {
    shape shape;
    uint64_t size;     /* of the value, less any values inside it */
    uint64_t children; /* a map's keys count too */
} header;

/* False if the header is not all there yet. */
static inline bool read_header(const uint8_t *at, size_t left, header *out)
{
    uint8_t first = at[0];
    if (first < 0x80 || first >= 0xE0) {
        *out = (header){BYTES, 1, 0};
    } else if (first < 0x90) {
        *out = (header){MAP, 1, (uint64_t)(first & 0x0F) * 2};
    } else if (first < 0xA0) {
        *out = (header){LIST, 1, first & 0x0FU};
    } else if (first < FIRST_FORMAT) {
        *out = (header){BYTES, 1U + (first & 0x1FU), 0};
    } else {
        format form = formats[first - FIRST_FORMAT];
        if (left <= form.length_size) {
            return false;
        }
        uint64_t length = 0;
        for (unsigned i = 1; i <= form.length_size; i++) {
            length = length << 8 | at[i];
        }
        *out = (header){form.shape, 1U + form.length_size + form.fixed, 0};
        if (form.shape == BYTES) {
            out->size += length;
        } else {
            out->children = form.shape == MAP ? 2 * length : length;
        }
    }
    return true;
}

typedef struct bounds {
    size_t size;
    uint32_t values;
} bounds;

static bool is_complete(const wire_scanner *scanner)
{
    return scanner->size > 0 && scanner->depth == 0;
}

/* The size of a value if it is of the commonest kinds, which have no length to read; else 0. */
static inline size_t plain_size(uint8_t first)
{
    if (first == FLOAT64) {
        return 1 + sizeof(double);
    }
    if ((first & 0xE0) == 0xA0) {
        return 1U + (first & 0x1FU);
    }
    return first < 0x80;
}

/* Counts `count` values as ended, and with the last of a list or map, that too. */
static inline void end_values(wire_scanner *scanner, uint32_t count)
{
    while (scanner->depth > 0 && (scanner->left[scanner->depth - 1] -= count) == 0) {
        scanner->depth--;
        count = 1;
    }
}

/* The fast path: a run of plain values that lie in one list or map, and end by `end`.
 * True if that ended the list or map. */
static inline bool skip_plain(wire_scanner *scanner, const uint8_t *data, size_t end)
{
    uint32_t left = scanner->depth == 0 ? 0 : scanner->left[scanner->depth - 1];
    uint32_t count = 0;
    size_t at = scanner->size;
    for (; count < left && at < end; count++) {
        size_t size = plain_size(data[at]);
        if (size == 0 || at + size > end) {
            break;
        }
        at += size;
    }
    scanner->size = at;
    end_values(scanner, count);
    return count == left && count > 0;
}

static lod_status fail_size(bounds most, lod_error *error)
{
    return lod_fail(error, LOD_LIMIT, "a message may have at most %zu bytes", most.size);
}

static inline lod_status take(wire_scanner *scanner, header next, bounds most, lod_error *error)
{
    /* Each value inside takes a byte at least. */
    if (next.size + next.children > most.size - scanner->size) {
        return fail_size(most, error);
    }
    if (next.shape == INVALID) {
        return lod_fail(error, LOD_BAD_REQUEST, "not MessagePack: byte %zu is 0xc1", scanner->size);
    }
    if (next.shape != BYTES && scanner->depth == WIRE_MAX_DEPTH) {
        return lod_fail(error, LOD_LIMIT, "lists and maps may nest at most %d deep",
                        WIRE_MAX_DEPTH);
    }
    if (next.children > most.values - scanner->values) {
        return lod_fail(error, LOD_LIMIT, "a message may hold at most %u values", most.values);
    }
    scanner->size += (size_t)next.size;
    if (next.children == 0) {
        end_values(scanner, 1);
    } else {
        scanner->values += (uint32_t)next.children;
        scanner->left[scanner->depth++] = (uint32_t)next.children;
    }
    return LOD_OK;
}

static inline lod_status scan(wire_scanner *scanner, lod_text bytes, bounds most, lod_error *error)
{
    const uint8_t *data = (const uint8_t *)bytes.data;
    size_t end = bytes.size < most.size ? bytes.size : most.size;
    /* The limit may have been lowered since this message began. */
    if (scanner->size > most.size) {
        return fail_size(most, error);
    }
    lod_status status = LOD_OK;
    while (status == LOD_OK && !is_complete(scanner)) {
        header next;
        if (skip_plain(scanner, data, end)) {
            continue;
        }
        if (scanner->size >= bytes.size ||
            !read_header(data + scanner->size, bytes.size - scanner->size, &next)) {
            break;
        }
        status = take(scanner, next, most, error);
    }
    return status;
}

/* Text, or another protocol, is turned away at its first byte, not when its "value" ends. */
static bool may_be_message(lod_text bytes)
{
    header first;
    return bytes.size == 0 || !read_header((const uint8_t *)bytes.data, bytes.size, &first) ||
           (first.shape == LIST && (first.children == 3 || first.children == 4));
}

lod_status wire_scan(wire_scanner *scanner, lod_text bytes, size_t max_size, size_t *message_size,
                     lod_error *error)
{
    *message_size = 0;
    if (scanner->size == 0 && !may_be_message(bytes)) {
        return lod_fail(error, LOD_BAD_REQUEST,
                        "not MessagePack-RPC: a message is a list of 3 or 4 values");
    }
    lod_status status = scan(scanner, bytes, (bounds){max_size, WIRE_MAX_VALUES}, error);
    if (status == LOD_OK && is_complete(scanner) && scanner->size <= bytes.size) {
        *message_size = scanner->size;
        scanner->found_values = scanner->values + 1;
        scanner->size = 0;
        scanner->values = 0;
    }
    return status;
}

lod_status wire_scan_value(lod_text bytes, lod_error *error)
{
    wire_scanner scanner = {0};
    lod_status status = scan(&scanner, bytes, (bounds){bytes.size, UINT32_MAX}, error);
    if (status != LOD_OK || !is_complete(&scanner) || scanner.size != bytes.size) {
        return lod_fail(error, LOD_BAD_REQUEST, "not one whole MessagePack value");
    }
    return LOD_OK;
}

lod_status wire_skip(wire_skipper *skipper, lod_text bytes, size_t *used, bool *is_done,
                     lod_error *error)
{
    if (!skipper->has_begun) {
        *skipper = (wire_skipper){.values_left = 1, .has_begun = true};
    }
    *used = 0;
    *is_done = false;
    for (;;) {
        size_t left = bytes.size - *used;
        if (skipper->bytes_left > left) {
            skipper->bytes_left -= left;
            *used = bytes.size;
            return LOD_OK;
        }
        *used += (size_t)skipper->bytes_left;
        skipper->bytes_left = 0;
        if (skipper->values_left == 0) {
            *skipper = (wire_skipper){0};
            *is_done = true;
            return LOD_OK;
        }
        header next;
        if (*used == bytes.size ||
            !read_header((const uint8_t *)bytes.data + *used, bytes.size - *used, &next)) {
            return LOD_OK;
        }
        if (next.shape == INVALID || __builtin_add_overflow(skipper->values_left - 1, next.children,
                                                            &skipper->values_left)) {
            return lod_fail(error, LOD_BAD_REQUEST, "not MessagePack");
        }
        skipper->bytes_left = next.size;
    }
}

/* INVALID if there is no whole one. */
static header first_header(lod_text bytes)
{
    header first = {INVALID};
    if (bytes.size > 0) {
        (void)read_header((const uint8_t *)bytes.data, bytes.size, &first);
    }
    return first;
}

size_t wire_list_header_size(lod_text bytes, size_t *count)
{
    header first = first_header(bytes);
    *count = (size_t)first.children;
    return first.shape == LIST ? (size_t)first.size : 0;
}

size_t wire_scalar_size(lod_text bytes)
{
    header first = first_header(bytes);
    return first.shape == BYTES && first.size <= bytes.size ? (size_t)first.size : 0;
}

/* The tree that messages and files alike become, and the memory that it lives in. */
#ifndef LOD_WIRE_VALUE_H
#define LOD_WIRE_VALUE_H

#include <lod/base.h>

#include <msgpack.h>

typedef msgpack_object wire_value;

/* Holds trees and all that is decoded from them, until it is cleared. Strings are not copied: they
 * stay in the bytes that were unpacked, which must last as long. */
typedef struct wire_arena {
    msgpack_zone zone;
    size_t allowance; /* what decoding may still take; it follows the bytes unpacked */
    size_t zone_size; /* what decoding has taken that lod_malloc() does not know of */
    bool is_lenient;  /* pass over unknown keys, as a client must; false at first */
    bool is_stored;   /* it was accepted once, perhaps by an earlier release; false at first */
} wire_arena;

enum {
    WIRE_ARENA_SMALL = 8 << 10,
    WIRE_ARENA_LARGE = 1 << 20, /* holds the largest camera */
};

/* `retained` bytes survive each clearing, so work that fits them allocates nothing. False if memory
 * ran out. An arena may be moved by assignment. */
bool wire_arena_init(wire_arena *arena, size_t retained);
void wire_arena_clear(wire_arena *arena);
void wire_arena_close(wire_arena *arena);

/* Asks for the next `size` bytes that it will give out to be brought into the cache. */
void wire_arena_prefetch(const wire_arena *arena, size_t size);

/* Uninitialised room for `count` elements, or NULL with LOD_LIMIT or LOD_UNAVAILABLE. */
void *wire_allocate(wire_arena *arena, size_t count, size_t element_size, lod_error *error);

/* `bytes` must have passed wire_scan() or wire_scan_value(), or come from a wire_buffer. */
lod_status wire_unpack(wire_arena *arena, lod_text bytes, wire_value *value, lod_error *error);

/* Makes `*value` independent of the arena and the bytes that it came from. False if memory ran out.
 */
bool wire_keep_value(wire_arena *arena, wire_value *value);

/* The value under `key`; NULL if there is none, it is nil, or `map` is NULL or no map. */
const wire_value *wire_find(const wire_value *map, const char *key);

/* The bytes of a string; empty for NULL or another type. They are not checked. */
lod_text wire_text(const wire_value *value);

/* False unless the value is a number. It may be NaN or infinite. */
bool wire_number(const wire_value *value, double *number);

/* What a value is, for a message: "a list", "a string". */
const char *wire_describe(const wire_value *value);

#endif

/* Appends MessagePack to a buffer. No call reports an error: the buffer remembers that memory ran
 * out, so that a whole message is checked once, at its end. */
#ifndef LOD_WIRE_PACK_H
#define LOD_WIRE_PACK_H

#include "base/array.h"
#include "base/blob.h"
#include "wire/value.h"

/* All zero is an empty one. The lod_array macros work on it. */
typedef struct wire_buffer {
    char *at;
    size_t count, capacity;
    bool failed;   /* something was left out */
    bool for_text; /* pack numbers as they print best: 0.1 for 0.1F, and 2 for 2.0 */
} wire_buffer;

/* Adds `size` bytes for the caller to fill; NULL if memory ran out. */
char *wire_buffer_extend(wire_buffer *out, size_t size);

/* Goes back to an earlier `count`, and forgets any failure. */
void wire_buffer_rewind(wire_buffer *out, size_t count);
void wire_buffer_free(wire_buffer *out);
lod_text wire_buffer_bytes(const wire_buffer *out);

/* Turns the bytes into a blob, and leaves the buffer empty. NULL if memory has run out. */
lod_blob *wire_buffer_share(wire_buffer *out);

/* A number to `digits` significant digits, up to 15, as `*whole` / 10^`*places`, which it returns.
 * That is much quicker than printing it. NaN unless it is from 1e-4 up to 10^digits. */
double wire_round_decimal(double value, int digits, uint64_t *whole, int *places);

void wire_pack_nil(wire_buffer *out);
void wire_pack_bool(wire_buffer *out, bool value);
void wire_pack_uint(wire_buffer *out, uint64_t value);
void wire_pack_int(wire_buffer *out, int64_t value);
void wire_pack_float(wire_buffer *out, float value);
void wire_pack_double(wire_buffer *out, double value);
void wire_pack_text(wire_buffer *out, lod_text text);
void wire_pack_string(wire_buffer *out, const char *string);
void wire_pack_doubles(wire_buffer *out, const double *values, size_t count); /* as a list */

/* Binary data for the caller to fill; NULL if memory ran out. */
char *wire_begin_binary(wire_buffer *out, size_t size);

/* Follow these with `count` values, or `count` keys and values. */
void wire_pack_list(wire_buffer *out, size_t count);
void wire_pack_map(wire_buffer *out, size_t count);

/* A key and its value. */
void wire_put_bool(wire_buffer *out, const char *key, bool value);
void wire_put_uint(wire_buffer *out, const char *key, uint64_t value);
void wire_put_double(wire_buffer *out, const char *key, double value);
void wire_put_text(wire_buffer *out, const char *key, lod_text text);
void wire_put_string(wire_buffer *out, const char *key, const char *string);

/* For a count that is known only afterwards: give what these return to wire_pack_end(). */
size_t wire_begin_list(wire_buffer *out);
size_t wire_begin_map(wire_buffer *out);
void wire_pack_end(wire_buffer *out, size_t begun, size_t count);

/* Bytes that are MessagePack already. */
void wire_pack_raw(wire_buffer *out, lod_text bytes);

/* A tree, each number in its shortest exact encoding, so that equal trees give equal bytes. */
void wire_pack_value(wire_buffer *out, const wire_value *value);

#endif

/* Checks the shape of a tree and reads it into structs, by table:
 *
 *     static const wire_field fields[] = {
 *         WIRE_REQUIRED("address", wire_read_text, listener, address),
 *         WIRE_OPTIONAL("backlog", wire_read_uint32, listener, backlog),
 *     };
 *     return wire_read_fields(arena, value, fields, LOD_COUNT_OF(fields), out, NULL, error);
 *
 * Every error names its place below the value read. What is read borrows from the tree and the
 * arena, and is unspecified after an error. */
#ifndef LOD_WIRE_READ_H
#define LOD_WIRE_READ_H

#include "base/array.h"
#include "wire/value.h"

typedef lod_status wire_reader(wire_arena *arena, const wire_value *value, void *out,
                               lod_error *error);

/* Each comment gives the type of `*out`. Numbers are finite, in any encoding. */
wire_reader wire_read_bool;     /* bool */
wire_reader wire_read_double;   /* double */
wire_reader wire_read_positive; /* double, above 0 */
wire_reader wire_read_float;    /* float */
wire_reader wire_read_int32;    /* int32_t */
wire_reader wire_read_uint32;   /* uint32_t */
wire_reader wire_read_uint64;   /* uint64_t */
wire_reader wire_read_size;     /* size_t */
wire_reader wire_read_text;     /* lod_text, valid UTF-8 */
wire_reader wire_read_string;   /* const char *, valid UTF-8, copied and NUL-terminated */
wire_reader wire_read_value;    /* const wire_value *, unchecked, for a closer look later */

/* LOD_BAD_REQUEST: "expected <wanted>, not a list". */
lod_status wire_fail_type(const wire_value *value, const char *wanted, lod_error *error);

/* LOD_BAD_REQUEST: "<key>: missing". */
lod_status wire_fail_missing(const char *key, lod_error *error);

/* LOD_BAD_REQUEST unless `text` is UTF-8. */
lod_status wire_check_text(lod_text text, lod_error *error);

/* A list of exactly `count` numbers. */
lod_status wire_read_doubles(const wire_value *value, double *out, size_t count, lod_error *error);

/* One of `names`, as its index. A NULL name is skipped. */
lod_status wire_read_choice(const wire_value *value, const char *const *names, size_t count,
                            size_t *index, lod_error *error);

/* A list of any length, into zeroed elements in the arena. `pointer` is the address of the pointer
 * to set, which is never NULL after success. */
lod_status wire_read_list(wire_arena *arena, const wire_value *value, wire_reader *read,
                          size_t element_size, void *pointer, size_t *count, lod_error *error);

/* The same for a part of a longer list, whose errors count from `first`. */
lod_status wire_read_list_part(wire_arena *arena, const wire_value *value, size_t first,
                               wire_reader *read, size_t element_size, void *pointer, size_t *count,
                               lod_error *error);

/* Likewise a map whose keys the user chooses, each at most once. An element must begin with a
 * lod_text, which gets the key before `read` is given the value and the whole element. */
lod_status wire_read_named(wire_arena *arena, const wire_value *value, wire_reader *read,
                           size_t element_size, void *pointer, size_t *count, lod_error *error);

typedef enum wire_presence {
    WIRE_IS_OPTIONAL, /* nil counts as absent, and leaves the member as it was */
    WIRE_IS_REQUIRED,
    WIRE_IS_NULLABLE, /* optional, and the reader is given nil too */
} wire_presence;

typedef struct wire_field {
    lod_text key;
    wire_reader *read;
    size_t offset;
    wire_presence presence;
} wire_field;

// clang-format off
#define WIRE_FIELD(key, read, offset, presence) {{(key), sizeof(key) - 1}, (read), (offset), (presence)}
// clang-format on
#define WIRE_OPTIONAL(key, read, type, member) \
    WIRE_FIELD(key, read, offsetof(type, member), WIRE_IS_OPTIONAL)
#define WIRE_REQUIRED(key, read, type, member) \
    WIRE_FIELD(key, read, offsetof(type, member), WIRE_IS_REQUIRED)

/* An optional field that fills several members: `read` is given the whole struct. */
#define WIRE_WHOLE(key, read) WIRE_FIELD(key, read, 0, WIRE_IS_OPTIONAL)

/* Reads a map into `out`, refusing unknown, repeated and missing keys. Bit i of `*given`, unless
 * that is NULL, says that fields[i] was read. A table has at most 32 fields. */
lod_status wire_read_fields(wire_arena *arena, const wire_value *value, const wire_field *fields,
                            size_t count, void *out, uint32_t *given, lod_error *error);

/* The same for a map whose keys come from several tables, each with a struct of its own. */
typedef struct wire_table {
    const wire_field *fields;
    size_t count;
    void *out;
    uint32_t seen, given; /* start at 0; `seen` counts nil too */
} wire_table;

#define WIRE_TABLE(fields, out) ((wire_table){(fields), LOD_COUNT_OF(fields), (out), 0, 0})

lod_status wire_read_tables(wire_arena *arena, const wire_value *value, wire_table *tables,
                            size_t count, lod_error *error);

#endif

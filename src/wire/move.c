#include "wire/move.h"

#include "base/bytes.h"
#include "wire/scene.h"

#include <math.h>
#include <string.h>

static lod_status read_keys(wire_arena *arena, const wire_value *value, lod_move *move,
                            lod_error *error)
{
    if (value->type != MSGPACK_OBJECT_BIN) {
        return wire_read_list(arena, value, wire_read_key, sizeof(lod_key), &move->roots,
                              &move->count, error);
    }
    uint32_t id = 0;
    if (value->via.bin.size % sizeof id != 0) {
        return lod_fail(error, LOD_BAD_REQUEST, "%u bytes are not a whole number of 32-bit ids",
                        value->via.bin.size);
    }
    move->count = value->via.bin.size / sizeof id;
    lod_key *keys = wire_allocate(arena, move->count, sizeof *keys, error);
    if (keys == NULL) {
        return error->status;
    }
    for (size_t i = 0; i < move->count; i++) {
        memcpy(&id, value->via.bin.ptr + i * sizeof id, sizeof id);
        keys[i] = (lod_key){.id = lod_little32(id)};
    }
    move->roots = keys;
    return LOD_OK;
}

static lod_status check_length(const wire_value *value, size_t count, size_t each, lod_error *error)
{
    bool is_binary = value->type == MSGPACK_OBJECT_BIN;
    if (!is_binary && value->type != MSGPACK_OBJECT_ARRAY) {
        return wire_fail_type(value, "a flat list of numbers, or binary doubles", error);
    }
    size_t wanted = count * each * (is_binary ? sizeof(double) : 1);
    size_t found = is_binary ? value->via.bin.size : value->via.array.size;
    if (found != wanted) {
        return lod_fail(error, LOD_BAD_REQUEST,
                        "expected %zu %s (%zu numbers for each of %zu roots), not %zu", wanted,
                        is_binary ? "bytes" : "numbers", each, count, found);
    }
    return LOD_OK;
}

/* Reads the `each` numbers of entry `at`. */
static lod_status read_entry(const wire_value *value, size_t at, size_t each, double *out,
                             lod_error *error)
{
    for (size_t i = at * each; i < (at + 1) * each; i++, out++) {
        wire_value number = {.type = MSGPACK_OBJECT_FLOAT64};
        if (value->type == MSGPACK_OBJECT_BIN) {
            uint64_t bits = 0;
            memcpy(&bits, value->via.bin.ptr + i * sizeof bits, sizeof bits);
            bits = lod_little64(bits);
            memcpy(out, &bits, sizeof bits);
            if (isfinite(*out)) {
                continue;
            }
            number.via.f64 = *out;
        } else {
            number = value->via.array.ptr[i];
        }
        if (wire_read_double(NULL, &number, out, error) != LOD_OK) {
            return lod_error_within(error, "[%zu]", i);
        }
    }
    return LOD_OK;
}

static lod_status read_positions(wire_arena *arena, const wire_value *value, lod_move *move,
                                 lod_error *error)
{
    if (check_length(value, move->count, 3, error) != LOD_OK) {
        return error->status;
    }
    lod_vec3 *positions = wire_allocate(arena, move->count, sizeof *positions, error);
    if (positions == NULL) {
        return error->status;
    }
    for (size_t i = 0; i < move->count; i++) {
        double xyz[3] = {0};
        if (read_entry(value, i, 3, xyz, error) != LOD_OK) {
            return error->status;
        }
        positions[i] = (lod_vec3){xyz[0], xyz[1], xyz[2]};
    }
    move->positions = positions;
    return LOD_OK;
}

static lod_status read_transforms(wire_arena *arena, const wire_value *value, lod_move *move,
                                  lod_error *error)
{
    if (check_length(value, move->count, 16, error) != LOD_OK) {
        return error->status;
    }
    lod_transform *transforms = wire_allocate(arena, move->count, sizeof *transforms, error);
    if (transforms == NULL) {
        return error->status;
    }
    for (size_t i = 0; i < move->count; i++) {
        double matrix[16];
        if (read_entry(value, i, 16, matrix, error) != LOD_OK) {
            return error->status;
        }
        if (lod_transform_from_matrix(matrix, &transforms[i], error) != LOD_OK) {
            return lod_error_within(error, "[%zu]", i);
        }
    }
    move->transforms = transforms;
    return LOD_OK;
}

typedef struct arrays {
    const wire_value *roots, *positions, *transforms;
} arrays;

lod_status wire_read_move(wire_arena *arena, const wire_value *value, wire_table *others,
                          lod_move *move, lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_REQUIRED("roots", wire_read_value, arrays, roots),
        WIRE_OPTIONAL("positions", wire_read_value, arrays, positions),
        WIRE_OPTIONAL("transforms", wire_read_value, arrays, transforms),
    };
    arrays given = {0};
    wire_table tables[] = {others == NULL ? (wire_table){0} : *others, WIRE_TABLE(fields, &given)};
    if (wire_read_tables(arena, value, tables, LOD_COUNT_OF(tables), error) != LOD_OK) {
        return error->status;
    }
    if ((given.positions == NULL) == (given.transforms == NULL)) {
        return lod_fail(error, LOD_BAD_REQUEST, "give either positions or transforms");
    }
    *move = (lod_move){0};
    if (read_keys(arena, given.roots, move, error) != LOD_OK) {
        return lod_error_within(error, "roots");
    }
    if (given.positions != NULL && read_positions(arena, given.positions, move, error) != LOD_OK) {
        return lod_error_within(error, "positions");
    }
    if (given.transforms != NULL &&
        read_transforms(arena, given.transforms, move, error) != LOD_OK) {
        return lod_error_within(error, "transforms");
    }
    return LOD_OK;
}

size_t wire_put_move(wire_buffer *out, const lod_move *move)
{
    wire_pack_string(out, "roots");
    wire_pack_keys(out, move->roots, move->count);

    size_t each = move->transforms == NULL ? 3 : 16;
    wire_pack_string(out, move->transforms == NULL ? "positions" : "transforms");
    char *room = wire_begin_binary(out, move->count * each * sizeof(double));
    for (size_t i = 0; room != NULL && i < move->count; i++) {
        double numbers[16];
        if (move->transforms == NULL) {
            numbers[0] = move->positions[i].x;
            numbers[1] = move->positions[i].y;
            numbers[2] = move->positions[i].z;
        } else {
            lod_transform_to_matrix(&move->transforms[i], numbers);
        }
        for (size_t n = 0; n < each; n++, room += sizeof(double)) {
            uint64_t bits = 0;
            memcpy(&bits, &numbers[n], sizeof bits);
            bits = lod_little64(bits);
            memcpy(room, &bits, sizeof bits);
        }
    }
    return 2;
}

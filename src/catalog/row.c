#include "catalog/row.h"

#include "wire/frame.h"
#include "wire/move.h"

void lod_row_pack_edit(wire_buffer *out, const lod_edit *edit)
{
    wire_pack_map(out, (size_t)1 + (edit->owner != 0) + (edit->remove_owner_count > 0));
    wire_pack_string(out, "edit");
    wire_pack_edit(out, edit);
    if (edit->owner != 0) {
        wire_put_uint(out, "owner", edit->owner);
    }
    if (edit->remove_owner_count > 0) {
        wire_pack_string(out, "remove_owners");
        wire_pack_list(out, edit->remove_owner_count);
        for (size_t at = 0; at < edit->remove_owner_count; at++) {
            wire_pack_uint(out, edit->remove_owners[at]);
        }
    }
}

void lod_row_pack_move(wire_buffer *out, const lod_move *move)
{
    wire_pack_map(out, 1);
    wire_pack_string(out, "move");
    size_t map = wire_begin_map(out);
    wire_pack_end(out, map, wire_put_move(out, move));
}

typedef struct parts {
    const wire_value *edit, *remove_owners, *move, *outdated;
    uint64_t owner;
} parts;

static lod_status read_edit(wire_arena *arena, const parts *given, lod_edit *edit, lod_error *error)
{
    if (edit == NULL || wire_read_edit(arena, given->edit, edit, error) != LOD_OK) {
        return error->status;
    }
    edit->owner = given->owner;
    return given->remove_owners == NULL
               ? LOD_OK
               : wire_read_list(arena, given->remove_owners, wire_read_uint64, sizeof(uint64_t),
                                &edit->remove_owners, &edit->remove_owner_count, error);
}

static lod_status read_change(wire_arena *arena, const wire_value *value, void *out,
                              lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_OPTIONAL("edit", wire_read_value, parts, edit),
        WIRE_OPTIONAL("owner", wire_read_uint64, parts, owner),
        WIRE_OPTIONAL("remove_owners", wire_read_value, parts, remove_owners),
        WIRE_OPTIONAL("move", wire_read_value, parts, move),
        WIRE_OPTIONAL("outdated", wire_read_value, parts, outdated),
    };
    lod_row_change *change = out;
    parts given = {0};
    if (wire_read_fields(arena, value, fields, LOD_COUNT_OF(fields), &given, NULL, error) !=
        LOD_OK) {
        return error->status;
    }
    if ((given.edit != NULL) + (given.move != NULL) + (given.outdated != NULL) != 1) {
        return lod_fail(error, LOD_BAD_REQUEST, "expected one of edit, move and outdated");
    }
    if (given.edit != NULL) {
        change->edit = wire_allocate(arena, 1, sizeof *change->edit, error);
        return read_edit(arena, &given, change->edit, error);
    }
    if (given.move != NULL) {
        change->move = wire_allocate(arena, 1, sizeof *change->move, error);
        return change->move == NULL ? error->status
                                    : wire_read_move(arena, given.move, NULL, change->move, error);
    }
    return wire_read_list(arena, given.outdated, wire_read_text, sizeof(lod_text),
                          &change->outdated, &change->outdated_count, error);
}

lod_status lod_row_read(lod_row *row, lod_text body, lod_error *error)
{
    row->count = 0;
    if (!row->has_arena && !wire_arena_init(&row->arena, WIRE_ARENA_SMALL)) {
        return lod_fail_memory(error);
    }
    row->has_arena = true;
    wire_arena_clear(&row->arena);
    row->arena.allowance = SIZE_MAX / 2; /* it was accepted once */
    row->arena.is_stored = true;
    if (body.size == 0) {
        body = lod_text_of("\x91\x81\xA4"
                           "edit\x80");
    }
    wire_value value;
    if (wire_scan_value(body, error) != LOD_OK ||
        wire_unpack(&row->arena, body, &value, error) != LOD_OK) {
        return error->status;
    }
    return wire_read_list(&row->arena, &value, read_change, sizeof *row->changes, &row->changes,
                          &row->count, error);
}

void lod_row_close(lod_row *row)
{
    if (row->has_arena) {
        wire_arena_close(&row->arena);
    }
    *row = (lod_row){0};
}

/* The rows of shared scenes, in MessagePack. A row is a list of changes, each a map:
 *
 *     {edit: EDIT, owner?: N, remove_owners?: [N, ...]}     as scene.register takes it
 *     {move: MOVE}                                          as scene.move takes it
 *     {outdated: [KEY, ...]}                                in a snapshot; see snapshot.h
 *
 * In a log, each change adds 1 to the revision. */
#ifndef LOD_CATALOG_ROW_H
#define LOD_CATALOG_ROW_H

#include "wire/scene.h"

/* Each packs one change. */
void lod_row_pack_edit(wire_buffer *out, const lod_edit *edit);
void lod_row_pack_move(wire_buffer *out, const lod_move *move);

/* One of the three is set. */
typedef struct lod_row_change {
    lod_edit *edit;
    lod_move *move;
    const lod_text *outdated; /* as lod_key_text() gives them */
    size_t outdated_count;
} lod_row_change;

/* All zero is an empty one. */
typedef struct lod_row {
    lod_row_change *changes; /* they borrow from the body, and last until the next is read */
    size_t count;

    /* Private. */
    wire_arena arena;
    bool has_arena;
} lod_row;

/* `body` may be any bytes. None give one empty edit. */
lod_status lod_row_read(lod_row *row, lod_text body, lod_error *error);
void lod_row_close(lod_row *row);

#endif

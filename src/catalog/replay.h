/* Reads a log's records back, in order, as edits and moves. */
#ifndef LOD_CATALOG_REPLAY_H
#define LOD_CATALOG_REPLAY_H

#include "catalog/record.h"

/* All zero is ready for a log's first record. */
typedef struct lod_replay {
    /* What the last record asks for: one of these, or neither if it is a mark or only part of a
     * move. They borrow from the record, and last until the next is read. */
    const lod_edit *edit;
    const lod_move *move;
    bool is_mark;

    /* Private. */
    wire_arena arena;
    bool has_arena;
    lod_edit whole_edit;
    lod_move whole_move;
    LOD_ARRAY(lod_key) keys;
    LOD_ARRAY(lod_transform) transforms;
    wire_buffer paths; /* of the keys, one after another */
} lod_replay;

/* `record` may be any bytes. LOD_UNAVAILABLE means that memory ran out. */
lod_status lod_replay_read(lod_replay *replay, lod_text record, lod_error *error);

void lod_replay_close(lod_replay *replay);

#endif

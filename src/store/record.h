/* Records. There is one kind: an edit, as the MessagePack map that `scene.register` takes. Moves,
 * and copies of a whole scene, are written as edits that register things as they now are. */
#ifndef LOD_STORE_RECORD_H
#define LOD_STORE_RECORD_H

#include "store/moved.h"
#include "wire/pack.h"

enum {
    STORE_SLICE_SIZE = 64 << 10, /* a slice ends with the entry that reaches this */
};

/* The order in which a scene is copied: roots refer to heuristics. */
typedef enum store_part {
    STORE_META,
    STORE_HEURISTICS,
    STORE_OVERRIDES,
    STORE_ROOTS,
    STORE_COPIED,
} store_part;

/* All zero is the start of a scene. */
typedef struct store_cursor {
    store_part part;
    size_t at;
} store_cursor;

/* Each packs one record into an empty `out`, which says if memory ran out. */
void store_pack_copy(wire_buffer *out, const lod_scene *scene, store_cursor *cursor,
                     lod_reader *reader);
void store_pack_moved(wire_buffer *out, const lod_scene *scene, store_moved *moved,
                      lod_reader *reader);

/* What an edit's record is made of. */
typedef struct store_contents {
    size_t size;
    size_t root_size; /* the part of that which is roots */
    size_t root_count;
} store_contents;

store_contents store_contents_of(const lod_edit *edit, size_t size);

/* Applies a record, which may be any bytes. LOD_UNAVAILABLE means that memory ran out. */
lod_status store_replay(lod_scene *scene, lod_text record, store_contents *contents,
                        lod_error *error);

#endif

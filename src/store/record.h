/* Records, in MessagePack. There are two kinds.
 *
 * A map is an edit, as `scene.register` takes it. A copy of a scene is a run of these.
 *
 * A list gives where moved roots now are: [key, place, key, place, ..., more]. A place is a
 * lod_transform's 12 numbers or, if its axes are the identity, the last 3. While `more` is true the
 * list goes on in the next record. The whole of it is one move, which carries no nested root along
 * because it names them all. */
#ifndef LOD_STORE_RECORD_H
#define LOD_STORE_RECORD_H

#include "store/moved.h"
#include "wire/pack.h"

enum {
    STORE_SLICE_SIZE = 64 << 10, /* a slice ends with the entry that reaches this */
};

enum {
    STORE_POSITION_NUMBERS = 3,
    STORE_TRANSFORM_NUMBERS = 12,
};

_Static_assert(sizeof(lod_transform) == STORE_TRANSFORM_NUMBERS * sizeof(double), "no padding");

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

/* An edit that registers again, as they are, those of `keys` that exist. */
void store_pack_roots(wire_buffer *out, const lod_scene *scene, const lod_key *keys, size_t count,
                      lod_reader *reader);

/* What an edit's record is made of. */
typedef struct store_contents {
    size_t size;
    size_t root_size; /* the part of that which is roots */
    size_t root_count;
} store_contents;

store_contents store_contents_of(const lod_edit *edit, size_t size);

#endif

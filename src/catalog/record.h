/* Records, in MessagePack. There are three kinds.
 *
 * A map is an edit, as `scene.register` takes it. A copy of a scene is a run of these.
 *
 * A list gives where moved roots now are: [key, place, key, place, ..., more]. A place is a
 * lod_transform's 12 numbers or, if its axes are the identity, the last 3. While `more` is true the
 * list goes on in the next record. The whole of it is one move, which carries no nested root along
 * because it names them all.
 *
 * Nil is a mark. At the end of a log, it says that the scene may have had owned roots at the log's
 * revision, so that what the records give needs another. */
#ifndef LOD_CATALOG_RECORD_H
#define LOD_CATALOG_RECORD_H

#include "catalog/moved.h"
#include "wire/scene.h"

enum {
    LOD_RECORD_SIZE = 64 << 10, /* a slice ends with the entry that reaches this */
};

enum {
    LOD_POSITION_NUMBERS = 3,
    LOD_TRANSFORM_NUMBERS = 12,
};

_Static_assert(sizeof(lod_transform) == LOD_TRANSFORM_NUMBERS * sizeof(double), "no padding");

/* All zero is the start of a scene. Its meta comes first, and then each section. */
typedef struct lod_copy_cursor {
    bool has_begun;
    wire_section section; /* WIRE_SECTIONS once it is done */
    size_t at;
} lod_copy_cursor;

/* Each packs one record into an empty `out`, which says if memory ran out. */
void lod_record_pack_copy(wire_buffer *out, const lod_scene *scene, lod_copy_cursor *cursor,
                          lod_reader *reader);
void lod_record_pack_moved(wire_buffer *out, const lod_scene *scene, lod_moved *moved,
                           lod_reader *reader);

/* An edit that registers again, as they are, the roots in `edit`'s `remove` and `update`. */
void lod_record_pack_roots(wire_buffer *out, const lod_scene *scene, const lod_edit *edit,
                           lod_reader *reader);

/* How many of a scene's roots a copy has. */
static inline size_t lod_record_root_count(const lod_scene *scene)
{
    return lod_scene_root_count(scene) - lod_scene_owned_count(scene);
}

/* What an edit's record is made of. */
typedef struct lod_record_contents {
    size_t size;
    size_t root_size; /* the part of that which is roots */
    size_t root_count;
} lod_record_contents;

lod_record_contents lod_record_contents_of(const lod_edit *edit, size_t size);

#endif

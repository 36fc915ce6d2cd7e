/* A subtree file: which tiles, contents and further subtrees some levels of an implicit tree have.
 */
#ifndef LOD_IMPORT_SUBTREE_H
#define LOD_IMPORT_SUBTREE_H

#include "import/buffer.h"

typedef struct import_availability {
    const char *bits; /* NULL if it is constant */
    bool constant;
} import_availability;

/* Tiles are counted level by level, and in Morton order within each. */
typedef struct import_subtree {
    import_availability tiles, children;
    import_availability *contents;
} import_subtree;

/* The subtree borrows from `part`. It has `tile_count` tiles with `content_count` contents each,
 * and `child_count` subtrees below. */
lod_status import_read_subtree(import_source *source, import_part *part, uint64_t tile_count,
                               size_t content_count, uint64_t child_count, import_subtree *subtree,
                               lod_error *error);

static inline bool import_is_available(import_availability availability, uint64_t index)
{
    return availability.bits == NULL ? availability.constant
                                     : (unsigned char)availability.bits[index / 8] >> index % 8 & 1;
}

#endif

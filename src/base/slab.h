/* Blocks of whole cache lines, cut from large chunks, so that aligning them wastes nothing. A block
 * that is given back serves again for one of its size. All zero is an empty slab. */
#ifndef LOD_BASE_SLAB_H
#define LOD_BASE_SLAB_H

#include "base/array.h"
#include "base/prefetch.h"

enum {
    LOD_SLAB_MOST_LINES = 127, /* in a block */
};

typedef struct lod_slab {
    LOD_ARRAY(void *) chunks;
    char *next, *end;
    size_t bytes;    /* in blocks that are in use */
    size_t capacity; /* in all chunks */
    void *free[LOD_SLAB_MOST_LINES + 1];
} lod_slab;

/* `size` is a multiple of LOD_LINE. The block is zeroed. NULL if memory ran out. */
void *lod_slab_take(lod_slab *slab, size_t size);
void lod_slab_give(lod_slab *slab, void *block, size_t size);

/* Frees every block too. */
void lod_slab_free(lod_slab *slab, lod_meter *meter);

#endif

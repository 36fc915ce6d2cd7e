/* The text of a scene's paths, laid end to end in chunks. A key must have its whole path in one
 * place until the scene next changes, so a text never moves. Its room serves again for another of
 * its size. All zero is an empty store, and a full one has 8 GiB. */
#ifndef LOD_SCENE_PATH_STORE_H
#define LOD_SCENE_PATH_STORE_H

#include "base/slots.h"

#include <lod/base.h>

enum {
    LOD_CELL_BITS = 15, /* of a handle, after those of its chunk */
};

/* A handle counts the place of a cell in units of its alignment. */
typedef struct lod_path_cell {
    uint16_t size;
    uint16_t place; /* in its chunk */
    char bytes[];
} lod_path_cell;

typedef struct lod_path_store {
    LOD_ARRAY(uint16_t *) chunks;
    LOD_ARRAY(lod_gaps) gaps; /* a column, by the units in a cell */
    size_t next, end;         /* places in the last chunk */
    size_t bytes;             /* in cells that are in use */
    size_t capacity;          /* of all chunks */
} lod_path_store;

/* The handle of a copy. LOD_NIL if memory ran out. */
uint32_t lod_path_store_add(lod_path_store *store, lod_text path);
void lod_path_store_remove(lod_path_store *store, uint32_t handle);
void lod_path_store_free(lod_path_store *store, lod_meter *meter);

/* Only its address is worked out, so this waits for no cache miss. */
static inline lod_path_cell *lod_path_store_cell(const lod_path_store *store, uint32_t handle)
{
    return (void *)(store->chunks.at[handle >> LOD_CELL_BITS] + handle % (1U << LOD_CELL_BITS));
}

/* These keep the bytes of a cell as they are, even once its store is freed. Safe on any thread. */
void lod_path_retain(const char *bytes);
void lod_path_release(const char *bytes);

#endif

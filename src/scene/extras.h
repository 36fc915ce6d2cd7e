/* What a root or an asset carries that no step reads. All of it is interned together, and one with
 * none of it has LOD_NIL. */
#ifndef LOD_SCENE_EXTRAS_H
#define LOD_SCENE_EXTRAS_H

#include "scene/kind.h"

typedef struct lod_extras {
    uint32_t asset; /* whose names and URIs stand in for these; or LOD_NIL */
    lod_text names; /* each after a slash; empty if the items are only counted */
    lod_text uris;  /* for each item a count, then each URI after its size; or empty */
    lod_text data;
    uint64_t owner;
} lod_extras;

/* Takes a reference. `asset` is the handle of the root's. False if memory ran out. */
bool lod_extras_intern(lod_pool *pool, const lod_root *root, uint32_t asset, uint64_t owner,
                       lod_bytes *scratch, uint32_t *handle);
lod_extras lod_extras_get(const lod_pool *pool, uint32_t handle);

/* The bytes that a root's URIs take here. It must have some. */
size_t lod_uris_size(const lod_root *root);

/* Each takes the first entry off a list that is not empty. */
lod_text lod_names_shift(lod_text *names);
size_t lod_uris_shift_count(lod_text *uris);
lod_text lod_uris_shift(lod_text *uris);

/* The position of `name`, or LOD_NIL. */
uint32_t lod_names_find(lod_text names, lod_text name);

#endif

/* What a root carries that no step reads: its items' names and its data. Both are interned
 * together, and a root with neither has LOD_NIL. */
#ifndef LOD_SCENE_EXTRAS_H
#define LOD_SCENE_EXTRAS_H

#include "scene/kind.h"

typedef struct lod_extras {
    lod_text names; /* each after a slash; empty if the items are only counted */
    lod_text data;
} lod_extras;

/* Takes a reference. False if memory ran out. */
bool lod_extras_intern(lod_pool *pool, const lod_root *root, lod_bytes *scratch, uint32_t *handle);
lod_extras lod_extras_get(const lod_pool *pool, uint32_t handle);

/* Takes the first name off a list that is not empty. */
lod_text lod_names_shift(lod_text *names);

/* The position of `name`, or LOD_NIL. */
uint32_t lod_names_find(lod_text names, lod_text name);

#endif

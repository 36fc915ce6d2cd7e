/* The roots of a scene that have moved since they were last written. What is written is where they
 * are by then, so a root costs one entry however often it moves, and a nested root that was carried
 * along is a root like any other. All zero is an empty set. */
#ifndef LOD_CATALOG_MOVED_H
#define LOD_CATALOG_MOVED_H

#include "base/array.h"
#include "base/table.h"

#include <lod/scene.h>

/* A key, whose path is in the set's `paths`. An id has a `path_size` of 0. */
typedef struct lod_moved_key {
    size_t path_at;
    uint32_t path_size, id;
} lod_moved_key;

typedef struct lod_moved {
    LOD_ARRAY(lod_moved_key) waiting;
    lod_table places;               /* in `waiting` */
    LOD_ARRAY(lod_moved_key) taken; /* on their way to disk */
    LOD_ARRAY(char) paths;
    bool incomplete; /* memory ran out, and some root is missing */
} lod_moved;

/* True if it was added. */
bool lod_moved_add(lod_moved *moved, lod_key key);

/* False if none is waiting. The key stays valid until the set is added to or settled. */
bool lod_moved_take(lod_moved *moved, lod_key *key);

/* Forgets the keys that were taken or, if they were not written after all, has them wait again. */
void lod_moved_settle(lod_moved *moved, bool written);

/* Leaves an empty set. */
void lod_moved_free(lod_moved *moved);

#endif

/* The roots of a scene that have moved since they were last written. What is written is where they
 * are by then, so a root costs one entry however often it moves, and a nested root that was carried
 * along is a root like any other. All zero is an empty set. */
#ifndef LOD_STORE_MOVED_H
#define LOD_STORE_MOVED_H

#include "base/array.h"
#include "base/table.h"

#include <lod/scene.h>

typedef struct store_moved {
    LOD_ARRAY(lod_key) waiting;
    lod_table places;         /* in `waiting` */
    LOD_ARRAY(lod_key) taken; /* on their way to disk */
    bool incomplete;          /* memory ran out, and some root is missing */
} store_moved;

/* `key` must come from the scene. True if it was added. */
bool store_moved_add(store_moved *moved, lod_key key);

/* False if none is waiting. The key stays valid until the set is settled. */
bool store_moved_take(store_moved *moved, lod_key *key);

/* Forgets the keys that were taken or, if they were not written after all, has them wait again. */
void store_moved_settle(store_moved *moved, bool written);

/* Leaves an empty set. */
void store_moved_free(store_moved *moved);

#endif

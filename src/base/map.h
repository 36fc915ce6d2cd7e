/* A map from texts to pointers. It borrows its keys. All zero is an empty one. */
#ifndef LOD_BASE_MAP_H
#define LOD_BASE_MAP_H

#include "base/array.h"
#include "base/table.h"

#include <lod/base.h>

typedef struct lod_pair {
    lod_text key;
    void *value;
} lod_pair;

typedef struct lod_map {
    LOD_ARRAY(lod_pair) pairs; /* in no set order; a removal moves the last one */
    lod_table by_key;
} lod_map;

/* NULL if the key is not there. */
void *lod_map_get(const lod_map *map, lod_text key);

/* Adds the key, or gives it a new value. False, with nothing changed, if memory ran out. */
bool lod_map_put(lod_map *map, lod_text key, const void *value);

/* Harmless if the key is not there. */
void lod_map_remove(lod_map *map, lod_text key);

void lod_map_free(lod_map *map);

#endif

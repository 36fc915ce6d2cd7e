/* Custom heuristic types from shared objects. */
#ifndef LOD_PLUGIN_PLUGINS_H
#define LOD_PLUGIN_PLUGINS_H

#include "base/array.h"

#include <lod/custom.h>

/* All zero is none. */
typedef struct lod_plugins {
    LOD_ARRAY(void *) libraries;
    LOD_ARRAY(const lod_custom_type *) types;
    uint64_t digest; /* of the files, in any order */
} lod_plugins;

/* Adds the types of the shared object at `path`, which runs its code. LOD_BAD_REQUEST if it is no
 * plug-in for this version, and LOD_CONFLICT if one of its names is taken. */
lod_status lod_plugins_load(lod_plugins *plugins, const char *path, lod_error *error);

/* Only once every scene that uses the types is gone. */
void lod_plugins_close(lod_plugins *plugins);

#endif

/* Compacts a shared scene's log: uploads a snapshot, and has the scene start from that. */
#ifndef LOD_CATALOG_COMPACT_H
#define LOD_CATALOG_COMPACT_H

#include "catalog/catalog.h"

/* It goes on by itself. If it fails, the store soon asks some daemon again. */
void lod_compaction_start(lod_catalog *catalog, lod_text name, lod_hosted_scene *scene);

/* For its LOD_SAVE, whose turn has come. */
void lod_compaction_take_turn(lod_operation *save);

#endif

/* The one edit that turns a scene into what a document describes. */
#ifndef LOD_CATALOG_DIFFERENCE_H
#define LOD_CATALOG_DIFFERENCE_H

#include "base/array.h"

#include <lod/scene.h>

/* All zero is an empty one. */
typedef struct lod_difference {
    lod_edit edit; /* borrows from the document, and from the scene until that changes */
    LOD_ARRAY(lod_key) remove;
    LOD_ARRAY(lod_named_heuristic) heuristics;
    LOD_ARRAY(lod_named_asset) assets;
    LOD_ARRAY(lod_override) overrides;
} lod_difference;

/* The document's own `remove` is ignored. It pauses. False if memory ran out; free it either way.
 */
bool lod_difference_find(lod_difference *difference, const lod_scene *scene,
                         const lod_edit *document);

void lod_difference_free(lod_difference *difference);

#endif

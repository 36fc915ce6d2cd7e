/* What of an edit goes in the log: all but what concerns owned roots. No other root lies under an
 * owned one, so this part does to the rest of the scene just what the whole edit does. */
#ifndef LOD_CATALOG_STORED_PART_H
#define LOD_CATALOG_STORED_PART_H

#include "base/array.h"

#include <lod/scene.h>

/* All zero is an empty one. */
typedef struct lod_stored_part {
    lod_edit edit;   /* borrows from the whole one */
    bool is_nothing; /* the edit is about owned roots alone */
    LOD_ARRAY(lod_key) remove;
    LOD_ARRAY(lod_text) remove_below;
    LOD_ARRAY(lod_patch) update;
} lod_stored_part;

/* Before the edit is applied. It pauses. False if memory ran out; free it either way. */
bool lod_stored_part_find(lod_stored_part *part, const lod_scene *scene, const lod_edit *edit);

void lod_stored_part_free(lod_stored_part *part);

#endif

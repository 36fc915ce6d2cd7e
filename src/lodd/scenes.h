/* Scene files: read on any thread, then given to the catalog on the loop's. */
#ifndef LOD_LODD_SCENES_H
#define LOD_LODD_SCENES_H

#include "catalog/files.h"
#include "lodd/config.h"

typedef void lodd_served_fn(void *context, bool ok);

/* All zero is none. */
typedef struct lodd_scenes {
    struct lodd_scene_document *documents;
    lod_file_scene *list;
    uint64_t *digests; /* by which a reload knows a file that has not changed */
    size_t count;

    /* While they are being served. */
    lod_file_load load;
    lod_task ending;
    lodd_served_fn *served;
} lodd_scenes;

/* Borrows `config`. `served` is NULL at the start; for a reload it is what the catalog has, and
 * then only the files that differ are read, within the limit on memory. Logs the first fault of
 * each bad file, and gives false if there was any. Close `scenes` either way. */
bool lodd_scenes_read(lodd_scenes *scenes, const lodd_config *config, const lodd_scenes *served);

/* Makes these the catalog's file scenes, or logs why not and changes nothing. Then frees the
 * documents, and calls `served` from the loop. */
void lodd_scenes_serve(lodd_scenes *scenes, lod_catalog *catalog, lodd_served_fn *served,
                       void *context);

void lodd_scenes_close(lodd_scenes *scenes);

#endif

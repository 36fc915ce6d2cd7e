/* Scenes that files describe. */
#ifndef LOD_CATALOG_FILES_H
#define LOD_CATALOG_FILES_H

#include "catalog/catalog.h"

typedef struct lod_file_scene {
    lod_text name;
    const lod_edit
        *document; /* the whole scene; its `remove` is ignored. NULL leaves it as it is */
} lod_file_scene;

/* Set the first six members, and zero the rest. */
typedef struct lod_file_load {
    const lod_file_scene *scenes; /* whose names differ; borrowed until `done` */
    size_t count;
    lod_limits limits; /* checked in place of the catalog's, so that this can precede a reload */
    lod_priority priority; /* of the memory that it takes */
    void (*done)(struct lod_file_load *load);
    void *context;

    /* On an error nothing has changed, and the error's place is in the document of the scene at
     * index `culprit`; that is `count` if none is at fault. LOD_CONFLICT if a client's scene has
     * the name. */
    lod_error error;
    size_t culprit;

    /* Private. */
    lod_catalog *catalog;
    lod_scene_config config;
    struct lod_file_operation *operations;
    size_t awaited;
    bool is_decided;
} lod_file_load;

/* Makes these the file scenes, all or none, and drops those no longer named. Viewers get only the
 * differences. `done` may be called before this returns. One load may be under way at a time. */
void lod_catalog_load_files(lod_catalog *catalog, lod_file_load *load);

#endif

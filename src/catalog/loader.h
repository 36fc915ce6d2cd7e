/* Builds a shared scene from its rows, where no client can see it yet. */
#ifndef LOD_CATALOG_LOADER_H
#define LOD_CATALOG_LOADER_H

#include "base/map.h"
#include "catalog/hosted.h"
#include "catalog/row.h"

/* Set `scene`, and zero the rest. The functions are for tasks. */
typedef struct lod_loader {
    lod_hosted_scene *scene;

    /* Private. */
    lod_row row;
    lod_map outdated; /* its values hold its keys */
} lod_loader;

/* Takes the snapshot's rows, last first, and then the log's. */
lod_status lod_loader_apply(lod_loader *loader, lod_text body, bool is_snapshot, lod_error *error);

/* Sets what the loop knows of the scene. */
lod_status lod_loader_finish(lod_loader *loader, const lod_limits *limits, lod_error *error);

/* Leaves the scene to the caller. It may be called again. */
void lod_loader_close(lod_loader *loader);

#endif

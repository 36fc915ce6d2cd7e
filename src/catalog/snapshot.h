/* Uploads a copy of a scene to a shared store, while edits and moves may go on.
 *
 * The roots go first, a row at a time, and those that change meanwhile are tracked. Then the rest
 * is packed at one revision: the definitions, the changed roots as they now are, and their keys as
 * `outdated`. Rows are read back last first, so a reader knows which of the early roots to pass
 * over. The functions are for the loop's thread. */
#ifndef LOD_CATALOG_SNAPSHOT_H
#define LOD_CATALOG_SNAPSHOT_H

#include "catalog/catalog.h"

typedef struct lod_snapshot lod_snapshot;
typedef void lod_snapshot_step(lod_snapshot *snapshot);

struct lod_snapshot {
    lod_catalog *catalog;
    lod_hosted_scene *scene;
    void *context;
    lod_error error;       /* after one, each step only calls its `then` */
    store_request request; /* its head has the snapshot's id, and its count of rows so far */
    uint64_t spent;        /* nanoseconds in packing */

    /* Private. */
    lod_snapshot_step *then;
    lod_task task;
    lod_tracking tracking;
    size_t cursor;
    bool has_begun, has_packed_roots;
    LOD_ARRAY(wire_buffer) rows; /* to be sent, from the end */
};

/* NULL if memory ran out. It retains the scene. */
lod_snapshot *lod_snapshot_create(lod_catalog *catalog, lod_hosted_scene *scene, void *context);

/* Sends all the roots or, the second time, the rest. */
void lod_snapshot_send(lod_snapshot *snapshot, lod_snapshot_step *then);

/* Comes between the two. The scene must not change until `then`. */
void lod_snapshot_pack_rest(lod_snapshot *snapshot, lod_snapshot_step *then);

/* Between steps. NULL is allowed. */
void lod_snapshot_free(lod_snapshot *snapshot);

#endif

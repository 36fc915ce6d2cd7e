/* Several replacements that happen all together or not at all, through a crash too. Each is an
 * operation of its own, and they wait for one another twice: once checked, and before the write
 * that gives the new scenes their names. */
#ifndef LOD_CATALOG_GROUP_H
#define LOD_CATALOG_GROUP_H

#include "catalog/catalog.h"

/* Set the first three members, and zero the rest. */
struct lod_group {
    /* Each a LOD_REPLACE_SCENE with WIRE_KEEP_DISK. No name may come twice among them. Their `done`
     * is the group's to set, and their outcomes are the caller's to read. */
    lod_operation *operations;
    size_t count; /* above 0 */
    void (*done)(lod_group *group);

    const lod_operation *culprit; /* the first to fail, if nothing has changed; else NULL */

    /* Private. */
    lod_catalog *catalog;
    size_t ended_count, checked_count, logged_count;
    store_batch *batches;
};

/* `done` may be called before this returns. */
void lod_group_submit(lod_catalog *catalog, lod_group *group);

/* For the pipeline. One more operation has passed its check; or has only `batch` left to write. */
void lod_group_checked(lod_group *group);
void lod_group_append(lod_group *group, store_batch *batch);

#endif

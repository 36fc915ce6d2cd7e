#include "catalog/group.h"

#include "catalog/pipeline.h"

static void start_all(lod_group *group)
{
    if (group->culprit == NULL) {
        lod_pipeline_start_group(group);
        return;
    }
    /* The last of them to end may free the group. */
    lod_error error = group->culprit->error;
    size_t left = group->count - group->ended_count;
    for (lod_operation *operation = group->operations; left > 0; operation++) {
        if (operation->error.status == LOD_OK) {
            left--;
            operation->error = error;
            lod_pipeline_give_up(operation);
        }
    }
}

static void write_all(lod_group *group)
{
    /* The store hands back a batch that has failed, and discards the records that went before. */
    if (group->culprit != NULL) {
        group->batches->outcome = group->culprit->error;
    }
    lod_store_append(group->catalog->store, group->batches);
}

/* Goes on, if every operation that has not ended is now waiting for the others. */
static void review(lod_group *group)
{
    size_t left = group->count - group->ended_count;
    if (left == 0) {
        group->done(group);
    } else if (group->checked_count == left) {
        group->checked_count = 0;
        start_all(group);
    } else if (group->logged_count == left) {
        group->logged_count = 0;
        write_all(group);
    }
}

static void on_done(lod_operation *operation)
{
    lod_group *group = operation->group;
    if (operation->error.status != LOD_OK && group->culprit == NULL) {
        group->culprit = operation;
    }
    group->ended_count++;
    review(group);
}

void lod_group_checked(lod_group *group)
{
    group->checked_count++;
    review(group);
}

void lod_group_append(lod_group *group, store_batch *batch)
{
    batch->next = group->batches;
    group->batches = batch;
    group->logged_count++;
    review(group);
}

void lod_group_submit(lod_catalog *catalog, lod_group *group)
{
    group->catalog = catalog;
    lod_operation *end = group->operations + group->count;
    for (lod_operation *operation = group->operations; operation < end; operation++) {
        operation->group = group;
        operation->done = on_done;
        if (lod_catalog_submit(catalog, operation) != LOD_OK) {
            on_done(operation);
        }
    }
}

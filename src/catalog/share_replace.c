/* Replacing and dropping shared scenes. A source that only this daemon has is uploaded, and takes
 * its new name here as it would anywhere. All else is done in the database, and followed. */
#include "catalog/check.h"
#include "catalog/pipeline.h"
#include "catalog/share.h"
#include "catalog/snapshot.h"

static lod_catalog *catalog_of(const lod_operation *operation)
{
    return operation->places[0].entry->catalog;
}

static bool needs_upload(const lod_operation *operation)
{
    const lod_catalog_entry *from = operation->places[1].entry;
    return from != NULL && from->scene != NULL && from->keep != WIRE_KEEP_DISK;
}

static void fail_all(lod_operation *first, lod_error error)
{
    /* The last of them to end may free them all. */
    for (lod_operation *each = first, *end = first + first->work.count; each < end; each++) {
        each->error = error;
        lod_pipeline_give_up(each);
    }
}

static void explain_missing(const lod_operation *first, lod_error *error)
{
    if (first->kind == LOD_DROP) {
        lod_fail_no_scene(first->name, error);
    } else if (first->work.count == 1 && !needs_upload(first)) {
        lod_fail_no_scene(first->from, error);
        lod_error_within(error, "from");
    } else {
        lod_fail(error, LOD_UNAVAILABLE, "the database has lost what was to be published");
    }
}

static void on_replaced(store_request *outcome)
{
    lod_operation *first = LOD_OWNER(outcome, lod_operation, sharing.request);
    if (outcome->error.status == LOD_OK && outcome->verdict == STORE_MISSING) {
        explain_missing(first, &outcome->error);
    }
    if (outcome->error.status != LOD_OK) {
        fail_all(first, outcome->error);
        return;
    }
    bool is_repeat = outcome->verdict == STORE_REPEATED;
    uint64_t session = outcome->session;
    for (lod_operation *each = first, *end = first + first->work.count; each < end; each++) {
        lod_operation_sharing *sharing = &each->sharing;
        store_request *request = &sharing->request;
        request->session = session;
        sharing->revision = is_repeat ? request->receipt.revision : request->head.revision;
        sharing->is_indirect = is_repeat || !needs_upload(each);
        if (sharing->is_indirect) {
            lod_pipeline_give_up(each);
        } else {
            each->work.scene->head = request->head;
            each->work.revision = sharing->revision;
            lod_pipeline_commit(each);
        }
    }
}

static void upload_from(lod_operation *first, lod_operation *next);

static void after_rest(lod_snapshot *snapshot)
{
    lod_operation *operation = snapshot->context;
    store_request *request = &operation->sharing.request;
    request->head.snapshot = snapshot->request.head.snapshot;
    request->head.snapshot_rows = snapshot->request.head.snapshot_rows;
    request->root_count = snapshot->scene->root_count;
    operation->spent += snapshot->spent;
    lod_error error = snapshot->error;
    lod_snapshot_free(snapshot);
    if (error.status != LOD_OK) {
        fail_all(operation->work.first, error);
    } else {
        upload_from(operation->work.first, operation + 1);
    }
}

static void after_packing(lod_snapshot *snapshot)
{
    lod_snapshot_send(snapshot, after_rest);
}

static void after_roots(lod_snapshot *snapshot)
{
    lod_snapshot_pack_rest(snapshot, after_packing);
}

static void upload_from(lod_operation *first, lod_operation *next)
{
    const lod_operation *end = first + first->work.count;
    while (next < end && !needs_upload(next)) {
        next++;
    }
    if (next == end) {
        lod_store_ask(catalog_of(first)->store, &first->sharing.request);
        return;
    }
    lod_snapshot *snapshot = lod_snapshot_create(catalog_of(first), next->work.scene, next);
    if (snapshot == NULL) {
        lod_fail_memory(&first->error);
        fail_all(first, first->error);
        return;
    }
    lod_snapshot_send(snapshot, after_roots);
}

void lod_share_replace(lod_operation *operations, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        lod_operation *each = &operations[at];
        lod_share_delay_answer(each);
        each->work.first = operations;
        each->work.count = count;
        each->sharing.request = (store_request){
            STORE_REPLACE,
            each->name,
            needs_upload(each) ? (lod_text){0} : each->from,
            .head.revision = lod_store_next_revision(catalog_of(each)->store),
            .receipt = each->receipt,
            .next = at + 1 < count ? &each[1].sharing.request : NULL,
            .done = on_replaced,
        };
    }
    upload_from(operations, operations);
}

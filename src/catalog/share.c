#include "catalog/share.h"

#include "catalog/apply.h"
#include "catalog/compact.h"
#include "catalog/pipeline.h"
#include "catalog/replica.h"
#include "catalog/row.h"

enum {
    /* Moves that wait one behind another share a row. */
    MOST_MOVES = 1024,
    MOST_MOVED = 20000, /* roots, unless the first move alone has more */
    PACKED_NS = 30,     /* for each */
};

static lod_catalog_entry *entry_of(const lod_operation *operation)
{
    return operation->places[0].entry;
}

/* --- Answering --- */

static void answer(lod_operation *operation)
{
    const lod_operation_sharing *sharing = &operation->sharing;
    lod_catalog_entry *entry;
    lod_error ignored;
    if (sharing->is_indirect && operation->error.status == LOD_OK) {
        operation->revision = sharing->revision;
        operation->root_count =
            lod_catalog_get(sharing->catalog, operation->name, &entry, &ignored) == LOD_OK
                ? entry->scene->root_count
                : 0;
    }
    operation->done = sharing->done;
    operation->done(operation);
}

static void on_caught_up(lod_barrier *barrier)
{
    answer(LOD_OWNER(barrier, lod_operation, sharing.barrier));
}

static void on_synced(store_request *request)
{
    lod_operation *operation = LOD_OWNER(request, lod_operation, sharing.request);
    lod_operation_sharing *sharing = &operation->sharing;
    operation->error = request->error;
    if (operation->error.status == LOD_OK && sharing->is_indirect) {
        /* The change is made, whether or not this daemon manages to catch up with it. */
        sharing->barrier = (lod_barrier){on_caught_up, &request->error};
        lod_cluster_catch_up(sharing->catalog, &sharing->barrier);
    } else {
        answer(operation);
    }
}

static void on_ended(lod_operation *operation)
{
    lod_operation_sharing *sharing = &operation->sharing;
    if (operation->error.status != LOD_OK || operation->kind == LOD_MOVE) {
        answer(operation);
        return;
    }
    sharing->request =
        (store_request){STORE_SYNC, .session = sharing->request.session, .done = on_synced};
    lod_store_ask(sharing->catalog->store, &sharing->request);
}

void lod_share_delay_answer(lod_operation *operation)
{
    operation->work.is_shared = true;
    if (operation->done != NULL && operation->done != on_ended) {
        operation->sharing.catalog = entry_of(operation)->catalog;
        operation->sharing.done = operation->done;
        operation->done = on_ended;
    }
}

/* --- Appending --- */

/* Commits it or, after an error or with `is_discarded`, lets go of its plan. */
static void settle(lod_operation *operation)
{
    if (operation->work.scene != NULL) {
        lod_pipeline_commit(operation);
    } else {
        lod_pipeline_give_up(operation);
    }
}

static lod_operation *behind(const lod_operation *operation)
{
    lod_link *link = lod_list_after(&entry_of(operation)->queue, &operation->places[0].link);
    return link == NULL ? NULL : LOD_OWNER(link, lod_operation_place, link)->operation;
}

/* The moves that went along have the first one's outcome, when their turns come. */
static void tell_companions(lod_operation *first, const lod_error *error)
{
    lod_operation *move = first;
    for (size_t at = 1; at < first->work.moves.count; at++) {
        move = behind(move);
        move->error = *error;
        move->sharing.is_written = true;
        move->sharing.revision = first->work.revision + at;
    }
}

static void on_appended(store_request *request)
{
    lod_operation *operation = LOD_OWNER(request, lod_operation, sharing.request);
    lod_operation_work *work = &operation->work;
    lod_catalog_entry *entry = entry_of(operation);
    if (request->error.status != LOD_OK) {
        operation->error = request->error;
        tell_companions(operation, &request->error);
    } else if (request->verdict == STORE_STALE) {
        operation->is_discarded = work->starts_again = operation->sharing.has_turn = true;
        lod_replica_lose_race(entry, request);
    } else if (request->verdict == STORE_REPEATED) {
        operation->is_discarded = operation->sharing.is_indirect = true;
        operation->sharing.revision = request->receipt.revision;
        operation->error.status = LOD_OK;
    } else if (request->body.size > 0) {
        work->scene->head = request->head;
        tell_companions(operation, &request->error);
        if (request->verdict == STORE_COMPACT) {
            lod_compaction_start(entry->catalog, entry->name, work->scene);
        }
    }
    settle(operation);
}

static void append(lod_task *task)
{
    lod_operation *operation = LOD_OWNER(task, lod_operation, task);
    const lod_operation_work *work = &operation->work;
    const lod_catalog_entry *entry = entry_of(operation);
    store_request *request = &operation->sharing.request;
    *request = (store_request){STORE_APPEND, entry->name, .receipt = operation->receipt,
                               .done = on_appended};
    if (entry->scene != NULL) {
        request->head.tip = entry->scene->head.tip;
        request->root_count = entry->scene->root_count;
    }
    if (operation->error.status == LOD_OK) {
        request->body = wire_buffer_bytes(&work->record);
        request->head.revision = request->body.size == 0 ? entry->revision
                                 : work->moves.count > 0 ? work->revision + work->moves.count - 1
                                                         : work->revision;
    }
    lod_store_ask(entry->catalog->store, request);
}

static void run_packing(lod_task *task)
{
    lod_operation *operation = LOD_OWNER(task, lod_operation, task);
    lod_operation_work *work = &operation->work;
    if (operation->kind == LOD_EDIT) {
        lod_apply_prepare(operation);
    }
    lod_payer_set((lod_payer){work->scene->memory, LOD_ESSENTIAL});
    if (work->has_changed) {
        wire_pack_list(&work->record, 1);
        lod_row_pack_edit(&work->record, operation->edit);
    } else if (operation->kind == LOD_MOVE) {
        wire_pack_list(&work->record, work->moves.count);
        for (size_t at = 0; at < work->moves.count; at++) {
            lod_row_pack_move(&work->record, work->moves.at[at]);
            lod_task_pause(true);
        }
    }
    if (work->record.failed) {
        lod_fail_memory(&operation->error);
    }
}

/* Returns how many roots they name. */
static size_t gather_moves(lod_operation *first)
{
    lod_operation_work *work = &first->work;
    size_t moved = 0;
    for (const lod_operation *each = first;
         each != NULL && each->kind == LOD_MOVE && work->moves.count < MOST_MOVES &&
         (each == first || moved + each->move->count <= MOST_MOVED) &&
         lod_scratch_push(&work->moves, each->move);
         each = behind(each)) {
        moved += each->move->count;
    }
    if (work->moves.count == 0) {
        lod_fail_memory(&first->error);
    }
    return moved;
}

static void start_appending(lod_operation *operation)
{
    lod_catalog_entry *entry = entry_of(operation);
    lod_operation_work *work = &operation->work;
    if (lod_replica_check(entry->catalog, entry, &operation->error) != LOD_OK) {
        lod_pipeline_give_up(operation);
        return;
    }
    bool is_sound = operation->error.status == LOD_OK && work->scene != NULL;
    size_t moved = is_sound && operation->kind == LOD_MOVE ? gather_moves(operation) : 0;
    work->revision =
        entry->scene != NULL ? entry->revision + 1 : lod_store_next_revision(entry->catalog->store);
    if (!is_sound || operation->error.status != LOD_OK) {
        append(&operation->task);
    } else if (operation->kind == LOD_MOVE) {
        lod_pipeline_run(operation, run_packing, append, false, moved * PACKED_NS);
    } else {
        lod_pipeline_run(operation, run_packing, append, true, lod_pipeline_cost(operation));
    }
}

/* --- Choosing --- */

static bool is_shared(const lod_catalog_entry *entry)
{
    return entry->scene != NULL && entry->keep == WIRE_KEEP_DISK;
}

static bool takes_replace(lod_operation *operation)
{
    const lod_catalog_entry *entry = entry_of(operation);
    lod_error *error = &operation->error;
    if (operation->keep != WIRE_KEEP_DISK) {
        if (error->status == LOD_OK &&
            (is_shared(entry) || is_shared(operation->places[1].entry))) {
            lod_fail(error, LOD_CONFLICT,
                     "a scene that daemons share can only be kept on disk; to have it in one "
                     "daemon's memory, drop it and register it again");
            lod_error_within(error, "keep");
        }
        return false;
    }
    /* Another daemon may have made the source a moment ago. */
    if (error->status == LOD_NOT_FOUND && !(entry->scene != NULL && entry->is_file)) {
        error->status = LOD_OK;
    }
    if (error->status != LOD_OK) {
        return false;
    }
    lod_share_replace(operation, 1);
    return true;
}

bool lod_share_takes(lod_operation *operation)
{
    lod_catalog_entry *entry = entry_of(operation);
    lod_operation_work *work = &operation->work;
    lod_operation_kind kind = operation->kind;
    bool is_clients = operation->origin == LOD_FROM_CLIENT;
    if (!lod_store_is_shared(entry->catalog->store) || operation->group != NULL) {
        return false;
    }
    if (kind == LOD_SAVE && operation != &entry->save) {
        lod_compaction_take_turn(operation);
        return true;
    }
    if (kind == LOD_REPLACE_SCENE) {
        return takes_replace(operation);
    }
    work->is_shared = entry->scene != NULL ? is_shared(entry) : operation->keep == WIRE_KEEP_DISK;
    /* A sweep that another daemon has done meanwhile must still give up its turn. */
    bool sweeps =
        operation == &entry->sweep && (work->scene != NULL || operation->sharing.has_turn);
    if (!work->is_shared || !(is_clients || sweeps)) {
        return false;
    }
    lod_share_delay_answer(operation);
    if (operation->sharing.is_written) {
        work->revision = operation->sharing.revision;
        settle(operation);
    } else if (kind == LOD_DROP) {
        operation->error.status = LOD_OK; /* the database knows if there is such a scene */
        lod_share_replace(operation, 1);
    } else {
        start_appending(operation);
    }
    return true;
}

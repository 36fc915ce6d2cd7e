#include "catalog/pipeline.h"

#include "catalog/apply.h"
#include "catalog/check.h"
#include "catalog/group.h"
#include "catalog/owner.h"
#include "catalog/publish.h"
#include "catalog/replica.h"
#include "catalog/share.h"

enum {
    /* Of a copy, in one batch. Moves wait while a compaction's is packed. */
    COMPACTED_SIZE = 512 << 10,
    PUBLISHED_SIZE = 4 << 20,

    /* Roughly what the stages take, to start them on the right thread. */
    EDITED_NS = 1000,
    MOVED_NS = 200,
    UPKEEP_NS = 300000,
};

static lod_operation *operation_of(lod_task *task)
{
    return LOD_OWNER(task, lod_operation, task);
}

static lod_catalog_entry *entry_of(const lod_operation *operation)
{
    return operation->places[0].entry;
}

static lod_catalog *catalog_of(const lod_operation *operation)
{
    return entry_of(operation)->catalog;
}

static bool has_failed(const lod_operation *operation)
{
    return operation->error.status != LOD_OK;
}

void lod_pipeline_enqueue(lod_operation *operation, lod_catalog_entry *entry,
                          lod_catalog_entry *from)
{
    /* Joining both queues at once keeps any two operations in the same order in each. */
    lod_catalog_entry *entries[] = {entry, from};
    for (size_t at = 0; at < LOD_COUNT_OF(entries) && entries[at] != NULL; at++) {
        operation->places[at] = (lod_operation_place){operation, entries[at]};
        lod_list_append(&entries[at]->queue, &operation->places[at].link);
    }
    lod_sched_post(entry->catalog->sched, &entry->advance, LOD_NORMAL);
}

void lod_pipeline_enqueue_first(lod_operation *operation, lod_catalog_entry *entry)
{
    operation->places[0] = (lod_operation_place){operation, entry};
    lod_list_prepend(&entry->queue, &operation->places[0].link);
}

void lod_pipeline_enqueue_own(lod_catalog_entry *entry, lod_operation *own, lod_operation_kind kind)
{
    if (!lod_is_linked(&own->places[0].link)) {
        *own = (lod_operation){kind, LOD_FROM_CATALOG, entry->name};
        lod_pipeline_enqueue(own, entry, NULL);
    }
}

/* --- Ending --- */

static void call_done(lod_callback *ending)
{
    lod_operation *operation = LOD_OWNER(ending, lod_operation, ending);
    operation->done(operation);
}

/* It keeps its place in the queue. */
static void start_again(lod_operation *operation, lod_hosted_scene *retired)
{
    if (retired != NULL) {
        lod_hosted_retire(retired, NULL);
    }
    operation->work = (lod_operation_work){0};
    operation->task = (lod_task){0};
    operation->error.status = LOD_OK;
    operation->keep = operation->names_keep ? operation->keep : WIRE_KEEP_UNSAID;
    operation->has_started = operation->is_discarded = operation->sharing.has_yielded = false;
    lod_sched_post(catalog_of(operation)->sched, &entry_of(operation)->advance, LOD_NORMAL);
}

/* `retired` is a scene that the operation leaves with no name, or NULL. */
static void end(lod_operation *operation, lod_hosted_scene *retired)
{
    lod_operation_work *work = &operation->work;
    if (!has_failed(operation) && operation->keep != WIRE_KEEP_CONNECTION && !work->is_shared) {
        operation->receipt.revision = operation->revision;
        lod_receipts_add(&catalog_of(operation)->receipts, &operation->receipt);
    }
    operation->spent += operation->task.spent;
    lod_difference_free(&work->difference);
    lod_stored_part_free(&work->stored);
    lod_free(work->sweep);
    wire_buffer_free(&work->record);
    lod_blob_release(work->meta.packed);
    lod_blob_release(work->domains);
    lod_blob_release(work->report);
    lod_array_free(&work->moves);
    if (work->starts_again) {
        start_again(operation, retired);
        return;
    }
    entry_of(operation)->spent += operation->spent;
    for (size_t at = 0; at < LOD_COUNT_OF(operation->places); at++) {
        lod_catalog_entry *entry = operation->places[at].entry;
        if (entry != NULL) {
            lod_unlink(&operation->places[at].link);
            lod_sched_post(entry->catalog->sched, &entry->advance, LOD_NORMAL);
        }
    }
    lod_catalog_entry *swept = entry_of(operation);
    if (operation == &swept->sweep) {
        /* Other owners may have left meanwhile. */
        (has_failed(operation) ? lod_catalog_tidy_later : lod_sweep_enqueue)(swept);
        return;
    }
    operation->ending.call = call_done;
    if (retired != NULL) {
        retired->freeing_time = operation->done != NULL ? &operation->spent : NULL;
        lod_hosted_retire(retired, operation->done != NULL ? &operation->ending : NULL);
    } else if (operation->done != NULL) {
        operation->done(operation);
    }
}

/* A scene that it has created goes with it. */
static void end_unchanged(lod_operation *operation)
{
    lod_hosted_scene *scene = operation->work.scene;
    bool is_new = operation->edit != NULL && scene != entry_of(operation)->scene;
    end(operation, is_new ? scene : NULL);
}

static void after_commit(lod_task *task)
{
    lod_operation *operation = operation_of(task);
    if (operation->work.is_missed) {
        lod_replica_distrust(entry_of(operation));
    }
    if ((has_failed(operation) && !operation->work.has_changed) || operation->is_discarded) {
        end_unchanged(operation);
    } else {
        end(operation, lod_publish(operation));
    }
}

/* --- Running the stages --- */

void lod_pipeline_run(lod_operation *operation, void (*run)(lod_task *task),
                      void (*finish)(lod_task *task), bool writes, uint64_t expected)
{
    operation->spent += operation->task.spent;
    operation->task = (lod_task){run, finish, &operation->work.scene->lock, writes, expected};
    lod_sched_submit(catalog_of(operation)->sched, &operation->task);
}

static void run_examine(lod_task *task)
{
    lod_apply_examine(operation_of(task));
}

static void run_prepare(lod_task *task)
{
    lod_apply_prepare(operation_of(task));
}

static void run_commit(lod_task *task)
{
    lod_apply_commit(operation_of(task));
}

static void run_prepare_and_commit(lod_task *task)
{
    run_prepare(task);
    run_commit(task);
}

uint64_t lod_pipeline_cost(const lod_operation *operation)
{
    const lod_edit *edit = operation->edit;
    const lod_journal *journal = &operation->work.scene->journal;
    bool has_upkeep = operation->work.is_logged && lod_journal_is_copying(journal);
    size_t moved = operation->work.is_logged ? journal->moved.waiting.count : 0;
    moved += operation->move != NULL ? operation->move->count : 0;
    size_t edited = edit == NULL ? 0 : wire_edit_entry_count(edit);
    return edited * EDITED_NS + moved * MOVED_NS +
           (has_upkeep || operation->kind == LOD_TIDY ? UPKEEP_NS : 0);
}

void lod_pipeline_commit(lod_operation *operation)
{
    lod_pipeline_run(operation, run_commit, after_commit, true,
                     operation->move != NULL ? lod_pipeline_cost(operation)
                                             : operation->task.spent / 2);
}

/* --- Logging --- */

static void prepare(lod_operation *operation);

static uint64_t log_of(const lod_catalog_entry *entry)
{
    return entry->scene == NULL ? 0 : entry->scene->journal.log;
}

static void on_saved(void *context)
{
    lod_catalog_entry *entry = context;
    entry->is_saving = false;
    entry->has_failed_save = entry->scene->journal.batch.outcome.status != LOD_OK;
    if (entry->has_failed_save) {
        lod_timer_start(&entry->save_timer, &entry->catalog->save_timers);
    } else {
        uint64_t size = entry->scene->journal.packed.size.bytes;
        entry->catalog->stats.log_size += size - entry->scene->log_size;
        entry->scene->log_size = size;
    }
    lod_pipeline_enqueue_own(entry, &entry->save, LOD_SAVE); /* to settle the batch */
    lod_sched_post(entry->catalog->sched, &entry->advance,
                   LOD_NORMAL); /* even if that was queued */
}

static void on_logged(void *context)
{
    lod_operation *operation = context;
    lod_operation_work *work = &operation->work;
    const lod_journal *journal = &work->scene->journal;
    operation->error = journal->batch.outcome;
    if (has_failed(operation)) {
        work->closes_journal = !journal->has_entry;
        entry_of(operation)->counts_on = false; /* the disk may have taken it after all */
        lod_timer_start(&entry_of(operation)->save_timer, &catalog_of(operation)->save_timers);
    }
    if (!has_failed(operation) && journal->batch.entry.name.size == 0) {
        prepare(operation); /* the next part of the copy */
    } else {
        lod_pipeline_commit(operation);
    }
}

static void append_batch(lod_operation *operation)
{
    lod_catalog_entry *entry = entry_of(operation);
    const lod_operation_work *work = &operation->work;
    lod_journal *journal = &work->scene->journal;
    store_batch *batch = &journal->batch;
    bool is_replace = operation->kind == LOD_REPLACE_SCENE;
    if (journal->has_entry || !is_replace || !lod_journal_is_copying(journal)) {
        batch->entry.name = entry->name;
        batch->entry.revision = work->has_changed || is_replace ? work->revision : entry->revision;
        batch->forget[0] = is_replace ? log_of(entry) : 0;
        batch->receipt = operation->receipt;
        batch->receipt.revision = batch->entry.revision;
    }
    /* Moves need not wait for a save, so it gives up its turn. */
    bool is_save = entry->is_saving = operation->kind == LOD_SAVE;
    batch->written = is_save ? on_saved : on_logged;
    batch->context = is_save ? (void *)entry : (void *)operation;
    if (operation->group != NULL && batch->entry.name.size > 0) {
        lod_group_append(operation->group, batch);
        return;
    }
    lod_store_append(entry->catalog->store, batch);
    if (is_save) {
        end(operation, NULL);
    }
}

static void after_prepare(lod_task *task)
{
    lod_operation *operation = operation_of(task);
    if (has_failed(operation) || (operation->kind == LOD_SAVE && !operation->work.is_logged)) {
        end_unchanged(operation);
    } else if (operation->work.is_logged) {
        append_batch(operation);
    } else {
        operation->prepared(operation);
    }
}

static void prepare(lod_operation *operation)
{
    bool stops = operation->work.is_logged || operation->prepared != NULL;
    lod_pipeline_run(operation, stops ? run_prepare : run_prepare_and_commit,
                     stops ? after_prepare : after_commit, true, lod_pipeline_cost(operation));
}

static void after_examine(lod_task *task)
{
    lod_operation *operation = operation_of(task);
    if (has_failed(operation)) {
        end_unchanged(operation);
    } else if (operation->work.is_logged && entry_of(operation)->is_saving) {
        operation->work.awaits_save = true;
    } else {
        prepare(operation);
    }
}

static void after_forgetting(void *context)
{
    lod_operation *operation = context;
    operation->error = operation->forgetting.outcome;
    if (has_failed(operation)) {
        end(operation, NULL);
    } else if (operation->kind == LOD_DROP) {
        end(operation, lod_publish_drop(entry_of(operation)));
    } else {
        operation->work.closes_journal = true;
        prepare(operation);
    }
}

/* For a drop, or a replace whose result is not stored. */
static void forget_logs(lod_operation *operation)
{
    const lod_catalog_entry *from = operation->places[1].entry;
    store_batch *batch = &operation->forgetting;
    *batch = (store_batch){{log_of(entry_of(operation)), from == NULL ? 0 : log_of(from)},
                           .written = after_forgetting,
                           .context = operation};
    if (operation->kind == LOD_DROP) {
        batch->receipt = operation->receipt;
    }
    if (operation->origin != LOD_FROM_LOG && (batch->forget[0] != 0 || batch->forget[1] != 0)) {
        lod_store_append(catalog_of(operation)->store, batch);
    } else {
        after_forgetting(operation);
    }
}

/* --- Starting --- */

static void plan_logging(lod_operation *operation)
{
    lod_catalog_entry *entry = entry_of(operation);
    lod_operation_work *work = &operation->work;
    lod_journal *journal = &work->scene->journal;
    work->is_logged = true;
    if (operation->kind == LOD_SAVE) {
        bool may_copy =
            entry->catalog->on_closed == NULL && (entry->are_moves_due || !entry->has_failed_save);
        work->copy_size = may_copy ? COMPACTED_SIZE : 0;
        work->saves_moves = entry->are_moves_due;
        entry->are_moves_due = false;
    } else if (journal->log == 0) {
        journal->log = lod_store_new_log(entry->catalog->store);
        if (operation->kind == LOD_REPLACE_SCENE) {
            lod_journal_start_copy(journal);
            work->copy_size = PUBLISHED_SIZE;
        }
    }
}

/* A scene's revisions are consecutive where that is safe, so that clients can tell which is to
 * come. The store's count goes up each time all the same, and so stays ahead of every scene's. */
static uint64_t next_revision(const lod_operation *operation)
{
    const lod_catalog_entry *entry = entry_of(operation);
    uint64_t fresh = lod_store_next_revision(entry->catalog->store);
    return entry->counts_on && operation->work.scene == entry->scene ? entry->revision + 1 : fresh;
}

static void start_checked(lod_operation *operation)
{
    lod_operation_work *work = &operation->work;
    lod_operation_kind kind = operation->kind;
    bool is_from_log = operation->origin == LOD_FROM_LOG;
    bool is_stored = operation->keep == WIRE_KEEP_DISK && !is_from_log;
    if (kind != LOD_SAVE && kind != LOD_TIDY) {
        work->revision = is_from_log ? operation->revision : next_revision(operation);
    }
    if (kind == LOD_DROP || (kind == LOD_REPLACE_SCENE && !is_stored)) {
        forget_logs(operation);
        return;
    }
    if (is_stored && kind != LOD_MOVE && kind != LOD_TIDY) {
        plan_logging(operation);
    }
    if (kind == LOD_REWRITE || (kind == LOD_EDIT && work->is_logged)) {
        lod_pipeline_run(operation, run_examine, after_examine, false,
                         lod_pipeline_cost(operation) / 4);
    } else {
        prepare(operation);
    }
}

static void start(lod_operation *operation)
{
    operation->has_started = true;
    operation->names_keep = operation->keep != WIRE_KEEP_UNSAID;
    lod_catalog_entry *entry = entry_of(operation);
    operation->work.listener_count =
        operation->kind == LOD_MOVE ? &entry->move_listeners : &entry->edit_listeners;
    if (lod_receipts_find(&entry->catalog->receipts, &operation->receipt)) {
        operation->revision = operation->receipt.revision;
        operation->root_count = entry->scene != NULL ? entry->scene->root_count : 0;
        end(operation, NULL);
        return;
    }
    lod_operation_check(operation, &operation->error);
    if (lod_share_takes(operation)) {
        return;
    }
    if (has_failed(operation) || operation->work.scene == NULL) {
        end_unchanged(operation);
    } else if (operation->group != NULL) {
        lod_group_checked(operation->group);
    } else {
        start_checked(operation);
    }
}

void lod_pipeline_start_group(lod_group *group)
{
    if (lod_store_is_shared(group->catalog->store)) {
        lod_share_replace(group->operations, group->count);
        return;
    }
    for (size_t at = 0; at < group->count; at++) {
        start_checked(&group->operations[at]);
    }
}

void lod_pipeline_give_up(lod_operation *operation)
{
    end_unchanged(operation);
}

static bool is_its_turn(const lod_operation *operation, const lod_operation_place *place)
{
    /* A log takes one batch at a time. An edit waits once it knows that it has one. */
    bool uses_log = operation->kind != LOD_MOVE && operation->kind != LOD_EDIT &&
                    operation->origin != LOD_FROM_CATALOG;
    return place->entry == NULL ||
           (LOD_FIRST(&place->entry->queue, lod_operation_place, link) == place &&
            !(uses_log && place->entry->is_saving) &&
            (operation->sharing.is_written || !lod_replica_awaits_turn(&place->entry->replica)));
}

void lod_pipeline_advance(lod_catalog_entry *entry)
{
    const lod_operation_place *first = LOD_FIRST(&entry->queue, lod_operation_place, link);
    lod_operation *operation = first == NULL ? NULL : first->operation;
    if (operation != NULL && !operation->has_started &&
        is_its_turn(operation, &operation->places[0]) &&
        is_its_turn(operation, &operation->places[1])) {
        start(operation);
    } else if (operation != NULL && operation->work.awaits_save && !entry->is_saving) {
        operation->work.awaits_save = false;
        prepare(operation);
    }
}

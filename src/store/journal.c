#include "store/journal.h"

#include "wire/scene.h"

enum {
    COPY_BATCH_SIZE = 2 << 20,
};

void store_journal_init(store_journal *journal, const lod_scene *scene, uint64_t log,
                        lod_reader *reader)
{
    *journal = (store_journal){.scene = scene, .log = log, .reader = reader};
}

static void free_records(store_batch *batch)
{
    for (size_t at = 0; at < batch->records.count; at++) {
        wire_buffer_free(&batch->records.at[at]);
    }
    lod_array_free(&batch->records);
}

void store_journal_close(store_journal *journal)
{
    free_records(&journal->batch);
    wire_buffer_free(&journal->edit);
    wire_buffer_free(&journal->doomed);
    store_moved_free(&journal->moved);
}

void store_journal_start_copy(store_journal *journal)
{
    journal->packed.copy.active = true;
    journal->written.copy.active = true;
}

void store_journal_review(store_journal *journal)
{
    /* A copy must see an edit as it is added, so it cannot start behind one's back. */
    if (journal->edit.count > 0) {
        return;
    }
    size_t root_count = lod_scene_root_count(journal->scene);
    store_weight_update(&journal->written.weight, &journal->contents, root_count);
    store_weight_update(&journal->packed.weight, &journal->contents, root_count);
    if (store_weight_is_excessive(&journal->packed.weight)) {
        store_journal_start_copy(journal);
    }
}

bool store_journal_add_edit(store_journal *journal, const lod_edit *edit)
{
    store_journal_review(journal);
    wire_pack_edit(&journal->edit, edit);

    /* A replay from a copy's start may hold a nested root but not yet its parent, whose removal
     * would then take nothing along. (If the batch that ends a copy fails, the copy goes on.) */
    if (edit->remove_count > 0 && (journal->packed.copy.active || journal->written.copy.active)) {
        store_pack_roots(&journal->doomed, journal->scene, edit->remove, edit->remove_count,
                         journal->reader);
    }
    if (journal->edit.failed || journal->doomed.failed) {
        wire_buffer_free(&journal->edit);
        wire_buffer_free(&journal->doomed);
        return false;
    }
    journal->contents = store_contents_of(edit, journal->edit.count);
    return true;
}

bool store_journal_has_moves(const store_journal *journal)
{
    return journal->moved.waiting.count > 0 || journal->moved.incomplete;
}

bool store_journal_is_copying(const store_journal *journal)
{
    return journal->packed.copy.active;
}

/* Takes over `record`. */
static void append(store_journal *journal, wire_buffer *record)
{
    store_progress *packed = &journal->packed;
    packed->weight.log_size += record->count + STORE_RECORD_OVERHEAD;
    packed->copy.weight.log_size += record->count + STORE_RECORD_OVERHEAD;
    if (record->failed || !lod_array_push(&journal->batch.records, *record)) {
        wire_buffer_free(record);
        lod_fail_memory(&journal->batch.outcome);
        return;
    }
    packed->end++;
    *record = (wire_buffer){0};
}

static void copy_slice(store_journal *journal)
{
    store_progress *packed = &journal->packed;
    store_copy *copy = &packed->copy;
    store_part part = copy->cursor.part;
    if (part == STORE_META) {
        *copy = (store_copy){.active = true, .first = packed->end};
    }
    wire_buffer record = {0};
    store_pack_copy(&record, journal->scene, &copy->cursor, journal->reader);
    journal->copied += record.count;
    *(part == STORE_ROOTS ? &copy->weight.root_size : &copy->weight.other_size) +=
        (double)record.count;
    append(journal, &record);

    if (copy->cursor.part == STORE_COPIED) {
        packed->first = copy->first;
        packed->weight = copy->weight;
        packed->weight.root_count = lod_scene_root_count(journal->scene);
        *copy = (store_copy){0};
    }
}

bool store_journal_copies_next(const store_journal *journal)
{
    const store_copy *copy = &journal->packed.copy;
    if (!copy->active) {
        return false;
    }
    /* No edit may be logged between the copy's start and its last heuristic. */
    if (journal->repairing || copy->cursor.part == STORE_HEURISTICS) {
        return true;
    }
    /* Nothing may come between the records of a move. */
    if (journal->moved.taken.count > 0) {
        return false;
    }
    /* Leave what room there is on a full disk to the clients. */
    bool has_edit = journal->edit.count > 0;
    if (journal->failing && (has_edit || store_journal_has_moves(journal))) {
        return false;
    }
    /* Outpace a stream of edits, without keeping a small one waiting. */
    return journal->copied < (has_edit ? 2 * journal->edit.count : COPY_BATCH_SIZE);
}

/* With no list of the roots that moved, nothing short of the whole scene will do. */
static void start_repair(store_journal *journal)
{
    store_moved_free(&journal->moved);
    journal->repairing = true;
    journal->packed.copy = (store_copy){.active = true};
}

static void seal(store_journal *journal)
{
    store_batch *batch = &journal->batch;
    if (journal->doomed.count > 0) {
        append(journal, &journal->doomed);
    }
    if (journal->edit.count > 0) {
        append(journal, &journal->edit);
    }
    batch->entry = (store_entry){
        .log = journal->log,
        .first = journal->packed.first,
        .end = journal->packed.end,
        .revision = journal->revision,
    };
    batch->trims = journal->packed.first != journal->written.first;
}

bool store_journal_step(store_journal *journal)
{
    if (journal->moved.incomplete && journal->repairing) {
        lod_fail_memory(&journal->batch.outcome);
    } else if (journal->moved.incomplete) {
        start_repair(journal);
    }
    bool sound = journal->batch.outcome.status == LOD_OK;
    if (sound && store_journal_copies_next(journal)) {
        copy_slice(journal);
        return true;
    }
    if (sound && journal->moved.waiting.count > 0) {
        wire_buffer record = {0};
        store_pack_moved(&record, journal->scene, &journal->moved, journal->reader);
        append(journal, &record);
        return true;
    }
    seal(journal);
    return false;
}

void store_journal_settle(store_journal *journal)
{
    journal->failing = journal->batch.outcome.status != LOD_OK;
    if (journal->failing) {
        journal->packed = journal->written;
        journal->moved.incomplete = journal->moved.incomplete || journal->repairing;
    } else {
        journal->written = journal->packed;
    }
    store_moved_settle(&journal->moved, !journal->failing);
    free_records(&journal->batch);
    journal->batch = (store_batch){0};
    journal->copied = 0;
    journal->repairing = false;
}

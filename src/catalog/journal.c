#include "catalog/journal.h"

#include "sched/workers.h"

#include <assert.h>

/* What the packing of one batch works with. */
typedef struct packer {
    lod_journal *journal;
    const lod_scene *scene;
    lod_reader *reader;
} packer;

static void free_records(store_batch *batch)
{
    for (size_t at = 0; at < batch->records.count; at++) {
        wire_buffer_free(&batch->records.at[at]);
    }
    lod_array_free(&batch->records);
}

void lod_journal_close(lod_journal *journal)
{
    free_records(&journal->batch);
    lod_moved_free(&journal->moved);
    *journal = (lod_journal){0};
}

void lod_journal_start_copy(lod_journal *journal)
{
    journal->packed.copy.is_active = journal->written.copy.is_active = true;
}

bool lod_journal_is_copying(const lod_journal *journal)
{
    return journal->packed.copy.is_active;
}

bool lod_journal_has_moves(const lod_journal *journal)
{
    return journal->moved.waiting.count > 0 || journal->moved.incomplete;
}

bool lod_journal_is_mismarked(const lod_journal *journal)
{
    return journal->log != 0 && journal->omits_roots != journal->packed.is_marked;
}

void lod_journal_review(lod_journal *journal, const lod_record_contents *edit, size_t root_count)
{
    assert(!journal->has_batch);
    lod_log_size_update(&journal->written.size, edit, root_count);
    journal->packed = journal->written;
    if (lod_log_size_is_excessive(&journal->written.size)) {
        lod_journal_start_copy(journal);
    }
}

static bool is_sound(const lod_journal *journal)
{
    return journal->batch.outcome.status == LOD_OK;
}

/* Takes over `record`. */
static void append(lod_journal *journal, wire_buffer *record)
{
    lod_journal_state *packed = &journal->packed;
    packed->size.bytes += record->count + LOD_RECORD_OVERHEAD;
    packed->copy.size.bytes += record->count + LOD_RECORD_OVERHEAD;
    packed->end++;
    if (record->failed || !lod_array_push(&journal->batch.records, *record)) {
        wire_buffer_free(record);
        lod_fail_memory(&journal->batch.outcome);
    }
    *record = (wire_buffer){0};
    lod_task_pause(true);
}

/* Returns its size. */
static size_t copy_slice(const packer *self)
{
    lod_journal_state *packed = &self->journal->packed;
    lod_journal_copy *copy = &packed->copy;
    bool is_roots = copy->cursor.section == WIRE_ROOTS;
    if (!copy->cursor.has_begun) {
        *copy = (lod_journal_copy){.is_active = true, .first = packed->end};
    }
    wire_buffer record = {0};
    lod_record_pack_copy(&record, self->scene, &copy->cursor, self->reader);
    size_t size = record.count;
    *(is_roots ? &copy->size.root_size : &copy->size.other_size) += (double)size;
    append(self->journal, &record);

    if (copy->cursor.section == WIRE_SECTIONS) {
        packed->first = copy->first;
        packed->size = copy->size;
        packed->size.root_count = lod_record_root_count(self->scene);
        *copy = (lod_journal_copy){0};
    }
    return size;
}

static void pack_copy(const packer *self, size_t size)
{
    lod_journal *journal = self->journal;
    /* With no list of the roots that moved, nothing short of the whole scene will do. */
    if (journal->moved.incomplete) {
        lod_moved_free(&journal->moved);
        journal->is_repairing = true;
        journal->packed.copy = (lod_journal_copy){.is_active = true};
        size = SIZE_MAX;
    }
    /* No edit may be logged between the copy's start and its last asset. */
    const lod_journal_copy *copy = &journal->packed.copy;
    for (size_t copied = 0;
         is_sound(journal) && copy->is_active &&
         (copied < size || (copy->cursor.has_begun && copy->cursor.section <= WIRE_ASSETS));) {
        copied += copy_slice(self);
    }
}

static void pack_moves(const packer *self)
{
    lod_journal *journal = self->journal;
    while (is_sound(journal) && journal->moved.waiting.count > 0) {
        wire_buffer record = {0};
        lod_record_pack_moved(&record, self->scene, &journal->moved, self->reader);
        record.failed |= journal->moved.incomplete;
        append(journal, &record);
    }
}

static void pack_edit(const packer *self, const lod_edit *edit, wire_buffer *record)
{
    /* A replay from a copy's start may hold a nested root but not yet its parent, whose removal
     * would then take nothing along. It may also lack a root that is to be updated. So the roots to
     * be removed or updated are registered first. */
    if (is_sound(self->journal) && edit->remove_count + edit->update_count > 0 &&
        lod_journal_is_copying(self->journal)) {
        wire_buffer roots = {0};
        lod_record_pack_roots(&roots, self->scene, edit, self->reader);
        append(self->journal, &roots);
    }
    append(self->journal, record);
}

/* An earlier run's mark is covered with an empty edit, since this batch has the new revision. */
static void pack_mark(lod_journal *journal)
{
    wire_buffer record = {0};
    if (journal->omits_roots) {
        wire_pack_nil(&record);
    } else if (journal->packed.is_marked) {
        wire_pack_map(&record, 0);
    } else {
        return;
    }
    append(journal, &record);
    journal->packed.is_marked = journal->omits_roots;
}

void lod_journal_pack(lod_journal *journal, const lod_scene *scene, size_t copy_size,
                      const lod_edit *edit, wire_buffer *record)
{
    assert(journal->log != 0 && !journal->has_batch);
    journal->has_batch = true;
    store_batch *batch = &journal->batch;
    packer self = {journal, scene, lod_reader_create()};
    if (self.reader == NULL) {
        lod_fail_memory(&batch->outcome);
    }
    /* Leave what room there is on a full disk to the clients. */
    bool gives_way = journal->is_failing && (edit != NULL || lod_journal_has_moves(journal));
    pack_copy(&self, gives_way ? 0 : copy_size);
    pack_moves(&self);
    if (edit != NULL) {
        pack_edit(&self, edit, record);
    }
    lod_reader_destroy(self.reader);
    pack_mark(journal);

    batch->entry = (store_entry){
        .log = journal->log, .first = journal->packed.first, .end = journal->packed.end};
    batch->trims = journal->packed.first != journal->written.first;
    batch->is_new = !journal->has_entry;
}

void lod_journal_settle(lod_journal *journal)
{
    if (!journal->has_batch) {
        return;
    }
    journal->is_failing = !is_sound(journal);
    if (journal->is_failing) {
        journal->packed = journal->written;
        journal->moved.incomplete |= journal->is_repairing;
    } else {
        journal->written = journal->packed;
        journal->has_entry |= journal->batch.entry.name.size > 0;
    }
    lod_moved_settle(&journal->moved, !journal->is_failing);
    free_records(&journal->batch);
    journal->batch = (store_batch){0};
    journal->has_batch = journal->is_repairing = false;
}

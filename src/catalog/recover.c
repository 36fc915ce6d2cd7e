#include "catalog/recover.h"

#include "catalog/replay.h"
#include "log/log.h"

#include <stdio.h>

typedef struct recovery {
    lod_catalog *catalog;
    const store_entry *entry;
    lod_scene_config config;
    lod_replay replay;
    lod_log_size size;
    size_t root_count;
} recovery;

static lod_status apply(recovery *self, lod_operation operation, lod_error *error)
{
    operation.origin = LOD_FROM_LOG;
    operation.name = self->entry->name;
    operation.revision = self->entry->revision;
    operation.config = &self->config;
    if (lod_catalog_submit(self->catalog, &operation) == LOD_OK) {
        lod_sched_drain(self->catalog->sched);
    }
    wire_buffer_free(&operation.missing);
    self->root_count = operation.root_count;
    *error = operation.error;
    return error->status;
}

static lod_status apply_record(void *context, lod_text record, lod_error *error)
{
    recovery *self = context;
    const lod_replay *replay = &self->replay;
    if (lod_replay_read(&self->replay, record, error) != LOD_OK) {
        return error->status;
    }
    self->size.bytes += record.size + LOD_RECORD_OVERHEAD;
    if (replay->move != NULL) {
        return apply(self, (lod_operation){LOD_MOVE, .move = replay->move}, error);
    }
    if (replay->edit == NULL) {
        return LOD_OK;
    }
    lod_status status = apply(self, (lod_operation){LOD_EDIT, .edit = replay->edit}, error);
    lod_record_contents contents = lod_record_contents_of(replay->edit, record.size);
    lod_log_size_update(&self->size, &contents, self->root_count);
    return status;
}

static lod_status replay_log(recovery *self, lod_error *error)
{
    self->replay = (lod_replay){0};
    self->size = (lod_log_size){0};
    lod_status status = apply(self, (lod_operation){LOD_EDIT, .edit = &(lod_edit){0}}, error);
    if (status == LOD_OK) {
        status = lod_store_snapshot(self->catalog->store, self->entry, apply_record, self, error);
    }
    lod_replay_close(&self->replay);
    return status;
}

/* A record that is whole, but that the engine will not take. */
static bool is_refusal(lod_status status)
{
    return status != LOD_OK && status != LOD_UNAVAILABLE;
}

/* A plug-in may refuse a heuristic that was stored before it was loaded. */
static lod_status replay_without_plugins(recovery *self, lod_error *error)
{
    lod_message refusal = lod_error_message(error);
    self->config.custom_type_count = 0;
    if (apply(self, (lod_operation){LOD_DROP}, error) != LOD_OK ||
        replay_log(self, error) != LOD_OK) {
        return error->status;
    }
    lod_log_warning("the scene \"%s\" runs without plug-ins, since one refuses what is stored: %s",
                    lod_quote(self->entry->name).text, refusal.text);
    return LOD_OK;
}

/* From here on, the scene's changes go on its log. */
static void resume_log(const recovery *self)
{
    const store_entry *stored = self->entry;
    lod_catalog_entry *entry = lod_map_get(&self->catalog->entries, stored->name);
    lod_journal *journal = &entry->scene->journal;
    *journal =
        (lod_journal){stored->log, true, .written = {stored->first, stored->end, self->size}};
    journal->written.is_marked = self->replay.is_mark;
    lod_journal_review(journal, &(lod_record_contents){0}, entry->scene->root_count);
    lod_log_info("recovered scene \"%s\" with %zu roots", lod_quote(stored->name).text,
                 entry->scene->root_count);
}

static lod_status recover_scene(void *catalog, const store_entry *entry, lod_error *error)
{
    recovery self = {catalog, entry, ((lod_catalog *)catalog)->config};
    self.config.limits = lod_limits_ceiling();
    lod_status status = replay_log(&self, error);
    if (is_refusal(status) && self.config.custom_type_count > 0) {
        status = replay_without_plugins(&self, error);
    }
    if (is_refusal(status)) {
        char how[LOD_QUOTE_SIZE + LOD_MESSAGE_SIZE + 32];
        (void)snprintf(how, sizeof how, "in the scene \"%s\", %s", lod_quote(entry->name).text,
                       lod_error_message(error).text);
        return store_fail_damaged(error, how);
    }
    if (status != LOD_OK) {
        return status;
    }
    resume_log(&self);
    self.config.limits = self.catalog->config.limits;
    return apply(&self, (lod_operation){LOD_TIDY}, error);
}

lod_status lod_catalog_recover(lod_catalog *catalog, lod_error *error)
{
    lod_store *store = catalog->store;
    if (lod_store_read_receipts(store, lod_receipts_add, &catalog->receipts, error) != LOD_OK ||
        lod_store_subscribe(store, recover_scene, catalog, error) != LOD_OK) {
        return error->status;
    }
    /* A log that was too long when the daemon stopped is compacted now. */
    for (size_t at = 0; at < catalog->entries.pairs.count; at++) {
        lod_catalog_entry *entry = catalog->entries.pairs.at[at].value;
        /* Only now does the store give out revisions that no earlier run has. */
        if (entry->scene->journal.written.is_marked) {
            entry->revision = entry->scene->revision = lod_store_next_revision(store);
        }
        lod_timer_start(&entry->save_timer, &catalog->save_timers);
    }
    return LOD_OK;
}

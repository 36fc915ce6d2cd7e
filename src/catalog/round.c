/* One round of a replica: brings an entry's scene to where the store's stood when it began. */
#include "catalog/loader.h"
#include "catalog/pipeline.h"
#include "catalog/publish.h"
#include "catalog/replica.h"
#include "log/log.h"

enum {
    READ_NS = 4, /* for each byte of a row: to decode it, and to load it too */
    LOADED_NS = 20,
};

typedef struct round_state {
    lod_catalog_entry *entry;
    lod_operation holder; /* has the front of the queue */
    uint64_t session, serial;
    store_head target;
    store_head at; /* `end` and `tip` so far; `snapshot_rows` counts down as they are loaded */
    lod_error error;

    store_request reading;
    size_t row_index; /* in its rows */
    lod_task task;

    /* To follow row by row. */
    lod_row row;
    size_t change_index;
    lod_operation change;

    /* To load afresh. */
    lod_loader loader;
    lod_limits limits;
} round_state;

static void go_on(round_state *self);

static void run_freeing(lod_task *task)
{
    round_state *self = LOD_OWNER(task, round_state, task);
    lod_loader_close(&self->loader);
    lod_row_close(&self->row);
    store_request_free_rows(&self->reading);
}

static void after_freeing(lod_task *task)
{
    lod_free(LOD_OWNER(task, round_state, task));
}

/* `error` is NULL unless the scene cannot be loaded. */
static void finish(round_state *self, bool has_arrived, const lod_error *error)
{
    lod_catalog_entry *entry = self->entry;
    lod_sched *sched = entry->catalog->sched;
    if (self->loader.scene != NULL) {
        lod_hosted_retire(self->loader.scene, NULL);
    }
    lod_unlink(&self->holder.places[0].link);
    lod_sched_post(sched, &entry->advance, LOD_NORMAL);
    lod_replica_end_round(entry, has_arrived ? self->serial : 0, error);
    self->task = (lod_task){run_freeing, after_freeing};
    lod_sched_submit(sched, &self->task);
}

static void submit(round_state *self, void (*run)(lod_task *task), void (*then)(lod_task *task),
                   uint64_t expected)
{
    self->task = (lod_task){run, then, .expected = expected};
    lod_sched_submit(self->entry->catalog->sched, &self->task);
}

/* --- Loading afresh --- */

static void start_loading(round_state *self)
{
    lod_catalog *catalog = self->entry->catalog;
    lod_scene_config config = catalog->config;
    self->limits = config.limits;
    config.limits = lod_limits_ceiling();
    store_request_free_rows(&self->reading);
    self->error.status = LOD_OK;
    self->at = (store_head){.snapshot_rows = self->target.snapshot_rows, .end = self->target.first};
    if (lod_hosted_create(catalog->sched, catalog->quota, NULL, &config, &self->loader.scene,
                          &self->error) != LOD_OK) {
        finish(self, false, &self->error);
    } else {
        go_on(self);
    }
}

static void reload(round_state *self, const char *why)
{
    lod_log_warning("loading the scene \"%s\" again: %s", lod_quote(self->entry->name).text, why);
    self->entry->replica.is_reloading = true;
    self->entry->catalog->cluster.reloads++;
    start_loading(self);
}

static bool has_arrived(const round_state *self)
{
    return self->at.snapshot_rows == 0 && self->at.end == self->target.end;
}

static void run_loading(lod_task *task)
{
    round_state *self = LOD_OWNER(task, round_state, task);
    store_head *at = &self->at;
    lod_payer_set((lod_payer){self->loader.scene->memory, LOD_ESSENTIAL});
    for (size_t index = 0; index < self->reading.rows.count; index++) {
        const store_row *row = &self->reading.rows.at[index];
        bool is_snapshot = at->snapshot_rows > 0;
        if (!is_snapshot && at->tip != 0 && row->parent != at->tip) {
            lod_fail(&self->error, LOD_UNAVAILABLE, "its log is broken");
            return;
        }
        if (lod_loader_apply(&self->loader, lod_blob_bytes(row->body), is_snapshot, &self->error) !=
            LOD_OK) {
            return;
        }
        at->snapshot_rows -= is_snapshot;
        at->end += !is_snapshot;
        at->tip = row->id;
    }
    store_request_free_rows(&self->reading);
    if (has_arrived(self) && at->tip != 0 && at->tip != self->target.tip) {
        lod_fail(&self->error, LOD_UNAVAILABLE, "its log is broken");
    } else if (has_arrived(self)) {
        lod_loader_finish(&self->loader, &self->limits, &self->error);
    }
}

static void install(round_state *self)
{
    lod_catalog_entry *entry = self->entry;
    lod_hosted_scene *scene = self->loader.scene;
    if (entry->scene != NULL && entry->keep != WIRE_KEEP_DISK) {
        lod_log_warning("a shared scene takes the place of this daemon's own \"%s\"",
                        lod_quote(entry->name).text);
    }
    self->loader.scene = NULL;
    scene->head = self->target;
    scene->revision = self->target.revision;
    scene->log_size = self->target.size;
    lod_publish_loaded(entry, scene);
    finish(self, true, NULL);
}

static bool is_cut_off(const round_state *self)
{
    const lod_catalog *catalog = self->entry->catalog;
    bool is_awaited = lod_list_after(&self->entry->queue, &self->holder.places[0].link) != NULL;
    return catalog->cluster.session != self->session || (catalog->on_closed != NULL && !is_awaited);
}

static void after_loading(lod_task *task)
{
    round_state *self = LOD_OWNER(task, round_state, task);
    if (is_cut_off(self)) {
        finish(self, false, NULL);
    } else if (self->error.status != LOD_OK) {
        finish(self, false, &self->error);
    } else {
        (has_arrived(self) ? install : go_on)(self);
    }
}

/* --- Following row by row --- */

static void apply_change(round_state *self);

static void give_up_following(round_state *self, const lod_error *error)
{
    lod_replica_distrust(self->entry);
    reload(self, lod_error_message(error).text);
}

static void on_applied(lod_operation *change)
{
    round_state *self = LOD_OWNER(change, round_state, change);
    wire_buffer_free(&change->missing);
    /* A move that is refused here is refused everywhere, and has its revision all the same. */
    if (change->error.status != LOD_OK && !change->work.has_changed) {
        give_up_following(self, &change->error);
    } else {
        apply_change(self);
    }
}

static void apply_change(round_state *self)
{
    lod_catalog_entry *entry = self->entry;
    const store_row *row = &self->reading.rows.at[self->row_index];
    if (self->change_index == self->row.count) {
        entry->scene->head.tip = self->at.tip = row->id;
        entry->scene->head.end = ++self->at.end;
        self->row_index++;
        go_on(self);
        return;
    }
    const lod_row_change *change = &self->row.changes[self->change_index++];
    if (change->edit == NULL && change->move == NULL) {
        apply_change(self);
        return;
    }
    self->change =
        (lod_operation){change->edit != NULL ? LOD_EDIT : LOD_MOVE,
                        LOD_FROM_LOG,
                        entry->name,
                        .edit = change->edit,
                        .move = change->move,
                        .done = on_applied,
                        .revision = row->revision - (self->row.count - self->change_index),
                        .sharing.is_written = true};
    lod_pipeline_enqueue_first(&self->change, entry);
    lod_pipeline_advance(entry);
}

static void run_decoding(lod_task *task)
{
    round_state *self = LOD_OWNER(task, round_state, task);
    lod_payer_set((lod_payer){0});
    lod_text body = lod_blob_bytes(self->reading.rows.at[self->row_index].body);
    self->error.status = lod_row_read(&self->row, body, &self->error);
}

static void after_decoding(lod_task *task)
{
    round_state *self = LOD_OWNER(task, round_state, task);
    self->change_index = 0;
    if (self->error.status != LOD_OK) {
        give_up_following(self, &self->error);
    } else {
        apply_change(self);
    }
}

static void follow_row(round_state *self)
{
    const store_row *row = &self->reading.rows.at[self->row_index];
    if (row->parent != self->at.tip) {
        reload(self, "the database has another history of it");
    } else {
        submit(self, run_decoding, after_decoding, lod_blob_bytes(row->body).size * READ_NS);
    }
}

/* --- Reading --- */

static void on_read(store_request *reading)
{
    round_state *self = LOD_OWNER(reading, round_state, reading);
    const store_head *latest = &self->entry->replica.latest;
    bool is_outdated = latest->log != self->target.log || latest->snapshot != self->target.snapshot;
    if (reading->error.status != LOD_OK || is_cut_off(self) ||
        (reading->rows.count == 0 && is_outdated)) {
        finish(self, false, NULL);
    } else if (self->loader.scene == NULL && reading->rows.count == 0) {
        reload(self, "its log has been compacted since this daemon last read it");
    } else if (self->loader.scene == NULL) {
        follow_row(self);
    } else if (reading->rows.count == 0) {
        lod_fail(&self->error, LOD_UNAVAILABLE, "some of its rows are missing");
        finish(self, false, &self->error);
    } else {
        size_t size = 0;
        for (size_t at = 0; at < reading->rows.count; at++) {
            size += lod_blob_bytes(reading->rows.at[at].body).size;
        }
        submit(self, run_loading, after_loading, size * LOADED_NS);
    }
}

static void read_next(round_state *self)
{
    const store_head *at = &self->at;
    const store_row *last = &self->entry->replica.last_row;
    store_request *reading = &self->reading;
    store_request_free_rows(reading);
    self->row_index = 0;
    *reading = (store_request){STORE_READ, .done = on_read};
    if (self->loader.scene == NULL && last->id == self->target.tip && last->parent == at->tip &&
        lod_array_push(&reading->rows, *last)) {
        lod_blob_retain(last->body);
        follow_row(self);
        return;
    }
    reading->head =
        at->snapshot_rows > 0
            ? (store_head){.log = self->target.snapshot,
                           .first = at->snapshot_rows - 1,
                           .end = at->snapshot_rows}
            : (store_head){.log = self->target.log, .first = at->end, .end = self->target.end};
    lod_store_ask(self->entry->catalog->store, reading);
}

static void go_on(round_state *self)
{
    bool follows = self->loader.scene == NULL;
    if (is_cut_off(self)) {
        finish(self, false, NULL);
    } else if (follows && self->at.tip == self->target.tip) {
        finish(self, true, NULL);
    } else if (follows && self->at.tip == LOD_NO_TIP) {
        reload(self, "this daemon could not apply one of its changes");
    } else if (follows && self->at.end >= self->target.end) {
        reload(self, "the database has lost its latest changes");
    } else if (follows && self->row_index < self->reading.rows.count) {
        follow_row(self);
    } else {
        read_next(self);
    }
}

void lod_round_start(lod_catalog_entry *entry)
{
    const lod_cluster *cluster = &entry->catalog->cluster;
    const store_head *latest = &entry->replica.latest;
    if (latest->log == 0) {
        lod_hosted_retire(lod_publish_drop(entry), NULL);
        lod_replica_end_round(entry, cluster->serial, NULL);
        return;
    }
    round_state *self = lod_calloc(1, sizeof *self);
    if (self == NULL) {
        lod_error error;
        lod_fail_memory(&error);
        lod_replica_end_round(entry, 0, &error);
        return;
    }
    self->entry = entry;
    self->session = cluster->session;
    self->serial = cluster->serial;
    self->target = *latest;
    self->holder.has_started = true;
    lod_pipeline_enqueue_first(&self->holder, entry);
    if (entry->scene != NULL && entry->scene->head.log == latest->log) {
        self->at = (store_head){.end = entry->scene->head.end, .tip = entry->scene->head.tip};
        go_on(self);
    } else {
        start_loading(self);
    }
}

#include "catalog/snapshot.h"

#include "catalog/row.h"

enum {
    ROW_SIZE = 256 << 10, /* a row ends with the entry that reaches this */
    ROW_NS = 1000000,
};

/* Packs changes into rows. A run is one change's list: of one owner's roots, or of keys. */
typedef struct packer {
    lod_snapshot *snapshot;
    wire_buffer row;
    size_t changes_at, change_count;
    size_t run_at, run_count;
    uint64_t owner;
} packer;

static void end_run(packer *self)
{
    if (self->run_count > 0) {
        wire_pack_end(&self->row, self->run_at, self->run_count);
    }
    self->run_count = 0;
}

static void end_row(packer *self)
{
    end_run(self);
    if (self->change_count > 0) {
        wire_pack_end(&self->row, self->changes_at, self->change_count);
        if (self->row.failed || !lod_array_push(&self->snapshot->rows, self->row)) {
            wire_buffer_free(&self->row);
            lod_fail_memory(&self->snapshot->error);
        }
    }
    *self = (packer){self->snapshot};
}

static bool is_full(const packer *self)
{
    return self->row.count >= ROW_SIZE || self->row.failed;
}

static void begin_change(packer *self, size_t key_count, const char *first_key)
{
    (is_full(self) ? end_row : end_run)(self);
    if (self->change_count++ == 0) {
        self->changes_at = wire_begin_list(&self->row);
    }
    wire_pack_map(&self->row, key_count);
    wire_pack_string(&self->row, first_key);
}

static void add_root(packer *self, const lod_root *root)
{
    if (self->run_count == 0 || root->owner != self->owner || is_full(self)) {
        begin_change(self, 2, "owner");
        wire_pack_uint(&self->row, self->owner = root->owner);
        wire_pack_string(&self->row, "edit");
        wire_pack_map(&self->row, 1);
        self->run_at = wire_begin_section(&self->row, WIRE_ROOTS);
    }
    wire_pack_root(&self->row, root);
    self->run_count++;
    lod_task_pause(true);
}

static bool was_read(lod_snapshot *snapshot, lod_status status)
{
    if (status == LOD_UNAVAILABLE) {
        lod_fail_memory(&snapshot->error);
    }
    return status == LOD_OK;
}

static void pack_roots(packer *self, lod_reader *reader)
{
    lod_snapshot *snapshot = self->snapshot;
    lod_hosted_scene *hosted = snapshot->scene;
    if (!snapshot->has_begun) {
        snapshot->has_begun = true;
        lod_tracking_start(&snapshot->tracking, &hosted->trackings, hosted->memory, SIZE_MAX);
    }
    for (lod_root root; !is_full(self); add_root(self, &root)) {
        if (!was_read(snapshot,
                      lod_scene_next_root(hosted->scene, &snapshot->cursor, reader, &root))) {
            snapshot->has_packed_roots = true;
            return;
        }
    }
}

static void pack_definitions(packer *self, lod_reader *reader)
{
    for (lod_copy_cursor cursor = {0}; cursor.section != WIRE_ROOTS;) {
        wire_buffer edit = {0};
        lod_record_pack_copy(&edit, self->snapshot->scene->scene, &cursor, reader);
        begin_change(self, 1, "edit");
        wire_pack_raw(&self->row, wire_buffer_bytes(&edit));
        self->row.failed |= edit.failed;
        wire_buffer_free(&edit);
        lod_task_pause(true);
    }
}

static void pack_rest(packer *self, lod_reader *reader)
{
    lod_snapshot *snapshot = self->snapshot;
    const lod_tracking *tracking = &snapshot->tracking;
    if (tracking->error.status != LOD_OK) {
        snapshot->error = tracking->error;
        return;
    }
    pack_definitions(self, reader);
    lod_key key;
    lod_root root;
    for (size_t at = 0; lod_tracking_root_at(tracking, at, &key); at++) {
        /* The path may have passed to a root with an id, which goes by that. */
        if (was_read(snapshot, lod_scene_find_root(snapshot->scene->scene, key, reader, &root)) &&
            root.has_id == (key.path == NULL)) {
            add_root(self, &root);
        }
    }
    end_run(self);
    for (size_t at = 0; lod_tracking_root_at(tracking, at, &key); at++) {
        if (self->run_count == 0 || is_full(self)) {
            begin_change(self, 1, "outdated");
            self->run_at = wire_begin_list(&self->row);
        }
        lod_key_room room;
        wire_pack_text(&self->row, lod_key_text(key, &room));
        self->run_count++;
        lod_task_pause(true);
    }
}

static void run_packing(lod_task *task)
{
    packer self = {LOD_OWNER(task, lod_snapshot, task)};
    lod_payer_set((lod_payer){self.snapshot->scene->memory, LOD_ESSENTIAL});
    lod_reader *reader = lod_reader_create();
    if (reader == NULL) {
        lod_fail_memory(&self.snapshot->error);
        return;
    }
    (self.snapshot->has_packed_roots ? pack_rest : pack_roots)(&self, reader);
    end_row(&self);
    lod_reader_destroy(reader);
}

static void pack(lod_snapshot *snapshot, void (*finish)(lod_task *task))
{
    snapshot->task = (lod_task){run_packing, finish, &snapshot->scene->lock, .expected = ROW_NS};
    lod_sched_submit(snapshot->catalog->sched, &snapshot->task);
}

static lod_snapshot *take_time(lod_task *task)
{
    lod_snapshot *snapshot = LOD_OWNER(task, lod_snapshot, task);
    snapshot->spent += task->spent;
    task->spent = 0;
    return snapshot;
}

static void send_next(lod_task *task);

static void on_sent(store_request *request)
{
    lod_snapshot *snapshot = LOD_OWNER(request, lod_snapshot, request);
    snapshot->error = request->error;
    wire_buffer_free(&snapshot->rows.at[--snapshot->rows.count]);
    send_next(&snapshot->task);
}

static void send_next(lod_task *task)
{
    lod_snapshot *snapshot = take_time(task);
    if (snapshot->catalog->on_closed != NULL) {
        lod_fail(&snapshot->error, LOD_UNAVAILABLE, "the daemon is stopping");
    }
    bool is_sound = snapshot->error.status == LOD_OK;
    if (is_sound && snapshot->rows.count > 0) {
        snapshot->request.body = wire_buffer_bytes(&snapshot->rows.at[snapshot->rows.count - 1]);
        lod_store_ask(snapshot->catalog->store, &snapshot->request);
    } else if (is_sound && !snapshot->has_packed_roots) {
        pack(snapshot, send_next);
    } else {
        snapshot->then(snapshot);
    }
}

lod_snapshot *lod_snapshot_create(lod_catalog *catalog, lod_hosted_scene *scene, void *context)
{
    lod_snapshot *snapshot = lod_malloc(sizeof *snapshot);
    if (snapshot != NULL) {
        *snapshot = (lod_snapshot){catalog, lod_hosted_retain(scene), context,
                                   .request = {STORE_UPLOAD, .done = on_sent}};
    }
    return snapshot;
}

void lod_snapshot_send(lod_snapshot *snapshot, lod_snapshot_step *then)
{
    snapshot->then = then;
    send_next(&snapshot->task);
}

static void after_packing(lod_task *task)
{
    lod_snapshot *snapshot = take_time(task);
    snapshot->then(snapshot);
}

void lod_snapshot_pack_rest(lod_snapshot *snapshot, lod_snapshot_step *then)
{
    snapshot->then = then;
    if (snapshot->error.status == LOD_OK) {
        pack(snapshot, after_packing);
    } else {
        then(snapshot);
    }
}

static void run_freeing(lod_task *task)
{
    lod_snapshot *snapshot = LOD_OWNER(task, lod_snapshot, task);
    lod_tracking_stop(&snapshot->tracking);
    while (snapshot->rows.count > 0) {
        wire_buffer_free(&snapshot->rows.at[--snapshot->rows.count]);
    }
    lod_array_free(&snapshot->rows);
}

static void after_freeing(lod_task *task)
{
    lod_snapshot *snapshot = LOD_OWNER(task, lod_snapshot, task);
    lod_hosted_release(snapshot->scene);
    lod_free(snapshot);
}

void lod_snapshot_free(lod_snapshot *snapshot)
{
    if (snapshot != NULL) {
        snapshot->task = (lod_task){run_freeing, after_freeing};
        lod_sched_submit(snapshot->catalog->sched, &snapshot->task);
    }
}

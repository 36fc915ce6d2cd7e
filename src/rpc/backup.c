/* backup.read. Pages first run through the scene, and then give the entries that have changed since
 * the first of them, in rounds. Each round takes more than the editors have added since the last,
 * so one of them takes all that is left, and the pages then add up to that revision. */
#include "rpc/methods.h"

#include "rpc/reading.h"

#include <sys/param.h>

enum {
    PAGE_SIZE_BYTES = 256 << 10, /* a page ends with the entry that reaches this */
    LEAST_ROUND = 2000,          /* entries */
    SPARE_ROOM = 64 << 20,       /* for changes, beyond the size of the scene */
    PAGE_NS = 500000,
};

typedef struct page {
    wire_buffer entries;
    size_t count;
} page;

/* The reading of one scene. */
typedef struct progress {
    uint64_t next_page;
    wire_section section; /* WIRE_SECTIONS once it has run through them */
    size_t cursor;
    LOD_ARRAY(page) waiting; /* of one round, which names no entry twice */
    uint64_t revision;
    bool is_last_round;
} progress;

typedef struct lod_backup {
    lod_tenant *tenant;
    lod_tracking tracking;
    progress made;
    lod_task freeing;
} lod_backup;

/* What one task works with. */
typedef struct packer {
    lod_backup *backup;
    lod_hosted_scene *hosted;
    size_t page_size;
    lod_reader *reader;
    wire_buffer key, value;
    bool has_failed;
} packer;

static void reset(lod_backup *backup)
{
    lod_tracking_stop(&backup->tracking);
    for (size_t at = 0; at < backup->made.waiting.count; at++) {
        wire_buffer_free(&backup->made.waiting.at[at].entries);
    }
    lod_array_free(&backup->made.waiting);
    backup->made = (progress){0};
}

static bool is_full(const packer *self)
{
    const progress *made = &self->backup->made;
    return made->waiting.at[made->waiting.count - 1].entries.count >= self->page_size;
}

static void add_page(packer *self)
{
    self->has_failed |= !lod_array_push(&self->backup->made.waiting, (page){0});
}

/* Takes its value from the packer. */
static void add_entry(packer *self, unsigned kind, lod_text key)
{
    if (is_full(self)) {
        add_page(self);
    }
    progress *made = &self->backup->made;
    page *open = &made->waiting.at[made->waiting.count - 1];
    wire_pack_uint(&open->entries, kind);
    wire_pack_text(&open->entries, key);
    char *value = wire_begin_binary(&open->entries, self->value.count);
    if (value != NULL && self->value.count > 0) {
        memcpy(value, self->value.at, self->value.count);
    }
    open->count++;
    self->has_failed |= open->entries.failed || self->key.failed || self->value.failed;
    self->key.count = self->value.count = 0;
    lod_task_pause(true);
}

static void pack_slice(packer *self)
{
    progress *made = &self->backup->made;
    while (made->section < WIRE_SECTIONS && !self->has_failed && !is_full(self)) {
        wire_entry_room room;
        wire_entry entry = {made->section};
        lod_key_room key;
        lod_status status =
            wire_next_entry(self->hosted->scene, &made->cursor, self->reader, &room, &entry);
        if (status != LOD_OK) {
            self->has_failed = status != LOD_NOT_FOUND;
            made->section++;
            made->cursor = 0;
        } else if (entry.section == WIRE_ROOTS && room.root.owner != 0) {
            lod_task_pause(true);
        } else {
            wire_pack_entry_value(&self->value, entry);
            add_entry(self, entry.section,
                      entry.section == WIRE_ROOTS ? lod_key_text(lod_key_of_root(&room.root), &key)
                                                  : entry.name);
        }
    }
}

static void pack_round(packer *self)
{
    lod_backup *backup = self->backup;
    const lod_scene *scene = self->hosted->scene;
    for (size_t left = LEAST_ROUND + 2 * backup->tracking.added_count;
         left > 0 && !self->has_failed; left--) {
        wire_section section;
        if (!lod_tracking_take(&backup->tracking, scene, self->reader, &section, &self->key,
                               &self->value)) {
            backup->made.is_last_round = true;
            if (lod_scene_meta(scene).size > 0) {
                wire_pack_raw(&self->value, lod_scene_meta(scene));
                add_entry(self, WIRE_BACKUP_META, lod_text_of(""));
            }
            return;
        }
        add_entry(self, section, wire_buffer_bytes(&self->key));
    }
}

/* Makes one page or more. False if memory ran out. */
static bool pack_pages(lod_backup *backup, const lod_reading *reading)
{
    packer self = {backup, reading->scene, MIN((size_t)PAGE_SIZE_BYTES, reading->max_size / 2),
                   lod_reader_create()};
    self.has_failed = self.reader == NULL;
    add_page(&self);
    (backup->made.section < WIRE_SECTIONS ? pack_slice : pack_round)(&self);
    backup->made.revision = reading->scene->revision;
    backup->tracking.added_count = 0;
    lod_reader_destroy(self.reader);
    wire_buffer_free(&self.key);
    wire_buffer_free(&self.value);
    return !self.has_failed;
}

/* True if it was the last. */
static bool put_page(wire_buffer *out, lod_text scene, progress *made, bool has_changes)
{
    page *next = &made->waiting.at[--made->waiting.count];
    bool is_last = made->is_last_round && made->waiting.count == 0;
    wire_pack_map(out, 5);
    wire_put_text(out, "scene", scene);
    wire_put_uint(out, "page", made->next_page++);
    wire_put_bool(out, "last", is_last);
    wire_put_uint(out, "revision", made->revision);
    wire_pack_string(out, has_changes ? "changes" : "entries");
    wire_pack_list(out, 3 * next->count);
    if (next->count > 0) {
        wire_pack_raw(out, wire_buffer_bytes(&next->entries));
    }
    wire_buffer_free(&next->entries);
    return is_last;
}

static void read_page(lod_task *task)
{
    lod_call *call = LOD_OWNER(task, lod_call, task);
    lod_backup *backup = call->calls->backup;
    lod_hosted_scene *hosted = call->reading.scene;
    if (call->request.page != backup->made.next_page ||
        !lod_tracking_is_of(&backup->tracking, &hosted->trackings)) {
        reset(backup);
        lod_tracking_start(&backup->tracking, &hosted->trackings,
                           backup->tenant->accounts[LOD_OUTPUT_MEMORY],
                           lod_account_used(hosted->memory) + SPARE_ROOM);
    }
    wire_buffer *out = lod_reading_begin_result(call);
    bool has_changes = backup->made.section == WIRE_SECTIONS;
    bool is_over = false;
    if (backup->tracking.error.status != LOD_OK && !backup->made.is_last_round) {
        call->error = backup->tracking.error;
    } else if (backup->made.waiting.count == 0 && !pack_pages(backup, &call->reading)) {
        lod_fail_memory(&call->error);
    } else {
        is_over = put_page(out, call->request.scene, &backup->made, has_changes);
    }
    lod_reading_end_result(call, out, "raise message_size");
    if (is_over || call->error.status != LOD_OK) {
        reset(backup);
    }
}

lod_status lod_start_backup(lod_call *call)
{
    lod_calls *calls = call->calls;
    if (calls->backup == NULL) {
        calls->backup = lod_calloc(1, sizeof *calls->backup);
        if (calls->backup == NULL) {
            return lod_fail_memory(&call->error);
        }
        calls->backup->tenant = lod_tenant_retain(call->session->tenant);
    }
    return lod_reading_start(call, read_page, PAGE_NS);
}

static void run_reset(lod_task *task)
{
    reset(LOD_OWNER(task, lod_backup, freeing));
}

static void free_backup(lod_task *task)
{
    lod_backup *backup = LOD_OWNER(task, lod_backup, freeing);
    lod_tenant_release(backup->tenant);
    lod_free(backup);
}

void lod_backup_close(lod_calls *calls)
{
    if (calls->backup != NULL) {
        calls->backup->freeing = (lod_task){run_reset, free_backup};
        lod_sched_submit(calls->session->sessions->sched, &calls->backup->freeing);
    }
}

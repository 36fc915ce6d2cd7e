#include "catalog/rig.h"

#include "catalog/recover.h"
#include "wire/scene.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <xxhash.h>

static lod_text name_of(size_t name)
{
    return (lod_text){&"0123456789"[name], 1};
}

static uint64_t take_hash(wire_buffer *packed)
{
    assert_false(packed->failed);
    uint64_t hash = XXH3_64bits(packed->at, packed->count);
    wire_buffer_rewind(packed, 0);
    return hash;
}

/* Of all that a client could read but owned roots, in any order. */
static uint64_t fingerprint(const lod_hosted_scene *held)
{
    const lod_scene *scene = held->scene;
    lod_text meta = lod_scene_meta(scene);
    uint64_t sum = XXH3_64bits(meta.data, meta.size);
    wire_buffer packed = {0};
    lod_named_heuristic named;
    for (size_t at = 0; lod_scene_next_heuristic(scene, &at, &named); sum += take_hash(&packed)) {
        wire_pack_text(&packed, named.name);
        wire_pack_heuristic(&packed, named.heuristic);
    }
    lod_override override;
    for (size_t at = 0; lod_scene_next_override(scene, &at, &override); sum += take_hash(&packed)) {
        wire_pack_overrides(&packed, &override, 1);
    }
    lod_reader *reader = lod_reader_create();
    lod_root root;
    for (size_t at = 0; lod_scene_next_root(scene, &at, reader, &root) == LOD_OK;) {
        if (root.owner == 0) {
            wire_pack_root(&packed, &root);
            sum += take_hash(&packed);
        }
    }
    for (size_t at = 0; lod_scene_next_asset(scene, &at, reader, &root) == LOD_OK;
         sum += take_hash(&packed)) {
        wire_pack_text(&packed, root.asset);
        wire_pack_asset(&packed, &root);
    }
    lod_reader_destroy(reader);
    wire_buffer_free(&packed);
    return sum;
}

/* Notes the scenes that are on disk as they are unloaded, when nothing else is using them. */
static void observe(lod_catalog_entry *entry, const lod_catalog_event *event)
{
    rig *self = LOD_OWNER(entry->catalog, rig, catalog);
    lod_hosted_scene **held = &self->scenes[entry->name.data[0] - '0'];
    if (event->kind == LOD_DROP && self->is_closing && entry->keep == WIRE_KEEP_DISK) {
        self->fingerprints[held - self->scenes] = fingerprint(*held);
        self->revisions[held - self->scenes] = (*held)->revision;
        self->had_owned[held - self->scenes] = (*held)->journal.omits_roots;
    }
    *held = entry->scene;
}

static void free_no_scratch(void *scratch)
{
    assert_null(scratch);
}

/* Keeps what it logs meanwhile in `log`. */
static lod_status recover(rig *self)
{
    FILE *log = tmpfile();
    int standard = dup(STDERR_FILENO);
    if (log == NULL || standard < 0) {
        abort();
    }
    dup2(fileno(log), STDERR_FILENO);
    lod_status status = lod_catalog_recover(&self->catalog, &self->error);
    dup2(standard, STDERR_FILENO);
    close(standard);
    ssize_t size = pread(fileno(log), self->log, sizeof self->log - 1, 0);
    self->log[size > 0 ? size : 0] = '\0';
    assert_int_equal(fclose(log), 0);
    return status;
}

static void open_catalog(rig *self)
{
    lod_sched *sched = lod_sched_create(&self->loop, 2, free_no_scratch);
    self->catalog = (lod_catalog){sched, &self->quota, NULL, self->config, observe};
    lod_catalog_init(&self->catalog);
    for (size_t at = 0; at < RIG_OWNERS; at++) {
        lod_owner_init(&self->owners[at], &self->catalog);
    }
    if (lod_store_open(&self->loop, self->directory, &self->catalog.store, &self->error) !=
            LOD_OK ||
        recover(self) != LOD_OK) {
        fail_msg("%s", self->error.cause);
    }
}

static void on_closed(lod_callback *callback)
{
    rig *self = LOD_OWNER(callback, rig, on_closed);
    lod_store_close(self->catalog.store);
    lod_sched_close(self->catalog.sched);
}

static void close_catalog(rig *self)
{
    memset(self->fingerprints, 0, sizeof self->fingerprints);
    self->is_closing = true;
    self->on_closed.call = on_closed;
    lod_catalog_close(&self->catalog, &self->on_closed);
    assert_int_equal(uv_run(&self->loop, UV_RUN_DEFAULT), 0);
    assert_int_equal(self->catalog.loss.status, LOD_OK);
    self->is_closing = false;
}

void rig_restart(rig *self)
{
    uint64_t revision = lod_store_next_revision(self->catalog.store);
    close_catalog(self);
    open_catalog(self);
    for (size_t at = 0; at < RIG_SCENES; at++) {
        assert_int_equal(self->scenes[at] == NULL ? 0 : fingerprint(self->scenes[at]),
                         self->fingerprints[at]);
        const lod_hosted_scene *held = self->scenes[at];
        assert_true(held == NULL || (self->had_owned[at] ? held->revision > revision
                                                         : held->revision == self->revisions[at]));
    }
    assert_true(lod_store_next_revision(self->catalog.store) > revision);
    assert_int_equal(lod_sched_start(self->catalog.sched, &self->error), LOD_OK);
}

int rig_setup(void **state)
{
    rig *self = malloc(sizeof *self);
    if (self == NULL) {
        return 1;
    }
    *self = (rig){.directory = "/tmp/lod-store-XXXXXX", .config.limits = lod_limits_default()};
    *state = self;
    assert_non_null(mkdtemp(self->directory));
    assert_int_equal(uv_loop_init(&self->loop), 0);
    assert_int_equal(lod_quota_init(&self->quota, &self->error), LOD_OK);
    open_catalog(self);
    return lod_sched_start(self->catalog.sched, &self->error) != LOD_OK;
}

static glob_t list_files(const rig *self)
{
    char pattern[sizeof self->directory + 2];
    (void)snprintf(pattern, sizeof pattern, "%s/*", self->directory);
    glob_t files;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    return files;
}

int rig_teardown(void **state)
{
    rig *self = *state;
    close_catalog(self);
    lod_quota_close(&self->quota);
    glob_t files = list_files(self);
    for (size_t at = 0; at < files.gl_pathc; at++) {
        unlink(files.gl_pathv[at]);
    }
    globfree(&files);
    bool failed = rmdir(self->directory) != 0 || uv_loop_close(&self->loop) != 0 ||
                  lod_account_used(lod_allocator_account()) != 0;
    free(self);
    return failed;
}

uint64_t rig_disk_size(const rig *self)
{
    uint64_t size = 0;
    glob_t files = list_files(self);
    for (size_t at = 0; at < files.gl_pathc; at++) {
        struct stat facts;
        size += stat(files.gl_pathv[at], &facts) == 0 ? (uint64_t)facts.st_size : 0;
    }
    globfree(&files);
    return size;
}

static void on_done(lod_operation *operation)
{
    operation->done = NULL;
}

static bool carry_out(rig *self, size_t name, lod_operation operation)
{
    operation.name = name_of(name);
    operation.done = on_done;
    if (lod_catalog_submit(&self->catalog, &operation) == LOD_OK) {
        while (operation.done != NULL) {
            rig_turn(self);
        }
    }
    wire_buffer_free(&operation.missing);
    self->error = operation.error;
    assert_int_not_equal(operation.error.status, LOD_UNAVAILABLE);
    return operation.error.status == LOD_OK;
}

void rig_turn(rig *self)
{
    uv_run(&self->loop, UV_RUN_ONCE);
}

bool rig_edit(rig *self, size_t name, const lod_edit *edit, bool on_disk)
{
    wire_keep keep = on_disk ? WIRE_KEEP_DISK : WIRE_KEEP_MEMORY;
    keep = self->scenes[name] == NULL ? keep : WIRE_KEEP_UNSAID;
    lod_operation operation = {LOD_EDIT, .edit = edit, .keep = keep};
    for (size_t at = 0; at < RIG_OWNERS; at++) {
        operation.owner =
            self->owners[at].number == edit->owner ? &self->owners[at] : operation.owner;
    }
    return carry_out(self, name, operation);
}

void rig_replace(rig *self, size_t name, size_t from, bool on_disk)
{
    wire_keep keep = on_disk ? WIRE_KEEP_DISK : WIRE_KEEP_MEMORY;
    bool is_sound = self->scenes[from] != NULL && name != from;
    lod_operation replace = {LOD_REPLACE_SCENE, .from = name_of(from), .keep = keep};
    assert_int_equal(carry_out(self, name, replace), is_sound);
}

void rig_drop(rig *self, size_t name)
{
    bool exists = self->scenes[name] != NULL;
    assert_int_equal(carry_out(self, name, (lod_operation){LOD_DROP}), exists);
}

void rig_move(rig *self, size_t name, const lod_move *move)
{
    bool exists = self->scenes[name] != NULL;
    assert_int_equal(carry_out(self, name, (lod_operation){LOD_MOVE, .move = move}), exists);
}

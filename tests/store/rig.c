#include "store/rig.h"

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

/* Of all that a client could read, in any order. */
static uint64_t fingerprint(const rig_scene *held)
{
    const lod_scene *scene = held->scene;
    lod_text meta = lod_scene_meta(scene);
    uint64_t sum = XXH3_64bits(meta.data, meta.size) + held->revision;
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
    for (size_t at = 0; lod_scene_next_root(scene, &at, reader, &root) == LOD_OK;
         sum += take_hash(&packed)) {
        wire_pack_root(&packed, &root);
    }
    lod_reader_destroy(reader);
    wire_buffer_free(&packed);
    return sum;
}

static lod_status on_recovered(void *context, lod_text name, lod_scene *scene, uint64_t revision,
                               lod_error *error)
{
    (void)error;
    rig_scene *held = &((rig *)context)->scenes[name.data[0] - '0'];
    assert_null(held->scene);
    *held = (rig_scene){.scene = scene, .revision = revision, .on_disk = true};
    return LOD_OK;
}

static void on_notice(void *context, const char *message)
{
    rig *self = context;
    (void)snprintf(self->notice, sizeof self->notice, "%s", message);
}

static void open_store(rig *self)
{
    lod_store_config config = {self->directory, self->config, self, on_recovered, on_notice};
    if (lod_store_open(&self->loop, &config, &self->store, &self->error) != LOD_OK) {
        fail_msg("%s", self->error.cause);
    }
}

static void forget(rig_scene *held)
{
    lod_scene_destroy(held->scene);
    *held = (rig_scene){0};
}

/* Gives a fingerprint of each scene that is on disk, and 0 for the others. */
static void take_fingerprints(const rig *self, uint64_t *fingerprints)
{
    for (size_t at = 0; at < RIG_SCENES; at++) {
        assert_false(self->scenes[at].is_busy);
        fingerprints[at] = self->scenes[at].on_disk ? fingerprint(&self->scenes[at]) : 0;
    }
}

static void close_store(rig *self, uint64_t *fingerprints)
{
    assert_int_equal(lod_store_close(self->store, &self->error), LOD_OK);
    self->store = NULL;
    assert_int_equal(uv_run(&self->loop, UV_RUN_DEFAULT), 0);
    take_fingerprints(self, fingerprints);
    for (size_t at = 0; at < RIG_SCENES; at++) {
        forget(&self->scenes[at]);
    }
}

void rig_restart(rig *self)
{
    uint64_t before[RIG_SCENES], after[RIG_SCENES];
    uint64_t revision = lod_store_next_revision(self->store);
    close_store(self, before);
    open_store(self);
    take_fingerprints(self, after);
    assert_memory_equal(before, after, sizeof before);
    assert_true(lod_store_next_revision(self->store) > revision);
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
    open_store(self);
    return 0;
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
    uint64_t fingerprints[RIG_SCENES];
    close_store(self, fingerprints);
    glob_t files = list_files(self);
    for (size_t at = 0; at < files.gl_pathc; at++) {
        unlink(files.gl_pathv[at]);
    }
    globfree(&files);
    bool failed = rmdir(self->directory) != 0 || uv_loop_close(&self->loop) != 0;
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

void rig_wait(rig *self, size_t name)
{
    while (self->scenes[name].is_busy) {
        uv_run(&self->loop, UV_RUN_ONCE);
    }
}

static void on_edited(void *context, const lod_error *failure)
{
    rig_scene *held = context;
    assert_null(failure);
    lod_plan_commit(held->plan, NULL);
    held->revision = held->next_revision;
    held->is_busy = false;
}

bool rig_edit(rig *self, size_t name, const lod_edit *edit, bool on_disk)
{
    rig_wait(self, name);
    rig_scene *held = &self->scenes[name];
    bool is_new = held->scene == NULL;
    if (is_new) {
        *held = (rig_scene){.scene = lod_scene_create(&self->config), .on_disk = on_disk};
    }
    if (lod_scene_prepare(held->scene, edit, &held->plan, &self->error) != LOD_OK) {
        if (is_new) {
            forget(held);
        }
        return false;
    }
    held->next_revision = lod_store_next_revision(self->store);
    held->is_busy = true;
    if (!held->on_disk) {
        on_edited(held, NULL);
        return true;
    }
    assert_int_equal(lod_store_edit(self->store, name_of(name), held->scene, edit,
                                    held->next_revision, (lod_store_reply){on_edited, held},
                                    &self->error),
                     LOD_OK);
    return true;
}

static void on_replaced(void *context, const lod_error *failure)
{
    rig_scene *held = context;
    rig_scene *from = held->from;
    assert_null(failure);
    lod_scene_destroy(held->scene);
    *held = (rig_scene){from->scene, held->next_revision, held->next_on_disk};
    *from = (rig_scene){0};
}

void rig_replace(rig *self, size_t name, size_t from, bool on_disk)
{
    rig_wait(self, name);
    rig_wait(self, from);
    rig_scene *held = &self->scenes[name];
    if (self->scenes[from].scene == NULL || name == from) {
        return;
    }
    held->from = &self->scenes[from];
    held->is_busy = held->from->is_busy = true;
    held->next_on_disk = on_disk;
    held->next_revision = lod_store_next_revision(self->store);
    assert_int_equal(lod_store_replace(self->store, name_of(name), name_of(from),
                                       on_disk ? held->from->scene : NULL, held->next_revision,
                                       (lod_store_reply){on_replaced, held}, &self->error),
                     LOD_OK);
}

static void on_dropped(void *context, const lod_error *failure)
{
    assert_null(failure);
    forget(context);
}

void rig_drop(rig *self, size_t name)
{
    rig_wait(self, name);
    self->scenes[name].is_busy = true;
    lod_store_reply reply = {on_dropped, &self->scenes[name]};
    assert_int_equal(lod_store_drop(self->store, name_of(name), reply, &self->error), LOD_OK);
}

static void on_moved(void *context, lod_key key)
{
    (void)key;
    rig_scene *held = context;
    held->revision = held->next_revision;
}

void rig_move(rig *self, size_t name, const lod_move *move)
{
    rig_wait(self, name);
    rig_scene *held = &self->scenes[name];
    if (held->scene != NULL) {
        held->next_revision = lod_store_next_revision(self->store);
        lod_listener listener = {held, .changed = on_moved};
        assert_int_equal(lod_store_move(self->store, name_of(name), held->scene, move,
                                        held->next_revision, &listener, &self->error),
                         LOD_OK);
    }
}

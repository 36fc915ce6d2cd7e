#include "catalog/compact.h"

#include "catalog/pipeline.h"
#include "catalog/snapshot.h"
#include "log/log.h"

#include <string.h>

typedef struct compaction {
    lod_snapshot *snapshot;
    lod_operation save; /* holds the scene still, at the end of a row, while the rest is packed */
    store_request rebase;
    char name[WIRE_MAX_NAME_SIZE];
} compaction;

static void finish(compaction *self)
{
    const lod_error *error = &self->snapshot->error;
    if (error->status != LOD_OK && self->snapshot->catalog->on_closed == NULL) {
        lod_log_info("the scene \"%s\" was not compacted: %s", lod_quote(self->rebase.name).text,
                     error->cause);
    }
    lod_snapshot_free(self->snapshot);
    lod_free(self);
}

static void on_rebased(store_request *rebase)
{
    compaction *self = LOD_OWNER(rebase, compaction, rebase);
    self->snapshot->error = rebase->error;
    finish(self);
}

static void after_rest(lod_snapshot *snapshot)
{
    compaction *self = snapshot->context;
    if (snapshot->error.status != LOD_OK) {
        finish(self);
        return;
    }
    self->rebase.head.snapshot = snapshot->request.head.snapshot;
    self->rebase.head.snapshot_rows = snapshot->request.head.snapshot_rows;
    lod_store_ask(snapshot->catalog->store, &self->rebase);
}

static void after_packing(lod_snapshot *snapshot)
{
    compaction *self = snapshot->context;
    lod_pipeline_give_up(&self->save);
    lod_snapshot_send(snapshot, after_rest);
}

void lod_compaction_take_turn(lod_operation *save)
{
    compaction *self = LOD_OWNER(save, compaction, save);
    lod_snapshot *snapshot = self->snapshot;
    if (save->places[0].entry->scene != snapshot->scene) {
        lod_fail(&snapshot->error, LOD_CONFLICT, "it was replaced or dropped meanwhile");
    }
    self->rebase.head = snapshot->scene->head;
    self->rebase.root_count = snapshot->scene->root_count;
    lod_snapshot_pack_rest(snapshot, after_packing);
}

static void after_roots(lod_snapshot *snapshot)
{
    compaction *self = snapshot->context;
    self->save = (lod_operation){LOD_SAVE, LOD_FROM_CATALOG, self->rebase.name};
    if (snapshot->error.status != LOD_OK ||
        lod_catalog_submit(snapshot->catalog, &self->save) != LOD_OK) {
        finish(self);
    }
}

void lod_compaction_start(lod_catalog *catalog, lod_text name, lod_hosted_scene *scene)
{
    compaction *self = lod_calloc(1, sizeof *self);
    if (self == NULL || (self->snapshot = lod_snapshot_create(catalog, scene, self)) == NULL) {
        lod_free(self);
        return;
    }
    name.data = memcpy(self->name, name.data, name.size);
    self->rebase = (store_request){STORE_REBASE, name, .done = on_rebased};
    lod_snapshot_send(self->snapshot, after_roots);
}

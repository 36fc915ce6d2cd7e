#include "catalog/publish.h"

#include "catalog/owner.h"
#include "catalog/pipeline.h"

/* Gives the entry another scene, or none, and returns the one that it had. */
static lod_hosted_scene *swap_scene(lod_catalog_entry *entry, lod_hosted_scene *scene)
{
    lod_catalog_stats *stats = &entry->catalog->stats;
    lod_hosted_scene *old = entry->scene;
    entry->scene = scene;
    if (old != NULL) {
        stats->scenes--;
        stats->roots -= old->root_count;
        stats->log_size -= old->log_size;
    }
    if (scene != NULL) {
        stats->scenes++;
        stats->roots += scene->root_count;
        stats->log_size += scene->log_size;
    }
    return old;
}

lod_hosted_scene *lod_publish_drop(lod_catalog_entry *entry)
{
    lod_hosted_scene *old = swap_scene(entry, NULL);
    lod_unlink(&entry->in_owner);
    entry->catalog->observer(entry, &(lod_catalog_event){LOD_DROP});
    return old;
}

/* Brings what the loop knows of the scene up to date. Returns the scene that this displaces. */
static lod_hosted_scene *install(const lod_operation *operation)
{
    lod_catalog_entry *entry = operation->places[0].entry;
    const lod_operation_work *work = &operation->work;
    lod_hosted_scene *scene = work->scene;
    lod_hosted_scene *old = swap_scene(entry, NULL);
    scene->root_count = operation->root_count;
    scene->log_size = work->is_shared ? scene->head.size : scene->journal.written.size.bytes;
    if (work->meta.packed != NULL) {
        lod_blob_assign(&scene->meta.packed, work->meta.packed);
        scene->meta.hash = work->meta.hash;
    }
    if (work->domains != NULL) {
        lod_blob_assign(&scene->domains, work->domains);
    }
    swap_scene(entry, scene);
    entry->revision = operation->revision;
    if (old == scene) {
        return NULL;
    }
    if (old == NULL || operation->names_keep) {
        lod_unlink(&entry->in_owner);
        if (operation->keep == WIRE_KEEP_CONNECTION) {
            lod_list_append(&operation->owner->scenes, &entry->in_owner);
        }
    }
    entry->keep = operation->keep;
    entry->is_file = operation->origin == LOD_FROM_FILE;
    return old;
}

void lod_publish_loaded(lod_catalog_entry *entry, lod_hosted_scene *scene)
{
    uint64_t old_meta = entry->scene != NULL ? entry->scene->meta.hash : 0;
    lod_hosted_scene *old = swap_scene(entry, scene);
    scene->serial = ++entry->catalog->last_serial;
    entry->revision = scene->revision;
    entry->keep = WIRE_KEEP_DISK;
    entry->is_file = false;
    lod_unlink(&entry->in_owner);
    lod_sweep_enqueue(entry);
    lod_catalog_tidy_later(entry);
    entry->catalog->observer(
        entry, &(lod_catalog_event){LOD_REPLACE_SCENE, NULL, scene->meta.hash != old_meta});
    if (old != NULL) {
        lod_hosted_retire(old, NULL);
    }
}

static void plan_upkeep(const lod_operation *operation)
{
    lod_catalog_entry *entry = operation->places[0].entry;
    lod_catalog *catalog = entry->catalog;
    const lod_journal *journal = &entry->scene->journal;
    if ((operation->kind == LOD_MOVE && lod_journal_has_moves(journal)) ||
        lod_journal_is_mismarked(journal)) {
        lod_timer_start(&entry->save_timer, &catalog->save_timers);
    }
    if (operation->work.is_logged && lod_journal_is_copying(journal)) {
        lod_pipeline_enqueue_own(entry, &entry->save, LOD_SAVE);
    }
    entry->scene->is_loading = lod_scene_is_loading(entry->scene->scene);
    if (operation->edit != NULL && entry->scene->is_loading) {
        lod_timer_stop(&entry->tidy_timer); /* tidying would end the load */
    }
    if (operation->edit != NULL || operation->work.needs_tidying) {
        lod_timer_start(&entry->tidy_timer, &catalog->tidy_timers);
    }
}

lod_hosted_scene *lod_publish(const lod_operation *operation)
{
    lod_catalog_entry *entry = operation->places[0].entry;
    const lod_operation_work *work = &operation->work;
    uint64_t old_meta = entry->scene != NULL ? entry->scene->meta.hash : 0;
    if (operation->kind == LOD_REPLACE_SCENE) {
        lod_publish_drop(operation->places[1].entry);
    }
    lod_hosted_scene *old = install(operation);
    lod_owners_update(operation);
    plan_upkeep(operation);
    if (work->has_changed) {
        entry->counts_on = operation->origin != LOD_FROM_LOG;
        lod_catalog_stats *stats = &entry->catalog->stats;
        *(operation->kind == LOD_MOVE ? &stats->moves : &stats->edits) +=
            operation->origin != LOD_FROM_LOG;
        *(operation->kind == LOD_MOVE ? &entry->moves : &entry->edits) +=
            operation->origin != LOD_FROM_LOG;
        lod_catalog_event event = {operation->kind == LOD_REWRITE ? LOD_EDIT : operation->kind,
                                   work->report, work->scene->meta.hash != old_meta};
        entry->catalog->observer(entry, &event);
    }
    return old;
}

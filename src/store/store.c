#include "store/recover.h"
#include "store/schedule.h"

#include <string.h>
#include <time.h>

/* Revisions start from here, so that they also grow across runs that share no store. */
static uint64_t microseconds_since_1970(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

typedef struct opening {
    lod_store *store;
    const lod_store_config *config;
} opening;

static lod_status recover_scene(void *context, const store_entry *entry, lod_error *error)
{
    lod_store *store = ((opening *)context)->store;
    const lod_store_config *config = ((opening *)context)->config;
    store_scene *stored = store_shelf_add(&store->shelf, entry->name);
    if (stored == NULL) {
        return lod_fail_memory(error);
    }
    lod_scene *scene;
    store_progress progress = {.first = entry->first, .end = entry->end};
    if (store_recover(store->database, entry, config, &scene, &progress.weight, error) != LOD_OK) {
        return error->status;
    }
    if (config->recovered(config->context, entry->name, scene, entry->revision, error) != LOD_OK) {
        lod_scene_destroy(scene);
        return error->status;
    }
    store_journal_init(&stored->journal, scene, entry->log, store->reader);
    stored->journal.written = stored->journal.packed = progress;
    stored->journal.revision = entry->revision;
    stored->is_listed = true;
    return LOD_OK;
}

static lod_status lease_revisions(lod_store *store, uint64_t bound, lod_error *error)
{
    bool is_past_bound = store->revision > bound;
    store->revision = is_past_bound ? store->revision : bound;
    store_schedule_renew(store);
    store_schedule_drain(store);
    /* On a full disk viewers can still be served, with the clock to keep revisions apart. */
    if (store->stats.failing && !is_past_bound) {
        *error = store->failure;
        return error->status;
    }
    return LOD_OK;
}

static lod_status open_on_disk(lod_store *store, uv_loop_t *loop, const lod_store_config *config,
                               lod_error *error)
{
    store->reader = lod_reader_create();
    if (store->reader == NULL) {
        return lod_fail_memory(error);
    }
    store_summary summary;
    opening context = {store, config};
    if (store_database_open(config->directory, &store->database, &summary, error) != LOD_OK ||
        store_database_read_catalogue(store->database, recover_scene, &context, error) != LOD_OK ||
        store_schedule_start(store, loop, error) != LOD_OK ||
        lease_revisions(store, summary.revision_bound, error) != LOD_OK) {
        return error->status;
    }
    store->last_log = summary.last_log;
    for (size_t at = 0; at < store->shelf.scenes.count; at++) {
        store_journal_review(&store->shelf.scenes.at[at]->journal);
        store_schedule_wake(store, store->shelf.scenes.at[at]);
    }
    return LOD_OK;
}

static void release(lod_store *store)
{
    if (store->is_writing) {
        store_writer_stop(&store->writer);
    }
    store_database_close(store->database);
    store_shelf_free(&store->shelf);
    lod_reader_destroy(store->reader);
    store_schedule_close(store);
}

lod_status lod_store_open(uv_loop_t *loop, const lod_store_config *config, lod_store **store,
                          lod_error *error)
{
    lod_store *opened = calloc(1, sizeof *opened);
    if (opened == NULL) {
        return lod_fail_memory(error);
    }
    opened->context = config->context;
    opened->notice = config->notice;
    opened->revision = microseconds_since_1970();
    if (config->directory != NULL && open_on_disk(opened, loop, config, error) != LOD_OK) {
        release(opened);
        lod_message cause = lod_error_message(error);
        return lod_fail(error, error->status, "state directory \"%s\": %s",
                        lod_quote(lod_text_of(config->directory)).text, cause.text);
    }
    *store = opened;
    return LOD_OK;
}

static lod_status finish_writing(lod_store *store, lod_error *error)
{
    store->is_closing = true;
    store_schedule_drain(store);
    store_schedule_renew(store);
    store_schedule_drain(store);
    for (size_t at = 0; at < store->shelf.scenes.count; at++) {
        const store_scene *scene = store->shelf.scenes.at[at];
        if (store_journal_has_moves(&scene->journal)) {
            return lod_fail(error, LOD_UNAVAILABLE, "moves in the scene \"%s\" are lost: %s",
                            lod_quote(store_scene_name(scene)).text, store->failure.cause);
        }
    }
    return LOD_OK;
}

lod_status lod_store_close(lod_store *store, lod_error *error)
{
    if (store == NULL) {
        return LOD_OK;
    }
    lod_status status = lod_store_is_durable(store) ? finish_writing(store, error) : LOD_OK;
    release(store);
    return status;
}

bool lod_store_is_durable(const lod_store *store)
{
    return store->database != NULL;
}

uint64_t lod_store_next_revision(lod_store *store)
{
    store->revision++;
    if (lod_store_is_durable(store)) {
        store_schedule_renew(store);
    }
    return store->revision;
}

lod_store_stats lod_store_get_stats(const lod_store *store)
{
    lod_store_stats stats = store->stats;
    for (size_t at = 0; at < store->shelf.scenes.count; at++) {
        stats.bytes += store->shelf.scenes.at[at]->journal.written.weight.log_size;
    }
    return stats;
}

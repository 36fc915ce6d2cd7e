#include "catalog/catalog.h"

#include "catalog/check.h"
#include "catalog/owner.h"
#include "catalog/pipeline.h"
#include "catalog/publish.h"
#include "catalog/replica.h"

#include <string.h>

enum {
    SAVE_DELAY_MS = 400, /* moves are on disk in a second; the rest is for packing and writing */
    TIDY_DELAY_MS = 1000,
};

static void save_moves(lod_catalog_entry *entry)
{
    entry->are_moves_due = true;
    lod_pipeline_enqueue_own(entry, &entry->save, LOD_SAVE);
}

static void on_save_timer(lod_timer *timer)
{
    lod_catalog_entry *entry = LOD_OWNER(timer, lod_catalog_entry, save_timer);
    if (entry->catalog->on_closed == NULL) {
        save_moves(entry);
    }
}

static void on_tidy_timer(lod_timer *timer)
{
    lod_catalog_entry *entry = LOD_OWNER(timer, lod_catalog_entry, tidy_timer);
    lod_sweep_enqueue(entry); /* if one has failed */
    lod_pipeline_enqueue_own(entry, &entry->tidy, LOD_TIDY);
}

void lod_catalog_init(lod_catalog *catalog)
{
    /* So that a cursor from an earlier run is not taken for one of this run's. */
    catalog->last_serial = (uint32_t)(uv_hrtime() >> 10);
    lod_sched_add_timers(catalog->sched, &catalog->save_timers, SAVE_DELAY_MS, on_save_timer);
    lod_sched_add_timers(catalog->sched, &catalog->tidy_timers, TIDY_DELAY_MS, on_tidy_timer);
    lod_cluster_init(catalog);
    lod_receipts_init(&catalog->receipts, catalog->sched);
}

static void check_closed(lod_catalog *catalog)
{
    if (catalog->on_closed != NULL && catalog->entries.pairs.count == 0) {
        lod_map_free(&catalog->entries);
        lod_map_free(&catalog->owners);
        lod_array_free(&catalog->daemons);
        lod_receipts_clear(&catalog->receipts);
        lod_sched_post(catalog->sched, catalog->on_closed, LOD_NORMAL);
    }
}

static void remove_entry(lod_catalog_entry *entry)
{
    lod_catalog *catalog = entry->catalog;
    lod_timer_stop(&entry->save_timer);
    lod_timer_stop(&entry->tidy_timer);
    lod_replica_close(entry);
    lod_callback_cancel(&entry->advance);
    lod_map_remove(&catalog->entries, entry->name);
    lod_free(entry);
    check_closed(catalog);
}

/* While closing, once the entry has nothing more to do. */
static void unload(lod_catalog_entry *entry)
{
    if (entry->are_moves_due && entry->scene->journal.log != 0) {
        save_moves(entry);
        return;
    }
    if (lod_journal_has_moves(&entry->scene->journal)) {
        lod_fail(&entry->catalog->loss, LOD_UNAVAILABLE,
                 "moves in the scene \"%s\" are lost: they could not be written",
                 lod_quote(entry->name).text);
    }
    lod_hosted_retire(lod_publish_drop(entry), NULL);
}

static void advance(lod_callback *callback)
{
    lod_catalog_entry *entry = LOD_OWNER(callback, lod_catalog_entry, advance);
    lod_replica_advance(entry);
    if (!lod_list_is_empty(&entry->queue) || entry->is_saving) {
        lod_pipeline_advance(entry);
        return;
    }
    if (entry->scene != NULL && entry->catalog->on_closed != NULL) {
        unload(entry);
    }
    bool is_awaited = lod_is_linked(&entry->replica.in_behind) && entry->catalog->on_closed == NULL;
    if (entry->scene == NULL && !is_awaited) {
        remove_entry(entry);
    }
}

lod_catalog_entry *lod_catalog_find_or_add(lod_catalog *catalog, lod_text name)
{
    lod_catalog_entry *entry = lod_map_get(&catalog->entries, name);
    if (entry != NULL || (entry = lod_calloc(1, sizeof *entry + name.size)) == NULL) {
        return entry;
    }
    entry->name = (lod_text){memcpy(entry->name_bytes, name.data, name.size), name.size};
    if (!lod_map_put(&catalog->entries, entry->name, entry)) {
        lod_free(entry);
        return NULL;
    }
    entry->catalog = catalog;
    entry->advance.call = advance;
    lod_list_init(&entry->queue);
    lod_sched_post(catalog->sched, &entry->advance, LOD_NORMAL);
    return entry;
}

lod_status lod_catalog_submit(lod_catalog *catalog, lod_operation *operation)
{
    lod_error *error = &operation->error;
    bool has_source = operation->kind == LOD_REPLACE_SCENE;
    if (catalog->on_closed != NULL) {
        return lod_fail(error, LOD_UNAVAILABLE, "the daemon is stopping");
    }
    if (has_source && lod_text_equal(operation->name, operation->from)) {
        lod_fail(error, LOD_BAD_REQUEST, "a scene cannot replace itself");
        return lod_error_within(error, "from");
    }
    lod_catalog_entry *entry = lod_catalog_find_or_add(catalog, operation->name);
    lod_catalog_entry *from = has_source ? lod_catalog_find_or_add(catalog, operation->from) : NULL;
    if (entry == NULL || (has_source && from == NULL)) {
        return lod_fail_memory(error);
    }
    lod_pipeline_enqueue(operation, entry, from);
    return LOD_OK;
}

void lod_catalog_decide(lod_operation *operation, bool commits)
{
    operation->is_discarded = !commits;
    lod_pipeline_commit(operation);
}

lod_status lod_catalog_get(const lod_catalog *catalog, lod_text name, lod_catalog_entry **entry,
                           lod_error *error)
{
    *entry = lod_map_get(&catalog->entries, name);
    if (*entry == NULL || (*entry)->scene == NULL) {
        lod_fail_no_scene(name, error);
        return LOD_NOT_FOUND;
    }
    return LOD_OK;
}

void lod_catalog_tidy_later(lod_catalog_entry *entry)
{
    lod_timer_start(&entry->tidy_timer, &entry->catalog->tidy_timers);
}

void lod_catalog_expect_view(lod_catalog_entry *entry)
{
    if (entry->scene->is_loading) {
        lod_pipeline_enqueue_own(entry, &entry->tidy, LOD_TIDY);
    }
}

void lod_catalog_set_limits(lod_catalog *catalog, const lod_limits *limits)
{
    bool differs = memcmp(&catalog->config.limits, limits, sizeof *limits) != 0;
    catalog->config.limits = *limits;
    for (size_t at = 0; differs && at < catalog->entries.pairs.count; at++) {
        lod_catalog_entry *entry = catalog->entries.pairs.at[at].value;
        lod_pipeline_enqueue_own(entry, &entry->tidy, LOD_TIDY);
    }
}

void lod_catalog_close(lod_catalog *catalog, lod_callback *on_closed)
{
    catalog->on_closed = on_closed;
    for (size_t at = 0; at < catalog->entries.pairs.count; at++) {
        lod_catalog_entry *entry = catalog->entries.pairs.at[at].value;
        entry->are_moves_due = true;
        lod_sched_post(catalog->sched, &entry->advance, LOD_NORMAL);
    }
    check_closed(catalog);
}

#include "catalog/cluster.h"

#include "catalog/owner.h"
#include "catalog/replica.h"
#include "log/log.h"

#include <string.h>

/* --- Barriers --- */

static void fail_barriers(lod_list *barriers, const lod_error *error)
{
    for (lod_barrier *barrier; (barrier = LOD_POP(barriers, lod_barrier, link)) != NULL;) {
        *barrier->error = *error;
        barrier->passed(barrier);
    }
}

/* The first entry that lacks some of the news up to `serial`, or NULL. */
static const lod_catalog_entry *find_laggard(const lod_cluster *cluster, uint64_t serial)
{
    LOD_EACH (entry, &cluster->behind, lod_catalog_entry, replica.in_behind) {
        if (entry->replica.behind_since <= serial) {
            return entry;
        }
    }
    return NULL;
}

void lod_cluster_review(lod_catalog *catalog)
{
    lod_cluster *cluster = &catalog->cluster;
    for (lod_barrier *first; (first = LOD_FIRST(&cluster->polled, lod_barrier, link)) != NULL;) {
        const lod_catalog_entry *laggard = find_laggard(cluster, first->serial);
        if (lod_replica_check(catalog, laggard, first->error) == LOD_OK && laggard != NULL) {
            return;
        }
        lod_unlink(&first->link);
        first->passed(first);
    }
}

static void poll_if_needed(lod_catalog *catalog);

static void on_polled(store_request *poll)
{
    lod_catalog *catalog = LOD_OWNER(poll, lod_catalog, cluster.poll);
    lod_cluster *cluster = &catalog->cluster;
    lod_list barriers;
    lod_list_init(&barriers);
    lod_list_append_all(&barriers, &cluster->polling);
    lod_error error = poll->error;
    poll_if_needed(catalog);
    if (error.status != LOD_OK) {
        fail_barriers(&barriers, &error);
    }
    LOD_EACH (barrier, &barriers, lod_barrier, link) {
        barrier->serial = cluster->serial;
    }
    lod_list_append_all(&cluster->polled, &barriers);
    lod_cluster_review(catalog);
}

/* A poll that is under way may have been too early for a barrier that comes now. */
static void poll_if_needed(lod_catalog *catalog)
{
    lod_cluster *cluster = &catalog->cluster;
    if (lod_list_is_empty(&cluster->polling) && !lod_list_is_empty(&cluster->unpolled)) {
        lod_list_append_all(&cluster->polling, &cluster->unpolled);
        cluster->poll = (store_request){STORE_POLL, .done = on_polled};
        lod_store_ask(catalog->store, &cluster->poll);
    }
}

void lod_cluster_catch_up(lod_catalog *catalog, lod_barrier *barrier)
{
    lod_list_append(&catalog->cluster.unpolled, &barrier->link);
    poll_if_needed(catalog);
}

/* --- News --- */

static void take_daemons(lod_catalog *catalog, const store_news *news)
{
    lod_owner_numbers *daemons = &catalog->daemons;
    size_t size = news->daemons.count * sizeof *daemons->at;
    bool has_closed = catalog->on_closed != NULL && catalog->entries.pairs.count == 0;
    if (size == 0 || has_closed ||
        (news->daemons.count == daemons->count &&
         memcmp(news->daemons.at, daemons->at, size) == 0)) {
        return;
    }
    if (!lod_array_reserve(daemons, news->daemons.count)) {
        catalog->cluster.has_missed = true;
        return;
    }
    memcpy(daemons->at, news->daemons.at, size);
    daemons->count = news->daemons.count;
    lod_log_info("daemons that share the database: %zu", daemons->count);
    for (size_t at = 0; at < catalog->entries.pairs.count; at++) {
        lod_sweep_enqueue(catalog->entries.pairs.at[at].value);
    }
}

static void take_notice(lod_catalog *catalog, const store_notice *notice)
{
    lod_text name = {notice->name, notice->name_size};
    bool is_wanted = notice->head.log != 0 && catalog->on_closed == NULL;
    lod_catalog_entry *entry =
        is_wanted ? lod_catalog_find_or_add(catalog, name) : lod_map_get(&catalog->entries, name);
    if (entry != NULL) {
        lod_replica_hear(entry, notice);
    }
    catalog->cluster.has_missed |= is_wanted && entry == NULL;
}

static void on_news(void *context, const store_news *news)
{
    lod_catalog *catalog = context;
    lod_cluster *cluster = &catalog->cluster;
    cluster->serial++;
    if (news->is_hopeless) {
        lod_fail(&cluster->trouble, LOD_UNAVAILABLE, "cannot use the database: %s",
                 news->trouble.cause);
    }
    /* Until the notices say otherwise, a new session has no scenes. */
    for (size_t at = 0; news->is_whole && at < catalog->entries.pairs.count; at++) {
        lod_replica_hear(catalog->entries.pairs.at[at].value, &(store_notice){0});
    }
    if (news->is_whole) {
        cluster->current_at = cluster->serial;
        cluster->has_missed = false;
    }
    if (news->was_evicted) {
        lod_log_warning("the other daemons took this one for dead, and remove its owned roots");
        lod_owners_evict(catalog);
    }
    cluster->session = news->session;
    catalog->daemon = news->daemon;
    for (size_t at = 0; at < news->notices.count; at++) {
        take_notice(catalog, &news->notices.at[at]);
    }
    take_daemons(catalog, news);
    lod_cluster_review(catalog);
}

const char *lod_cluster_objection(const lod_catalog *catalog)
{
    const lod_cluster *cluster = &catalog->cluster;
    if (catalog->on_closed != NULL) {
        return "Stopping";
    }
    if (!lod_store_is_shared(catalog->store)) {
        return NULL;
    }
    if (cluster->session == 0) {
        return "The database is away";
    }
    const char *objection = cluster->has_missed ? "Memory ran out" : NULL;
    uint64_t now = uv_hrtime();
    LOD_EACH (entry, &cluster->behind, lod_catalog_entry, replica.in_behind) {
        const lod_replica *replica = &entry->replica;
        if (replica->has_failed) {
            return "A scene cannot be loaded; see the log";
        }
        /* Every daemon loads a scene that has just been published, and all must not leave at once.
         */
        bool has_same_log = entry->scene != NULL && entry->scene->head.log == replica->latest.log;
        if (replica->behind_since <= cluster->current_at || replica->is_reloading ||
            (has_same_log && (now - replica->behind_at) / 1000000 > cluster->timeout_ms)) {
            objection = "Catching up with the database";
        }
    }
    return objection;
}

lod_status lod_cluster_join(lod_catalog *catalog, const store_settings *settings,
                            const char *profile, lod_error *error)
{
    lod_cluster *cluster = &catalog->cluster;
    cluster->timeout_ms = cluster->failure_timers.delay_ms = settings->timeout_ms;
    if (lod_store_share(catalog->store, settings, profile, on_news, catalog, error) != LOD_OK) {
        return error->status;
    }
    while (cluster->trouble.status == LOD_OK && !cluster->has_missed &&
           lod_cluster_objection(catalog) != NULL) {
        lod_store_wait(catalog->store);
        lod_sched_drain(catalog->sched);
    }
    *error = cluster->trouble;
    return cluster->has_missed ? lod_fail_memory(error) : error->status;
}

void lod_cluster_init(lod_catalog *catalog)
{
    lod_cluster *cluster = &catalog->cluster;
    lod_list_init(&cluster->behind);
    lod_list_init(&cluster->unpolled);
    lod_list_init(&cluster->polling);
    lod_list_init(&cluster->polled);
    lod_replicas_init(catalog);
}

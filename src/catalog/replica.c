#include "catalog/replica.h"

#include "log/log.h"

enum {
    TURN_MS = 50, /* between attempts, in case the daemon whose turn it is has died */
};

static void wake(lod_catalog_entry *entry)
{
    lod_sched_post(entry->catalog->sched, &entry->advance, LOD_NORMAL);
}

static void on_turn_timer(lod_timer *timer)
{
    wake(LOD_OWNER(timer, lod_catalog_entry, replica.turn_timer));
}

static void on_failure_timer(lod_timer *timer)
{
    wake(LOD_OWNER(timer, lod_catalog_entry, replica.failure_timer));
}

void lod_replicas_init(lod_catalog *catalog)
{
    lod_sched_add_timers(catalog->sched, &catalog->cluster.turn_timers, TURN_MS, on_turn_timer);
    lod_sched_add_timers(catalog->sched, &catalog->cluster.failure_timers, 0, on_failure_timer);
}

static void fall_behind(lod_catalog_entry *entry)
{
    lod_cluster *cluster = &entry->catalog->cluster;
    lod_replica *replica = &entry->replica;
    if (!lod_is_linked(&replica->in_behind)) {
        lod_list_append(&cluster->behind, &replica->in_behind);
        replica->behind_since = cluster->serial;
        replica->behind_at = uv_hrtime();
    }
    wake(entry);
}

void lod_replica_hear(lod_catalog_entry *entry, const store_notice *notice)
{
    lod_replica *replica = &entry->replica;
    const store_head *head = &notice->head;
    if (head->log != replica->latest.log || head->snapshot != replica->latest.snapshot) {
        lod_timer_stop(&replica->failure_timer);
    }
    if (head->turn == 0 || head->turn == entry->catalog->cluster.session) {
        lod_timer_stop(&replica->turn_timer);
    }
    if (notice->has_row) {
        lod_blob_release(replica->last_row.body);
        replica->last_row = notice->row;
        lod_blob_retain(notice->row.body);
    }
    replica->latest = *head;
    fall_behind(entry);
}

void lod_replica_lose_race(lod_catalog_entry *entry, const store_request *append)
{
    lod_replica *replica = &entry->replica;
    if (append->head.turn != append->session && append->head.position >= replica->latest.position) {
        lod_timer_start(&replica->turn_timer, &entry->catalog->cluster.turn_timers);
    }
    fall_behind(entry);
}

void lod_replica_distrust(lod_catalog_entry *entry)
{
    entry->scene->head.tip = LOD_NO_TIP;
    fall_behind(entry);
}

lod_status lod_replica_check(const lod_catalog *catalog, const lod_catalog_entry *entry,
                             lod_error *error)
{
    if (catalog->cluster.session == 0) {
        return lod_fail(error, LOD_UNAVAILABLE, "the database is away");
    }
    if (entry != NULL && entry->replica.has_failed) {
        return lod_fail(error, LOD_UNAVAILABLE,
                        "this daemon cannot load a scene from the database; see its log");
    }
    return catalog->cluster.has_missed ? lod_fail_memory(error) : LOD_OK;
}

static bool is_level(const lod_catalog_entry *entry)
{
    return entry->replica.latest.tip == (entry->scene != NULL ? entry->scene->head.tip : 0);
}

void lod_replica_end_round(lod_catalog_entry *entry, uint64_t serial, const lod_error *error)
{
    lod_cluster *cluster = &entry->catalog->cluster;
    lod_replica *replica = &entry->replica;
    replica->is_reloading = false;
    if (error != NULL) {
        lod_fail(&cluster->trouble, LOD_UNAVAILABLE, "cannot load the scene \"%s\": %s",
                 lod_quote(entry->name).text, lod_error_message(error).text);
        lod_log_error("%s", cluster->trouble.cause);
        replica->has_failed = true;
        lod_timer_start(&replica->failure_timer, &cluster->failure_timers);
        lod_list_prepend(&cluster->behind, &replica->in_behind); /* where barriers look first */
    } else if (serial != 0) {
        replica->has_failed = false;
        replica->behind_since = serial + 1;
        replica->behind_at = replica->round_began_at;
    }
    if (serial != 0 && is_level(entry)) {
        lod_unlink(&replica->in_behind);
        lod_blob_assign(&replica->last_row.body, NULL);
        replica->last_row.id = 0;
        if (entry->scene != NULL && replica->latest.log != 0) {
            entry->catalog->stats.log_size += replica->latest.size - entry->scene->log_size;
            entry->scene->head = replica->latest;
            entry->scene->log_size = replica->latest.size;
        }
    }
    lod_cluster_review(entry->catalog);
}

void lod_replica_advance(lod_catalog_entry *entry)
{
    lod_catalog *catalog = entry->catalog;
    lod_replica *replica = &entry->replica;
    if (!lod_is_linked(&replica->in_behind) || catalog->cluster.session == 0) {
        return;
    }
    const lod_operation_place *place = LOD_FIRST(&entry->queue, lod_operation_place, link);
    lod_operation *next = place != NULL ? place->operation : NULL;
    if (next != NULL && (next->has_started || next->sharing.is_written)) {
        return;
    }
    if (is_level(entry)) {
        lod_replica_end_round(entry, catalog->cluster.serial, NULL);
        return;
    }
    /* An operation yields to one round, or other daemons' writes could keep it from ever trying. */
    bool is_wanted = next == NULL ? catalog->on_closed == NULL
                                  : !next->sharing.has_yielded || lod_replica_awaits_turn(replica);
    if (is_wanted && !lod_is_linked(&replica->failure_timer.link)) {
        if (next != NULL) {
            next->sharing.has_yielded = true;
        }
        replica->round_began_at = uv_hrtime();
        lod_round_start(entry);
    }
}

void lod_replica_close(lod_catalog_entry *entry)
{
    lod_replica *replica = &entry->replica;
    lod_unlink(&replica->in_behind);
    lod_timer_stop(&replica->turn_timer);
    lod_timer_stop(&replica->failure_timer);
    lod_blob_release(replica->last_row.body);
}

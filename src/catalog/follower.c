#include "catalog/follower.h"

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
    wake(LOD_OWNER(timer, lod_catalog_entry, follower.turn_timer));
}

static void on_failure_timer(lod_timer *timer)
{
    wake(LOD_OWNER(timer, lod_catalog_entry, follower.failure_timer));
}

void lod_followers_init(lod_catalog *catalog)
{
    lod_sched_add_timers(catalog->sched, &catalog->cluster.turn_timers, TURN_MS, on_turn_timer);
    lod_sched_add_timers(catalog->sched, &catalog->cluster.failure_timers, 0, on_failure_timer);
}

static void fall_behind(lod_catalog_entry *entry)
{
    lod_cluster *cluster = &entry->catalog->cluster;
    lod_follower *follower = &entry->follower;
    if (!lod_is_linked(&follower->in_behind)) {
        lod_list_append(&cluster->behind, &follower->in_behind);
        follower->behind_since = cluster->serial;
        follower->behind_at = uv_hrtime();
    }
    wake(entry);
}

void lod_follower_hear(lod_catalog_entry *entry, const store_notice *notice)
{
    lod_follower *follower = &entry->follower;
    const store_head *head = &notice->head;
    if (head->log != follower->latest.log || head->snapshot != follower->latest.snapshot) {
        lod_timer_stop(&follower->failure_timer);
    }
    if (head->turn == 0 || head->turn == entry->catalog->cluster.session) {
        lod_timer_stop(&follower->turn_timer);
    }
    if (notice->has_row) {
        lod_blob_release(follower->last_row.body);
        follower->last_row = notice->row;
        lod_blob_retain(notice->row.body);
    }
    follower->latest = *head;
    fall_behind(entry);
}

void lod_follower_lose_race(lod_catalog_entry *entry, const store_request *append)
{
    lod_follower *follower = &entry->follower;
    if (append->head.turn != append->session &&
        append->head.position >= follower->latest.position) {
        lod_timer_start(&follower->turn_timer, &entry->catalog->cluster.turn_timers);
    }
    fall_behind(entry);
}

void lod_follower_distrust(lod_catalog_entry *entry)
{
    entry->scene->head.tip = LOD_NO_TIP;
    fall_behind(entry);
}

lod_status lod_follower_check(const lod_catalog *catalog, const lod_catalog_entry *entry,
                              lod_error *error)
{
    if (catalog->cluster.session == 0) {
        return lod_fail(error, LOD_UNAVAILABLE, "the database is away");
    }
    if (entry != NULL && entry->follower.has_failed) {
        return lod_fail(error, LOD_UNAVAILABLE,
                        "this daemon cannot load a scene from the database; see its log");
    }
    return catalog->cluster.has_missed ? lod_fail_memory(error) : LOD_OK;
}

static bool is_level(const lod_catalog_entry *entry)
{
    return entry->follower.latest.tip == (entry->scene != NULL ? entry->scene->head.tip : 0);
}

void lod_follower_end_round(lod_catalog_entry *entry, uint64_t serial, const lod_error *error)
{
    lod_cluster *cluster = &entry->catalog->cluster;
    lod_follower *follower = &entry->follower;
    follower->is_reloading = false;
    if (error != NULL) {
        lod_fail(&cluster->trouble, LOD_UNAVAILABLE, "cannot load the scene \"%s\": %s",
                 lod_quote(entry->name).text, lod_error_message(error).text);
        lod_log_error("%s", cluster->trouble.cause);
        follower->has_failed = true;
        lod_timer_start(&follower->failure_timer, &cluster->failure_timers);
        lod_list_prepend(&cluster->behind, &follower->in_behind); /* where barriers look first */
    } else if (serial != 0) {
        follower->has_failed = false;
        follower->behind_since = serial + 1;
        follower->behind_at = follower->round_began_at;
    }
    if (serial != 0 && is_level(entry)) {
        lod_unlink(&follower->in_behind);
        lod_blob_assign(&follower->last_row.body, NULL);
        follower->last_row.id = 0;
        if (entry->scene != NULL && follower->latest.log != 0) {
            entry->catalog->stats.log_size += follower->latest.size - entry->scene->log_size;
            entry->scene->head = follower->latest;
            entry->scene->log_size = follower->latest.size;
        }
    }
    lod_cluster_review(entry->catalog);
}

void lod_follower_advance(lod_catalog_entry *entry)
{
    lod_catalog *catalog = entry->catalog;
    lod_follower *follower = &entry->follower;
    if (!lod_is_linked(&follower->in_behind) || catalog->cluster.session == 0) {
        return;
    }
    const lod_operation_place *place = LOD_FIRST(&entry->queue, lod_operation_place, link);
    lod_operation *next = place != NULL ? place->operation : NULL;
    if (next != NULL && (next->has_started || next->sharing.is_written)) {
        return;
    }
    if (is_level(entry)) {
        lod_follower_end_round(entry, catalog->cluster.serial, NULL);
        return;
    }
    /* An operation yields to one round, or other daemons' writes could keep it from ever trying. */
    bool is_wanted = next == NULL
                         ? catalog->on_closed == NULL
                         : !next->sharing.has_yielded || lod_follower_awaits_turn(follower);
    if (is_wanted && !lod_is_linked(&follower->failure_timer.link)) {
        if (next != NULL) {
            next->sharing.has_yielded = true;
        }
        follower->round_began_at = uv_hrtime();
        lod_round_start(entry);
    }
}

void lod_follower_close(lod_catalog_entry *entry)
{
    lod_follower *follower = &entry->follower;
    lod_unlink(&follower->in_behind);
    lod_timer_stop(&follower->turn_timer);
    lod_timer_stop(&follower->failure_timer);
    lod_blob_release(follower->last_row.body);
}

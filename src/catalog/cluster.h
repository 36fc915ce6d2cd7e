/* A catalog's part in a cluster: it hears the store's news, and knows how current it is. All of
 * this is for the loop's thread. */
#ifndef LOD_CATALOG_CLUSTER_H
#define LOD_CATALOG_CLUSTER_H

#include "sched/sched.h"
#include "store/shared.h"

struct lod_catalog;

/* Set the first two members, and zero the rest. It must last until `passed`. */
typedef struct lod_barrier {
    void (*passed)(struct lod_barrier *barrier);
    lod_error *error; /* set if the daemon cannot catch up */

    /* Private. */
    uint64_t serial;
    lod_link link;
} lod_barrier;

/* How far one entry's scene is from the store's. See replica.h. */
typedef struct lod_replica {
    store_head latest;
    store_row last_row; /* the last that came with the news */

    lod_link in_behind;    /* unless the scene is known to be level */
    uint64_t behind_since; /* the serial of the first news that it may lack */
    uint64_t behind_at, round_began_at;
    bool is_reloading, has_failed;
    lod_timer turn_timer;
    lod_timer failure_timer; /* until a scene that could not be loaded is tried again */
} lod_replica;

/* True while it is another daemon's turn to append. */
static inline bool lod_replica_awaits_turn(const lod_replica *replica)
{
    return lod_is_linked(&replica->turn_timer.link);
}

typedef struct lod_cluster {
    uint64_t session; /* 0 while the database is away */
    uint64_t reloads; /* of scenes that could not be followed row by row */

    /* Private. */
    size_t timeout_ms;
    uint64_t serial;                    /* counts the news */
    uint64_t current_at;                /* the serial of this session's first */
    bool has_missed;                    /* some of this session's news, for want of memory */
    lod_list behind;                    /* entries whose scenes may lack some news */
    lod_list unpolled, polling, polled; /* barriers */
    store_request poll;
    lod_error trouble; /* what would keep a new daemon from starting */
    lod_timers turn_timers, failure_timers;
} lod_cluster;

void lod_cluster_init(struct lod_catalog *catalog);

/* Shares the catalog's store, and blocks until it has caught up, so the sched must not have
 * started. It waits for a database that is away, and fails if that refuses us or a scene cannot be
 * loaded. */
lod_status lod_cluster_join(struct lod_catalog *catalog, const store_settings *settings,
                            const char *profile, lod_error *error);

/* Calls `passed`, later, once the scenes have every change that any daemon has made so far. */
void lod_cluster_catch_up(struct lod_catalog *catalog, lod_barrier *barrier);

/* NULL if the scenes are current, as far as the daemon can know. Otherwise why not, as a static
 * text. */
const char *lod_cluster_objection(const struct lod_catalog *catalog);

/* For the replicas: one of them has caught up somewhat, or has failed. */
void lod_cluster_review(struct lod_catalog *catalog);

#endif

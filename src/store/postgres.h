/* The store in PostgreSQL. It has two threads, each with a connection. The feed listens, reads and
 * writes, and never waits for the database's disk. The keeper does wait: it syncs, tells the
 * database that this daemon is alive, and deletes garbage. */
#ifndef LOD_STORE_POSTGRES_H
#define LOD_STORE_POSTGRES_H

#include "store/pg_link.h"

#include <pthread.h>
#include <stdatomic.h>

#include <uv.h>

enum {
    PG_TICKS = 5, /* in one timeout: how often each thread shows and checks that all is well */
};

typedef struct pg_profile {
    char text[STORE_PROFILE_SIZE];
} pg_profile;

typedef struct store_postgres {
    store_settings settings;
    uv_async_t *wake;
    pthread_t threads[2];
    size_t thread_count;
    int bell;                   /* an eventfd that wakes the feed */
    _Atomic uint64_t bound;     /* no shared scene is known to have had a higher revision */
    _Atomic uint64_t differing; /* daemons with another profile */

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t for_keeper, for_loop;
    lod_list requests, syncs; /* of parcels, and empty while there is no session */
    lod_list arrivals;        /* for the loop */
    uint64_t session;
    uint64_t failed_session; /* the keeper has found it broken, for this cause: */
    lod_error failure;
    pg_profile profile;
    bool stopping;
} store_postgres;

/* These are for the loop's thread. `wake` is signalled when parcels have arrived. */

/* Stop it after a failure too. */
lod_status store_postgres_start(store_postgres *postgres, const store_settings *settings,
                                const char *profile, uv_async_t *wake, lod_error *error);

/* Every request has then arrived. */
void store_postgres_stop(store_postgres *postgres);

void store_postgres_set_profile(store_postgres *postgres, const char *profile);
void store_postgres_ask(store_postgres *postgres, store_request *request);

/* Moves the parcels that have arrived to `parcels`. With `wait`, there is at least one. */
void store_postgres_take(store_postgres *postgres, lod_list *parcels, bool wait);

void store_news_free(store_news *news); /* NULL is allowed */

/* These are for its own threads. */

void *pg_feed_run(void *postgres);
void *pg_keeper_run(void *postgres);

/* Any but STORE_POLL and STORE_SYNC. False if the link has failed. */
bool pg_request_run(pg_link *link, store_request *request);

/* With the mutex held. */
void pg_hand_back(store_postgres *postgres, store_parcel *parcel);
void pg_refuse(store_postgres *postgres, store_request *request, bool may_be_written);

#endif

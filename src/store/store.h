/* A log of records for each scene's name, and the source of revisions. It knows nothing of what a
 * record means.
 *
 * A daemon's own store is in SQLite, and takes batches. One that it shares with others is in
 * PostgreSQL, and takes the requests of shared.h, since any write may lose a race.
 *
 * Every call is made on the loop's thread. Only opening, subscribing, waiting and closing block. */
#ifndef LOD_STORE_STORE_H
#define LOD_STORE_STORE_H

#include "store/batch.h"
#include "store/shared.h"

#include <uv.h>

typedef struct lod_store lod_store;

/* Makes the directory if need be, and locks it. LOD_CONFLICT if another process has it, and
 * LOD_UNAVAILABLE if it is damaged, newer than this program or unreadable; nothing is overwritten.
 * With a NULL directory the store holds nothing, and only gives out revisions. */
lod_status lod_store_open(uv_loop_t *loop, const char *directory, lod_store **store,
                          lod_error *error);

/* No append may be under way. The loop frees it. NULL is allowed. */
void lod_store_close(lod_store *store);

/* False without a directory or a database. Batches need a directory. */
bool lod_store_is_durable(const lod_store *store);

/* Visits the receipts of earlier runs that have yet to expire, oldest first. Call it first. */
lod_status lod_store_read_receipts(lod_store *store, store_receipt_visitor *visit, void *context,
                                   lod_error *error);

/* Tells `subscriber` of each log that others have written. Call it once, before any append. */
lod_status lod_store_subscribe(lod_store *store, store_entry_visitor *subscriber, void *context,
                               lod_error *error);

/* For the subscriber: visits the records that make up a scene, as of its entry. */
lod_status lod_store_snapshot(lod_store *store, const store_entry *entry,
                              store_record_visitor *visit, void *context, lod_error *error);

/* A number for a log that has no records yet. */
uint64_t lod_store_new_log(lod_store *store);

/* Writes all of the batch or none, after those that were appended before. The batch, and all that
 * it points to, is the store's to read until its `written` is called. */
void lod_store_append(lod_store *store, store_batch *batch);

/* Has a store without a directory use PostgreSQL. It connects in the background, and again whenever
 * it must, and tells `subscriber` what happens there. `profile` is copied: daemons are warned if
 * theirs differ. */
lod_status lod_store_share(lod_store *store, const store_settings *settings, const char *profile,
                           store_subscriber *subscriber, void *context, lod_error *error);
bool lod_store_is_shared(const lod_store *store);

/* These three are for a shared one. A request's `done` comes later, and in order but for a sync's;
 * closing fails those that are left. Waiting delivers at least one outcome, or some news. */
void lod_store_ask(lod_store *store, store_request *request);
void lod_store_wait(lod_store *store);
void lod_store_set_profile(lod_store *store, const char *profile);

/* A number below 2^53, above all that were given out before, in this run or an earlier one. */
uint64_t lod_store_next_revision(lod_store *store);

/* LOD_UNAVAILABLE, with a cause that says that the store is damaged, and how. */
lod_status store_fail_damaged(lod_error *error, const char *how);

typedef struct lod_store_stats {
    uint64_t writes;   /* that reached the disk */
    uint64_t failures; /* writes that did not */
    uint64_t compactions;
    uint64_t conflicts; /* appends that lost a race to another daemon */
    uint64_t differing; /* daemons that now have another profile */
} lod_store_stats;

lod_store_stats lod_store_get_stats(const lod_store *store);

#endif

/* Keeps one entry's scene level with the shared store. It works in rounds, each of which goes to
 * the front of the entry's queue and holds it. Rows that follow on from the scene are applied as
 * operations. If there are none such, the scene is loaded afresh and takes the old one's place. */
#ifndef LOD_CATALOG_REPLICA_H
#define LOD_CATALOG_REPLICA_H

#include "catalog/catalog.h"

/* The tip of a scene that lacks a change. No row has it as its id. */
#define LOD_NO_TIP UINT64_MAX

void lod_replicas_init(lod_catalog *catalog);

/* Takes in where the scene now stands. */
void lod_replica_hear(lod_catalog_entry *entry, const store_notice *notice);

/* Starts a round if one is due. Call it before the entry's next operation may start. */
void lod_replica_advance(lod_catalog_entry *entry);

/* For an append that was STORE_STALE. The queue waits if it is another daemon's turn. */
void lod_replica_lose_race(lod_catalog_entry *entry, const store_request *append);

/* Has the scene loaded afresh, since it lacks a change that the log has. */
void lod_replica_distrust(lod_catalog_entry *entry);

/* LOD_UNAVAILABLE if the entry, which may be NULL, cannot now be brought level. */
lod_status lod_replica_check(const lod_catalog *catalog, const lod_catalog_entry *entry,
                             lod_error *error);

/* For an entry that is being removed. */
void lod_replica_close(lod_catalog_entry *entry);

/* For round.c. */
void lod_round_start(lod_catalog_entry *entry);

/* The scene has the news up to `serial`; with 0, nothing is gained. `error` is NULL, or why it
 * cannot be loaded. */
void lod_replica_end_round(lod_catalog_entry *entry, uint64_t serial, const lod_error *error);

#endif

/* An owner is whoever some scenes and roots are to go with. Its roots carry its number, and it has
 * a claim on each scene where it has registered any. All of this is for the loop's thread. */
#ifndef LOD_CATALOG_OWNER_H
#define LOD_CATALOG_OWNER_H

#include "catalog/catalog.h"

struct lod_owner {
    uint64_t number; /* above 0, and never used again */
    lod_list scenes, claims;
};

void lod_owner_init(lod_owner *owner, lod_catalog *catalog);

/* Has its scenes dropped and its roots removed, soon. It must have no operation under way. */
void lod_owner_leave(lod_owner *owner);

/* The rest is for the catalog. */

/* Gives an edit of owned roots a `work.claim`, unless its owner has one on the scene. */
lod_status lod_claim_prepare(lod_operation *operation, lod_error *error);

/* For an operation that has been committed. A replace passes claims on with their scene, a sweep
 * ends those that it was for, and an edit puts its own in force. */
void lod_claims_update(lod_operation *operation);

/* Ends all claims on the entry's scene. */
void lod_claims_clear(lod_catalog_entry *entry);

/* Queues the entry's sweep, if it has roots whose owners have left. */
void lod_sweep_enqueue(lod_catalog_entry *entry);

/* Gives the sweep, whose turn has come, its edit. False if memory ran out. */
bool lod_sweep_prepare(lod_operation *sweep);

#endif

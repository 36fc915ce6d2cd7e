/* An owner is whoever some scenes and roots are to go with. Its roots carry its number, and each
 * scene lists the numbers that it has seen. A sweep removes the roots of those that have left, be
 * they this daemon's or another's. All of this is for the loop's thread. */
#ifndef LOD_CATALOG_OWNER_H
#define LOD_CATALOG_OWNER_H

#include "catalog/catalog.h"

enum {
    LOD_OWNER_COUNT_BITS = 40, /* of a number; the rest are its daemon's number */
};

struct lod_owner {
    uint64_t number; /* above 0, and never used again */

    /* Set, and `wake` posted unless that is NULL, once other daemons may have swept its roots. */
    bool is_evicted;
    lod_callback *wake;

    /* Private. */
    lod_catalog *catalog;
    lod_list scenes;
    bool is_listed; /* in the catalog's `owners` */
};

void lod_owner_init(lod_owner *owner, lod_catalog *catalog);

/* Has its scenes dropped and its roots removed, soon. It must have no operation under way. */
void lod_owner_leave(lod_owner *owner);

/* The rest is for the catalog. */

/* False if memory ran out. */
bool lod_owners_add(lod_owner_numbers *numbers, uint64_t number);

/* Takes out those whose roots the edit removes. */
void lod_owners_remove(lod_owner_numbers *numbers, const lod_edit *edit);

/* Lists the owner of an edit that is about to start, with its scene and with the catalog. */
lod_status lod_owners_prepare(lod_operation *operation, lod_error *error);

/* For an operation whose scene the entry now has. Forgets the owners that it has swept. */
void lod_owners_update(const lod_operation *operation);

/* Tells each owner that has registered roots that they may be gone. */
void lod_owners_evict(lod_catalog *catalog);

/* Queues the entry's sweep, if its scene lists owners who have left. */
void lod_sweep_enqueue(lod_catalog_entry *entry);

/* Gives the sweep, whose turn has come, its edit, which may remove no owner. False if memory ran
 * out. */
bool lod_sweep_prepare(lod_operation *sweep);

#endif

/* The updates of one view that a client has yet to be sent. For a slow reader they merge, so that
 * there is one entry for a root, and none for a root that is back where the client last saw it.
 * Likewise only a root's latest description and move are kept. */
#ifndef LOD_SESSION_BACKLOG_H
#define LOD_SESSION_BACKLOG_H

#include "base/table.h"
#include "session/update.h"

/* All zero is an empty one. */
typedef struct lod_backlog {
    LOD_ARRAY(lod_update *) updates; /* oldest first */
    size_t size;                     /* of those together */
    lod_update *merged;              /* one of them, which is the backlog's own; or NULL */
    lod_table by_key;                /* its entries */
    lod_table details_by_key;        /* its details, hashed with their kind */
} lod_backlog;

/* Retains the update. A snapshot takes the place of all before it. False if memory ran out. */
bool lod_backlog_add(lod_backlog *backlog, lod_update *update);

bool lod_backlog_can_merge(const lod_backlog *backlog);

/* Merges one more update in. False if memory ran out or the result would be large; the backlog is
 * then fit only to clear. */
bool lod_backlog_merge(lod_backlog *backlog);

/* Ends the merging, before the updates are sent. */
void lod_backlog_seal(lod_backlog *backlog);

void lod_backlog_drop_first(lod_backlog *backlog);

/* Empties it, and frees its memory. */
void lod_backlog_clear(lod_backlog *backlog);

#endif

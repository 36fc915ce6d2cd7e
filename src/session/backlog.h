/* Changes that a client has yet to be told. Later ones merge in, so there is at most one entry for
 * a root, and none for a root that is back where the client last saw it. */
#ifndef LOD_SESSION_BACKLOG_H
#define LOD_SESSION_BACKLOG_H

#include "base/array.h"
#include "base/table.h"

#include <lod/view.h>

/* All zero is an empty one. */
typedef struct lod_backlog {
    LOD_ARRAY(lod_change) changes; /* their keys are retained */
    lod_table by_key;              /* empty until something has to merge */
} lod_backlog;

/* Adds one step's changes. False, with nothing changed, if memory ran out. */
bool lod_backlog_add(lod_backlog *backlog, const lod_change *list, size_t count);

/* Removes the last `count` entries. Nothing may be added afterwards, until it is cleared. */
void lod_backlog_drop_last(lod_backlog *backlog, size_t count);

/* Empties it, and frees its memory. */
void lod_backlog_clear(lod_backlog *backlog);

size_t lod_backlog_memory(const lod_backlog *backlog);

#endif

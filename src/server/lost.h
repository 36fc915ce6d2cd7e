/* Views that have lost their connection, and wait to be resumed. */
#ifndef LOD_SERVER_LOST_H
#define LOD_SERVER_LOST_H

#include "server/quota.h"

typedef struct lod_viewer lod_viewer;

/* The view has no owner now, and counts against `account`. */
void lod_lost_add(lod_viewer *viewer, lod_account *account);

/* Harmless for a view that is not lost. */
void lod_lost_remove(lod_viewer *viewer);

/* Closes the oldest, until none takes a token or the server past a limit. */
void lod_lost_make_room(lod_server *server);

/* Closes those whose time is up, or all once the server is stopping. */
void lod_lost_expire(lod_server *server);

#endif

/* Steps views whose edits have waited too long for a camera, or that a ping is waiting for.
 *
 * An edit touches no view. It takes the next epoch, and its scene notes when that falls due. A
 * scene lists its views by the epoch of their last step, so those that missed the edit are then at
 * the front. They step in the turn of one of their connections, like any other work. */
#ifndef LOD_SERVER_STALE_H
#define LOD_SERVER_STALE_H

#include "base/list.h"
#include "server/dispatch.h"

typedef struct lod_entry lod_entry;
typedef struct lod_subscription lod_subscription;
typedef struct lod_viewer lod_viewer;

enum {
    LOD_STALE_MS = 50,
    LOD_STALE_MARKS = 64, /* edits in the same millisecond share one */
};

/* A scene's part. Its list needs lod_list_init(). */
typedef struct lod_staleness {
    lod_list stepped; /* views that step for edits */
    uint64_t epoch;   /* of its last edit */
    lod_link in_server;
    size_t first, count;
    struct lod_mark {
        uint64_t epoch, due_ms;
    } marks[LOD_STALE_MARKS];
} lod_staleness;

void lod_stale_scene_edited(lod_entry *entry);
void lod_stale_view_edited(lod_viewer *viewer);
void lod_stale_joined(const lod_subscription *subscription);

/* What became of a view's job: it stepped, it did not, or it cannot for now. */
void lod_stale_stepped(lod_viewer *viewer);
void lod_stale_skipped(lod_viewer *viewer);
void lod_stale_postpone(lod_viewer *viewer);

/* Hands the views that have fallen due to their connections. */
void lod_stale_expire(lod_server *server);

/* Adds due views to the batch, at least one. False if some are left for lack of time. */
bool lod_stale_take_due(lod_connection *connection);

/* For a ping: adds to the batch the connection's views that have yet to step for an earlier edit.
 * `*progress` is LOD_WENT_ON once there are none; until then, call again. */
lod_status lod_stale_catch_up(lod_connection *connection, lod_progress *progress, lod_error *error);

#endif

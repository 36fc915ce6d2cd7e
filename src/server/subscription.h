/* The views that a connection steers or watches, each under a number of its own. */
#ifndef LOD_SERVER_SUBSCRIPTION_H
#define LOD_SERVER_SUBSCRIPTION_H

#include "server/connection.h"

typedef struct lod_viewer lod_viewer;

/* The `reason` of a `closed` notification. */
typedef enum lod_closed {
    LOD_CLOSED_QUIETLY, /* none is sent */
    LOD_CLOSED_ENDED,
    LOD_CLOSED_DROPPED,
    LOD_CLOSED_RESUMED,
    LOD_CLOSED_LIMIT,
    LOD_CLOSED_UNAVAILABLE,
} lod_closed;

struct lod_subscription {
    lod_viewer *viewer;
    lod_connection *connection;
    lod_link in_viewer;
    lod_feed feed;
    bool wants_cameras;
    lod_link in_doomed;
    lod_closed doom;
};

/* Subscribes to a view, to watch it or, with `steers`, taking it from whoever has it. */
lod_status lod_subscribe(lod_connection *connection, lod_viewer *viewer, bool steers,
                         size_t snapshot_count, lod_subscription **subscription, lod_error *error);

/* Frees it, and leaves the view open. */
void lod_subscription_end(lod_subscription *subscription, lod_closed reason);

/* Closes it after the batch. */
void lod_subscription_doom(lod_subscription *subscription, lod_closed reason);

/* NULL if the connection has no view of that number. */
lod_subscription *lod_subscription_find(const lod_connection *connection, uint32_t number);

/* Ends a watch or, for the owner, the view. */
void lod_subscription_close(lod_subscription *subscription, lod_closed reason);

/* Lets go of a closing connection's views. */
void lod_subscriptions_release(lod_connection *connection);

/* Closes what is doomed, and lost views that are in the way. The batch must be empty. */
void lod_subscriptions_reap(lod_server *server);

#endif

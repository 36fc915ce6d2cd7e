/* The views that a client steers or watches. */
#ifndef LOD_SESSION_SUBSCRIPTION_H
#define LOD_SESSION_SUBSCRIPTION_H

#include "session/model.h"

/* The `reason` of a `closed` notification. */
typedef enum lod_closed {
    LOD_CLOSED_QUIETLY, /* none is sent */
    LOD_CLOSED_ENDED,
    LOD_CLOSED_DROPPED,
    LOD_CLOSED_RESUMED,
    LOD_CLOSED_LIMIT,
    LOD_CLOSED_UNAVAILABLE,
} lod_closed;

/* Subscribes to a view, to watch it or, with `steers`, taking it from whoever has it. */
lod_status lod_subscribe(lod_session *client, lod_hosted_view *view, bool steers,
                         lod_subscription **subscription, lod_error *error);

/* Frees it, and leaves the view open. */
void lod_subscription_end(lod_subscription *subscription, lod_closed reason);

/* NULL if the client has no view of that number. */
lod_subscription *lod_subscription_find(const lod_session *client, uint32_t number);

void lod_subscription_give_snapshot(const lod_subscription *subscription, lod_update *snapshot);

/* Lets a ping that waits for this view go on. Harmless if none does. */
void lod_subscription_catch_up(lod_subscription *subscription);

#endif

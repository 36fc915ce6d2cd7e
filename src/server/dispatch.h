/* From a connection's bytes to the method that they call. */
#ifndef LOD_SERVER_DISPATCH_H
#define LOD_SERVER_DISPATCH_H

#include "server/transport.h"

typedef enum lod_progress {
    LOD_WENT_ON,     /* a message was taken, and the next may follow */
    LOD_YIELDED,     /* the rest is for the next turn */
    LOD_NEEDS_BATCH, /* the next message cannot be taken until the batch has run */
    LOD_STALLED,     /* nor until something wakes the connection */
} lod_progress;

/* Takes the connection's next message, if it can. */
lod_progress lod_dispatch(lod_connection *connection);

#endif

/* Clients, whatever carries their bytes. Each is served in slices of the loop's time: it starts the
 * calls that have come, and sends what its session has for it. */
#ifndef LOD_RPC_CONNECTION_H
#define LOD_RPC_CONNECTION_H

#include "net/transport.h"
#include "rpc/call.h"

/* All of a daemon's. */
typedef struct lod_connections {
    lod_sessions *sessions;
    lod_call_pool calls;

    /* Private. */
    bool trusts_unix;
    lod_list all;
    size_t stranger_count; /* that have yet to give a token */
    lod_timers hello_timers, closing_timers;
    lod_callback *on_closed;
} lod_connections;

/* Starts from all zero. */
void lod_connections_init(lod_connections *connections, lod_sessions *sessions);

/* Takes in the quota's limits and tokens. A connection whose token is gone is closed, as is one
 * that views or follows a scene that its token no longer covers. With `trusts_unix`, a Unix socket
 * needs no token. */
void lod_connections_configure(lod_connections *connections, bool trusts_unix);

/* Lets the calls under way end, sends `shutdown`, gives clients a moment to read, and closes them
 * all. Then posts `on_closed`. */
void lod_connections_close(lod_connections *connections, lod_callback *on_closed);

/* How transports reach them. Its `open` takes a lod_connections. */
extern const lod_receiver lod_connection_receiver;

#endif

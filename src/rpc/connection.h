/* Clients, whatever carries their bytes. Each is served in slices of the loop's time: it starts the
 * calls that have come, and sends what its session has for it. */
#ifndef LOD_RPC_CONNECTION_H
#define LOD_RPC_CONNECTION_H

#include "net/peer.h"
#include "rpc/call.h"
#include "rpc/directory.h"

/* All of a daemon's. */
typedef struct lod_connections {
    lod_sessions *sessions;
    lod_call_pool calls;
    lod_directory directory;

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

typedef struct lod_connection_facts {
    uint64_t number;
    net_endpoint_name address;
    bool is_websocket;
    uint64_t age;      /* nanoseconds */
    size_t input_size; /* of the messages that have yet to be taken */
} lod_connection_facts;

lod_connection_facts lod_connection_describe(const lod_connection *self);
const lod_session *lod_connection_session(const lod_connection *self);

/* Tells the client that an admin has closed its connection, and does so. */
void lod_connection_dismiss(lod_connection *self, const lod_token *admin);

/* How transports reach them. Its `open` takes a lod_connections. */
extern const lod_receiver lod_connection_receiver;

#endif

/* How a byte stream of any kind joins the server. Framing, dispatch, tokens, limits and
 * back-pressure all lie behind this, and so are the same for TCP, TLS, Unix and WebSocket.
 *
 * None of the lod_connection functions calls back into the transport, except where it says so: they
 * note what happened, and the server acts later in the same turn of the loop. */
#ifndef LOD_SERVER_TRANSPORT_H
#define LOD_SERVER_TRANSPORT_H

#include "server/server.h"

typedef struct lod_connection lod_connection;

typedef struct lod_transport {
    /* Returns how many of the bytes it took, without blocking. After taking fewer than all, it
     * calls lod_connection_writable() when it can take more, or lod_connection_lost(). */
    size_t (*write)(void *context, const char *bytes, size_t size);

    /* A connection starts out reading. Bytes already on their way may still be passed in. */
    void (*set_reading)(void *context, bool reading);

    /* The last call, made exactly once unless the connection was lost first; the connection is gone
     * and must not be used. The transport sends what it has taken, waiting a second or so at most,
     * and then closes. */
    void (*close)(void *context);

    bool is_unix; /* the protocol itself on a Unix socket, with no HTTP between */
} lod_transport;

/* `transport` must outlive the connection. NULL if memory ran out or the server is stopping: then
 * just close. Past the limit on connections, the client is told so and closed in the usual way. */
lod_connection *lod_connection_open(lod_server *server, const lod_transport *transport,
                                    void *context);

/* Copies the bytes, which may begin and end anywhere in a message. May call set_reading(). */
void lod_connection_receive(lod_connection *connection, const char *bytes, size_t size);

/* Calls write() before it returns if bytes are waiting, and nothing else. */
void lod_connection_writable(lod_connection *connection);

/* The peer will send no more, but may still read: it is answered, and then closed. */
void lod_connection_ended(lod_connection *connection);

/* The peer is gone. The transport is not called again, and must not use the connection again.
 * Messages that arrived whole still take effect. Allowed inside write(). */
void lod_connection_lost(lod_connection *connection);

#endif

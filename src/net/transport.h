/* How a byte stream of any kind joins the server. Framing, tokens, limits and back-pressure all lie
 * behind this, and so are the same for TCP, TLS, Unix and WebSocket. */
#ifndef LOD_NET_TRANSPORT_H
#define LOD_NET_TRANSPORT_H

#include <stdbool.h>
#include <stddef.h>

typedef struct lod_connection lod_connection;

/* What the server calls. */
typedef struct lod_transport {
    /* Returns how many of the bytes it took, without blocking. After taking fewer than all, it
     * calls writable() when it can take more, or lost(). */
    size_t (*write)(void *context, const char *bytes, size_t size);

    /* A connection starts out reading. Bytes already on their way may still be passed in. */
    void (*set_reading)(void *context, bool reading);

    /* The last call, made exactly once unless the connection was lost first; the connection is gone
     * and must not be used. The transport sends what it has taken, waiting a second or so at most,
     * and then closes. */
    void (*close)(void *context);

    /* The socket, for asking who the peer is. */
    int (*socket)(void *context);

    bool is_websocket;
    bool is_unix; /* the protocol itself on a Unix socket, with no HTTP between */
} lod_transport;

/* What a transport calls. None of these calls back into the transport, except where it says so:
 * they note what happened, and the server acts later. */
typedef struct lod_receiver {
    /* `transport` must outlive the connection. NULL if memory ran out or the server is stopping:
     * then just close. Past the limit on connections, the client is told so and closed in the usual
     * way. */
    lod_connection *(*open)(void *server, const lod_transport *transport, void *context);

    /* How many bytes the next read should take at most. Call it before each. */
    size_t (*read_size)(lod_connection *connection);

    /* Copies the bytes, which may begin and end anywhere in a message. May call set_reading(). */
    void (*receive)(lod_connection *connection, const char *bytes, size_t size);

    void (*writable)(lod_connection *connection);

    /* The peer will send no more, but may still read: it is answered, and then closed. */
    void (*ended)(lod_connection *connection);

    /* The peer is gone. The transport is not called again, and must not use the connection again.
     * Messages that arrived whole still take effect. Allowed inside write(). */
    void (*lost)(lod_connection *connection);
} lod_receiver;

/* A receiver, and the server to give its open(). */
typedef struct lod_service {
    const lod_receiver *receiver;
    void *server;
} lod_service;

#endif

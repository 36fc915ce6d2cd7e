/* The HTTP listeners' sockets, from adoption to the end.
 *
 * One is "passing" while it carries no connection of the server's: before its request, or while it
 * closes. libwebsockets keeps those in lists that it walks for each newcomer, so their number is
 * capped. The oldest makes way, so that idle sockets cannot keep anyone out. */
#ifndef LOD_HTTP_SOCKET_H
#define LOD_HTTP_SOCKET_H

#include "http/state.h"
#include "net/transport.h"

typedef struct lod_socket {
    lod_http *http;
    struct lws *lws;
    lws_dll2_t in_passing;
    lod_connection *connection; /* of a WebSocket, until either side lets go */
    bool is_websocket;
    bool is_on_loopback;
} lod_socket;

/* NULL for what libwebsockets makes for itself, and for a socket whose adoption failed. */
lod_socket *lod_socket_of(struct lws *lws);

/* Gives the socket a connection to carry or, with NULL, makes it a passing one. */
void lod_socket_carry(lod_socket *socket, lod_connection *connection);

/* With LWS_TO_KILL_ASYNC, drops it in a moment. With LWS_TO_KILL_SYNC, which is not for
 * libwebsockets' callbacks, starts to close it properly; that has five seconds. */
void lod_socket_end(lod_socket *socket, int when);

/* When libwebsockets is done with it. */
void lod_socket_free(lod_socket *socket);

#endif

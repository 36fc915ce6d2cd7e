/* A WebSocket as one of the server's transports. A function that gives false wants it closed. */
#ifndef LOD_HTTP_WEBSOCKET_H
#define LOD_HTTP_WEBSOCKET_H

#include "server/transport.h"

struct lws;

/* libwebsockets allocates it, zeroed, and frees it after lod_websocket_closed(). */
typedef struct lod_websocket {
    struct lws *socket;
    lod_connection *connection; /* NULL once either side has let go */
} lod_websocket;

bool lod_websocket_open(lod_websocket *websocket, struct lws *socket);
bool lod_websocket_receive(lod_websocket *websocket, const char *bytes, size_t size);
void lod_websocket_writable(lod_websocket *websocket);

/* Allowed on one that never opened, and on NULL. */
void lod_websocket_closed(lod_websocket *websocket);

#endif

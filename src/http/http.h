/* The server's HTTP face, on libwebsockets: health, metrics, the live map, and the protocol over
 * WebSocket. It listens on nothing itself. Everything here is for the loop's thread. */
#ifndef LOD_HTTP_HTTP_H
#define LOD_HTTP_HTTP_H

#include "http/guard.h"
#include "net/address.h"
#include "rpc/server.h"

typedef struct lod_http lod_http;

/* `server` must outlive it. Set the limit on open files first: libwebsockets sizes its tables by
 * that. Even on failure, `*http` is to be closed and destroyed as usual. */
lod_status lod_http_create(uv_loop_t *loop, lod_server *server, lod_http **http, lod_error *error);

/* Call it before the first socket, and with each reload of the server. It copies both structs, and
 * borrows what they point to until the next call. New rules apply to new requests. */
void lod_http_configure(lod_http *http, const lod_server_settings *settings,
                        const lod_guard *guard);

/* Serves a socket that `listener` accepted, and takes it over, also on failure. TCP speaks TLS if
 * the settings have it; a Unix socket never does. */
void lod_http_adopt(lod_http *http, int socket, const net_endpoint *listener);

/* Once the server has stopped: gives WebSockets a second to end, then leaves the loop. */
void lod_http_close(lod_http *http); /* NULL is allowed */

/* Only once it is closed and the loop has run dry. */
void lod_http_destroy(lod_http *http); /* NULL is allowed */

#endif

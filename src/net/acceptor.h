/* Listens on one socket and hands over each connection that it accepts. */
#ifndef LOD_NET_ACCEPTOR_H
#define LOD_NET_ACCEPTOR_H

#include "net/address.h"

#include <uv.h>

typedef struct lod_acceptor lod_acceptor;

/* Takes over `socket`, which is non-blocking and, for TCP, has keepalive on and Nagle off. */
typedef void lod_accepted_fn(void *context, int socket);

/* Binds and listens. A Unix socket that nobody listens on any more is replaced, and the new one is
 * removed on closing. LOD_UNAVAILABLE names the endpoint and the cause. */
lod_status lod_acceptor_bind(uv_loop_t *loop, const net_endpoint *endpoint,
                             lod_accepted_fn *accepted, void *context, lod_acceptor **acceptor,
                             lod_error *error);

/* The same for a socket that already listens, which it takes over, also on failure. */
lod_status lod_acceptor_open(uv_loop_t *loop, int socket, lod_accepted_fn *accepted, void *context,
                             lod_acceptor **acceptor, lod_error *error);

/* Where a socket is bound. LOD_BAD_REQUEST unless it is a listening TCP or Unix stream socket. */
lod_status lod_listening_endpoint(int socket, net_endpoint *endpoint, lod_error *error);

/* With the port that the system chose, if 0 was asked for. */
const net_endpoint *lod_acceptor_endpoint(const lod_acceptor *acceptor);

/* Stops listening at once. The loop frees it. NULL is allowed. */
void lod_acceptor_close(lod_acceptor *acceptor);

#endif

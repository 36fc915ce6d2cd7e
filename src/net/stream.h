/* The transport for TCP and Unix sockets, with TLS or without. */
#ifndef LOD_NET_STREAM_H
#define LOD_NET_STREAM_H

#include "access/tls.h"
#include "net/transport.h"
#include "sched/sched.h"

/* Takes over an accepted socket, also on failure, and opens a connection for it. TCP speaks TLS
 * unless `tls` is NULL. It frees itself shortly after the connection has closed. */
void lod_stream_open(uv_loop_t *loop, lod_sched *sched, int socket, lod_tls_context *tls,
                     lod_service service);

#endif

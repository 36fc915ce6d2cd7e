/* Finds TCP peers that have died, whichever transport has their sockets.
 *
 * Keepalive covers only idle sockets: with bytes in flight, Linux retries for a quarter of an hour.
 * TCP_USER_TIMEOUT would shorten that, but also drops a live peer that has stopped reading. So each
 * socket's TCP state is polled. A dead peer's socket is reset, and its owner gets the usual error.
 */
#ifndef LOD_NET_LIVENESS_H
#define LOD_NET_LIVENESS_H

#include "base/array.h"

#include <stdint.h>

#include <uv.h>

enum {
    LOD_LIVENESS_TIMEOUT_MS = 120000,
};

typedef struct lod_liveness {
    uv_timer_t timer;
    uint32_t timeout_ms;
    size_t slice; /* the next to be polled */

    /* By descriptor, the socket's SO_COOKIE or 0. It shows when the descriptor has been reused. */
    LOD_ARRAY(uint64_t) cookies;
    size_t socket_count;
} lod_liveness;

/* A peer is dead once it has left packets unanswered and been silent for `timeout_ms`. */
void lod_liveness_init(lod_liveness *liveness, uv_loop_t *loop, uint32_t timeout_ms);

/* Watches a connected TCP socket until its owner closes it, which must be on the loop's thread.
 * False if memory ran out. */
bool lod_liveness_add(lod_liveness *liveness, int socket);

/* `closed` is called with a handle whose data is `context`; then `liveness` may be freed. */
void lod_liveness_close(lod_liveness *liveness, uv_close_cb closed, void *context);

#endif

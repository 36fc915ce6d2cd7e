#include "net/liveness.h"

#include "log/log.h"

#include <netinet/tcp.h>
#include <sys/param.h>

#ifndef TCP_RTO_MAX_MS
#define TCP_RTO_MAX_MS 44 /* from Linux 6.15 */
#endif

enum {
    POLLS_PER_TIMEOUT = 12,
    SLICES = 40, /* a tick polls one, so that it stays short with many sockets */
    KEEPALIVE_PROBES = 6,
};

void lod_liveness_init(lod_liveness *liveness, uv_loop_t *loop, uint32_t timeout_ms)
{
    *liveness = (lod_liveness){.timeout_ms = timeout_ms};
    uv_timer_init(loop, &liveness->timer);
    liveness->timer.data = liveness;
}

static uint64_t cookie_of(int socket)
{
    uint64_t cookie = 0;
    socklen_t size = sizeof cookie;
    return getsockopt(socket, SOL_SOCKET, SO_COOKIE, &cookie, &size) == 0 ? cookie : 0;
}

/* A live peer that does not read is silent too, but it answers each probe of its window. One
 * unanswered packet proves nothing, since it may have been sent just now. */
static bool is_dead(int socket, uint32_t timeout_ms)
{
    struct tcp_info info;
    socklen_t size = sizeof info;
    return getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 &&
           info.tcpi_last_ack_recv >= timeout_ms &&
           (info.tcpi_retransmits > 1 || info.tcpi_probes > 1);
}

/* False once there is no more to watch. */
static bool poll_socket(const lod_liveness *liveness, int socket)
{
    if (cookie_of(socket) != liveness->cookies.at[socket]) {
        return false;
    }
    if (!is_dead(socket, liveness->timeout_ms)) {
        return true;
    }
    lod_log_debug("closing a connection: its peer no longer answers");
    const struct sockaddr nowhere = {.sa_family = AF_UNSPEC}; /* resets it: see connect(2) */
    return connect(socket, &nowhere, sizeof nowhere) != 0;
}

static void on_tick(uv_timer_t *timer)
{
    lod_liveness *liveness = timer->data;
    for (size_t socket = liveness->slice; socket < liveness->cookies.count; socket += SLICES) {
        if (liveness->cookies.at[socket] != 0 && !poll_socket(liveness, (int)socket)) {
            liveness->cookies.at[socket] = 0;
            liveness->socket_count--;
        }
    }
    liveness->slice = (liveness->slice + 1) % SLICES;
    if (liveness->socket_count == 0) {
        uv_timer_stop(timer);
    }
}

static void set_option(int socket, int level, int name, int value)
{
    (void)setsockopt(socket, level, name, &value, sizeof value);
}

/* Has the kernel send a silent peer something to answer, several times within the timeout. */
static void ask_for_probes(int socket, int timeout_ms)
{
    int half_s = MAX(timeout_ms / 2000, 1);
    set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, half_s);
    set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, MAX(half_s / KEEPALIVE_PROBES, 1));
    set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
    /* Without this, probes of a full window slow down to one in two minutes. */
    set_option(socket, IPPROTO_TCP, TCP_RTO_MAX_MS, MAX(timeout_ms / 4, 1000));
}

bool lod_liveness_add(lod_liveness *liveness, int socket)
{
    while (liveness->cookies.count <= (size_t)socket) {
        if (!lod_array_push(&liveness->cookies, 0)) {
            return false;
        }
    }
    ask_for_probes(socket, (int)liveness->timeout_ms);
    uint64_t *cookie = &liveness->cookies.at[socket];
    liveness->socket_count -= *cookie != 0;
    *cookie = cookie_of(socket);
    liveness->socket_count += *cookie != 0;
    if (!uv_is_active((uv_handle_t *)&liveness->timer)) {
        uint64_t tick_ms = MAX(liveness->timeout_ms / POLLS_PER_TIMEOUT / SLICES, 1);
        uv_timer_start(&liveness->timer, on_tick, tick_ms, tick_ms);
    }
    return true;
}

void lod_liveness_close(lod_liveness *liveness, uv_close_cb closed, void *context)
{
    lod_array_free(&liveness->cookies);
    liveness->timer.data = context;
    uv_close((uv_handle_t *)&liveness->timer, closed);
}

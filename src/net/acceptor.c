#include "net/acceptor.h"

#include "log/log.h"
#include "net/liveness.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    ACCEPTS_PER_TURN = 8, /* few, since each may bring a TLS handshake to the next */
    RETRY_MS = 100,
    WARNING_MS = 60000,
};

struct lod_acceptor {
    uv_poll_t poll;
    uv_timer_t retry;
    lod_liveness liveness;
    int socket;
    net_endpoint endpoint;
    bool owns_path;
    lod_accepted_fn *accepted;
    void *context;
    uint64_t quiet_until_ms;
    unsigned open_handles;
};

static void set_option(int socket, int level, int name, int value)
{
    (void)setsockopt(socket, level, name, &value, sizeof value);
}

/* False if memory ran out. */
static bool prepare_tcp(lod_acceptor *acceptor, int socket)
{
    set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
    return lod_liveness_add(&acceptor->liveness, socket);
}

static void on_readable(uv_poll_t *poll, int status, int events);

static void on_retry(uv_timer_t *timer)
{
    lod_acceptor *acceptor = timer->data;
    uv_poll_start(&acceptor->poll, UV_READABLE, on_readable);
}

/* Without descriptors or memory the socket stays readable, and polling it would spin. Newcomers
 * wait in the system's queue meanwhile. */
static void back_off(lod_acceptor *acceptor, const char *cause)
{
    uint64_t now = uv_now(acceptor->poll.loop);
    if (now >= acceptor->quiet_until_ms) {
        acceptor->quiet_until_ms = now + WARNING_MS;
        lod_log_warning("cannot accept connections on %s for now: %s",
                        net_endpoint_format(&acceptor->endpoint).text, cause);
    }
    uv_poll_stop(&acceptor->poll);
    uv_timer_start(&acceptor->retry, on_retry, RETRY_MS, 0);
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)events;
    lod_acceptor *acceptor = poll->data;
    if (status != 0) {
        back_off(acceptor, uv_strerror(status));
        return;
    }
    for (int count = 0; count < ACCEPTS_PER_TURN; count++) {
        int socket = accept4(acceptor->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket < 0) {
            if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
                back_off(acceptor, strerror(errno));
            }
            return;
        }
        if (acceptor->endpoint.address.ss_family == AF_UNIX || prepare_tcp(acceptor, socket)) {
            acceptor->accepted(acceptor->context, socket);
        } else {
            close(socket);
        }
    }
}

static int option_of(int socket, int name)
{
    int value = -1;
    socklen_t size = sizeof value;
    return getsockopt(socket, SOL_SOCKET, name, &value, &size) == 0 ? value : -1;
}

lod_status lod_listening_endpoint(int socket, net_endpoint *endpoint, lod_error *error)
{
    *endpoint = (net_endpoint){.size = sizeof endpoint->address};
    if (getsockname(socket, (struct sockaddr *)&endpoint->address, &endpoint->size) != 0) {
        return lod_fail(error, LOD_BAD_REQUEST, "descriptor %d: %s", socket, strerror(errno));
    }
    sa_family_t family = endpoint->address.ss_family;
    if ((family != AF_INET && family != AF_INET6 && family != AF_UNIX) ||
        option_of(socket, SO_TYPE) != SOCK_STREAM || option_of(socket, SO_ACCEPTCONN) != 1) {
        return lod_fail(error, LOD_BAD_REQUEST,
                        "descriptor %d is not a listening TCP or Unix stream socket", socket);
    }
    return LOD_OK;
}

static lod_status watch(lod_acceptor *acceptor, uv_loop_t *loop, lod_error *error)
{
    if (lod_listening_endpoint(acceptor->socket, &acceptor->endpoint, error) != LOD_OK) {
        return error->status;
    }
    int failure = uv_poll_init(loop, &acceptor->poll, acceptor->socket);
    if (failure != 0) {
        return lod_fail(error, LOD_UNAVAILABLE, "cannot watch %s: %s",
                        net_endpoint_format(&acceptor->endpoint).text, uv_strerror(failure));
    }
    uv_timer_init(loop, &acceptor->retry);
    acceptor->poll.data = acceptor->retry.data = acceptor;
    lod_liveness_init(&acceptor->liveness, loop, LOD_LIVENESS_TIMEOUT_MS);
    acceptor->open_handles = 3;
    uv_poll_start(&acceptor->poll, UV_READABLE, on_readable);
    return LOD_OK;
}

lod_status lod_acceptor_open(uv_loop_t *loop, int socket, lod_accepted_fn *accepted, void *context,
                             lod_acceptor **acceptor, lod_error *error)
{
    lod_acceptor *made = malloc(sizeof *made);
    if (made == NULL) {
        close(socket);
        lod_fail_memory(error);
        return LOD_UNAVAILABLE;
    }
    *made = (lod_acceptor){.socket = socket, .accepted = accepted, .context = context};
    lod_status status = watch(made, loop, error);
    if (status != LOD_OK) {
        close(socket);
        free(made);
        return status;
    }
    *acceptor = made;
    return LOD_OK;
}

static const char *path_of(const net_endpoint *endpoint)
{
    return ((const struct sockaddr_un *)&endpoint->address)->sun_path;
}

/* A daemon that was killed leaves its socket behind. Nothing else is ever removed. */
static void remove_if_abandoned(const net_endpoint *endpoint)
{
    struct stat file;
    if (lstat(path_of(endpoint), &file) != 0 || !S_ISSOCK(file.st_mode)) {
        return;
    }
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (probe < 0) {
        return;
    }
    if (connect(probe, (const struct sockaddr *)&endpoint->address, endpoint->size) != 0 &&
        errno == ECONNREFUSED) {
        unlink(path_of(endpoint));
    }
    close(probe);
}

/* A listening socket, or -1 with errno set. */
static int listen_on(const net_endpoint *endpoint)
{
    int family = endpoint->address.ss_family;
    int made = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (made < 0) {
        return -1;
    }
    if (family == AF_UNIX) {
        remove_if_abandoned(endpoint);
    } else {
        set_option(made, SOL_SOCKET, SO_REUSEADDR, 1);
    }
    if (family == AF_INET6) {
        set_option(made, IPPROTO_IPV6, IPV6_V6ONLY, 1); /* so that 0.0.0.0 can be named beside it */
    }
    if (bind(made, (const struct sockaddr *)&endpoint->address, endpoint->size) != 0 ||
        listen(made, SOMAXCONN) != 0) {
        int cause = errno;
        close(made);
        errno = cause;
        return -1;
    }
    return made;
}

lod_status lod_acceptor_bind(uv_loop_t *loop, const net_endpoint *endpoint,
                             lod_accepted_fn *accepted, void *context, lod_acceptor **acceptor,
                             lod_error *error)
{
    int socket = listen_on(endpoint);
    if (socket < 0) {
        const char *cause = strerror(errno);
        return lod_fail(error, LOD_UNAVAILABLE, "cannot listen on %s: %s",
                        net_endpoint_format(endpoint).text, cause);
    }
    lod_status status = lod_acceptor_open(loop, socket, accepted, context, acceptor, error);
    if (status == LOD_OK) {
        (*acceptor)->owns_path = endpoint->address.ss_family == AF_UNIX;
    }
    return status;
}

const net_endpoint *lod_acceptor_endpoint(const lod_acceptor *acceptor)
{
    return &acceptor->endpoint;
}

static void on_closed(uv_handle_t *handle)
{
    lod_acceptor *acceptor = handle->data;
    if (--acceptor->open_handles == 0) {
        free(acceptor);
    }
}

void lod_acceptor_close(lod_acceptor *acceptor)
{
    if (acceptor == NULL) {
        return;
    }
    if (acceptor->owns_path) {
        unlink(path_of(&acceptor->endpoint));
    }
    uv_close((uv_handle_t *)&acceptor->poll, on_closed);
    uv_close((uv_handle_t *)&acceptor->retry, on_closed);
    lod_liveness_close(&acceptor->liveness, on_closed, acceptor);
    close(acceptor->socket);
}

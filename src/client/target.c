/* Connecting to a daemon. */
#include "client/link.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum {
    DEFAULT_TIMEOUT_MS = 60000,
};

int client_timeout_ms(const lod_client_config *config)
{
    return config->timeout_ms == 0 ? DEFAULT_TIMEOUT_MS : config->timeout_ms;
}

lod_status client_target_init(client_target *target, const lod_client_config *config,
                              lod_error *error)
{
    *target = (client_target){
        .name = config->address == NULL ? LOD_DEFAULT_ADDRESS : config->address,
        .timeout_ms = client_timeout_ms(config),
    };
    if (net_address_parse(target->name, &target->address, error) != LOD_OK) {
        return error->status;
    }
    bool is_secure = target->address.scheme == NET_TLS;
    target->must_be_local = config->token != NULL && !is_secure && !config->insecure;
    if (is_secure) {
        return lod_tls_client_context(config->ca_file, !config->insecure, &target->tls, error);
    }
    if (config->ca_file != NULL) {
        return lod_fail(error, LOD_BAD_REQUEST, "a CA file is for an address that begins tls://");
    }
    return LOD_OK;
}

void client_target_close(client_target *target)
{
    lod_tls_context_destroy(target->tls);
    target->tls = NULL;
}

int client_wait(int socket, short events, int timeout_ms)
{
    struct pollfd wanted = {.fd = socket, .events = events};
    return poll(&wanted, 1, timeout_ms) < 0 ? -1 : wanted.revents;
}

/* Like the next, it returns 0 or an errno value. */
static int await_connection(int socket, int timeout_ms)
{
    int events = 0;
    do {
        events = client_wait(socket, POLLOUT, timeout_ms);
    } while (events < 0 && errno == EINTR);
    int failure = ETIMEDOUT;
    socklen_t size = sizeof failure;
    if (events < 0 ||
        (events > 0 && getsockopt(socket, SOL_SOCKET, SO_ERROR, &failure, &size) != 0)) {
        return errno;
    }
    return failure;
}

static int connect_to(const net_endpoint *endpoint, int timeout_ms, int *out)
{
    const struct sockaddr *address = (const struct sockaddr *)&endpoint->address;
    int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        return errno;
    }
    int failure = connect(fd, address, endpoint->size) == 0 ? 0 : errno;
    if (failure == EINPROGRESS) {
        failure = await_connection(fd, timeout_ms);
    }
    if (failure != 0) {
        close(fd);
        return failure;
    }
    if (address->sa_family != AF_UNIX) {
        /* A quiet link is probed after a minute, so that a watcher learns of a dead daemon. */
        (void)setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        (void)setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
        (void)setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){60}, sizeof(int));
        (void)setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &(int){10}, sizeof(int));
    }
    *out = fd;
    return 0;
}

static lod_status fail_connect(const client_target *target, const char *cause, lod_error *error)
{
    return lod_fail(error, LOD_UNAVAILABLE, "cannot connect to %s: %s",
                    lod_quote(lod_text_of(target->name)).text, cause);
}

static lod_status resolve(const client_target *target, net_endpoints *all, lod_error *error)
{
    if (net_address_resolve(&target->address, all, error) != LOD_OK) {
        return fail_connect(target, lod_error_message(error).text, error);
    }
    for (size_t at = 0; target->must_be_local && at < all->count; at++) {
        if (!net_endpoint_is_local(&all->at[at])) {
            return lod_fail(error, LOD_BAD_REQUEST,
                            "a token is not sent in clear beyond loopback: reach %s with TLS",
                            lod_quote(lod_text_of(target->name)).text);
        }
    }
    return LOD_OK;
}

lod_status client_target_check(const client_target *target, lod_error *error)
{
    net_endpoints all;
    return resolve(target, &all, error);
}

lod_status client_target_connect(const client_target *target, int *socket, lod_error *error)
{
    net_endpoints all;
    if (resolve(target, &all, error) != LOD_OK) {
        return error->status;
    }
    int failure = EHOSTUNREACH;
    for (size_t at = 0; at < all.count && failure != 0; at++) {
        failure = connect_to(&all.at[at], target->timeout_ms, socket);
    }
    char words[128];
    return failure == 0 ? LOD_OK
                        : fail_connect(target, strerror_r(failure, words, sizeof words), error);
}

/* Addresses, and connecting to them. */
#include "client/link.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    DEFAULT_TIMEOUT_MS = 60000,
};

static const char *after_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static bool split_host_and_port(client_target *target, const char *text)
{
    const char *colon = strrchr(text, ':');
    if (colon == NULL) {
        return false;
    }
    const char *port = colon + 1;
    size_t digits = strspn(port, "0123456789");
    if (digits == 0 || digits >= sizeof target->port || port[digits] != '\0' ||
        strtol(port, NULL, 10) > UINT16_MAX) {
        return false;
    }
    lod_text host = {text, (size_t)(colon - text)};
    if (host.size > 2 && text[0] == '[' && colon[-1] == ']') {
        host = (lod_text){text + 1, host.size - 2};
    } else if (strcspn(text, ":/") < host.size) {
        return false;
    }
    (void)snprintf(target->host, sizeof target->host, "%.*s", (int)host.size, host.data);
    (void)snprintf(target->port, sizeof target->port, "%.*s", (int)digits, port);
    return host.size > 0 && host.size < sizeof target->host;
}

int client_timeout_ms(const lod_client_config *config)
{
    return config->timeout_ms == 0 ? DEFAULT_TIMEOUT_MS : config->timeout_ms;
}

lod_status client_target_init(client_target *target, const lod_client_config *config,
                              lod_error *error)
{
    const char *address = config->address == NULL ? LOD_DEFAULT_ADDRESS : config->address;
    const char *secure = after_prefix(address, "tls://");
    *target = (client_target){
        .address = address,
        .path = after_prefix(address, "unix:"),
        .must_be_local = config->token != NULL && secure == NULL && !config->insecure,
        .timeout_ms = client_timeout_ms(config),
    };
    if (target->path != NULL ? target->path[0] == '\0'
                             : !split_host_and_port(target, secure == NULL ? address : secure)) {
        return lod_fail(
            error, LOD_BAD_REQUEST,
            "\"%s\" is not an address: expected HOST:PORT, unix:PATH or tls://HOST:PORT",
            lod_quote(lod_text_of(address)).text);
    }
    if (secure != NULL) {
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

static int connect_to(const struct sockaddr *address, socklen_t size, int timeout_ms, int *out)
{
    int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        return errno;
    }
    int failure = connect(fd, address, size) == 0 ? 0 : errno;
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

static bool is_loopback(const struct addrinfo *found)
{
    if (found->ai_family == AF_INET) {
        const struct sockaddr_in *address = (const void *)found->ai_addr;
        return ntohl(address->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    }
    const struct sockaddr_in6 *address = (const void *)found->ai_addr;
    return IN6_IS_ADDR_LOOPBACK(&address->sin6_addr);
}

static lod_status fail_connect(const client_target *target, const char *cause, lod_error *error)
{
    return lod_fail(error, LOD_UNAVAILABLE, "cannot connect to %s: %s",
                    lod_quote(lod_text_of(target->address)).text, cause);
}

static lod_status check_failure(const client_target *target, int failure, lod_error *error)
{
    char words[128];
    return failure == 0 ? LOD_OK
                        : fail_connect(target, strerror_r(failure, words, sizeof words), error);
}

static lod_status connect_unix(const client_target *target, int *socket, lod_error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t size = strlen(target->path) + 1;
    if (size > sizeof address.sun_path) {
        return check_failure(target, ENAMETOOLONG, error);
    }
    memcpy(address.sun_path, target->path, size);
    int failure = connect_to((const void *)&address, sizeof address, target->timeout_ms, socket);
    return check_failure(target, failure, error);
}

/* The caller frees `*all`, after success. */
static lod_status resolve(const client_target *target, struct addrinfo **all, lod_error *error)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int failure = getaddrinfo(target->host, target->port, &hints, all);
    if (failure != 0) {
        return fail_connect(target, gai_strerror(failure), error);
    }
    for (const struct addrinfo *at = *all; target->must_be_local && at != NULL; at = at->ai_next) {
        if (!is_loopback(at)) {
            freeaddrinfo(*all);
            *all = NULL;
            return lod_fail(error, LOD_BAD_REQUEST,
                            "a token is not sent in clear beyond loopback: reach %s with TLS",
                            lod_quote(lod_text_of(target->address)).text);
        }
    }
    return LOD_OK;
}

lod_status client_target_check(const client_target *target, lod_error *error)
{
    struct addrinfo *all = NULL;
    lod_status status = target->path != NULL ? LOD_OK : resolve(target, &all, error);
    if (all != NULL) {
        freeaddrinfo(all);
    }
    return status;
}

lod_status client_target_connect(const client_target *target, int *socket, lod_error *error)
{
    if (target->path != NULL) {
        return connect_unix(target, socket, error);
    }
    struct addrinfo *all = NULL;
    if (resolve(target, &all, error) != LOD_OK) {
        return error->status;
    }
    int failure = EHOSTUNREACH;
    for (const struct addrinfo *at = all; at != NULL && failure != 0; at = at->ai_next) {
        failure = connect_to(at->ai_addr, at->ai_addrlen, target->timeout_ms, socket);
    }
    freeaddrinfo(all);
    return check_failure(target, failure, error);
}

/* Linux and macOS. */
#include "client/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

int client_start_sockets(void)
{
    return 0;
}

static int set_option(int socket, int level, int name, int value)
{
    return setsockopt(socket, level, name, &value, sizeof value);
}

#ifdef __APPLE__

enum {
    SEND_FLAGS = 0,
    PROBE_AFTER = TCP_KEEPALIVE,
};

static int open_socket(int family)
{
    int fd = socket(family, SOCK_STREAM, 0);
    if (fd >= 0 && (fcntl(fd, F_SETFD, FD_CLOEXEC) != 0 || fcntl(fd, F_SETFL, O_NONBLOCK) != 0 ||
                    set_option(fd, SOL_SOCKET, SO_NOSIGPIPE, 1) != 0)) {
        int failure = errno;
        close(fd);
        errno = failure;
        return -1;
    }
    return fd;
}

#else

enum {
    SEND_FLAGS = MSG_NOSIGNAL,
    PROBE_AFTER = TCP_KEEPIDLE,
};

static int open_socket(int family)
{
    return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

#endif

int client_wait(int socket, short events, int timeout_ms)
{
    /* On macOS, -1 is the only timeout that means for ever. */
    struct pollfd wanted = {.fd = socket, .events = events};
    return poll(&wanted, 1, timeout_ms < 0 ? -1 : timeout_ms) < 0 ? -1 : wanted.revents;
}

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

int client_connect(const net_endpoint *endpoint, int timeout_ms, int *socket)
{
    const struct sockaddr *address = (const struct sockaddr *)&endpoint->address;
    int fd = open_socket(address->sa_family);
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
        (void)set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
        (void)set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
        (void)set_option(fd, IPPROTO_TCP, PROBE_AFTER, CLIENT_PROBE_AFTER_S);
        (void)set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, CLIENT_PROBE_EVERY_S);
    }
    *socket = fd;
    return 0;
}

void client_disconnect(int socket)
{
    close(socket);
}

static int outcome(ssize_t result, size_t *size)
{
    *size = result > 0 ? (size_t)result : 0;
    return result >= 0 || errno == EAGAIN || errno == EINTR ? 0 : errno;
}

int client_send(int socket, lod_text bytes, size_t *size)
{
    return outcome(send(socket, bytes.data, bytes.size, SEND_FLAGS), size);
}

int client_receive(int socket, char *room, size_t capacity, size_t *size, bool *has_ended)
{
    ssize_t result = recv(socket, room, capacity, 0);
    *has_ended = result == 0;
    return outcome(result, size);
}

client_words client_failure_words(int failure)
{
    client_words words = {""};
#ifdef __GLIBC__
    char room[sizeof words.text];
    (void)snprintf(words.text, sizeof words.text, "%s", strerror_r(failure, room, sizeof room));
#else
    (void)strerror_r(failure, words.text, sizeof words.text);
#endif
    return words;
}

bool client_random(uint64_t *number)
{
    return getentropy(number, sizeof *number) == 0;
}

uint64_t client_now_ms(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

bool client_sleep(int ms)
{
    return poll(NULL, 0, ms) == 0;
}

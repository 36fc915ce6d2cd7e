/* Windows 10 2004 and later: before it, WSAPoll() did not report a refused connection. A SOCKET has
 * 32 significant bits, so an int holds it. */
#include "client/system.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include <bcrypt.h>
#include <mstcpip.h>

/* Never undone, since the program may have other clients. */
int client_start_sockets(void)
{
    WSADATA ignored;
    return WSAStartup(MAKEWORD(2, 2), &ignored);
}

int client_wait(int socket, short events, int timeout_ms)
{
    WSAPOLLFD wanted = {.fd = (SOCKET)socket, .events = events};
    /* No signal ends this wait. After any error, the next read says what is wrong. */
    return WSAPoll(&wanted, 1, timeout_ms) < 0 ? POLLERR : wanted.revents;
}

static int start_connection(SOCKET handle, const net_endpoint *endpoint)
{
    bool is_made =
        ioctlsocket(handle, (long)FIONBIO, &(u_long){1}) == 0 &&
        connect(handle, (const struct sockaddr *)&endpoint->address, endpoint->size) == 0;
    return is_made ? 0 : WSAGetLastError();
}

static int await_connection(SOCKET handle, int timeout_ms)
{
    int failure = WSAETIMEDOUT;
    int size = sizeof failure;
    if (client_wait((int)handle, POLLOUT, timeout_ms) > 0 &&
        getsockopt(handle, SOL_SOCKET, SO_ERROR, (char *)&failure, &size) != 0) {
        return WSAGetLastError();
    }
    return failure;
}

int client_connect(const net_endpoint *endpoint, int timeout_ms, int *socket)
{
    SOCKET handle = WSASocketW(endpoint->address.ss_family, SOCK_STREAM, 0, NULL, 0,
                               WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    if (handle == INVALID_SOCKET) {
        return WSAGetLastError();
    }
    int failure = start_connection(handle, endpoint);
    if (failure == WSAEWOULDBLOCK) {
        failure = await_connection(handle, timeout_ms);
    }
    if (failure != 0) {
        closesocket(handle);
        return failure;
    }
    if (endpoint->address.ss_family != AF_UNIX) {
        struct tcp_keepalive probes = {1, CLIENT_PROBE_AFTER_S * 1000, CLIENT_PROBE_EVERY_S * 1000};
        (void)setsockopt(handle, IPPROTO_TCP, TCP_NODELAY, (const char *)&(int){1}, sizeof(int));
        (void)WSAIoctl(handle, SIO_KEEPALIVE_VALS, &probes, sizeof probes, NULL, 0, &(DWORD){0},
                       NULL, NULL);
    }
    *socket = (int)handle;
    return 0;
}

void client_disconnect(int socket)
{
    closesocket((SOCKET)socket);
}

static int outcome(int result, size_t *size)
{
    *size = result > 0 ? (size_t)result : 0;
    int failure = result >= 0 ? 0 : WSAGetLastError();
    return failure == WSAEWOULDBLOCK ? 0 : failure;
}

static int at_most_int(size_t size)
{
    return size < INT_MAX ? (int)size : INT_MAX;
}

int client_send(int socket, lod_text bytes, size_t *size)
{
    return outcome(send((SOCKET)socket, bytes.data, at_most_int(bytes.size), 0), size);
}

int client_receive(int socket, char *room, size_t capacity, size_t *size, bool *has_ended)
{
    int result = recv((SOCKET)socket, room, at_most_int(capacity), 0);
    *has_ended = result == 0;
    return outcome(result, size);
}

/* Our messages are UTF-8, whatever the system's language and code page. */
client_words client_failure_words(int failure)
{
    client_words words = {""};
    wchar_t wide[sizeof words.text];
    DWORD size = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL,
                                (DWORD)failure, 0, wide, ARRAYSIZE(wide), NULL);
    while (size > 0 && wcschr(L". \r\n", wide[size - 1]) != NULL) {
        size--;
    }
    if (WideCharToMultiByte(CP_UTF8, 0, wide, (int)size, words.text, sizeof words.text - 1, NULL,
                            NULL) == 0) {
        (void)snprintf(words.text, sizeof words.text, "Windows error %d", failure);
    }
    return words;
}

bool client_random(uint64_t *number)
{
    return BCRYPT_SUCCESS(
        BCryptGenRandom(NULL, (UCHAR *)number, sizeof *number, BCRYPT_USE_SYSTEM_PREFERRED_RNG));
}

uint64_t client_now_ms(void)
{
    return GetTickCount64();
}

bool client_sleep(int ms)
{
    Sleep((DWORD)ms);
    return true;
}

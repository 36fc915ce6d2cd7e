/* What the client asks of the operating system: system_posix.c, or system_windows.c. A `failure` is
 * 0, or the system's own number for an error. */
#ifndef LOD_CLIENT_SYSTEM_H
#define LOD_CLIENT_SYSTEM_H

#include "net/address.h"

/* Call it before any socket call or look-up. Gives a failure. */
int client_start_sockets(void);

/* Gives a failure, or a connected socket that does not block, is not inherited and raises no
 * signal. */
int client_connect(const net_endpoint *endpoint, int timeout_ms, int *socket);
void client_disconnect(int socket);

/* Waits for poll() events, and gives those that came: 0 after the timeout, or -1 on a signal. */
int client_wait(int socket, short events, int timeout_ms);

/* Each gives a failure. Having to wait is none, and `*size` is then 0. */
int client_send(int socket, lod_text bytes, size_t *size);
int client_receive(int socket, char *room, size_t capacity, size_t *size, bool *has_ended);

typedef struct client_words {
    char text[256];
} client_words;
client_words client_failure_words(int failure);

/* False if the system gave none. */
bool client_random(uint64_t *number);

/* Since some fixed time. */
uint64_t client_now_ms(void);

/* False if a signal ended it early. */
bool client_sleep(int ms);

/* A quiet link is probed, so that a watcher learns of a dead daemon. */
enum {
    CLIENT_PROBE_AFTER_S = 60,
    CLIENT_PROBE_EVERY_S = 10,
};

#endif

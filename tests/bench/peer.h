/* Connections that send prepared requests, thousands from one thread, and do little with what comes
 * back. A refusal or a hang-up is noted, and is no failure; a `bad_request` ends the program. */
#ifndef LOD_BENCH_PEER_H
#define LOD_BENCH_PEER_H

#include "client/inbox.h"
#include "process.h"
#include "wire/request.h"

/* All zero is ready to take requests, and to connect. */
typedef struct peer {
    int socket;
    wire_buffer unsent;
    size_t sent;
    size_t unanswered;
    client_inbox inbox;

    bool has_view; /* it holds at most one */
    uint32_t view;
    char resume[TEXT_SIZE];
    size_t notifications; /* `changes` and `edited` */
    size_t refusals;
    lod_status refusal; /* the last */
    bool was_closed;    /* its view */
    bool was_disconnected;

    /* Only a peer that is given `shown` decodes its notifications. */
    uint8_t *shown; /* by root_number(): the item plus 1, or 0 if the root is not reported */
    size_t shown_size;
    uint64_t revision; /* of the last notification, or of the last response that had one */
    size_t resets;

    double unread_for; /* a local peer: how long its last bytes lay in its socket */
} peer;

/* A remote peer has a network's packet size and window. Loopback's would let the kernel hold
 * megabytes for each, which the daemon would then never have to. */
typedef enum peer_link {
    PEER_PLAIN,
    PEER_LOCAL, /* and it notes `unread_for` */
    PEER_REMOTE,
} peer_link;

void peer_connect(peer *self, const server *to, peer_link link);
void peer_hang_up(peer *self);

/* Packs a request, to be sent by the next of the two calls below. */
void peer_ask(peer *self, wire_request request);

/* Sends and reads until every request is answered. Slowly is at most 64 KiB in each 20 ms. */
void peers_finish(peer *peers, size_t count);
void peers_finish_slowly(peer *peers, size_t count);

/* The number that a root's path ends in. */
size_t root_number(lod_text path);

#endif

/* A byte stream to a daemon, over TCP, a Unix socket or TLS. Opening blocks; nothing else does. */
#ifndef LOD_CLIENT_LINK_H
#define LOD_CLIENT_LINK_H

#include "access/tls.h"
#include "client/system.h"
#include "wire/pack.h"

#include <lod/client.h>

/* Where links lead, and how. One serves any number of them. */
typedef struct client_target {
    const char *name; /* the address as it was written; borrowed from the config */
    net_address address;
    lod_tls_context *tls;
    bool must_be_local; /* a token would otherwise cross a network in clear */
    int timeout_ms;     /* negative for none */
} client_target;

/* With the default filled in; negative for none. */
int client_timeout_ms(const lod_client_config *config);

lod_status client_target_init(client_target *target, const lod_client_config *config,
                              lod_error *error);
void client_target_close(client_target *target);

/* Fails as connecting would before it reached the network, for one who connects another way. */
lod_status client_target_check(const client_target *target, lod_error *error);

/* A connected, non-blocking socket. */
lod_status client_target_connect(const client_target *target, int *socket, lod_error *error);

typedef struct client_link {
    int socket;
    lod_tls *tls;
} client_link;

/* A link that failed to open needs no closing. */
lod_status client_link_open(client_link *link, const client_target *target, lod_error *error);
void client_link_close(client_link *link);

/* Takes what it can from the front of `*bytes`, which may be nothing. */
lod_status client_link_send(client_link *link, lod_text *bytes, lod_error *error);

/* True while bytes that were taken wait for the socket. Sending, even nothing, moves them on. */
bool client_link_is_sending(const client_link *link);

/* Appends what one read of the socket brings, which may be nothing. LOD_UNAVAILABLE at the end of
 * the stream. */
lod_status client_link_receive(client_link *link, wire_buffer *input, lod_error *error);

#endif

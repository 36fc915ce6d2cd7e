/* The daemons that a client may use: which to try next, and when. */
#ifndef LOD_CLIENT_ROUTE_H
#define LOD_CLIENT_ROUTE_H

#include "client/link.h"

typedef struct client_route {
    LOD_ARRAY(client_target) targets; /* in an order of this client's own */
    size_t turn;                      /* the position of the one in use */
    char *names;                      /* which the targets borrow */
    char *token;                      /* NULL if there is none */
    int timeout_ms, retry_ms;
} client_route;

/* Close it even after an error. */
lod_status client_route_init(client_route *route, const lod_client_config *config,
                             lod_error *error);
void client_route_close(client_route *route);

const client_target *client_route_next(client_route *route);

/* The tries of one call. Each round has every address once, and a pause follows it. */
typedef struct client_attempts {
    uint64_t deadline_ms;
    size_t failures, round;
    int longest_pause_ms;
} client_attempts;

client_attempts client_attempts_begin(const client_route *route, int time_ms);

/* Counts so many addresses as tried, and pauses if that ends a round. False if there is to be no
 * other try: the time has run out, or a signal has come. */
bool client_attempts_go_on(client_attempts *attempts, size_t failures);

#endif

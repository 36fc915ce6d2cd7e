/* The scheduler. Once in each turn of the loop, after all sockets have been read, it gives every
 * connection with work a slice of time, runs the batch, and then writes once to each.
 *
 * Work cannot be interrupted, so a connection may overrun its slice. It then rests for as long as
 * it ran, unless nobody else has use for the time. */
#ifndef LOD_SERVER_TURN_H
#define LOD_SERVER_TURN_H

#include "base/list.h"
#include "server/transport.h"

/* Times are in nanoseconds. */
typedef struct lod_turns {
    uv_prepare_t prepare;
    uv_check_t check;
    uv_idle_t idle; /* keeps the loop from sleeping while there is work */

    lod_list ready;  /* connections for the next turn */
    lod_list active; /* for this one */
    lod_list dirty;  /* outboxes to flush */
    uint64_t slice;

    uint64_t clock; /* runs only while the time is there for light work to use */
    uint64_t last_end;
    uint64_t light_end;     /* of the last turn that did light work */
    uintptr_t light_sender; /* whose that was; only ever compared */

    uint64_t longest[2]; /* turn, in this period and the one before */
    uint64_t period;
} lod_turns;

void lod_turn_init(lod_server *server);

/* Has the connection served in this turn or the next. */
void lod_turn_wake(lod_connection *connection);

/* Accounts for work outside a turn that began at `start`. `connection` pays, unless it is NULL. */
void lod_turn_charge(lod_server *server, lod_connection *connection, uint64_t start);

/* True if the connection may start on more work in this turn. */
bool lod_turn_has_time(const lod_connection *connection);

/* The longest that the loop has been kept from its sockets in the last 10 to 20 seconds. */
uint64_t lod_turn_lag(const lod_server *server);

#endif

/* One client, whatever carries its bytes. transport.h has the side that faces the socket. */
#ifndef LOD_SERVER_CONNECTION_H
#define LOD_SERVER_CONNECTION_H

#include "server/quota.h"
#include "server/reply.h"
#include "session/outbox.h"
#include "wire/frame.h"

typedef struct lod_entry lod_entry;
typedef struct lod_subscription lod_subscription;

typedef struct lod_numbered {
    uint32_t number;
    lod_subscription *subscription;
} lod_numbered;

/* A change of a scene that has been checked, and waits for the disk. */
typedef struct lod_commit {
    lod_caller caller;
    lod_entry *entry; /* NULL if there is none */
    lod_entry *from;
    lod_plan *plan;
    wire_keep keep;
    uint64_t revision;
} lod_commit;

/* What every camera touches comes first. */
struct lod_connection {
    lod_server *server;
    const lod_transport *transport; /* NULL once lost */
    void *context;
    lod_account *account; /* NULL until `hello`, where there are tokens */

    bool is_reading;
    bool is_unix;
    bool is_blocked;       /* the transport takes no more for now */
    bool waits_for_output; /* no message is taken until more has been sent */
    bool has_ended;        /* no more bytes will come */
    bool is_closing;       /* no more messages will be taken */
    bool is_overdue;       /* closing, and out of time to send the rest */

    /* Its share of the loop, in nanoseconds. */
    lod_link in_turn;
    uint64_t spent;       /* in this turn */
    uint64_t planned;     /* by its jobs in the batch */
    uint64_t rests_until; /* on the turns' clock */
    size_t job_count;

    /* The inbox holds still during a turn, so that jobs can borrow from it. */
    lod_queue inbox;
    size_t handled;      /* bytes of it, in this turn */
    size_t partial;      /* bytes after those that are known to be no whole message */
    size_t message_size; /* of the next message, once it has been found */

    LOD_ARRAY(lod_numbered) subscriptions; /* by ascending number */
    lod_list due_views;                    /* to step for edits, at its expense */
    size_t view_memory;                    /* of the views that it steers */
    size_t counted_views, counted_buffers; /* bytes, as the quota last knew them */

    lod_outbox outbox;
    wire_scanner scanner;

    lod_commit commit;
    lod_entry *awaited; /* a scene that its next message needs, and that is being edited */
    lod_link in_waiters;

    bool has_failed_step;   /* for edits, since the ping under way came */
    uint64_t ping_epoch;    /* of the ping under way, or 0 */
    uint64_t settled_epoch; /* its views have stepped for all edits up to this */
    uint32_t last_number;
    lod_list follows;
    lod_list scenes; /* that live as long as it does */

    lod_link in_server, in_deadlines, in_swollen;
    uint64_t deadline_ms, trim_ms;
};

static inline lod_text lod_connection_unread(const lod_connection *connection)
{
    lod_text bytes = lod_queue_bytes(&connection->inbox);
    return (lod_text){bytes.data + connection->handled, bytes.size - connection->handled};
}

/* True if a whole message may be waiting. */
static inline bool lod_connection_has_input(const lod_connection *connection)
{
    return !connection->is_closing && lod_connection_unread(connection).size > connection->partial;
}

/* Goes back to a message that was handled in this turn, at `offset`, to take it again. */
void lod_connection_rewind(lod_connection *connection, size_t offset);

/* Lets it in, with the rights of `token`, which is NULL where there are none. */
lod_status lod_connection_admit(lod_connection *connection, const lod_token *token,
                                lod_error *error);

/* The tokens of which it needs one, or NULL if it needs none. */
const lod_tokens *lod_connection_tokens(const lod_connection *connection);

/* Each sends a last message, `error` or `shutdown`, and closes once that has left. */
void lod_connection_fail(lod_connection *connection, const lod_error *error);
void lod_connection_shut_down(lod_connection *connection);

/* Ends its turn: writes, and then reads on, pauses or closes. It may be freed. */
void lod_connection_flush(lod_connection *connection);

/* Acts on the deadlines that have come. */
void lod_connections_expire(lod_server *server);

#endif

#include "server/connection.h"

#include "log/log.h"
#include "server/registry.h"
#include "server/state.h"
#include "server/subscription.h"

enum {
    READ_AHEAD = 256 << 10,  /* unhandled bytes at which reading pauses */
    LARGE_MESSAGE = 1 << 20, /* a smaller one is taken even when memory is at its limit */
    KEPT_BUFFER = 8 << 10,
    TRIM_MS = 1000,
    CLOSING_MS = 1000,
};

static void set_deadline(lod_connection *connection, lod_list *list, uint64_t delay_ms)
{
    connection->deadline_ms = lod_alarm_after(connection->server, delay_ms);
    lod_list_append(list, &connection->in_deadlines);
}

static void flush_soon(lod_connection *connection)
{
    lod_list_join(connection->outbox.dirty, &connection->outbox.in_dirty);
}

static void begin_closing(lod_connection *connection)
{
    connection->is_closing = true;
    lod_outbox_abandon(&connection->outbox);
    set_deadline(connection, &connection->server->closing, CLOSING_MS);
}

void lod_connection_fail(lod_connection *connection, const lod_error *error)
{
    if (!connection->is_closing) {
        lod_log_debug("closing a connection: %s", lod_error_message(error).text);
        begin_closing(connection);
        lod_reply_error(&(lod_caller){connection}, (lod_text){0}, error);
    }
}

void lod_connection_shut_down(lod_connection *connection)
{
    if (!connection->is_closing) {
        begin_closing(connection);
        wire_pack_shutdown(lod_outbox_back(&connection->outbox));
    }
}

lod_status lod_connection_admit(lod_connection *connection, const lod_token *token,
                                lod_error *error)
{
    connection->account = lod_account_acquire(connection->server, token);
    if (connection->account == NULL) {
        return lod_fail_memory(error);
    }
    connection->account->buffer_memory += connection->counted_buffers;
    lod_unlink(&connection->in_deadlines);
    return LOD_OK;
}

const lod_tokens *lod_connection_tokens(const lod_connection *connection)
{
    const lod_server_settings *settings = &connection->server->settings;
    return connection->is_unix && settings->trusts_unix ? NULL : settings->tokens;
}

static lod_status greet(lod_connection *connection, lod_error *error)
{
    lod_server *server = connection->server;
    const lod_server_limits *limits = &server->settings.limits;
    if (server->counters[LOD_COUNTER_CONNECTIONS] > limits->connections) {
        lod_quota_refuse(server, LOD_COUNTER_LIMIT_CONNECTIONS, "the daemon", limits->connections,
                         "connections", error);
        /* The oldest stranger makes way, or those with no token could shut out those with one. */
        lod_connection *stranger = LOD_FIRST(&server->greeting, lod_connection, in_deadlines);
        if (stranger == NULL) {
            return error->status;
        }
        lod_connection_fail(stranger, error);
    }
    if (lod_connection_tokens(connection) == NULL) {
        return lod_connection_admit(connection, NULL, error);
    }
    set_deadline(connection, &server->greeting, limits->hello_ms);
    return LOD_OK;
}

lod_connection *lod_connection_open(lod_server *server, const lod_transport *transport,
                                    void *context)
{
    lod_connection *connection = server->stop.has_begun ? NULL : malloc(sizeof *connection);
    if (connection == NULL) {
        return NULL;
    }
    *connection = (lod_connection){server, transport, context, .is_unix = transport->is_unix,
                                   .is_reading = true};
    lod_outbox_init(&connection->outbox, &server->turns.dirty);
    lod_list_init(&connection->due_views);
    lod_list_init(&connection->follows);
    lod_list_init(&connection->scenes);
    lod_list_append(&server->connections, &connection->in_server);
    server->counters[LOD_COUNTER_CONNECTIONS]++;
    server->counters[LOD_COUNTER_ACCEPTED]++;

    lod_error error;
    if (greet(connection, &error) != LOD_OK) {
        lod_connection_fail(connection, &error);
    }
    return connection;
}

/* A closing connection reads on and discards, so that a client stuck in a write gets to see why. */
static void update_reading(lod_connection *connection)
{
    const lod_server *server = connection->server;
    size_t ahead = connection->account == NULL ? server->settings.limits.hello_size
                                               : lod_quota_allowance(connection, READ_AHEAD);
    bool wanted = connection->is_closing ||
                  lod_connection_unread(connection).size - connection->partial < ahead;
    if (wanted != connection->is_reading && !connection->has_ended) {
        connection->is_reading = wanted;
        connection->transport->set_reading(connection->context, wanted);
    }
}

static lod_status store_bytes(lod_connection *connection, lod_text bytes, lod_error *error)
{
    wire_buffer *inbox = &connection->inbox.buffer;
    if (inbox->capacity - inbox->count < bytes.size &&
        connection->partial > lod_quota_allowance(connection, LARGE_MESSAGE) &&
        lod_quota_check_buffer(connection, bytes.size, error) != LOD_OK) {
        return error->status;
    }
    wire_pack_raw(inbox, bytes);
    return inbox->failed ? lod_fail_memory(error) : LOD_OK;
}

void lod_connection_receive(lod_connection *connection, const char *bytes, size_t size)
{
    connection->server->counters[LOD_COUNTER_RECEIVED] += size;
    if (connection->is_closing || size == 0) {
        return;
    }
    lod_error error;
    if (store_bytes(connection, (lod_text){bytes, size}, &error) != LOD_OK) {
        lod_connection_fail(connection, &error);
    }
    lod_turn_wake(connection);
    update_reading(connection);
}

void lod_connection_rewind(lod_connection *connection, size_t offset)
{
    if (offset < connection->handled) {
        connection->handled = offset;
        connection->partial = connection->message_size = 0;
        connection->scanner = (wire_scanner){0};
    }
}

static void write_ready(lod_connection *connection)
{
    lod_text bytes = lod_queue_bytes(&connection->outbox.ready);
    if (bytes.size == 0 || connection->is_blocked || lod_outbox_has_failed(&connection->outbox)) {
        return;
    }
    size_t taken = bytes.size;
    if (connection->transport != NULL) {
        taken = connection->transport->write(connection->context, bytes.data, bytes.size);
        connection->server->counters[LOD_COUNTER_SENT] += taken;
    }
    connection->is_blocked = taken < bytes.size && connection->transport != NULL;
    lod_queue_take(&connection->outbox.ready, taken);
}

void lod_connection_writable(lod_connection *connection)
{
    connection->is_blocked = false;
    write_ready(connection);
    lod_turn_wake(connection);
}

void lod_connection_ended(lod_connection *connection)
{
    connection->has_ended = true;
    flush_soon(connection);
}

void lod_connection_lost(lod_connection *connection)
{
    connection->transport = NULL;
    connection->is_blocked = false;
    lod_connection_ended(connection);
}

static void release(lod_connection *connection)
{
    lod_registry_release(connection);
    lod_subscriptions_release(connection);
}

static void destroy(lod_connection *connection)
{
    lod_server *server = connection->server;
    release(connection);
    if (connection->transport != NULL) {
        connection->transport->close(connection->context);
    }
    lod_outbox_close(&connection->outbox);
    wire_buffer_free(&connection->inbox.buffer);
    lod_array_free(&connection->subscriptions);
    lod_quota_recount(connection);
    lod_account_release(connection->account);
    lod_unlink(&connection->in_turn);
    lod_unlink(&connection->in_deadlines);
    lod_unlink(&connection->in_swollen);
    lod_unlink(&connection->in_server);
    free(connection);
    server->counters[LOD_COUNTER_CONNECTIONS]--;
    lod_server_check_stopped(server);
}

static bool is_finished(const lod_connection *connection)
{
    const lod_outbox *outbox = &connection->outbox;
    if (connection->commit.entry != NULL) {
        return false;
    }
    if (connection->is_overdue || lod_outbox_has_failed(outbox)) {
        return true;
    }
    bool has_more_to_say = connection->transport != NULL &&
                           (lod_queue_size(&outbox->ready) > 0 || lod_outbox_is_waiting(outbox));
    return (connection->is_closing || connection->has_ended) &&
           !lod_connection_has_input(connection) && !has_more_to_say;
}

/* Large buffers are freed a little later, since whoever needed them once often does again. */
static void trim_later(lod_connection *connection)
{
    if (connection->counted_buffers > (size_t)3 * KEPT_BUFFER &&
        !lod_is_linked(&connection->in_swollen)) {
        connection->trim_ms = lod_alarm_after(connection->server, TRIM_MS);
        lod_list_append(&connection->server->swollen, &connection->in_swollen);
    }
}

void lod_connection_flush(lod_connection *connection)
{
    lod_queue_take(&connection->inbox, connection->handled);
    connection->handled = 0;
    if (connection->is_closing) {
        release(connection);
    }
    bool could_write = !connection->is_blocked;
    write_ready(connection);
    if (is_finished(connection)) {
        destroy(connection);
        return;
    }
    if (could_write && (connection->waits_for_output ||
                        (!connection->is_blocked && lod_outbox_is_waiting(&connection->outbox)))) {
        lod_turn_wake(connection);
    }
    update_reading(connection);
    lod_quota_recount(connection);
    trim_later(connection);
}

static lod_connection *pop_overdue(lod_server *server, lod_list *list)
{
    lod_connection *first = LOD_FIRST(list, lod_connection, in_deadlines);
    if (first == NULL || !lod_alarm_has_come(server, first->deadline_ms)) {
        return NULL;
    }
    return LOD_POP(list, lod_connection, in_deadlines);
}

static void trim_buffers(lod_server *server)
{
    LOD_EACH (connection, &server->swollen, lod_connection, in_swollen) {
        if (!lod_alarm_has_come(server, connection->trim_ms)) {
            return;
        }
        lod_unlink(&connection->in_swollen);
        lod_queue_trim(&connection->inbox, KEPT_BUFFER);
        lod_queue_trim(&connection->outbox.ready, KEPT_BUFFER);
        lod_queue_trim(&connection->outbox.held, KEPT_BUFFER);
        lod_quota_recount(connection);
    }
}

void lod_connections_expire(lod_server *server)
{
    for (lod_connection *late; (late = pop_overdue(server, &server->greeting)) != NULL;) {
        lod_error error;
        lod_fail(&error, LOD_UNAUTHORIZED, "no hello with a valid token came within %zu ms",
                 server->settings.limits.hello_ms);
        lod_connection_fail(late, &error);
    }
    for (lod_connection *late; (late = pop_overdue(server, &server->closing)) != NULL;) {
        late->is_overdue = true;
        flush_soon(late);
    }
    trim_buffers(server);
}

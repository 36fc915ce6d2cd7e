#include "rpc/connection.h"

#include "base/prefetch.h"
#include "log/log.h"
#include "rpc/inbox.h"
#include "rpc/methods.h"
#include "session/follow.h"
#include "session/usage.h"
#include "wire/reply.h"

#include <inttypes.h>

enum {
    READ_AHEAD = 128 << 10,     /* unread bytes at which reading pauses */
    SHORT_READ_AHEAD = 4 << 10, /* when memory is full */
    CLOSING_MS = 1000,
    STRANGERS_SHARE = 8, /* of `connections`, that they may have beyond it */
};

/* What every camera touches comes first. */
typedef struct lod_connection {
    lod_connections *all;
    const lod_transport *transport; /* NULL once lost */
    void *context;
    lod_callback serve;
    uint64_t arrived_at; /* when the next message came, if nothing of the client's own delayed it */

    size_t read_ahead;
    bool is_reading;
    bool is_unix;
    bool has_ended;  /* no more bytes will come */
    bool is_closing; /* no more messages will be taken */
    bool is_overdue; /* closing, and out of time to send the rest */

    lod_calls calls;
    lod_session session;
    lod_inbox inbox;

    lod_timer hello_timer, closing_timer;
    lod_link in_all;
    uint64_t number, opened_at;
} connection;

static void wake(connection *self, lod_urgency urgency)
{
    lod_sched_post(self->all->sessions->sched, &self->serve, urgency);
}

/* With hundreds of connections, the kernel's work for the others has pushed this one out of the
 * cache. Its misses then overlap, where they would come one after another. */
static void prefetch(const connection *self)
{
    lod_prefetch_bytes(self, offsetof(connection, inbox.scanner) + LOD_LINE);
    lod_prefetch(self->inbox.bytes.buffer.at);
    lod_prefetch(self->session.subscriptions.at);
    lod_prefetch(self->session.outbox.ready.buffer.at);
}

/* --- Closing --- */

static void stop_being_stranger(connection *self)
{
    self->all->stranger_count -= lod_is_linked(&self->hello_timer.link);
    lod_timer_stop(&self->hello_timer);
}

static void stop_output(connection *self)
{
    self->session.is_closing = true;
    lod_outbox_abandon(&self->session.outbox);
}

/* Follow this with its last message. */
static void begin_closing(connection *self)
{
    self->is_closing = true;
    stop_output(self);
    stop_being_stranger(self);
    lod_timer_start(&self->closing_timer, &self->all->closing_timers);
}

static void fail(connection *self, const lod_error *error)
{
    if (!self->is_closing) {
        lod_log_debug("closing a connection: %s", lod_error_message(error).text);
        begin_closing(self);
        lod_calls_send_error(&self->calls, error);
    }
}

static void shut_down(connection *self)
{
    wire_buffer message = {0};
    wire_pack_shutdown(&message);
    begin_closing(self);
    lod_outbox_put(&self->session.outbox, &message);
    wire_buffer_free(&message);
}

static void check_closed(lod_connections *all)
{
    if (all->on_closed != NULL && lod_list_is_empty(&all->all)) {
        lod_call_pool_close(&all->calls);
        lod_array_free(&all->directory.entries);
        lod_sched_post(all->sessions->sched, all->on_closed, LOD_NORMAL);
    }
}

static void destroy(connection *self)
{
    lod_connections *all = self->all;
    if (self->transport != NULL) {
        self->transport->close(self->context);
    }
    lod_inbox_close(&self->inbox);
    lod_backup_close(&self->calls);
    lod_session_close(&self->session);
    stop_being_stranger(self);
    lod_timer_stop(&self->closing_timer);
    lod_callback_cancel(&self->serve);
    lod_unlink(&self->in_all);
    lod_directory_remove(&all->directory, self->number);
    lod_free(self);
    all->calls.counters.values[LOD_COUNTER_CONNECTIONS]--;
    check_closed(all);
}

/* --- Serving --- */

/* Changes merge, or give way to a snapshot, only for a client that does not keep up. So one that is
 * reading is first sent what waits. */
static bool must_wait_for_output(const connection *self, const lod_call *call)
{
    const lod_outbox *outbox = &self->session.outbox;
    bool holds_responses = lod_byte_queue_size(&outbox->held) > 0;
    return (holds_responses && call->method != NULL && call->method->is_notice) ||
           (!outbox->is_blocked && (holds_responses || outbox->delivery_size > LOD_LARGE_SIZE)) ||
           lod_outbox_unsent_size(outbox) >= lod_session_unsent_limit(&self->session);
}

/* The call that can start now, or NULL. */
static lod_call *next_call(connection *self)
{
    lod_call *call = NULL;
    lod_error error;
    if (self->is_closing || self->all->on_closed != NULL) {
        return NULL;
    }
    if (lod_inbox_peek(&self->inbox, &self->calls, &call, &error) != LOD_OK) {
        fail(self, &error);
    }
    return call != NULL && lod_call_may_start(call) && !must_wait_for_output(self, call) ? call
                                                                                         : NULL;
}

static void start_calls(connection *self, uint64_t now, uint64_t deadline)
{
    lod_call *call = next_call(self);
    while (call != NULL && now < deadline) {
        if (call->is_garbled) {
            fail(self, &call->error);
            return;
        }
        lod_inbox_take(&self->inbox);
        call->arrived_at = self->arrived_at != 0 ? self->arrived_at : now;
        self->arrived_at = 0;
        lod_methods_authorize(call);
        /* Nobody will hear the answer, and it changes no scene. */
        if (self->transport == NULL && call->method != NULL && call->method->is_notice) {
            lod_call_free(call);
        } else {
            lod_call_start(call);
        }
        if (self->session.tenant != NULL) {
            stop_being_stranger(self);
        }
        call = next_call(self);
        now = call != NULL ? uv_hrtime() : now;
    }
    self->arrived_at = 0;
}

/* Sends about one part. True if it did, and the transport would take more. */
static bool send_some(connection *self)
{
    lod_outbox *outbox = &self->session.outbox;
    if (outbox->is_blocked) {
        return false;
    }
    if (lod_outbox_is_waiting(outbox)) {
        lod_session_fill_outbox(&self->session);
    }
    lod_text bytes = lod_byte_queue_bytes(&outbox->ready);
    if (bytes.size == 0 || lod_outbox_has_failed(outbox)) {
        return false;
    }
    size_t taken = bytes.size;
    if (self->transport != NULL) {
        taken = self->transport->write(self->context, bytes.data, bytes.size);
        self->all->calls.counters.values[LOD_COUNTER_SENT] += taken;
        lod_usage_count(&self->session, LOD_TALLY_SENT, taken);
    }
    if (self->transport == NULL) {
        taken = bytes.size;
    } else if (taken < bytes.size) {
        lod_session_set_blocked(&self->session, true);
    }
    lod_byte_queue_take(&outbox->ready, taken);
    return !outbox->is_blocked;
}

/* A closing connection reads on and discards, so that a client stuck in a write gets to see why. */
static void update_reading(connection *self)
{
    bool wanted = self->is_closing || lod_inbox_unread_size(&self->inbox) < self->read_ahead;
    if (wanted != self->is_reading && !self->has_ended) {
        self->is_reading = wanted;
        self->transport->set_reading(self->context, wanted);
    }
}

/* Closes it once it has nothing more to do. True if it is gone. */
static bool wind_down(connection *self)
{
    const lod_outbox *outbox = &self->session.outbox;
    bool is_broken = self->is_overdue || lod_outbox_has_failed(outbox);
    self->is_closing |= is_broken;
    bool takes_no_more =
        self->is_closing || (self->has_ended && !lod_inbox_has_input(&self->inbox));
    if (!takes_no_more || !lod_calls_are_idle(&self->calls) ||
        lod_inbox_is_decoding(&self->inbox)) {
        return false;
    }
    bool has_more_to_say =
        !is_broken && self->transport != NULL &&
        (lod_byte_queue_size(&outbox->ready) > 0 || lod_outbox_is_waiting(outbox));
    if (has_more_to_say && !self->session.is_closing) {
        return false;
    }
    if (!lod_session_release(&self->session)) {
        self->is_closing = self->session.is_closing = true;
        wake(self, LOD_BULK);
    } else if (!has_more_to_say) {
        destroy(self);
        return true;
    }
    return false;
}

static void serve(lod_callback *callback)
{
    connection *self = LOD_OWNER(callback, connection, serve);
    prefetch(self);
    lod_outbox *outbox = &self->session.outbox;
    uint64_t now = lod_sched_now(self->all->sessions->sched);
    uint64_t deadline = now + LOD_SLICE_NS;
    lod_usage_charge(&self->session, 0);
    if (self->transport == NULL) {
        stop_output(self);
    }
    if (self->session.owner.is_evicted) {
        lod_error error;
        lod_fail(&error, LOD_UNAVAILABLE,
                 "this daemon was cut off from the database, and this connection's owned roots "
                 "were removed");
        fail(self, &error);
    }
    start_calls(self, now, deadline);
    /* A client that has crashed looks like one that has only stopped sending. */
    if (self->all->on_closed != NULL || self->has_ended || self->is_closing) {
        lod_calls_stop_waiting(&self->calls, self->all->on_closed != NULL ? "the daemon stopped"
                                                                          : "the connection ended");
    }
    if (self->all->on_closed != NULL && !self->is_closing && lod_calls_are_idle(&self->calls)) {
        shut_down(self);
    }

    lod_callback_cancel(callback); /* what those calls have to send goes now */
    bool has_more = send_some(self) && lod_outbox_is_waiting(outbox);
    while (lod_outbox_merge(outbox) && !(has_more |= uv_hrtime() >= deadline)) {
    }
    if (has_more || next_call(self) != NULL) {
        wake(self, LOD_BULK);
    }
    if (wind_down(self)) {
        return;
    }
    update_reading(self);
}

/* --- Timers --- */

static void on_no_hello(lod_timer *timer)
{
    connection *self = LOD_OWNER(timer, connection, hello_timer);
    lod_error error;
    lod_fail(&error, LOD_UNAUTHORIZED, "no hello with a valid token came within %zu ms",
             self->all->sessions->quota->limits.hello_ms);
    self->all->stranger_count--;
    fail(self, &error);
}

static void on_overdue(lod_timer *timer)
{
    connection *self = LOD_OWNER(timer, connection, closing_timer);
    self->is_overdue = true;
    wake(self, LOD_BULK);
}

/* --- What transports call --- */

static bool needs_token(const lod_connections *all, bool is_unix)
{
    return all->sessions->quota->tokens != NULL && !(is_unix && all->trusts_unix);
}

/* Anybody may come to say hello, since it may be an admin. Past the limit, the oldest stranger
 * makes way, or those with no token could shut out those with one. */
static void greet(connection *self)
{
    lod_connections *all = self->all;
    const lod_quota *quota = all->sessions->quota;
    const lod_account *admitted = quota->totals[LOD_CONNECTIONS];
    if (all->stranger_count > quota->limits.connections / STRANGERS_SHARE &&
        lod_account_used(admitted) + all->stranger_count >= quota->limits.connections) {
        lod_error error;
        lod_account_refuse(admitted, &error);
        fail(LOD_FIRST(&all->hello_timers.running, connection, hello_timer.link), &error);
    }
    lod_timer_start(&self->hello_timer, &all->hello_timers);
    all->stranger_count++;
}

static connection *on_open(void *connections, const lod_transport *transport, void *context)
{
    lod_connections *all = connections;
    connection *self = all->on_closed != NULL ? NULL : lod_malloc(sizeof *self);
    uint64_t number = self == NULL ? 0 : lod_directory_add(&all->directory, self);
    if (number == 0) {
        lod_free(self);
        return NULL;
    }
    *self = (connection){all,
                         transport,
                         context,
                         {serve},
                         .read_ahead = READ_AHEAD,
                         .is_reading = true,
                         .is_unix = transport->is_unix,
                         .number = number,
                         .opened_at = uv_hrtime()};
    lod_session_init(&self->session, all->sessions, &self->serve);
    lod_calls_init(&self->calls, &all->calls, &self->session, needs_token(all, self->is_unix));
    lod_list_append(&all->all, &self->in_all);
    all->calls.counters.values[LOD_COUNTER_CONNECTIONS]++;
    all->calls.counters.values[LOD_COUNTER_ACCEPTED]++;

    lod_error error;
    if (self->calls.needs_token) {
        greet(self);
    } else if (lod_session_admit(&self->session, NULL, &error) != LOD_OK) {
        fail(self, &error);
    }
    return self;
}

static size_t on_read_size(connection *self)
{
    prefetch(self);
    const lod_tenant *tenant = self->session.tenant;
    self->read_ahead =
        tenant == NULL || lod_tenant_is_full(tenant, READ_AHEAD) ? SHORT_READ_AHEAD : READ_AHEAD;
    return self->read_ahead;
}

static void on_receive(connection *self, const char *bytes, size_t size)
{
    self->all->calls.counters.values[LOD_COUNTER_RECEIVED] += size;
    lod_usage_count(&self->session, LOD_TALLY_RECEIVED, size);
    if (self->is_closing || size == 0) {
        return;
    }
    /* A client that is still waiting for its earlier messages has had its prompt slice. */
    bool is_fresh = !lod_inbox_has_input(&self->inbox) && self->inbox.partial < READ_AHEAD;
    if (is_fresh) {
        self->arrived_at = lod_sched_arrival_time(self->all->sessions->sched);
    }
    if (!lod_inbox_add(&self->inbox, &self->session, (lod_text){bytes, size})) {
        lod_error error;
        lod_fail_memory(&error);
        fail(self, &error);
    }
    wake(self, is_fresh ? self->calls.urgency : LOD_BULK);
    update_reading(self);
}

static void on_writable(connection *self)
{
    lod_session_set_blocked(&self->session, false);
    wake(self, LOD_BULK);
}

static void on_ended(connection *self)
{
    self->has_ended = true;
    wake(self, LOD_BULK);
}

static void on_lost(connection *self)
{
    self->transport = NULL;
    lod_session_set_blocked(&self->session, false);
    on_ended(self);
}

const lod_receiver lod_connection_receiver = {on_open,     on_read_size, on_receive,
                                              on_writable, on_ended,     on_lost};

/* --- For admins --- */

lod_connection_facts lod_connection_describe(const connection *self)
{
    lod_connection_facts facts = {self->number, .age = uv_hrtime() - self->opened_at,
                                  .input_size = lod_byte_queue_size(&self->inbox.bytes)};
    if (self->transport != NULL) {
        facts.address = net_peer_name(self->transport->socket(self->context));
        facts.is_websocket = self->transport->is_websocket;
    }
    return facts;
}

const lod_session *lod_connection_session(const connection *self)
{
    return &self->session;
}

void lod_connection_dismiss(connection *self, const lod_token *admin)
{
    lod_error error;
    lod_fail(&error, LOD_FORBIDDEN, "an admin has closed this connection");
    lod_log_info("client %" PRIu64 " at %s is disconnected by %s", self->number,
                 lod_connection_describe(self).address.text,
                 admin != NULL ? lod_token_name(admin) : "an admin");
    fail(self, &error);
}

/* --- All of them --- */

void lod_connections_init(lod_connections *connections, lod_sessions *sessions)
{
    lod_sched *sched = sessions->sched;
    connections->sessions = sessions;
    connections->calls.counters.started_at = uv_hrtime();
    lod_list_init(&connections->calls.idle);
    lod_list_init(&connections->all);
    lod_sched_add_timers(sched, &connections->hello_timers, 0, on_no_hello);
    lod_sched_add_timers(sched, &connections->closing_timers, CLOSING_MS, on_overdue);
}

static lod_status check_rights(connection *self, lod_error *error)
{
    const lod_tenant *tenant = self->session.tenant;
    if (tenant == NULL) {
        return self->calls.needs_token ? LOD_OK : lod_session_admit(&self->session, NULL, error);
    }
    if (tenant->is_revoked) {
        return lod_fail(error, LOD_UNAUTHORIZED, "this connection no longer has a valid token");
    }
    return lod_session_check_rights(&self->session, error);
}

void lod_connections_configure(lod_connections *connections, bool trusts_unix)
{
    connections->trusts_unix = trusts_unix;
    connections->hello_timers.delay_ms = connections->sessions->quota->limits.hello_ms;
    LOD_EACH (each, &connections->all, connection, in_all) {
        lod_error error;
        each->calls.needs_token = needs_token(connections, each->is_unix);
        if (!each->is_closing && check_rights(each, &error) != LOD_OK) {
            fail(each, &error);
        }
        if (each->session.tenant != NULL) {
            stop_being_stranger(each);
        }
        wake(each, LOD_BULK);
    }
}

void lod_connections_close(lod_connections *connections, lod_callback *on_closed)
{
    connections->on_closed = on_closed;
    LOD_EACH (each, &connections->all, connection, in_all) {
        wake(each, LOD_BULK);
    }
    check_closed(connections);
}

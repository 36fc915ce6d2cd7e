#include "net/stream.h"

#include "base/memory.h"
#include "log/log.h"

#include <errno.h>
#include <unistd.h>

enum {
    READ_SIZE = 64 << 10,
    TLS_CHUNK = 256 << 10,

    /* Closing a socket with unread bytes resets it, which can destroy our last words on their way.
     * So it first lingers until the peer closes, or falls quiet for a tick. */
    LINGER_TICK_MS = 100,
    LINGER_TICKS = 15,
};

typedef struct stream {
    union {
        uv_handle_t handle;
        uv_stream_t stream;
        uv_tcp_t tcp;
        uv_pipe_t pipe;
    } socket;
    int descriptor;
    const lod_receiver *receiver;
    lod_connection *connection; /* NULL once it is gone */
    lod_tls *tls;
    lod_sched *sched;
    lod_callback handshake;

    bool is_blocked;
    bool has_ended; /* the peer will send no more */
    char probe_byte;
    uv_write_t probe;

    bool is_lingering, was_active;
    unsigned ticks;
    unsigned open_handles;
    uv_timer_t timer;
} stream;

/* Only the loop reads, and it passes each read on before the next. */
static char read_buffer[READ_SIZE];

static void on_closed(uv_handle_t *handle)
{
    stream *self = handle->data;
    if (--self->open_handles == 0) {
        lod_tls_destroy(self->tls);
        lod_free(self);
    }
}

static bool is_open(const stream *self)
{
    return !uv_is_closing(&self->socket.handle);
}

static void destroy(stream *self)
{
    if (!is_open(self)) {
        return;
    }
    if (self->connection != NULL) {
        self->receiver->lost(self->connection);
        self->connection = NULL;
    }
    lod_callback_cancel(&self->handshake);
    uv_close(&self->socket.handle, on_closed);
    if (self->is_lingering) {
        uv_close((uv_handle_t *)&self->timer, on_closed);
    }
}

static void on_writable(uv_write_t *probe, int status);

/* libuv tells of room in a socket only by finishing a write. Queueing a single byte gets that news
 * with no copy and no allocation, and leaves the rest where it can still merge. */
static size_t send_bytes(stream *self, const char *bytes, size_t size)
{
    if (self->is_blocked || size == 0 || !is_open(self)) {
        return 0;
    }
    /* The system does less for this than for libuv's write(). */
    ssize_t result = send(self->descriptor, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
    size_t sent = result > 0 ? (size_t)result : 0;
    if (sent == size) {
        return sent;
    }
    self->probe_byte = bytes[sent];
    uv_buf_t buffer = uv_buf_init(&self->probe_byte, 1);
    if ((result < 0 && errno != EAGAIN && errno != EINTR && errno != ENOBUFS) ||
        uv_write(&self->probe, &self->socket.stream, &buffer, 1, on_writable) != 0) {
        destroy(self);
        return 0;
    }
    self->is_blocked = true;
    return sent + 1;
}

static void send_tls_output(stream *self)
{
    if (self->tls != NULL) {
        lod_text output = lod_tls_output(self->tls);
        lod_tls_sent(self->tls, send_bytes(self, output.data, output.size));
    }
}

static void fail_tls(stream *self, const lod_error *error)
{
    lod_log_debug("closing a connection: %s", lod_error_message(error).text);
    send_tls_output(self);
    destroy(self);
}

static size_t write_stream(void *context, const char *bytes, size_t size)
{
    stream *self = context;
    if (self->tls == NULL) {
        return send_bytes(self, bytes, size);
    }
    size_t taken = 0;
    while (taken < size && !self->is_blocked && is_open(self) && lod_tls_is_ready(self->tls)) {
        size_t chunk = size - taken < TLS_CHUNK ? size - taken : TLS_CHUNK;
        lod_error error;
        if (lod_tls_write(self->tls, bytes + taken, chunk, &error) != LOD_OK) {
            fail_tls(self, &error);
            break;
        }
        taken += chunk;
        send_tls_output(self);
    }
    return taken;
}

static void go_on_closing(stream *self)
{
    if (self->is_blocked || !is_open(self)) {
        return;
    }
    if (self->has_ended || shutdown(self->descriptor, SHUT_WR) != 0) {
        destroy(self);
    }
}

static void on_writable(uv_write_t *probe, int status)
{
    stream *self = probe->handle->data;
    self->is_blocked = false;
    if (status != 0) {
        destroy(self);
        return;
    }
    send_tls_output(self);
    if (self->connection == NULL) {
        go_on_closing(self);
    } else if (!self->is_blocked) {
        self->receiver->writable(self->connection);
    }
}

static void note_end(stream *self)
{
    self->has_ended = true;
    uv_read_stop(&self->socket.stream);
    if (self->connection != NULL) {
        self->receiver->ended(self->connection);
    } else {
        go_on_closing(self);
    }
}

static void set_reading(void *context, bool reading);

static void decrypt(stream *self)
{
    bool was_ready = lod_tls_is_ready(self->tls);
    lod_error error;
    lod_status status = LOD_OK;
    for (size_t size = 1; status == LOD_OK && size > 0 && self->connection != NULL;) {
        status = lod_tls_read(self->tls, read_buffer, READ_SIZE, &size, &error);
        if (status == LOD_OK) {
            self->receiver->receive(self->connection, read_buffer, size);
        }
    }
    if (status != LOD_OK) {
        fail_tls(self, &error);
        return;
    }
    send_tls_output(self);
    if (self->connection != NULL && !was_ready && lod_tls_is_ready(self->tls)) {
        self->receiver->writable(self->connection);
    }
    if (self->connection != NULL && lod_tls_has_ended(self->tls)) {
        note_end(self);
    }
}

static void go_on_shaking_hands(lod_callback *handshake)
{
    stream *self = LOD_OWNER(handshake, stream, handshake);
    set_reading(self, true);
    decrypt(self);
}

/* A handshake takes about a millisecond, so a crowd that connects at once must take turns. */
static void feed_tls(stream *self, size_t size)
{
    lod_error error;
    if (lod_tls_feed(self->tls, read_buffer, size, &error) != LOD_OK) {
        fail_tls(self, &error);
    } else if (lod_tls_is_ready(self->tls)) {
        decrypt(self);
    } else {
        set_reading(self, false);
        lod_sched_post(self->sched, &self->handshake, LOD_BULK);
    }
}

static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    const stream *self = handle->data;
    size_t size =
        self->connection == NULL ? suggested : self->receiver->read_size(self->connection);
    *buffer = uv_buf_init(read_buffer, (unsigned)(size < READ_SIZE ? size : READ_SIZE));
}

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer)
{
    stream *self = socket->data;
    if (size == UV_EOF) {
        note_end(self);
    } else if (size < 0) {
        destroy(self);
    } else if (self->connection == NULL) {
        self->was_active = true;
    } else if (self->tls == NULL) {
        self->receiver->receive(self->connection, buffer->base, (size_t)size);
    } else if (size > 0) {
        feed_tls(self, (size_t)size);
    }
}

static void set_reading(void *context, bool reading)
{
    stream *self = context;
    if (!reading) {
        uv_read_stop(&self->socket.stream);
        return;
    }
    int failure = uv_read_start(&self->socket.stream, on_allocate, on_read);
    if (failure != 0 && failure != UV_EALREADY) {
        destroy(self);
    }
}

static void on_linger_tick(uv_timer_t *timer)
{
    stream *self = timer->data;
    if (++self->ticks == LINGER_TICKS || (!self->was_active && !self->is_blocked)) {
        destroy(self);
    }
    self->was_active = false;
}

static void close_stream(void *context)
{
    stream *self = context;
    self->connection = NULL;
    lod_callback_cancel(&self->handshake);
    uv_timer_init(self->socket.handle.loop, &self->timer);
    self->timer.data = self;
    self->open_handles++;
    self->is_lingering = true;
    uv_timer_start(&self->timer, on_linger_tick, LINGER_TICK_MS, LINGER_TICK_MS);
    if (!self->has_ended) {
        set_reading(self, true);
    }
    if (self->tls != NULL && lod_tls_is_ready(self->tls)) {
        lod_tls_end(self->tls);
        send_tls_output(self);
    }
    go_on_closing(self);
}

static int socket_of(void *context)
{
    int socket = -1;
    uv_fileno(&((stream *)context)->socket.handle, &socket);
    return socket;
}

static const lod_transport over_tcp = {write_stream, set_reading, close_stream, socket_of};
static const lod_transport over_unix = {write_stream, set_reading, close_stream, socket_of,
                                        .is_unix = true};

static bool is_unix(int socket)
{
    int family = AF_UNSPEC;
    socklen_t size = sizeof family;
    return getsockopt(socket, SOL_SOCKET, SO_DOMAIN, &family, &size) == 0 && family == AF_UNIX;
}

void lod_stream_open(uv_loop_t *loop, lod_sched *sched, int socket, lod_tls_context *tls,
                     lod_service service)
{
    stream *self = lod_calloc(1, sizeof *self);
    if (self == NULL) {
        close(socket);
        return;
    }
    bool is_tcp = !is_unix(socket);
    if (is_tcp) {
        uv_tcp_init(loop, &self->socket.tcp);
    } else {
        uv_pipe_init(loop, &self->socket.pipe, 0);
    }
    self->socket.handle.data = self;
    self->descriptor = socket;
    self->receiver = service.receiver;
    self->sched = sched;
    self->handshake.call = go_on_shaking_hands;
    self->open_handles = 1;

    lod_error error;
    if ((is_tcp ? uv_tcp_open(&self->socket.tcp, socket)
                : uv_pipe_open(&self->socket.pipe, socket)) != 0) {
        close(socket);
    } else if (!is_tcp || tls == NULL || lod_tls_create(tls, NULL, &self->tls, &error) == LOD_OK) {
        self->connection =
            service.receiver->open(service.server, is_tcp ? &over_tcp : &over_unix, self);
    }
    if (self->connection == NULL) {
        destroy(self);
    } else {
        set_reading(self, true);
    }
}

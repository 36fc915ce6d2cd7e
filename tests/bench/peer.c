#include "peer.h"

#include "report.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    READ_SIZE = 1 << 16,
    PACKET_SIZE = 1400,
};

#define SLOW_PAUSE 0.02

static void set_option(int socket, int level, int name, int value)
{
    if (setsockopt(socket, level, name, &value, sizeof value) != 0) {
        die("cannot set up a socket: %s", strerror(errno));
    }
}

void peer_connect(peer *self, const server *to, peer_link link)
{
    uint16_t port = (uint16_t)strtoul(strrchr(to->address, ':') + 1, NULL, 10);
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    self->socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (self->socket < 0) {
        die("cannot make a socket: %s", strerror(errno));
    }
    set_option(self->socket, IPPROTO_TCP, TCP_NODELAY, 1);
    if (link == PEER_REMOTE) {
        set_option(self->socket, IPPROTO_TCP, TCP_MAXSEG, PACKET_SIZE);
        set_option(self->socket, SOL_SOCKET, SO_RCVBUF, READ_SIZE);
    } else if (link == PEER_LOCAL) {
        set_option(self->socket, SOL_SOCKET, SO_TIMESTAMPNS, 1);
    }
    if (connect(self->socket, (void *)&address, sizeof address) != 0) {
        die("cannot connect to %s: %s", to->address, strerror(errno));
    }
}

void peer_hang_up(peer *self)
{
    close(self->socket);
    wire_buffer_free(&self->inbox.bytes);
    self->inbox = (client_inbox){0};
    self->socket = -1;
    self->has_view = false;
    self->unanswered = 0;
}

void peer_ask(peer *self, wire_request request)
{
    if (!self->was_disconnected) {
        wire_begin_request(&self->unsent, (uint32_t)self->unanswered++,
                           wire_method_name(request.method));
        wire_pack_params(&self->unsent, &request);
        must_have(self->unsent.failed ? NULL : self->unsent.at);
    }
}

size_t root_number(lod_text path)
{
    size_t number = 0;
    for (size_t scale = 1; path.size > 0 && path.data[path.size - 1] <= '9'; scale *= 10) {
        number += scale * (size_t)(path.data[--path.size] - '0');
    }
    return number;
}

static void take_revision(peer *self, const wire_value *map)
{
    const wire_value *revision = wire_find(map, "revision");
    if (revision != NULL) {
        self->revision = revision->via.u64;
    }
}

static void take_response(peer *self, const wire_message *response)
{
    self->unanswered--;
    if (response->error != NULL) {
        self->refusals++;
        self->refusal = wire_error_read(response->error, &error);
        must(self->refusal == LOD_BAD_REQUEST ? LOD_BAD_REQUEST : LOD_OK);
        return;
    }
    const wire_value *view = wire_find(response->result, "view");
    if (view != NULL) {
        self->has_view = true;
        self->view = (uint32_t)view->via.u64;
    }
    lod_text resume = wire_text(wire_find(response->result, "resume"));
    if (resume.size > 0) {
        (void)snprintf(self->resume, sizeof self->resume, "%.*s", (int)resume.size, resume.data);
    }
    take_revision(self, response->result);
}

static void take_update(peer *self, const wire_value *params)
{
    take_revision(self, params);
    const wire_value *reset = wire_find(params, "reset");
    if (reset != NULL && reset->via.boolean) {
        self->resets++;
        memset(self->shown, 0, self->shown_size);
    }
    const wire_value *roots = wire_find(params, "roots");
    const wire_value *lods = wire_find(params, "lods");
    for (size_t at = 0; lods != NULL && at < lods->via.array.size; at++) {
        const wire_value *lod = &lods->via.array.ptr[at];
        size_t number = root_number(wire_text(&roots->via.array.ptr[at]));
        if (number >= self->shown_size) {
            die("lodd reported a root that was never registered");
        }
        self->shown[number] = lod->type == MSGPACK_OBJECT_NIL ? 0 : (uint8_t)(lod->via.u64 + 1);
    }
}

/* Looks at the bytes of [2, method, ...], so as not to decode the rest. */
static bool is_notification(lod_text message, const char *method)
{
    size_t size = strlen(method);
    return message.size > 3 + size && message.data[1] == WIRE_NOTIFICATION &&
           memcmp(message.data + 3, method, size) == 0;
}

static void take(peer *self, lod_text packed)
{
    static wire_arena arena;
    static bool has_arena;
    bool is_update = is_notification(packed, "changes") || is_notification(packed, "edited");
    self->notifications += is_update;
    if (is_update && self->shown == NULL) {
        return;
    }
    has_arena = has_arena || wire_arena_init(&arena, WIRE_ARENA_LARGE);
    must_have(has_arena ? &arena : NULL);
    wire_message message;
    must(wire_message_read(&arena, packed, &message, &error));
    if (message.kind == WIRE_RESPONSE) {
        take_response(self, &message);
    } else if (is_update) {
        take_update(self, message.params->via.array.ptr);
    } else if (is_notification(packed, "closed")) {
        self->was_closed = true;
        self->has_view = false;
    }
    wire_arena_clear(&arena);
}

static ssize_t read_and_time(peer *self, char *room)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(struct timespec))];
    } control;
    struct msghdr message = {.msg_iov = &(struct iovec){room, READ_SIZE},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t got = recvmsg(self->socket, &message, 0);
    self->unread_for = 0;
    if (got > 0 && message.msg_controllen > 0) {
        struct timespec came;
        struct timespec now;
        memcpy(&came, CMSG_DATA(&control.header), sizeof came);
        clock_gettime(CLOCK_REALTIME, &now);
        self->unread_for =
            (double)(now.tv_sec - came.tv_sec) + (double)(now.tv_nsec - came.tv_nsec) * 1e-9;
    }
    return got;
}

static void receive(peer *self)
{
    wire_buffer *bytes = &self->inbox.bytes;
    char *room = must_have(wire_buffer_extend(bytes, READ_SIZE));
    ssize_t got = read_and_time(self, room);
    if (got <= 0) {
        self->was_disconnected = true;
        peer_hang_up(self);
        return;
    }
    bytes->count -= READ_SIZE - (size_t)got;
    for (lod_text message;;) {
        must(client_inbox_take(&self->inbox, &message, &error));
        if (message.size == 0) {
            break;
        }
        take(self, message);
    }
    if (bytes->count == 0) {
        wire_buffer_free(bytes); /* for the next peer, while it is still in the cache */
    }
}

static void transmit(peer *self)
{
    ssize_t sent = send(self->socket, self->unsent.at + self->sent, self->unsent.count - self->sent,
                        MSG_DONTWAIT | MSG_NOSIGNAL);
    self->sent += sent > 0 ? (size_t)sent : 0;
    if (self->sent == self->unsent.count) {
        self->sent = self->unsent.count = 0;
    }
}

/* Returns false if no peer awaits anything. */
static bool serve_each_once(peer *peers, struct pollfd *sockets, size_t count)
{
    bool is_waiting = false;
    for (size_t at = 0; at < count; at++) {
        const peer *one = &peers[at];
        sockets[at] = (struct pollfd){one->unanswered > 0 ? one->socket : -1,
                                      one->unsent.count > 0 ? POLLIN | POLLOUT : POLLIN, 0};
        is_waiting |= one->unanswered > 0;
    }
    bool gives_way = sched_getscheduler(0) == SCHED_IDLE;
    poll(sockets, count, is_waiting ? -1 : 0);
    for (size_t at = 0; at < count; at++) {
        if (peers[at].socket < 0) {
            continue;
        }
        if (sockets[at].revents & POLLOUT) {
            transmit(&peers[at]);
        }
        if (sockets[at].revents & ~POLLOUT) {
            receive(&peers[at]);
        }
        if (gives_way && sockets[at].revents != 0) {
            sched_yield(); /* or a crowd would keep a processor from lodd until the next tick */
        }
    }
    return is_waiting;
}

static void finish(peer *peers, size_t count, double pause)
{
    struct pollfd *sockets = must_have(calloc(count + 1, sizeof *sockets));
    while (serve_each_once(peers, sockets, count)) {
        if (pause > 0) {
            rest(pause);
        }
    }
    free(sockets);
}

void peers_finish(peer *peers, size_t count)
{
    finish(peers, count, 0);
}

void peers_finish_slowly(peer *peers, size_t count)
{
    finish(peers, count, SLOW_PAUSE);
}

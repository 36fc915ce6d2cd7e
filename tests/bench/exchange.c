#include "client/inbox.h"
#include "process.h"
#include "report.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

enum {
    READ_SIZE = 1 << 16,
};

/* Returns how many responses came. */
static size_t receive(int socket, client_inbox *inbox)
{
    char *room = must_have(wire_buffer_extend(&inbox->bytes, READ_SIZE));
    ssize_t got = read(socket, room, READ_SIZE);
    if (got <= 0) {
        die("lodd hung up");
    }
    inbox->bytes.count -= READ_SIZE - (size_t)got;
    size_t responses = 0;
    for (lod_text message;;) {
        must(client_inbox_take(inbox, &message, &error));
        if (message.size == 0) {
            return responses;
        }
        if (message.size > 8 && memcmp(message.data + 2,
                                       "\xA5"
                                       "error",
                                       6) == 0) {
            die("lodd refused a notification");
        }
        if (message.size > 3 && memcmp(message.data, "\x94\x01\x00", 3) == 0 &&
            message.data[3] != '\xC0') {
            die("lodd refused a request");
        }
        responses += message.data[1] == 1;
    }
}

void await_response(int socket)
{
    static client_inbox inbox;
    while (receive(socket, &inbox) == 0) {
    }
}

void exchange(const lod_client *client, lod_text messages, size_t responses)
{
    static client_inbox inbox;
    struct pollfd socket = {lod_client_socket(client), 0, 0};
    while (responses > 0) {
        socket.events = messages.size > 0 ? POLLIN | POLLOUT : POLLIN;
        poll(&socket, 1, -1);
        ssize_t sent =
            socket.revents & POLLOUT ? write(socket.fd, messages.data, messages.size) : 0;
        if (sent > 0) {
            messages = (lod_text){messages.data + sent, messages.size - (size_t)sent};
        }
        responses -= socket.revents & ~POLLOUT ? receive(socket.fd, &inbox) : 0;
    }
}

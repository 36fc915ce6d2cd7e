#include "http/websocket.h"

static void lose_connection(lod_socket *socket)
{
    lod_connection *connection = socket->connection;
    if (connection != NULL) {
        lod_socket_carry(socket, NULL);
        socket->http->service.receiver->lost(connection);
    }
}

/* Writes at once: asking to be told that the socket is writable would add two system calls and a
 * turn of the loop to every answer. Stopping at the first short write keeps what libwebsockets
 * holds to one frame, so that a slow reader's changes wait in the server, where they merge. */
static size_t write_frames(void *context, const char *bytes, size_t size)
{
    lod_socket *socket = context;
    size_t taken = 0;
    while (taken < size && !lws_partial_buffered(socket->lws)) {
        size_t frame =
            size - taken < LOD_CONTEXT_WRITE_SIZE ? size - taken : LOD_CONTEXT_WRITE_SIZE;
        if (!lod_context_write(socket->lws, (lod_text){bytes + taken, frame}, LWS_WRITE_BINARY)) {
            lose_connection(socket);
            lod_socket_end(socket, LWS_TO_KILL_ASYNC);
            return taken;
        }
        taken += frame;
    }
    if (taken < size) {
        lws_callback_on_writable(socket->lws);
    }
    return taken;
}

static void set_reading(void *context, bool reading)
{
    lod_socket *socket = context;
    lws_rx_flow_control(socket->lws, reading);
}

/* Closing from the writable callback instead would send no close frame on Debian's builds. */
static void close_transport(void *context)
{
    lod_socket *socket = context;
    lod_socket_carry(socket, NULL);
    lws_close_reason(socket->lws, LWS_CLOSE_STATUS_NORMAL, NULL, 0);
    lod_socket_end(socket, LWS_TO_KILL_SYNC);
}

static int socket_of(void *context)
{
    return lws_get_socket_fd(((lod_socket *)context)->lws);
}

bool lod_websocket_open(lod_socket *socket)
{
    static const lod_transport transport = {write_frames, set_reading, close_transport, socket_of,
                                            .is_websocket = true};
    socket->is_websocket = true;
    socket->http->websocket_count++;
    lod_socket_carry(socket, socket->http->service.receiver->open(socket->http->service.server,
                                                                  &transport, socket));
    return socket->connection != NULL;
}

bool lod_websocket_receive(lod_socket *socket, const char *bytes, size_t size)
{
    if (!lws_frame_is_binary(socket->lws)) {
        unsigned char reason[] = "lodd speaks MessagePack-RPC, in binary frames";
        lws_close_reason(socket->lws, LWS_CLOSE_STATUS_UNACCEPTABLE_OPCODE, reason,
                         sizeof reason - 1);
        lose_connection(socket);
        return false;
    }
    if (socket->connection != NULL && size > 0) {
        socket->http->service.receiver->read_size(
            socket->connection); /* the library reads little */
        socket->http->service.receiver->receive(socket->connection, bytes, size);
    }
    return true;
}

void lod_websocket_writable(lod_socket *socket)
{
    if (socket->connection != NULL) {
        socket->http->service.receiver->writable(socket->connection);
    }
}

void lod_websocket_closed(lod_socket *socket)
{
    if (socket->is_websocket) {
        socket->is_websocket = false;
        socket->http->websocket_count--;
        lose_connection(socket);
    }
}

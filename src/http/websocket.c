#include "http/websocket.h"

#include "http/state.h"

static void lose_connection(lod_websocket *websocket)
{
    lod_connection *connection = websocket->connection;
    websocket->connection = NULL;
    if (connection != NULL) {
        lod_connection_lost(connection);
    }
}

/* `when` is LWS_TO_KILL_SYNC or LWS_TO_KILL_ASYNC. */
static void end_socket(struct lws *socket, int when)
{
    /* libwebsockets arms its timers only after it has served something. */
    lws_cancel_service_pt(socket);
    lws_set_timeout(socket, PENDING_TIMEOUT_CLOSE_SEND, when);
}

/* Writes at once: asking to be told that the socket is writable would add two system calls and a
 * turn of the loop to every answer. Stopping at the first short write keeps what libwebsockets
 * holds to one frame, so that a slow reader's changes wait in the server, where they merge. */
static size_t write_frames(void *context, const char *bytes, size_t size)
{
    lod_websocket *websocket = context;
    size_t taken = 0;
    while (taken < size && !lws_partial_buffered(websocket->socket)) {
        size_t frame =
            size - taken < LOD_CONTEXT_WRITE_SIZE ? size - taken : LOD_CONTEXT_WRITE_SIZE;
        if (!lod_context_write(websocket->socket, (lod_text){bytes + taken, frame},
                               LWS_WRITE_BINARY)) {
            lose_connection(websocket);
            end_socket(websocket->socket, LWS_TO_KILL_ASYNC);
            return taken;
        }
        taken += frame;
    }
    if (taken < size) {
        lws_callback_on_writable(websocket->socket);
    }
    return taken;
}

static void set_reading(void *context, bool reading)
{
    lod_websocket *websocket = context;
    lws_rx_flow_control(websocket->socket, reading);
}

/* This starts the closing handshake, which has five seconds. Closing from the writable callback
 * would send no close frame on Debian's builds. */
static void close_transport(void *context)
{
    lod_websocket *websocket = context;
    websocket->connection = NULL;
    lws_close_reason(websocket->socket, LWS_CLOSE_STATUS_NORMAL, NULL, 0);
    end_socket(websocket->socket, LWS_TO_KILL_SYNC);
}

bool lod_websocket_open(lod_websocket *websocket, struct lws *socket)
{
    static const lod_transport transport = {write_frames, set_reading, close_transport};
    lod_http *http = lod_http_of(socket);
    http->websocket_count++;
    websocket->socket = socket;
    websocket->connection = lod_connection_open(http->server, &transport, websocket);
    return websocket->connection != NULL;
}

bool lod_websocket_receive(lod_websocket *websocket, const char *bytes, size_t size)
{
    if (!lws_frame_is_binary(websocket->socket)) {
        unsigned char reason[] = "lodd speaks MessagePack-RPC, in binary frames";
        lws_close_reason(websocket->socket, LWS_CLOSE_STATUS_UNACCEPTABLE_OPCODE, reason,
                         sizeof reason - 1);
        lose_connection(websocket);
        return false;
    }
    if (websocket->connection != NULL && size > 0) {
        lod_connection_receive(websocket->connection, bytes, size);
    }
    return true;
}

void lod_websocket_writable(lod_websocket *websocket)
{
    if (websocket->connection != NULL) {
        lod_connection_writable(websocket->connection);
    }
}

void lod_websocket_closed(lod_websocket *websocket)
{
    if (websocket != NULL && websocket->socket != NULL) {
        lod_http_of(websocket->socket)->websocket_count--;
        lose_connection(websocket);
        websocket->socket = NULL;
    }
}

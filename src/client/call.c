#include "client/call.h"

/* A call in progress. */
typedef struct exchange {
    lod_client *client;
    lod_text unsent;
    bool awaits_response;
    client_result result;
    lod_error refusal; /* LOD_OK unless the response was an error */
} exchange;

/* The response is copied, so that it outlasts the notifications behind it. */
static lod_status take_response(exchange *call, lod_text bytes, lod_error *error)
{
    lod_client *client = call->client;
    wire_arena_clear(&client->response_arena);
    wire_buffer_rewind(&client->response, 0);
    wire_pack_raw(&client->response, bytes);
    if (client->response.failed) {
        return lod_fail_memory(error);
    }
    wire_message message;
    if (wire_message_read(&client->response_arena, wire_buffer_bytes(&client->response), &message,
                          error) != LOD_OK) {
        return error->status;
    }
    if (!call->awaits_response || message.id != client->last_id) {
        return lod_fail(error, LOD_BAD_REQUEST, "a response to no request");
    }
    call->awaits_response = false;
    if (message.error != NULL) {
        wire_error_read(message.error, &call->refusal);
    } else if (call->result.read != NULL) {
        return call->result.read(&client->response_arena, message.result, call->result.out, error);
    }
    return LOD_OK;
}

static lod_status take_messages(exchange *call, lod_error *error)
{
    lod_client *client = call->client;
    lod_text bytes;
    lod_status status = LOD_OK;
    while (status == LOD_OK &&
           (status = client_inbox_take(&client->inbox, &bytes, error)) == LOD_OK &&
           bytes.size > 0) {
        wire_message message;
        wire_arena_clear(&client->notification_arena);
        status = wire_message_read(&client->notification_arena, bytes, &message, error);
        if (status == LOD_OK && message.kind == WIRE_RESPONSE) {
            status = take_response(call, bytes, error);
        } else if (status == LOD_OK && message.kind == WIRE_NOTIFICATION) {
            status = client_notifications_handle(&client->notifications,
                                                 &client->notification_arena, &message, error);
        }
    }
    if (status == LOD_OK || status == LOD_UNAVAILABLE) {
        return status;
    }
    return lod_fail(error, LOD_UNAVAILABLE, "the peer does not speak lodd's protocol (%s)",
                    lod_error_message(error).text);
}

static lod_status receive(exchange *call, lod_error *error)
{
    lod_client *client = call->client;
    lod_status status = client_link_receive(&client->link, &client->inbox.bytes, error);
    return status == LOD_OK ? take_messages(call, error) : status;
}

static bool is_sending(const exchange *call)
{
    return call->unsent.size > 0 || client_link_is_sending(&call->client->link);
}

/* A daemon that refuses a message says why before it closes, and that is the better error. */
static void read_close_reason(exchange *call)
{
    lod_error ignored;
    while (client_wait(call->client->link.socket, POLLIN, 0) > 0 &&
           receive(call, &ignored) == LOD_OK) {
    }
}

/* The daemon stops reading from a client that does not read, so writing alone could deadlock. */
static lod_status send_and_receive(exchange *call, lod_error *error)
{
    lod_client *client = call->client;
    for (;;) {
        if (is_sending(call) && client_link_send(&client->link, &call->unsent, error) != LOD_OK) {
            read_close_reason(call);
            return error->status;
        }
        if (!is_sending(call) && !call->awaits_response) {
            return LOD_OK;
        }
        short wanted = is_sending(call) ? POLLIN | POLLOUT : POLLIN;
        int events = client_wait(client->link.socket, wanted, client->timeout_ms);
        if (events == 0) {
            return lod_fail(error, LOD_UNAVAILABLE, "the daemon was silent for %g seconds",
                            client->timeout_ms / 1000.0);
        }
        if (events > 0 && events != POLLOUT && receive(call, error) != LOD_OK) {
            return error->status;
        }
    }
}

lod_status client_check_idle(const lod_client *client, lod_error *error)
{
    return client->is_busy ? lod_fail(error, LOD_CONFLICT, "a callback may not use its client")
                           : LOD_OK;
}

static lod_status check_ready(const lod_client *client, lod_error *error)
{
    if (client_check_idle(client, error) != LOD_OK) {
        return error->status;
    }
    if (client->loss.status != LOD_OK) {
        *error = client->loss;
    }
    return client->loss.status;
}

static lod_status lose(lod_client *client, lod_error *error)
{
    if (client->notifications.close_reason.status != LOD_OK) {
        *error = client->notifications.close_reason;
    }
    client->loss = *error;
    client_link_close(&client->link);
    return error->status;
}

/* The daemon would close the connection over a message that is too large, or that is broken by
 * bytes which the caller only claimed to be MessagePack. */
static lod_status check_request(const lod_client *client, lod_error *error)
{
    const wire_buffer *request = &client->request;
    if (request->failed) {
        return lod_fail_memory(error);
    }
    wire_scanner scanner = {0};
    size_t size = 0;
    lod_status status =
        wire_scan(&scanner, wire_buffer_bytes(request), client->message_size, &size, error);
    if (status != LOD_LIMIT && size != request->count) {
        return lod_fail(error, LOD_BAD_REQUEST,
                        "meta, data or source is not one MessagePack value");
    }
    return status;
}

static lod_status run(exchange *call, lod_error *error)
{
    lod_client *client = call->client;
    if (check_request(client, error) != LOD_OK) {
        return error->status;
    }
    call->unsent = wire_buffer_bytes(&client->request);
    client->is_busy = true;
    lod_status status = send_and_receive(call, error);
    client->is_busy = false;
    if (status != LOD_OK) {
        return lose(client, error);
    }
    if (call->refusal.status != LOD_OK) {
        *error = call->refusal;
    }
    return call->refusal.status;
}

lod_status client_begin_call(lod_client *client, wire_method method, lod_error *error)
{
    if (check_ready(client, error) != LOD_OK) {
        return error->status;
    }
    wire_buffer_rewind(&client->request, 0);
    wire_begin_request(&client->request, ++client->last_id, wire_method_name(method));
    return LOD_OK;
}

lod_status client_finish_call(lod_client *client, client_result result, lod_error *error)
{
    return run(&(exchange){.client = client, .awaits_response = true, .result = result}, error);
}

lod_status client_call(lod_client *client, const wire_request *request, client_result result,
                       lod_error *error)
{
    if (client_begin_call(client, request->method, error) != LOD_OK) {
        return error->status;
    }
    wire_pack_params(&client->request, request);
    return client_finish_call(client, result, error);
}

lod_status client_notify(lod_client *client, const wire_request *request, lod_error *error)
{
    if (check_ready(client, error) != LOD_OK) {
        return error->status;
    }
    wire_buffer_rewind(&client->request, 0);
    wire_begin_notification(&client->request, wire_method_name(request->method));
    wire_pack_params(&client->request, request);
    return run(&(exchange){.client = client}, error);
}

lod_status client_listen(lod_client *client, int timeout_ms, lod_error *error)
{
    /* Enough for a frame's worth, and few enough that a flood cannot hold the caller. */
    enum {
        MAX_READS = 64,
    };
    if (check_ready(client, error) != LOD_OK) {
        return error->status;
    }
    exchange call = {.client = client};
    lod_status status = LOD_OK;
    client->is_busy = true;
    for (int reads = 0; status == LOD_OK && reads < MAX_READS; reads++) {
        if (client_wait(client->link.socket, POLLIN, reads == 0 ? timeout_ms : 0) <= 0) {
            break;
        }
        status = receive(&call, error);
    }
    client->is_busy = false;
    return status == LOD_OK ? LOD_OK : lose(client, error);
}

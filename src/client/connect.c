#include "client/connect.h"

#include "base/bytes.h"
#include "client/handover.h"

#include <inttypes.h>
#include <stdio.h>

static lod_status read_hello(wire_arena *arena, const wire_value *value, void *out,
                             lod_error *error)
{
    lod_client *client = out;
    const wire_value *size = wire_find(wire_find(value, "limits"), "message_size");
    const wire_value *memory = wire_find(value, "edit_id_ms");
    client->edit_id_ms = 0;
    if ((size != NULL && wire_read_size(arena, size, &client->message_size, error) != LOD_OK) ||
        (memory != NULL && wire_read_uint32(arena, memory, &client->edit_id_ms, error) != LOD_OK)) {
        return error->status;
    }
    client->inbox.max_size = client->message_size;
    return LOD_OK;
}

static lod_status say_hello(lod_client *client, lod_error *error)
{
    wire_request hello = {.method = WIRE_HELLO,
                          .hello = {WIRE_PROTOCOL, lod_text_of(client->route.token)}};
    bool is_plain = client->link.tls == NULL;
    lod_status status = client_call(client, &hello, (client_result){read_hello, client}, error);
    if (client->request.at != NULL) {
        lod_wipe(client->request.at, client->request.count);
    }
    if (is_plain && !lod_client_is_connected(client) &&
        client->notifications.close_reason.status == LOD_OK) {
        return lod_fail(error, status, "%s; a daemon with TLS is reached as tls://HOST:PORT",
                        lod_error_message(error).text);
    }
    return status;
}

static void forget_connection(lod_client *client)
{
    lod_client_listener listener = client->notifications.listener;
    client_link_close(&client->link);
    client_notifications_close(&client->notifications);
    client->notifications = (client_notifications){listener};
    wire_buffer_free(&client->inbox.bytes);
    client->inbox = (client_inbox){0};
    client->message_size = WIRE_MAX_MESSAGE_SIZE;
    client->is_tied = false;
    client->loss.status = LOD_OK;
}

/* With `is_cut_off`, it passes over a daemon that cannot reach its database, and says so there. */
static lod_status dial(lod_client *client, bool *is_cut_off, lod_error *error)
{
    const client_target *target = client_route_next(&client->route);
    forget_connection(client);
    client->timeout_ms = target->timeout_ms;
    lod_status status = client_link_open(&client->link, target, error);
    status = status == LOD_OK ? say_hello(client, error) : status;
    if (status == LOD_OK && is_cut_off != NULL) {
        status = lod_client_ping(client, error);
        *is_cut_off = status == LOD_UNAVAILABLE && lod_client_is_connected(client);
    }
    client->timeout_ms = client->route.timeout_ms;
    status = status == LOD_OK ? client_hand_over(client, error) : status;
    if (status != LOD_OK) {
        client->loss = *error;
        client_link_close(&client->link);
    }
    return status;
}

lod_status client_connect_any(lod_client *client, client_attempts *attempts, lod_error *error)
{
    size_t count = client->route.targets.count;
    for (size_t dials = 0;; dials++) {
        bool is_cut_off = false;
        lod_status status = dial(client, count > 1 && dials < count ? &is_cut_off : NULL, error);
        bool may_pass = status == LOD_UNAVAILABLE || status == LOD_LIMIT || status == LOD_NOT_FOUND;
        if (is_cut_off) {
            attempts->failures = 0; /* so that its turn comes again */
        } else if (!may_pass || !client_attempts_go_on(attempts, 1)) {
            return status;
        }
    }
}

lod_status lod_client_reconnect(lod_client *client, lod_error *error)
{
    if (client_check_idle(client, error) != LOD_OK) {
        return error->status;
    }
    client_attempts attempts = client_attempts_begin(&client->route, client->route.retry_ms);
    return client_connect_any(client, &attempts, error);
}

bool client_move_on(lod_client *client, lod_error *error)
{
    if (client->route.targets.count == 1 || client->is_tied || client->kept.views.count > 0) {
        return false;
    }
    client_attempts attempts = client_attempts_begin(&client->route, 0);
    (void)client_connect_any(client, &attempts, error);
    return true;
}

static lod_status send_until_answered(lod_client *client, wire_method method, lod_text params,
                                      client_result result, lod_error *error)
{
    int remembered = (int)(client->edit_id_ms / 2);
    int time = client->route.retry_ms < remembered ? client->route.retry_ms : remembered;
    client_attempts attempts = client_attempts_begin(&client->route, time);
    for (;;) {
        if (!lod_client_is_connected(client) &&
            client_connect_any(client, &attempts, error) != LOD_OK) {
            return error->status;
        }
        lod_status status = client_begin_call(client, method, error);
        if (status == LOD_OK) {
            wire_pack_raw(&client->request, params);
            status = client_finish_call(client, result, error);
        }
        if (status != LOD_UNAVAILABLE) {
            return status;
        }
        /* A daemon that is cut off from its database may be alone in that. */
        lod_error ignored;
        bool stays = lod_client_is_connected(client) && !client_move_on(client, &ignored);
        if (!client_attempts_go_on(&attempts, stays ? attempts.round : 1)) {
            return status;
        }
    }
}

lod_status client_call_edit(lod_client *client, wire_request *request, client_result result,
                            lod_error *error)
{
    if (client_check_idle(client, error) != LOD_OK) {
        return error->status;
    }
    client->is_tied |= request->keep == WIRE_KEEP_CONNECTION ||
                       (request->method == WIRE_SCENE_REGISTER && request->edit.owner != 0);
    uint64_t random[2];
    if (client->route.retry_ms == 0 || client->edit_id_ms == 0 || client->is_tied ||
        !client_random(&random[0]) || !client_random(&random[1])) {
        return client_call(client, request, result, error);
    }
    char id[2 * sizeof random + 1];
    (void)snprintf(id, sizeof id, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    request->edit_id = lod_text_of(id);

    /* The request may borrow from the last response, which connecting would overwrite. */
    wire_buffer params = {0};
    wire_pack_params(&params, request);
    request->edit_id = (lod_text){0};
    lod_status status = params.failed
                            ? lod_fail_memory(error)
                            : send_until_answered(client, request->method,
                                                  wire_buffer_bytes(&params), result, error);
    wire_buffer_free(&params);
    return status;
}

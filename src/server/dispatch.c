#include "server/dispatch.h"

#include "server/methods.h"
#include "server/registry.h"
#include "server/state.h"

enum {
    /* Near enough what decoding takes, which spares every camera two readings of the clock. */
    MESSAGE_NS = 200,
    BYTE_NS = 2,
};

typedef struct route {
    lod_method *method;
    lod_role role;

    /* It changes nothing that a job depends on, so the batch can keep the jobs of others. */
    bool spares_batch;

    /* It waits until no earlier response is held behind changes: its own must keep its place among
     * `edited` notifications, or it would discard changes that those responses must follow. */
    bool needs_clear_outbox;
} route;

static const route routes[WIRE_METHOD_COUNT] = {
    [WIRE_HELLO] = {lod_method_hello, LOD_ROLE_VIEWER, .spares_batch = true},
    [WIRE_PING] = {lod_method_ping, LOD_ROLE_VIEWER, .spares_batch = true},
    [WIRE_STATS] = {lod_method_stats, LOD_ROLE_ADMIN},
    [WIRE_SCENE_REGISTER] = {lod_method_register, LOD_ROLE_PUBLISHER},
    [WIRE_SCENE_MOVE] = {lod_method_move, LOD_ROLE_PUBLISHER},
    [WIRE_SCENE_REPLACE] = {lod_method_replace, LOD_ROLE_PUBLISHER},
    [WIRE_SCENE_DROP] = {lod_method_drop, LOD_ROLE_PUBLISHER},
    [WIRE_SCENE_GET] = {lod_method_get, LOD_ROLE_VIEWER, .needs_clear_outbox = true},
    [WIRE_SCENE_FOLLOW] = {lod_method_follow, LOD_ROLE_VIEWER, .needs_clear_outbox = true},
    [WIRE_SCENE_LIST] = {lod_method_list, LOD_ROLE_VIEWER, .needs_clear_outbox = true},
    [WIRE_SCENE_EVALUATE] = {lod_method_evaluate, LOD_ROLE_VIEWER, .needs_clear_outbox = true},
    [WIRE_VIEW_OPEN] = {lod_method_open, LOD_ROLE_VIEWER},
    [WIRE_VIEW_CAMERA] = {lod_method_camera, LOD_ROLE_VIEWER, .spares_batch = true},
    [WIRE_VIEW_SET] = {lod_method_set, LOD_ROLE_VIEWER},
    [WIRE_VIEW_OVERRIDE] = {lod_method_override, LOD_ROLE_VIEWER},
    [WIRE_VIEW_EXPLAIN] = {lod_method_explain, LOD_ROLE_VIEWER},
    [WIRE_VIEW_WATCH] = {lod_method_watch, LOD_ROLE_VIEWER},
    [WIRE_VIEW_RESUME] = {lod_method_resume, LOD_ROLE_VIEWER},
    [WIRE_VIEW_CLOSE] = {lod_method_close, LOD_ROLE_VIEWER, .needs_clear_outbox = true},
};

static lod_progress wait_for_output(lod_connection *connection)
{
    connection->waits_for_output = true;
    return LOD_STALLED;
}

/* Changes merge across a response only for a client that does not keep up. */
static bool is_output_behind(const lod_connection *connection)
{
    const lod_outbox *outbox = &connection->outbox;
    const lod_server *server = connection->server;
    return lod_outbox_unsent_size(outbox) >=
               lod_quota_allowance(connection, server->settings.limits.unsent_size) ||
           (lod_queue_size(&outbox->held) > 0 && !connection->is_blocked);
}

static lod_status scan(lod_connection *connection, lod_error *error)
{
    const lod_server_limits *limits = &connection->server->settings.limits;
    size_t max_size = limits->message_size;
    if (connection->account == NULL) {
        uint64_t used = connection->inbox.taken + connection->handled;
        max_size = used < limits->hello_size ? limits->hello_size - (size_t)used : 0;
    }
    lod_text unread = lod_connection_unread(connection);
    lod_status status =
        wire_scan(&connection->scanner, unread, max_size, &connection->message_size, error);
    connection->partial = status == LOD_OK && connection->message_size == 0 ? unread.size : 0;
    if (status == LOD_LIMIT && connection->account == NULL) {
        return lod_fail(error, LOD_LIMIT,
                        "only %zu bytes may come before a hello with a valid token",
                        limits->hello_size);
    }
    return status;
}

static lod_progress break_off(lod_connection *connection, const lod_error *error)
{
    if (connection->job_count > 0) {
        connection->scanner = (wire_scanner){0};
        return LOD_NEEDS_BATCH;
    }
    if (error->status == LOD_LIMIT) {
        connection->server->counters[LOD_COUNTER_LIMIT_MESSAGE_SIZE]++;
    }
    lod_connection_fail(connection, error);
    return LOD_STALLED;
}

static lod_status find_route(lod_call *call, const wire_message *message, lod_error *error)
{
    if (message->kind == WIRE_RESPONSE) {
        return lod_fail(error, LOD_BAD_REQUEST, "a response came, but the daemon asks nothing");
    }
    wire_method *method = &call->caller.method;
    if (wire_method_find(message->method, method, error) != LOD_OK) {
        return error->status;
    }
    if (*method == WIRE_HELLO) {
        return LOD_OK;
    }
    if (call->caller.connection->account == NULL) {
        return lod_fail(error, LOD_UNAUTHORIZED, "this daemon needs a hello with a token first");
    }
    return lod_token_check_role(lod_call_token(call), routes[*method].role, error);
}

static lod_status call_method(lod_call *call, const wire_message *message, lod_error *error)
{
    wire_request *request = &call->request;
    if (wire_request_read(&call->server->arena, call->caller.method, message, request, error) !=
        LOD_OK) {
        return error->status;
    }
    if (request->scene.size > 0 &&
        lod_token_check_scene(lod_call_token(call), request->scene, error) != LOD_OK) {
        return error->status;
    }
    return routes[call->caller.method].method(call, error);
}

/* Anything but a camera takes effect at once, so it waits for the connection's own jobs. */
static lod_status call_in_order(lod_call *call, const wire_message *message, lod_error *error)
{
    lod_connection *connection = call->caller.connection;
    const route *way = &routes[call->caller.method];
    if (connection->job_count > 0) {
        call->put_off = LOD_NEEDS_BATCH;
        return LOD_OK;
    }
    if (!way->spares_batch) {
        lod_batch_run(call->server);
    }
    if (way->needs_clear_outbox && lod_queue_size(&connection->outbox.held) > 0) {
        call->put_off = wait_for_output(connection);
        return LOD_OK;
    }
    uint64_t start = uv_hrtime();
    lod_status status = call_method(call, message, error);
    connection->spent += uv_hrtime() - start;
    /* At once, since many connections may each ask for a large result in the same turn. */
    lod_quota_recount(connection);
    return status;
}

static lod_progress take(lod_connection *connection, const wire_message *message)
{
    lod_server *server = connection->server;
    lod_call call;
    call.server = server;
    call.caller = (lod_caller){connection, WIRE_HELLO, message->id, message->kind == WIRE_REQUEST};
    call.put_off = LOD_WENT_ON;

    lod_error error;
    lod_status status = find_route(&call, message, &error);
    bool is_camera = call.caller.method == WIRE_VIEW_CAMERA;
    if (status == LOD_OK) {
        status = (is_camera ? call_method : call_in_order)(&call, message, &error);
    }
    if (status != LOD_OK && connection->job_count > 0) {
        return LOD_NEEDS_BATCH;
    }
    if (status != LOD_OK) {
        lod_reply_error(&call.caller, message->method, &error);
    } else if (call.put_off != LOD_WENT_ON) {
        return call.put_off;
    }
    server->counters[LOD_COUNTER_MESSAGES]++;
    connection->handled += connection->message_size;
    connection->message_size = 0;

    /* Only steps gain from a long slice, by filling a batch. */
    bool has_had_enough = !is_camera && connection->spent > server->turns.slice / 4;
    return has_had_enough && lod_connection_has_input(connection) ? LOD_YIELDED : LOD_WENT_ON;
}

lod_progress lod_dispatch(lod_connection *connection)
{
    if (connection->commit.entry != NULL || lod_registry_keeps_waiting(connection)) {
        return LOD_STALLED;
    }
    if (is_output_behind(connection)) {
        return wait_for_output(connection);
    }
    lod_error error;
    if (connection->message_size == 0 && scan(connection, &error) != LOD_OK) {
        return break_off(connection, &error);
    }
    if (connection->message_size == 0) {
        return LOD_STALLED;
    }
    lod_text bytes = {lod_connection_unread(connection).data, connection->message_size};
    connection->spent += MESSAGE_NS + BYTE_NS * bytes.size;

    wire_arena *arena = &connection->server->arena;
    wire_message message = {0};
    lod_progress progress = wire_message_read(arena, bytes, &message, &error) == LOD_OK
                                ? take(connection, &message)
                                : break_off(connection, &error);
    wire_arena_clear(arena);
    return progress;
}

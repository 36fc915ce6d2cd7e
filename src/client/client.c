/* A connection's life, and the calls that concern no scene. */
#include "client/call.h"

#include <string.h>

static lod_client *create(const lod_client_config *config)
{
    lod_client *client = calloc(1, sizeof *client);
    if (client == NULL) {
        return NULL;
    }
    if (!wire_arena_init(&client->notification_arena, WIRE_ARENA_LARGE)) {
        free(client);
        return NULL;
    }
    if (!wire_arena_init(&client->response_arena, WIRE_ARENA_SMALL)) {
        wire_arena_close(&client->notification_arena);
        free(client);
        return NULL;
    }
    client->link.socket = -1;
    client->kept.listener = config->listener;
    client->notifications.listener =
        config->retry_ms > 0 ? client_kept_listener(&client->kept) : config->listener;
    client->notification_arena.is_lenient = true;
    client->response_arena.is_lenient = true;
    client->response_arena.is_stored = true;
    return client;
}

lod_status lod_client_connect(const lod_client_config *config, lod_client **client,
                              lod_error *error)
{
    static const lod_client_config defaults = {0};
    config = config == NULL ? &defaults : config;
    *client = create(config);
    if (*client == NULL) {
        return lod_fail_memory(error);
    }
    if (client_route_init(&(*client)->route, config, error) != LOD_OK ||
        lod_client_reconnect(*client, error) != LOD_OK) {
        lod_client_close(*client);
        *client = NULL;
        return error->status;
    }
    return LOD_OK;
}

void lod_client_close(lod_client *client)
{
    if (client == NULL) {
        return;
    }
    client_link_close(&client->link);
    client_route_close(&client->route);
    client_kept_close(&client->kept);
    client_notifications_close(&client->notifications);
    wire_buffer_free(&client->request);
    wire_buffer_free(&client->inbox.bytes);
    wire_buffer_free(&client->response);
    wire_arena_close(&client->response_arena);
    wire_arena_close(&client->notification_arena);
    free(client);
}

bool lod_client_is_connected(const lod_client *client)
{
    return client->loss.status == LOD_OK;
}

const char *lod_client_address(const lod_client *client)
{
    return client->route.targets.at[client->route.turn].name;
}

int lod_client_socket(const lod_client *client)
{
    return client->link.socket;
}

static lod_status report_refusal(lod_client *client, lod_error *error)
{
    lod_status status = client->notifications.refusal.status;
    if (status != LOD_OK) {
        *error = client->notifications.refusal;
        client->notifications.refusal.status = LOD_OK;
    }
    return status;
}

lod_status lod_client_poll(lod_client *client, int timeout_ms, lod_error *error)
{
    bool has_refusal = client->notifications.refusal.status != LOD_OK;
    lod_status status = client_listen(client, has_refusal ? 0 : timeout_ms, error);
    return status == LOD_OK ? report_refusal(client, error) : status;
}

lod_status lod_client_ping(lod_client *client, lod_error *error)
{
    lod_status status =
        client_call(client, &(wire_request){.method = WIRE_PING}, (client_result){0}, error);
    return status == LOD_OK ? report_refusal(client, error) : status;
}

typedef struct stat_list {
    const lod_stat *at;
    size_t count;
} stat_list;

static lod_status read_stat(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    return wire_read_double(arena, value, &((lod_stat *)out)->value, error);
}

static lod_status read_stats(wire_arena *arena, const wire_value *value, void *out,
                             lod_error *error)
{
    stat_list *list = out;
    return wire_read_named(arena, value, read_stat, sizeof(lod_stat), &list->at, &list->count,
                           error);
}

lod_status lod_client_stats(lod_client *client, const lod_stat **stats, size_t *count,
                            lod_error *error)
{
    stat_list list = {0};
    lod_status status = client_call(client, &(wire_request){.method = WIRE_STATS},
                                    (client_result){read_stats, &list}, error);
    *stats = list.at;
    *count = list.count;
    return status;
}

#include "server/server.h"

#include "log/log.h"
#include "server/descriptors.h"
#include "server/lost.h"
#include "server/registry.h"
#include "server/state.h"
#include "server/viewer.h"

enum {
    MOST_DEFAULT_THREADS = 16, /* past this, the loop's own part of a turn is what takes the time */
};

static lod_status on_recovered(void *context, lod_text name, lod_scene *scene, uint64_t revision,
                               lod_error *error)
{
    lod_entry *entry;
    lod_status status = lod_registry_add(context, name, scene, &entry, error);
    if (status == LOD_OK) {
        entry->revision = revision;
        lod_log_info("recovered scene \"%s\" with %zu roots", lod_quote(name).text,
                     lod_scene_root_count(scene));
    }
    return status;
}

static void on_notice(void *context, const char *message)
{
    (void)context;
    lod_log_warning("%s", message);
}

static size_t thread_count(size_t asked)
{
    if (asked > 0) {
        return asked < LOD_MAX_THREADS ? asked : LOD_MAX_THREADS;
    }
    size_t cores = uv_available_parallelism();
    return cores < MOST_DEFAULT_THREADS ? cores : MOST_DEFAULT_THREADS;
}

static lod_status acquire(lod_server *server, lod_error *error)
{
    const lod_server_settings *settings = &server->settings;
    lod_descriptors_reserve(server->loop, settings->limits.connections);
    server->reader = lod_reader_create();
    if (server->reader == NULL) {
        return lod_fail_memory(error);
    }
    if (lod_batch_init(&server->batch, thread_count(settings->threads), error) != LOD_OK) {
        return error->status;
    }
    lod_store_config config = {
        .directory = settings->state_dir,
        .scene = {settings->limits.scene, settings->custom_types, settings->custom_type_count},
        .context = server,
        .recovered = on_recovered,
        .notice = on_notice,
    };
    return lod_store_open(server->loop, &config, &server->store, error);
}

lod_status lod_server_create(uv_loop_t *loop, const lod_server_settings *settings,
                             lod_server **server, lod_error *error)
{
    lod_server *made = calloc(1, sizeof *made);
    if (made == NULL || !wire_arena_init(&made->arena, WIRE_ARENA_LARGE)) {
        free(made);
        return lod_fail_memory(error);
    }
    made->loop = loop;
    made->settings = *settings;
    lod_limits_complete(&made->settings.limits);
    made->started_ms = uv_now(loop);
    made->epoch = 1;
    /* So that a cursor from an earlier run is not taken for one of this run's. */
    made->generation = (uint32_t)(uv_hrtime() >> 10);
    lod_list *lists[] = {&made->quota.accounts, &made->lost_views,  &made->doomed,
                         &made->stale_scenes,   &made->stale_views, &made->connections,
                         &made->greeting,       &made->closing,     &made->swollen};
    for (size_t at = 0; at < LOD_COUNT_OF(lists); at++) {
        lod_list_init(lists[at]);
    }
    if (acquire(made, error) != LOD_OK) {
        made->stop.has_begun = true;
        lod_server_destroy(made);
        return error->status;
    }
    lod_turn_init(made);
    lod_alarm_init(made);
    *server = made;
    return LOD_OK;
}

static lod_status check_rights(const lod_connection *connection, lod_error *error)
{
    const lod_token *token = connection->account->token;
    if (token == NULL && lod_connection_tokens(connection) != NULL) {
        return lod_fail(error, LOD_UNAUTHORIZED, "this connection no longer has a valid token");
    }
    for (size_t at = 0; at < connection->subscriptions.count; at++) {
        const lod_entry *entry = connection->subscriptions.at[at].subscription->viewer->entry;
        if (lod_token_check_scene(token, entry->name, error) != LOD_OK) {
            return error->status;
        }
    }
    LOD_EACH (follow, &connection->follows, lod_follow, in_connection) {
        if (lod_token_check_scene(token, follow->entry->name, error) != LOD_OK) {
            return error->status;
        }
    }
    return LOD_OK;
}

static void review_connection(lod_connection *connection)
{
    lod_error error;
    lod_status status = LOD_OK;
    if (connection->account != NULL) {
        status = check_rights(connection, &error);
    } else if (lod_connection_tokens(connection) == NULL && !connection->is_closing) {
        status = lod_connection_admit(connection, NULL, &error);
    }
    if (status != LOD_OK) {
        lod_connection_fail(connection, &error);
    }
    lod_turn_wake(connection);
}

/* These lists are in order of time, so old deadlines must not be later than new ones will be. */
static void shorten_deadlines(lod_server *server)
{
    uint64_t latest = lod_alarm_after(server, server->settings.limits.hello_ms);
    LOD_EACH (stranger, &server->greeting, lod_connection, in_deadlines) {
        stranger->deadline_ms = stranger->deadline_ms < latest ? stranger->deadline_ms : latest;
    }
    latest = lod_alarm_after(server, server->settings.limits.resume_ms);
    LOD_EACH (viewer, &server->lost_views, lod_viewer, in_lost) {
        viewer->expiry_ms = viewer->expiry_ms < latest ? viewer->expiry_ms : latest;
    }
}

void lod_server_reload(lod_server *server, const lod_server_settings *settings)
{
    LOD_EACH (account, &server->quota.accounts, lod_account, in_quota) {
        account->token = account->token == NULL || settings->tokens == NULL
                             ? NULL
                             : lod_tokens_find_again(settings->tokens, account->token);
    }
    if (settings->limits.connections > server->settings.limits.connections) {
        lod_descriptors_reserve(server->loop, settings->limits.connections);
    }
    server->settings.limits = settings->limits;
    lod_limits_complete(&server->settings.limits);
    server->settings.tokens = settings->tokens;
    server->settings.trusts_unix = settings->trusts_unix;
    server->settings.tls = settings->tls;
    for (size_t at = 0; at < server->scenes.pairs.count; at++) {
        const lod_entry *entry = server->scenes.pairs.at[at].value;
        lod_scene_set_limits(entry->scene, &settings->limits.scene);
    }
    LOD_EACH (connection, &server->connections, lod_connection, in_server) {
        review_connection(connection);
    }
    shorten_deadlines(server);
    lod_subscriptions_reap(server);
}

static void on_handle_closed(uv_handle_t *handle)
{
    lod_server *server = handle->data;
    if (--server->stop.open_handles == 0 && server->stop.call != NULL) {
        server->stop.call(server->stop.context, server->stop.status);
    }
}

void lod_server_check_stopped(lod_server *server)
{
    if (!server->stop.has_begun || server->stop.is_closing ||
        !lod_list_is_empty(&server->connections) || server->stream_count > 0) {
        return;
    }
    server->stop.is_closing = true;
    uv_handle_t *handles[] = {
        (uv_handle_t *)&server->turns.prepare, (uv_handle_t *)&server->turns.check,
        (uv_handle_t *)&server->turns.idle, (uv_handle_t *)&server->alarm.timer};
    server->stop.open_handles = LOD_COUNT_OF(handles);
    for (size_t at = 0; at < LOD_COUNT_OF(handles); at++) {
        uv_close(handles[at], on_handle_closed);
    }
}

void lod_server_stop(lod_server *server, lod_stopped_fn *stopped, void *context)
{
    server->stop.call = stopped;
    server->stop.context = context;
    server->stop.has_begun = true;

    lod_error error;
    server->stop.status = lod_store_close(server->store, &error);
    server->store = NULL;
    if (server->stop.status != LOD_OK) {
        lod_log_error("%s", lod_error_message(&error).text);
    }
    LOD_EACH (connection, &server->connections, lod_connection, in_server) {
        lod_connection_shut_down(connection);
    }
    lod_lost_expire(server);
    lod_server_check_stopped(server);
}

void lod_server_destroy(lod_server *server)
{
    if (server == NULL) {
        return;
    }
    while (server->scenes.pairs.count > 0) {
        lod_registry_drop(server->scenes.pairs.at[server->scenes.pairs.count - 1].value);
    }
    lod_sweeper_close(&server->sweeper);
    lod_map_free(&server->scenes);
    lod_map_free(&server->names);
    lod_map_free(&server->secrets);
    lod_batch_close(&server->batch);
    lod_reader_destroy(server->reader);
    wire_buffer_free(&server->unheard);
    wire_arena_close(&server->arena);
    free(server);
}

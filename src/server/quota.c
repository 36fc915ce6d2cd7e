#include "server/quota.h"

#include "server/connection.h"
#include "server/state.h"

enum {
    TIGHT_ALLOWANCE = 64 << 10,
    TOKEN_BUFFER_SHARE = 4, /* one token's buffers may take a quarter of `memory` */
};

lod_account *lod_account_acquire(lod_server *server, const lod_token *token)
{
    LOD_EACH (account, &server->quota.accounts, lod_account, in_quota) {
        if (account->token == token) {
            account->holders++;
            return account;
        }
    }
    lod_account *account = malloc(sizeof *account);
    if (account != NULL) {
        *account = (lod_account){token, .holders = 1};
        lod_list_init(&account->lost_views);
        lod_list_append(&server->quota.accounts, &account->in_quota);
    }
    return account;
}

void lod_account_release(lod_account *account)
{
    if (account != NULL && --account->holders == 0) {
        lod_unlink(&account->in_quota);
        free(account);
    }
}

void lod_quota_recount(lod_connection *connection)
{
    lod_quota *quota = &connection->server->quota;
    const lod_outbox *outbox = &connection->outbox;
    size_t views = connection->view_memory + outbox->backlog_memory;
    size_t buffers = connection->inbox.buffer.capacity + outbox->ready.buffer.capacity +
                     outbox->held.buffer.capacity;
    quota->live.memory += views - connection->counted_views;
    quota->buffer_memory += buffers - connection->counted_buffers;
    if (connection->account != NULL) {
        connection->account->live.memory += views - connection->counted_views;
        connection->account->buffer_memory += buffers - connection->counted_buffers;
    }
    connection->counted_views = views;
    connection->counted_buffers = buffers;
}

size_t lod_quota_memory(const lod_server *server)
{
    const lod_quota *quota = &server->quota;
    return quota->scene_memory + quota->buffer_memory + quota->live.memory + quota->lost.memory;
}

static size_t memory_in_use(const lod_server *server)
{
    return lod_quota_memory(server) - server->quota.lost.memory;
}

size_t lod_quota_room(const lod_server *server)
{
    size_t limit = server->settings.limits.memory;
    return memory_in_use(server) < limit ? limit - memory_in_use(server) : 0;
}

static size_t token_buffer_limit(const lod_server *server)
{
    return server->settings.limits.memory / TOKEN_BUFFER_SHARE;
}

/* The connection's own buffers are left out: `message_size` and `unsent_size` bound those. */
static bool has_token_too_much(const lod_connection *connection)
{
    const lod_account *account = connection->account;
    return account != NULL && account->token != NULL &&
           account->buffer_memory - connection->counted_buffers >
               token_buffer_limit(connection->server);
}

size_t lod_quota_allowance(const lod_connection *connection, size_t usual)
{
    const lod_server *server = connection->server;
    size_t memory = lod_quota_memory(server);
    bool is_tight =
        memory - memory / 8 > server->settings.limits.memory || has_token_too_much(connection);
    return is_tight && usual > TIGHT_ALLOWANCE ? TIGHT_ALLOWANCE : usual;
}

lod_status lod_quota_refuse(lod_server *server, lod_counter counter, const char *who, size_t limit,
                            const char *what, lod_error *error)
{
    server->counters[counter]++;
    return lod_fail(error, LOD_LIMIT, "%s may have at most %zu %s", who, limit, what);
}

lod_status lod_quota_refuse_memory(lod_server *server, lod_error *error)
{
    return lod_quota_refuse(server, LOD_COUNTER_LIMIT_MEMORY, "the daemon",
                            server->settings.limits.memory, "bytes of memory in use", error);
}

lod_status lod_quota_check_memory(lod_server *server, size_t more, lod_error *error)
{
    bool fits = memory_in_use(server) + more <= server->settings.limits.memory;
    return fits ? LOD_OK : lod_quota_refuse_memory(server, error);
}

lod_status lod_quota_check_buffer(const lod_connection *connection, size_t more, lod_error *error)
{
    lod_server *server = connection->server;
    if (has_token_too_much(connection)) {
        return lod_quota_refuse(server, LOD_COUNTER_LIMIT_MEMORY, "a token",
                                token_buffer_limit(server),
                                "bytes of memory in unfinished and unread messages", error);
    }
    return lod_quota_check_memory(server, more, error);
}

lod_status lod_quota_check_view_memory(lod_connection *connection, size_t more, bool is_shared,
                                       lod_error *error)
{
    lod_server *server = connection->server;
    const lod_server_limits *limits = &server->settings.limits;
    const lod_account *account = connection->account;
    lod_quota_recount(connection);
    if (connection->counted_views + more > limits->view_memory_per_connection) {
        return lod_quota_refuse(server, LOD_COUNTER_LIMIT_VIEW_MEMORY, "a connection",
                                limits->view_memory_per_connection, "bytes of memory in views",
                                error);
    }
    if (!is_shared) {
        return LOD_OK;
    }
    if (account->token != NULL && account->live.memory + more > limits->view_memory_per_token) {
        return lod_quota_refuse(server, LOD_COUNTER_LIMIT_VIEW_MEMORY, "a token",
                                limits->view_memory_per_token, "bytes of memory in views", error);
    }
    return lod_quota_check_memory(server, more, error);
}

lod_status lod_quota_check_view(lod_connection *connection, const lod_connection *giver,
                                size_t more, lod_error *error)
{
    lod_server *server = connection->server;
    const lod_server_limits *limits = &server->settings.limits;
    const lod_account *account = connection->account;
    if (giver == connection) {
        return LOD_OK;
    }
    if (connection->subscriptions.count >= limits->views_per_connection) {
        return lod_quota_refuse(server, LOD_COUNTER_LIMIT_VIEWS, "a connection",
                                limits->views_per_connection, "views", error);
    }
    bool is_new_to_token = giver == NULL || giver->account != account;
    if (is_new_to_token && account->token != NULL &&
        account->live.views >= limits->views_per_token) {
        return lod_quota_refuse(server, LOD_COUNTER_LIMIT_VIEWS, "a token", limits->views_per_token,
                                "views", error);
    }
    if (giver == NULL && server->quota.live.views >= limits->views) {
        return lod_quota_refuse(server, LOD_COUNTER_LIMIT_VIEWS, "the daemon", limits->views,
                                "views", error);
    }
    return lod_quota_check_view_memory(connection, more, is_new_to_token, error);
}

bool lod_quota_is_crowded(const lod_server *server, const lod_account *account)
{
    const lod_server_limits *limits = &server->settings.limits;
    const lod_quota *quota = &server->quota;
    if (account == NULL) {
        return quota->lost.views > 0 && (quota->live.views + quota->lost.views > limits->views ||
                                         lod_quota_memory(server) > limits->memory);
    }
    return account->lost.views > 0 && account->token != NULL &&
           (account->live.views + account->lost.views > limits->views_per_token ||
            account->live.memory + account->lost.memory > limits->view_memory_per_token);
}

/* The methods that concern no scene. */
#include "server/methods.h"

#include "server/stale.h"
#include "server/state.h"

#include <inttypes.h>

static lod_status authenticate(const lod_call *call, lod_error *error)
{
    lod_connection *connection = call->caller.connection;
    const lod_tokens *tokens = lod_connection_tokens(connection);
    lod_text secret = call->request.hello.token;
    if (connection->account != NULL && (tokens == NULL || secret.size == 0)) {
        return LOD_OK;
    }
    const lod_token *token = NULL;
    if (tokens != NULL && lod_tokens_find(tokens, secret, &token, error) != LOD_OK) {
        return error->status;
    }
    if (connection->account == NULL) {
        return lod_connection_admit(connection, token, error);
    }
    return token == connection->account->token
               ? LOD_OK
               : lod_fail(error, LOD_CONFLICT, "this connection has another token already");
}

lod_status lod_method_hello(lod_call *call, lod_error *error)
{
    if (call->request.hello.protocol != WIRE_PROTOCOL) {
        lod_fail(error, LOD_BAD_REQUEST, "this daemon speaks version %d, not %" PRIu64,
                 WIRE_PROTOCOL, call->request.hello.protocol);
        return lod_error_within(error, "protocol");
    }
    if (authenticate(call, error) != LOD_OK) {
        return error->status;
    }
    wire_buffer *out = lod_reply_begin(&call->caller);
    wire_pack_map(out, 3);
    wire_put_uint(out, "protocol", WIRE_PROTOCOL);
    wire_put_string(out, "version", lod_version());
    wire_pack_string(out, "limits");
    wire_pack_map(out, LOD_LIMIT_COUNT);
    for (size_t at = 0; at < LOD_LIMIT_COUNT; at++) {
        const lod_limit_info *info = &lod_limit_infos[at];
        wire_put_uint(out, info->name, lod_limit_get(&call->server->settings.limits, info));
    }
    return LOD_OK;
}

lod_status lod_method_ping(lod_call *call, lod_error *error)
{
    lod_status status = lod_stale_catch_up(call->caller.connection, &call->put_off, error);
    if (status == LOD_OK && call->put_off == LOD_WENT_ON) {
        lod_reply_nil(&call->caller);
    }
    return status;
}

lod_status lod_method_stats(lod_call *call, lod_error *error)
{
    (void)error;
    uint64_t values[LOD_COUNTER_COUNT];
    lod_server_count(call->server, values);
    wire_buffer *out = lod_reply_begin(&call->caller);
    wire_pack_map(out, LOD_COUNTER_COUNT);
    for (size_t at = 0; at < LOD_COUNTER_COUNT; at++) {
        const lod_counter_info *info = &lod_counter_infos[at];
        if (info->is_seconds) {
            wire_put_double(out, info->name, (double)values[at] / 1e9);
        } else {
            wire_put_uint(out, info->name, values[at]);
        }
    }
    return LOD_OK;
}

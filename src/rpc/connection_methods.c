/* The methods that concern no scene. */
#include "rpc/methods.h"

#include <inttypes.h>

static lod_status authenticate(const lod_call *call, lod_error *error)
{
    lod_session *session = call->session;
    lod_text secret = call->request.hello.token;
    if (!call->calls->needs_token || (session->tenant != NULL && secret.size == 0)) {
        return LOD_OK;
    }
    const lod_token *token;
    if (lod_tokens_find(session->sessions->quota->tokens, secret, &token, error) != LOD_OK) {
        return error->status;
    }
    if (session->tenant == NULL) {
        return lod_session_admit(session, token, error);
    }
    return token == session->tenant->token
               ? LOD_OK
               : lod_fail(error, LOD_CONFLICT, "this connection has another token already");
}

lod_status lod_start_hello(lod_call *call)
{
    lod_error *error = &call->error;
    if (call->request.hello.protocol != WIRE_PROTOCOL) {
        lod_fail(error, LOD_BAD_REQUEST, "this daemon speaks version %d, not %" PRIu64,
                 WIRE_PROTOCOL, call->request.hello.protocol);
        return lod_error_within(error, "protocol");
    }
    if (authenticate(call, error) != LOD_OK) {
        return error->status;
    }
    wire_buffer *out = lod_call_result(call);
    wire_pack_map(out, 4);
    wire_put_uint(out, "protocol", WIRE_PROTOCOL);
    wire_put_string(out, "version", lod_version());
    wire_put_uint(out, "edit_id_ms", STORE_RECEIPT_SECONDS * 1000ULL);
    wire_pack_string(out, "limits");
    wire_pack_map(out, LOD_LIMIT_COUNT);
    for (size_t at = 0; at < LOD_LIMIT_COUNT; at++) {
        const lod_limit_info *info = &lod_limit_infos[at];
        wire_put_uint(out, info->name,
                      lod_limit_get(&call->session->sessions->quota->limits, info));
    }
    lod_call_complete(call);
    return LOD_OK;
}

static void on_caught_up(lod_callback *callback)
{
    lod_call *call = LOD_OWNER(callback, lod_call, callback);
    if (call->session->has_failed_step) {
        lod_fail_memory(&call->error);
    }
    lod_call_complete(call);
}

static void catch_up(lod_call *call)
{
    call->callback = (lod_callback){on_caught_up};
    if (lod_session_catch_up(call->session, &call->callback)) {
        lod_call_complete(call);
    }
}

/* Its views are brought up to date with this daemon's scenes, even if those are not. */
static void on_barrier(lod_barrier *barrier)
{
    catch_up(LOD_OWNER(barrier, lod_call, barrier));
}

lod_status lod_start_ping(lod_call *call)
{
    lod_catalog *catalog = call->session->sessions->catalog;
    if (lod_store_is_shared(catalog->store)) {
        call->barrier = (lod_barrier){on_barrier, &call->error};
        lod_cluster_catch_up(catalog, &call->barrier);
    } else {
        catch_up(call);
    }
    return LOD_OK;
}

lod_status lod_start_stats(lod_call *call)
{
    uint64_t values[LOD_COUNTER_COUNT];
    lod_counters_read(&call->calls->pool->counters, call->session->sessions, values);
    wire_buffer *out = lod_call_result(call);
    wire_pack_map(out, LOD_COUNTER_COUNT);
    for (size_t at = 0; at < LOD_COUNTER_COUNT; at++) {
        const lod_counter_info *info = &lod_counter_infos[at];
        if (info->is_seconds) {
            wire_put_double(out, info->name, (double)values[at] / 1e9);
        } else {
            wire_put_uint(out, info->name, values[at]);
        }
    }
    lod_call_complete(call);
    return LOD_OK;
}

/* The methods by which an admin sees and closes connections. */
#include "rpc/methods.h"

#include "rpc/connection.h"
#include "rpc/reading.h"
#include "session/usage.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    PAGE_COUNT = 64, /* connections that one call looks at; each costs a system call */
};

static const lod_directory *directory_of(const lod_call *call)
{
    return &LOD_OWNER(call->calls->pool, lod_connections, calls)->directory;
}

/* One that has no token, or none yet, may turn out to touch any scene. */
static bool may_see(const lod_call *call, const lod_session *other)
{
    return lod_token_includes(lod_call_token(call),
                              other->tenant != NULL ? other->tenant->token : NULL);
}

static void pack_client(wire_buffer *out, lod_connection *connection)
{
    lod_connection_facts facts = lod_connection_describe(connection);
    const lod_session *session = lod_connection_session(connection);
    const uint64_t *tallies = session->usage.tallies;
    wire_pack_map(out, 13);
    wire_put_uint(out, "client", facts.number);
    wire_put_string(out, "address", facts.address.text);
    wire_put_bool(out, "websocket", facts.is_websocket);
    wire_pack_string(out, "token");
    if (session->tenant != NULL && session->tenant->token != NULL) {
        wire_pack_string(out, lod_token_name(session->tenant->token));
    } else {
        wire_pack_nil(out);
    }
    wire_put_double(out, "age_seconds", (double)facts.age / 1e9);
    wire_put_uint(out, "views", session->subscriptions.count);
    wire_put_double(out, "load", lod_usage_load(session));
    wire_put_double(out, "processor_seconds", (double)tallies[LOD_TALLY_TIME] / 1e9);
    wire_put_uint(out, "memory_bytes", lod_usage_memory(session) + facts.input_size);
    wire_put_uint(out, "received_bytes", tallies[LOD_TALLY_RECEIVED]);
    wire_put_uint(out, "sent_bytes", tallies[LOD_TALLY_SENT]);
    wire_put_uint(out, "messages", tallies[LOD_TALLY_MESSAGES]);
    wire_put_uint(out, "errors", tallies[LOD_TALLY_ERRORS]);
}

lod_status lod_start_client_list(lod_call *call)
{
    const lod_directory *all = directory_of(call);
    size_t at = lod_directory_place(all, call->request.client);
    size_t end = MIN(at + PAGE_COUNT, all->entries.count);
    wire_buffer *out = lod_call_result(call);
    wire_pack_map(out, 2);
    wire_pack_string(out, "clients");
    size_t begun = wire_begin_list(out);
    size_t count = 0;
    for (; at < end && (count == 0 || out->count < lod_reading_max_size(call) / 2); at++) {
        lod_connection *connection = all->entries.at[at].connection;
        if (may_see(call, lod_connection_session(connection))) {
            pack_client(out, connection);
            count++;
        }
    }
    wire_pack_end(out, begun, count);
    wire_pack_string(out, "cursor");
    if (at < all->entries.count) {
        wire_pack_uint(out, all->entries.at[at].number);
    } else {
        wire_pack_nil(out);
    }
    lod_call_complete(call);
    return LOD_OK;
}

lod_status lod_start_client_close(lod_call *call)
{
    const lod_directory *all = directory_of(call);
    uint64_t number = call->request.client;
    size_t at = lod_directory_place(all, number);
    lod_connection *found = at < all->entries.count && all->entries.at[at].number == number
                                ? all->entries.at[at].connection
                                : NULL;
    if (found == NULL || !may_see(call, lod_connection_session(found))) {
        return lod_fail(&call->error, LOD_NOT_FOUND, "no client %" PRIu64, number);
    }
    if (lod_connection_session(found) == call->session) {
        return lod_fail(&call->error, LOD_CONFLICT, "client %" PRIu64 " is this connection",
                        number);
    }
    lod_connection_dismiss(found, lod_call_token(call));
    lod_call_complete(call);
    return LOD_OK;
}

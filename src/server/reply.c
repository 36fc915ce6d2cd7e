#include "server/reply.h"

#include "server/connection.h"
#include "server/state.h"

static wire_buffer *begin(const lod_caller *caller, wire_buffer *(*choose)(lod_outbox *))
{
    if (!caller->is_request) {
        wire_buffer *unheard = &caller->connection->server->unheard;
        wire_buffer_rewind(unheard, 0);
        return unheard;
    }
    return choose(&caller->connection->outbox);
}

wire_buffer *lod_reply_begin(const lod_caller *caller)
{
    wire_buffer *out = begin(caller, lod_outbox_back);
    wire_begin_response(out, caller->id);
    return out;
}

void lod_reply_nil(const lod_caller *caller)
{
    if (caller->is_request) {
        wire_pack_nil(lod_reply_begin(caller));
    }
}

static void count_refusal(lod_server *server, const lod_error *error)
{
    server->counters[LOD_COUNTER_REFUSED_BAD_REQUEST + (error->status - LOD_BAD_REQUEST)]++;
    for (size_t at = 0; error->limit != NULL && at < sizeof(lod_limits) / sizeof(size_t); at++) {
        if (strcmp(error->limit, lod_limit_infos[at].name) == 0) {
            server->counters[LOD_COUNTER_LIMIT_ROOTS + at]++;
        }
    }
}

void lod_reply_error(const lod_caller *caller, lod_text method, const lod_error *error)
{
    lod_connection *connection = caller->connection;
    count_refusal(connection->server, error);
    wire_buffer *out = lod_outbox_back(&connection->outbox);
    if (caller->is_request) {
        wire_pack_failure(out, caller->id, error);
    } else {
        wire_pack_error(out, method, error);
    }
}

void lod_reply_status(const lod_caller *caller, lod_status status, const lod_error *error)
{
    if (status == LOD_OK) {
        lod_reply_nil(caller);
    } else {
        lod_reply_error(caller, lod_text_of(wire_method_name(caller->method)), error);
    }
}

lod_draft lod_draft_begin(const lod_caller *caller)
{
    /* Taking a draft back forgets that memory ran out, which must not hide an earlier loss. */
    lod_outbox *outbox = &caller->connection->outbox;
    outbox->failed = lod_outbox_has_failed(outbox);

    wire_buffer *out = begin(caller, lod_outbox_front);
    lod_server *server = caller->connection->server;
    size_t limit = lod_quota_allowance(caller->connection, server->settings.limits.message_size);
    lod_draft draft = {out, out->count,
                       limit < WIRE_MAX_MESSAGE_SIZE ? limit : WIRE_MAX_MESSAGE_SIZE, server};
    wire_begin_response(out, caller->id);
    return draft;
}

size_t lod_draft_size(const lod_draft *draft)
{
    return draft->out->count - draft->start;
}

lod_status lod_draft_end(const lod_draft *draft, lod_status status, const char *advice,
                         lod_error *error)
{
    if (status == LOD_OK && draft->out->failed) {
        status = lod_fail_memory(error);
    } else if (status == LOD_OK && lod_draft_size(draft) > draft->max_size) {
        status = lod_fail(error, LOD_LIMIT, "the result would not fit a message of %zu bytes; %s",
                          draft->max_size, advice);
    }
    if (status != LOD_OK) {
        wire_buffer_rewind(draft->out, draft->start);
        draft->server->counters[LOD_COUNTER_LIMIT_MESSAGE_SIZE] += status == LOD_LIMIT;
    }
    return status;
}

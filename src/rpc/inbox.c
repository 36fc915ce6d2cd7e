#include "rpc/inbox.h"

#include "rpc/methods.h"
#include "session/usage.h"

#include <sys/param.h>

enum {
    /* Sizes of messages. */
    DECODED_HERE = 8 << 10,
    ALWAYS_HELD = 64 << 10, /* whatever the limits on memory */
    COPIED = 256 << 10,     /* a longer one takes the inbox's buffer with it */
    LARGE = 1 << 20,        /* a smaller one may use the overdraft */

    DECODED_NS = 8, /* for each byte */
};

static void append(const lod_session *session, wire_buffer *buffer, lod_text bytes)
{
    lod_account *account =
        session->tenant == NULL ? NULL : session->tenant->accounts[LOD_INPUT_MEMORY];
    lod_payer previous = lod_payer_set((lod_payer){account, LOD_ESSENTIAL});
    wire_pack_raw(buffer, bytes);
    lod_payer_set(previous);
}

bool lod_inbox_add(lod_inbox *inbox, const lod_session *session, lod_text bytes)
{
    append(session, &inbox->bytes.buffer, bytes);
    return !inbox->bytes.buffer.failed;
}

void lod_inbox_close(lod_inbox *inbox)
{
    lod_call_free(inbox->next);
    wire_buffer_free(&inbox->bytes.buffer);
    *inbox = (lod_inbox){0};
}

/* --- Decoding --- */

static void read_envelope(lod_call *call)
{
    lod_error *error = &call->error;
    lod_text bytes = wire_buffer_bytes(&call->bytes);
    if (wire_message_read(&call->arena, bytes, &call->message, error) != LOD_OK) {
        call->is_garbled =
            error->status == LOD_BAD_REQUEST || !wire_message_peek(bytes, &call->message);
    } else if (call->message.kind == WIRE_RESPONSE) {
        lod_fail(error, LOD_BAD_REQUEST, "a response came, but the daemon asks nothing");
    }
}

static void read_params(lod_call *call)
{
    wire_method method;
    if (call->error.status == LOD_OK &&
        wire_method_find(call->message.method, &method, &call->error) == LOD_OK) {
        call->method = &lod_methods[method];
        call->durations = &call->calls->pool->counters.durations[method];
        wire_request_read(&call->arena, method, &call->message, &call->request, &call->error);
    }
}

/* msgpack-c allocates most of an arena's memory itself, so that is charged for here. */
static void decode_long(lod_task *task)
{
    lod_call *call = LOD_OWNER(task, lod_call, task);
    lod_account *account = call->session->tenant->accounts[LOD_MEMORY];
    /* The arena began small, for cameras, and is not used again after this. */
    call->arena.zone.chunk_size = MIN(call->bytes.count, (size_t)ALWAYS_HELD);
    read_envelope(call);
    size_t room = lod_account_room(account);
    call->arena.allowance = MIN(call->arena.allowance, room);
    bool is_short_of_room = call->arena.allowance == room;
    lod_payer_set((lod_payer){account, LOD_UPKEEP});
    read_params(call);
    const lod_account *obstacle = lod_account_check(account, room + 1, LOD_UPKEEP);
    if (call->error.status == LOD_LIMIT && is_short_of_room && obstacle != NULL) {
        lod_account_refuse(obstacle, &call->error);
    }
    lod_payer_explain(call->error.status, &call->error);
    lod_account_take(account, call->arena.zone_size, LOD_ESSENTIAL);
    call->arena_size += call->arena.zone_size;
}

static void end_decoding(lod_task *task)
{
    lod_call *call = LOD_OWNER(task, lod_call, task);
    call->is_decoding = false;
    lod_usage_charge(call->session, task->spent);
    lod_sched_post(call->session->sessions->sched, call->session->outbox.wake, LOD_NORMAL);
}

/* --- Framing --- */

static lod_status skip(lod_inbox *inbox, lod_error *error)
{
    size_t used;
    bool is_done;
    if (wire_skip(&inbox->skipper, lod_byte_queue_bytes(&inbox->bytes), &used, &is_done, error) !=
        LOD_OK) {
        return error->status;
    }
    lod_byte_queue_take(&inbox->bytes, used);
    inbox->is_skipping = !is_done;
    inbox->partial = is_done ? 0 : lod_byte_queue_size(&inbox->bytes);
    return LOD_OK;
}

/* Makes the call an answer to the message at the front, which will not be read. */
static void refuse(lod_inbox *inbox, lod_call *call, const lod_error *error)
{
    wire_message *message = &call->message;
    call->error = *error;
    inbox->scanner = (wire_scanner){0};
    inbox->partial = 0;
    inbox->is_skipping = error->status == LOD_LIMIT && call->session->tenant != NULL &&
                         wire_message_peek(lod_byte_queue_bytes(&inbox->bytes), message);
    call->is_garbled = !inbox->is_skipping;
    if (inbox->is_skipping) {
        wire_pack_raw(&call->bytes,
                      (lod_text){message->method.data,
                                 MIN(message->method.size, (size_t)WIRE_MAX_NAME_SIZE)});
        message->method = wire_buffer_bytes(&call->bytes);
    }
}

static lod_status scan(lod_inbox *inbox, const lod_session *session, size_t *size, lod_error *error)
{
    const lod_server_limits *limits = &session->sessions->quota->limits;
    size_t max_size = session->tenant != NULL
                          ? limits->message_size
                          : limits->hello_size - MIN(limits->hello_size, inbox->bytes.taken);
    lod_text bytes = lod_byte_queue_bytes(&inbox->bytes);
    lod_status status = wire_scan(&inbox->scanner, bytes, max_size, size, error);
    if (status == LOD_LIMIT && session->tenant == NULL) {
        lod_fail(error, LOD_LIMIT, "only %zu bytes may come before a hello with a valid token",
                 limits->hello_size);
    }
    if (status == LOD_LIMIT) {
        error->limit = "message_size";
    }
    if (status != LOD_OK || *size > 0) {
        return status;
    }
    inbox->partial = bytes.size;
    lod_byte_queue_compact(&inbox->bytes); /* so that a long message can take the buffer */
    const lod_account *obstacle =
        bytes.size <= ALWAYS_HELD || session->tenant == NULL
            ? NULL
            : lod_account_check(session->tenant->accounts[LOD_INPUT_MEMORY], 1,
                                bytes.size <= LARGE ? LOD_UPKEEP : LOD_GROWTH);
    return obstacle == NULL ? LOD_OK : lod_account_refuse(obstacle, error);
}

static void take_bytes(lod_inbox *inbox, lod_call *call, size_t size)
{
    lod_byte_queue *queue = &inbox->bytes;
    lod_text bytes = lod_byte_queue_bytes(queue);
    inbox->partial = 0;
    if (size <= COPIED || queue->start > 0) {
        wire_pack_raw(&call->bytes, (lod_text){bytes.data, size});
        lod_byte_queue_take(queue, size);
        return;
    }
    wire_buffer_free(&call->bytes);
    call->bytes = queue->buffer;
    call->bytes.count = size;
    *queue = (lod_byte_queue){.taken = queue->taken + size};
    append(call->session, &queue->buffer, (lod_text){bytes.data + size, bytes.size - size});
}

static void decode(lod_inbox *inbox, lod_call *call, size_t size)
{
    lod_tenant *tenant = call->session->tenant;
    bool is_long = size > DECODED_HERE && tenant != NULL;
    size_t tree_size = inbox->scanner.found_values * sizeof(wire_value);
    const lod_account *obstacle =
        is_long ? lod_account_take(tenant->accounts[LOD_MEMORY], tree_size, LOD_UPKEEP) : NULL;
    if (obstacle != NULL) {
        lod_error error;
        lod_account_refuse(obstacle, &error);
        refuse(inbox, call, &error);
        return;
    }
    call->arena_size = is_long ? tree_size : 0;
    take_bytes(inbox, call, size);
    if (call->bytes.failed || inbox->bytes.buffer.failed) {
        lod_fail_memory(&call->error);
        call->is_garbled = true;
    } else if (is_long) {
        call->is_decoding = true;
        call->decoded_from = uv_hrtime();
        call->task = (lod_task){decode_long, end_decoding, .expected = size * DECODED_NS};
        lod_sched_submit(call->session->sessions->sched, &call->task);
    } else {
        read_envelope(call);
        read_params(call);
    }
}

lod_status lod_inbox_peek(lod_inbox *inbox, lod_calls *calls, lod_call **call, lod_error *error)
{
    if (inbox->next == NULL && lod_inbox_unread_size(inbox) > 0) {
        size_t size = 0;
        lod_status status = inbox->is_skipping ? skip(inbox, error) : LOD_OK;
        if (status == LOD_OK && !inbox->is_skipping) {
            status = scan(inbox, calls->session, &size, error);
        }
        if ((status != LOD_OK || size > 0) && (inbox->next = lod_call_create(calls)) == NULL) {
            return lod_fail_memory(error);
        }
        if (status != LOD_OK) {
            refuse(inbox, inbox->next, error);
        } else if (size > 0) {
            decode(inbox, inbox->next, size);
        }
    }
    *call = lod_inbox_is_decoding(inbox) ? NULL : inbox->next;
    return LOD_OK;
}

#include "rpc/call.h"

#include "base/prefetch.h"
#include "session/usage.h"

#include <assert.h>
#include <sys/param.h>

enum {
    ARENA_SIZE = 2 << 10, /* holds a usual camera */
    CAMERA_TREE_SIZE = 640,
    KEPT_BYTES = 1 << 10,
    MOST_IDLE = 1024,

    /* Of overlapping calls, shared among the clients that have some. It is enough to keep the
     * threads busy, and little for a newcomer to queue behind. */
    WINDOW_NS = 2000000,
    LEAST_EXPECTED_NS = 4000,
    FREED_PER_NS = 16, /* bytes */
};

void lod_calls_init(lod_calls *calls, lod_call_pool *pool, lod_session *session, bool needs_token)
{
    *calls = (lod_calls){pool, session, needs_token, LOD_NORMAL};
    lod_list_init(&calls->started);
}

/* A tick has hundreds of calls under way, so the next idle one is seldom in the cache. */
static void prefetch_idle(const lod_call_pool *pool)
{
    const lod_call *next = LOD_FIRST(&pool->idle, lod_call, link);
    if (next != NULL) {
        lod_prefetch_bytes(next, offsetof(lod_call, job) + sizeof next->job);
        lod_prefetch(&next->error);
    }
}

lod_call *lod_call_create(lod_calls *calls)
{
    lod_call *call = LOD_POP(&calls->pool->idle, lod_call, link);
    if (call != NULL) {
        calls->pool->idle_count--;
        prefetch_idle(calls->pool);
    } else if ((call = lod_calloc(1, sizeof *call)) == NULL ||
               !wire_arena_init(&call->arena, ARENA_SIZE)) {
        lod_free(call);
        return NULL;
    }
    wire_arena_prefetch(&call->arena, CAMERA_TREE_SIZE);
    lod_prefetch(call->bytes.at);
    /* Clearing all of it would take longer than most calls do. */
    call->calls = calls;
    call->session = calls->session;
    call->method = NULL;
    call->message = (wire_message){WIRE_NOTIFICATION};
    call->is_garbled = call->is_complete = call->is_waiting = false;
    call->expected = call->decoded_from = 0;
    call->durations = NULL;
    call->error.status = LOD_OK;
    return call;
}

static void close_arena(lod_task *task)
{
    lod_call *call = LOD_OWNER(task, lod_call, task);
    wire_arena_close(&call->arena);
    wire_buffer_free(&call->bytes);
}

static void free_closed(lod_task *task)
{
    lod_free(LOD_OWNER(task, lod_call, task));
}

void lod_call_free(lod_call *call)
{
    if (call == NULL) {
        return;
    }
    lod_call_pool *pool = call->calls->pool;
    wire_buffer_free(&call->result);
    if (call->arena_size > 0) {
        lod_account_give_back(call->session->tenant->accounts[LOD_MEMORY], call->arena_size);
        call->task =
            (lod_task){close_arena, free_closed, .expected = call->arena_size / FREED_PER_NS};
        lod_sched_submit(call->session->sessions->sched, &call->task);
    } else if (pool->idle_count == MOST_IDLE) {
        close_arena(&call->task);
        lod_free(call);
    } else {
        wire_arena_clear(&call->arena);
        wire_buffer_rewind(&call->bytes, 0);
        if (call->bytes.capacity > KEPT_BYTES) {
            wire_buffer_free(&call->bytes);
        }
        lod_list_prepend(&pool->idle, &call->link);
        pool->idle_count++;
    }
}

void lod_call_pool_close(lod_call_pool *pool)
{
    LOD_EACH (call, &pool->idle, lod_call, link) {
        close_arena(&call->task);
        lod_free(call);
    }
    wire_buffer_free(&pool->answer);
}

wire_buffer *lod_call_result(lod_call *call)
{
    wire_buffer_rewind(&call->result, 0);
    wire_begin_response(&call->result, call->message.id);
    return &call->result;
}

static wire_buffer *begin_short_answer(const lod_calls *calls)
{
    wire_buffer_rewind(&calls->pool->answer, 0);
    return &calls->pool->answer;
}

void lod_calls_send_error(lod_calls *calls, const lod_error *error)
{
    wire_buffer *out = begin_short_answer(calls);
    lod_counters_refuse(&calls->pool->counters, error);
    wire_pack_error(out, (lod_text){0}, error);
    lod_outbox_put(&calls->session->outbox, out);
}

static void answer(lod_call *call)
{
    lod_outbox *outbox = &call->session->outbox;
    const wire_message *message = &call->message;
    bool is_request = message->kind == WIRE_REQUEST;
    wire_buffer *out = begin_short_answer(call->calls);
    if (call->error.status != LOD_OK) {
        lod_counters_refuse(&call->calls->pool->counters, &call->error);
        lod_usage_count(call->session, LOD_TALLY_ERRORS, 1);
        if (is_request) {
            wire_pack_failure(out, message->id, &call->error);
        } else {
            wire_pack_error(out, message->method, &call->error);
        }
    } else if (!is_request) {
        return;
    } else if (call->result.count == 0 && !call->result.failed) {
        wire_begin_response(out, message->id);
        wire_pack_nil(out);
    } else if (call->method != NULL && call->method->is_notice) {
        lod_blob *response = wire_buffer_share(&call->result);
        lod_outbox_put_notice(outbox, response);
        lod_blob_release(response);
        return;
    } else {
        out = &call->result;
    }
    lod_outbox_put(outbox, out);
}

static bool overlaps(const lod_call *call)
{
    return call->method != NULL && call->method->overlaps;
}

static void note_duration(const lod_call *call)
{
    if (call->durations != NULL) {
        /* A camera is answered just after the loop has read the clock. */
        uint64_t now = overlaps(call) ? lod_sched_now(call->session->sessions->sched) : uv_hrtime();
        uint64_t since = call->decoded_from != 0 ? call->decoded_from : call->arrived_at;
        lod_durations_add(call->durations, now - MIN(since, now));
    }
}

void lod_call_complete(lod_call *call)
{
    lod_calls *calls = call->calls;
    lod_session *session = calls->session;
    call->is_complete = true;
    if (calls->is_answering) {
        return;
    }
    calls->is_answering = true;
    for (lod_call *first;
         (first = LOD_FIRST(&calls->started, lod_call, link)) != NULL && first->is_complete;) {
        if (first->method != NULL && first->method->finish != NULL) {
            first->method->finish(first);
        }
        if (!session->is_closing) {
            answer(first);
        }
        note_duration(first);
        lod_unlink(&first->link);
        calls->expected -= first->expected;
        calls->pool->busy_clients -= lod_calls_are_idle(calls);
        calls->urgency = overlaps(first) && first->job.task.is_routine ? LOD_URGENT : LOD_NORMAL;
        lod_call_free(first);
        lod_sched_post(session->sessions->sched, session->outbox.wake, calls->urgency);
    }
    calls->is_answering = false;
}

bool lod_call_may_start(const lod_call *call)
{
    const lod_calls *calls = call->calls;
    const lod_call *last = LOD_LAST(&calls->started, lod_call, link);
    return last == NULL || (overlaps(call) && overlaps(last) && !last->is_waiting &&
                            calls->expected < WINDOW_NS / calls->pool->busy_clients);
}

static void start_method(lod_call *call)
{
    if (call->error.status != LOD_OK || call->method->start(call) != LOD_OK) {
        assert(call->error.status != LOD_OK);
        call->method = NULL;
        lod_call_complete(call);
    }
}

void lod_call_start(lod_call *call)
{
    lod_calls *calls = call->calls;
    calls->pool->busy_clients += lod_calls_are_idle(calls);
    calls->pool->counters.values[LOD_COUNTER_MESSAGES]++;
    lod_usage_count(call->session, LOD_TALLY_MESSAGES, 1);
    lod_list_append(&calls->started, &call->link);
    start_method(call);
}

static void after_waiting(lod_callback *ended)
{
    lod_call *call = LOD_OWNER(ended, lod_call, wait.ended);
    lod_session *session = call->session;
    call->is_waiting = false;
    call->arrived_at = uv_hrtime(); /* it asked for that delay */
    /* The cameras behind it may now overlap with it. */
    lod_sched_post(session->sessions->sched, session->outbox.wake, LOD_NORMAL);
    start_method(call);
}

bool lod_call_waits(lod_call *call, lod_audience *audience)
{
    uint64_t revision = call->request.camera.after;
    call->request.camera.after = 0; /* which watchers are not to get */
    call->is_waiting = audience->entry != NULL && revision > audience->entry->revision;
    if (call->is_waiting) {
        call->wait = (lod_wait){revision, &call->error, {after_waiting}};
        lod_wait_start(&call->wait, audience);
    }
    return call->is_waiting;
}

void lod_calls_stop_waiting(lod_calls *calls, const char *reason)
{
    lod_call *last = LOD_LAST(&calls->started, lod_call, link);
    if (last != NULL && last->is_waiting) {
        lod_wait_cancel(&last->wait, reason);
    }
}

void lod_call_expect(lod_call *call, uint64_t cost)
{
    call->expected = MAX(cost, (uint64_t)LEAST_EXPECTED_NS);
    call->calls->expected += call->expected;
}

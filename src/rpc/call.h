/* A call is one message on its way from a client to its answer. A client's calls may run at once,
 * but they end, and are answered, in the order that they were started. */
#ifndef LOD_RPC_CALL_H
#define LOD_RPC_CALL_H

#include "rpc/counters.h"
#include "session/session.h"
#include "session/wait.h"

typedef struct lod_call lod_call;

typedef struct lod_method {
    /* By now the params have the right shape, and the token allows the call. After LOD_OK the
     * method must call lod_call_complete(), now or later. An error goes in `call->error`, and is
     * the answer. */
    lod_status (*start)(lod_call *call);

    /* If set, it follows that, once all earlier calls have been answered. */
    void (*finish)(lod_call *call);

    lod_role role;
    bool overlaps;  /* it may start while other such calls are under way */
    bool is_notice; /* its answer keeps its place among `edited` notifications; see outbox.h */
} lod_method;

/* What all clients' calls share. All zero, but for `idle`, is a new one. */
typedef struct lod_call_pool {
    lod_list idle;
    size_t idle_count;
    size_t busy_clients;
    wire_buffer answer; /* for one that has no result */
    lod_counters counters;
} lod_call_pool;

/* One client's calls. */
typedef struct lod_calls {
    lod_call_pool *pool;
    lod_session *session;
    bool needs_token;
    lod_urgency urgency;  /* urgent while it is a viewer whose last call was a routine camera */
    uint64_t answered_at; /* when its last camera was */

    /* Private. */
    lod_list started;
    uint64_t expected; /* nanoseconds, of those together */
    bool is_answering;
    struct lod_backup *backup; /* backup.c's; NULL at first */
} lod_calls;

/* What a task that reads a scene for a call knows. See reading.h. */
typedef struct lod_reading {
    lod_hosted_scene *scene;
    size_t max_size; /* of the response */
    uint64_t step_limit;
    bool is_congested;
} lod_reading;

struct lod_call {
    lod_calls *calls;
    lod_session *session;
    const lod_method *method; /* NULL if it has no known one */
    wire_buffer bytes;
    wire_arena arena;
    size_t arena_size; /* as charged to the tenant, if the message is a long one */
    wire_message message;
    wire_request request;
    bool is_decoding;         /* in a task, which has the members above meanwhile */
    bool is_garbled;          /* it is no message, and `error` must end the connection */
    uint64_t arrived_at;      /* at the earliest */
    uint64_t decoded_from;    /* 0 unless that took a task */
    lod_durations *durations; /* its method's, or NULL */

    /* Private. */
    uint64_t expected;
    bool is_complete, is_waiting;
    lod_link link;
    wire_buffer result;

    /* For the method. */
    union {
        lod_view_job job;
        lod_callback callback;
        lod_wait wait;
        lod_barrier barrier;
        struct {
            lod_task task;
            lod_reading reading;
        };
        lod_operation operation;
    };
    lod_error error; /* whose status is LOD_OK until something fails */
};

void lod_call_pool_close(lod_call_pool *pool);
void lod_calls_init(lod_calls *calls, lod_call_pool *pool, lod_session *session, bool needs_token);

/* A call with no message yet. NULL if memory ran out. */
lod_call *lod_call_create(lod_calls *calls);

/* For one that was never started. NULL is allowed. */
void lod_call_free(lod_call *call);

static inline bool lod_calls_are_idle(const lod_calls *calls)
{
    return lod_list_is_empty(&calls->started);
}

/* False while it must wait for earlier calls. The session's outbox is woken as each is answered. */
bool lod_call_may_start(const lod_call *call);

/* Starts its method, or answers with its error if it has one. It is freed once it is answered. */
void lod_call_start(lod_call *call);
void lod_call_complete(lod_call *call);

/* For a method with a camera. True if its `after` has yet to come: the method is then started again
 * once it has, or the call fails, and no later call starts meanwhile. */
bool lod_call_waits(lod_call *call, lod_audience *audience);

/* Fails the call that waits for a revision, if there is one. */
void lod_calls_stop_waiting(lod_calls *calls, const char *reason);

/* For a call that overlaps: about how many nanoseconds it will take. */
void lod_call_expect(lod_call *call, uint64_t cost);

/* Begins the response, and gives the buffer to pack the result into; without this, that is nil. Any
 * thread may call it. An error takes the result's place. */
wire_buffer *lod_call_result(lod_call *call);

/* Sends the client an error that is about its connection. */
void lod_calls_send_error(lod_calls *calls, const lod_error *error);

static inline const lod_token *lod_call_token(const lod_call *call)
{
    return call->session->tenant->token;
}

#endif

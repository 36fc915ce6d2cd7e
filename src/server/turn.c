#include "server/turn.h"

#include "server/connection.h"
#include "server/dispatch.h"
#include "server/stale.h"
#include "server/state.h"

enum {
    TURN_NS = 2000000, /* to share out; long enough to be worth spreading over threads */
    LEAST_SLICE_NS = 50000,
    HEAVY_NS = 250000, /* more than this in one turn is paid for with rest */

    /* A client that was just answered is likely to ask again, so rest is not cut short until it has
     * had this long to do so, and a share of the rest. */
    GRACE_NS = 500000,
    GRACE_SHARE = 8,
    SPIN_NS = 100000, /* a shorter wait is not worth a timer, which takes a millisecond */

    /* Rest passes more slowly the more connections compete, but no slower than this: the system may
     * have taken the processor away in the middle of anyone's work. */
    MOST_RIVALS = 4,

    LAG_PERIOD_S = 10,
};

void lod_turn_wake(lod_connection *connection)
{
    lod_list_join(&connection->server->turns.ready, &connection->in_turn);
}

bool lod_turn_has_time(const lod_connection *connection)
{
    const lod_server *server = connection->server;
    return connection->spent + connection->planned / server->batch.lane_count < server->turns.slice;
}

static uint64_t period_at(uint64_t now)
{
    return now / (LAG_PERIOD_S * UINT64_C(1000000000));
}

static void note_busy(lod_server *server, uint64_t start, uint64_t end)
{
    lod_turns *turns = &server->turns;
    server->counters[LOD_COUNTER_BUSY_TIME] += end - start;
    if (period_at(end) != turns->period) {
        turns->longest[1] = period_at(end) == turns->period + 1 ? turns->longest[0] : 0;
        turns->longest[0] = 0;
        turns->period = period_at(end);
    }
    if (end - start > turns->longest[0]) {
        turns->longest[0] = end - start;
    }
}

uint64_t lod_turn_lag(const lod_server *server)
{
    const uint64_t *longest = server->turns.longest;
    uint64_t age = period_at(uv_hrtime()) - server->turns.period;
    if (age == 0 && longest[1] > longest[0]) {
        return longest[1];
    }
    return age <= 1 ? longest[0] : 0;
}

void lod_turn_charge(lod_server *server, lod_connection *connection, uint64_t start)
{
    uint64_t end = uv_hrtime();
    note_busy(server, start, end);
    server->turns.last_end += end - start; /* nobody could use that time */
    if (connection != NULL) {
        connection->spent += end - start;
        lod_list_join(&server->turns.dirty, &connection->outbox.in_dirty);
    }
}

/* When on the turns' clock a ready connection may go on; UINT64_MAX if none is ready. */
static uint64_t soonest_start(const lod_turns *turns)
{
    uint64_t soonest = UINT64_MAX;
    LOD_EACH (connection, &turns->ready, lod_connection, in_turn) {
        if (connection->rests_until <= turns->clock) {
            return turns->clock;
        }
        soonest = connection->rests_until < soonest ? connection->rests_until : soonest;
    }
    return soonest;
}

/* How much of a rest that everyone ready is taking must still pass, as of `now`. */
static uint64_t time_to_wait(const lod_turns *turns, uint64_t rest, uint64_t now)
{
    uint64_t grace_end = turns->light_end + GRACE_NS + rest / GRACE_SHARE;
    uint64_t grace = grace_end > now ? grace_end - now : 0;
    return rest < grace ? rest : grace;
}

/* Moves the connections that need not rest to `active`, and returns how many. */
static size_t begin_turn(lod_turns *turns, uint64_t now)
{
    turns->clock += now - turns->last_end;
    uint64_t soonest = soonest_start(turns);
    if (soonest != UINT64_MAX && time_to_wait(turns, soonest - turns->clock, now) == 0) {
        turns->clock = soonest;
    }
    size_t count = 0;
    LOD_EACH (connection, &turns->ready, lod_connection, in_turn) {
        if (connection->rests_until <= turns->clock) {
            lod_list_append(&turns->active, &connection->in_turn);
            count++;
        }
    }
    uint64_t share = TURN_NS / (count == 0 ? 1 : count);
    turns->slice = share > LEAST_SLICE_NS ? share : LEAST_SLICE_NS;
    return count;
}

static void fill_outbox(lod_connection *connection)
{
    if (!connection->is_blocked && lod_outbox_is_waiting(&connection->outbox)) {
        uint64_t start = uv_hrtime();
        lod_outbox_fill(&connection->outbox);
        connection->spent += uv_hrtime() - start;
    }
}

/* Each of the three kinds of work gets on a little, so that none can starve another. */
static lod_progress serve(lod_connection *connection)
{
    connection->waits_for_output = false;
    fill_outbox(connection);
    lod_progress progress =
        lod_connection_has_input(connection) ? lod_dispatch(connection) : LOD_STALLED;
    bool has_due_views = !lod_stale_take_due(connection);
    while (progress == LOD_WENT_ON && lod_connection_has_input(connection)) {
        progress = lod_turn_has_time(connection) ? lod_dispatch(connection) : LOD_YIELDED;
    }
    return has_due_views ? LOD_YIELDED : progress;
}

/* A connection that must wait for the batch is served again after it, if it has time left. */
static void serve_round(lod_server *server)
{
    lod_turns *turns = &server->turns;
    lod_list again;
    lod_list_init(&again);
    for (lod_connection *next; (next = LOD_POP(&turns->active, lod_connection, in_turn)) != NULL;) {
        lod_list_join(&turns->dirty, &next->outbox.in_dirty);
        lod_progress progress = serve(next);
        if (progress == LOD_NEEDS_BATCH) {
            lod_list_append(&again, &next->in_turn);
        } else if (progress == LOD_YIELDED) {
            lod_turn_wake(next);
        }
    }
    lod_batch_run(server);
    for (lod_connection *next; (next = LOD_POP(&again, lod_connection, in_turn)) != NULL;) {
        lod_list_append(lod_turn_has_time(next) ? &turns->active : &turns->ready, &next->in_turn);
    }
}

typedef struct tally {
    uint64_t heavy; /* time that will be paid for with rest */
    bool has_light;
} tally;

static void settle_account(lod_turns *turns, lod_connection *connection, tally *sum)
{
    if (connection->spent > HEAVY_NS) {
        if (connection->rests_until < turns->clock) {
            connection->rests_until = turns->clock;
        }
        connection->rests_until += connection->spent;
        sum->heavy += connection->spent;
        if (turns->light_sender == (uintptr_t)connection && !sum->has_light) {
            turns->light_end = 0;
        }
    } else if (connection->spent > 0) {
        turns->light_sender = (uintptr_t)connection;
        sum->has_light = true;
    }
    connection->spent = 0;
}

static void on_check(uv_check_t *check)
{
    lod_server *server = check->data;
    lod_turns *turns = &server->turns;
    if (lod_list_is_empty(&turns->ready) && lod_list_is_empty(&turns->dirty)) {
        return;
    }
    uint64_t start = uv_hrtime();
    size_t count = begin_turn(turns, start);
    while (!lod_list_is_empty(&turns->active)) {
        serve_round(server);
    }
    tally sum = {0};
    for (lod_outbox *outbox; (outbox = LOD_POP(&turns->dirty, lod_outbox, in_dirty)) != NULL;) {
        lod_connection *connection = LOD_OWNER(outbox, lod_connection, outbox);
        settle_account(turns, connection, &sum);
        lod_connection_flush(connection);
    }
    uint64_t end = turns->last_end = uv_hrtime();
    if (sum.has_light) {
        turns->light_end = end;
    }
    if (end - start > sum.heavy) {
        turns->clock += (end - start - sum.heavy) / (count < MOST_RIVALS ? count + 1 : MOST_RIVALS);
    }
    note_busy(server, start, end);
}

static void on_idle(uv_idle_t *idle)
{
    (void)idle;
}

static bool may_sleep(lod_server *server)
{
    const lod_turns *turns = &server->turns;
    if (!lod_list_is_empty(&turns->dirty)) {
        return false;
    }
    uint64_t soonest = soonest_start(turns);
    if (soonest == UINT64_MAX) {
        return true;
    }
    /* Spinning through a rest would take the processor from the very clients that it is for. */
    return time_to_wait(turns, soonest - turns->clock, turns->last_end) > SPIN_NS &&
           !lod_alarm_has_come(server, uv_now(server->loop) + 1);
}

static void on_prepare(uv_prepare_t *prepare)
{
    lod_server *server = prepare->data;
    if (may_sleep(server)) {
        uv_idle_stop(&server->turns.idle);
    } else {
        uv_idle_start(&server->turns.idle, on_idle);
    }
}

void lod_turn_init(lod_server *server)
{
    lod_turns *turns = &server->turns;
    lod_list_init(&turns->ready);
    lod_list_init(&turns->active);
    lod_list_init(&turns->dirty);
    turns->last_end = uv_hrtime();
    uv_prepare_init(server->loop, &turns->prepare);
    uv_check_init(server->loop, &turns->check);
    uv_idle_init(server->loop, &turns->idle);
    turns->prepare.data = turns->check.data = turns->idle.data = server;
    uv_prepare_start(&turns->prepare, on_prepare);
    uv_check_start(&turns->check, on_check);
}

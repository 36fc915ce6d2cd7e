#include "sched/sched.h"

#include "base/array.h"

#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    SHARE_NS = 300000, /* of a turn, for each kind of work */
    NS_PER_MS = 1000000,
    WAIT_PERIOD_MS = 10000,
};

struct lod_sched {
    uv_prepare_t prepare;
    uv_check_t check;
    uv_idle_t idle; /* keeps the loop from sleeping while there is work */
    uv_timer_t alarm;
    /* Not a uv_async_t: before libuv 1.45, the loop spins on one until the thread that woke it has
     * run again, and the loop has often just taken that thread's processor. */
    uv_poll_t wake;
    int wake_event;
    size_t open_handles;
    bool is_closing;

    lod_workers *workers;
    lod_lock no_lock;
    size_t task_count;
    lod_list done; /* tasks to finish */
    lod_list callbacks[LOD_URGENCY_COUNT];
    lod_list timers;
    uint64_t alarm_ms;
    uint64_t now;      /* read between the pieces of a turn's work; 0 outside a turn */
    uint64_t *charged; /* for the running callback */

    uint64_t poll_began, poll_ended; /* the latter is of the poll before, until it is worked out */
    uint64_t idle_time;              /* libuv's count, when the poll began */
    uint64_t arrival_time;           /* 0 until it is worked out for this poll */
    uint64_t busy_time;
    uint64_t longest_waits[2]; /* in this period and the one before */
    uint64_t period;
};

static uint64_t period_at(uint64_t time)
{
    return time / NS_PER_MS / WAIT_PERIOD_MS;
}

void lod_sched_note_wait(lod_sched *sched, uint64_t since, uint64_t until)
{
    uint64_t *longest = sched->longest_waits;
    if (period_at(until) > sched->period) {
        longest[1] = period_at(until) == sched->period + 1 ? longest[0] : 0;
        longest[0] = 0;
        sched->period = period_at(until);
    }
    longest[0] = MAX(longest[0], until - MIN(since, until));
}

lod_sched_stats lod_sched_get_stats(const lod_sched *sched)
{
    const uint64_t *longest = sched->longest_waits;
    uint64_t age = period_at(uv_hrtime()) - sched->period;
    uint64_t wait = age == 0 ? MAX(longest[0], longest[1]) : age == 1 ? longest[0] : 0;
    return (lod_sched_stats){sched->busy_time, wait};
}

uint64_t lod_sched_arrival_time(lod_sched *sched)
{
    if (sched->arrival_time == 0) {
        /* If the loop did not sleep, the bytes may have come just after the poll before. */
        uint64_t slept = uv_metrics_idle_time(sched->check.loop) - sched->idle_time;
        uint64_t previous = sched->poll_ended;
        sched->poll_ended = sched->poll_began + slept;
        sched->arrival_time = slept > 0 ? sched->poll_ended : previous;
    }
    return sched->arrival_time;
}

uint64_t lod_sched_now(const lod_sched *sched)
{
    return sched->now != 0 ? sched->now : uv_hrtime();
}

void lod_sched_charge(lod_sched *sched, uint64_t *total)
{
    sched->charged = sched->now != 0 ? total : NULL;
}

void lod_sched_submit(lod_sched *sched, lod_task *task)
{
    task->lock = task->lock != NULL ? task->lock : &sched->no_lock;
    sched->task_count++;
    lod_workers_submit(sched->workers, task, lod_sched_now(sched));
}

uint64_t lod_sched_backlog(lod_sched *sched)
{
    return lod_workers_backlog(sched->workers);
}

void lod_sched_post(lod_sched *sched, lod_callback *callback, lod_urgency urgency)
{
    if (!lod_is_linked(&callback->link) || urgency < callback->urgency) {
        callback->urgency = urgency;
        lod_list_append(&sched->callbacks[urgency], &callback->link);
    }
}

void lod_sched_add_timers(lod_sched *sched, lod_timers *timers, uint64_t delay_ms,
                          void (*expired)(lod_timer *timer))
{
    *timers = (lod_timers){delay_ms, expired};
    lod_list_init(&timers->running);
    lod_list_append(&sched->timers, &timers->in_sched);
}

void lod_timer_start(lod_timer *timer, lod_timers *timers)
{
    if (!lod_is_linked(&timer->link)) {
        timer->started_ms = uv_hrtime() / NS_PER_MS + 1;
        lod_list_append(&timers->running, &timer->link);
    }
}

static uint64_t next_expiry_ms(const lod_timers *timers)
{
    const lod_timer *first = LOD_FIRST(&timers->running, lod_timer, link);
    return first == NULL ? UINT64_MAX : first->started_ms + MIN(timers->delay_ms, UINT64_MAX / 2);
}

/* Ends a piece of work. */
static void read_clock(lod_sched *sched)
{
    uint64_t began = sched->now;
    sched->now = uv_hrtime();
    if (sched->charged != NULL) {
        *sched->charged += sched->now - began;
        sched->charged = NULL;
    }
}

/* Each of these three does one kind of work for its share of a turn. */

static void expire_timers(lod_sched *sched)
{
    LOD_EACH (timers, &sched->timers, lod_timers, in_sched) {
        for (uint64_t end = sched->now + LOD_SLICE_NS;
             sched->now < end && next_expiry_ms(timers) <= sched->now / NS_PER_MS;
             read_clock(sched)) {
            timers->expired(LOD_POP(&timers->running, lod_timer, link));
        }
    }
}

static void make_callbacks(lod_sched *sched, lod_urgency urgency)
{
    lod_list *callbacks = &sched->callbacks[urgency];
    for (uint64_t end = sched->now + SHARE_NS; sched->now < end && !lod_list_is_empty(callbacks);
         read_clock(sched)) {
        lod_callback *callback = LOD_POP(callbacks, lod_callback, link);
        callback->call(callback);
    }
}

static void serve_tasks(lod_sched *sched)
{
    if (sched->task_count == 0) {
        return;
    }
    lod_workers_run(sched->workers, sched->now + SHARE_NS);
    lod_workers_collect(sched->workers, &sched->done);
    read_clock(sched);
    for (uint64_t end = sched->now + SHARE_NS; sched->now < end && !lod_list_is_empty(&sched->done);
         read_clock(sched)) {
        lod_task *task = LOD_POP(&sched->done, lod_task, link);
        sched->task_count--;
        task->finish(task);
    }
}

static bool has_work(const lod_sched *sched)
{
    bool has_some = !lod_list_is_empty(&sched->done);
    for (lod_urgency urgency = 0; urgency < LOD_URGENCY_COUNT; urgency++) {
        has_some |= !lod_list_is_empty(&sched->callbacks[urgency]);
    }
    return has_some;
}

/* A camera that has just come is read, stepped and answered before anything else is done. */
static void take_turn(lod_sched *sched)
{
    read_clock(sched);
    make_callbacks(sched, LOD_URGENT);
    serve_tasks(sched);
    for (lod_urgency urgency = 0; urgency < LOD_URGENCY_COUNT; urgency++) {
        make_callbacks(sched, urgency);
    }
    expire_timers(sched);
    sched->now = 0;
}

void lod_sched_drain(lod_sched *sched)
{
    while (sched->task_count > 0 || has_work(sched)) {
        take_turn(sched);
    }
}

static void on_check(uv_check_t *check)
{
    lod_sched_arrival_time(check->data);
    take_turn(check->data);
}

/* Each only makes the loop go round. */
static void on_idle(uv_idle_t *idle)
{
    (void)idle;
}

static void on_alarm(uv_timer_t *alarm)
{
    lod_sched *sched = alarm->data;
    sched->alarm_ms = UINT64_MAX;
}

static void wake_loop(void *sched)
{
    (void)eventfd_write(((lod_sched *)sched)->wake_event, 1);
}

static void on_wake(uv_poll_t *wake, int status, int events)
{
    (void)status, (void)events;
    (void)eventfd_read(((lod_sched *)wake->data)->wake_event, &(eventfd_t){0});
}

static void on_closed(uv_handle_t *handle)
{
    lod_sched *sched = handle->data;
    if (--sched->open_handles == 0) {
        close(sched->wake_event);
        lod_free(sched);
    }
}

static void leave_loop(lod_sched *sched)
{
    lod_workers_destroy(sched->workers);
    uv_handle_t *handles[] = {(uv_handle_t *)&sched->prepare, (uv_handle_t *)&sched->check,
                              (uv_handle_t *)&sched->idle, (uv_handle_t *)&sched->alarm,
                              (uv_handle_t *)&sched->wake};
    sched->open_handles = LOD_COUNT_OF(handles);
    for (size_t at = 0; at < LOD_COUNT_OF(handles); at++) {
        uv_close(handles[at], on_closed);
    }
}

/* False if a timer has expired already. */
static bool set_alarm(lod_sched *sched, uint64_t now_ms)
{
    uint64_t soonest = UINT64_MAX;
    LOD_EACH (timers, &sched->timers, lod_timers, in_sched) {
        soonest = MIN(soonest, next_expiry_ms(timers));
    }
    if (soonest > now_ms && soonest < sched->alarm_ms) {
        sched->alarm_ms = soonest;
        uv_update_time(sched->alarm.loop);
        uv_timer_start(&sched->alarm, on_alarm, soonest - now_ms, 0);
    }
    return soonest > now_ms;
}

static void on_prepare(uv_prepare_t *prepare)
{
    lod_sched *sched = prepare->data;
    uint64_t now = uv_hrtime();
    if (sched->poll_ended != 0) {
        sched->busy_time += now - MIN(sched->poll_ended, now);
        lod_sched_note_wait(sched, sched->poll_ended, now);
    } else {
        sched->poll_ended = now;
    }
    sched->poll_began = now;
    sched->idle_time = uv_metrics_idle_time(prepare->loop);
    sched->arrival_time = 0;

    if (has_work(sched) || !set_alarm(sched, now / NS_PER_MS) ||
        (sched->task_count > 0 && !lod_workers_let_loop_sleep(sched->workers))) {
        uv_idle_start(&sched->idle, on_idle);
    } else if (sched->is_closing && sched->task_count == 0) {
        leave_loop(sched);
    } else {
        uv_idle_stop(&sched->idle);
    }
}

lod_sched *lod_sched_create(uv_loop_t *loop, size_t threads, void (*free_scratch)(void *scratch))
{
    lod_sched *sched = lod_calloc(1, sizeof *sched);
    lod_workers *workers =
        lod_workers_create(&(lod_workers_config){threads, wake_loop, sched, free_scratch});
    int event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (sched == NULL || workers == NULL || event < 0 ||
        uv_poll_init(loop, &sched->wake, event) != 0) {
        if (event >= 0) {
            close(event);
        }
        lod_workers_destroy(workers);
        lod_free(sched);
        return NULL;
    }
    sched->workers = workers;
    sched->wake_event = event;
    sched->alarm_ms = UINT64_MAX;
    lod_lock_init(&sched->no_lock);
    lod_list_init(&sched->done);
    for (lod_urgency urgency = 0; urgency < LOD_URGENCY_COUNT; urgency++) {
        lod_list_init(&sched->callbacks[urgency]);
    }
    lod_list_init(&sched->timers);

    /* None of these can fail. */
    uv_loop_configure(loop, UV_METRICS_IDLE_TIME);
    uv_prepare_init(loop, &sched->prepare);
    uv_check_init(loop, &sched->check);
    uv_idle_init(loop, &sched->idle);
    uv_timer_init(loop, &sched->alarm);
    sched->prepare.data = sched->check.data = sched->idle.data = sched;
    sched->alarm.data = sched->wake.data = sched;
    uv_prepare_start(&sched->prepare, on_prepare);
    uv_check_start(&sched->check, on_check);
    uv_poll_start(&sched->wake, UV_READABLE, on_wake);
    return sched;
}

lod_status lod_sched_start(lod_sched *sched, lod_error *error)
{
    return lod_workers_start(sched->workers, error);
}

void lod_sched_close(lod_sched *sched)
{
    sched->is_closing = true;
}

/* Shares the loop's time. After each poll of the sockets comes a turn of a millisecond or two, in
 * which the loop makes callbacks, runs short tasks, and finishes the tasks that have run.
 *
 * Everything here is for the loop's thread. Times are in nanoseconds, on uv_hrtime()'s clock. */
#ifndef LOD_SCHED_SCHED_H
#define LOD_SCHED_SCHED_H

#include "sched/workers.h"

#include <uv.h>

enum {
    LOD_SLICE_NS = 100000, /* a callback with more than this to do posts itself again */
};

typedef struct lod_sched lod_sched;

/* Callbacks of each urgency have a share of each turn, and are made in order. */
typedef enum lod_urgency {
    LOD_URGENT, /* a viewer waits for it within a frame */
    LOD_NORMAL, /* somebody waits for it, and it is brief */
    LOD_BULK,
    LOD_URGENCY_COUNT,
} lod_urgency;

/* Set `call`, and zero the rest. */
typedef struct lod_callback {
    void (*call)(struct lod_callback *callback);
    lod_link link;
    lod_urgency urgency;
} lod_callback;

/* All zero is a stopped one. */
typedef struct lod_timer {
    lod_link link;
    uint64_t started_ms;
} lod_timer;

/* Timers that share a delay, so that they expire in the order that they were started. */
typedef struct lod_timers {
    uint64_t delay_ms; /* may be changed at any time */
    void (*expired)(lod_timer *timer);
    lod_list running; /* oldest first */
    lod_link in_sched;
} lod_timers;

typedef struct lod_sched_stats {
    uint64_t busy_time;
    uint64_t longest_wait; /* in the last 10 to 20 seconds */
} lod_sched_stats;

/* `threads` and `free_scratch` are as in lod_workers_config. NULL if memory or descriptors ran
 * out. */
lod_sched *lod_sched_create(uv_loop_t *loop, size_t threads, void (*free_scratch)(void *scratch));

/* Runs tasks and callbacks on this thread until there are none. Only before lod_sched_start(). */
void lod_sched_drain(lod_sched *sched);

/* Starts the worker threads. Tasks run without them too, but long ones then hold up the loop. */
lod_status lod_sched_start(lod_sched *sched, lod_error *error);

/* Lets the tasks that are left finish, and then leaves the loop and frees itself. */
void lod_sched_close(lod_sched *sched);

/* The task, and its lock, must last until its `finish`. A NULL lock is for work on nothing shared.
 */
void lod_sched_submit(lod_sched *sched, lod_task *task);

/* What the short tasks that wait are expected to take. */
uint64_t lod_sched_backlog(lod_sched *sched);

/* Has the callback made once. One that is posted already only becomes more urgent. */
void lod_sched_post(lod_sched *sched, lod_callback *callback, lod_urgency urgency);

static inline void lod_callback_cancel(lod_callback *callback)
{
    lod_unlink(&callback->link);
}

/* `timers` must last until the sched has closed. */
void lod_sched_add_timers(lod_sched *sched, lod_timers *timers, uint64_t delay_ms,
                          void (*expired)(lod_timer *timer));

/* Does nothing to one that is running. */
void lod_timer_start(lod_timer *timer, lod_timers *timers);

static inline void lod_timer_stop(lod_timer *timer)
{
    lod_unlink(&timer->link);
}

/* When the callback, `finish` or timer that is under way began, which costs no reading of the
 * clock. Outside those, the present. */
uint64_t lod_sched_now(const lod_sched *sched);

/* Has the time that the running callback takes added to `*total` when it returns. NULL undoes it.
 * Outside a turn, as when the store answers, it does nothing. */
void lod_sched_charge(lod_sched *sched, uint64_t *total);

/* The earliest that bytes which are being read now can have come. */
uint64_t lod_sched_arrival_time(lod_sched *sched);

/* Records how long a client waited for others' work. The loop's own absences from its sockets are
 * recorded without this. */
void lod_sched_note_wait(lod_sched *sched, uint64_t since, uint64_t until);

lod_sched_stats lod_sched_get_stats(const lod_sched *sched);

#endif

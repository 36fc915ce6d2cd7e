/* Decides which task runs next. It has no threads and reads no clock: each call is told the time,
 * in nanoseconds.
 *
 * A task reads or writes under a lock, such as a scene's. Readers queue by lock, by cost class and
 * by whether they are routine, and the queues take turns, so a task never waits behind a queue of
 * dearer ones or another lock's. A task that outlasts its class moves to the next. The cheapest
 * classes are short, and the loop runs them; the others are long, and are for workers.
 *
 * A writer waits for the readers that have started, and for a share of those that were queued
 * before it. While it waits for a long reader, cheaper ones go on as guests. A guest may turn
 * out long, and then lets in only routine ones, or guests could keep the writer out for ever. A
 * long reader's queue then rests for as long as that reader kept the writer waiting. */
#ifndef LOD_SCHED_SCHEDULER_H
#define LOD_SCHED_SCHEDULER_H

#include "base/list.h"

#include <stdint.h>

enum {
    LOD_COST_CLASSES = 6, /* up to 32 µs, and each eight times the last; the final one has no end */
    LOD_SHORT_CLASSES = 2,
    LOD_READER_QUEUES = 2 * LOD_COST_CLASSES,
    LOD_QUANTUM_NS = 500000, /* a task that has run this long is to pause at its next chance */
};

typedef struct lod_lock lod_lock;
typedef struct lod_task lod_task;

typedef struct lod_task_queue {
    lod_lock *lock;
    size_t cost_class; /* of a reader's */
    lod_list waiting;  /* have yet to take the lock */
    lod_list paused;   /* hold it */
    size_t waiting_count;
    size_t holder_count; /* paused or running */
    size_t guest_count;  /* of those */
    size_t owed;         /* of those waiting, how many may start ahead of the writer */
    uint64_t used;       /* of its turn */
    uint64_t rests_until;
    lod_link in_turns;
} lod_task_queue;

/* Needs lod_lock_init(), and must not move afterwards. It can have one writing task at a time. */
struct lod_lock {
    lod_task_queue readers[LOD_READER_QUEUES]; /* for each class, routine tasks and then others */
    lod_task_queue writer;
    uint64_t writer_since; /* when it began to wait */
};

/* Set the first six members, and zero the rest. */
struct lod_task {
    void (*run)(lod_task *task);    /* on any thread, under the lock */
    void (*finish)(lod_task *task); /* then on the loop's */
    lod_lock *lock;
    bool writes;
    uint64_t expected;
    bool is_routine; /* it is one of a steady series, and must not wait behind a burst of others */

    uint64_t spent;     /* running, so far */
    bool ran_on_worker; /* as it ended */

    /* Private. */
    uint64_t deferred_to;
    uint64_t started_at, resumed_at;
    bool is_guest;
    lod_task_queue *queue;
    lod_link link;
    struct lod_runner *runner; /* of a task that has paused */
};

typedef enum lod_task_length {
    LOD_SHORT,
    LOD_LONG,
} lod_task_length;

/* Needs lod_scheduler_init(), and must not move afterwards. */
typedef struct lod_scheduler {
    lod_list turns[2];    /* by lod_task_length: the queues that have tasks, next first */
    uint64_t short_total; /* what the short tasks that wait are expected to take */
} lod_scheduler;

void lod_lock_init(lod_lock *lock);
void lod_scheduler_init(lod_scheduler *scheduler);

size_t lod_cost_class(uint64_t cost);

void lod_scheduler_add(lod_scheduler *scheduler, lod_task *task, uint64_t now);

/* Gives the next task of that length, with its lock, or NULL if none can run yet. */
lod_task *lod_scheduler_take(lod_scheduler *scheduler, lod_task_length length, uint64_t now);
bool lod_scheduler_can_take(const lod_scheduler *scheduler, lod_task_length length, uint64_t now);

/* Puts a taken task back, unfinished. It keeps its lock, unless it is a writer that `lets_read`. */
void lod_scheduler_pause(lod_scheduler *scheduler, lod_task *task, bool lets_read, uint64_t now);

/* Ends a taken task, and releases its lock. */
void lod_scheduler_end(lod_scheduler *scheduler, lod_task *task, uint64_t now);

#endif

/* Runs tasks on the loop's thread and on worker threads, as the scheduler decides.
 *
 * Tasks run on fibers. One that turns out long stops at its next lod_task_pause() and goes on on a
 * worker, so the loop need not know beforehand what a task will cost. */
#ifndef LOD_SCHED_WORKERS_H
#define LOD_SCHED_WORKERS_H

#include "sched/scheduler.h"

#include <lod/base.h>

typedef struct lod_workers lod_workers;

typedef struct lod_workers_config {
    /* That run short tasks, the loop's among them. Long tasks get all but that one, and at least
     * one. */
    size_t threads;

    /* Called on a worker when the loop has tasks to run or to finish. */
    void (*wake_loop)(void *context);
    void *context;

    void (*free_scratch)(void *scratch); /* see lod_task_scratch() */
} lod_workers_config;

/* These are for the loop's thread. */

/* Starts no thread yet. NULL if memory ran out. */
lod_workers *lod_workers_create(const lod_workers_config *config);
lod_status lod_workers_start(lod_workers *workers, lod_error *error);

/* No task may be left. NULL is allowed. */
void lod_workers_destroy(lod_workers *workers);

void lod_workers_submit(lod_workers *workers, lod_task *task, uint64_t now);
uint64_t lod_workers_backlog(lod_workers *workers); /* see lod_sched_backlog() */

/* Runs short tasks until none can run, or the time has come. Before the threads have started, it
 * runs long ones too. */
void lod_workers_run(lod_workers *workers, uint64_t until);

/* Appends the tasks that have run to `done`, in the order that they released their locks. */
void lod_workers_collect(lod_workers *workers, lod_list *done);

/* False if the loop has tasks to run or to collect. After true, it is woken when it has. */
bool lod_workers_let_loop_sleep(lod_workers *workers);

/* These are for a task's `run`. */

/* Long work calls this every 100 µs or so; it may return on another thread. A writer says if its
 * data is fit to be read meanwhile. Outside a task it does nothing. */
void lod_task_pause(bool lets_read);

/* For a task that finds, before it has done anything, what it will really cost. After true it must
 * return, and is run again in that class, as one that is not routine. */
bool lod_task_defer(lod_task *task, uint64_t expected);

/* A place for working memory, NULL at first, that no other task uses meanwhile and later ones get.
 */
void **lod_task_scratch(void);

#endif

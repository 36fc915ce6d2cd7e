#include "sched/workers.h"

#include "base/memory.h"
#include "quota/allocator.h"
#include "sched/fiber.h"

#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>

#include <uv.h>

enum {
    HELP_NS = 150000,   /* of short tasks waiting, to make one more worker worth waking */
    RETRY_NS = 1000000, /* while tasks wait for a rest to end, which nothing announces */
};

/* What one thread is doing. */
typedef struct thread {
    lod_workers *workers;
    bool is_worker;
    bool has_woken;  /* and has run nothing since */
    bool is_helping; /* it has found many short tasks waiting since it woke */
    uint64_t until;
    lod_task *next; /* taken by a runner that cannot run it, since it has paused on another */
} thread;

/* A fiber that runs one task after another, since switching to a fiber costs a system call. A task
 * that pauses keeps its runner. */
typedef struct lod_runner {
    lod_fiber *fiber; /* NULL if memory ran out; its tasks then never pause */
    thread *thread;
    lod_task *task;
    bool lets_read;
    void *scratch;
    lod_link in_idle;
} runner;

struct lod_workers {
    lod_workers_config config;
    size_t started_count;

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t has_work;
    lod_scheduler scheduler;
    lod_list done;
    lod_list idle_runners;
    size_t idle_runner_count;
    size_t sleeping_count, woken_count;
    bool is_polling; /* a sleeping worker will look again soon */
    bool is_loop_asleep, is_stopping;

    pthread_t threads[];
};

static _Thread_local runner *current;

static size_t worker_count(const lod_workers_config *config)
{
    return config->threads > 1 ? config->threads - 1 : 1;
}

static bool loop_has_work(const lod_workers *workers, uint64_t now)
{
    return !lod_list_is_empty(&workers->done) ||
           lod_scheduler_can_take(&workers->scheduler, LOD_SHORT, now) ||
           (workers->started_count == 0 && !lod_list_is_empty(&workers->scheduler.turns[LOD_LONG]));
}

/* After true, the caller must wake the loop. */
static bool needs_waking(lod_workers *workers, uint64_t now)
{
    bool wakes = workers->is_loop_asleep && loop_has_work(workers, now);
    workers->is_loop_asleep &= !wakes;
    return wakes;
}

/* Releases the mutex, and wakes whoever has work now. */
static void unlock(lod_workers *workers, uint64_t now)
{
    const lod_scheduler *scheduler = &workers->scheduler;
    size_t asleep = workers->sleeping_count - workers->woken_count;
    size_t awake = workers->started_count - asleep + 1;
    bool needs_help = workers->config.threads > 1 && scheduler->short_total > awake * HELP_NS &&
                      lod_scheduler_can_take(scheduler, LOD_SHORT, now);
    bool has_long = workers->is_polling ? lod_scheduler_can_take(scheduler, LOD_LONG, now)
                                        : !lod_list_is_empty(&scheduler->turns[LOD_LONG]);
    bool wakes_worker = asleep > 0 && (needs_help || has_long);
    bool wakes_loop = needs_waking(workers, now);
    workers->woken_count += wakes_worker;
    pthread_mutex_unlock(&workers->mutex);
    if (wakes_worker) {
        pthread_cond_signal(&workers->has_work);
    }
    if (wakes_loop) {
        workers->config.wake_loop(workers->config.context);
    }
}

/* A worker that woke for a long task leaves the odd short one to the loop. */
static lod_task *take(thread *self, uint64_t now)
{
    lod_workers *workers = self->workers;
    bool takes_long = self->is_worker || workers->started_count == 0;
    self->is_helping |= workers->config.threads > 1 && workers->scheduler.short_total > HELP_NS / 4;
    bool takes_short = now < self->until && (!self->is_worker || self->is_helping);
    lod_task *task = takes_long ? lod_scheduler_take(&workers->scheduler, LOD_LONG, now) : NULL;
    return task == NULL && takes_short ? lod_scheduler_take(&workers->scheduler, LOD_SHORT, now)
                                       : task;
}

/* Ends a task that has run, and takes the thread's next. */
static lod_task *end_and_take(thread *self, lod_task *task)
{
    lod_workers *workers = self->workers;
    uint64_t now = uv_hrtime();
    task->runner = NULL;
    task->ran_on_worker = self->is_worker;
    pthread_mutex_lock(&workers->mutex);
    lod_scheduler_end(&workers->scheduler, task, now);
    if (task->deferred_to != 0) {
        task->expected = task->deferred_to;
        task->deferred_to = 0;
        task->is_routine = false;
        lod_scheduler_add(&workers->scheduler, task, now);
    } else {
        lod_list_append(&workers->done, &task->link);
    }
    lod_task *next = take(self, now);
    unlock(workers, now);
    return next;
}

static void run_fresh_tasks(runner *self)
{
    while (self->task != NULL && self->task->runner == NULL) {
        self->task->run(self->task);
        lod_payer_set((lod_payer){0});
        self->task = end_and_take(self->thread, self->task);
    }
    self->thread->next = self->task;
    self->task = NULL;
}

static void run_fiber(void *context)
{
    runner *self = context;
    for (;;) {
        run_fresh_tasks(self);
        lod_fiber_suspend(self->fiber);
    }
}

static runner *create_runner(void)
{
    runner *made = lod_calloc(1, sizeof *made);
    if (made != NULL && (made->fiber = lod_fiber_create(run_fiber, made)) == NULL) {
        lod_free(made);
        return NULL;
    }
    return made;
}

static void destroy_runner(const lod_workers *workers, runner *idle)
{
    workers->config.free_scratch(idle->scratch);
    if (idle->fiber != NULL) {
        lod_fiber_destroy(idle->fiber);
        lod_free(idle);
    }
}

/* Runs `task`, and any that follow, until one pauses or needs another runner. Returns the thread's
 * next task. The mutex is held on entry and on return. */
static lod_task *run_from(thread *self, lod_task *task)
{
    lod_workers *workers = self->workers;
    runner *on = task->runner;
    if (on == NULL && (on = LOD_POP(&workers->idle_runners, runner, in_idle)) != NULL) {
        workers->idle_runner_count--;
    }
    unlock(workers, task->resumed_at);
    /* The system often puts a worker on the processor of the loop that woke it, and would let it
     * run there for milliseconds. */
    if (self->has_woken) {
        self->has_woken = false;
        sched_yield();
    }

    runner bare = {0};
    if (on == NULL && (on = create_runner()) == NULL) {
        on = &bare;
    }
    on->thread = self;
    on->task = task;
    current = on;
    if (on == &bare) {
        run_fresh_tasks(on);
    } else {
        lod_fiber_resume(on->fiber);
    }
    current = NULL;

    uint64_t now = uv_hrtime();
    pthread_mutex_lock(&workers->mutex);
    if (on->task != NULL) {
        on->task->runner = on;
        lod_scheduler_pause(&workers->scheduler, on->task, on->lets_read, now);
        return take(self, now);
    }
    if (on != &bare && workers->idle_runner_count <= workers->config.threads) {
        lod_list_prepend(&workers->idle_runners, &on->in_idle);
        workers->idle_runner_count++;
    } else {
        unlock(workers, now);
        destroy_runner(workers, on);
        pthread_mutex_lock(&workers->mutex);
    }
    return self->next;
}

/* With the mutex held, on entry and on return. */
static void run_all(thread *self)
{
    for (lod_task *task = take(self, uv_hrtime()); task != NULL;) {
        task = run_from(self, task);
    }
}

static void sleep_until_needed(lod_workers *workers)
{
    workers->sleeping_count++;
    if (lod_list_is_empty(&workers->scheduler.turns[LOD_LONG]) || workers->is_polling) {
        pthread_cond_wait(&workers->has_work, &workers->mutex);
    } else {
        uint64_t time = uv_hrtime() + RETRY_NS;
        struct timespec until = {(time_t)(time / 1000000000), (long)(time % 1000000000)};
        workers->is_polling = true;
        pthread_cond_clockwait(&workers->has_work, &workers->mutex, CLOCK_MONOTONIC, &until);
        workers->is_polling = false;
    }
    workers->sleeping_count--;
    workers->woken_count -= workers->woken_count > 0;
}

static void *work(void *context)
{
    lod_workers *workers = context;
    thread self = {workers, .is_worker = true, .until = UINT64_MAX};
    pthread_mutex_lock(&workers->mutex);
    for (run_all(&self); !workers->is_stopping; run_all(&self)) {
        if (needs_waking(workers, uv_hrtime())) {
            workers->config.wake_loop(workers->config.context);
        }
        sleep_until_needed(workers);
        self.has_woken = true;
        self.is_helping = false;
    }
    pthread_mutex_unlock(&workers->mutex);
    return NULL;
}

lod_workers *lod_workers_create(const lod_workers_config *config)
{
    lod_workers *workers = lod_malloc(sizeof *workers + worker_count(config) * sizeof(pthread_t));
    if (workers != NULL) {
        *workers = (lod_workers){*config, 0, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
        lod_scheduler_init(&workers->scheduler);
        lod_list_init(&workers->done);
        lod_list_init(&workers->idle_runners);
    }
    return workers;
}

lod_status lod_workers_start(lod_workers *workers, lod_error *error)
{
    int failure = 0;
    pthread_mutex_lock(&workers->mutex);
    while (failure == 0 && workers->started_count < worker_count(&workers->config)) {
        failure = pthread_create(&workers->threads[workers->started_count], NULL, work, workers);
        workers->started_count += failure == 0;
    }
    pthread_mutex_unlock(&workers->mutex);
    return failure == 0
               ? LOD_OK
               : lod_fail(error, LOD_UNAVAILABLE, "cannot start a thread: %s", strerror(failure));
}

void lod_workers_destroy(lod_workers *workers)
{
    if (workers == NULL) {
        return;
    }
    pthread_mutex_lock(&workers->mutex);
    assert(lod_list_is_empty(&workers->done));
    workers->is_stopping = true;
    pthread_mutex_unlock(&workers->mutex);
    pthread_cond_broadcast(&workers->has_work);
    for (size_t at = 0; at < workers->started_count; at++) {
        pthread_join(workers->threads[at], NULL);
    }
    LOD_EACH (idle, &workers->idle_runners, runner, in_idle) {
        destroy_runner(workers, idle);
    }
    pthread_cond_destroy(&workers->has_work);
    pthread_mutex_destroy(&workers->mutex);
    lod_free(workers);
}

void lod_workers_submit(lod_workers *workers, lod_task *task, uint64_t now)
{
    task->spent = 0;
    pthread_mutex_lock(&workers->mutex);
    lod_scheduler_add(&workers->scheduler, task, now);
    unlock(workers, now);
}

uint64_t lod_workers_backlog(lod_workers *workers)
{
    pthread_mutex_lock(&workers->mutex);
    uint64_t backlog = workers->scheduler.short_total;
    pthread_mutex_unlock(&workers->mutex);
    return backlog;
}

void lod_workers_run(lod_workers *workers, uint64_t until)
{
    pthread_mutex_lock(&workers->mutex);
    workers->is_loop_asleep = false;
    run_all(&(thread){workers, .until = until});
    unlock(workers, uv_hrtime());
}

void lod_workers_collect(lod_workers *workers, lod_list *done)
{
    pthread_mutex_lock(&workers->mutex);
    lod_list_append_all(done, &workers->done);
    pthread_mutex_unlock(&workers->mutex);
}

bool lod_workers_let_loop_sleep(lod_workers *workers)
{
    pthread_mutex_lock(&workers->mutex);
    bool may_sleep = workers->is_loop_asleep = !loop_has_work(workers, uv_hrtime());
    pthread_mutex_unlock(&workers->mutex);
    return may_sleep;
}

void lod_task_pause(bool lets_read)
{
    runner *self = current;
    if (self != NULL && self->fiber != NULL &&
        uv_hrtime() - self->task->resumed_at >= LOD_QUANTUM_NS) {
        lod_payer payer = lod_payer_set((lod_payer){0});
        self->lets_read = lets_read;
        lod_fiber_suspend(self->fiber);
        lod_payer_set(payer);
    }
}

bool lod_task_defer(lod_task *task, uint64_t expected)
{
    bool is_dearer = lod_cost_class(expected) > lod_cost_class(task->expected);
    task->deferred_to = is_dearer ? expected : 0;
    return task->deferred_to != 0;
}

void **lod_task_scratch(void)
{
    return &current->scratch;
}

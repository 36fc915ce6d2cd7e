#include "server/workers.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <uv.h>

enum {
    SPIN_NS = 100000, /* for helpers to finish; about what it costs to sleep and be woken */
};

struct lod_workers {
    pthread_mutex_t lock;
    pthread_cond_t has_task, is_done;
    lod_task *task;
    void *context;
    size_t openings; /* for helpers, and the lane of the next to join */
    atomic_size_t busy;
    bool is_stopping;
    size_t count;
    pthread_t threads[];
};

static void *work(void *context)
{
    lod_workers *workers = context;
    pthread_mutex_lock(&workers->lock);
    while (!workers->is_stopping) {
        if (workers->openings == 0) {
            pthread_cond_wait(&workers->has_task, &workers->lock);
            continue;
        }
        size_t lane = workers->openings--;
        lod_task *task = workers->task;
        void *task_context = workers->context;
        workers->busy++;
        pthread_mutex_unlock(&workers->lock);

        task(task_context, lane);

        pthread_mutex_lock(&workers->lock);
        if (--workers->busy == 0) {
            pthread_cond_signal(&workers->is_done);
        }
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

lod_status lod_workers_create(size_t count, lod_workers **workers, lod_error *error)
{
    lod_workers *made = malloc(sizeof *made + count * sizeof *made->threads);
    if (made == NULL) {
        return lod_fail_memory(error);
    }
    *made = (lod_workers){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                          PTHREAD_COND_INITIALIZER};
    for (; made->count < count; made->count++) {
        int failure = pthread_create(&made->threads[made->count], NULL, work, made);
        if (failure != 0) {
            lod_workers_destroy(made);
            return lod_fail(error, LOD_UNAVAILABLE, "cannot start a thread: %s", strerror(failure));
        }
    }
    *workers = made;
    return LOD_OK;
}

void lod_workers_destroy(lod_workers *workers)
{
    if (workers == NULL) {
        return;
    }
    pthread_mutex_lock(&workers->lock);
    workers->is_stopping = true;
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_broadcast(&workers->has_task);
    for (size_t at = 0; at < workers->count; at++) {
        pthread_join(workers->threads[at], NULL);
    }
    pthread_cond_destroy(&workers->is_done);
    pthread_cond_destroy(&workers->has_task);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}

static void wait_for_helpers(lod_workers *workers)
{
    for (uint64_t start = uv_hrtime(); workers->busy > 0;) {
        if (uv_hrtime() - start > SPIN_NS) {
            pthread_mutex_lock(&workers->lock);
            while (workers->busy > 0) {
                pthread_cond_wait(&workers->is_done, &workers->lock);
            }
            pthread_mutex_unlock(&workers->lock);
        }
    }
}

void lod_workers_run(lod_workers *workers, size_t helpers, lod_task *task, void *context)
{
    pthread_mutex_lock(&workers->lock);
    workers->task = task;
    workers->context = context;
    workers->openings = helpers;
    pthread_mutex_unlock(&workers->lock);
    for (size_t woken = 0; woken < helpers; woken++) {
        pthread_cond_signal(&workers->has_task);
    }

    task(context, 0);

    pthread_mutex_lock(&workers->lock);
    workers->openings = 0;
    pthread_mutex_unlock(&workers->lock);
    wait_for_helpers(workers);
}

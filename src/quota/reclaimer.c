#include "quota/reclaimer.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include <uv.h>

enum {
    MAPPED_SIZE = 256 << 10, /* a block from this size has pages of its own */
    LARGE_SIZE = 4 << 20,    /* and from this one, unmapping them would hold up the caller */
    TRIM_AFTER = 4 << 20,    /* bytes freed in the heap */
    TRIM_GAP_NS = 100000000, /* so that memory which is reused at once is not given back first */
};

typedef struct waiting_block {
    struct waiting_block *next;
} waiting_block;

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    pthread_t thread;
    bool is_running;
    waiting_block *waiting;
    atomic_size_t freed; /* in the heap, since it was last trimmed */
} reclaimer = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static void wait_until(uint64_t time)
{
    struct timespec until = {(time_t)(time / 1000000000), (long)(time % 1000000000)};
    pthread_cond_clockwait(&reclaimer.changed, &reclaimer.mutex, CLOCK_MONOTONIC, &until);
}

static void *run(void *unused)
{
    uint64_t next_trim = 0;
    pthread_mutex_lock(&reclaimer.mutex);
    while (reclaimer.is_running || reclaimer.waiting != NULL) {
        waiting_block *block = reclaimer.waiting;
        if (block != NULL) {
            reclaimer.waiting = block->next;
            pthread_mutex_unlock(&reclaimer.mutex);
            free(block);
            pthread_mutex_lock(&reclaimer.mutex);
        } else if (reclaimer.freed < TRIM_AFTER) {
            pthread_cond_wait(&reclaimer.changed, &reclaimer.mutex);
        } else if (uv_hrtime() < next_trim) {
            wait_until(next_trim);
        } else {
            reclaimer.freed = 0;
            pthread_mutex_unlock(&reclaimer.mutex);
            malloc_trim(0);
            next_trim = uv_hrtime() + TRIM_GAP_NS;
            pthread_mutex_lock(&reclaimer.mutex);
        }
    }
    pthread_mutex_unlock(&reclaimer.mutex);
    return unused;
}

lod_status lod_reclaimer_start(lod_error *error)
{
    /* Left to itself, glibc raises the first to 32 MiB, and then copies such blocks to grow them.
     * The second has it merge small blocks as they are freed, not a million in one later call. */
    mallopt(M_MMAP_THRESHOLD, MAPPED_SIZE);
    mallopt(M_MXFAST, 0);

    pthread_mutex_lock(&reclaimer.mutex);
    int failure = pthread_create(&reclaimer.thread, NULL, run, NULL);
    reclaimer.is_running = failure == 0;
    pthread_mutex_unlock(&reclaimer.mutex);
    return failure == 0
               ? LOD_OK
               : lod_fail(error, LOD_UNAVAILABLE, "cannot start a thread: %s", strerror(failure));
}

void lod_reclaimer_stop(void)
{
    pthread_mutex_lock(&reclaimer.mutex);
    bool was_running = reclaimer.is_running;
    reclaimer.is_running = false;
    pthread_cond_signal(&reclaimer.changed);
    pthread_mutex_unlock(&reclaimer.mutex);
    if (was_running) {
        pthread_join(reclaimer.thread, NULL);
    }
}

void lod_reclaimer_free(void *allocation, size_t size)
{
    if (size < LARGE_SIZE) {
        free(allocation);
        allocation = NULL;
        size_t before = size < MAPPED_SIZE ? atomic_fetch_add(&reclaimer.freed, size) : TRIM_AFTER;
        if (before >= TRIM_AFTER || before + size < TRIM_AFTER) {
            return;
        }
    }
    pthread_mutex_lock(&reclaimer.mutex);
    if (allocation != NULL && reclaimer.is_running) {
        waiting_block *block = allocation;
        block->next = reclaimer.waiting;
        reclaimer.waiting = block;
        allocation = NULL;
    }
    pthread_cond_signal(&reclaimer.changed);
    pthread_mutex_unlock(&reclaimer.mutex);
    free(allocation);
}

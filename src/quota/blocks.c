#include "quota/blocks.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

enum {
    MAPPED_SIZE = 2 << 20,
    MAPPING_STEP = 64 << 10,    /* a multiple of any page size */
    UNMAPPED_AT_ONCE = 4 << 20, /* since other threads' page faults may wait for that */
    CLASSES_PER_DOUBLING = 4,   /* of jemalloc's sizes */
};

/* Lies in the block. */
typedef struct freed_block {
    struct freed_block *next;
    size_t size;
} freed_block;

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    pthread_t thread;
    bool is_running;
    freed_block *waiting;
} unmapper = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

size_t lod_block_size(size_t size)
{
    size_t step = alignof(max_align_t);
    while (step * CLASSES_PER_DOUBLING * 2 < size && size <= MAPPED_SIZE) {
        step *= 2;
    }
    return roundup(size, size <= MAPPED_SIZE ? step : MAPPING_STEP);
}

void *lod_block_allocate(size_t size, size_t alignment, bool zeroed)
{
    void *block = NULL;
    if (size > MAPPED_SIZE) {
        block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        return block == MAP_FAILED ? NULL : lod_prefer_huge_pages(block, size);
    }
    if (alignment <= alignof(max_align_t)) {
        return zeroed ? calloc(1, size) : malloc(size);
    }
    return posix_memalign(&block, alignment, size) == 0 && zeroed ? memset(block, 0, size) : block;
}

void *lod_block_resize(void *block, size_t old_size, size_t size)
{
    if (old_size <= MAPPED_SIZE && size <= MAPPED_SIZE) {
        return realloc(block, size);
    }
    if (old_size > MAPPED_SIZE && size > MAPPED_SIZE) {
        void *moved = mremap(block, old_size, size, MREMAP_MAYMOVE);
        return moved == MAP_FAILED ? NULL : moved;
    }
    void *moved = lod_block_allocate(size, 1, false);
    if (moved != NULL) {
        memcpy(moved, block, MIN(old_size, size));
        lod_block_free(block, old_size);
    }
    return moved;
}

static void unmap(char *block, size_t size)
{
    for (size_t at = 0; at < size; at += UNMAPPED_AT_ONCE) {
        munmap(block + at, MIN(size - at, (size_t)UNMAPPED_AT_ONCE));
    }
}

void lod_block_free(void *block, size_t size)
{
    if (size <= MAPPED_SIZE) {
        free(block);
        return;
    }
    pthread_mutex_lock(&unmapper.mutex);
    bool is_running = unmapper.is_running;
    if (is_running) {
        *(freed_block *)block = (freed_block){unmapper.waiting, size};
        unmapper.waiting = block;
    }
    pthread_mutex_unlock(&unmapper.mutex);
    if (is_running) {
        pthread_cond_signal(&unmapper.changed);
    } else {
        unmap(block, size);
    }
}

static void *run_unmapper(void *unused)
{
    pthread_mutex_lock(&unmapper.mutex);
    while (unmapper.is_running || unmapper.waiting != NULL) {
        freed_block *block = unmapper.waiting;
        if (block == NULL) {
            pthread_cond_wait(&unmapper.changed, &unmapper.mutex);
            continue;
        }
        unmapper.waiting = block->next;
        pthread_mutex_unlock(&unmapper.mutex);
        unmap((char *)block, block->size);
        pthread_mutex_lock(&unmapper.mutex);
    }
    pthread_mutex_unlock(&unmapper.mutex);
    return unused;
}

lod_status lod_unmapper_start(lod_error *error)
{
    pthread_mutex_lock(&unmapper.mutex);
    int failure = pthread_create(&unmapper.thread, NULL, run_unmapper, NULL);
    unmapper.is_running = failure == 0;
    pthread_mutex_unlock(&unmapper.mutex);
    return failure == 0
               ? LOD_OK
               : lod_fail(error, LOD_UNAVAILABLE, "cannot start a thread: %s", strerror(failure));
}

void lod_unmapper_stop(void)
{
    pthread_mutex_lock(&unmapper.mutex);
    bool was_running = unmapper.is_running;
    unmapper.is_running = false;
    pthread_cond_signal(&unmapper.changed);
    pthread_mutex_unlock(&unmapper.mutex);
    if (was_running) {
        pthread_join(unmapper.thread, NULL);
    }
}

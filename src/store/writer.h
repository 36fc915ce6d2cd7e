/* The thread that waits for the disk. Batches go to it, and come back, in order. Its functions are
 * for the loop's thread. */
#ifndef LOD_STORE_WRITER_H
#define LOD_STORE_WRITER_H

#include "store/database.h"

#include <pthread.h>

#include <uv.h>

typedef struct store_writer {
    store_database *database;
    uv_async_t *wake;
    pthread_t thread;
    size_t outstanding; /* the loop's own count of batches that it has not taken back */

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    lod_list waiting, written;
    bool stopping;
} store_writer;

/* Starts any of the store's threads, with every signal blocked. */
lod_status store_thread_start(pthread_t *thread, const char *name, void *(*body)(void *context),
                              void *context, lod_error *error);

/* The database is the thread's until it is stopped. It signals `wake` when it has written. */
lod_status store_writer_start(store_writer *writer, store_database *database, uv_async_t *wake,
                              lod_error *error);

/* No batch may be outstanding. */
void store_writer_stop(store_writer *writer);

/* The batch, and all that it points to, is the thread's to read until it is taken back. */
void store_writer_send(store_writer *writer, store_batch *batch);

/* The next batch that has its outcome. NULL if none has yet or, with `wait`, if none will. */
store_batch *store_writer_take(store_writer *writer, bool wait);

#endif

#include "store/writer.h"

#include <signal.h>
#include <string.h>

/* Moves what is waiting into `batches`, which may then be empty if `busy`. False when stopping. */
static bool receive(store_writer *writer, store_batches *batches, bool busy)
{
    pthread_mutex_lock(&writer->mutex);
    while (!busy && !writer->stopping && STAILQ_EMPTY(&writer->waiting)) {
        pthread_cond_wait(&writer->changed, &writer->mutex);
    }
    STAILQ_CONCAT(batches, &writer->waiting);
    bool stopping = writer->stopping;
    pthread_mutex_unlock(&writer->mutex);
    return !stopping;
}

static void hand_back(store_writer *writer, store_batches *batches)
{
    pthread_mutex_lock(&writer->mutex);
    STAILQ_CONCAT(&writer->written, batches);
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->mutex);
    uv_async_send(writer->wake);
}

static void *run(void *context)
{
    store_writer *writer = context;
    store_batches batches = STAILQ_HEAD_INITIALIZER(batches);
    bool untidy = true;
    while (receive(writer, &batches, untidy)) {
        if (!STAILQ_EMPTY(&batches)) {
            store_database_write(writer->database, &batches);
            hand_back(writer, &batches);
        }
        untidy = store_database_tidy(writer->database);
    }
    return NULL;
}

lod_status store_writer_start(store_writer *writer, store_database *database, uv_async_t *wake,
                              lod_error *error)
{
    *writer = (store_writer){
        .database = database,
        .wake = wake,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    STAILQ_INIT(&writer->waiting);
    STAILQ_INIT(&writer->written);

    /* Signals are the loop's business. Among them is SIGXFSZ, which would turn a write past the
     * limit on file size from an error into a crash. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&writer->thread, NULL, run, writer);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure != 0) {
        return lod_fail(error, LOD_UNAVAILABLE, "cannot start a thread: %s", strerror(failure));
    }
    pthread_setname_np(writer->thread, "lodd-store");
    return LOD_OK;
}

void store_writer_stop(store_writer *writer)
{
    pthread_mutex_lock(&writer->mutex);
    writer->stopping = true;
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->mutex);
    pthread_join(writer->thread, NULL);
    pthread_cond_destroy(&writer->changed);
    pthread_mutex_destroy(&writer->mutex);
}

void store_writer_send(store_writer *writer, store_batch *batch)
{
    writer->outstanding++;
    pthread_mutex_lock(&writer->mutex);
    STAILQ_INSERT_TAIL(&writer->waiting, batch, link);
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->mutex);
}

store_batch *store_writer_take(store_writer *writer, bool wait)
{
    pthread_mutex_lock(&writer->mutex);
    while (wait && writer->outstanding > 0 && STAILQ_EMPTY(&writer->written)) {
        pthread_cond_wait(&writer->changed, &writer->mutex);
    }
    store_batch *batch = STAILQ_FIRST(&writer->written);
    if (batch != NULL) {
        STAILQ_REMOVE_HEAD(&writer->written, link);
        writer->outstanding--;
    }
    pthread_mutex_unlock(&writer->mutex);
    return batch;
}

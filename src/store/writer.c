#include "store/writer.h"

#include <signal.h>
#include <string.h>

/* Moves what is waiting into `batches`, which may then be empty if `busy`. False when stopping. */
static bool receive(store_writer *writer, lod_list *batches, bool busy)
{
    pthread_mutex_lock(&writer->mutex);
    while (!busy && !writer->stopping && lod_list_is_empty(&writer->waiting)) {
        pthread_cond_wait(&writer->changed, &writer->mutex);
    }
    lod_list_append_all(batches, &writer->waiting);
    bool stopping = writer->stopping;
    pthread_mutex_unlock(&writer->mutex);
    return !stopping;
}

static void hand_back(store_writer *writer, lod_list *batches)
{
    pthread_mutex_lock(&writer->mutex);
    lod_list_append_all(&writer->written, batches);
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->mutex);
    uv_async_send(writer->wake);
}

static void *run(void *context)
{
    store_writer *writer = context;
    lod_list batches;
    lod_list_init(&batches);
    bool untidy = true;
    while (receive(writer, &batches, untidy)) {
        if (!lod_list_is_empty(&batches)) {
            store_database_write(writer->database, &batches);
            hand_back(writer, &batches);
        }
        untidy = store_database_tidy(writer->database);
    }
    return NULL;
}

lod_status store_thread_start(pthread_t *thread, const char *name, void *(*body)(void *context),
                              void *context, lod_error *error)
{
    /* Signals are the loop's business. Among them is SIGXFSZ, which would turn a write past the
     * limit on file size from an error into a crash. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, body, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure != 0) {
        return lod_fail(error, LOD_UNAVAILABLE, "cannot start a thread: %s", strerror(failure));
    }
    pthread_setname_np(*thread, name);
    return LOD_OK;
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
    lod_list_init(&writer->waiting);
    lod_list_init(&writer->written);

    return store_thread_start(&writer->thread, "lodd-store", run, writer, error);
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
    lod_list_append(&writer->waiting, &batch->link);
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->mutex);
}

store_batch *store_writer_take(store_writer *writer, bool wait)
{
    pthread_mutex_lock(&writer->mutex);
    while (wait && writer->outstanding > 0 && lod_list_is_empty(&writer->written)) {
        pthread_cond_wait(&writer->changed, &writer->mutex);
    }
    store_batch *batch = LOD_POP(&writer->written, store_batch, link);
    writer->outstanding -= batch != NULL;
    pthread_mutex_unlock(&writer->mutex);
    return batch;
}

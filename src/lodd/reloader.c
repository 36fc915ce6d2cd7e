#include "lodd/reloader.h"

static void load_when_asked(void *context)
{
    lodd_reloader *reloader = context;
    for (uv_sem_wait(&reloader->asked); reloader->current != NULL; uv_sem_wait(&reloader->asked)) {
        reloader->setup = lodd_setup_load(reloader->options, reloader->current);
        uv_sem_post(&reloader->finished);
        uv_async_send(&reloader->done);
    }
}

static void on_done(uv_async_t *done)
{
    lodd_reloader *reloader = done->data;
    uv_sem_wait(&reloader->finished); /* at once; it orders the thread's writes before our reads */
    uv_unref((uv_handle_t *)done);
    reloader->loaded(reloader->context, reloader->setup);
}

bool lodd_reloader_init(lodd_reloader *reloader, uv_loop_t *loop)
{
    /* These cannot fail: a loop is made with the descriptor that wakes it. */
    uv_async_init(loop, &reloader->done, on_done);
    uv_unref((uv_handle_t *)&reloader->done);
    reloader->done.data = reloader;
    uv_sem_init(&reloader->asked, 0);
    uv_sem_init(&reloader->finished, 0);

    int result = uv_thread_create(&reloader->thread, load_when_asked, reloader);
    if (result != 0) {
        lod_log_error("cannot start a thread to read the files: %s", uv_strerror(result));
    }
    return reloader->has_thread = result == 0;
}

void lodd_reloader_start(lodd_reloader *reloader, const lodd_setup *current)
{
    reloader->current = current;
    uv_ref((uv_handle_t *)&reloader->done);
    uv_sem_post(&reloader->asked);
}

void lodd_reloader_close(lodd_reloader *reloader)
{
    if (reloader->has_thread) {
        reloader->current = NULL;
        uv_sem_post(&reloader->asked);
        uv_thread_join(&reloader->thread);
    }
    uv_sem_destroy(&reloader->asked);
    uv_sem_destroy(&reloader->finished);
    uv_close((uv_handle_t *)&reloader->done, NULL);
}

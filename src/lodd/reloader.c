#include "lodd/reloader.h"

static void load(void *context)
{
    lodd_reloader *reloader = context;
    reloader->setup = lodd_setup_load(reloader->options, reloader->current);
    uv_async_send(&reloader->done);
}

static void on_done(uv_async_t *done)
{
    lodd_reloader *reloader = done->data;
    uv_thread_join(&reloader->thread);
    uv_unref((uv_handle_t *)done);
    reloader->loaded(reloader->context, reloader->setup);
}

void lodd_reloader_init(lodd_reloader *reloader, uv_loop_t *loop)
{
    /* This cannot fail: a loop is made with the descriptor that wakes it. */
    uv_async_init(loop, &reloader->done, on_done);
    uv_unref((uv_handle_t *)&reloader->done);
    reloader->done.data = reloader;
}

void lodd_reloader_start(lodd_reloader *reloader, const lodd_setup *current)
{
    reloader->current = current;
    int result = uv_thread_create(&reloader->thread, load, reloader);
    if (result != 0) {
        lod_log_error("cannot start a thread to read the files: %s", uv_strerror(result));
        reloader->loaded(reloader->context, NULL);
        return;
    }
    uv_ref((uv_handle_t *)&reloader->done);
}

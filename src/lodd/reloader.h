/* Loads setups on a thread, one at a time, so that the loop keeps serving. The thread is our own
 * because libuv's pool aborts the process if it cannot start. It starts with the daemon, since
 * mapping its stack later could keep the loop waiting while other threads free memory. */
#ifndef LOD_LODD_RELOADER_H
#define LOD_LODD_RELOADER_H

#include "lodd/setup.h"

/* Called from the loop. It takes over `setup`, which is NULL if the log has said why. */
typedef void lodd_loaded_fn(void *context, lodd_setup *setup);

typedef struct lodd_reloader {
    const lodd_options *options;
    lodd_loaded_fn *loaded;
    void *context;

    uv_async_t done;
    uv_thread_t thread;
    bool has_thread;
    uv_sem_t asked, finished;
    const lodd_setup *current; /* NULL tells the thread to end */
    lodd_setup *setup;
} lodd_reloader;

/* Set the first three members before. It keeps the loop running only while it loads. False if
 * the log says why it cannot work. Close it in either case, once the loop has run dry. */
bool lodd_reloader_init(lodd_reloader *reloader, uv_loop_t *loop);
void lodd_reloader_close(lodd_reloader *reloader);

/* Not while it is loading. `loaded` is called once. Borrows `current` until then. */
void lodd_reloader_start(lodd_reloader *reloader, const lodd_setup *current);

#endif

#include "lodd/daemon.h"

#include "lodd/heartbeat.h"
#include "lodd/process.h"
#include "lodd/reloader.h"
#include "lodd/service.h"
#include "quota/blocks.h"
#include "quota/quota.h"

#include <assert.h>
#include <signal.h>

typedef struct lodd_daemon {
    const lodd_options *options;
    uv_loop_t loop;
    uv_signal_t hangup, terminate, interrupt;
    lodd_heartbeat heartbeat;
    lodd_reloader reloader;
    lodd_service service;
    bool is_reloading;
    bool reload_again; /* SIGHUP came during a reload, which may have read the older files */
} lodd_daemon;

static void begin_reload(lodd_daemon *daemon)
{
    lod_log_info("reloading");
    lodd_heartbeat_reloading();
    daemon->is_reloading = true;
    daemon->reload_again = false;
    lodd_reloader_start(&daemon->reloader, daemon->service.setup);
}

static void finish_reload(void *context, bool ok)
{
    lodd_daemon *daemon = context;
    daemon->is_reloading = false;
    if (daemon->service.is_stopping) {
        return;
    }
    if (ok) {
        lod_log_info("reloaded");
    } else {
        lod_quota_limit_memory(daemon->service.setup->config.limits.memory);
        lod_log_error("reload failed, and changed nothing");
    }
    lodd_heartbeat_ready(&daemon->heartbeat, daemon->service.server,
                         ok ? NULL : "The last reload failed; see the log. ");
    if (daemon->reload_again) {
        begin_reload(daemon);
    }
}

static void on_loaded(void *context, lodd_setup *setup)
{
    lodd_daemon *daemon = context;
    if (setup != NULL && !daemon->service.is_stopping) {
        lodd_service_reload(&daemon->service, setup);
    } else {
        lodd_setup_destroy(setup);
        finish_reload(daemon, false);
    }
}

static void on_signal(uv_signal_t *watcher, int number)
{
    lodd_daemon *daemon = watcher->data;
    if (daemon->service.is_stopping) {
        return;
    }
    if (number != SIGHUP) {
        lod_log_info("stopping");
        lodd_heartbeat_stopping(&daemon->heartbeat);
        lodd_service_stop(&daemon->service);
    } else if (daemon->is_reloading) {
        daemon->reload_again = true;
    } else {
        begin_reload(daemon);
    }
}

/* A watcher does not keep the loop running, so it can stay until all else has stopped. */
static bool watch(lodd_daemon *daemon, uv_signal_t *watcher, int number)
{
    int result = uv_signal_init(&daemon->loop, watcher);
    if (result == 0) {
        watcher->data = daemon;
        uv_unref((uv_handle_t *)watcher);
        result = uv_signal_start(watcher, on_signal, number);
    }
    if (result != 0) {
        lod_log_error("cannot watch for signals: %s", uv_strerror(result));
    }
    return result == 0;
}

/* Closing brings back the default action, by which a late signal would spoil the exit status. */
static void unwatch(uv_signal_t *watcher, int number)
{
    if (watcher->data != NULL) {
        uv_close((uv_handle_t *)watcher, NULL);
        (void)signal(number, SIG_IGN);
    }
}

/* While files load, SIGHUP waits its turn, and the other two end the process at once. */
static bool start(lodd_daemon *daemon)
{
    lod_error error;
    if (lod_unmapper_start(&error) != LOD_OK) {
        lod_log_error("%s", lod_error_message(&error).text);
        return false;
    }
    return watch(daemon, &daemon->hangup, SIGHUP) &&
           lodd_service_start(&daemon->service, &daemon->loop, daemon->options) &&
           watch(daemon, &daemon->terminate, SIGTERM) && watch(daemon, &daemon->interrupt, SIGINT);
}

static void close_loop(lodd_daemon *daemon)
{
    unwatch(&daemon->interrupt, SIGINT);
    unwatch(&daemon->terminate, SIGTERM);
    unwatch(&daemon->hangup, SIGHUP);
    lodd_reloader_close(&daemon->reloader);
    uv_close((uv_handle_t *)&daemon->heartbeat.timer, NULL);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    lodd_service_free(&daemon->service);
    lod_unmapper_stop();
    int result = uv_loop_close(&daemon->loop);
    assert(result == 0 && "a handle was left open");
    (void)result;
}

bool lodd_daemon_run(const lodd_options *options)
{
    lodd_daemon daemon = {.options = options,
                          .reloader = {options, on_loaded, &daemon},
                          .service = {finish_reload, &daemon}};
    int result = uv_loop_init(&daemon.loop);
    if (result != 0) {
        lod_log_error("cannot make an event loop: %s", uv_strerror(result));
        return false;
    }
    lodd_heartbeat_init(&daemon.heartbeat, &daemon.loop);

    bool started = lodd_reloader_init(&daemon.reloader, &daemon.loop) && start(&daemon);
    if (started && options->action == LODD_SERVE) {
        lodd_process_shorten_slices();
        lod_log_info("ready");
        lodd_heartbeat_ready(&daemon.heartbeat, daemon.service.server, NULL);
    } else {
        lodd_service_stop(&daemon.service);
    }
    uv_run(&daemon.loop, UV_RUN_DEFAULT);
    close_loop(&daemon);
    return started && !daemon.service.lost_data;
}

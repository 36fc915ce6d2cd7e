#include "lodd/heartbeat.h"

#include "lodd/systemd.h"
#include "rpc/counters.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    STATUS_MS = 5000,
    STATE_SIZE = 512,
};

static void send_status(const lodd_heartbeat *heartbeat, const char *first_lines)
{
    uint64_t values[LOD_COUNTER_COUNT];
    lod_server_count(heartbeat->server, values);
    const char *objection = lod_server_objection(heartbeat->server);
    char state[STATE_SIZE];
    (void)snprintf(state, sizeof state,
                   "%sSTATUS=%s%s%sScenes: %" PRIu64 ", roots: %" PRIu64 ", connections: %" PRIu64
                   ", views: %" PRIu64,
                   first_lines, objection ? objection : "", objection ? ". " : "",
                   heartbeat->trouble ? heartbeat->trouble : "", values[LOD_COUNTER_SCENES],
                   values[LOD_COUNTER_ROOTS], values[LOD_COUNTER_CONNECTIONS],
                   values[LOD_COUNTER_VIEWS]);
    lodd_systemd_notify(state);
}

static void beat(uv_timer_t *timer)
{
    const lodd_heartbeat *heartbeat = timer->data;
    send_status(heartbeat, heartbeat->has_watchdog ? "WATCHDOG=1\n" : "");
}

void lodd_heartbeat_init(lodd_heartbeat *heartbeat, uv_loop_t *loop)
{
    *heartbeat = (lodd_heartbeat){0};
    uv_timer_init(loop, &heartbeat->timer);
    uv_unref((uv_handle_t *)&heartbeat->timer);
    heartbeat->timer.data = heartbeat;
}

void lodd_heartbeat_ready(lodd_heartbeat *heartbeat, const lod_server *server, const char *trouble)
{
    uint64_t watchdog_ms = lodd_systemd_watchdog_ms();
    heartbeat->server = server;
    heartbeat->has_watchdog = watchdog_ms > 0;
    heartbeat->trouble = trouble;
    send_status(heartbeat, "READY=1\n");

    uint64_t period = watchdog_ms / 3 + 1;
    if (!heartbeat->has_watchdog || period > STATUS_MS) {
        period = STATUS_MS;
    }
    uv_timer_start(&heartbeat->timer, beat, 0, period);
}

void lodd_heartbeat_reloading(void)
{
    char state[STATE_SIZE];
    (void)snprintf(state, sizeof state, "RELOADING=1\nMONOTONIC_USEC=%" PRIu64, uv_hrtime() / 1000);
    lodd_systemd_notify(state);
}

void lodd_heartbeat_stopping(lodd_heartbeat *heartbeat)
{
    uv_timer_stop(&heartbeat->timer);
    lodd_systemd_notify("STOPPING=1\nSTATUS=Stopping");
}

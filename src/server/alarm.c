#include "server/alarm.h"

#include "server/connection.h"
#include "server/lost.h"
#include "server/stale.h"
#include "server/state.h"

static void on_alarm(uv_timer_t *timer)
{
    lod_server *server = timer->data;
    server->alarm.at_ms = UINT64_MAX;
    lod_connections_expire(server);
    lod_lost_expire(server);
    lod_stale_expire(server);
}

void lod_alarm_init(lod_server *server)
{
    uv_timer_init(server->loop, &server->alarm.timer);
    server->alarm.timer.data = server;
    server->alarm.at_ms = UINT64_MAX;
}

bool lod_alarm_has_come(lod_server *server, uint64_t deadline_ms)
{
    uint64_t now = uv_now(server->loop);
    if (deadline_ms <= now) {
        return true;
    }
    if (deadline_ms < server->alarm.at_ms) {
        server->alarm.at_ms = deadline_ms;
        uv_timer_start(&server->alarm.timer, on_alarm, deadline_ms - now, 0);
    }
    return false;
}

uint64_t lod_alarm_after(lod_server *server, uint64_t delay_ms)
{
    /* The loop's time is that of the turn's start, rounded down. */
    uv_update_time(server->loop);
    uint64_t longest = UINT64_MAX / 2;
    uint64_t deadline = uv_now(server->loop) + (delay_ms < longest ? delay_ms : longest) + 1;
    lod_alarm_has_come(server, deadline);
    return deadline;
}

/* Tells the service manager, from the loop, that the loop still turns and what it serves. */
#ifndef LOD_LODD_HEARTBEAT_H
#define LOD_LODD_HEARTBEAT_H

#include "rpc/server.h"

typedef struct lodd_heartbeat {
    uv_timer_t timer;
    const lod_server *server;
    bool has_watchdog;
    const char *trouble; /* shown before the figures, unless NULL */
} lodd_heartbeat;

/* The timer does not keep the loop running. Close it with uv_close(). */
void lodd_heartbeat_init(lodd_heartbeat *heartbeat, uv_loop_t *loop);

/* Reports readiness, after a start or a reload, and beats from then on. */
void lodd_heartbeat_ready(lodd_heartbeat *heartbeat, const lod_server *server, const char *trouble);

void lodd_heartbeat_reloading(void);
void lodd_heartbeat_stopping(lodd_heartbeat *heartbeat);

#endif

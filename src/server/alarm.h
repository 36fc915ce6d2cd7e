/* The server's one timer. Deadlines live in lists, and it wakes for the soonest. */
#ifndef LOD_SERVER_ALARM_H
#define LOD_SERVER_ALARM_H

#include "server/server.h"

typedef struct lod_alarm {
    uv_timer_t timer;
    uint64_t at_ms; /* UINT64_MAX if not set */
} lod_alarm;

void lod_alarm_init(lod_server *server);

/* Sets the alarm for no sooner than `delay_ms` from now, and returns that deadline. */
uint64_t lod_alarm_after(lod_server *server, uint64_t delay_ms);

/* True if the deadline has come. Otherwise sets the alarm for it. */
bool lod_alarm_has_come(lod_server *server, uint64_t deadline_ms);

#endif

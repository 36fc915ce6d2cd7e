/* Waiting for a scene to reach a revision. */
#ifndef LOD_SESSION_WAIT_H
#define LOD_SESSION_WAIT_H

#include "session/model.h"

/* Set the first three members, and zero the rest. It must last until `ended` is called. */
typedef struct lod_wait {
    uint64_t revision;
    lod_error *error; /* set if the wait ends without the revision */
    lod_callback ended;

    /* Private. */
    lod_audience *audience;
    lod_link in_audience;
    lod_timer timer;
} lod_wait;

/* For a revision that the audience's scene has yet to reach. */
void lod_wait_start(lod_wait *wait, lod_audience *audience);

/* Ends it with LOD_UNAVAILABLE and this reason. Harmless if it has ended. */
void lod_wait_cancel(lod_wait *wait, const char *reason);

/* Ends the waits that the scene's revision satisfies, or all of them if it has been dropped. */
void lod_waits_review(lod_audience *audience);

/* For the sessions' `wait_timers`. */
void lod_wait_time_out(lod_timer *timer);

#endif

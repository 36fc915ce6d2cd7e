/* Viewers that fly a stage's cameras through a server. */
#ifndef LOD_BENCH_VIEWERS_H
#define LOD_BENCH_VIEWERS_H

#include "load/load.h"
#include "process.h"

#define SCENE "bench"

typedef struct traffic {
    double rate;         /* cameras a second */
    double median, tail; /* round trips; the tail is the 99th percentile */
    double missed;       /* of the plan's rate, the share not sent since the last was unanswered */
} traffic;

/* `plan` needs the address, the connections and the seconds, and may have a rate and progress. Its
 * progress gets no context. */
traffic fly_viewers(const stage *on, load_plan plan);

/* One connection's median round trip to `echo`, which waits are set against. */
double echo_median(double duration);

/* A daemon that has the stage as SCENE. It keeps no view to be resumed, since those of closed
 * connections would wait through the next measurement. */
server serve_stage(const stage *on, const char *extra_settings);

#endif

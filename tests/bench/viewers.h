/* Viewers that fly a stage's cameras through a server. */
#ifndef LOD_BENCH_VIEWERS_H
#define LOD_BENCH_VIEWERS_H

#include "load/load.h"
#include "workload.h"

#define SCENE "bench"

typedef struct traffic {
    double rate;         /* cameras a second */
    double median, tail; /* round trips; the tail is the 99th percentile */
} traffic;

/* `plan` needs the address, the connections and the seconds, and may have a rate and progress. Its
 * progress gets no context. */
traffic fly_viewers(const stage *on, load_plan plan);

#endif

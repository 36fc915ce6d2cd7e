/* The edits of the moving workloads. */
#ifndef LOD_BENCH_MOTION_H
#define LOD_BENCH_MOTION_H

#include "workload.h"

enum {
    CROWD_ROOTS = 100000,
    CROWD_VIEWS = 1000,
    CROWD_MOVERS = 10000,
};

/* A stage's first `count` roots, each walking its own way as fast as a camera does. */
typedef struct crowd {
    size_t count;
    size_t shifts; /* above 1, they take turns in this many groups */
    lod_key *keys;
    walk *walks;
    lod_vec3 *positions;
} crowd;

crowd crowd_of(const stage *on, size_t count);
void crowd_free(crowd *all);

/* Each result lasts until the next call. */
lod_move crowd_at(crowd *all, size_t step);

/* Replaces the `count` oldest roots, up to EDIT_SIZE, with new ones. `*oldest` starts at 0. */
lod_edit churn_edit(const stage *on, size_t *oldest, size_t count);

#endif

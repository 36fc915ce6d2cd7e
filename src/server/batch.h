/* The steps that one round of a turn has gathered, at most one for a view.
 *
 * They run on several threads if they look like enough work, and are always delivered on the loop's
 * thread in the order that they were added. Nothing may change a scene or a view while the batch
 * holds jobs. It is empty between turns. */
#ifndef LOD_SERVER_BATCH_H
#define LOD_SERVER_BATCH_H

#include "server/reply.h"
#include "server/workers.h"

#include <stdatomic.h>

typedef struct lod_viewer lod_viewer;
typedef struct lod_job lod_job;
typedef struct lod_lane lod_lane;

typedef struct lod_batch {
    LOD_ARRAY(lod_job) jobs;
    LOD_ARRAY(lod_eye) eyes;
    LOD_ARRAY(lod_signal) signals;
    uint64_t planned;  /* nanoseconds that the jobs are expected to take */
    uint64_t deadline; /* after which no job starts */
    atomic_size_t started;

    lod_workers *workers;
    lod_lane *lanes; /* one for each thread */
    size_t lane_count;
} lod_batch;

/* Starts from all zero. Close it after a failure too. */
lod_status lod_batch_init(lod_batch *batch, size_t threads, lod_error *error);
void lod_batch_close(lod_batch *batch);

/* The loop thread's stepper, for use while the batch is empty. */
lod_stepper *lod_batch_stepper(const lod_batch *batch);

/* Adds a step at the caller's expense, for a view that has none in the batch. With a `request`, it
 * is that camera's, and is answered. With NULL, it takes in edits. False if memory ran out. */
bool lod_batch_add(lod_viewer *viewer, const lod_caller *caller, const wire_request *request);

/* Empties the batch. If it takes far longer than expected, the jobs that have not started are given
 * back to their connections for the next turn. */
void lod_batch_run(lod_server *server);

#endif

/* Drives many connections' cameras from one thread, and times the answers. Each connection has one
 * camera in flight. It does as little as it can with what comes back, so as to measure the server;
 * any server that answers each request with nil will do for a baseline. */
#ifndef LOD_LOAD_LOAD_H
#define LOD_LOAD_LOAD_H

#include "load/histogram.h"

#include <lod/client.h>

typedef struct load_plan {
    lod_client_config connection; /* the address may also be ws:// or wss://; no listener */
    const char *scene;
    const lod_view_options *options; /* NULL for the defaults */
    bool lockstep;
    size_t connections;
    size_t views; /* on each connection, taking turns; 0 means 1 */

    double rate;    /* cameras a second on each connection; 0 for as many as are answered */
    double warm_up; /* seconds, from when every view has had its first camera answered */
    double seconds; /* that are measured */

    /* Fills in the camera for one step of one view, both counted from 0. `*camera` arrives as
     * lod_camera_of(eye), and may be pointed at other eyes and at signals. */
    void (*aim)(void *context, size_t view, uint64_t step, lod_eye *eye, lod_camera *camera);
    void (*progress)(void *context, double seconds_measured); /* may be NULL */
    void *context;
    bool (*should_stop)(void); /* ends the run early, with its views closed; may be NULL */
} load_plan;

typedef struct load_result {
    double seconds;
    uint64_t cameras;       /* answered */
    uint64_t skipped;       /* due at the plan's rate while the last was unanswered */
    uint64_t notifications; /* `changes`, that is */
    uint64_t bytes_received;
    load_histogram latency;
} load_result;

/* Blocks until it is done, or until any connection fails or is refused. It needs a file descriptor
 * for each connection, and raises the process's soft limit to that end. */
lod_status load_run(const load_plan *plan, load_result *result, lod_error *error);

#endif

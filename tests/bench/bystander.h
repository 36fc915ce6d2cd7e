/* Clients that take no part in an event, and note what it does to them. Each is a process of its
 * own, so that it never waits for the rest of the benchmark. */
#ifndef LOD_BENCH_BYSTANDER_H
#define LOD_BENCH_BYSTANDER_H

#include "process.h"

typedef struct bystander bystander;

/* Sends a sparse view a camera about every millisecond, and notes the longest wait for an answer.
 * Returns once it has had its snapshot. */
bystander *start_viewing(const server *to, const char *scene, const stage *on);

/* Notes the highest `loop_lag_seconds`, which forgets the start of a long event. */
bystander *start_reading_lag(const server *to);

/* In seconds. The second includes the bystander's own wait for one of the processors that it shares
 * with lodd, as a viewer on another machine does not. */
typedef struct longest_wait {
    double until_delivered, until_read;
} longest_wait;

/* Frees it, and returns what it noted. A camera that is still unanswered counts. A view that was
 * refused or closed gives infinity. */
longest_wait stop_bystander(bystander *self);

#endif

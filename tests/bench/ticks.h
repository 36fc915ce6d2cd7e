/* Cameras that come in ticks: one on each connection, and then every answer is read. */
#ifndef LOD_BENCH_TICKS_H
#define LOD_BENCH_TICKS_H

#include "process.h"

typedef struct ticker ticker;

typedef struct tick_rate {
    double cameras;                  /* a second */
    double server_time, client_time; /* of the processor, for each */
} tick_rate;

/* Connections that each have a view of the stage, and have taken their first ticks. The stage must
 * outlive them. */
ticker *start_ticker(const stage *on, const server *to, size_t connections);

/* Each call goes on from where the last left off. */
tick_rate run_ticker(ticker *self, double duration);
void stop_ticker(ticker *self);

#endif

/* Calls whose result a task reads from the scene that the request names. */
#ifndef LOD_RPC_READING_H
#define LOD_RPC_READING_H

#include "rpc/call.h"

/* Runs `read` with the call's `task` and `reading`, and then completes the call. If the scene has
 * been replaced or dropped meanwhile, the method starts again instead. */
lod_status lod_reading_start(lod_call *call, void (*read)(lod_task *task), uint64_t expected);

/* lod_call_result(), at the client's expense from here on. */
wire_buffer *lod_reading_begin_result(lod_call *call);

/* Fails the call if memory ran out, or the result would not fit a message. `advice` says how to ask
 * for less. */
void lod_reading_end_result(lod_call *call, const wire_buffer *result, const char *advice);

/* The most that a response may take. */
size_t lod_reading_max_size(const lod_call *call);

#endif

/* Threads that join the caller in one task, and sleep otherwise. */
#ifndef LOD_SERVER_WORKERS_H
#define LOD_SERVER_WORKERS_H

#include <lod/base.h>

typedef struct lod_workers lod_workers;

/* `lane` is 0 on the caller's thread, and from 1 up for those that join in. */
typedef void lod_task(void *context, size_t lane);

lod_status lod_workers_create(size_t count, lod_workers **workers, lod_error *error);
void lod_workers_destroy(lod_workers *workers); /* NULL is allowed */

/* Calls `task` here, and on up to `helpers` threads that wake before that call ends. Returns when
 * all have. So the task must share out its work on demand, and a slow waker holds nobody up. */
void lod_workers_run(lod_workers *workers, size_t helpers, lod_task *task, void *context);

#endif

/* A thread that gives freed memory back to the system. That takes milliseconds for a large block,
 * and glibc keeps the pages of small ones until it is asked for them. */
#ifndef LOD_QUOTA_RECLAIMER_H
#define LOD_QUOTA_RECLAIMER_H

#include <lod/base.h>

lod_status lod_reclaimer_start(lod_error *error);

/* Harmless if it has not started. */
void lod_reclaimer_stop(void);

/* free(), for an allocation of about `size` bytes. Any thread may call it, started or not. */
void lod_reclaimer_free(void *allocation, size_t size);

#endif

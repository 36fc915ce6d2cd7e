/* A mutex. It may not be copied or moved once it has been taken. */
#ifndef LOD_BASE_LOCK_H
#define LOD_BASE_LOCK_H

#ifdef _WIN32
typedef void *lod_lock; /* an SRWLOCK, without the macros of <windows.h> */
#define LOD_LOCK_INITIALIZER 0
#else
#include <pthread.h>
typedef pthread_mutex_t lod_lock;
#define LOD_LOCK_INITIALIZER PTHREAD_MUTEX_INITIALIZER
#endif

void lod_lock_take(lod_lock *lock);
void lod_lock_release(lod_lock *lock);
void lod_lock_destroy(lod_lock *lock);

#endif

/* A mutex. It may not be copied or moved once it has been taken. */
#ifndef LOD_BASE_MUTEX_H
#define LOD_BASE_MUTEX_H

#ifdef _WIN32
typedef void *lod_mutex; /* an SRWLOCK, without the macros of <windows.h> */
#define LOD_LOCK_INITIALIZER 0
#else
#include <pthread.h>
typedef pthread_mutex_t lod_mutex;
#define LOD_LOCK_INITIALIZER PTHREAD_MUTEX_INITIALIZER
#endif

void lod_mutex_take(lod_mutex *lock);
void lod_mutex_release(lod_mutex *lock);
void lod_mutex_destroy(lod_mutex *lock);

#endif

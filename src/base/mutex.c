#include "base/mutex.h"

#ifdef _WIN32

#include <windows.h>

_Static_assert(sizeof(lod_mutex) == sizeof(SRWLOCK), "an SRWLOCK is one pointer");

void lod_mutex_take(lod_mutex *lock)
{
    AcquireSRWLockExclusive((SRWLOCK *)lock);
}

void lod_mutex_release(lod_mutex *lock)
{
    ReleaseSRWLockExclusive((SRWLOCK *)lock);
}

void lod_mutex_destroy(lod_mutex *lock)
{
    (void)lock;
}

#else

void lod_mutex_take(lod_mutex *lock)
{
    pthread_mutex_lock(lock);
}

void lod_mutex_release(lod_mutex *lock)
{
    pthread_mutex_unlock(lock);
}

void lod_mutex_destroy(lod_mutex *lock)
{
    pthread_mutex_destroy(lock);
}

#endif

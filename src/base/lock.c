#include "base/lock.h"

#ifdef _WIN32

#include <windows.h>

_Static_assert(sizeof(lod_lock) == sizeof(SRWLOCK), "an SRWLOCK is one pointer");

void lod_lock_take(lod_lock *lock)
{
    AcquireSRWLockExclusive((SRWLOCK *)lock);
}

void lod_lock_release(lod_lock *lock)
{
    ReleaseSRWLockExclusive((SRWLOCK *)lock);
}

void lod_lock_destroy(lod_lock *lock)
{
    (void)lock;
}

#else

void lod_lock_take(lod_lock *lock)
{
    pthread_mutex_lock(lock);
}

void lod_lock_release(lod_lock *lock)
{
    pthread_mutex_unlock(lock);
}

void lod_lock_destroy(lod_lock *lock)
{
    pthread_mutex_destroy(lock);
}

#endif

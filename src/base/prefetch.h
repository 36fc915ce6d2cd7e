/* Asks for memory that will be needed soon. Any address will do. */
#ifndef LOD_BASE_PREFETCH_H
#define LOD_BASE_PREFETCH_H

#include <stddef.h>
#include <stdint.h>

enum {
    LOD_LINE = 64, /* bytes in a cache line */
};

static inline void lod_prefetch(const void *address)
{
    __builtin_prefetch(address);
    /* GCC takes a function that only prefetches for one that does nothing, and drops its calls. */
    __asm__ volatile("");
}

/* `size` is above 0. */
static inline void lod_prefetch_bytes(const void *start, size_t size)
{
    // NOLINTBEGIN(performance-no-int-to-ptr): C allows no arithmetic on NULL
    for (size_t at = 0; at < size - 1; at += LOD_LINE) {
        lod_prefetch((const void *)((uintptr_t)start + at));
    }
    lod_prefetch((const void *)((uintptr_t)start + size - 1));
    // NOLINTEND(performance-no-int-to-ptr)
}

#endif

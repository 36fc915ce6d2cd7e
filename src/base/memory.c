#include "base/memory.h"

#include <assert.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#ifdef __linux__
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

void *lod_prefer_huge_pages(void *block, size_t size)
{
#ifdef __linux__
    if (block != NULL && size > (size_t)2 << 20) {
        size_t before = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
        (void)madvise((char *)block - before, before + size, MADV_HUGEPAGE); /* only a hint */
    }
#endif
    (void)size;
    return block;
}

#ifdef _WIN32

/* Windows frees aligned blocks with a call of their own, so every block is one. */
static void *allocate_from_libc(size_t size, size_t alignment, bool zeroed)
{
    void *block = _aligned_malloc(size, alignment);
    return block != NULL && zeroed ? memset(block, 0, size) : block;
}

static void *reallocate_from_libc(void *block, size_t size)
{
    return _aligned_realloc(block, size, alignof(max_align_t));
}

#define LIBC_ALLOCATOR {allocate_from_libc, reallocate_from_libc, _aligned_free}

#else

static void *allocate_from_libc(size_t size, size_t alignment, bool zeroed)
{
    if (alignment > alignof(max_align_t)) {
        assert(!zeroed);
        return lod_prefer_huge_pages(aligned_alloc(alignment, size), size);
    }
    return lod_prefer_huge_pages(zeroed ? calloc(1, size) : malloc(size), size);
}

static void *reallocate_from_libc(void *block, size_t size)
{
    return lod_prefer_huge_pages(realloc(block, size), size);
}

#define LIBC_ALLOCATOR {allocate_from_libc, reallocate_from_libc, free}

#endif

const lod_allocator lod_libc_allocator = LIBC_ALLOCATOR;
static lod_allocator current = LIBC_ALLOCATOR;

void lod_set_allocator(const lod_allocator *allocator)
{
    current = *allocator;
}

/* Allocators differ on what a size of 0 means, so none is asked for it. */
static size_t at_least_one(size_t size)
{
    return size + (size == 0);
}

void *lod_malloc(size_t size)
{
    return current.allocate(at_least_one(size), alignof(max_align_t), false);
}

void *lod_calloc(size_t count, size_t size)
{
    size_t total;
    return __builtin_mul_overflow(count, size, &total)
               ? NULL
               : current.allocate(at_least_one(total), alignof(max_align_t), true);
}

void *lod_realloc(void *block, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) {
        return NULL;
    }
    return block == NULL ? lod_malloc(total) : current.reallocate(block, at_least_one(total));
}

void *lod_aligned_alloc(size_t alignment, size_t size)
{
    assert(size > 0 && size % alignment == 0);
    return current.allocate(size, alignment, false);
}

void lod_free(void *block)
{
    if (block != NULL) {
        current.release(block);
    }
}

/* Every allocation of the engine and of the containers in base goes through here, so that a program
 * can count its memory, and refuse some, in one place. Each call gives NULL if memory ran out. */
#ifndef LOD_BASE_MEMORY_H
#define LOD_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* Any thread may call these. No size is 0, and each is a multiple of an alignment above malloc()'s.
 * `reallocate` gets neither NULL nor a block of such an alignment, and `release` never gets NULL.
 */
typedef struct lod_allocator {
    void *(*allocate)(size_t size, size_t alignment, bool zeroed);
    void *(*reallocate)(void *block, size_t size);
    void (*release)(void *block);
} lod_allocator;

extern const lod_allocator lod_libc_allocator;

/* Replaces the C library's allocator with a copy of this one. Call it before anything is allocated,
 * and before other threads start. */
void lod_set_allocator(const lod_allocator *allocator);

/* For allocators. A large block is mostly read at random, and with small pages each read would also
 * miss in the processor's cache of addresses. Returns the block, which may be NULL. */
void *lod_prefer_huge_pages(void *block, size_t size);

void *lod_malloc(size_t size);
void *lod_calloc(size_t count, size_t size);

/* `block` may be NULL. On failure it is left as it was. */
void *lod_realloc(void *block, size_t count, size_t size);

/* `size` is a multiple of `alignment`. The block cannot be reallocated. */
void *lod_aligned_alloc(size_t alignment, size_t size);

void lod_free(void *block); /* NULL is allowed */

#endif

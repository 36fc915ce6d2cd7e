/* Byte strings stored once each, counted by reference and named by handle. Each string has a note:
 * `note_size` bytes, zero at first, that belong to the caller. Strings and notes never move, and
 * are aligned for any scalar. Zero all but `note_size` and `meter` to begin. */
#ifndef LOD_BASE_POOL_H
#define LOD_BASE_POOL_H

#include "base/slots.h"

#include <lod/base.h>

typedef struct lod_pool_entry {
    uint32_t size;
    uint32_t references;
    char *bytes; /* NULL while the entry is free; the note lies just before them */
} lod_pool_entry;

typedef struct lod_pool {
    size_t note_size;
    lod_meter *meter; /* or NULL; interning may pause before it changes anything */
    LOD_SLOTS(lod_pool_entry) entries;
    lod_table table;
    size_t bytes;
} lod_pool;

/* Takes a reference to the string, adding it if need be. LOD_NIL if memory ran out. */
uint32_t lod_pool_intern(lod_pool *pool, lod_text text);

/* Takes no reference. LOD_NIL if it is not there. */
uint32_t lod_pool_find(const lod_pool *pool, lod_text text);

/* LOD_NIL is allowed. */
void lod_pool_release(lod_pool *pool, uint32_t handle);

void lod_pool_free(lod_pool *pool);
size_t lod_pool_memory(const lod_pool *pool);

/* True if it has much room that lod_pool_trim() can give back. No handle changes by that. */
bool lod_pool_is_oversized(const lod_pool *pool);
void lod_pool_trim(lod_pool *pool);

/* The first handle in use at or after `from`, or LOD_NIL. */
uint32_t lod_pool_next(const lod_pool *pool, size_t from);

#define LOD_POOL_EACH(handle, pool)                                     \
    for (uint32_t handle = lod_pool_next(pool, 0); (handle) != LOD_NIL; \
         (handle) = lod_pool_next(pool, (size_t)(handle) + 1))

static inline size_t lod_pool_count(const lod_pool *pool)
{
    return pool->table.count;
}

static inline bool lod_pool_has(const lod_pool *pool, uint32_t handle)
{
    return handle < pool->entries.count && pool->entries.at[handle].bytes != NULL;
}

static inline void lod_pool_retain(lod_pool *pool, uint32_t handle)
{
    if (handle != LOD_NIL) {
        pool->entries.at[handle].references++;
    }
}

static inline lod_text lod_pool_text(const lod_pool *pool, uint32_t handle)
{
    return (lod_text){pool->entries.at[handle].bytes, pool->entries.at[handle].size};
}

static inline size_t lod_pool_note_room(const lod_pool *pool)
{
    return (pool->note_size + 7) / 8 * 8;
}

static inline void *lod_pool_note(const lod_pool *pool, uint32_t handle)
{
    return pool->entries.at[handle].bytes - lod_pool_note_room(pool);
}

#endif

#include "base/pool.h"

#include <assert.h>

enum {
    FEW_GAPS = 64,
};

static size_t block_size(const lod_pool *pool, size_t size)
{
    return lod_pool_note_room(pool) + size + 1;
}

static uint32_t find(const lod_pool *pool, lod_text text, uint32_t hash)
{
    lod_search search = lod_table_search(&pool->table, hash);
    uint32_t handle;
    do {
        handle = lod_search_next(&search);
    } while (handle != LOD_NIL && !lod_text_equal(lod_pool_text(pool, handle), text));
    return handle;
}

uint32_t lod_pool_find(const lod_pool *pool, lod_text text)
{
    return find(pool, text, lod_hash(text.data, text.size, 0));
}

uint32_t lod_pool_intern(lod_pool *pool, lod_text text)
{
    lod_meter_spend(pool->meter, 60 + text.size / 4);
    uint32_t hash = lod_hash(text.data, text.size, 0);
    uint32_t handle = find(pool, text, hash);
    if (handle != LOD_NIL) {
        lod_pool_retain(pool, handle);
        return handle;
    }

    char *block = lod_calloc(1, block_size(pool, text.size));
    if (block == NULL || !lod_table_reserve_metered(&pool->table, 1, pool->meter) ||
        (handle = lod_slots_take(&pool->entries)) == LOD_NIL) {
        lod_free(block);
        return LOD_NIL;
    }
    char *bytes = block + lod_pool_note_room(pool);
    if (text.size > 0) {
        memcpy(bytes, text.data, text.size);
    }
    pool->entries.at[handle] = (lod_pool_entry){(uint32_t)text.size, 1, bytes};
    lod_table_insert(&pool->table, hash, handle);
    pool->bytes += lod_heap_size(block_size(pool, text.size));
    return handle;
}

void lod_pool_release(lod_pool *pool, uint32_t handle)
{
    assert(handle == LOD_NIL || lod_pool_has(pool, handle));
    if (handle == LOD_NIL || --pool->entries.at[handle].references > 0) {
        return;
    }
    lod_text text = lod_pool_text(pool, handle);
    lod_table_remove(&pool->table, lod_hash(text.data, text.size, 0), handle);
    pool->bytes -= lod_heap_size(block_size(pool, text.size));
    lod_free(lod_pool_note(pool, handle));
    pool->entries.at[handle].bytes = NULL;
    lod_slots_give(&pool->entries, handle);
}

uint32_t lod_pool_next(const lod_pool *pool, size_t from)
{
    for (size_t handle = from; handle < pool->entries.count; handle++) {
        if (pool->entries.at[handle].bytes != NULL) {
            return (uint32_t)handle;
        }
    }
    return LOD_NIL;
}

size_t lod_pool_memory(const lod_pool *pool)
{
    return pool->bytes + lod_slots_memory(&pool->entries) + lod_table_memory_needed(&pool->table);
}

bool lod_pool_is_oversized(const lod_pool *pool)
{
    size_t count = pool->entries.count;
    return lod_table_is_oversized(&pool->table) ||
           (pool->entries.gaps.count > lod_pool_count(pool) + FEW_GAPS &&
            !lod_pool_has(pool, (uint32_t)count - 1));
}

void lod_pool_trim(lod_pool *pool)
{
    if (lod_pool_is_oversized(pool)) {
        lod_table_trim(&pool->table, pool->meter);
        lod_slots_trim(&pool->entries, pool->meter);
    }
}

void lod_pool_free(lod_pool *pool)
{
    for (uint32_t handle = 0; handle < pool->entries.count; handle++) {
        lod_free(lod_pool_has(pool, handle) ? lod_pool_note(pool, handle) : NULL);
        lod_meter_spend(pool->meter, 40);
    }
    lod_array_release(&pool->entries, pool->meter);
    lod_table_release(&pool->table, pool->meter);
    *pool = (lod_pool){.note_size = pool->note_size, .meter = pool->meter};
}

#include "base/pool.h"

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
    uint32_t hash = lod_hash(text.data, text.size, 0);
    uint32_t handle = find(pool, text, hash);
    if (handle != LOD_NIL) {
        lod_pool_retain(pool, handle);
        return handle;
    }

    char *block = lod_calloc(1, block_size(pool, text.size));
    if (block == NULL || !lod_table_reserve(&pool->table, 1) ||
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

void lod_pool_free(lod_pool *pool)
{
    LOD_POOL_EACH (handle, pool) {
        lod_free(lod_pool_note(pool, handle));
    }
    lod_array_free(&pool->entries);
    lod_table_free(&pool->table);
    *pool = (lod_pool){.note_size = pool->note_size};
}

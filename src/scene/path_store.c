#include "scene/path_store.h"

#include <stdatomic.h>

enum {
    UNIT = sizeof(uint16_t),
    SMALLEST_CHUNK = 256, /* bytes */
    LARGEST_CHUNK = UNIT << LOD_CELL_BITS,
    MOST_CHUNKS = LOD_NIL >> LOD_CELL_BITS,
    ALLOCATOR_HEADER = 32, /* left out of a chunk, so that it fills a class of sizes */
};

/* Begins each chunk. The store holds one reference, and each retained path another. */
typedef struct chunk_header {
    atomic_size_t references;
} chunk_header;

static size_t units_for(size_t path_size)
{
    return (sizeof(lod_path_cell) + path_size + UNIT - 1) / UNIT;
}

static chunk_header *chunk_of(const char *bytes)
{
    const lod_path_cell *cell = (const void *)(bytes - sizeof *cell);
    return (void *)((char *)cell - (size_t)cell->place * UNIT);
}

static void release_chunk(chunk_header *chunk)
{
    if (atomic_fetch_sub_explicit(&chunk->references, 1, memory_order_acq_rel) == 1) {
        lod_free(chunk);
    }
}

static bool add_chunk(lod_path_store *store, size_t units)
{
    size_t least = ALLOCATOR_HEADER + sizeof(chunk_header) + units * UNIT;
    size_t size = SMALLEST_CHUNK;
    while (size < LARGEST_CHUNK && (size < least || size < store->capacity / 8)) {
        size *= 2;
    }
    size -= ALLOCATOR_HEADER;
    chunk_header *chunk = store->chunks.count < MOST_CHUNKS ? lod_malloc(size) : NULL;
    if (chunk == NULL || !lod_array_push(&store->chunks, (void *)chunk)) {
        lod_free(chunk);
        return false;
    }
    atomic_init(&chunk->references, 1);
    store->next = sizeof *chunk / UNIT;
    store->end = size / UNIT;
    store->capacity += size;
    return true;
}

uint32_t lod_path_store_add(lod_path_store *store, lod_text path)
{
    size_t units = units_for(path.size);
    if (!lod_array_extend(&store->gaps, units + 1, NULL)) {
        return LOD_NIL;
    }
    lod_gaps *gaps = &store->gaps.at[units];
    uint32_t handle;
    if (gaps->count > 0) {
        handle = lod_gaps_take(gaps, lod_path_store_cell(store, gaps->first - 1));
    } else if (store->next + units <= store->end || add_chunk(store, units)) {
        handle = (uint32_t)((store->chunks.count - 1) << LOD_CELL_BITS | store->next);
        store->next += units;
    } else {
        return LOD_NIL;
    }
    lod_path_cell *cell = lod_path_store_cell(store, handle);
    cell->size = (uint16_t)path.size;
    cell->place = (uint16_t)(handle % (1U << LOD_CELL_BITS));
    memcpy(cell->bytes, path.data, path.size);
    store->bytes += units * UNIT;
    return handle;
}

void lod_path_store_remove(lod_path_store *store, uint32_t handle)
{
    lod_path_cell *cell = lod_path_store_cell(store, handle);
    size_t units = units_for(cell->size);
    store->bytes -= units * UNIT;
    /* If it may be a retained one, its room stays spare until the scene is packed. */
    if (atomic_load_explicit(&chunk_of(cell->bytes)->references, memory_order_acquire) == 1) {
        lod_gaps_add(&store->gaps.at[units], cell, handle);
    }
}

void lod_path_store_free(lod_path_store *store, lod_meter *meter)
{
    for (size_t at = 0; at < store->chunks.count; at++) {
        release_chunk((void *)store->chunks.at[at]);
        lod_meter_spend(meter, store->capacity / store->chunks.count / 16);
    }
    lod_array_free(&store->chunks);
    lod_array_free(&store->gaps);
}

void lod_path_retain(const char *bytes)
{
    atomic_fetch_add_explicit(&chunk_of(bytes)->references, 1, memory_order_relaxed);
}

void lod_path_release(const char *bytes)
{
    release_chunk(chunk_of(bytes));
}

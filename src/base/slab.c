#include "base/slab.h"

#include <assert.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

enum {
    SMALL_CHUNK = 1 << 20,
    LARGEST_CHUNK = 16 << 20,
};

static bool add_chunk(lod_slab *slab, size_t least)
{
    /* Spare room counts as memory in use, so only a large slab has chunks that hold huge pages. */
    size_t size = slab->bytes / 2 / LOD_LINE * LOD_LINE + least;
    if (size > SMALL_CHUNK) {
        size = (slab->bytes / 4 / SMALL_CHUNK + 1) * SMALL_CHUNK;
        size = size < LARGEST_CHUNK ? size : LARGEST_CHUNK;
    }
    char *chunk = lod_aligned_alloc(LOD_LINE, size);
    if (chunk == NULL || !lod_array_push(&slab->chunks, chunk)) {
        lod_free(chunk);
        return false;
    }
    slab->capacity += size;
    slab->next = chunk;
    slab->end = chunk + size;
    return true;
}

void *lod_slab_take(lod_slab *slab, size_t size)
{
    assert(size > 0 && size % LOD_LINE == 0 && size / LOD_LINE <= LOD_SLAB_MOST_LINES);
    void *block = slab->free[size / LOD_LINE];
    if (block != NULL) {
        ASAN_UNPOISON_MEMORY_REGION(block, size);
        memcpy(&slab->free[size / LOD_LINE], block, sizeof block);
    } else if ((size_t)(slab->end - slab->next) >= size || add_chunk(slab, size)) {
        block = slab->next;
        slab->next += size;
    } else {
        return NULL;
    }
    slab->bytes += size;
    return memset(block, 0, size);
}

void lod_slab_give(lod_slab *slab, void *block, size_t size)
{
    memcpy(block, &slab->free[size / LOD_LINE], sizeof block);
    slab->free[size / LOD_LINE] = block;
    slab->bytes -= size;
    ASAN_POISON_MEMORY_REGION(block, size);
}

void lod_slab_free(lod_slab *slab, lod_meter *meter)
{
    for (size_t at = 0; at < slab->chunks.count; at++) {
        lod_free(slab->chunks.at[at]);
        lod_meter_spend(meter, slab->capacity / slab->chunks.count / 16);
    }
    lod_array_free(&slab->chunks);
}

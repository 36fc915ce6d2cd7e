#include "base/table.h"

#include "base/memory.h"

#include <string.h>

#include <xxhash.h>

enum {
    SMALLEST = 8,
    WORTH_KEEPING = 1024, /* cells that are quicker to wipe than to allocate again */
};

uint32_t lod_hash(const void *bytes, size_t size, uint32_t salt)
{
    /* Address-space randomisation gives the seed, so the library needs no set-up call. */
    static const char anchor;
    uint64_t seed = (uint64_t)(uintptr_t)&anchor * 0x9E3779B97F4A7C15U + salt;
    return (uint32_t)XXH3_64bits_withSeed(bytes, size, seed);
}

void lod_table_wipe(lod_table *table)
{
    if (table->capacity > 0) {
        memset(table->cells, 0xFF, lod_table_memory(table));
    }
    table->count = 0;
}

static bool fits(size_t count, size_t capacity)
{
    return count <= capacity / 4 * 3;
}

bool lod_table_reserve(lod_table *table, size_t more)
{
    size_t needed = table->count + more;
    if (fits(needed, table->capacity)) {
        return true;
    }
    if (!fits(needed, (size_t)1 << 31)) {
        return false;
    }
    lod_table grown = {.capacity = SMALLEST};
    while (!fits(needed, grown.capacity)) {
        grown.capacity *= 2;
    }
    grown.cells = lod_malloc(lod_table_memory(&grown));
    if (grown.cells == NULL) {
        return false;
    }
    lod_table_wipe(&grown);
    for (uint32_t at = 0; at < table->capacity; at++) {
        if (table->cells[at].handle != LOD_NIL) {
            lod_table_insert(&grown, table->cells[at].hash, table->cells[at].handle);
        }
    }
    lod_free(table->cells);
    *table = grown;
    return true;
}

void lod_table_insert(lod_table *table, uint32_t hash, uint32_t handle)
{
    uint32_t mask = table->capacity - 1;
    uint32_t at = hash & mask;
    while (table->cells[at].handle != LOD_NIL) {
        at = (at + 1) & mask;
    }
    table->cells[at] = (lod_cell){hash, handle};
    table->count++;
}

void lod_table_remove(lod_table *table, uint32_t hash, uint32_t handle)
{
    lod_cell *cells = table->cells;
    uint32_t mask = table->capacity - 1;
    uint32_t hole = hash & mask;
    while (cells[hole].handle != handle || cells[hole].hash != hash) {
        hole = (hole + 1) & mask;
    }
    /* Pull later cells back over the hole, so that churn leaves no tombstones to wade through. */
    for (uint32_t at = (hole + 1) & mask; cells[at].handle != LOD_NIL; at = (at + 1) & mask) {
        if (((at - cells[at].hash) & mask) >= ((at - hole) & mask)) {
            cells[hole] = cells[at];
            hole = at;
        }
    }
    cells[hole].handle = LOD_NIL;
    table->count--;
}

void lod_table_clear(lod_table *table)
{
    if (table->count == 0) {
        return;
    }
    if (table->capacity > WORTH_KEEPING && table->count < table->capacity / 64) {
        lod_table_free(table);
    } else {
        lod_table_wipe(table);
    }
}

void lod_table_free(lod_table *table)
{
    lod_free(table->cells);
    *table = (lod_table){0};
}

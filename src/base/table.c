#include "base/table.h"

#include "base/array.h"

#include <assert.h>
#include <string.h>

#include <xxhash.h>

enum {
    SMALLEST = 8,
    WORTH_KEEPING = 1024, /* cells that are quicker to wipe than to allocate again */
    CELLS_AT_ONCE = 1024, /* between looks at the meter */
};

uint32_t lod_hash(const void *bytes, size_t size, uint32_t salt)
{
    /* Address-space randomisation gives the seed, so the library needs no set-up call. */
    static const char anchor;
    uint64_t seed = (uint64_t)(uintptr_t)&anchor * 0x9E3779B97F4A7C15U + salt;
    return (uint32_t)XXH3_64bits_withSeed(bytes, size, seed);
}

static size_t part_end(const lod_table *table, size_t start)
{
    return table->capacity - start < CELLS_AT_ONCE ? table->capacity : start + CELLS_AT_ONCE;
}

void lod_table_wipe(lod_table *table, lod_meter *meter)
{
    for (size_t start = 0; start < table->capacity; start += CELLS_AT_ONCE) {
        size_t count = part_end(table, start) - start;
        memset(table->cells + start, 0xFF, count * sizeof(lod_cell));
        lod_meter_spend(meter, 2 * count);
    }
    table->count = 0;
}

bool lod_table_resize(lod_table *table, size_t count, lod_meter *meter)
{
    if (!lod_table_fits(count, (size_t)1 << 31)) {
        return false;
    }
    lod_table next = {.capacity = SMALLEST};
    while (!lod_table_fits(count, next.capacity)) {
        next.capacity *= 2;
    }
    next.cells = lod_malloc(lod_table_memory(&next));
    if (next.cells == NULL) {
        return false;
    }
    lod_table_wipe(&next, meter);
    for (size_t start = 0; start < table->capacity; start += CELLS_AT_ONCE) {
        size_t end = part_end(table, start);
        for (size_t at = start; at < end; at++) {
            if (table->cells[at].handle != LOD_NIL) {
                lod_table_insert(&next, table->cells[at].hash, table->cells[at].handle);
            }
        }
        lod_meter_spend(meter, 8 * (end - start));
    }
    lod_table old = *table;
    *table = next;
    lod_table_release(&old, meter);
    return true;
}

bool lod_table_is_oversized(const lod_table *table)
{
    return table->capacity / 8 > table->count + SMALLEST;
}

void lod_table_trim(lod_table *table, lod_meter *meter)
{
    if (!lod_table_is_oversized(table)) {
        return;
    }
    if (table->count == 0) {
        lod_table_release(table, meter);
    } else {
        (void)lod_table_resize(table, table->count, meter); /* failing loses nothing */
    }
}

void lod_table_renumber(lod_table *table, const uint32_t *map, lod_meter *meter)
{
    for (size_t at = 0; at < table->capacity; at++) {
        lod_cell *cell = &table->cells[at];
        bool used = cell->handle != LOD_NIL;
        cell->handle = used ? map[cell->handle] : LOD_NIL;
        lod_meter_spend(meter, used ? 20 : 2);
    }
}

void lod_table_insert(lod_table *table, uint32_t hash, uint32_t handle)
{
    assert(lod_table_fits(table->count + 1, table->capacity) && handle != LOD_NIL);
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
        assert(cells[hole].handle != LOD_NIL);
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
    lod_table_clear_metered(table, NULL);
}

void lod_table_clear_metered(lod_table *table, lod_meter *meter)
{
    if (table->count == 0) {
        return;
    }
    if (table->capacity > WORTH_KEEPING && table->count < table->capacity / 64) {
        lod_table_release(table, meter);
    } else {
        lod_table_wipe(table, meter);
    }
}

void lod_table_release(lod_table *table, lod_meter *meter)
{
    LOD_ARRAY(lod_cell) cells = {table->cells, 0, table->capacity};
    *table = (lod_table){0};
    lod_array_release(&cells, meter);
}

void lod_table_free(lod_table *table)
{
    lod_table_release(table, NULL);
}

void lod_table_renew(lod_table *table, size_t most)
{
    size_t capacity = table->capacity;
    while (capacity * sizeof(lod_cell) > most) {
        capacity /= 2;
    }
    lod_table_free(table);
    if (capacity >= SMALLEST) {
        (void)lod_table_resize(table, capacity / 4 * 3, NULL); /* it may stay empty */
    }
}

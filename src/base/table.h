/* A hash table from keys to 32-bit handles. The keys live with the caller, wherever the handles
 * lead: the table keeps only their hashes, and a search yields candidates to compare.
 *
 *     lod_search search = lod_table_search(&table, hash);
 *     for (uint32_t at; (at = lod_search_next(&search)) != LOD_NIL;) {
 *         if (matches(at)) ...
 *     }
 *
 * All zero is an empty table. */
#ifndef LOD_BASE_TABLE_H
#define LOD_BASE_TABLE_H

#include "base/meter.h"
#include "base/prefetch.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The handle of nothing. */
#define LOD_NIL UINT32_MAX

typedef struct lod_cell {
    uint32_t hash;
    uint32_t handle;
} lod_cell;

typedef struct lod_table {
    lod_cell *cells;
    uint32_t capacity; /* 0, or a power of two */
    uint32_t count;
} lod_table;

typedef struct lod_search {
    const lod_table *table;
    uint32_t hash;
    uint32_t at;
} lod_search;

/* For anything that a client chooses. The seed differs between processes, so that nobody can
 * prepare collisions; `salt` tells apart equal bytes in different places. */
uint32_t lod_hash(const void *bytes, size_t size, uint32_t salt);

/* For handles that we chose. No two share a hash, so lod_table_get() needs no comparison. */
static inline uint32_t lod_hash_handle(uint32_t handle)
{
    uint32_t mixed = handle * 0x9E3779B1U;
    return mixed ^ (mixed >> 15);
}

static inline bool lod_table_fits(size_t count, size_t capacity)
{
    return count <= capacity / 4 * 3;
}

/* Moves the entries to the smallest block that holds `count` of them. The table can be searched
 * during the meter's pauses. False, with nothing changed, if memory ran out. */
bool lod_table_resize(lod_table *table, size_t count, lod_meter *meter);

/* Each makes room for `more` insertions, and fails as above. */
static inline bool lod_table_reserve_metered(lod_table *table, size_t more, lod_meter *meter)
{
    return lod_table_fits(table->count + more, table->capacity) ||
           lod_table_resize(table, table->count + more, meter);
}

static inline bool lod_table_reserve(lod_table *table, size_t more)
{
    return lod_table_reserve_metered(table, more, NULL);
}

/* True if it has much more room than it needs, which lod_table_trim() gives back. */
bool lod_table_is_oversized(const lod_table *table);
void lod_table_trim(lod_table *table, lod_meter *meter);

/* Replaces each handle with its entry in `map`. */
void lod_table_renumber(lod_table *table, const uint32_t *map, lod_meter *meter);

/* Needs reserved room. */
void lod_table_insert(lod_table *table, uint32_t hash, uint32_t handle);

/* The entry must be there. */
void lod_table_remove(lod_table *table, uint32_t hash, uint32_t handle);

/* Empties the table, and keeps its room. */
void lod_table_wipe(lod_table *table, lod_meter *meter);

/* Empties the table in time that follows its count, by giving up a capacity far above that. */
void lod_table_clear(lod_table *table);
void lod_table_clear_metered(lod_table *table, lod_meter *meter);
void lod_table_free(lod_table *table);

/* As lod_array_release() and lod_array_renew(). */
void lod_table_release(lod_table *table, lod_meter *meter);
void lod_table_renew(lod_table *table, size_t most);

static inline size_t lod_table_memory(const lod_table *table)
{
    return table->capacity * sizeof(lod_cell);
}

/* What it would take had it never held more. */
static inline size_t lod_table_memory_needed(const lod_table *table)
{
    size_t most = 3 * sizeof(lod_cell) * table->count;
    return most < lod_table_memory(table) ? most : lod_table_memory(table);
}

static inline lod_search lod_table_search(const lod_table *table, uint32_t hash)
{
    return (lod_search){table, hash, hash};
}

/* The next handle with the search's hash, or LOD_NIL. The table must not change meanwhile. */
static inline uint32_t lod_search_next(lod_search *search)
{
    const lod_table *table = search->table;
    if (table->count == 0) {
        return LOD_NIL;
    }
    for (;;) {
        lod_cell cell = table->cells[search->at++ & (table->capacity - 1)];
        if (cell.handle == LOD_NIL || cell.hash == search->hash) {
            return cell.handle;
        }
    }
}

/* In a table hashed by lod_hash_handle(): the value for `key`, or LOD_NIL. */
static inline uint32_t lod_table_get(const lod_table *table, uint32_t key)
{
    lod_search search = lod_table_search(table, lod_hash_handle(key));
    return lod_search_next(&search);
}

static inline void lod_table_prefetch(const lod_table *table, uint32_t hash)
{
    if (table->capacity > 0) {
        lod_prefetch(&table->cells[hash & (table->capacity - 1)]);
    }
}

#endif

/* A hash table for millions of keys, in parts that grow one at a time. One table of that size would
 * hold everybody up each time that it doubled. All zero is an empty one. */
#ifndef LOD_BASE_SHARDS_H
#define LOD_BASE_SHARDS_H

#include "base/table.h"

enum {
    LOD_SHARDS = 64,
};

typedef struct lod_shards {
    lod_table parts[LOD_SHARDS];
} lod_shards;

/* The position of the part for a hash from lod_hash(). The first part gets twice the keys of the
 * last, so that they reach their limits in turn. */
static inline size_t lod_shard_of(uint32_t hash)
{
    uint64_t share = hash;
    return (size_t)(((share * share >> 32) + 2 * share) / 3 * LOD_SHARDS >> 32);
}

static inline size_t lod_shards_memory(const lod_shards *shards)
{
    size_t bytes = 0;
    for (size_t at = 0; at < LOD_SHARDS; at++) {
        bytes += lod_table_memory_needed(&shards->parts[at]);
    }
    return bytes;
}

/* Replaces each handle with its entry in `map`, and gives back spare room. */
static inline void lod_shards_pack(lod_shards *shards, const uint32_t *map, lod_meter *meter)
{
    for (size_t at = 0; at < LOD_SHARDS; at++) {
        lod_table_trim(&shards->parts[at], meter);
        lod_table_renumber(&shards->parts[at], map, meter);
    }
}

static inline void lod_shards_free(lod_shards *shards, lod_meter *meter)
{
    for (size_t at = 0; at < LOD_SHARDS; at++) {
        lod_table_release(&shards->parts[at], meter);
    }
}

#endif

#include "base/map.h"

static uint32_t hash_of(lod_text key)
{
    return lod_hash(key.data, key.size, 0);
}

static uint32_t find(const lod_map *map, lod_text key, uint32_t hash)
{
    lod_search search = lod_table_search(&map->by_key, hash);
    uint32_t at;
    do {
        at = lod_search_next(&search);
    } while (at != LOD_NIL && !lod_text_equal(map->pairs.at[at].key, key));
    return at;
}

void *lod_map_get(const lod_map *map, lod_text key)
{
    uint32_t at = find(map, key, hash_of(key));
    return at == LOD_NIL ? NULL : map->pairs.at[at].value;
}

bool lod_map_put(lod_map *map, lod_text key, const void *value)
{
    uint32_t hash = hash_of(key);
    uint32_t at = find(map, key, hash);
    if (at == LOD_NIL) {
        if (!lod_table_reserve(&map->by_key, 1) || !lod_array_reserve(&map->pairs, 1)) {
            return false;
        }
        at = (uint32_t)map->pairs.count++;
        lod_table_insert(&map->by_key, hash, at);
    }
    map->pairs.at[at] = (lod_pair){key, (void *)value};
    return true;
}

void lod_map_remove(lod_map *map, lod_text key)
{
    uint32_t hash = hash_of(key);
    uint32_t at = find(map, key, hash);
    if (at == LOD_NIL) {
        return;
    }
    lod_table_remove(&map->by_key, hash, at);
    uint32_t last = (uint32_t)--map->pairs.count;
    if (at != last) {
        map->pairs.at[at] = map->pairs.at[last];
        uint32_t moved = hash_of(map->pairs.at[at].key);
        lod_table_remove(&map->by_key, moved, last);
        lod_table_insert(&map->by_key, moved, at);
    }
}

void lod_map_free(lod_map *map)
{
    lod_array_free(&map->pairs);
    lod_table_free(&map->by_key);
}

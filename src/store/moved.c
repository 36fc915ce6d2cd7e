#include "store/moved.h"

/* A scene has one copy of a path, and retaining it keeps its address from being used again. So the
 * address will do for the path, which is seldom in the cache. */
static uint64_t identity(lod_key key)
{
    return key.path == NULL ? (uint64_t)key.id << 1 | 1 : (uint64_t)(uintptr_t)key.path << 1;
}

static uint32_t hash_of(lod_key key)
{
    uint64_t bytes = identity(key);
    return lod_hash(&bytes, sizeof bytes, 0);
}

void store_moved_add(store_moved *moved, lod_key key)
{
    uint32_t hash = hash_of(key);
    lod_search search = lod_table_search(&moved->places, hash);
    for (uint32_t at; (at = lod_search_next(&search)) != LOD_NIL;) {
        if (identity(moved->waiting.at[at]) == identity(key)) {
            return;
        }
    }
    if (!lod_table_reserve(&moved->places, 1) || !lod_array_push(&moved->waiting, key)) {
        moved->incomplete = true;
        return;
    }
    lod_table_insert(&moved->places, hash, (uint32_t)moved->waiting.count - 1);
    lod_key_retain(key);
}

bool store_moved_take(store_moved *moved, lod_key *key)
{
    if (moved->waiting.count == 0) {
        return false;
    }
    *key = moved->waiting.at[--moved->waiting.count];
    lod_table_remove(&moved->places, hash_of(*key), (uint32_t)moved->waiting.count);
    if (!lod_array_push(&moved->taken, *key)) {
        lod_key_release(*key);
        moved->incomplete = true;
        return false;
    }
    return true;
}

void store_moved_settle(store_moved *moved, bool written)
{
    for (size_t at = 0; at < moved->taken.count; at++) {
        if (!written) {
            store_moved_add(moved, moved->taken.at[at]);
        }
        lod_key_release(moved->taken.at[at]);
    }
    lod_array_free(&moved->taken);
    if (moved->waiting.count == 0) {
        lod_array_free(&moved->waiting);
        lod_table_free(&moved->places);
    }
}

void store_moved_free(store_moved *moved)
{
    while (moved->waiting.count > 0) {
        lod_key_release(moved->waiting.at[--moved->waiting.count]);
    }
    store_moved_settle(moved, true);
}

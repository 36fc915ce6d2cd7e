#include "catalog/moved.h"

/* A root's path has one address, and retaining it keeps that from being used again. So address and
 * size will do for the text, which is seldom in the cache. */
static bool is_same(lod_key a, lod_key b)
{
    return a.path == b.path && a.path_size == b.path_size && a.id == b.id;
}

_Static_assert(sizeof(lod_key) == sizeof(char *) + 2 * sizeof(uint32_t), "a key has no padding");

static uint32_t hash_of(lod_key key)
{
    return lod_hash(&key, sizeof key, 0);
}

bool lod_moved_add(lod_moved *moved, lod_key key)
{
    uint32_t hash = hash_of(key);
    lod_search search = lod_table_search(&moved->places, hash);
    for (uint32_t at; (at = lod_search_next(&search)) != LOD_NIL;) {
        if (is_same(moved->waiting.at[at], key)) {
            return false;
        }
    }
    if (!lod_table_reserve(&moved->places, 1) || !lod_array_push(&moved->waiting, key)) {
        moved->incomplete = true;
        return false;
    }
    lod_table_insert(&moved->places, hash, (uint32_t)moved->waiting.count - 1);
    lod_key_retain(key);
    return true;
}

bool lod_moved_take(lod_moved *moved, lod_key *key)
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

void lod_moved_settle(lod_moved *moved, bool written)
{
    for (size_t at = 0; at < moved->taken.count; at++) {
        if (!written) {
            lod_moved_add(moved, moved->taken.at[at]);
        }
        lod_key_release(moved->taken.at[at]);
    }
    lod_array_free(&moved->taken);
    if (moved->waiting.count == 0) {
        lod_array_free(&moved->waiting);
        lod_table_free(&moved->places);
    }
}

void lod_moved_free(lod_moved *moved)
{
    while (moved->waiting.count > 0) {
        lod_key_release(moved->waiting.at[--moved->waiting.count]);
    }
    lod_moved_settle(moved, true);
    moved->incomplete = false;
}

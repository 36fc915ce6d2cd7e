#include "catalog/moved.h"

#include <string.h>

static lod_key key_of(const lod_moved *moved, lod_moved_key key)
{
    return (lod_key){key.path_size == 0 ? NULL : moved->paths.at + key.path_at, key.path_size,
                     key.id};
}

/* The key's path is at `path_at`, or will be. True if it was not waiting yet. */
static bool add_waiting(lod_moved *moved, lod_key key, size_t path_at)
{
    uint32_t hash = (uint32_t)lod_key_hash(key);
    lod_search search = lod_table_search(&moved->places, hash);
    for (uint32_t at; (at = lod_search_next(&search)) != LOD_NIL;) {
        if (lod_key_equal(key_of(moved, moved->waiting.at[at]), key)) {
            return false;
        }
    }
    if (!lod_table_reserve(&moved->places, 1) ||
        !lod_array_push(&moved->waiting, (lod_moved_key){path_at, key.path_size, key.id})) {
        moved->incomplete = true;
        return false;
    }
    lod_table_insert(&moved->places, hash, (uint32_t)moved->waiting.count - 1);
    return true;
}

bool lod_moved_add(lod_moved *moved, lod_key key)
{
    if (!lod_array_reserve(&moved->paths, key.path_size)) {
        moved->incomplete = true;
        return false;
    }
    bool is_added = add_waiting(moved, key, moved->paths.count);
    if (is_added && key.path != NULL) {
        memcpy(moved->paths.at + moved->paths.count, key.path, key.path_size);
        moved->paths.count += key.path_size;
    }
    return is_added;
}

bool lod_moved_take(lod_moved *moved, lod_key *key)
{
    if (moved->waiting.count == 0) {
        return false;
    }
    lod_moved_key last = moved->waiting.at[--moved->waiting.count];
    *key = key_of(moved, last);
    lod_table_remove(&moved->places, (uint32_t)lod_key_hash(*key), (uint32_t)moved->waiting.count);
    bool is_taken = lod_array_push(&moved->taken, last);
    moved->incomplete |= !is_taken;
    return is_taken;
}

void lod_moved_settle(lod_moved *moved, bool written)
{
    for (size_t at = 0; at < moved->taken.count && !written; at++) {
        add_waiting(moved, key_of(moved, moved->taken.at[at]), moved->taken.at[at].path_at);
    }
    lod_array_free(&moved->taken);
    if (moved->waiting.count == 0) {
        lod_array_free(&moved->waiting);
        lod_array_free(&moved->paths);
        lod_table_free(&moved->places);
    }
}

void lod_moved_free(lod_moved *moved)
{
    moved->waiting.count = 0;
    lod_moved_settle(moved, true);
    moved->incomplete = false;
}

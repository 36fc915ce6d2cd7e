#include "scene/path_store.h"

#include <lod/scene.h>

lod_key lod_key_of_path(lod_text path)
{
    uint32_t size = path.size < UINT32_MAX ? (uint32_t)path.size : UINT32_MAX;
    return (lod_key){.path = path.data == NULL ? "" : path.data, .path_size = size};
}

lod_key lod_key_of_id(uint32_t id)
{
    return (lod_key){.id = id};
}

bool lod_key_equal(lod_key a, lod_key b)
{
    if (a.path == NULL || b.path == NULL) {
        return a.path == b.path && a.id == b.id;
    }
    return lod_text_equal((lod_text){a.path, a.path_size}, (lod_text){b.path, b.path_size});
}

uint64_t lod_key_hash(lod_key key)
{
    return key.path == NULL ? lod_hash(&key.id, sizeof key.id, 0)
                            : lod_hash(key.path, key.path_size, 0);
}

bool lod_key_keep(lod_key key, lod_kept_key *kept)
{
    if (key.path != NULL) {
        char *copy = lod_malloc(key.path_size);
        if (copy == NULL) {
            return false;
        }
        key.path = memcpy(copy, key.path, key.path_size);
    }
    *kept = (lod_kept_key){key};
    return true;
}

void lod_kept_key_free(lod_kept_key kept)
{
    lod_free((char *)kept.key.path);
}

void lod_key_retain(lod_key key)
{
    if (key.path != NULL) {
        lod_path_retain(key.path);
    }
}

void lod_key_release(lod_key key)
{
    if (key.path != NULL) {
        lod_path_release(key.path);
    }
}

#include "scene/extras.h"

#include "base/text.h"

bool lod_extras_intern(lod_pool *pool, const lod_root *root, lod_bytes *scratch, uint32_t *handle)
{
    size_t name_count = root->item_names == NULL ? 0 : root->item_count;
    *handle = LOD_NIL;
    if (name_count == 0 && root->data.size == 0) {
        return true;
    }
    uint32_t names_size = 0;
    for (size_t at = 0; at < name_count; at++) {
        names_size += (uint32_t)(1 + root->item_names[at].size);
    }
    size_t size = sizeof names_size + names_size + root->data.size;
    if (!lod_array_reserve(scratch, size)) {
        return false;
    }
    char *end = mempcpy(scratch->at, &names_size, sizeof names_size);
    for (size_t at = 0; at < name_count; at++) {
        *end++ = '/';
        lod_text_append(&end, root->item_names[at]);
    }
    lod_text_append(&end, root->data);
    *handle = lod_pool_intern(pool, (lod_text){scratch->at, size});
    return *handle != LOD_NIL;
}

lod_extras lod_extras_get(const lod_pool *pool, uint32_t handle)
{
    if (handle == LOD_NIL) {
        return (lod_extras){0};
    }
    lod_text whole = lod_pool_text(pool, handle);
    uint32_t names_size;
    memcpy(&names_size, whole.data, sizeof names_size);
    const char *names = whole.data + sizeof names_size;
    return (lod_extras){{names, names_size},
                        {names + names_size, whole.size - sizeof names_size - names_size}};
}

lod_text lod_names_shift(lod_text *names)
{
    const char *start = names->data + 1;
    const char *end = memchr(start, '/', names->size - 1);
    lod_text name = {start, end == NULL ? names->size - 1 : (size_t)(end - start)};
    *names = (lod_text){start + name.size, names->size - 1 - name.size};
    return name;
}

uint32_t lod_names_find(lod_text names, lod_text name)
{
    for (uint32_t at = 0; names.size > 0; at++) {
        if (lod_text_equal(lod_names_shift(&names), name)) {
            return at;
        }
    }
    return LOD_NIL;
}

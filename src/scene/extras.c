#include "scene/extras.h"

#include "base/text.h"

/* Any owner, the names, the URIs and the data follow it. */
typedef struct header {
    uint32_t asset, names_size;
    uint32_t uris_size : 31, has_owner : 1;
} header;

static void append_number(char **end, size_t number)
{
    uint32_t short_number = (uint32_t)number;
    lod_text_append(end, (lod_text){(const char *)&short_number, sizeof short_number});
}

bool lod_extras_intern(lod_pool *pool, const lod_root *root, uint32_t asset, uint64_t owner,
                       lod_bytes *scratch, uint32_t *handle)
{
    size_t named = asset == LOD_NIL && root->item_names != NULL ? root->item_count : 0;
    size_t with_uris = asset == LOD_NIL && root->uris != NULL ? root->item_count : 0;
    *handle = LOD_NIL;
    if (asset == LOD_NIL && owner == 0 && named + with_uris + root->data.size == 0) {
        return true;
    }
    header head = {asset, 0, with_uris == 0 ? 0 : lod_uris_size(root) & INT32_MAX, owner != 0};
    lod_text owner_bytes = {(const char *)&owner, owner != 0 ? sizeof owner : 0};
    for (size_t at = 0; at < named; at++) {
        head.names_size += (uint32_t)(1 + root->item_names[at].size);
    }
    size_t size =
        sizeof head + owner_bytes.size + head.names_size + head.uris_size + root->data.size;
    if (!lod_array_reserve(scratch, size)) {
        return false;
    }
    char *end = scratch->at;
    lod_text_append(&end, (lod_text){(const char *)&head, sizeof head});
    lod_text_append(&end, owner_bytes);
    for (size_t at = 0; at < named; at++) {
        *end++ = '/';
        lod_text_append(&end, root->item_names[at]);
    }
    for (size_t item = 0; item < with_uris; item++) {
        append_number(&end, root->uris[item].count);
        for (size_t at = 0; at < root->uris[item].count; at++) {
            append_number(&end, root->uris[item].list[at].size);
            lod_text_append(&end, root->uris[item].list[at]);
        }
    }
    lod_text_append(&end, root->data);
    *handle = lod_pool_intern(pool, (lod_text){scratch->at, size});
    return *handle != LOD_NIL;
}

size_t lod_uris_size(const lod_root *root)
{
    size_t size = 0;
    for (size_t item = 0; item < root->item_count; item++) {
        size += (1 + root->uris[item].count) * sizeof(uint32_t);
        for (size_t at = 0; at < root->uris[item].count; at++) {
            size += root->uris[item].list[at].size;
        }
    }
    return size;
}

static lod_text shift(lod_text *text, size_t size)
{
    lod_text first = {text->data, size};
    *text = (lod_text){text->data + size, text->size - size};
    return first;
}

lod_extras lod_extras_get(const lod_pool *pool, uint32_t handle)
{
    if (handle == LOD_NIL) {
        return (lod_extras){.asset = LOD_NIL};
    }
    lod_text rest = lod_pool_text(pool, handle);
    header head;
    memcpy(&head, shift(&rest, sizeof head).data, sizeof head);
    uint64_t owner = 0;
    if (head.has_owner) {
        memcpy(&owner, shift(&rest, sizeof owner).data, sizeof owner);
    }
    lod_text names = shift(&rest, head.names_size);
    lod_text uris = shift(&rest, head.uris_size);
    return (lod_extras){head.asset, names, uris, rest, owner};
}

size_t lod_uris_shift_count(lod_text *uris)
{
    uint32_t count;
    memcpy(&count, shift(uris, sizeof count).data, sizeof count);
    return count;
}

lod_text lod_uris_shift(lod_text *uris)
{
    size_t size = lod_uris_shift_count(uris);
    return shift(uris, size);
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

/* Ordering texts, and laying them out one after another. */
#ifndef LOD_BASE_TEXT_H
#define LOD_BASE_TEXT_H

#include <lod/base.h>

#include <string.h>

/* Orders texts by their bytes, as strcmp() does. */
static inline int lod_text_compare(lod_text a, lod_text b)
{
    int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

/* Copies a text to `*end`, moves that past it, and returns the copy. An empty text may be NULL. */
static inline lod_text lod_text_append(char **end, lod_text text)
{
    lod_text copy = {*end, text.size};
    if (text.size > 0) {
        memcpy(*end, text.data, text.size);
        *end += text.size;
    }
    return copy;
}

#endif

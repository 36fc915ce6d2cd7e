/* What must be known of characters beyond ASCII. */
#ifndef LOD_WIRE_UTF8_H
#define LOD_WIRE_UTF8_H

#include <lod/base.h>

bool wire_is_utf8(lod_text text);

/* A character that looks like a space, or like nothing, and is neither to a parser. These come with
 * text that was pasted from a web page or a word processor. */
typedef struct wire_blank {
    size_t offset, size; /* in bytes */
    char name[48];       /* "a no-break space (U+00A0)" */
} wire_blank;

/* Finds the first one at or after the offset `from`. */
bool wire_find_blank(lod_text text, size_t from, wire_blank *blank);

#endif

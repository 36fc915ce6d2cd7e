#include "wire/utf8.h"

#include "base/array.h"

#include <stdio.h>
#include <string.h>

/* The size of the character at `offset`, which is not ASCII, or 0 if it is not valid. OpenSSL has
 * such a function, but the client can be built without OpenSSL. */
static size_t decode(lod_text text, size_t offset, unsigned long *character)
{
    const unsigned char *bytes = (const unsigned char *)text.data + offset;
    size_t size = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || size > text.size - offset) {
        return 0;
    }
    unsigned long value = bytes[0] & (0x7FU >> size);
    for (size_t at = 1; at < size; at++) {
        if ((bytes[at] & 0xC0) != 0x80) {
            return 0;
        }
        value = value << 6 | (bytes[at] & 0x3FU);
    }
    static const unsigned long least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    bool is_surrogate = value >= 0xD800 && value <= 0xDFFF;
    *character = value;
    return value < least[size] || value > 0x10FFFF || is_surrogate ? 0 : size;
}

static size_t skip_ascii(lod_text text, size_t offset)
{
    for (uint64_t word; offset + sizeof word <= text.size; offset += sizeof word) {
        memcpy(&word, text.data + offset, sizeof word);
        if (word & 0x8080808080808080U) {
            break;
        }
    }
    while (offset < text.size && (unsigned char)text.data[offset] < 0x80) {
        offset++;
    }
    return offset;
}

bool wire_is_utf8(lod_text text)
{
    for (size_t at = 0, size; (at = skip_ascii(text, at)) < text.size; at += size) {
        unsigned long character;
        size = decode(text, at, &character);
        if (size == 0) {
            return false;
        }
    }
    return true;
}

/* NULL for any other character. */
static const char *kind_of_blank(unsigned long character)
{
    static const struct {
        unsigned long first, last;
        const char *kind;
    } blanks[] = {
        {0x00A0, 0x00A0, "a no-break space"},   {0x1680, 0x1680, "an unusual space"},
        {0x2000, 0x200A, "an unusual space"},   {0x200B, 0x200B, "a zero-width space"},
        {0x202F, 0x202F, "a no-break space"},   {0x205F, 0x205F, "an unusual space"},
        {0x2060, 0x2060, "a zero-width space"}, {0x3000, 0x3000, "an ideographic space"},
        {0xFEFF, 0xFEFF, "a byte-order mark"},
    };
    for (size_t i = 0; i < LOD_COUNT_OF(blanks); i++) {
        if (character >= blanks[i].first && character <= blanks[i].last) {
            return blanks[i].kind;
        }
    }
    return NULL;
}

bool wire_find_blank(lod_text text, size_t from, wire_blank *blank)
{
    for (size_t at = from; (at = skip_ascii(text, at)) < text.size; at++) {
        unsigned long character = 0;
        size_t size = decode(text, at, &character);
        const char *kind = size == 0 ? NULL : kind_of_blank(character);
        if (kind != NULL) {
            *blank = (wire_blank){at, size};
            (void)snprintf(blank->name, sizeof blank->name, "%s (U+%04lX)", kind, character);
            return true;
        }
    }
    return false;
}

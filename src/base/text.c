#include <lod/base.h>

#include <stdio.h>
#include <string.h>

lod_text lod_text_of(const char *string)
{
    return (lod_text){string, string == NULL ? 0 : strlen(string)};
}

bool lod_text_equal(lod_text a, lod_text b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* Terminals obey C0 controls, DEL, and C1 controls (U+0080 to U+009F, in UTF-8 C2 80 to C2 9F). */
static size_t control_size(const unsigned char *at, size_t left)
{
    if (at[0] < 0x20 || at[0] == 0x7F) {
        return 1;
    }
    return left >= 2 && at[0] == 0xC2 && at[1] >= 0x80 && at[1] <= 0x9F ? 2 : 0;
}

lod_quoted lod_quote(lod_text text)
{
    static const char ellipsis[] = "...";
    static const size_t escape_size = sizeof "\\x00" - 1;
    const size_t room = LOD_QUOTE_SIZE - sizeof ellipsis - escape_size;
    const unsigned char *bytes = (const unsigned char *)text.data;
    lod_quoted quoted;
    size_t in = 0;
    size_t out = 0;

    while (in < text.size && out < room) {
        size_t control = control_size(bytes + in, text.size - in);
        if (control > 0) {
            in += control;
            out += (size_t)snprintf(quoted.text + out, escape_size + 1, "\\x%02x", bytes[in - 1]);
        } else {
            quoted.text[out++] = text.data[in++];
        }
    }
    while (in < text.size && (bytes[in] & 0xC0) == 0x80 && out < room + escape_size) {
        quoted.text[out++] = text.data[in++];
    }
    (void)snprintf(quoted.text + out, sizeof ellipsis, "%s", in < text.size ? ellipsis : "");
    return quoted;
}

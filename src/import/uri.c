#include "import/uri.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* Takes the first `size` bytes off `*text`. */
static lod_text take(lod_text *text, size_t size)
{
    lod_text first = {text->data, size};
    if (size > 0) {
        *text = (lod_text){text->data + size, text->size - size};
    }
    return first;
}

/* Where the first '?' or '#' is, or the first `other`, or else the end. */
static size_t find_end(lod_text text, size_t from, char other)
{
    while (from < text.size && text.data[from] != '?' && text.data[from] != '#' &&
           text.data[from] != other) {
        from++;
    }
    return from;
}

static size_t scheme_size(lod_text text)
{
    for (size_t at = 0; at < text.size; at++) {
        unsigned char c = (unsigned char)text.data[at];
        if (c == ':' && at > 0) {
            return at + 1;
        }
        if (!isalpha(c) && (at == 0 || !(isdigit(c) || c == '+' || c == '-' || c == '.'))) {
            break;
        }
    }
    return 0;
}

import_uri import_uri_split(lod_text text)
{
    import_uri uri = {.scheme = take(&text, scheme_size(text))};
    if (text.size >= 2 && memcmp(text.data, "//", 2) == 0) {
        uri.authority = take(&text, find_end(text, 2, '/'));
    }
    uri.path = take(&text, find_end(text, 0, '?'));
    uri.rest = text;
    return uri;
}

bool import_uri_has_scheme(lod_text uri, const char *scheme)
{
    return uri.size >= strlen(scheme) && strncasecmp(uri.data, scheme, strlen(scheme)) == 0;
}

bool import_uri_has_suffix(lod_text uri, const char *suffix)
{
    size_t end = find_end(uri, 0, '?');
    size_t size = strlen(suffix);
    return end >= size && strncasecmp(uri.data + end - size, suffix, size) == 0;
}

lod_text import_folder_of(lod_text path)
{
    while (path.size > 0 && path.data[path.size - 1] != '/') {
        path.size--;
    }
    return path;
}

static char *put(char *end, lod_text text)
{
    return text.size > 0 ? mempcpy(end, text.data, text.size) : end;
}

static bool is_parent(lod_text segment)
{
    return segment.size == 2 && memcmp(segment.data, "..", 2) == 0;
}

/* Adds each segment of `path` to the folder from `start` to `end`, and gives the new end. A ".."
 * with nothing to undo is kept in a relative path. */
static char *put_segments(char *start, char *end, lod_text path)
{
    for (bool has_more = true; has_more;) {
        size_t size = 0;
        while (size < path.size && path.data[size] != '/' && path.data[size] != '\\') {
            size++;
        }
        lod_text segment = take(&path, size);
        has_more = take(&path, path.size > 0).size > 0;
        if (is_parent(segment) && end > start) {
            size_t kept = import_folder_of((lod_text){start, (size_t)(end - start) - 1}).size;
            if (!is_parent((lod_text){start + kept, (size_t)(end - start) - 1 - kept})) {
                end = start + (kept == 0 && start[0] == '/' ? 1 : kept);
                continue;
            }
        }
        if (segment.size != 1 || segment.data[0] != '.') {
            end = put(put(end, segment), (lod_text){"/", has_more});
        }
    }
    return end;
}

lod_status import_uri_resolve(wire_arena *arena, lod_text base, lod_text reference, lod_text *uri,
                              lod_error *error)
{
    import_uri from = import_uri_split(base);
    import_uri to = import_uri_split(reference);
    lod_text folder = import_folder_of(from.path);
    size_t most = from.scheme.size + from.authority.size + folder.size + 1 + reference.size;
    char *start = wire_allocate(arena, most, 1, error);
    if (start == NULL) {
        return error->status;
    }
    char *end = start;
    if (to.scheme.size > 0 || to.authority.size > 0) {
        end = put(to.scheme.size > 0 ? end : put(end, from.scheme), reference);
    } else {
        char *path = put(put(end, from.scheme), from.authority);
        if (to.path.size > 0 && to.path.data[0] == '/') {
            folder.size = 0;
        } else if (from.authority.size > 0 && folder.size == 0) {
            folder = lod_text_of("/");
        }
        end = put(put_segments(path, put(path, folder), to.path), to.rest);
    }
    *uri = (lod_text){start, (size_t)(end - start)};
    return LOD_OK;
}

void import_uri_encode(wire_buffer *out, lod_text path)
{
    for (size_t at = 0; at < path.size; at++) {
        unsigned char c = (unsigned char)path.data[at];
        char code[4];
        (void)snprintf(code, sizeof code, isalnum(c) || strchr("/-._~", c) ? "%c" : "%%%02X", c);
        wire_pack_raw(out, lod_text_of(code));
    }
}

void import_uri_decode(wire_buffer *out, lod_text path)
{
    for (size_t at = 0; at < path.size; at++) {
        char c = path.data[at];
        if (c == '%' && at + 2 < path.size && isxdigit((unsigned char)path.data[at + 1]) &&
            isxdigit((unsigned char)path.data[at + 2])) {
            c = (char)strtol((char[]){path.data[at + 1], path.data[at + 2], '\0'}, NULL, 16);
            at += 2;
        }
        wire_pack_raw(out, (lod_text){&c, 1});
    }
}

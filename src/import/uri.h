/* URI references, as real files write them: with spaces, backslashes and any characters, and
 * relative to a base that is itself relative. */
#ifndef LOD_IMPORT_URI_H
#define LOD_IMPORT_URI_H

#include "wire/pack.h"

/* Each part keeps its punctuation: "https:", "//host", "/a/b.json" and "?key=1#top". */
typedef struct import_uri {
    lod_text scheme, authority, path, rest;
} import_uri;

import_uri import_uri_split(lod_text text);

/* Whether it has this scheme, such as "http:", or its path has this end. Case does not count. */
bool import_uri_has_scheme(lod_text uri, const char *scheme);
bool import_uri_has_suffix(lod_text uri, const char *suffix);

/* Up to and with the last slash; empty if there is none. */
lod_text import_folder_of(lod_text path);

/* `reference`, which is written in the file `base`, as seen from wherever `base` is. */
lod_status import_uri_resolve(wire_arena *arena, lod_text base, lod_text reference, lod_text *uri,
                              lod_error *error);

/* Between a file's path and a URI's. Each appends to `out`. */
void import_uri_encode(wire_buffer *out, lod_text path);
void import_uri_decode(wire_buffer *out, lod_text path);

#endif

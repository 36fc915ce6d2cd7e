/* Any kind of scene file as one edit: a scene document, a 3D Tiles tileset, or glTF with MSFT_lod.
 * The kind is told by the content, and any of them may be gzipped. docs/importing.md has the rules.
 *
 *     import_file file;
 *     if (import_load(&file, path, &(import_options){0}, &edit, &error) != LOD_OK ||
 *         lod_scene_edit(scene, &edit, &error) != LOD_OK) {
 *         puts(import_message(&file, &error).text);
 *     }
 *     import_close(&file);
 *
 * Nothing here keeps global state or opens a connection. */
#ifndef LOD_IMPORT_IMPORT_H
#define LOD_IMPORT_IMPORT_H

#include "document/document.h"

enum {
    IMPORT_MAX_NODES = 5000000, /* tiles, or placed glTF nodes */
    IMPORT_MAX_LEVELS = 200,    /* of either, through all external tilesets */
};

/* Longitudes and latitudes, in radians. West may lie beyond east. */
typedef struct import_area {
    double west, south, east, north;
} import_area;

/* All zero reads the whole of a local file. */
typedef struct import_options {
    size_t depth;            /* levels of tiles to read; 0 for all */
    const import_area *area; /* read nothing below a tile that lies outside it */
    double triangle_pixels;  /* for glTF without coverages; 0 for 16 */
    const char *base_uri;    /* for `meta`; NULL for the file's folder */
    size_t most_nodes;       /* 0 for IMPORT_MAX_NODES */

    /* Each of these may be NULL. `fetch` appends what an http(s) URL holds, or gives a cause that
     * begins "cannot be"; without it URLs are refused. `note` hears of a guess that was made. */
    void *context;
    lod_status (*fetch)(void *context, const char *url, wire_buffer *bytes, lod_error *error);
    void (*note)(void *context, const char *text);
} import_options;

/* All private. */
typedef struct import_file {
    char *name;
    document_file document; /* a scene document */
    wire_arena arena;       /* what was made of another format */
    bool has_arena, names_others;
    document_error_text failure; /* of loading, which may lie in a file that this one names */
} import_file;

/* `location` is a path or an http(s) URL. The edit borrows from `file`, which must be closed after
 * a failure too. */
lod_status import_load(import_file *file, const char *location, const import_options *options,
                       lod_edit *edit, lod_error *error);

/* As document_message(), for an error from loading the file or from applying its edit. */
document_error_text import_message(const import_file *file, const lod_error *error);

/* It leaves `file` all zero, which may be closed again. */
void import_close(import_file *file);

/* True if what was loaded depends on no other file. */
bool import_is_one_file(const import_file *file);

/* True for a tileset or glTF, and false for a scene document. */
bool import_was_converted(const import_file *file);

bool import_is_url(const char *location);

#endif

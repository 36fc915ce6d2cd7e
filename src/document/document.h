/* YAML and JSON files, as the same tree that messages give, so that one checker serves both. A name
 * that ends in .json is read as JSON, and any other as YAML.
 *
 *     document_file document;
 *     if (document_load(&document, path, &error) != LOD_OK ||
 *         read_settings(&document.arena, &document.value, &settings, &error) != LOD_OK) {
 *         puts(document_message(&document, &error).text);
 *     }
 *     document_close(&document);
 *
 * Nothing here keeps global state, so any thread may load a file. */
#ifndef LOD_DOCUMENT_DOCUMENT_H
#define LOD_DOCUMENT_DOCUMENT_H

#include "wire/pack.h"

#include <lod/scene.h>

enum {
    DOCUMENT_MAX_FILE_SIZE = INT32_MAX,
    DOCUMENT_MAX_DEPTH = 512,
};

typedef struct document_mark {
    size_t line, column; /* from 1; 0 if unknown */
} document_mark;

typedef struct document_file {
    wire_value
        value; /* nil for a file with nothing but comments; a top-level `$schema` is left out */
    wire_arena arena; /* holds the tree, and may hold what is read from it */

    /* Private. */
    const char *name;
    bool is_json, has_arena;
    wire_buffer text;          /* kept to find the line of an error */
    LOD_ARRAY(lod_root) roots; /* a scene's, read as they come, since their tree would be large */
    lod_error bad_root;        /* the first that could not be read, or LOD_OK */
    document_mark failure;     /* where parsing stopped */
} document_file;

/* `path` is borrowed until the document is closed. Close it after a failure too. */
lod_status document_load(document_file *document, const char *path, lod_error *error);

/* Loads a scene document as one edit, which borrows from `document`. */
lod_status document_load_scene(document_file *document, const char *path, lod_edit *edit,
                               lod_error *error);

/* The same two for text in memory, which is copied. `name` stands for the path. */
lod_status document_parse(document_file *document, const char *name, lod_text text,
                          lod_error *error);
lod_status document_parse_scene(document_file *document, const char *name, lod_text text,
                                lod_edit *edit, lod_error *error);

/* Appends a file's bytes to `text`. */
lod_status document_read(const char *path, wire_buffer *text, lod_error *error);

/* These take over `text` and leave it empty. The second reads JSON of another format, whatever its
 * name, and lets it nest DOCUMENT_MAX_DEPTH deep: more than MessagePack can be packed from. */
lod_status document_take_scene(document_file *document, const char *name, wire_buffer *text,
                               lod_edit *edit, lod_error *error);
lod_status document_take_json(document_file *document, const char *name, wire_buffer *text,
                              lod_error *error);

/* Which of `keys` comes first at the top of a JSON map, or `count` for none. It reads no further.
 */
size_t document_first_key(lod_text json, const char *const *keys, size_t count);

void document_close(document_file *document);

bool document_is_json_name(const char *name);

/* "city.yaml:12:16: roots[3].transform: ...", for an error from loading the document or from
 * anything that names a place in it, the engine included. A place that is not in the file gives the
 * line of the nearest one around it. */
typedef struct document_error_text {
    char text[LOD_MESSAGE_SIZE + 1024];
} document_error_text;
document_error_text document_message(const document_file *document, const lod_error *error);

#endif

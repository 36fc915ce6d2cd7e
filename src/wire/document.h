/* YAML and JSON files, as the same tree that messages give, so that one checker serves both. A name
 * that ends in .json is read as JSON, and any other as YAML.
 *
 *     wire_document document;
 *     if (wire_document_load(&document, path, &error) != LOD_OK ||
 *         read_settings(&document.arena, &document.value, &settings, &error) != LOD_OK) {
 *         puts(wire_document_message(&document, &error).text);
 *     }
 *     wire_document_close(&document);
 *
 * Nothing here keeps global state, so any thread may load a file. */
#ifndef LOD_WIRE_DOCUMENT_H
#define LOD_WIRE_DOCUMENT_H

#include "wire/pack.h"

#include <lod/scene.h>

typedef struct wire_mark {
    size_t line, column; /* from 1; 0 if unknown */
} wire_mark;

typedef struct wire_document {
    wire_value value; /* nil for a file with nothing but comments */
    wire_arena arena; /* holds the tree, and may hold what is read from it */

    /* Private. */
    const char *name;
    bool has_arena;
    wire_buffer text;  /* kept to find the line of an error */
    wire_buffer roots; /* a scene's roots, packed: a fifth of the size of their tree */
    wire_mark failure; /* where parsing stopped */
} wire_document;

/* `path` is borrowed until the document is closed. Close it after a failure too. */
lod_status wire_document_load(wire_document *document, const char *path, lod_error *error);

/* Loads a scene document as one edit, which borrows from `document`. */
lod_status wire_document_load_scene(wire_document *document, const char *path, lod_edit *edit,
                                    lod_error *error);

/* The same two for text in memory, which is copied. `name` stands for the path. */
lod_status wire_document_parse(wire_document *document, const char *name, lod_text text,
                               lod_error *error);
lod_status wire_document_parse_scene(wire_document *document, const char *name, lod_text text,
                                     lod_edit *edit, lod_error *error);

void wire_document_close(wire_document *document);

bool wire_is_json_name(const char *name);

/* "city.yaml:12:16: roots[3].transform: ...", for an error from loading the document or from
 * anything that names a place in it, the engine included. A place that is not in the file gives the
 * line of the nearest one around it. */
typedef struct wire_file_message {
    char text[LOD_MESSAGE_SIZE + 1024];
} wire_file_message;
wire_file_message wire_document_message(const wire_document *document, const lod_error *error);

#endif

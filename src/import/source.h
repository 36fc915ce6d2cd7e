/* Where an import's files come from: the folder or the server of the first. Files are named by
 * URIs relative to that folder. */
#ifndef LOD_IMPORT_SOURCE_H
#define LOD_IMPORT_SOURCE_H

#include "base/pool.h"
#include "import/import.h"

typedef struct import_source {
    const import_options *options;
    wire_arena *arena;                      /* outlives the source */
    lod_text uri;                           /* of the first file */
    lod_text base_uri;                      /* of its folder, with no password or query */
    lod_pool files;                         /* the URIs of the others */
    const lod_transform *content_transform; /* a tileset's top tile's; may be NULL */

    /* Private. */
    lod_text location;
    bool is_remote;
    document_error_text *failure;
    size_t repeated_size, node_count;
} import_source;

/* One file of JSON, alone or in a binary container: a glb or a subtree. */
typedef struct import_part {
    lod_text uri;
    char *name;         /* for messages */
    document_file json; /* its arena passes over unknown keys */
    wire_buffer container;
    lod_text binary; /* the container's other chunk */
} import_part;

/* The first error that a part is closed with is written to `failure`. Close the source after a
 * failure too. */
lod_status import_source_open(import_source *source, const char *location,
                              const import_options *options, wire_arena *arena,
                              document_error_text *failure, lod_error *error);
void import_source_close(import_source *source);

/* The bytes at a path or a URL, inflated if they are gzipped. */
lod_status import_read(const import_options *options, const char *location, wire_buffer *bytes,
                       lod_error *error);

/* A location as messages show it, with no password or query. Free it with lod_free(); NULL if
 * memory ran out. */
char *import_name_of(const char *location);

/* The bytes of a file that another names. They last as long as the source. */
lod_status import_source_buffer(import_source *source, lod_text uri, lod_text *bytes,
                                lod_error *error);

/* Counts one more tile or node, `level` below the top, against the limits. */
lod_status import_source_count(import_source *source, size_t level, const char *what,
                               lod_error *error);

/* Each makes a part, which must be closed after a failure too. The second is for the first file,
 * and takes over its bytes. */
lod_status import_part_open(import_source *source, lod_text uri, import_part *part,
                            lod_error *error);
lod_status import_part_take(import_source *source, wire_buffer *bytes, import_part *part,
                            lod_error *error);

/* Returns `status`. An error's place is taken to be in this part, if that could be read. */
lod_status import_part_close(import_source *source, import_part *part, lod_status status,
                             const lod_error *error);

bool import_is_glb(lod_text bytes);

/* A zeroed struct in an arena, or NULL with the error. */
void *import_new(wire_arena *arena, size_t size, lod_error *error);

/* A copy in an arena of what a buffer holds, which may have failed. */
lod_status import_keep(wire_arena *arena, const wire_buffer *buffer, lod_text *text,
                       lod_error *error);

#endif

/* The lists of glTF and of subtree files, whose entries name one another by index, and the buffer
 * views that both have. */
#ifndef LOD_IMPORT_BUFFER_H
#define LOD_IMPORT_BUFFER_H

#include "import/source.h"
#include "wire/read.h"

/* A list in the tree, unchecked. */
typedef struct import_list {
    const wire_value *at;
    size_t count;
} import_list;

wire_reader import_read_list; /* import_list */

/* The entry of a part's top-level list `key` that `index` names. */
lod_status import_look_up(const import_part *part, const char *key, const wire_value *index,
                          const wire_value **entry, size_t *at, lod_error *error);

typedef struct import_view {
    lod_text bytes; /* its data is NULL if the buffer has neither a URI nor a chunk */
    size_t stride;  /* 0 if packed */
} import_view;

/* The buffer view that `index` names. It lasts as long as the part. Errors have their whole place.
 */
lod_status import_read_view(import_source *source, import_part *part, const wire_value *index,
                            import_view *view, lod_error *error);

/* Reads the map `value` by a table of fields, passing over other keys. */
#define IMPORT_READ_FIELDS(part, value, fields, out, error) \
    wire_read_fields(&(part)->json.arena, value, fields, LOD_COUNT_OF(fields), out, NULL, error)

#endif

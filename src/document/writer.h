/* Writes MessagePack values as YAML or JSON that reads back the same. Lists and maps that are begun
 * here get a line for each entry, and each value goes on one line:
 *
 *     roots:                         {"roots":[
 *     - {path: /A, items: 2}         {"path":"/A","items":2},
 *
 * Like a buffer, a writer remembers its first error, and reports it at the end. */
#ifndef LOD_DOCUMENT_WRITER_H
#define LOD_DOCUMENT_WRITER_H

#include "wire/pack.h"

#include <stdio.h>

typedef enum document_format {
    DOCUMENT_YAML,
    DOCUMENT_JSON, /* has no binary data, NaN or infinity, and only strings as keys */
} document_format;

typedef struct document_writer document_writer;

/* For one document; NULL if memory ran out. Errors in writing to `file` are left in its ferror().
 */
document_writer *document_writer_create(FILE *file, document_format format);

/* Ends the document and frees the writer. */
lod_status document_writer_finish(document_writer *writer, lod_error *error);

void document_write_begin(document_writer *writer, bool is_map);
void document_write_end(document_writer *writer);
void document_write_key(document_writer *writer, lod_text key);

/* One value, from bytes that are known to be valid. False once the writer has failed. */
bool document_write_packed(document_writer *writer, lod_text bytes);

#endif

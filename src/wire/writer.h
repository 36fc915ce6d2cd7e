/* Writes MessagePack values as YAML or JSON that reads back the same. Lists and maps that are begun
 * here get a line for each entry, and each value goes on one line:
 *
 *     roots:                         {"roots":[
 *     - {path: /A, items: 2}         {"path":"/A","items":2},
 *
 * Like a buffer, a writer remembers its first error, and reports it at the end. */
#ifndef LOD_WIRE_WRITER_H
#define LOD_WIRE_WRITER_H

#include "wire/pack.h"

#include <stdio.h>

typedef enum wire_format {
    WIRE_YAML,
    WIRE_JSON, /* has no binary data, NaN or infinity, and only strings as keys */
} wire_format;

typedef struct wire_writer wire_writer;

/* For one document; NULL if memory ran out. Errors in writing to `file` are left in its ferror().
 */
wire_writer *wire_writer_create(FILE *file, wire_format format);

/* Ends the document and frees the writer. */
lod_status wire_writer_finish(wire_writer *writer, lod_error *error);

void wire_write_begin(wire_writer *writer, bool is_map);
void wire_write_end(wire_writer *writer);
void wire_write_key(wire_writer *writer, lod_text key);

/* One value, from bytes that are known to be sound. False once the writer has failed. */
bool wire_write_packed(wire_writer *writer, lod_text bytes);

#endif

/* What a writer needs of a syntax. Private to the writer. */
#ifndef LOD_DOCUMENT_EMITTER_H
#define LOD_DOCUMENT_EMITTER_H

#include "document/writer.h"

typedef struct document_emitter {
    void *(*create)(FILE *file); /* NULL if memory ran out */
    lod_status (*begin)(void *state, bool is_map, bool on_one_line, lod_error *error);
    lod_status (*end)(void *state, bool is_map, lod_error *error);
    lod_status (*scalar)(void *state, const wire_value *value, lod_error *error);
    void (*break_line)(void *state); /* before an entry; NULL if the syntax sees to that */
    lod_status (*finish)(void *state, lod_error *error);
    void (*destroy)(void *state);
} document_emitter;

extern const document_emitter document_yaml_emitter;
extern const document_emitter document_json_emitter;

/* Digits that give a finite number back exactly. A float's always have a point. */
typedef struct document_digits {
    char text[40];
} document_digits;
document_digits document_format_number(const wire_value *number);

#endif

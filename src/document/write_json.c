#include "document/emitter.h"
#include "wire/frame.h"

#include <assert.h>
#include <math.h>

#include <jansson.h>

/* A list or a map that has not ended yet, or at depth 0 the document. */
typedef struct level {
    bool is_map;
    size_t count; /* values so far; a map's keys count too */
} level;

typedef struct emitter {
    FILE *file;
    bool needs_line;
    level levels[2 * WIRE_MAX_DEPTH + 1]; /* those begun by the caller, then a value's own */
    size_t depth;
} emitter;

static void *create(FILE *file)
{
    emitter *self = calloc(1, sizeof *self);
    if (self != NULL) {
        self->file = file;
    }
    return self;
}

static lod_status fail_unwritable(const char *what, lod_error *error)
{
    return lod_fail(error, LOD_BAD_REQUEST, "JSON cannot hold %s, though YAML can", what);
}

static void print(emitter *self, const char *text)
{
    if (self->needs_line) {
        (void)fputc_unlocked('\n', self->file);
        self->needs_line = false;
    }
    (void)fputs_unlocked(text, self->file);
}

/* Prints the comma or colon that goes before a value, and then `text`. */
static lod_status begin_value(emitter *self, bool is_string, const char *text, lod_error *error)
{
    level *around = &self->levels[self->depth];
    bool is_key = around->is_map && around->count % 2 == 0;
    if (is_key && !is_string) {
        return fail_unwritable("a key that is no string", error);
    }
    if (around->count++ > 0) {
        (void)fputc_unlocked(around->is_map && !is_key ? ':' : ',', self->file);
    }
    print(self, text);
    return LOD_OK;
}

static lod_status begin(void *state, bool is_map, bool on_one_line, lod_error *error)
{
    (void)on_one_line;
    emitter *self = state;
    assert(self->depth + 1 < LOD_COUNT_OF(self->levels));
    lod_status status = begin_value(self, false, is_map ? "{" : "[", error);
    self->levels[++self->depth] = (level){is_map};
    return status;
}

static lod_status end(void *state, bool is_map, lod_error *error)
{
    (void)error;
    emitter *self = state;
    self->depth--;
    print(self, is_map ? "}" : "]");
    return LOD_OK;
}

static lod_status print_string(emitter *self, lod_text text, lod_error *error)
{
    bool needs_escapes = false;
    for (size_t at = 0; at < text.size; at++) {
        unsigned char c = (unsigned char)text.data[at];
        needs_escapes |= c < ' ' || c == '"' || c == '\\';
    }
    if (text.size > 0 && !needs_escapes) {
        lod_status status = begin_value(self, true, "\"", error);
        (void)fwrite_unlocked(text.data, 1, text.size, self->file);
        print(self, "\"");
        return status;
    }
    json_t *string = json_stringn_nocheck(text.size > 0 ? text.data : "", text.size);
    bool is_done = begin_value(self, true, "", error) == LOD_OK &&
                   json_dumpf(string, self->file, JSON_ENCODE_ANY) == 0;
    json_decref(string);
    return is_done || ferror(self->file) ? LOD_OK : lod_fail_memory(error);
}

static lod_status scalar(void *state, const wire_value *value, lod_error *error)
{
    double number = 0;
    if (wire_number(value, &number)) {
        return isfinite(number)
                   ? begin_value(state, false, document_format_number(value).text, error)
                   : fail_unwritable("NaN or infinity", error);
    }
    switch (value->type) {
    case MSGPACK_OBJECT_NIL:
        return begin_value(state, false, "null", error);
    case MSGPACK_OBJECT_BOOLEAN:
        return begin_value(state, false, value->via.boolean ? "true" : "false", error);
    case MSGPACK_OBJECT_STR:
        return print_string(state, wire_text(value), error);
    default:
        return fail_unwritable(wire_describe(value), error);
    }
}

static void break_line(void *state)
{
    ((emitter *)state)->needs_line = true;
}

static lod_status finish(void *state, lod_error *error)
{
    (void)error;
    (void)fputc_unlocked('\n', ((emitter *)state)->file);
    return LOD_OK;
}

const document_emitter document_json_emitter = {create,     begin,  end, scalar,
                                                break_line, finish, free};

#include "document/emitter.h"

#include <assert.h>
#include <math.h>

#include <yajl/yajl_gen.h>

typedef struct emitter {
    yajl_gen yajl;
    FILE *file;
    bool owes_line;
    max_align_t room[128];
    size_t room_used;
} emitter;

/* YAJL does not check its allocations, so its two small ones come from the emitter's own. It would
 * reallocate only a buffer that print() stands in for. */
static void *allocate(void *state, size_t size)
{
    emitter *self = state;
    void *block = &self->room[self->room_used];
    self->room_used += size / sizeof *self->room + 1;
    assert(self->room_used <= LOD_COUNT_OF(self->room));
    return block;
}

static void *reallocate(void *state, void *block, size_t size)
{
    (void)state;
    (void)block;
    (void)size;
    abort();
}

static void release(void *state, void *block)
{
    (void)state;
    (void)block;
}

/* A line that is owed begins after the comma. */
static void print(void *state, const char *text, size_t size)
{
    emitter *self = state;
    if (self->owes_line && (size != 1 || text[0] != ',')) {
        (void)fputc('\n', self->file);
        self->owes_line = false;
    }
    (void)fwrite_unlocked(text, 1, size, self->file);
}

static void *create(FILE *file)
{
    emitter *self = malloc(sizeof *self);
    if (self == NULL) {
        return NULL;
    }
    *self = (emitter){.file = file};
    self->yajl = yajl_gen_alloc(&(yajl_alloc_funcs){allocate, reallocate, release, self});
    yajl_gen_config(self->yajl, yajl_gen_print_callback, print, self);
    return self;
}

static lod_status fail_unwritable(const char *what, lod_error *error)
{
    return lod_fail(error, LOD_BAD_REQUEST, "JSON cannot hold %s, though YAML can", what);
}

/* Our depth is below YAJL's, so this is the one thing that it can refuse. */
static lod_status check(yajl_gen_status status, lod_error *error)
{
    return status == yajl_gen_status_ok ? LOD_OK
                                        : fail_unwritable("a key that is no string", error);
}

static lod_status begin(void *state, bool is_map, bool on_one_line, lod_error *error)
{
    (void)on_one_line;
    yajl_gen yajl = ((emitter *)state)->yajl;
    return check(is_map ? yajl_gen_map_open(yajl) : yajl_gen_array_open(yajl), error);
}

static lod_status end(void *state, bool is_map, lod_error *error)
{
    yajl_gen yajl = ((emitter *)state)->yajl;
    return check(is_map ? yajl_gen_map_close(yajl) : yajl_gen_array_close(yajl), error);
}

static lod_status scalar(void *state, const wire_value *value, lod_error *error)
{
    yajl_gen yajl = ((emitter *)state)->yajl;
    double number = 0;
    if (wire_number(value, &number)) {
        if (!isfinite(number)) {
            return fail_unwritable("NaN or infinity", error);
        }
        document_digits digits = document_format_number(value);
        return check(yajl_gen_number(yajl, digits.text, lod_text_of(digits.text).size), error);
    }
    switch (value->type) {
    case MSGPACK_OBJECT_NIL:
        return check(yajl_gen_null(yajl), error);
    case MSGPACK_OBJECT_BOOLEAN:
        return check(yajl_gen_bool(yajl, value->via.boolean), error);
    case MSGPACK_OBJECT_STR:
        return check(
            yajl_gen_string(yajl, (const unsigned char *)value->via.str.ptr, value->via.str.size),
            error);
    default:
        return fail_unwritable(wire_describe(value), error);
    }
}

static void break_line(void *state)
{
    ((emitter *)state)->owes_line = true;
}

static lod_status finish(void *state, lod_error *error)
{
    (void)error;
    (void)fputc('\n', ((emitter *)state)->file);
    return LOD_OK;
}

const document_emitter document_json_emitter = {create,     begin,  end, scalar,
                                                break_line, finish, free};

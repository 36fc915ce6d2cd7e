/* YAJL's events as ours. JSON is nearly YAML, but libyaml refuses escaped surrogate pairs and long
 * keys, both of which JSON writers produce. */
#include "document/syntax.h"

#include <setjmp.h>
#include <string.h>

#include <yajl/yajl_parse.h>

typedef struct parser {
    yajl_handle yajl;
    lod_text text;
    size_t offset;      /* the end of the last token */
    document_mark mark; /* of `offset` */
    wire_buffer digits;
    document_listener listener;
    lod_error *error;
    bool refused;      /* by the listener, or for want of memory */
    wire_arena memory; /* YAJL's */
    jmp_buf out_of_memory;
} parser;

/* YAJL does not check its allocations, so a failed one must not return to it. It makes only a
 * few, which double in size, and they are freed together. */
static void *reallocate(void *context, void *old, size_t size)
{
    parser *self = context;
    size_t *block = msgpack_zone_malloc(&self->memory.zone, sizeof *block + size);
    if (block == NULL) {
        longjmp(self->out_of_memory, 1);
    }
    block[0] = size;
    if (old != NULL) {
        size_t old_size = ((const size_t *)old)[-1];
        memcpy(block + 1, old, old_size < size ? old_size : size);
    }
    return block + 1;
}

static void *allocate(void *context, size_t size)
{
    return reallocate(context, NULL, size);
}

static void release(void *context, void *block)
{
    (void)context;
    (void)block;
}

static void advance(parser *self, size_t offset)
{
    if (offset > self->offset && offset <= self->text.size) {
        document_mark_advance(&self->mark,
                              (lod_text){self->text.data + self->offset, offset - self->offset});
        self->offset = offset;
    }
}

/* YAJL tells where a token ends; it began at the first byte of note after the last one. */
static void advance_to_token(parser *self)
{
    size_t start = self->offset;
    while (start < self->text.size && self->text.data[start] != '\0' &&
           strchr(" \t\r\n,:", self->text.data[start]) != NULL) {
        start++;
    }
    advance(self, start);
}

static int emit_event(void *context, document_event_type type, wire_value scalar)
{
    parser *self = context;
    advance_to_token(self);
    document_event event = {.type = type, .mark = self->mark, .scalar = scalar};
    self->refused = self->listener.on_event(self->listener.context, &event, self->error) != LOD_OK;
    if (!self->refused) {
        advance(self, yajl_get_bytes_consumed(self->yajl));
    }
    return !self->refused;
}

static int on_null(void *context)
{
    return emit_event(context, DOCUMENT_EVENT_SCALAR, (wire_value){MSGPACK_OBJECT_NIL});
}

static int on_boolean(void *context, int truth)
{
    return emit_event(context, DOCUMENT_EVENT_SCALAR,
                      (wire_value){MSGPACK_OBJECT_BOOLEAN, {.boolean = truth != 0}});
}

static int on_number(void *context, const char *digits, size_t size)
{
    parser *self = context;
    wire_buffer_rewind(&self->digits, 0);
    wire_pack_raw(&self->digits, (lod_text){digits, size});
    wire_pack_raw(&self->digits, (lod_text){"", 1});
    if (self->digits.failed) {
        lod_fail_memory(self->error);
        self->refused = true;
        return false;
    }
    return emit_event(self, DOCUMENT_EVENT_SCALAR,
                      document_resolve_scalar((lod_text){self->digits.at, size}));
}

static int on_string(void *context, const unsigned char *text, size_t size)
{
    return emit_event(
        context, DOCUMENT_EVENT_SCALAR,
        (wire_value){MSGPACK_OBJECT_STR, {.str = {(uint32_t)size, (const char *)text}}});
}

static int on_map(void *context)
{
    return emit_event(context, DOCUMENT_EVENT_MAP, (wire_value){0});
}

static int on_list(void *context)
{
    return emit_event(context, DOCUMENT_EVENT_LIST, (wire_value){0});
}

static int on_end(void *context)
{
    return emit_event(context, DOCUMENT_EVENT_END, (wire_value){0});
}

static lod_status fail_syntax(parser *self)
{
    unsigned char *problem = yajl_get_error(self->yajl, 0, NULL, 0);
    /* It reads "lexical error: invalid char in json text.\n". */
    const char *cause = strstr((const char *)problem, ": ");
    cause = cause == NULL ? (const char *)problem : cause + 2;
    lod_fail(self->error, LOD_BAD_REQUEST, "not valid JSON: %.*s", (int)strcspn(cause, ".\n"),
             cause);
    advance_to_token(self);
    return LOD_BAD_REQUEST;
}

static bool starts_with(lod_text text, const char *prefix)
{
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static lod_status run(parser *self)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_map,
        .yajl_map_key = on_string,
        .yajl_end_map = on_end,
        .yajl_start_array = on_list,
        .yajl_end_array = on_end,
    };
    if (setjmp(self->out_of_memory) != 0) {
        return lod_fail_memory(self->error);
    }
    self->yajl =
        yajl_alloc(&callbacks, &(yajl_alloc_funcs){allocate, reallocate, release, self}, self);
    const unsigned char *text = (const unsigned char *)self->text.data;
    if (yajl_parse(self->yajl, text, self->text.size) == yajl_status_ok &&
        yajl_complete_parse(self->yajl) == yajl_status_ok) {
        return LOD_OK;
    }
    return self->refused ? self->error->status : fail_syntax(self);
}

lod_status document_parse_json(lod_text text, document_listener listener, document_mark *failure,
                               lod_error *error)
{
    if (starts_with(text, "\xFF\xFE") || starts_with(text, "\xFE\xFF")) {
        return lod_fail(error, LOD_BAD_REQUEST, "the file is in UTF-16; JSON must be in UTF-8");
    }
    if (starts_with(text, "\xEF\xBB\xBF")) {
        text = (lod_text){text.data + 3, text.size - 3};
    }
    parser self = {.text = text, .mark = {1, 1}, .listener = listener, .error = error};
    if (!wire_arena_init(&self.memory, WIRE_ARENA_SMALL)) {
        return lod_fail_memory(error);
    }
    lod_status status = run(&self);
    if (status != LOD_OK) {
        *failure = self.mark;
    }
    wire_arena_close(&self.memory);
    wire_buffer_free(&self.digits);
    return status;
}

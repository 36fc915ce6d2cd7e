/* JSON as events. Jansson checks and decodes the words and escaped strings. The numbers, brackets
 * and commas between them are read here, because Jansson's own tree keeps no line numbers,
 * stops at 2^63, and would hold a whole scene at many times its size.
 *
 * JSON is nearly YAML, but libyaml refuses escaped surrogate pairs and long keys, both of which
 * JSON writers produce. */
#include "document/syntax.h"
#include "wire/utf8.h"

#include <errno.h>
#include <string.h>

#include <jansson.h>

typedef struct parser {
    lod_text rest;
    document_mark mark; /* of `rest` */
    document_listener listener;
    lod_error *error;
} parser;

/* Past bytes that each take one column. */
static void advance(parser *self, size_t size)
{
    self->mark.column += size;
    self->rest = (lod_text){self->rest.data + size, self->rest.size - size};
}

static bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

/* Passes over spaces, and gives the next byte, or NUL at the end. */
static inline int peek(parser *self)
{
    while (self->rest.size > 0 && is_space(self->rest.data[0])) {
        if (self->rest.data[0] == '\n') {
            self->mark = (document_mark){self->mark.line + 1, 0};
        }
        advance(self, 1);
    }
    return self->rest.size > 0 ? (unsigned char)self->rest.data[0] : '\0';
}

/* Passes on an event for the next `size` bytes, and advances past them. */
static inline lod_status emit(parser *self, document_event_type type, wire_value scalar,
                              size_t size)
{
    document_event event = {.type = type, .mark = self->mark, .scalar = scalar};
    lod_status status = self->listener.on_event(self->listener.context, &event, self->error);
    if (status == LOD_OK) {
        advance(self, size);
    }
    return status;
}

static lod_status fail_expected(const parser *self, const char *wanted)
{
    lod_text next = {self->rest.data, self->rest.size < 3 ? self->rest.size : 3};
    wire_blank blank;
    const char *found = NULL;
    if (next.size == 0) {
        found = "the end of the file";
    } else if (wire_find_blank(next, 0, &blank) && blank.offset == 0) {
        found = blank.name;
    } else if (next.data[0] == '/' || next.data[0] == '#') {
        found = "a comment";
    }
    return lod_fail(self->error, LOD_BAD_REQUEST, "not valid JSON: expected %s%s%s", wanted,
                    found == NULL ? "" : ", not ", found == NULL ? "" : found);
}

static wire_value string_of(const char *bytes, size_t size)
{
    return (wire_value){MSGPACK_OBJECT_STR, {.str = {(uint32_t)size, bytes}}};
}

/* A string borrows from `json`. */
static wire_value value_of(const json_t *json)
{
    if (json_is_string(json)) {
        return string_of(json_string_value(json), json_string_length(json));
    }
    return (wire_value){json_is_null(json) ? MSGPACK_OBJECT_NIL : MSGPACK_OBJECT_BOOLEAN,
                        {.boolean = json_is_true(json)}};
}

static lod_status decode_scalar(parser *self, size_t size)
{
    json_error_t problem;
    errno = 0;
    json_t *json = json_loadb(self->rest.data, size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &problem);
    lod_status status;
    /* Jansson does not report every allocation that fails. */
    if (errno == ENOMEM) {
        status = lod_fail_memory(self->error);
    } else if (json != NULL) {
        document_mark end = self->mark; /* its characters may take several bytes */
        document_mark_advance(&end, (lod_text){self->rest.data, size});
        status = emit(self, DOCUMENT_EVENT_SCALAR, value_of(json), size);
        self->mark = status == LOD_OK ? end : self->mark;
    } else {
        status = lod_fail(self->error, LOD_BAD_REQUEST, "not valid JSON: %s",
                          lod_quote(lod_text_of(problem.text)).text);
    }
    json_decref(json);
    return status;
}

static lod_status parse_string(parser *self)
{
    const unsigned char *text = (const unsigned char *)self->rest.data;
    bool is_plain = true; /* printable ASCII with no escapes, which is its own value */
    size_t end = 1;
    for (; end < self->rest.size && text[end] != '"'; end += text[end] == '\\' ? 2 : 1) {
        is_plain &= text[end] >= ' ' && text[end] <= '~' && text[end] != '\\';
    }
    if (end >= self->rest.size) {
        return decode_scalar(self, self->rest.size);
    }
    return is_plain
               ? emit(self, DOCUMENT_EVENT_SCALAR, string_of(self->rest.data + 1, end - 1), end + 1)
               : decode_scalar(self, end + 1);
}

static bool is_in_word(char c)
{
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '.' ||
           c == '-' || c == '+';
}

/* Moves `*at` past one of `choices`, if that is next in `word`. */
static bool skip_one(lod_text word, size_t *at, const char choices[2])
{
    bool is_next =
        *at < word.size && (word.data[*at] == choices[0] || word.data[*at] == choices[1]);
    *at += is_next;
    return is_next;
}

static bool skip_digits(lod_text word, size_t *at)
{
    size_t start = *at;
    while (*at < word.size && word.data[*at] >= '0' && word.data[*at] <= '9') {
        ++*at;
    }
    return *at > start;
}

static bool is_number(lod_text word)
{
    size_t at = 0;
    skip_one(word, &at, "--");
    bool is_valid = skip_one(word, &at, "00") || skip_digits(word, &at);
    if (is_valid && skip_one(word, &at, "..")) {
        is_valid = skip_digits(word, &at);
    }
    if (is_valid && skip_one(word, &at, "eE")) {
        skip_one(word, &at, "+-");
        is_valid = skip_digits(word, &at);
    }
    return is_valid && at == word.size;
}

/* It means what it does in YAML. */
static lod_status parse_number(parser *self, size_t size)
{
    char room[32];
    char *digits = size < sizeof room ? room : malloc(size + 1);
    if (digits == NULL) {
        return lod_fail_memory(self->error);
    }
    *(char *)mempcpy(digits, self->rest.data, size) = '\0';
    wire_value number = document_resolve_scalar((lod_text){digits, size});
    if (digits != room) {
        free(digits);
    }
    return emit(self, DOCUMENT_EVENT_SCALAR, number, size);
}

/* A number, true, false or null. */
static lod_status parse_word(parser *self)
{
    size_t size = 0;
    while (size < self->rest.size && is_in_word(self->rest.data[size])) {
        size++;
    }
    if (size == 0) {
        return fail_expected(self, "a value");
    }
    return is_number((lod_text){self->rest.data, size}) ? parse_number(self, size)
                                                        : decode_scalar(self, size);
}

static lod_status parse_key(parser *self)
{
    if (peek(self) != '"') {
        return fail_expected(self, "a key in double quotes");
    }
    if (parse_string(self) != LOD_OK) {
        return self->error->status;
    }
    if (peek(self) != ':') {
        return fail_expected(self, "a colon");
    }
    advance(self, 1);
    return LOD_OK;
}

/* The listener limits how deep this recurses. */
static lod_status parse_value(parser *self)
{
    int first = peek(self);
    if (first != '{' && first != '[') {
        return first == '"' ? parse_string(self) : parse_word(self);
    }
    bool is_map = first == '{';
    int last = is_map ? '}' : ']';
    if (emit(self, is_map ? DOCUMENT_EVENT_MAP : DOCUMENT_EVENT_LIST, (wire_value){0}, 1) !=
        LOD_OK) {
        return self->error->status;
    }
    for (bool has_more = peek(self) != last; has_more;) {
        if ((is_map && parse_key(self) != LOD_OK) || parse_value(self) != LOD_OK) {
            return self->error->status;
        }
        has_more = peek(self) == ',';
        advance(self, has_more);
        if (has_more && peek(self) == last) {
            return fail_expected(self, "another entry after the comma");
        }
    }
    return peek(self) == last ? emit(self, DOCUMENT_EVENT_END, (wire_value){0}, 1)
                              : fail_expected(self, is_map ? "a comma or }" : "a comma or ]");
}

static bool starts_with(lod_text text, const char *prefix)
{
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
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
    parser self = {text.size > 0 ? text : lod_text_of(""), {1, 1}, listener, error};
    lod_status status = parse_value(&self);
    if (status == LOD_OK && (peek(&self) != '\0' || self.rest.size > 0)) {
        status = fail_expected(&self, "the end of the file");
    }
    if (status != LOD_OK) {
        *failure = self.mark;
    }
    return status;
}

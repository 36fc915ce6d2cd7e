/* Finds a place such as `roots[3].transform` by parsing the file again, so that a file without
 * errors pays nothing for line numbers. */
#include "document/syntax.h"

#include <stdio.h>
#include <string.h>

typedef struct level {
    bool is_map;
    size_t count;     /* values so far; a map's keys count too */
    const char *rest; /* of the place, below this level; NULL if the place is not in here */
    const char *next; /* in a map, the same for the value of the last key */
} level;

typedef struct locator {
    const char *place;
    level levels[DOCUMENT_MAX_DEPTH];
    unsigned depth;
    const char *best_rest;
    document_mark best;
} locator;

/* What follows `step` in `rest`, or NULL if that is not its next step. */
static const char *after(const char *rest, const char *step)
{
    size_t size = strlen(step);
    if (strncmp(rest, step, size) != 0) {
        return NULL;
    }
    return rest[size] == '\0' || rest[size] == '.' || rest[size] == '[' ? rest + size : NULL;
}

static const char *after_key(const char *rest, lod_text key)
{
    lod_quoted name = lod_quote(key);
    char bracketed[LOD_QUOTE_SIZE + 4];
    (void)snprintf(bracketed, sizeof bracketed, "[\"%s\"]", name.text);
    const char *next = after(rest, bracketed);
    return next != NULL || key.size == 0 ? next : after(rest + (rest[0] == '.'), name.text);
}

static const char *after_index(const char *rest, size_t index)
{
    char step[32];
    (void)snprintf(step, sizeof step, "[%zu]", index);
    return after(rest, step);
}

/* Notes the value that begins with `event`, and gives the rest of the place if that lies in it. */
static const char *visit(locator *self, const document_event *event)
{
    if (self->depth == 0) {
        return self->place;
    }
    level *around = &self->levels[self->depth - 1];
    size_t index = around->count++;
    if (around->rest == NULL) {
        return NULL;
    }
    if (around->is_map && index % 2 == 1) {
        return around->next;
    }
    around->next = around->is_map ? after_key(around->rest, wire_text(&event->scalar))
                                  : after_index(around->rest, index);
    /* Names may have dots, so several can fit: the longest wins, and of a repeated key the last. */
    if (around->next != NULL && around->next >= self->best_rest) {
        self->best_rest = around->next;
        self->best = event->mark;
    }
    return around->is_map ? NULL : around->next;
}

static lod_status on_event(void *context, const document_event *event, lod_error *error)
{
    locator *self = context;
    if (event->type == DOCUMENT_EVENT_END) {
        self->depth--;
        return LOD_OK;
    }
    if (self->best.line == 0) {
        self->best = event->mark;
    }
    const char *rest = visit(self, event);
    if (event->type == DOCUMENT_EVENT_LIST || event->type == DOCUMENT_EVENT_MAP) {
        if (self->depth == DOCUMENT_MAX_DEPTH) {
            return lod_fail(error, LOD_LIMIT, "nested too deep");
        }
        self->levels[self->depth++] = (level){event->type == DOCUMENT_EVENT_MAP, 0, rest, NULL};
    }
    return LOD_OK;
}

document_mark document_locate(lod_text text, document_syntax *parse, const char *place)
{
    locator self = {.place = place, .best_rest = place};
    document_mark failure;
    lod_error error;
    /* Should this fail, the nearest place so far is still of use. */
    (void)parse(text, (document_listener){on_event, &self}, &failure, &error);
    return self.best;
}

typedef struct key_search {
    const char *const *keys;
    size_t count, found;
    size_t entries; /* keys and values of the top map so far */
    unsigned depth;
} key_search;

/* It fails to stop the parser. */
static lod_status look_for_key(void *context, const document_event *event, lod_error *error)
{
    key_search *self = context;
    if (event->type == DOCUMENT_EVENT_END) {
        self->depth--;
        return LOD_OK;
    }
    bool is_key = self->depth == 1 && self->entries++ % 2 == 0;
    for (size_t i = 0; is_key && i < self->count; i++) {
        if (lod_text_equal(wire_text(&event->scalar), lod_text_of(self->keys[i]))) {
            self->found = i;
        }
    }
    bool is_no_map = self->depth == 0 && event->type != DOCUMENT_EVENT_MAP;
    self->depth += event->type != DOCUMENT_EVENT_SCALAR;
    return self->found < self->count || is_no_map || self->depth > DOCUMENT_MAX_DEPTH
               ? lod_fail(error, LOD_NOT_FOUND, "the search is over")
               : LOD_OK;
}

size_t document_first_key(lod_text json, const char *const *keys, size_t count)
{
    key_search self = {.keys = keys, .count = count, .found = count};
    document_mark failure;
    lod_error error;
    (void)document_parse_json(json, (document_listener){look_for_key, &self}, &failure, &error);
    return self.found;
}

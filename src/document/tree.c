/* Builds a tree from events, with YAML's anchors and merges. An alias shares its anchor's tree, so
 * it costs nothing here; what it would cost anyone who walks the tree is counted, and capped. */
#include "document/syntax.h"

#include "base/table.h"
#include "wire/frame.h"
#include "wire/scene.h"

#include <string.h>
#include <sys/param.h>

enum {
    TEXT_BLOCK = 256 << 10,
    FREE_EXPANSION = 4 << 20,
    EXPANSION_PER_BYTE = 16, /* of the file */
};

typedef struct anchor {
    lod_text name;
    wire_value value;
    size_t expanded_size;
    unsigned height;
} anchor;

/* A list or a map that has not ended yet. */
typedef struct level {
    bool is_map;
    bool has_roots;       /* its entries go to the document's `roots` */
    size_t first;         /* of its values, in `pending` */
    size_t merge;         /* where in `pending` the value of its `<<` is, or 0 */
    lod_text anchor;      /* if it defines one */
    size_t expanded_size; /* the builder's, when it began */
    unsigned height;      /* the greatest among its values */
} level;

typedef struct builder {
    document_file *document;
    bool reads_roots, has_value;
    wire_arena scratch; /* for the tree of the root being read */
    char *text_room;    /* in the document's arena */
    size_t text_room_size;

    level levels[DOCUMENT_MAX_DEPTH];
    unsigned depth, most_depth;
    unsigned open_anchors;
    LOD_ARRAY(wire_value) pending;

    LOD_ARRAY(anchor) anchors;
    lod_table anchor_names;
    size_t expanded_size; /* values and bytes of text so far, with aliases expanded */
} builder;

/* An anchored value outlives the root that it is written in. */
static wire_arena *arena_of(builder *self)
{
    bool in_root = self->depth >= 2 && self->levels[1].has_roots;
    return in_root && self->open_anchors == 0 ? &self->scratch : &self->document->arena;
}

/* What is read from a root may borrow any of its texts but these. */
static bool is_at_key_of_root(builder *self)
{
    return self->depth == 3 && arena_of(self) == &self->scratch && self->levels[2].is_map &&
           (self->pending.count - self->levels[2].first) % 2 == 0;
}

/* Lasts as long as the document. NULL if memory ran out. */
static char *take_text_room(builder *self, size_t size, lod_error *error)
{
    if (size >= self->text_room_size) {
        self->text_room_size = MAX(size + 1, MIN(self->document->text.count, (size_t)TEXT_BLOCK));
        self->text_room = wire_allocate(&self->document->arena, self->text_room_size, 1, error);
        if (self->text_room == NULL) {
            return NULL;
        }
    }
    self->text_room_size -= size;
    return self->text_room + self->text_room_size;
}

static lod_status copy_bytes(builder *self, bool is_kept, const char **bytes, size_t size,
                             lod_error *error)
{
    char *copy = is_kept ? take_text_room(self, size, error)
                         : msgpack_zone_malloc_no_align(&self->scratch.zone, size);
    if (copy == NULL) {
        return lod_fail_memory(error);
    }
    *bytes = memcpy(copy, *bytes, size);
    return LOD_OK;
}

static anchor *find_anchor(builder *self, lod_text name)
{
    lod_search search = lod_table_search(&self->anchor_names, lod_hash(name.data, name.size, 0));
    for (uint32_t at; (at = lod_search_next(&search)) != LOD_NIL;) {
        if (lod_text_equal(self->anchors.at[at].name, name)) {
            return &self->anchors.at[at];
        }
    }
    return NULL;
}

static lod_status define_anchor(builder *self, anchor defined, lod_error *error)
{
    anchor *earlier = find_anchor(self, defined.name);
    if (earlier != NULL) {
        *earlier = defined;
        return LOD_OK;
    }
    if (!lod_table_reserve(&self->anchor_names, 1) || !lod_array_push(&self->anchors, defined)) {
        return lod_fail_memory(error);
    }
    lod_table_insert(&self->anchor_names, lod_hash(defined.name.data, defined.name.size, 0),
                     (uint32_t)self->anchors.count - 1);
    return LOD_OK;
}

static lod_status fail_depth(const builder *self, lod_error *error)
{
    return lod_fail(error, LOD_LIMIT, "lists and maps may nest at most %u deep", self->most_depth);
}

/* A bad root waits its turn, behind any error in the syntax or in the other sections. */
static lod_status read_root(document_file *document, const wire_value *value, lod_error *error)
{
    lod_error *bad = &document->bad_root;
    if (bad->status != LOD_OK) {
        return LOD_OK;
    }
    if (!lod_array_reserve(&document->roots, 1)) {
        return lod_fail_memory(error);
    }
    size_t at = document->roots.count++;
    if (wire_read_root(&document->arena, value, &document->roots.at[at], error) != LOD_OK) {
        lod_error_within(error, "roots[%zu]", at);
        *bad = *error;
    }
    return LOD_OK;
}

/* Gives a finished value to the list or map around it. */
static lod_status add(builder *self, wire_value value, unsigned height, lod_error *error)
{
    if (self->depth == 0) {
        if (value.type != MSGPACK_OBJECT_NIL) {
            self->document->value = value;
            self->has_value = true;
        }
        return LOD_OK;
    }
    level *around = &self->levels[self->depth - 1];
    around->height = height > around->height ? height : around->height;
    if (!around->has_roots) {
        return lod_array_push(&self->pending, value) ? LOD_OK : lod_fail_memory(error);
    }
    lod_status status = read_root(self->document, &value, error);
    wire_arena_clear(&self->scratch);
    return status;
}

static lod_status add_alias(builder *self, lod_text name, lod_error *error)
{
    const anchor *found = find_anchor(self, name);
    if (found == NULL) {
        return lod_fail(error, LOD_BAD_REQUEST, "no anchor &%s ends before this alias",
                        lod_quote(name).text);
    }
    if (self->depth + found->height > self->most_depth) {
        return fail_depth(self, error);
    }
    self->expanded_size += found->expanded_size;
    if (self->expanded_size > FREE_EXPANSION + EXPANSION_PER_BYTE * self->document->text.count) {
        return lod_fail(error, LOD_LIMIT, "aliases expand to over %d times the size of the file",
                        EXPANSION_PER_BYTE);
    }
    return add(self, found->value, found->height, error);
}

static lod_status add_scalar(builder *self, const document_event *event, lod_text name,
                             lod_error *error)
{
    wire_value value = event->scalar;
    const char **bytes = NULL;
    size_t size = 0;
    if (value.type == MSGPACK_OBJECT_STR || value.type == MSGPACK_OBJECT_BIN) {
        bytes = &value.via.str.ptr;
        size = value.via.str.size;
    } else if (value.type == MSGPACK_OBJECT_EXT) {
        bytes = &value.via.ext.ptr;
        size = value.via.ext.size;
    }
    bool is_kept = name.size > 0 || !is_at_key_of_root(self);
    if ((bytes != NULL && copy_bytes(self, is_kept, bytes, size, error) != LOD_OK) ||
        (name.size > 0 &&
         define_anchor(self, (anchor){name, value, 1 + size, 0}, error) != LOD_OK)) {
        return error->status;
    }
    self->expanded_size += 1 + size;

    level *around = self->depth > 0 ? &self->levels[self->depth - 1] : NULL;
    if (event->is_merge && around != NULL && around->is_map &&
        (self->pending.count - around->first) % 2 == 0) {
        if (around->merge != 0) {
            return lod_fail(error, LOD_BAD_REQUEST, "<< is given twice; give it a list of maps");
        }
        around->merge = self->pending.count + 1;
    }
    return add(self, value, 0, error);
}

static lod_status begin(builder *self, bool is_map, lod_text name, lod_error *error)
{
    if (self->depth == self->most_depth) {
        return fail_depth(self, error);
    }
    self->open_anchors += name.size > 0;
    size_t count = self->pending.count;
    bool has_roots = self->reads_roots && !is_map && self->open_anchors == 0 && self->depth == 1 &&
                     self->levels[0].is_map && count % 2 == 1 &&
                     lod_text_equal(wire_text(&self->pending.at[count - 1]), lod_text_of("roots"));
    self->levels[self->depth++] =
        (level){is_map, has_roots, count, 0, name, self->expanded_size++, 0};
    return LOD_OK;
}

static lod_status end_list(builder *self, const level *list, wire_value *value, lod_error *error)
{
    size_t count = self->pending.count - list->first;
    wire_value *values = msgpack_zone_malloc(&arena_of(self)->zone, count * sizeof *values);
    if (values == NULL) {
        return lod_fail_memory(error);
    }
    for (size_t i = 0; i < count; i++) {
        values[i] = self->pending.at[list->first + i];
    }
    *value = (wire_value){MSGPACK_OBJECT_ARRAY, {.array = {(uint32_t)count, values}}};
    return LOD_OK;
}

static lod_status end_map(builder *self, const level *map, wire_value *value, lod_error *error)
{
    size_t count = (self->pending.count - map->first) / 2;
    msgpack_object_kv *pairs = msgpack_zone_malloc(&arena_of(self)->zone, count * sizeof *pairs);
    if (pairs == NULL) {
        return lod_fail_memory(error);
    }
    *value = (wire_value){MSGPACK_OBJECT_MAP, {.map = {0, pairs}}};
    for (size_t at = map->first; at < self->pending.count; at += 2) {
        if (at + 1 != map->merge) {
            pairs[value->via.map.size++] =
                (msgpack_object_kv){self->pending.at[at], self->pending.at[at + 1]};
        }
    }
    if (map->merge == 0) {
        return LOD_OK;
    }
    return document_merge(arena_of(self), &value->via.map, &self->pending.at[map->merge], error);
}

static lod_status end(builder *self, lod_error *error)
{
    level ended = self->levels[self->depth - 1];
    wire_value value = {0};
    if ((ended.is_map ? end_map : end_list)(self, &ended, &value, error) != LOD_OK) {
        return error->status;
    }
    self->pending.count = ended.first;
    self->depth--;
    if (ended.anchor.size > 0) {
        self->open_anchors--;
        anchor defined = {ended.anchor, value, self->expanded_size - ended.expanded_size,
                          ended.height + 1};
        if (define_anchor(self, defined, error) != LOD_OK) {
            return error->status;
        }
    }
    return add(self, value, ended.height + 1, error);
}

static lod_status on_event(void *context, const document_event *event, lod_error *error)
{
    builder *self = context;
    bool is_nil = event->type == DOCUMENT_EVENT_SCALAR && event->scalar.type == MSGPACK_OBJECT_NIL;
    if (self->has_value && !is_nil) {
        return lod_fail(error, LOD_BAD_REQUEST, "a second document begins; a file holds one");
    }
    if (event->type == DOCUMENT_EVENT_END) {
        return end(self, error);
    }
    lod_text name = event->anchor;
    if (event->type == DOCUMENT_EVENT_ALIAS) {
        return add_alias(self, name, error);
    }
    if (name.size > 0 && copy_bytes(self, true, &name.data, name.size, error) != LOD_OK) {
        return error->status;
    }
    if (event->type == DOCUMENT_EVENT_SCALAR) {
        return add_scalar(self, event, name, error);
    }
    return begin(self, event->type == DOCUMENT_EVENT_MAP, name, error);
}

lod_status document_build_tree(document_file *document, document_syntax *parse,
                               document_content content, lod_error *error)
{
    builder self = {
        .document = document,
        .reads_roots = content == DOCUMENT_SCENE,
        .most_depth = content == DOCUMENT_DEEP ? DOCUMENT_MAX_DEPTH : WIRE_MAX_DEPTH,
    };
    if (!wire_arena_init(&self.scratch, WIRE_ARENA_SMALL)) {
        return lod_fail_memory(error);
    }
    lod_status status = parse(wire_buffer_bytes(&document->text),
                              (document_listener){on_event, &self}, &document->failure, error);
    wire_arena_close(&self.scratch);
    lod_array_free(&self.pending);
    lod_array_free(&self.anchors);
    lod_table_free(&self.anchor_names);
    return status;
}

#include "backup/read.h"

#include "backup/format.h"
#include "base/map.h"
#include "wire/frame.h"
#include "wire/scene.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

#include <xxhash.h>

enum {
    KINDS = WIRE_BACKUP_META + 1,
};

_Static_assert(WIRE_HEURISTICS == 0 && WIRE_ASSETS == 1 && WIRE_OVERRIDES == 2 && WIRE_ROOTS == 3 &&
                   (int)WIRE_SECTIONS == WIRE_BACKUP_META,
               "files hold these numbers");

lod_status backup_read_page(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_REQUIRED("scene", wire_read_name, backup_page, scene),
        WIRE_REQUIRED("page", wire_read_uint64, backup_page, number),
        WIRE_REQUIRED("last", wire_read_bool, backup_page, is_last),
        WIRE_REQUIRED("revision", wire_read_uint64, backup_page, revision),
        WIRE_OPTIONAL("entries", wire_read_value, backup_page, entries),
        WIRE_OPTIONAL("changes", wire_read_value, backup_page, changes),
    };
    *(backup_page *)out = (backup_page){0};
    return wire_read_fields(arena, value, fields, LOD_COUNT_OF(fields), out, NULL, error);
}

static uint32_t number_at(const char *bytes)
{
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return le32toh(number);
}

/* Takes the first page off `rest`. The last one's lists end. */
static lod_status take_page(wire_arena *arena, lod_text *rest, backup_page *page, lod_error *error)
{
    if (rest->size < BACKUP_NUMBER_SIZE ||
        number_at(rest->data) > rest->size - BACKUP_NUMBER_SIZE) {
        return lod_fail(error, LOD_BAD_REQUEST, "a page runs past the end");
    }
    lod_text bytes = {rest->data + BACKUP_NUMBER_SIZE, number_at(rest->data)};
    *rest = (lod_text){bytes.data + bytes.size, rest->size - BACKUP_NUMBER_SIZE - bytes.size};
    wire_value value;
    wire_arena_clear(arena);
    if (wire_scan_value(bytes, error) != LOD_OK ||
        wire_unpack(arena, bytes, &value, error) != LOD_OK) {
        return error->status;
    }
    return backup_read_page(arena, &value, page, error);
}

static lod_status visit_list(const wire_value *list, backup_visitor *visit, void *context,
                             lod_error *error)
{
    if (list == NULL) {
        return LOD_OK;
    }
    if (list->type != MSGPACK_OBJECT_ARRAY || list->via.array.size % 3 != 0) {
        return wire_fail_type(list, "a list of kinds, keys and values", error);
    }
    for (size_t at = 0; at < list->via.array.size; at += 3) {
        const wire_value *parts = &list->via.array.ptr[at];
        if (parts[0].type != MSGPACK_OBJECT_POSITIVE_INTEGER || parts[0].via.u64 >= KINDS ||
            parts[1].type != MSGPACK_OBJECT_STR || parts[2].type != MSGPACK_OBJECT_BIN) {
            return lod_fail(error, LOD_BAD_REQUEST, "an entry is not a kind, a key and a value");
        }
        backup_entry entry = {(unsigned)parts[0].via.u64,
                              wire_text(&parts[1]),
                              {parts[2].via.bin.ptr, parts[2].via.bin.size}};
        if (visit(context, &entry, error) != LOD_OK) {
            return error->status;
        }
    }
    return LOD_OK;
}

/* --- Checking --- */

typedef struct checker {
    wire_arena arena;
    lod_map names;     /* of the whole scenes so far */
    backup_scene open; /* whose pages these are */
    uint64_t next_page;
    unsigned kind; /* of the last entry */
} checker;

static lod_status check_change(void *context, const backup_entry *entry, lod_error *error)
{
    (void)context;
    return entry->value.size == 0 ? LOD_OK : wire_scan_value(entry->value, error);
}

static lod_status check_entry(void *context, const backup_entry *entry, lod_error *error)
{
    checker *self = context;
    if (entry->kind < self->kind) {
        return lod_fail(error, LOD_BAD_REQUEST, "entries are out of order");
    }
    self->kind = entry->kind;
    return wire_scan_value(entry->value, error);
}

static lod_status check_page(checker *self, lod_text *rest, backup_scenes *scenes, lod_error *error)
{
    const char *start = rest->data;
    backup_page page = {0};
    if (take_page(&self->arena, rest, &page, error) != LOD_OK) {
        return error->status;
    }
    /* Pages that never came to their last are of a scene that was replaced or dropped meanwhile. */
    if (page.number == 0) {
        self->open = (backup_scene){page.scene, .pages.data = start};
        self->kind = 0;
    } else if (page.number != self->next_page || !lod_text_equal(page.scene, self->open.name)) {
        return lod_fail(error, LOD_BAD_REQUEST, "a page is out of order");
    }
    self->next_page = page.is_last ? 0 : page.number + 1;
    if (visit_list(page.entries, check_entry, self, error) != LOD_OK ||
        visit_list(page.changes, check_change, self, error) != LOD_OK) {
        return error->status;
    }
    if (!page.is_last) {
        return LOD_OK;
    }
    if (lod_map_get(&self->names, page.scene) != NULL) {
        return lod_fail(error, LOD_BAD_REQUEST, "it has \"%s\" twice", lod_quote(page.scene).text);
    }
    self->open.revision = page.revision;
    self->open.pages.size = (size_t)(rest->data - self->open.pages.data);
    return lod_map_put(&self->names, page.scene, self) && lod_array_push(scenes, self->open)
               ? LOD_OK
               : lod_fail_memory(error);
}

static lod_status check_envelope(lod_text file, lod_error *error)
{
    if (file.size < BACKUP_HEADER_SIZE || memcmp(file.data, BACKUP_MAGIC, BACKUP_MAGIC_SIZE) != 0) {
        return lod_fail(error, LOD_BAD_REQUEST, "not a backup of lodd");
    }
    uint32_t format = number_at(file.data + BACKUP_MAGIC_SIZE);
    if (format != BACKUP_FORMAT) {
        return lod_fail(error, LOD_BAD_REQUEST,
                        "a backup of format %" PRIu32 ", where this release reads format %d",
                        format, BACKUP_FORMAT);
    }
    size_t size = file.size - BACKUP_CHECKSUM_SIZE;
    if (size < BACKUP_HEADER_SIZE ||
        memcmp(file.data + size, &(uint64_t){htole64(XXH3_64bits(file.data, size))},
               BACKUP_CHECKSUM_SIZE) != 0) {
        return lod_fail(error, LOD_BAD_REQUEST,
                        "cut short or damaged: its checksum does not match");
    }
    return LOD_OK;
}

lod_status backup_read(lod_text file, backup_scenes *scenes, lod_error *error)
{
    checker self = {0};
    if (check_envelope(file, error) != LOD_OK) {
        return error->status;
    }
    if (!wire_arena_init(&self.arena, WIRE_ARENA_SMALL)) {
        return lod_fail_memory(error);
    }
    lod_text rest = {file.data + BACKUP_HEADER_SIZE,
                     file.size - BACKUP_HEADER_SIZE - BACKUP_CHECKSUM_SIZE};
    lod_status status = LOD_OK;
    while (status == LOD_OK && rest.size > 0) {
        ptrdiff_t offset = rest.data - file.data;
        status = check_page(&self, &rest, scenes, error);
        if (status != LOD_OK && status != LOD_UNAVAILABLE) {
            lod_message cause = lod_error_message(error);
            status =
                lod_fail(error, LOD_BAD_REQUEST, "damaged at byte %td: %s", offset, cause.text);
        }
    }
    wire_arena_close(&self.arena);
    lod_map_free(&self.names);
    return status;
}

/* --- Visiting --- */

typedef struct merger {
    backup_visitor *visit;
    void *context;
    lod_map changes[KINDS]; /* by key, the last of each, as a backup_entry in `kept` */
    wire_arena kept;
    unsigned kind; /* the changes of those before it have been visited */
} merger;

static lod_status keep_change(void *context, const backup_entry *entry, lod_error *error)
{
    merger *self = context;
    backup_entry *kept = lod_map_get(&self->changes[entry->kind], entry->key);
    if (kept == NULL && (kept = wire_allocate(&self->kept, 1, sizeof *kept, error)) == NULL) {
        return error->status;
    }
    *kept = *entry;
    return lod_map_put(&self->changes[entry->kind], entry->key, kept) ? LOD_OK
                                                                      : lod_fail_memory(error);
}

static lod_status visit_changes_before(merger *self, unsigned kind, lod_error *error)
{
    for (; self->kind < kind; self->kind++) {
        const lod_map *changes = &self->changes[self->kind];
        for (size_t at = 0; at < changes->pairs.count; at++) {
            const backup_entry *entry = changes->pairs.at[at].value;
            if (entry->value.size > 0 && self->visit(self->context, entry, error) != LOD_OK) {
                return error->status;
            }
        }
    }
    return LOD_OK;
}

static lod_status visit_unchanged(void *context, const backup_entry *entry, lod_error *error)
{
    merger *self = context;
    if (visit_changes_before(self, entry->kind, error) != LOD_OK) {
        return error->status;
    }
    return lod_map_get(&self->changes[entry->kind], entry->key) != NULL
               ? LOD_OK
               : self->visit(self->context, entry, error);
}

static lod_status visit_pages(merger *self, lod_text pages, bool of_changes, lod_error *error)
{
    wire_arena arena;
    if (!wire_arena_init(&arena, WIRE_ARENA_SMALL)) {
        return lod_fail_memory(error);
    }
    lod_status status = LOD_OK;
    backup_page page = {0};
    while (status == LOD_OK && pages.size > 0 &&
           (status = take_page(&arena, &pages, &page, error)) == LOD_OK) {
        status = of_changes ? visit_list(page.changes, keep_change, self, error)
                            : visit_list(page.entries, visit_unchanged, self, error);
    }
    wire_arena_close(&arena);
    return status;
}

lod_status backup_visit(const backup_scene *scene, backup_visitor *visit, void *context,
                        lod_error *error)
{
    merger self = {visit, context};
    if (!wire_arena_init(&self.kept, WIRE_ARENA_SMALL)) {
        return lod_fail_memory(error);
    }
    self.kept.allowance = SIZE_MAX / 2;
    lod_status status = visit_pages(&self, scene->pages, true, error);
    status = status == LOD_OK ? visit_pages(&self, scene->pages, false, error) : status;
    status = status == LOD_OK ? visit_changes_before(&self, KINDS, error) : status;
    for (size_t kind = 0; kind < KINDS; kind++) {
        lod_map_free(&self.changes[kind]);
    }
    wire_arena_close(&self.kept);
    return status;
}

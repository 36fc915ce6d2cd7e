/* Implicit tiling: a quadtree or an octree, whose subtree files say which of its tiles exist. */
#include "import/subtree.h"
#include "import/tile.h"
#include "import/uri.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_LEVELS = 53,     /* so that a position is exact in a double */
    MAX_INDEX_BITS = 60, /* of a tile's index in its subtree */
};

typedef struct tree {
    unsigned axes; /* that each level halves */
    uint32_t subtree_levels, levels, last_level;
    lod_text subtree_template;
    const import_bounds *bounds;
    const lod_text *templates;
    size_t template_count;

    /* For the tile in hand. */
    wire_buffer text;
    lod_text *references;
} tree;

typedef struct cell {
    unsigned level;
    uint64_t position[3];
    unsigned inner_level; /* this and the next are within its subtree */
    uint64_t morton;
} cell;

static lod_status read_scheme(wire_arena *arena, const wire_value *value, void *axes,
                              lod_error *error)
{
    static const char *const names[] = {[2] = "QUADTREE", [3] = "OCTREE"};
    (void)arena;
    size_t index = 0;
    lod_status status = wire_read_choice(value, names, LOD_COUNT_OF(names), &index, error);
    *(unsigned *)axes = (unsigned)index;
    return status;
}

static lod_status read_template(wire_arena *arena, const wire_value *value, void *out,
                                lod_error *error)
{
    static const wire_field fields[] = {WIRE_FIELD("uri", wire_read_text, 0, WIRE_IS_REQUIRED)};
    return wire_read_fields(arena, value, fields, LOD_COUNT_OF(fields), out, NULL, error);
}

static lod_status check_levels(uint32_t levels, unsigned most, const char *key, lod_error *error)
{
    if (levels >= 1 && levels <= most) {
        return LOD_OK;
    }
    lod_fail(error, levels == 0 ? LOD_BAD_REQUEST : LOD_LIMIT, "must be from 1 to %u", most);
    return lod_error_within(error, "%s", key);
}

static lod_status read_tiling(import_part *part, const wire_value *value, tree *self,
                              lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_REQUIRED("subdivisionScheme", read_scheme, tree, axes),
        WIRE_REQUIRED("subtreeLevels", wire_read_uint32, tree, subtree_levels),
        WIRE_OPTIONAL("availableLevels", wire_read_uint32, tree, levels),
        WIRE_OPTIONAL("maximumLevel", wire_read_uint32, tree, last_level), /* before 1.1 */
        WIRE_REQUIRED("subtrees", read_template, tree, subtree_template),
    };
    self->last_level = UINT32_MAX;
    if (IMPORT_READ_FIELDS(part, value, fields, self, error) != LOD_OK) {
        return error->status;
    }
    self->levels = self->levels > 0 ? self->levels : self->last_level + 1;
    if (check_levels(self->levels, MAX_LEVELS, "availableLevels", error) != LOD_OK ||
        check_levels(self->subtree_levels, MAX_INDEX_BITS / self->axes, "subtreeLevels", error) !=
            LOD_OK) {
        return error->status;
    }
    return self->bounds->shape == IMPORT_SPHERE
               ? lod_fail(error, LOD_BAD_REQUEST, "it needs a box or a region, not a sphere")
               : LOD_OK;
}

/* Appends a template, with the cell's numbers in place of their names. */
static void expand(wire_buffer *out, lod_text template, const cell *at)
{
    static const char *const names[] = {"{x}", "{y}", "{z}", "{level}"};
    size_t copied = 0;
    for (size_t i = 0; i < template.size; i++) {
        for (size_t name = 0; template.data[i] == '{' && name < LOD_COUNT_OF(names); name++) {
            size_t size = strlen(names[name]);
            if (size <= template.size - i && memcmp(template.data + i, names[name], size) == 0) {
                char digits[24];
                (void)snprintf(digits, sizeof digits, "%" PRIu64,
                               name < 3 ? at->position[name] : at->level);
                wire_pack_raw(out, (lod_text){template.data + copied, i - copied});
                wire_pack_raw(out, lod_text_of(digits));
                copied = i + size;
            }
        }
    }
    if (copied < template.size) {
        wire_pack_raw(out, (lod_text){template.data + copied, template.size - copied});
    }
}

/* How many tiles that many full levels have. */
static uint64_t tiles_in(const tree *self, unsigned levels)
{
    return (((uint64_t)1 << self->axes * levels) - 1) / (self->axes == 2 ? 3 : 7);
}

static lod_status name_contents(tree *self, const import_subtree *subtree, const cell *at,
                                lod_error *error)
{
    uint64_t index = tiles_in(self, at->inner_level) + at->morton;
    wire_buffer_rewind(&self->text, 0);
    for (size_t i = 0; i < self->template_count; i++) {
        size_t start = self->text.count;
        if (import_is_available(subtree->contents[i], index)) {
            expand(&self->text, self->templates[i], at);
        }
        self->references[i].size = self->text.count - start;
    }
    if (self->text.failed) {
        return lod_fail_memory(error);
    }
    /* Only now has the text stopped moving. */
    for (size_t i = 0, start = 0; i < self->template_count; start += self->references[i++].size) {
        self->references[i].data = self->text.count > 0 ? self->text.at + start : NULL;
    }
    return LOD_OK;
}

static lod_status read_subtree(tree *self, const import_scope *scope, cell at, import_tile **tile,
                               lod_error *error);

static lod_status read_cell(tree *self, const import_scope *scope, const import_subtree *subtree,
                            const cell *at, import_tile **tile, lod_error *error)
{
    import_bounds bounds = import_cell_of(self->bounds, self->axes, at->level, at->position);
    import_scope below;
    if ((*tile = import_begin_tile(scope, &bounds, error)) == NULL ||
        name_contents(self, subtree, at, error) != LOD_OK ||
        import_fill_tile(scope, self->references, self->template_count, *tile, &below, error) !=
            LOD_OK) {
        return error->status;
    }
    if ((*tile)->is_cut || at->level + 1 == self->levels) {
        return LOD_OK;
    }
    below.error /= 2;
    import_tile **child = import_list_end(&(*tile)->first_child);
    for (unsigned corner = 0; corner < 1U << self->axes; corner++) {
        cell next = {at->level + 1, {0}, at->inner_level + 1, at->morton << self->axes | corner};
        for (unsigned axis = 0; axis < self->axes; axis++) {
            next.position[axis] = 2 * at->position[axis] + (corner >> axis & 1);
        }
        bool is_inside = next.inner_level < self->subtree_levels;
        if (is_inside ? !import_is_available(subtree->tiles,
                                             tiles_in(self, next.inner_level) + next.morton)
                      : !import_is_available(subtree->children, next.morton)) {
            continue;
        }
        if ((is_inside ? read_cell(self, &below, subtree, &next, child, error)
                       : read_subtree(self, &below, next, child, error)) != LOD_OK) {
            return error->status;
        }
        child = import_list_end(child);
    }
    return LOD_OK;
}

static lod_status read_subtree(tree *self, const import_scope *scope, cell at, import_tile **tile,
                               lod_error *error)
{
    lod_text uri;
    wire_buffer_rewind(&self->text, 0);
    expand(&self->text, self->subtree_template, &at);
    if (self->text.failed ||
        import_uri_resolve(scope->tiles, scope->part->uri, wire_buffer_bytes(&self->text), &uri,
                           error) != LOD_OK) {
        return lod_fail_memory(error);
    }
    import_part part;
    import_subtree subtree;
    lod_status status = import_part_open(scope->source, uri, &part, error);
    if (status == LOD_OK) {
        status = import_read_subtree(
            scope->source, &part, tiles_in(self, self->subtree_levels), self->template_count,
            (uint64_t)1 << self->axes * self->subtree_levels, &subtree, error);
    }
    if (status != LOD_OK) {
        return import_part_close(scope->source, &part, status, error);
    }
    at.inner_level = 0;
    at.morton = 0;
    status = read_cell(self, scope, &subtree, &at, tile, error);
    if (status == LOD_OK && *tile != NULL) {
        (*tile)->is_subtree = true;
    }
    /* An error from here on is the tileset's. */
    import_part_close(scope->source, &part, LOD_OK, error);
    return status;
}

lod_status import_implicit(const import_scope *scope, const wire_value *tiling,
                           const import_bounds *bounds, const lod_text *templates, size_t count,
                           import_tile **top, lod_error *error)
{
    tree self = {.bounds = bounds, .templates = templates, .template_count = count};
    self.references = wire_allocate(scope->tiles, count, sizeof *self.references, error);
    if (self.references == NULL || read_tiling(scope->part, tiling, &self, error) != LOD_OK) {
        return error->status;
    }
    lod_status status = read_subtree(&self, scope, (cell){0}, top, error);
    wire_buffer_free(&self.text);
    return status;
}

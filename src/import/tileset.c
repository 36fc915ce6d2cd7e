/* tileset.json: explicit tiles, and the external tilesets that they name. */
#include "import/tile.h"

#include "heuristic/vector.h"
#include "import/uri.h"

#include <strings.h>

#define IMPLICIT_EXTENSION "3DTILES_implicit_tiling"
#define CONTENTS_EXTENSION "3DTILES_multiple_contents"

enum {
    TILES_CHUNK = 1 << 20,
};

typedef struct tile_fields {
    import_bounds bounds;
    const wire_value *request, *transform, *content, *implicit, *extensions;
    import_list contents, children;
    double error;
    bool adds;
} tile_fields;

typedef struct tileset_fields {
    const wire_value *root;
    double error;
} tileset_fields;

static lod_status read_error(wire_arena *arena, const wire_value *value, void *out,
                             lod_error *error)
{
    if (wire_read_double(arena, value, out, error) != LOD_OK) {
        return error->status;
    }
    return *(double *)out < 0 ? lod_fail(error, LOD_BAD_REQUEST, "must not be negative") : LOD_OK;
}

static bool is_word(lod_text text, const char *word)
{
    return text.size == lod_text_of(word).size && strncasecmp(text.data, word, text.size) == 0;
}

static lod_status read_refine(wire_arena *arena, const wire_value *value, void *adds,
                              lod_error *error)
{
    (void)arena;
    *(bool *)adds = is_word(wire_text(value), "ADD");
    return *(bool *)adds || is_word(wire_text(value), "REPLACE")
               ? LOD_OK
               : lod_fail(error, LOD_BAD_REQUEST, "expected \"REPLACE\" or \"ADD\"");
}

static lod_status check_asset(wire_arena *arena, const wire_value *value, void *out,
                              lod_error *error)
{
    (void)arena;
    (void)out;
    lod_text version = wire_text(wire_find(value, "version"));
    if (is_word(version, "1.0") || is_word(version, "1.1") || is_word(version, "0.0")) {
        return LOD_OK;
    }
    lod_fail(error, LOD_BAD_REQUEST, "expected \"1.0\" or \"1.1\"");
    return lod_error_within(error, "version");
}

/* It is empty for `{}`, which is a tile with nothing to draw. */
static lod_status read_reference(const wire_value *content, lod_text *reference, lod_error *error)
{
    if (content->type != MSGPACK_OBJECT_MAP) {
        return wire_fail_type(content, "a map", error);
    }
    const char *key = wire_find(content, "url") != NULL ? "url" : "uri";
    const wire_value *uri = wire_find(content, key);
    *reference = (lod_text){0};
    return uri == NULL || wire_read_text(NULL, uri, reference, error) == LOD_OK
               ? LOD_OK
               : lod_error_within(error, "%s", key);
}

/* A tile's contents are under one of three keys. */
static lod_status read_references(import_part *part, const tile_fields *tile, lod_text **references,
                                  size_t *count, lod_error *error)
{
    import_list list = tile->contents;
    const wire_value *extension = wire_find(tile->extensions, CONTENTS_EXTENSION);
    const wire_value *listed = wire_find(extension, "contents");
    listed = listed != NULL ? listed : wire_find(extension, "content");
    if (listed != NULL && import_read_list(NULL, listed, &list, error) != LOD_OK) {
        return lod_error_within(error, "extensions." CONTENTS_EXTENSION);
    }
    bool is_single = list.count == 0 && tile->content != NULL;
    list = is_single ? (import_list){tile->content, 1} : list;
    *count = list.count;
    *references = wire_allocate(&part->json.arena, list.count, sizeof **references, error);
    if (*references == NULL) {
        return error->status;
    }
    for (size_t at = 0; at < list.count; at++) {
        if (read_reference(&list.at[at], &(*references)[at], error) != LOD_OK) {
            return is_single ? lod_error_within(error, "content")
                             : lod_error_within(error, "contents[%zu]", at);
        }
    }
    return LOD_OK;
}

import_tile *import_begin_tile(const import_scope *scope, const import_bounds *bounds,
                               lod_error *error)
{
    import_tile *tile = NULL;
    if (import_source_count(scope->source, scope->nesting, "tiles", error) != LOD_OK ||
        (tile = import_new(scope->tiles, sizeof *tile, error)) == NULL) {
        return NULL;
    }
    if (import_place(bounds, &scope->transform, &tile->volume, error) != LOD_OK) {
        lod_error_within(error, "boundingVolume");
        return NULL;
    }
    const import_area *area = scope->source->options->area;
    if (area != NULL && scope->nesting == 0 && !import_reaches_ground(&tile->volume)) {
        lod_fail(error, LOD_BAD_REQUEST, "it is not placed on the Earth, so an area cannot apply");
        lod_error_within(error, "boundingVolume");
        return NULL;
    }
    tile->error = lod_min(scope->error * import_scale_of(&scope->transform), LOD_MAX_COORDINATE);
    tile->adds = scope->adds;
    tile->data = scope->data;
    tile->is_cut = area != NULL && !import_touches(bounds, &tile->volume, area);
    return tile;
}

import_tile **import_list_end(import_tile **link)
{
    while (*link != NULL) {
        link = &(*link)->next;
    }
    return link;
}

void import_put_content_transform(wire_buffer *out, const lod_transform *transform)
{
    double matrix[16];
    lod_transform_to_matrix(transform, matrix);
    wire_pack_string(out, "content_transform");
    wire_pack_doubles(out, matrix, LOD_COUNT_OF(matrix));
}

/* A root's transform is its volume's, so that of its content goes in `data`. The top tile's goes in
 * `meta`, once, since most tilesets have no other. */
static lod_status place_content(import_scope *scope, lod_error *error)
{
    import_source *source = scope->source;
    if (scope->nesting == 0) {
        lod_transform *kept = import_new(source->arena, sizeof *kept, error);
        if (kept == NULL) {
            return error->status;
        }
        *kept = scope->transform;
        source->content_transform = kept;
        return LOD_OK;
    }
    wire_buffer out = {0};
    wire_pack_map(&out, 1);
    import_put_content_transform(&out, &scope->transform);
    lod_status status = import_keep(source->arena, &out, &scope->data, error);
    wire_buffer_free(&out);
    return status;
}

static lod_status read_tile(import_scope scope, const wire_value *value, import_tile **tile,
                            lod_error *error);

static lod_status read_tileset(import_scope scope, import_tile **top, double *tileset_error,
                               lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_FIELD("asset", check_asset, 0, WIRE_IS_REQUIRED),
        WIRE_OPTIONAL("geometricError", read_error, tileset_fields, error),
        WIRE_REQUIRED("root", wire_read_value, tileset_fields, root),
    };
    tileset_fields read = {.error = NAN};
    if (IMPORT_READ_FIELDS(scope.part, &scope.part->json.value, fields, &read, error) != LOD_OK) {
        return error->status;
    }
    *tileset_error = read.error;
    scope.error = isnan(scope.error) ? read.error : scope.error;
    scope.chain = &(import_chain){scope.part->uri, scope.chain};
    return read_tile(scope, read.root, top, error) == LOD_OK ? LOD_OK
                                                             : lod_error_within(error, "root");
}

static lod_status read_external(import_scope scope, lod_text uri, import_tile **top,
                                lod_error *error)
{
    for (const import_chain *link = scope.chain; link != NULL; link = link->outer) {
        if (lod_text_equal(link->uri, uri)) {
            return lod_fail(error, LOD_BAD_REQUEST,
                            "a loop of external tilesets: \"%s\" leads back to itself",
                            lod_quote(uri).text);
        }
    }
    import_part part;
    double unused = 0;
    scope.part = &part;
    lod_status status = import_part_open(scope.source, uri, &part, error);
    status = status == LOD_OK ? read_tileset(scope, top, &unused, error) : status;
    return import_part_close(scope.source, &part, status, error);
}

static bool names_tileset(lod_text uri)
{
    return import_uri_has_suffix(uri, ".json") || import_uri_has_suffix(uri, ".json.gz");
}

lod_status import_fill_tile(const import_scope *scope, const lod_text *references, size_t count,
                            import_tile *tile, import_scope *below, lod_error *error)
{
    /* Contents fill it from the front, and tilesets from the back. */
    wire_arena *arena = scope->source->arena;
    lod_text *uris = wire_allocate(arena, count, sizeof *uris, error);
    size_t first_tileset = count;
    if (uris == NULL) {
        return error->status;
    }
    tile->contents.list = uris;
    for (size_t at = 0; at < count; at++) {
        if (references[at].size == 0) {
            continue;
        }
        size_t slot = names_tileset(references[at]) ? --first_tileset : tile->contents.count++;
        if (import_uri_resolve(arena, scope->part->uri, references[at], &uris[slot], error) !=
            LOD_OK) {
            return error->status;
        }
    }
    bool has_content = tile->contents.count > 0;
    tile->links = first_tileset < count;
    *below = *scope;
    below->replaces |= has_content && !tile->adds;
    below->depth += !tile->links;
    below->nesting++;

    /* To stop at an empty tile would leave a hole in what it replaces. */
    size_t depth = scope->source->options->depth;
    tile->is_cut |= depth > 0 && below->depth >= depth && (has_content || !scope->replaces);

    import_tile **child = &tile->first_child;
    for (size_t at = count; !tile->is_cut && at-- > first_tileset; child = import_list_end(child)) {
        if (read_external(*below, uris[at], child, error) != LOD_OK) {
            return error->status;
        }
    }
    return LOD_OK;
}

static lod_status read_request(const import_scope *scope, const wire_value *value,
                               import_tile *tile, lod_error *error)
{
    import_bounds bounds;
    import_volume *volume = import_new(scope->tiles, sizeof *volume, error);
    if (volume == NULL || import_read_bounds(NULL, value, &bounds, error) != LOD_OK ||
        import_place(&bounds, &scope->transform, volume, error) != LOD_OK) {
        return lod_error_within(error, "viewerRequestVolume");
    }
    tile->request = volume;
    return LOD_OK;
}

static lod_status read_explicit(const import_scope *scope, const tile_fields *read,
                                const lod_text *references, size_t count, import_tile **tile,
                                lod_error *error)
{
    import_scope below;
    if ((*tile = import_begin_tile(scope, &read->bounds, error)) == NULL) {
        return error->status;
    }
    if (import_fill_tile(scope, references, count, *tile, &below, error) != LOD_OK) {
        return lod_error_within(error, read->content != NULL ? "content" : "contents");
    }
    import_tile **child = import_list_end(&(*tile)->first_child);
    for (size_t at = 0; !(*tile)->is_cut && at < read->children.count; at++) {
        if (read_tile(below, &read->children.at[at], child, error) != LOD_OK) {
            return lod_error_within(error, "children[%zu]", at);
        }
        child = import_list_end(child);
    }
    return LOD_OK;
}

static lod_status read_tile(import_scope scope, const wire_value *value, import_tile **tile,
                            lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_REQUIRED("boundingVolume", import_read_bounds, tile_fields, bounds),
        WIRE_OPTIONAL("geometricError", read_error, tile_fields, error),
        WIRE_OPTIONAL("content", wire_read_value, tile_fields, content),
        WIRE_OPTIONAL("children", import_read_list, tile_fields, children),
        WIRE_OPTIONAL("refine", read_refine, tile_fields, adds),
        WIRE_OPTIONAL("transform", wire_read_value, tile_fields, transform),
        WIRE_OPTIONAL("contents", import_read_list, tile_fields, contents),
        WIRE_OPTIONAL("viewerRequestVolume", wire_read_value, tile_fields, request),
        WIRE_OPTIONAL("implicitTiling", wire_read_value, tile_fields, implicit),
        WIRE_OPTIONAL("extensions", wire_read_value, tile_fields, extensions),
    };
    tile_fields read = {.error = scope.error, .adds = scope.adds};
    lod_text *references = NULL;
    size_t count = 0;
    if (IMPORT_READ_FIELDS(scope.part, value, fields, &read, error) != LOD_OK ||
        read_references(scope.part, &read, &references, &count, error) != LOD_OK) {
        return error->status;
    }
    if (isnan(read.error)) {
        return wire_fail_missing("geometricError", error);
    }
    scope.error = read.error;
    scope.adds = read.adds;
    if (read.transform != NULL) {
        lod_transform own;
        if (import_read_transform(NULL, read.transform, &own, error) != LOD_OK) {
            return lod_error_within(error, "transform");
        }
        scope.transform = import_compose(&scope.transform, &own);
        if (place_content(&scope, error) != LOD_OK) {
            return error->status;
        }
    }
    const wire_value *tiling =
        read.implicit != NULL ? read.implicit : wire_find(read.extensions, IMPLICIT_EXTENSION);
    if (tiling == NULL) {
        if (read_explicit(&scope, &read, references, count, tile, error) != LOD_OK) {
            return error->status;
        }
    } else if (read.children.count > 0) {
        lod_fail(error, LOD_BAD_REQUEST, "a tile with implicit tiling cannot list any");
        return lod_error_within(error, "children");
    } else if (import_implicit(&scope, tiling, &read.bounds, references, count, tile, error) !=
               LOD_OK) {
        return lod_error_within(error, read.implicit != NULL ? "implicitTiling"
                                                             : "extensions." IMPLICIT_EXTENSION);
    }
    return read.request != NULL && *tile != NULL ? read_request(&scope, read.request, *tile, error)
                                                 : LOD_OK;
}

/* The tileset's error follows the top tile's transform, which has been checked by now. */
static double scale_error(const import_part *part, double tileset_error)
{
    const wire_value *value = wire_find(wire_find(&part->json.value, "root"), "transform");
    lod_transform transform = lod_transform_at((lod_vec3){0});
    lod_error ignored;
    if (value != NULL) {
        (void)import_read_transform(NULL, value, &transform, &ignored);
    }
    return isnan(tileset_error)
               ? INFINITY
               : lod_min(tileset_error * import_scale_of(&transform), LOD_MAX_COORDINATE);
}

lod_status import_tileset(import_source *source, import_part *part, lod_edit *edit,
                          lod_error *error)
{
    wire_arena tiles;
    if (!wire_arena_init(&tiles, TILES_CHUNK)) {
        return lod_fail_memory(error);
    }
    tiles.allowance = SIZE_MAX;
    import_scope scope = {source, &tiles, part, NULL, lod_transform_at((lod_vec3){0}), NAN};
    import_tile *top = NULL;
    double tileset_error = NAN;
    lod_status status = read_tileset(scope, &top, &tileset_error, error);
    if (status == LOD_OK) {
        status =
            import_tile_roots(source->arena, top, scale_error(part, tileset_error), edit, error);
    }
    wire_arena_close(&tiles);
    return status;
}

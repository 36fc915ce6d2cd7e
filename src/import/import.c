#include "import/import.h"

#include "import/gltf.h"
#include "import/tile.h"
#include "import/uri.h"

#include <stdio.h>

enum {
    ARENA_CHUNK = 1 << 20,
    FOREIGN_KEYS = 2,
};

static bool is_scene_document(const char *name, lod_text bytes)
{
    static const char *const keys[] = {"asset",  "geometricError", "roots",    "meta",
                                       "assets", "heuristics",     "overrides"};
    return !import_is_glb(bytes) && !import_uri_has_suffix(lod_text_of(name), ".gltf") &&
           document_first_key(bytes, keys, LOD_COUNT_OF(keys)) >= FOREIGN_KEYS;
}

static lod_status make_meta(const import_source *source, bool is_tileset, lod_edit *edit,
                            lod_error *error)
{
    const char *given = source->options->base_uri;
    lod_text *meta = import_new(source->arena, sizeof *meta, error);
    wire_buffer out = {0};
    lod_vec3 up = {0};
    bool is_on_earth = is_tileset && edit->root_count > 0 &&
                       import_up_at(edit->roots[0].transform.translation, &up);
    wire_pack_map(&out, (size_t)3 + is_on_earth + (source->content_transform != NULL));
    wire_put_text(&out, "base_uri", given != NULL ? lod_text_of(given) : source->base_uri);
    wire_put_uint(&out, "meters_per_unit", 1);
    wire_put_string(&out, "up_axis", is_tileset ? "Z" : "Y");
    if (is_on_earth) {
        wire_pack_string(&out, "up");
        wire_pack_doubles(&out, (const double[]){up.x, up.y, up.z}, 3);
    }
    if (source->content_transform != NULL) {
        import_put_content_transform(&out, source->content_transform);
    }
    lod_status status =
        meta == NULL ? error->status : import_keep(source->arena, &out, meta, error);
    wire_buffer_free(&out);
    edit->meta = meta;
    return status;
}

static lod_status convert(import_source *source, wire_buffer *bytes, lod_edit *edit,
                          lod_error *error)
{
    import_part part;
    lod_status status = import_part_take(source, bytes, &part, error);
    const wire_value *top = &part.json.value;
    bool is_tileset = wire_find(top, "root") != NULL || wire_find(top, "geometricError") != NULL;
    if (status == LOD_OK) {
        status = (is_tileset ? import_tileset : import_gltf)(source, &part, edit, error);
    }
    status = status == LOD_OK ? make_meta(source, is_tileset, edit, error) : status;
    return import_part_close(source, &part, status, error);
}

static lod_status load_foreign(import_file *file, const char *location,
                               const import_options *options, wire_buffer *bytes, lod_edit *edit,
                               lod_error *error)
{
    file->has_arena = wire_arena_init(&file->arena, ARENA_CHUNK);
    if (!file->has_arena) {
        return lod_fail_memory(error);
    }
    file->arena.allowance = SIZE_MAX;
    *edit = (lod_edit){0};
    import_source source;
    lod_status status =
        import_source_open(&source, location, options, &file->arena, &file->failure, error);
    status = status == LOD_OK ? convert(&source, bytes, edit, error) : status;
    file->names_others = lod_pool_count(&source.files) > 0;
    import_source_close(&source);
    return status;
}

lod_status import_load(import_file *file, const char *location, const import_options *options,
                       lod_edit *edit, lod_error *error)
{
    *file = (import_file){.name = import_name_of(location)};
    file->document.name = file->name != NULL ? file->name : "the file";
    if (file->name == NULL) {
        return lod_fail_memory(error);
    }
    wire_buffer bytes = {0};
    lod_status status = import_read(options, location, &bytes, error);
    if (status == LOD_OK) {
        status = is_scene_document(file->name, wire_buffer_bytes(&bytes))
                     ? document_take_scene(&file->document, file->name, &bytes, edit, error)
                     : load_foreign(file, location, options, &bytes, edit, error);
    }
    wire_buffer_free(&bytes);
    return status;
}

document_error_text import_message(const import_file *file, const lod_error *error)
{
    return file->failure.text[0] != '\0' ? file->failure : document_message(&file->document, error);
}

bool import_is_one_file(const import_file *file)
{
    return !file->names_others;
}

bool import_was_converted(const import_file *file)
{
    return file->has_arena;
}

void import_close(import_file *file)
{
    document_close(&file->document);
    if (file->has_arena) {
        wire_arena_close(&file->arena);
    }
    lod_free(file->name);
    *file = (import_file){0};
}

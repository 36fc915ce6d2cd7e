#include "document/document.h"

#include "document/syntax.h"
#include "wire/scene.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    READ_SIZE = 64 << 10,
    ARENA_CHUNK = 64 << 10,
};

bool document_is_json_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot != NULL && strcasecmp(dot, ".json") == 0;
}

static document_syntax *syntax_of(const document_file *document)
{
    return document->is_json ? document_parse_json : document_parse_yaml;
}

static lod_status fail_file(lod_error *error)
{
    lod_status status = errno == ENOENT ? LOD_NOT_FOUND : LOD_UNAVAILABLE;
    char words[128];
    return lod_fail(error, status, "cannot be read: %s", strerror_r(errno, words, sizeof words));
}

static lod_status read_stream(FILE *file, wire_buffer *text, lod_error *error)
{
    while (!feof(file)) {
        if (!lod_scratch_reserve(text, READ_SIZE)) {
            return lod_fail_memory(error);
        }
        text->count += fread(text->at + text->count, 1, READ_SIZE, file);
        if (ferror(file)) {
            return fail_file(error);
        }
        if (text->count > DOCUMENT_MAX_FILE_SIZE) {
            return lod_fail(error, LOD_LIMIT, "a file must be smaller than 2 GiB");
        }
    }
    return LOD_OK;
}

lod_status document_read(const char *path, wire_buffer *text, lod_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (file == NULL) {
        return fail_file(error);
    }
    lod_status status = read_stream(file, text, error);
    (void)fclose(file);
    return status;
}

static document_file named(const char *name)
{
    return (document_file){.name = name, .is_json = document_is_json_name(name)};
}

static lod_status read_file(document_file *document, const char *path, lod_error *error)
{
    *document = named(path);
    return document_read(path, &document->text, error);
}

static lod_status copy_text(document_file *document, const char *name, lod_text text,
                            lod_error *error)
{
    *document = named(name);
    if (!lod_array_reserve(&document->text, text.size + 1)) {
        return lod_fail_memory(error);
    }
    wire_pack_raw(&document->text, text);
    return LOD_OK;
}

/* A top-level `$schema` is for editors. */
static void drop_schema_key(wire_value *value)
{
    if (value->type != MSGPACK_OBJECT_MAP) {
        return;
    }
    msgpack_object_map *map = &value->via.map;
    uint32_t count = 0;
    for (uint32_t i = 0; i < map->size; i++) {
        if (!lod_text_equal(wire_text(&map->ptr[i].key), lod_text_of("$schema"))) {
            map->ptr[count++] = map->ptr[i];
        }
    }
    map->size = count;
}

static lod_status build(document_file *document, document_content content, lod_error *error)
{
    document->has_arena = wire_arena_init(&document->arena, ARENA_CHUNK);
    if (!document->has_arena) {
        return lod_fail_memory(error);
    }
    /* The cap on aliases already keeps the tree in proportion to the file. */
    document->arena.allowance = SIZE_MAX / 2;
    lod_status status = document_build_tree(document, syntax_of(document), content, error);
    drop_schema_key(&document->value);
    return status;
}

static lod_status read_scene(document_file *document, lod_edit *edit, lod_error *error)
{
    if (build(document, DOCUMENT_SCENE, error) != LOD_OK) {
        return error->status;
    }
    if (document->value.type == MSGPACK_OBJECT_NIL) {
        return lod_fail(error, LOD_BAD_REQUEST, "the file is empty; an empty scene is written {}");
    }
    wire_table table = wire_scene_table(edit);
    if (wire_read_tables(&document->arena, &document->value, &table, 1, error) != LOD_OK) {
        return error->status;
    }
    if (document->bad_root.status != LOD_OK) {
        *error = document->bad_root;
        return error->status;
    }
    if (document->roots.count > 0) {
        edit->roots = document->roots.at;
        edit->root_count = document->roots.count;
    }
    return LOD_OK;
}

lod_status document_load(document_file *document, const char *path, lod_error *error)
{
    lod_status status = read_file(document, path, error);
    return status == LOD_OK ? build(document, DOCUMENT_PLAIN, error) : status;
}

lod_status document_load_scene(document_file *document, const char *path, lod_edit *edit,
                               lod_error *error)
{
    lod_status status = read_file(document, path, error);
    return status == LOD_OK ? read_scene(document, edit, error) : status;
}

lod_status document_parse(document_file *document, const char *name, lod_text text,
                          lod_error *error)
{
    lod_status status = copy_text(document, name, text, error);
    return status == LOD_OK ? build(document, DOCUMENT_PLAIN, error) : status;
}

lod_status document_parse_scene(document_file *document, const char *name, lod_text text,
                                lod_edit *edit, lod_error *error)
{
    lod_status status = copy_text(document, name, text, error);
    return status == LOD_OK ? read_scene(document, edit, error) : status;
}

lod_status document_take_scene(document_file *document, const char *name, wire_buffer *text,
                               lod_edit *edit, lod_error *error)
{
    *document = named(name);
    document->text = *text;
    *text = (wire_buffer){0};
    return read_scene(document, edit, error);
}

lod_status document_take_json(document_file *document, const char *name, wire_buffer *text,
                              lod_error *error)
{
    *document = (document_file){.name = name, .is_json = true, .text = *text};
    *text = (wire_buffer){0};
    return build(document, DOCUMENT_DEEP, error);
}

void document_close(document_file *document)
{
    if (document->has_arena) {
        wire_arena_close(&document->arena);
    }
    wire_buffer_free(&document->text);
    lod_array_free(&document->roots);
    *document = (document_file){0};
}

document_error_text document_message(const document_file *document, const lod_error *error)
{
    document_mark mark = document->failure;
    if (mark.line == 0 && error->place[0] != '\0' && document->has_arena) {
        mark =
            document_locate(wire_buffer_bytes(&document->text), syntax_of(document), error->place);
    }
    char line[48] = "";
    if (mark.line > 0) {
        (void)snprintf(line, sizeof line, ":%zu:%zu", mark.line, mark.column);
    }
    document_error_text message;
    (void)snprintf(message.text, sizeof message.text, "%.960s%s: %s", document->name, line,
                   lod_error_message(error).text);
    return message;
}

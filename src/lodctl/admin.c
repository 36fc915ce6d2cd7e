/* publish, drop, scenes and stats. */
#include "import/uri.h"
#include "lodctl/command.h"
#include "lodctl/output.h"
#include "wire/scene.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

static void show_progress(void *document, size_t roots_sent)
{
    ctl_progress("Publishing", roots_sent, ((const lod_edit *)document)->root_count);
}

/* "maps/city.yaml" gives "city", as does "https://example.org/city.glb?key=1". */
static void name_after_file(const char *path, char name[NAME_MAX + 1])
{
    const char *end = path + (import_is_url(path) ? strcspn(path, "?#") : strlen(path));
    const char *slash = memrchr(path, '/', (size_t)(end - path));
    const char *base = slash == NULL ? path : slash + 1;
    const char *dot = memrchr(base, '.', (size_t)(end - base));
    size_t size = (size_t)((dot == NULL || dot == base ? end : dot) - base);
    (void)snprintf(name, NAME_MAX + 1, "%.*s", (int)size, base);
}

/* Nearly every tileset is called tileset.json, so "maps/paris/tileset.json" gives "paris". */
static void name_after_folder(const char *location, char name[NAME_MAX + 1])
{
    char whole[PATH_MAX];
    lod_text path = import_is_url(location)
                        ? import_uri_split(lod_text_of(location)).path
                        : lod_text_of(realpath(location, whole) != NULL ? whole : "");
    lod_text folder = import_folder_of(path);
    if (folder.size > 1) {
        size_t start = import_folder_of((lod_text){folder.data, --folder.size}).size;
        (void)snprintf(name, NAME_MAX + 1, "%.*s", (int)(folder.size - start), folder.data + start);
    }
}

static bool is_in_document(const lod_error *error)
{
    lod_place_step first = {0};
    (void)lod_error_next_step(error, &(size_t){0}, &first);
    wire_table document = wire_scene_table(&(lod_edit){0});
    for (size_t i = 0; i < document.count; i++) {
        if (lod_text_equal(first.key, document.fields[i].key)) {
            return true;
        }
    }
    return false;
}

lod_status ctl_publish(ctl_context *context, lod_error *error)
{
    const ctl_options *options = &context->options;
    char file_name[NAME_MAX + 1];
    name_after_file(context->arguments[0], file_name);
    const char *scene = options->scene != NULL ? options->scene : file_name;

    lod_edit document;
    if (ctl_load(context, context->arguments[0], &document, error) != LOD_OK ||
        ctl_connect(context, NULL, error) != LOD_OK) {
        return error->status;
    }
    if (import_was_converted(&context->file) &&
        (strcmp(file_name, "tileset") == 0 || strcmp(file_name, "tileset.json") == 0)) {
        name_after_folder(context->arguments[0], file_name);
    }
    lod_publication publication = {&document, options->keep, show_progress, &document};
    lod_receipt receipt;
    if (lod_client_publish(context->client, scene, &publication, &receipt, error) != LOD_OK) {
        context->error_is_in_file = is_in_document(error);
        return error->status;
    }
    ctl_progress_clear();
    if (options->json) {
        wire_buffer out = CTL_TEXT_BUFFER;
        wire_pack_map(&out, 3);
        wire_put_string(&out, "scene", scene);
        wire_put_uint(&out, "roots", receipt.root_count);
        wire_put_uint(&out, "revision", receipt.revision);
        return ctl_print_packed(&out, DOCUMENT_JSON, error);
    }
    printf("Published %s: %zu root%s, revision %" PRIu64 "\n", lod_quote(lod_text_of(scene)).text,
           receipt.root_count, receipt.root_count == 1 ? "" : "s", receipt.revision);
    return LOD_OK;
}

lod_status ctl_drop(ctl_context *context, lod_error *error)
{
    const char *scene = context->arguments[0];
    if (ctl_connect(context, NULL, error) != LOD_OK ||
        lod_client_drop(context->client, scene, error) != LOD_OK) {
        return error->status;
    }
    if (context->options.json) {
        wire_buffer out = CTL_TEXT_BUFFER;
        wire_pack_map(&out, 1);
        wire_put_string(&out, "dropped", scene);
        return ctl_print_packed(&out, DOCUMENT_JSON, error);
    }
    printf("Dropped %s\n", lod_quote(lod_text_of(scene)).text);
    return LOD_OK;
}

static void put_texts(wire_buffer *out, const char *key, const lod_text *texts, size_t count)
{
    wire_pack_string(out, key);
    wire_pack_list(out, count);
    for (size_t i = 0; i < count; i++) {
        wire_pack_text(out, texts[i]);
    }
}

static lod_status print_scenes_json(const lod_scene_info *scenes, size_t count, lod_error *error)
{
    wire_buffer out = CTL_TEXT_BUFFER;
    wire_pack_list(&out, count);
    for (size_t at = 0; at < count; at++) {
        const lod_scene_info *scene = &scenes[at];
        wire_pack_map(&out, 7);
        wire_put_text(&out, "scene", scene->name);
        wire_put_uint(&out, "roots", scene->root_count);
        wire_put_uint(&out, "views", scene->view_count);
        wire_put_uint(&out, "revision", scene->revision);
        wire_put_text(&out, "keep", scene->keep);
        put_texts(&out, "names", scene->view_names, scene->view_name_count);
        put_texts(&out, "domains", scene->domains, scene->domain_count);
    }
    return ctl_print_packed(&out, DOCUMENT_JSON, error);
}

static void print_scenes(const lod_scene_info *scenes, size_t count)
{
    size_t width = strlen("SCENE");
    for (size_t i = 0; i < count; i++) {
        width = ctl_width(scenes[i].name) > width ? ctl_width(scenes[i].name) : width;
    }
    printf("%-*s  %9s  %6s  %16s  %-10s  %s\n", (int)width, "SCENE", "ROOTS", "VIEWS", "REVISION",
           "KEEP", "NAMED VIEWS");
    for (size_t at = 0; at < count; at++) {
        const lod_scene_info *scene = &scenes[at];
        ctl_print_padded(scene->name, width);
        printf("  %9zu  %6zu  %16" PRIu64 "  ", scene->root_count, scene->view_count,
               scene->revision);
        ctl_print_padded(scene->keep, scene->view_name_count > 0 ? strlen("connection") : 0);
        for (size_t i = 0; i < scene->view_name_count; i++) {
            printf("%s", i == 0 ? "  " : ", ");
            ctl_print_text(stdout, scene->view_names[i]);
        }
        printf("\n");
    }
}

lod_status ctl_scenes(ctl_context *context, lod_error *error)
{
    const lod_scene_info *scenes = NULL;
    size_t count = 0;
    if (ctl_connect(context, NULL, error) != LOD_OK ||
        lod_client_list(context->client, &scenes, &count, error) != LOD_OK) {
        return error->status;
    }
    if (context->options.json) {
        return print_scenes_json(scenes, count, error);
    }
    if (count == 0) {
        printf("No scenes\n");
    } else {
        print_scenes(scenes, count);
    }
    return LOD_OK;
}

lod_status ctl_stats(ctl_context *context, lod_error *error)
{
    const lod_stat *stats = NULL;
    size_t count = 0;
    if (ctl_connect(context, NULL, error) != LOD_OK ||
        lod_client_stats(context->client, &stats, &count, error) != LOD_OK) {
        return error->status;
    }
    if (context->options.json) {
        wire_buffer out = CTL_TEXT_BUFFER;
        wire_pack_map(&out, count);
        for (size_t i = 0; i < count; i++) {
            wire_pack_text(&out, stats[i].name);
            wire_pack_double(&out, stats[i].value);
        }
        return ctl_print_packed(&out, DOCUMENT_JSON, error);
    }
    size_t width = 0;
    for (size_t i = 0; i < count; i++) {
        width = ctl_width(stats[i].name) > width ? ctl_width(stats[i].name) : width;
    }
    for (size_t i = 0; i < count; i++) {
        ctl_print_padded(stats[i].name, width);
        printf("  %.15g\n", stats[i].value);
    }
    return LOD_OK;
}

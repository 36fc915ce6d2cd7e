/* A tileset or a glTF file, and the files that it names. Lines of "--" part them, and a name's last
 * digit chooses among them. What is made of another format must be a scene that the engine takes.
 */
#include "fuzz.h"
#include "import/import.h"

#include <string.h>

#define SEPARATOR "\n--\n"

enum {
    MAX_FILES = 10,
    MAX_NODES = 100,
};

typedef struct folder {
    lod_text files[MAX_FILES];
    size_t count;
} folder;

static lod_status fetch(void *context, const char *url, wire_buffer *bytes, lod_error *error)
{
    const folder *self = context;
    size_t index = 0;
    REQUIRE(import_is_url(url));
    for (const char *at = url; *at != '\0'; at++) {
        index = *at >= '0' && *at <= '9' ? (size_t)(*at - '0') : index;
    }
    if (index >= self->count) {
        return lod_fail(error, LOD_NOT_FOUND, "cannot be found");
    }
    wire_pack_raw(bytes, self->files[index]);
    return LOD_OK;
}

static void load(folder *files, size_t depth, const import_area *area)
{
    import_options options = {
        .depth = depth, .area = area, .most_nodes = MAX_NODES, .context = files, .fetch = fetch};
    import_file file;
    lod_edit edit;
    lod_error error;
    /* That name keeps it from being read as a scene document. */
    if (import_load(&file, "http://host/a/0.gltf?key", &options, &edit, &error) == LOD_OK) {
        lod_scene *scene = lod_scene_create(NULL);
        lod_status status = lod_scene_edit(scene, &edit, &error);
        REQUIRE(status == LOD_OK || status == LOD_LIMIT);
        lod_scene_destroy(scene);
    } else {
        require_fit_message(&error);
        REQUIRE(error.status != LOD_UNAVAILABLE && import_message(&file, &error).text[0] != '\0');
    }
    import_close(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    folder files = {0};
    const char *end = (const char *)data + size;
    for (const char *at = (const char *)data; at != NULL && files.count < MAX_FILES;) {
        const char *next = memmem(at, (size_t)(end - at), SEPARATOR, strlen(SEPARATOR));
        files.files[files.count++] = (lod_text){at, (size_t)((next != NULL ? next : end) - at)};
        at = next != NULL ? next + strlen(SEPARATOR) : NULL;
    }
    bool is_cut = size % 4 == 0;
    load(&files, is_cut ? 3 : 0, is_cut ? &(import_area){3, 0, -3, 1} : NULL);
    return 0;
}

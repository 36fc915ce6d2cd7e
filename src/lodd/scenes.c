#include "lodd/scenes.h"

#include "import/import.h"
#include "quota/allocator.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    NO_DIGEST = 0,
    READ_SIZE = 1 << 14
};

typedef struct lodd_scene_document {
    import_file file;
    lod_edit edit;
} lodd_scene_document;

/* Of the scene's name and the file's bytes. A pipe has none, since it can be read only once. */
static uint64_t digest_of(const lodd_scene_file *source)
{
    struct stat info;
    bool is_regular = stat(source->path, &info) == 0 && S_ISREG(info.st_mode);
    FILE *file = is_regular ? fopen(source->path, "rbe") : NULL;
    if (file == NULL) {
        return NO_DIGEST;
    }
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_64bits_reset_withSeed(&state, XXH3_64bits(source->name.data, source->name.size));
    while (!feof(file) && !ferror(file)) {
        char bytes[READ_SIZE];
        XXH3_64bits_update(&state, bytes, fread(bytes, 1, sizeof bytes, file));
    }
    uint64_t digest = ferror(file) ? NO_DIGEST : XXH3_64bits_digest(&state);
    fclose(file);
    return digest;
}

static bool has_digest(const lodd_scenes *scenes, uint64_t digest)
{
    for (size_t i = 0; scenes != NULL && digest != NO_DIGEST && i < scenes->count; i++) {
        if (scenes->digests[i] == digest) {
            return true;
        }
    }
    return false;
}

static void log_note(void *context, const char *text)
{
    (void)context;
    lod_log_info("%s", text);
}

static bool read_file(lodd_scenes *scenes, const lodd_scene_file *source, const lodd_scenes *served)
{
    size_t at = scenes->count++;
    scenes->list[at].name = source->name;
    scenes->digests[at] = digest_of(source);
    if (has_digest(served, scenes->digests[at])) {
        return true;
    }
    lodd_scene_document *document = &scenes->documents[at];
    scenes->list[at].document = &document->edit;
    lod_error error;
    lod_status status = import_load(&document->file, source->path,
                                    &(import_options){.note = log_note}, &document->edit, &error);
    if (lod_payer_explain(status, &error) != LOD_OK) {
        lod_log_error("%s", import_message(&document->file, &error).text);
        return false;
    }
    if (!import_is_one_file(&document->file) || digest_of(source) != scenes->digests[at]) {
        scenes->digests[at] = NO_DIGEST; /* it depends on other files, or was being written */
    }
    return true;
}

bool lodd_scenes_read(lodd_scenes *scenes, const lodd_config *config, const lodd_scenes *served)
{
    lodd_scene_files files = config->scenes;
    *scenes = (lodd_scenes){
        .documents = calloc(files.count + 1, sizeof *scenes->documents),
        .list = calloc(files.count + 1, sizeof *scenes->list),
        .digests = calloc(files.count + 1, sizeof *scenes->digests),
        .load = {.limits = config->limits.scene, .priority = served ? LOD_UPKEEP : LOD_ESSENTIAL},
    };
    if (scenes->documents == NULL || scenes->list == NULL || scenes->digests == NULL) {
        lod_log_error("cannot read the scene files: out of memory");
        return false;
    }
    lod_payer previous = lod_payer_set((lod_payer){lod_allocator_account(), scenes->load.priority});
    bool ok = true;
    for (size_t i = 0; i < files.count; i++) {
        ok &= read_file(scenes, &files.at[i], served);
    }
    lod_payer_set(previous);
    return ok;
}

static void close_documents(lodd_scenes *scenes)
{
    for (size_t i = 0; scenes->documents != NULL && i < scenes->count; i++) {
        import_close(&scenes->documents[i].file);
    }
    free(scenes->documents);
    scenes->documents = NULL;
}

static void log_outcome(const lodd_scenes *scenes)
{
    const lod_file_load *load = &scenes->load;
    if (load->error.status != LOD_OK) {
        lod_log_error(
            "%s", load->culprit < scenes->count
                      ? import_message(&scenes->documents[load->culprit].file, &load->error).text
                      : lod_error_message(&load->error).text);
        return;
    }
    for (size_t i = 0; i < scenes->count; i++) {
        size_t roots = scenes->documents[i].edit.root_count;
        if (scenes->list[i].document != NULL) {
            lod_log_info("scene \"%s\" has %zu root%s", lod_quote(scenes->list[i].name).text, roots,
                         roots == 1 ? "" : "s");
        }
    }
}

/* Finding an error's line, and freeing a large document, are both too long for the loop. */
static void end_serving(lod_task *task)
{
    lodd_scenes *scenes = LOD_OWNER(task, lodd_scenes, ending);
    log_outcome(scenes);
    close_documents(scenes);
}

static void call_served(lod_task *task)
{
    const lodd_scenes *scenes = LOD_OWNER(task, lodd_scenes, ending);
    scenes->served(scenes->load.context, scenes->load.error.status == LOD_OK);
}

static void on_loaded(lod_file_load *load)
{
    lodd_scenes *scenes = LOD_OWNER(load, lodd_scenes, load);
    scenes->ending = (lod_task){end_serving, call_served, .expected = UINT64_MAX};
    lod_sched_submit(load->catalog->sched, &scenes->ending);
}

void lodd_scenes_serve(lodd_scenes *scenes, lod_catalog *catalog, lodd_served_fn *served,
                       void *context)
{
    scenes->served = served;
    scenes->load.scenes = scenes->list;
    scenes->load.count = scenes->count;
    scenes->load.done = on_loaded;
    scenes->load.context = context;
    lod_catalog_load_files(catalog, &scenes->load);
}

void lodd_scenes_close(lodd_scenes *scenes)
{
    close_documents(scenes);
    free(scenes->list);
    free(scenes->digests);
    *scenes = (lodd_scenes){0};
}

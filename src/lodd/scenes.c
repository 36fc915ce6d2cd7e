#include "lodd/scenes.h"

#include "document/document.h"

#include <stdlib.h>

typedef struct lodd_scene_document {
    document_file file;
    lod_edit edit;
} lodd_scene_document;

bool lodd_scenes_read(lodd_scenes *scenes, lodd_scene_files files)
{
    *scenes = (lodd_scenes){
        .documents = calloc(files.count + 1, sizeof *scenes->documents),
        .list = calloc(files.count + 1, sizeof *scenes->list),
    };
    if (scenes->documents == NULL || scenes->list == NULL) {
        lod_log_error("cannot read the scene files: out of memory");
        return false;
    }
    bool ok = true;
    for (size_t i = 0; i < files.count; i++) {
        lodd_scene_document *document = &scenes->documents[i];
        scenes->list[scenes->count++] = (lod_file_scene){files.at[i].name, &document->edit};
        lod_error error;
        if (document_load_scene(&document->file, files.at[i].path, &document->edit, &error) !=
            LOD_OK) {
            lod_log_error("%s", document_message(&document->file, &error).text);
            ok = false;
        }
    }
    return ok;
}

static void log_outcome(const lodd_scenes *scenes)
{
    const lod_file_load *load = &scenes->load;
    if (load->error.status != LOD_OK) {
        lod_log_error(
            "%s", load->culprit < scenes->count
                      ? document_message(&scenes->documents[load->culprit].file, &load->error).text
                      : lod_error_message(&load->error).text);
        return;
    }
    for (size_t i = 0; i < scenes->count; i++) {
        size_t roots = scenes->documents[i].edit.root_count;
        lod_log_info("scene \"%s\" has %zu root%s", lod_quote(scenes->list[i].name).text, roots,
                     roots == 1 ? "" : "s");
    }
}

/* Finding an error's line, and freeing a large document, are both too long for the loop. */
static void end_serving(lod_task *task)
{
    lodd_scenes *scenes = LOD_OWNER(task, lodd_scenes, ending);
    log_outcome(scenes);
    lodd_scenes_close(scenes);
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

void lodd_scenes_serve(lodd_scenes *scenes, lod_catalog *catalog, const lod_limits *limits,
                       lodd_served_fn *served, void *context)
{
    scenes->served = served;
    scenes->load = (lod_file_load){scenes->list, scenes->count, *limits, on_loaded, context};
    lod_catalog_load_files(catalog, &scenes->load);
}

void lodd_scenes_close(lodd_scenes *scenes)
{
    for (size_t i = 0; i < scenes->count; i++) {
        document_close(&scenes->documents[i].file);
    }
    free(scenes->documents);
    free(scenes->list);
    scenes->documents = NULL;
    scenes->list = NULL;
    scenes->count = 0;
}

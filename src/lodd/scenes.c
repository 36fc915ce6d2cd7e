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

bool lodd_scenes_serve(const lodd_scenes *scenes, lod_server *server, const lod_limits *limits)
{
    size_t culprit = scenes->count;
    lod_error error;
    if (lod_server_load_files(server, scenes->list, scenes->count, limits, &culprit, &error) !=
        LOD_OK) {
        lod_log_error("%s", culprit < scenes->count
                                ? document_message(&scenes->documents[culprit].file, &error).text
                                : lod_error_message(&error).text);
        return false;
    }
    for (size_t i = 0; i < scenes->count; i++) {
        size_t roots = scenes->documents[i].edit.root_count;
        lod_log_info("scene \"%s\" has %zu root%s", lod_quote(scenes->list[i].name).text, roots,
                     roots == 1 ? "" : "s");
    }
    return true;
}

void lodd_scenes_close(lodd_scenes *scenes)
{
    for (size_t i = 0; i < scenes->count; i++) {
        document_close(&scenes->documents[i].file);
    }
    free(scenes->documents);
    free(scenes->list);
    *scenes = (lodd_scenes){0};
}

/* export and import: a scene, from the daemon or from another format, as a document. */
#include "lodctl/command.h"
#include "lodctl/file.h"
#include "lodctl/output.h"
#include "lodctl/snapshot.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ATTEMPTS = 5,
};

static void note_edit(void *was_edited, const lod_edited *edited)
{
    (void)edited;
    *(bool *)was_edited = true;
}

static lod_status read_pages(ctl_context *context, ctl_snapshot *snapshot, const bool *was_edited,
                             lod_error *error)
{
    lod_page page = {.has_more = true};
    while (page.has_more && !*was_edited) {
        if (lod_client_get(context->client, context->arguments[0], page.cursor, 0, &page, error) !=
            LOD_OK) {
            return error->status;
        }
        if (!ctl_snapshot_add(snapshot, &page.content)) {
            return lod_fail_memory(error);
        }
        ctl_progress("Reading roots", snapshot->sections[WIRE_ROOTS].entries.count, 0);
    }
    return lod_client_ping(context->client, error);
}

/* Pages of different revisions may not fit together. Moves do no such harm, and are not followed.
 */
static lod_status read_scene(ctl_context *context, ctl_snapshot *snapshot, bool *was_edited,
                             lod_error *error)
{
    if (!context->options.live &&
        lod_client_follow(context->client, context->arguments[0], false, NULL, error) != LOD_OK) {
        return error->status;
    }
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        *was_edited = false;
        ctl_snapshot_free(snapshot);
        lod_status status = read_pages(context, snapshot, was_edited, error);
        if (status == LOD_OK ? !*was_edited : status != LOD_CONFLICT) {
            return status;
        }
    }
    return lod_fail(error, LOD_CONFLICT,
                    "the scene was edited during each of %d readings; --live accepts that",
                    ATTEMPTS);
}

static lod_status write_scene(const ctl_options *options, ctl_snapshot *snapshot, lod_error *error)
{
    const char *path = options->output;
    document_format format = options->json || (path != NULL && document_is_json_name(path))
                                 ? DOCUMENT_JSON
                                 : DOCUMENT_YAML;
    ctl_progress_clear();
    if (path == NULL || strcmp(path, "-") == 0) {
        return ctl_snapshot_write(snapshot, stdout, format, !isatty(STDOUT_FILENO), error);
    }
    ctl_file file;
    if (ctl_file_open(&file, path, DEFFILEMODE, error) != LOD_OK) {
        return error->status;
    }
    return ctl_file_close(&file, ctl_snapshot_write(snapshot, file.stream, format, true, error),
                          error);
}

lod_status ctl_export(ctl_context *context, lod_error *error)
{
    ctl_snapshot snapshot = {0};
    bool was_edited = false;
    lod_client_listener listener = {.context = &was_edited, .edited = note_edit};
    lod_status status = ctl_connect(context, &listener, error);
    if (status == LOD_OK) {
        status = read_scene(context, &snapshot, &was_edited, error);
    }
    ctl_disconnect(context);
    if (status == LOD_OK) {
        status = write_scene(&context->options, &snapshot, error);
    }
    ctl_snapshot_free(&snapshot);
    return status;
}

lod_status ctl_import(ctl_context *context, lod_error *error)
{
    lod_edit scene;
    if (ctl_load(context, context->arguments[0], &scene, error) != LOD_OK) {
        return error->status;
    }
    ctl_snapshot snapshot = {0};
    bool fits = ctl_snapshot_add(&snapshot, &scene);
    import_close(&context->file);
    lod_status status =
        fits ? write_scene(&context->options, &snapshot, error) : lod_fail_memory(error);
    ctl_snapshot_free(&snapshot);
    return status;
}

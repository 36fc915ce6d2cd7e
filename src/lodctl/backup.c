/* backup: every stored scene, into one file. */
#include "lodctl/backup.h"

#include "backup/write.h"
#include "client/call.h"
#include "lodctl/command.h"
#include "lodctl/file.h"
#include "lodctl/interrupt.h"
#include "lodctl/output.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ATTEMPTS = 5,
};

typedef struct backup {
    lod_client *client;
    bool may_be_stale;
    wire_buffer names; /* of the stored scenes, each with a NUL after it */
    backup_scenes saved;
    backup_writer writer;
    backup_page page;
    wire_buffer packed;
    size_t size; /* of the pages so far */
} backup;

lod_status ctl_print_backup(const backup_scenes *scenes, const char *verb, bool as_json,
                            lod_error *error)
{
    if (!as_json) {
        for (size_t at = 0; at < scenes->count; at++) {
            printf("%s %s: revision %" PRIu64 "\n", verb, lod_quote(scenes->at[at].name).text,
                   scenes->at[at].revision);
        }
        return LOD_OK;
    }
    wire_buffer out = CTL_TEXT_BUFFER;
    wire_pack_list(&out, scenes->count);
    for (size_t at = 0; at < scenes->count; at++) {
        wire_pack_map(&out, 2);
        wire_put_text(&out, "scene", scenes->at[at].name);
        wire_put_uint(&out, "revision", scenes->at[at].revision);
    }
    return ctl_print_packed(&out, DOCUMENT_JSON, error);
}

lod_status ctl_fail_in_scene(lod_text scene, lod_error *error)
{
    lod_message cause = lod_error_message(error);
    return lod_fail(error, error->status, "scene \"%s\": %s", lod_quote(scene).text, cause.text);
}

static lod_status list_stored(backup *self, lod_error *error)
{
    const lod_scene_info *scenes = NULL;
    size_t count = 0;
    /* The ping brings in what other daemons have answered. */
    if (!self->may_be_stale && lod_client_ping(self->client, error) != LOD_OK) {
        lod_message cause = lod_error_message(error);
        return lod_fail(error, error->status,
                        "%s; --stale takes the scenes as this daemon has them", cause.text);
    }
    if (lod_client_list(self->client, &scenes, &count, error) != LOD_OK) {
        return error->status;
    }
    for (size_t at = 0; at < count; at++) {
        const lod_scene_info *scene = &scenes[at];
        if (lod_text_equal(scene->keep, lod_text_of("disk"))) {
            wire_pack_raw(&self->names, scene->name);
            wire_pack_raw(&self->names, (lod_text){"", 1});
        }
    }
    return self->names.failed ? lod_fail_memory(error) : LOD_OK;
}

static lod_status take_page(wire_arena *arena, const wire_value *value, void *out, lod_error *error)
{
    backup *self = out;
    wire_buffer_rewind(&self->packed, 0);
    wire_pack_value(&self->packed, value);
    return self->packed.failed ? lod_fail_memory(error)
                               : backup_read_page(arena, value, &self->page, error);
}

static lod_status save_scene(backup *self, lod_text name, lod_error *error)
{
    wire_request request = {WIRE_BACKUP_READ, name, .page = 0};
    self->page.is_last = false;
    for (int attempts = 0; !self->page.is_last; request.page = self->page.number + 1) {
        lod_status status =
            client_call(self->client, &request, (client_result){take_page, self}, error);
        if (status != LOD_OK) {
            return status == LOD_NOT_FOUND ? LOD_OK : status; /* it has been dropped */
        }
        if (self->page.number == 0 && ++attempts > ATTEMPTS) {
            return lod_fail(error, LOD_CONFLICT, "it was replaced during each of %d readings",
                            ATTEMPTS);
        }
        backup_write_page(&self->writer, wire_buffer_bytes(&self->packed));
        if (ferror(self->writer.file)) {
            return lod_fail(error, LOD_UNAVAILABLE, "cannot write the backup: %s", strerror(errno));
        }
        if (ctl_is_interrupted()) {
            return lod_fail(error, LOD_UNAVAILABLE, "interrupted");
        }
        self->size += self->packed.count;
        ctl_progress("Megabytes written", self->size / 1000000, 0);
    }
    return lod_array_push(&self->saved, (backup_scene){name, self->page.revision})
               ? LOD_OK
               : lod_fail_memory(error);
}

static lod_status save_all(backup *self, FILE *stream, lod_error *error)
{
    lod_status status = backup_writer_open(&self->writer, stream) ? list_stored(self, error)
                                                                  : lod_fail_memory(error);
    for (size_t at = 0; status == LOD_OK && at < self->names.count;) {
        lod_text name = lod_text_of(self->names.at + at);
        status = save_scene(self, name, error) == LOD_OK ? LOD_OK : ctl_fail_in_scene(name, error);
        at += name.size + 1;
    }
    /* More likely the wrong daemon, or one that has lost its store, than a reason to lose a backup.
     */
    if (status == LOD_OK && self->saved.count == 0) {
        status = lod_fail(error, LOD_NOT_FOUND, "the daemon has no stored scene to back up");
    }
    backup_writer_close(&self->writer, status == LOD_OK);
    ctl_progress_clear();
    return status;
}

static lod_status save_to_file(backup *self, const char *path, bool as_json, lod_error *error)
{
    /* Written through, a link would lose the backup that it leads to. */
    char target[PATH_MAX];
    ctl_file file;
    ctl_defer_interrupts();
    if (ctl_file_open(&file, realpath(path, target) != NULL ? target : path, S_IRUSR | S_IWUSR,
                      error) != LOD_OK ||
        ctl_file_close(&file, save_all(self, file.stream, error), error) != LOD_OK) {
        return error->status;
    }
    return ctl_print_backup(&self->saved, "Backed up", as_json, error);
}

lod_status ctl_backup(ctl_context *context, lod_error *error)
{
    const char *path = context->arguments[0];
    bool to_output = strcmp(path, "-") == 0;
    if (to_output && isatty(STDOUT_FILENO)) {
        return ctl_fail_usage(context, "a backup is not for a terminal", error);
    }
    if (ctl_connect(context, NULL, error) != LOD_OK) {
        return error->status;
    }
    backup self = {context->client, context->options.stale};
    lod_status status = to_output ? save_all(&self, stdout, error)
                                  : save_to_file(&self, path, context->options.json, error);
    wire_buffer_free(&self.names);
    lod_array_free(&self.saved);
    wire_buffer_free(&self.packed);
    return status;
}

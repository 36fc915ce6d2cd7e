/* restore: stages each scene of a backup under another name, and then has all of them swapped in.
 */
#include "client/call.h"
#include "client/system.h"
#include "lodctl/backup.h"
#include "lodctl/command.h"
#include "lodctl/output.h"
#include "wire/scene.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* Small enough that the daemon's other clients do not notice one. */
enum {
    BATCH_COUNT = 2000,
    BATCH_SIZE = 256 << 10,
    ENVELOPE_SIZE = 512, /* the most that a request adds to its entries */
};

typedef struct stage_name {
    char text[WIRE_MAX_NAME_SIZE + 1];
} stage_name;

typedef struct stage {
    lod_client *client;
    lod_text name;
    uint64_t revision; /* so that a scene which someone drops meanwhile is not begun again */
    unsigned kind;     /* of those in the batch */
    wire_buffer batch;
    size_t count;
    size_t root_count;
} stage;

static lod_status read_revision(wire_arena *arena, const wire_value *value, void *out,
                                lod_error *error)
{
    static const wire_field revision = WIRE_REQUIRED("revision", wire_read_uint64, stage, revision);
    return wire_read_fields(arena, value, &revision, 1, out, NULL, error);
}

static lod_status send_batch(stage *self, lod_error *error)
{
    if (client_begin_call(self->client, WIRE_SCENE_REGISTER, error) != LOD_OK) {
        return error->status;
    }
    wire_buffer *out = &self->client->request;
    wire_pack_map(out, self->count > 0 ? 5 : 4);
    wire_put_text(out, "scene", self->name);
    wire_put_string(out, "keep", wire_keep_name(WIRE_KEEP_CONNECTION));
    wire_put_uint(out, "if_revision", self->revision);
    wire_put_bool(out, "from_backup", true);
    if (self->count > 0 && self->kind == WIRE_BACKUP_META) {
        wire_pack_string(out, "meta");
    } else if (self->count > 0) {
        wire_pack_end(out, wire_begin_section(out, self->kind), self->count);
    }
    if (self->count > 0) {
        wire_pack_raw(out, wire_buffer_bytes(&self->batch));
    }
    out->failed |= self->batch.failed;
    self->batch.count = self->count = 0;
    ctl_progress("Roots sent", self->root_count, 0);
    return client_finish_call(self->client, (client_result){read_revision, self}, error);
}

static lod_status add_entry(void *context, const backup_entry *entry, lod_error *error)
{
    stage *self = context;
    size_t size = self->batch.count + entry->key.size + entry->value.size + ENVELOPE_SIZE;
    bool fits = entry->kind == self->kind && self->count < BATCH_COUNT &&
                size <= MIN(self->client->message_size, (size_t)BATCH_SIZE);
    if (self->count > 0 && !fits && send_batch(self, error) != LOD_OK) {
        return error->status;
    }
    if (entry->kind < WIRE_ROOTS) {
        wire_pack_text(&self->batch, entry->key);
    }
    wire_pack_raw(&self->batch, entry->value);
    self->kind = entry->kind;
    self->count++;
    self->root_count += entry->kind == WIRE_ROOTS;
    return LOD_OK;
}

/* A token for a scene also covers names of this form. A long one is cut between characters. */
static lod_text name_stage(stage_name *room, lod_text scene, uint64_t ending)
{
    size_t size = MIN(scene.size, sizeof room->text - sizeof "~0123456789abcdef");
    while (size < scene.size && (scene.data[size] & 0xC0) == 0x80) {
        size--;
    }
    (void)snprintf(room->text, sizeof room->text, "%.*s~%016" PRIx64, (int)size, scene.data,
                   ending);
    return lod_text_of(room->text);
}

static lod_status stage_all(lod_client *client, const backup_scenes *scenes, stage_name *names,
                            wire_renaming *renamings, lod_error *error)
{
    uint64_t random = 0;
    if (!client_random(&random)) {
        return lod_fail(error, LOD_UNAVAILABLE, "the system gave no random numbers");
    }
    stage self = {client};
    lod_status status = LOD_OK;
    for (size_t at = 0; status == LOD_OK && at < scenes->count; at++) {
        const backup_scene *scene = &scenes->at[at];
        self.name = name_stage(&names[at], scene->name, random + at);
        self.revision = 0;
        renamings[at] = (wire_renaming){scene->name, self.name};
        if (backup_visit(scene, add_entry, &self, error) != LOD_OK ||
            send_batch(&self, error) != LOD_OK) {
            status = ctl_fail_in_scene(scene->name, error);
        }
    }
    wire_buffer_free(&self.batch);
    ctl_progress_clear();
    return status;
}

typedef struct restored {
    lod_text scene;
    uint64_t root_count, revision;
} restored;

static lod_status print_outcome(wire_arena *arena, const wire_value *value, void *as_json,
                                lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_REQUIRED("scene", wire_read_text, restored, scene),
        WIRE_REQUIRED("roots", wire_read_uint64, restored, root_count),
        WIRE_REQUIRED("revision", wire_read_uint64, restored, revision),
    };
    if (*(bool *)as_json) {
        wire_buffer out = CTL_TEXT_BUFFER;
        wire_pack_value(&out, value);
        return ctl_print_packed(&out, DOCUMENT_JSON, error);
    }
    for (size_t at = 0; value->type == MSGPACK_OBJECT_ARRAY && at < value->via.array.size; at++) {
        restored each;
        if (wire_read_fields(arena, &value->via.array.ptr[at], fields, LOD_COUNT_OF(fields), &each,
                             NULL, error) != LOD_OK) {
            return error->status;
        }
        printf("Restored %s: %" PRIu64 " root%s, revision %" PRIu64 "\n",
               lod_quote(each.scene).text, each.root_count, each.root_count == 1 ? "" : "s",
               each.revision);
    }
    return LOD_OK;
}

/* What is staged goes with the connection, if it is not swapped in. */
static lod_status restore(ctl_context *context, const backup_scenes *scenes, lod_error *error)
{
    stage_name *names = calloc(scenes->count + 1, sizeof *names);
    wire_renaming *renamings = calloc(scenes->count + 1, sizeof *renamings);
    lod_status status = names == NULL || renamings == NULL
                            ? lod_fail_memory(error)
                            : stage_all(context->client, scenes, names, renamings, error);
    if (status == LOD_OK) {
        wire_request request = {WIRE_BACKUP_RESTORE, .renamings = {renamings, scenes->count}};
        status = client_call(context->client, &request,
                             (client_result){print_outcome, &context->options.json}, error);
        if (status != LOD_OK && !lod_client_is_connected(context->client)) {
            lod_message cause = lod_error_message(error);
            lod_fail(error, status, "%s; either every scene was restored, or none", cause.text);
        }
    }
    free(names);
    free(renamings);
    return status;
}

static lod_status map_file(const char *path, lod_text *bytes, lod_error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat facts;
    lod_status status = LOD_OK;
    if (file < 0 || fstat(file, &facts) != 0) {
        status = lod_fail(error, LOD_UNAVAILABLE, "%s", strerror(errno));
    } else if (!S_ISREG(facts.st_mode)) {
        status = lod_fail(error, LOD_BAD_REQUEST, "not a regular file");
    } else if (facts.st_size > 0) {
        void *mapped = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, file, 0);
        if (mapped == MAP_FAILED) {
            status = lod_fail(error, LOD_UNAVAILABLE, "%s", strerror(errno));
        } else {
            *bytes = (lod_text){mapped, (size_t)facts.st_size};
        }
    }
    if (file >= 0) {
        close(file);
    }
    return status;
}

lod_status ctl_restore(ctl_context *context, lod_error *error)
{
    const char *path = context->arguments[0];
    lod_text bytes = {0};
    backup_scenes scenes = {0};
    lod_status status = map_file(path, &bytes, error);
    status = status == LOD_OK ? backup_read(bytes, &scenes, error) : status;
    if (status != LOD_OK) {
        lod_message cause = lod_error_message(error);
        lod_fail(error, status, "%s: %s", path, cause.text);
    } else if (context->options.check) {
        status = ctl_print_backup(&scenes, "Has", context->options.json, error);
    } else if ((status = ctl_connect(context, NULL, error)) == LOD_OK) {
        status = restore(context, &scenes, error);
    }
    lod_array_free(&scenes);
    if (bytes.size > 0) {
        munmap((void *)bytes.data, bytes.size);
    }
    return status;
}

/* A whole scene, staged in batches and then swapped in. */
#include "client/call.h"
#include "wire/scene.h"

#include <inttypes.h>
#include <stdio.h>

/* Small enough that the daemon's other clients do not notice one. */
enum {
    BATCH_COUNT = 2000,
    BATCH_SIZE = 256 << 10,
};

typedef struct staging {
    lod_client *client;
    const lod_publication *publication;
    char name[WIRE_MAX_NAME_SIZE + 1];
} staging;

static lod_status send_batch(staging *stage, wire_section section, size_t *next, lod_error *error)
{
    if (client_begin_call(stage->client, WIRE_SCENE_REGISTER, error) != LOD_OK) {
        return error->status;
    }
    wire_buffer *out = &stage->client->request;
    wire_pack_map(out, 4);
    wire_put_string(out, "scene", stage->name);
    wire_put_string(out, "keep", wire_keep_name(WIRE_KEEP_CONNECTION));
    wire_put_uint(out, "first_root", section == WIRE_ROOTS ? *next : 0);
    const lod_edit *document = stage->publication->document;
    size_t begun = wire_begin_section(out, section);
    size_t count = wire_section_count(document, section);
    size_t first = *next;
    while (*next < count && *next - first < BATCH_COUNT && out->count < BATCH_SIZE) {
        size_t before = out->count;
        wire_pack_entry(out, wire_entry_at(document, section, *next));
        if (out->count > stage->client->message_size && *next > first) {
            out->count = before;
            break;
        }
        ++*next;
    }
    wire_pack_end(out, begun, *next - first);
    return client_finish_call(stage->client, (client_result){0}, error);
}

static lod_status send_sections(staging *stage, lod_error *error)
{
    const lod_publication *publication = stage->publication;
    for (wire_section section = 0; section < WIRE_SECTIONS; section++) {
        for (size_t next = 0; next < wire_section_count(publication->document, section);) {
            if (send_batch(stage, section, &next, error) != LOD_OK) {
                return error->status;
            }
            if (section == WIRE_ROOTS && publication->progress != NULL) {
                publication->progress(publication->context, next);
            }
        }
    }
    return LOD_OK;
}

/* A token for a scene also covers names of this form. */
static lod_status name_stage(staging *stage, const char *scene, lod_error *error)
{
    uint64_t random = 0;
    if (!client_random(&random)) {
        return lod_fail(error, LOD_UNAVAILABLE, "the system gave no random numbers");
    }
    int size = snprintf(stage->name, sizeof stage->name, "%s~%016" PRIx64, scene, random);
    if (size < 0 || (size_t)size >= sizeof stage->name) {
        return lod_fail(error, LOD_LIMIT, "a published scene's name may have at most %zu bytes",
                        sizeof stage->name - sizeof "~0123456789abcdef");
    }
    return LOD_OK;
}

/* A member that is set, and that no document has; or NULL. */
static const char *find_misfit(const lod_edit *edit)
{
    return edit->remove_count > 0         ? "remove"
           : edit->remove_below_count > 0 ? "remove_below"
           : edit->remove_owner_count > 0 ? "remove_owners"
           : edit->update_count > 0       ? "update"
           : edit->owner != 0             ? "owner"
           : edit->if_revision != NULL    ? "if_revision"
                                          : NULL;
}

static lod_status publish(lod_client *client, const char *scene, const lod_publication *publication,
                          lod_receipt *receipt, lod_error *error)
{
    staging stage = {.client = client, .publication = publication};
    lod_edit first = {.meta = publication->document->meta};
    const char *misfit = find_misfit(publication->document);
    if (misfit != NULL) {
        lod_fail(error, LOD_BAD_REQUEST, "this is for an edit, and not for a whole scene");
        return lod_error_within(error, "%s", misfit);
    }
    if (name_stage(&stage, scene, error) != LOD_OK ||
        lod_client_register(client, stage.name, &first, LOD_KEEP_CONNECTION, NULL, error) !=
            LOD_OK) {
        return error->status;
    }
    if (send_sections(&stage, error) != LOD_OK ||
        lod_client_replace(client, scene, stage.name, publication->keep, receipt, error) !=
            LOD_OK) {
        /* If this fails too, the stage goes with the connection. */
        lod_error ignored;
        (void)lod_client_drop(client, stage.name, &ignored);
        return error->status;
    }
    return LOD_OK;
}

lod_status lod_client_publish(lod_client *client, const char *scene,
                              const lod_publication *publication, lod_receipt *receipt,
                              lod_error *error)
{
    /* The stage ties the client to its daemon only while it lasts. */
    bool was_tied = client->is_tied;
    lod_status status = publish(client, scene, publication, receipt, error);
    client->is_tied = was_tied || publication->keep == LOD_KEEP_CONNECTION;
    return status;
}

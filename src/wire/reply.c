#include "wire/reply.h"

#include "base/text.h"
#include "wire/message.h"

#include <stdlib.h>
#include <string.h>

enum {
    TEXT_HEADER_SIZE = 5,
};

static int compare_texts(const void *left, const void *right)
{
    return lod_text_compare(*(const lod_text *)left, *(const lod_text *)right);
}

void wire_put_domains(wire_buffer *out, const lod_scene *scene, size_t max_size)
{
    lod_text domains[WIRE_MAX_LISTED_DOMAINS];
    size_t count = 0;
    size_t size = 0;
    for (size_t cursor = 0;
         count < LOD_COUNT_OF(domains) && lod_scene_next_domain(scene, &cursor, &domains[count]);
         count++) {
        size += domains[count].size + TEXT_HEADER_SIZE;
        if (size > max_size) {
            break;
        }
    }
    qsort(domains, count, sizeof *domains, compare_texts);
    wire_pack_string(out, "domains");
    wire_pack_list(out, count);
    for (size_t at = 0; at < count; at++) {
        wire_pack_text(out, domains[at]);
    }
}

lod_status wire_read_selection(wire_arena *arena, const wire_value *value, void *out,
                               lod_error *error)
{
    lod_selection *selection = out;
    if (value->type == MSGPACK_OBJECT_NIL) {
        *selection = LOD_INACTIVE;
        return LOD_OK;
    }
    if (value->type == MSGPACK_OBJECT_STR) {
        size_t index = 0;
        lod_status status =
            wire_read_choice(value, (const char *[]){"none", "all"}, 2, &index, error);
        *selection = index == 0 ? LOD_NONE : LOD_ALL;
        return status;
    }
    if (wire_read_float(arena, value, selection, error) != LOD_OK) {
        return error->status;
    }
    bool is_index = *selection >= 0 && *selection < 0x1p32F;
    return is_index ? LOD_OK : lod_fail(error, LOD_BAD_REQUEST, "not the index of an item");
}

lod_status wire_read_budget_state(wire_arena *arena, const wire_value *value, void *out,
                                  lod_error *error)
{
    uint32_t state = 0;
    if (wire_read_uint32(arena, value, &state, error) != LOD_OK) {
        return error->status;
    }
    *(uint16_t *)out = (uint16_t)state;
    return state <= UINT16_MAX ? LOD_OK
                               : lod_fail(error, LOD_BAD_REQUEST, "must be at most %d", UINT16_MAX);
}

void wire_pack_edited(wire_buffer *out, const wire_edited *edited)
{
    wire_begin_notification(out, "edited");
    wire_pack_map(out, (size_t)4 + edited->reset + edited->has_assets + (edited->meta.size > 0));
    wire_put_text(out, "scene", edited->scene);
    wire_put_uint(out, "revision", edited->revision);
    wire_pack_string(out, "roots");
    wire_pack_list(out, edited->root_count);
    wire_pack_raw(out, edited->roots);
    wire_pack_string(out, "removed");
    wire_pack_list(out, edited->removed_count);
    wire_pack_raw(out, edited->removed);
    if (edited->reset) {
        wire_put_bool(out, "reset", true);
    }
    if (edited->has_assets) {
        wire_put_bool(out, "assets", true);
    }
    if (edited->meta.size > 0) {
        wire_pack_string(out, "meta");
        wire_pack_raw(out, edited->meta);
    }
}

void wire_pack_watched_camera(wire_buffer *out, uint32_t view, lod_text camera, bool connected)
{
    wire_begin_notification(out, "camera");
    wire_pack_map(out, 3);
    wire_put_uint(out, "view", view);
    wire_pack_string(out, "camera");
    if (camera.size > 0) {
        wire_pack_raw(out, camera);
    } else {
        wire_pack_nil(out);
    }
    wire_put_bool(out, "connected", connected);
}

void wire_pack_closed(wire_buffer *out, uint32_t view, const char *reason)
{
    wire_begin_notification(out, "closed");
    wire_pack_map(out, 2);
    wire_put_uint(out, "view", view);
    wire_put_string(out, "reason", reason);
}

void wire_pack_shutdown(wire_buffer *out)
{
    wire_begin_notification(out, "shutdown");
    wire_pack_map(out, 0);
}

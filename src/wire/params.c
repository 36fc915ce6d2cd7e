/* Packs requests: the inverse of request.c, for clients. */
#include "wire/changes.h"
#include "wire/move.h"
#include "wire/request.h"
#include "wire/scene.h"

/* Like every function here, these return how many keys they packed. */
static size_t put_text_if_any(wire_buffer *out, const char *key, lod_text text)
{
    if (text.data == NULL) {
        return 0;
    }
    wire_put_text(out, key, text);
    return 1;
}

static size_t put_uint_if(wire_buffer *out, bool wanted, const char *key, uint64_t value)
{
    if (wanted) {
        wire_put_uint(out, key, value);
    }
    return wanted;
}

static size_t put_view(wire_buffer *out, const wire_request *request)
{
    return put_uint_if(out, true, "view", request->view);
}

static size_t put_get(wire_buffer *out, const wire_request *request)
{
    if (request->get.roots != NULL) {
        wire_pack_string(out, "roots");
        wire_pack_keys(out, request->get.roots, request->get.root_count);
        return 1;
    }
    size_t count = put_uint_if(out, request->get.cursor > 0, "cursor", request->get.cursor);
    return count + put_uint_if(out, request->get.limit > 0, "limit", request->get.limit);
}

static size_t put_register(wire_buffer *out, const lod_edit *edit)
{
    size_t count = put_uint_if(out, edit->first_root > 0, "first_root", edit->first_root);
    if (edit->owner != 0) {
        count++;
        wire_put_bool(out, "owned", true);
    }
    if (edit->if_revision != NULL) {
        count++;
        wire_put_uint(out, "if_revision", *edit->if_revision);
    }
    return count + wire_put_edit(out, edit);
}

static size_t put_renamings(wire_buffer *out, const wire_renamings *list)
{
    wire_pack_string(out, "scenes");
    wire_pack_list(out, list->count);
    for (size_t at = 0; at < list->count; at++) {
        wire_pack_map(out, 2);
        wire_put_text(out, "scene", list->at[at].scene);
        wire_put_text(out, "from", list->at[at].from);
    }
    return 1;
}

static size_t put_held(wire_buffer *out, const lod_held *held)
{
    wire_pack_string(out, "roots");
    wire_pack_keys(out, held->roots, held->count);
    wire_pack_string(out, "lods");
    wire_pack_list(out, held->count);
    for (size_t at = 0; at < held->count; at++) {
        wire_pack_selection(out, held->selections[at]);
    }
    return 2 + put_uint_if(out, held->budget_state > 0, "budget_state", held->budget_state);
}

static size_t put_own(wire_buffer *out, const wire_request *request)
{
    size_t count = 0;
    switch (request->method) {
    case WIRE_VIEW_CAMERA:
        count = put_view(out, request);
        count += put_uint_if(out, request->has_seq, "seq", request->seq);
        return count + wire_put_camera(out, &request->camera);
    case WIRE_HELLO:
        wire_put_uint(out, "protocol", request->hello.protocol);
        return 1 + put_text_if_any(out, "token", request->hello.token);
    case WIRE_SCENE_REGISTER:
        if (request->is_from_backup) {
            wire_put_bool(out, "from_backup", true);
        }
        return request->is_from_backup + put_register(out, &request->edit);
    case WIRE_SCENE_MOVE:
        return wire_put_move(out, &request->move);
    case WIRE_SCENE_REPLACE:
        return put_text_if_any(out, "from", request->from);
    case WIRE_SCENE_GET:
        return put_get(out, request);
    case WIRE_SCENE_FOLLOW:
        wire_put_bool(out, "moves", request->follow.moves);
        wire_put_bool(out, "stop", request->follow.stop);
        return 2;
    case WIRE_SCENE_EVALUATE:
        wire_pack_string(out, "camera");
        wire_pack_camera(out, &request->camera);
        return 1 + wire_put_options(out, &request->options);
    case WIRE_VIEW_OPEN:
        return wire_put_options(out, &request->options);
    case WIRE_VIEW_SET:
        count = put_view(out, request);
        return count + wire_put_options(out, &request->options);
    case WIRE_VIEW_OVERRIDE:
        wire_pack_string(out, "overrides");
        wire_pack_overrides(out, request->edit.overrides, request->edit.override_count);
        return 1 + put_view(out, request);
    case WIRE_VIEW_EXPLAIN:
        wire_pack_string(out, "root");
        wire_pack_key(out, request->root);
        return 1 + put_view(out, request);
    case WIRE_VIEW_WATCH:
        if (request->wants_cameras) {
            wire_put_bool(out, "cameras", true);
        }
        return request->wants_cameras;
    case WIRE_VIEW_RESUME:
        return put_text_if_any(out, "resume", request->resume);
    case WIRE_VIEW_RESTORE:
        count = put_view(out, request);
        return count + put_held(out, &request->restore.held);
    case WIRE_VIEW_CLOSE:
        return put_view(out, request);
    case WIRE_CLIENT_LIST:
        return put_uint_if(out, request->client > 0, "cursor", request->client);
    case WIRE_CLIENT_CLOSE:
        return put_uint_if(out, true, "client", request->client);
    case WIRE_BACKUP_READ:
        return put_uint_if(out, request->page > 0, "page", request->page);
    case WIRE_BACKUP_RESTORE:
        return put_renamings(out, &request->renamings);
    default:
        return 0;
    }
}

void wire_pack_params(wire_buffer *out, const wire_request *request)
{
    size_t map = wire_begin_map(out);
    size_t count = put_text_if_any(out, "scene", request->scene);
    count += put_text_if_any(out, "name", request->name);
    count += put_text_if_any(out, "edit_id", request->edit_id);
    count += put_text_if_any(out, "keep", lod_text_of(wire_keep_name(request->keep)));
    wire_pack_end(out, map, count + put_own(out, request));
}

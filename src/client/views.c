/* The view.* methods. */
#include "client/call.h"
#include "wire/reply.h"
#include "wire/scene.h"

static lod_status read_opened(wire_arena *arena, const wire_value *value, void *out,
                              lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_REQUIRED("view", wire_read_uint32, lod_opened, view),
        WIRE_OPTIONAL("meta", wire_read_opaque, lod_opened, meta),
        WIRE_OPTIONAL("resume", wire_read_text, lod_opened, resume),
        WIRE_OPTIONAL("scene", wire_read_text, lod_opened, scene),
    };
    *(lod_opened *)out = (lod_opened){0};
    return wire_read_tables(arena, value, &WIRE_TABLE(fields, out), 1, error);
}

lod_status lod_client_open_view(lod_client *client, const char *scene,
                                const lod_view_request *request, lod_opened *opened,
                                lod_error *error)
{
    lod_view_request wanted = request == NULL ? (lod_view_request){0} : *request;
    wire_request open = {
        .method = WIRE_VIEW_OPEN,
        .scene = lod_text_of(scene),
        .name = lod_text_of(wanted.name),
        .options = wire_options_of(wanted.options, wanted.lockstep),
    };
    return client_call(client, &open, (client_result){read_opened, opened}, error);
}

lod_status lod_client_watch(lod_client *client, const char *name, lod_opened *opened,
                            lod_error *error)
{
    return lod_client_watch_in(client, NULL, name, opened, error);
}

lod_status lod_client_watch_in(lod_client *client, const char *scene, const char *name,
                               lod_opened *opened, lod_error *error)
{
    wire_request request = {
        .method = WIRE_VIEW_WATCH, .scene = lod_text_of(scene), .name = lod_text_of(name)};
    return client_call(client, &request, (client_result){read_opened, opened}, error);
}

lod_status lod_client_resume(lod_client *client, lod_text resume, lod_opened *opened,
                             lod_error *error)
{
    wire_request request = {.method = WIRE_VIEW_RESUME, .resume = resume};
    return client_call(client, &request, (client_result){read_opened, opened}, error);
}

static wire_request camera_request(uint32_t view, const lod_camera *camera, const uint64_t *seq)
{
    return (wire_request){
        .method = WIRE_VIEW_CAMERA,
        .view = view,
        .camera = *camera,
        .has_seq = seq != NULL,
        .seq = seq == NULL ? 0 : *seq,
    };
}

lod_status lod_client_camera(lod_client *client, uint32_t view, const lod_camera *camera,
                             const uint64_t *seq, lod_error *error)
{
    wire_request request = camera_request(view, camera, seq);
    return client_call(client, &request, (client_result){0}, error);
}

lod_status lod_client_send_camera(lod_client *client, uint32_t view, const lod_camera *camera,
                                  const uint64_t *seq, lod_error *error)
{
    wire_request request = camera_request(view, camera, seq);
    return client_notify(client, &request, error);
}

lod_status lod_client_set_view(lod_client *client, uint32_t view, const lod_view_options *options,
                               bool lockstep, lod_error *error)
{
    wire_request request = {
        .method = WIRE_VIEW_SET,
        .view = view,
        .options = wire_options_of(options, lockstep),
    };
    return client_call(client, &request, (client_result){0}, error);
}

lod_status lod_client_override(lod_client *client, uint32_t view, const lod_override *overrides,
                               size_t count, lod_error *error)
{
    wire_request request = {
        .method = WIRE_VIEW_OVERRIDE,
        .view = view,
        .edit = {.overrides = overrides, .override_count = count},
    };
    return client_call(client, &request, (client_result){0}, error);
}

lod_status lod_client_explain(lod_client *client, uint32_t view, lod_key root,
                              lod_explanation *explanation, lod_error *error)
{
    wire_request request = {.method = WIRE_VIEW_EXPLAIN, .view = view, .root = root};
    return client_call(client, &request, (client_result){wire_read_explanation, explanation},
                       error);
}

lod_status lod_client_close_view(lod_client *client, uint32_t view, lod_error *error)
{
    wire_request request = {.method = WIRE_VIEW_CLOSE, .view = view};
    lod_status status = client_call(client, &request, (client_result){0}, error);
    if (status == LOD_OK) {
        client_notifications_forget(&client->notifications, view);
    }
    return status;
}

/* The view.* methods. */
#include "client/connect.h"
#include "client/handover.h"
#include "wire/reply.h"

#include <inttypes.h>

static bool keeps_views(const lod_client *client)
{
    return client->route.retry_ms > 0;
}

/* Opens, watches or resumes. */
static lod_status attach(lod_client *client, const wire_request *request, lod_opened *opened,
                         lod_error *error)
{
    client_opening opening = {client, 0, opened};
    if (client_check_idle(client, error) != LOD_OK) {
        return error->status;
    }
    if (keeps_views(client)) {
        const client_view *view = client_kept_add(&client->kept, request);
        if (view == NULL) {
            return lod_fail_memory(error);
        }
        opening.number = view->number;
    }
    lod_status status =
        client_call(client, request, (client_result){client_read_opening, &opening}, error);
    client_view *view = client_kept_find(&client->kept, opening.number);
    if (status != LOD_OK && view != NULL) {
        client_kept_remove(&client->kept, view);
    }
    client->is_tied |= status == LOD_OK && !keeps_views(client);
    return status;
}

/* Gives the request the number by which the daemon knows its view, and takes note of a camera. */
static lod_status direct(lod_client *client, wire_request *request, lod_error *error)
{
    if (!keeps_views(client)) {
        return LOD_OK;
    }
    client_view *view = client_kept_find(&client->kept, request->view);
    if (client_check_idle(client, error) != LOD_OK) {
        return error->status;
    }
    if (view == NULL) {
        return lod_fail(error, LOD_NOT_FOUND, "no view %" PRIu32 " on this connection",
                        request->view);
    }
    if (request->method == WIRE_VIEW_CAMERA) {
        client_view_note(view, request);
    }
    request->view = view->remote;
    return LOD_OK;
}

static lod_status call(lod_client *client, wire_request *request, client_result result,
                       lod_error *error)
{
    lod_status status = direct(client, request, error);
    return status == LOD_OK ? client_call(client, request, result, error) : status;
}

/* For options and overrides. The request may have borrowed from the last response, so what the
 * daemon has accepted is read back from the message. */
static lod_status call_and_note(lod_client *client, wire_request *request, lod_error *error)
{
    uint32_t number = request->view;
    lod_status status = call(client, request, (client_result){0}, error);
    client_view *view = client_kept_find(&client->kept, number);
    if (status != LOD_OK || view == NULL) {
        return status;
    }
    wire_arena *arena = &client->response_arena;
    wire_message message;
    wire_request sent;
    lod_error ignored;
    if (wire_message_read(arena, wire_buffer_bytes(&client->request), &message, &ignored) ==
            LOD_OK &&
        wire_request_read(arena, request->method, &message, &sent, &ignored) == LOD_OK) {
        client_view_note(view, &sent);
    } else {
        view->is_incomplete = true;
    }
    return LOD_OK;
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
    return attach(client, &open, opened, error);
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
    lod_status status = attach(client, &request, opened, error);
    /* A name is known only to its view's daemon, so each is asked. */
    for (size_t asked = 1; status == LOD_NOT_FOUND && asked < client->route.targets.count &&
                           client_move_on(client, error);
         asked++) {
        status = attach(client, &request, opened, error);
    }
    return status;
}

lod_status lod_client_resume(lod_client *client, lod_text resume, lod_opened *opened,
                             lod_error *error)
{
    wire_request request = {.method = WIRE_VIEW_RESUME, .resume = resume};
    return attach(client, &request, opened, error);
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
    return call(client, &request, (client_result){0}, error);
}

lod_status lod_client_send_camera(lod_client *client, uint32_t view, const lod_camera *camera,
                                  const uint64_t *seq, lod_error *error)
{
    wire_request request = camera_request(view, camera, seq);
    lod_status status = direct(client, &request, error);
    return status == LOD_OK ? client_notify(client, &request, error) : status;
}

lod_status lod_client_set_view(lod_client *client, uint32_t view, const lod_view_options *options,
                               bool lockstep, lod_error *error)
{
    wire_request request = {
        .method = WIRE_VIEW_SET,
        .view = view,
        .options = wire_options_of(options, lockstep),
    };
    return call_and_note(client, &request, error);
}

lod_status lod_client_override(lod_client *client, uint32_t view, const lod_override *overrides,
                               size_t count, lod_error *error)
{
    wire_request request = {
        .method = WIRE_VIEW_OVERRIDE,
        .view = view,
        .edit = {.overrides = overrides, .override_count = count},
    };
    return call_and_note(client, &request, error);
}

lod_status lod_client_explain(lod_client *client, uint32_t view, lod_key root,
                              lod_explanation *explanation, lod_error *error)
{
    wire_request request = {.method = WIRE_VIEW_EXPLAIN, .view = view, .root = root};
    return call(client, &request, (client_result){wire_read_explanation, explanation}, error);
}

lod_status lod_client_close_view(lod_client *client, uint32_t view, lod_error *error)
{
    wire_request request = {.method = WIRE_VIEW_CLOSE, .view = view};
    lod_status status = call(client, &request, (client_result){0}, error);
    if (status == LOD_OK) {
        client_notifications_forget(&client->notifications, request.view);
    }
    /* Even with no connection, it is not to be brought back. */
    client_view *kept = client->is_busy ? NULL : client_kept_find(&client->kept, view);
    if (kept != NULL) {
        client_kept_remove(&client->kept, kept);
    }
    return status;
}

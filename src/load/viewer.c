/* A viewer's conversation. */
#include "load/run.h"
#include "wire/request.h"

#include <assert.h>

/* Request 0 is hello, and one for each view opens it. */
static uint64_t first_camera(const load_state *run)
{
    return 1 + run->views_each;
}

static void compose(const load_viewer *viewer, wire_request *request, lod_eye *eye)
{
    const load_state *run = viewer->run;
    const load_plan *plan = run->plan;
    if (viewer->answered == 0) {
        request->method = WIRE_HELLO;
        request->hello.protocol = WIRE_PROTOCOL;
        request->hello.token = lod_text_of(plan->connection.token);
    } else if (viewer->answered < first_camera(run)) {
        request->method = WIRE_VIEW_OPEN;
        request->scene = lod_text_of(plan->scene);
        request->options = wire_options_of(plan->options, plan->lockstep);
    } else {
        assert(run->views_each > 0);
        uint64_t camera = viewer->answered - first_camera(run);
        size_t view = viewer->first_view + (size_t)(camera % run->views_each);
        request->method = WIRE_VIEW_CAMERA;
        request->view = run->view_numbers[view];
        request->camera = lod_camera_of(eye);
        plan->aim(plan->context, view, camera / run->views_each, eye, &request->camera);
    }
}

void load_viewer_ask(load_viewer *viewer)
{
    load_state *run = viewer->run;
    wire_request request = {0};
    lod_eye eye = lod_eye_at((lod_vec3){0});
    if (run->is_winding_up) {
        request.method = WIRE_VIEW_CLOSE;
        request.view = run->view_numbers[viewer->first_view + viewer->closed++];
    } else {
        compose(viewer, &request, &eye);
    }
    wire_buffer_rewind(&run->request, 0);
    wire_begin_request(&run->request, (uint32_t)viewer->answered, wire_method_name(request.method));
    wire_pack_params(&run->request, &request);
    if (run->request.failed) {
        lod_error error;
        lod_fail_memory(&error);
        load_fail(run, &error);
        return;
    }
    viewer->sent_at = uv_hrtime();
    load_viewer_send(viewer, wire_buffer_bytes(&run->request));
}

static lod_status hear_response(load_viewer *viewer, const wire_message *response, lod_error *error)
{
    load_state *run = viewer->run;
    if (viewer->sent_at == 0 || response->id != (uint32_t)viewer->answered) {
        return lod_fail(error, LOD_UNAVAILABLE, "the server sent a response to no request");
    }
    if (response->error != NULL) {
        return wire_error_read(response->error, error);
    }
    const wire_value *view = wire_find(response->result, "view");
    if (view != NULL && viewer->answered > 0 && viewer->answered < first_camera(run)) {
        uint32_t *number = &run->view_numbers[viewer->first_view + viewer->answered - 1];
        if (wire_read_uint32(NULL, view, number, error) != LOD_OK) {
            return error->status;
        }
    }
    run->heard_at = uv_hrtime();
    if (run->is_measuring) {
        run->result->cameras++;
        load_histogram_add(&run->result->latency, run->heard_at - viewer->sent_at);
    }
    viewer->sent_at = 0;
    viewer->answered++;

    uint64_t setting_up = first_camera(run) + run->views_each;
    run->ready += viewer->answered == setting_up;
    if (run->is_winding_up && viewer->closed == run->views_each) {
        run->finished++;
    } else if (run->is_winding_up || viewer->answered < setting_up ||
               (run->ready_at != 0 && run->plan->rate == 0)) {
        load_viewer_ask(viewer);
    }
    return LOD_OK;
}

static lod_status hear_message(load_viewer *viewer, lod_text bytes, lod_error *error)
{
    static const char changes[] = "\223\002\247changes";
    load_state *run = viewer->run;
    if (bytes.size >= sizeof changes &&
        lod_text_equal((lod_text){bytes.data, sizeof changes - 1}, lod_text_of(changes))) {
        run->result->notifications += run->is_measuring;
        return LOD_OK;
    }
    wire_message message;
    wire_arena_clear(&run->arena);
    if (wire_message_read(&run->arena, bytes, &message, error) != LOD_OK) {
        return error->status;
    }
    if (message.kind == WIRE_RESPONSE) {
        return hear_response(viewer, &message, error);
    }
    const wire_value *params = NULL;
    if (lod_text_equal(message.method, lod_text_of("error")) &&
        wire_message_params(&message, &params, error) == LOD_OK) {
        return wire_error_read(params, error);
    }
    return LOD_OK;
}

void load_viewer_hear(load_viewer *viewer, lod_text bytes)
{
    load_state *run = viewer->run;
    lod_error error;
    run->result->bytes_received += run->is_measuring ? bytes.size : 0;
    wire_pack_raw(&viewer->inbox.bytes, bytes);
    lod_status status = viewer->inbox.bytes.failed ? lod_fail_memory(&error) : LOD_OK;
    lod_text message;
    while (status == LOD_OK && !run->is_over &&
           (status = client_inbox_take(&viewer->inbox, &message, &error)) == LOD_OK &&
           message.size > 0) {
        status = hear_message(viewer, message, &error);
    }
    if (status != LOD_OK) {
        load_fail(run, &error);
    }
}

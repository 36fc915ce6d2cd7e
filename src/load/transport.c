/* A viewer's bytes, over a socket or a WebSocket. */
#include "load/run.h"

#include <string.h>

static void on_socket(uv_poll_t *poll, int status, int events);

static void watch_socket(load_viewer *viewer)
{
    bool awaits_room = viewer->unsent.count > 0 || client_link_is_sending(&viewer->link);
    if (awaits_room != viewer->awaits_room) {
        viewer->awaits_room = awaits_room;
        uv_poll_start(&viewer->poll, awaits_room ? UV_READABLE | UV_WRITABLE : UV_READABLE,
                      on_socket);
    }
}

static lod_status send_unsent(load_viewer *viewer, lod_error *error)
{
    lod_text rest = wire_buffer_bytes(&viewer->unsent);
    lod_status status = client_link_send(&viewer->link, &rest, error);
    if (rest.size > 0) {
        memmove(viewer->unsent.at, rest.data, rest.size);
    }
    viewer->unsent.count = rest.size;
    watch_socket(viewer);
    return status;
}

static void on_socket(uv_poll_t *poll, int status, int events)
{
    load_viewer *viewer = poll->data;
    load_state *run = viewer->run;
    lod_error error;
    run->input.count = 0;
    /* After an error on the socket, reading tells which. */
    if (((status < 0 || (events & UV_READABLE)) &&
         client_link_receive(&viewer->link, &run->input, &error) != LOD_OK) ||
        ((events & UV_WRITABLE) && send_unsent(viewer, &error) != LOD_OK)) {
        load_fail(run, &error);
    } else if (run->input.count > 0) {
        load_viewer_hear(viewer, wire_buffer_bytes(&run->input));
    }
}

static void on_line_opened(void *viewer)
{
    load_viewer_ask(viewer);
}

static void on_line_received(void *viewer, const char *bytes, size_t size)
{
    load_viewer_hear(viewer, (lod_text){bytes, size});
}

static void on_line_closed(void *viewer, const char *cause)
{
    lod_error error;
    lod_fail(&error, LOD_UNAVAILABLE, "a WebSocket closed: %s", cause);
    load_fail(((load_viewer *)viewer)->run, &error);
}

lod_status load_viewer_connect(load_viewer *viewer, lod_error *error)
{
    static const lod_line_listener listener = {on_line_opened, on_line_received, on_line_closed};
    load_state *run = viewer->run;
    if (run->dialer != NULL) {
        return lod_dialer_dial(run->dialer, &listener, viewer, &viewer->line, error);
    }
    if (client_link_open(&viewer->link, &run->target, error) != LOD_OK) {
        return error->status;
    }
    int failure = uv_poll_init(&run->loop, &viewer->poll, viewer->link.socket);
    if (failure != 0) {
        client_link_close(&viewer->link);
        return lod_fail(error, LOD_UNAVAILABLE, "cannot poll a socket: %s", uv_strerror(failure));
    }
    viewer->is_polled = true;
    viewer->poll.data = viewer;
    uv_poll_start(&viewer->poll, UV_READABLE, on_socket);
    load_viewer_ask(viewer);
    return LOD_OK;
}

void load_viewer_send(load_viewer *viewer, lod_text bytes)
{
    lod_error error;
    if (viewer->run->dialer != NULL) {
        if (!lod_line_send(viewer->line, bytes.data, bytes.size)) {
            on_line_closed(viewer, "it takes no more");
        }
        return;
    }
    /* Nothing is unsent here, since the last request has been answered. */
    if (client_link_send(&viewer->link, &bytes, &error) != LOD_OK) {
        load_fail(viewer->run, &error);
        return;
    }
    wire_pack_raw(&viewer->unsent, bytes);
    if (viewer->unsent.failed) {
        lod_fail_memory(&error);
        load_fail(viewer->run, &error);
        return;
    }
    watch_socket(viewer);
}

void load_viewer_disconnect(load_viewer *viewer)
{
    if (viewer->is_polled) {
        viewer->is_polled = false;
        uv_close((uv_handle_t *)&viewer->poll, NULL);
        client_link_close(&viewer->link);
    }
}

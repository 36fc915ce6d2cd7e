/* Cameras that come in ticks: one on each connection, and then every answer is read. */
#include "event.h"
#include "sections.h"
#include "wire/message.h"

#include <unistd.h>

enum {
    WARM_TICKS = 20,
};

static void take_tick(const peer *viewers, const wire_buffer *cameras, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        if (write(viewers[at].socket, cameras[at].at, cameras[at].count) !=
            (ssize_t)cameras[at].count) {
            die("cannot send a camera");
        }
    }
    for (size_t at = 0; at < count; at++) {
        await_response(viewers[at].socket);
    }
}

double rate_in_ticks(const stage *on, const server *to, size_t count, double duration)
{
    static made_camera made;
    peer *viewers = must_have(calloc(count, sizeof *viewers));
    wire_buffer *cameras = must_have(calloc(count, sizeof *cameras));
    lod_view_options options = stage_options(on, 0);
    for (size_t at = 0; at < count; at++) {
        peer_connect(&viewers[at], to, PEER_PLAIN);
        ask_to_open(&viewers[at], SCENE, &options, NULL);
    }
    peers_finish(viewers, count);

    double spent = 0;
    size_t tick = 0;
    for (; tick <= WARM_TICKS + 1 || spent < duration; tick++) {
        for (size_t at = 0; at < count; at++) {
            walk along = stage_walk(on, at);
            stage_camera(on, &along, tick, &made);
            wire_buffer_rewind(&cameras[at], 0);
            wire_begin_request(&cameras[at], 0, "view.camera");
            wire_pack_params(
                &cameras[at],
                &(wire_request){WIRE_VIEW_CAMERA, .view = viewers[at].view, .camera = made.camera});
        }
        double start = wall_time();
        take_tick(viewers, cameras, count);
        spent += tick < WARM_TICKS ? 0 : wall_time() - start;
    }
    for (size_t at = 0; at < count; at++) {
        peer_hang_up(&viewers[at]);
        wire_buffer_free(&viewers[at].unsent);
        wire_buffer_free(&cameras[at]);
    }
    free(cameras);
    free(viewers);
    return (double)((tick - WARM_TICKS) * count) / spent;
}

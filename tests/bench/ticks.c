#include "ticks.h"

#include "event.h"
#include "report.h"
#include "wire/message.h"

#include <unistd.h>

enum {
    FIRST_TICKS = 16,
    WARM_TICKS = 4, /* of each run, since something else has had the caches */
};

struct ticker {
    const stage *on;
    pid_t server;
    size_t count, tick;
    peer viewers[];
};

/* Each is left as its peer's `unsent`. */
static void pack_cameras(ticker *self)
{
    static made_camera made;
    for (size_t at = 0; at < self->count; at++) {
        peer *viewer = &self->viewers[at];
        walk along = stage_walk(self->on, at);
        stage_camera(self->on, &along, self->tick, &made);
        wire_buffer_rewind(&viewer->unsent, 0);
        wire_begin_request(&viewer->unsent, 0, "view.camera");
        wire_pack_params(&viewer->unsent, &(wire_request){WIRE_VIEW_CAMERA, .view = viewer->view,
                                                          .camera = made.camera});
    }
    self->tick++;
}

static void take_tick(const ticker *self)
{
    for (const peer *each = self->viewers; each < self->viewers + self->count; each++) {
        if (write(each->socket, each->unsent.at, each->unsent.count) !=
            (ssize_t)each->unsent.count) {
            die("cannot send a camera");
        }
    }
    for (const peer *each = self->viewers; each < self->viewers + self->count; each++) {
        await_response(each->socket);
    }
}

static void warm(ticker *self, size_t ticks)
{
    for (size_t at = 0; at < ticks; at++) {
        pack_cameras(self);
        take_tick(self);
    }
}

ticker *start_ticker(const stage *on, const server *to, size_t connections)
{
    ticker *self = must_have(calloc(1, sizeof *self + connections * sizeof(peer)));
    *self = (ticker){on, to->pid, connections};
    lod_view_options options = stage_options(on, 0);
    for (size_t at = 0; at < connections; at++) {
        peer_connect(&self->viewers[at], to, PEER_PLAIN);
        ask_to_open(&self->viewers[at], SCENE, &options, NULL);
    }
    peers_finish(self->viewers, connections);
    warm(self, FIRST_TICKS);
    return self;
}

tick_rate run_ticker(ticker *self, double duration)
{
    warm(self, WARM_TICKS);
    double cameras = 0;
    double spent = 0;
    double client_time = 0;
    double server_time = time_used_by(self->server);
    while (spent < duration || cameras < (double)(2 * self->count)) {
        pack_cameras(self);
        double start = wall_time();
        double used = processor_time();
        take_tick(self);
        client_time += processor_time() - used;
        spent += wall_time() - start;
        cameras += (double)self->count;
    }
    server_time = time_used_by(self->server) - server_time;
    return (tick_rate){cameras / spent, server_time / cameras, client_time / cameras};
}

void stop_ticker(ticker *self)
{
    for (size_t at = 0; at < self->count; at++) {
        peer_hang_up(&self->viewers[at]);
        wire_buffer_free(&self->viewers[at].unsent);
    }
    free(self);
}

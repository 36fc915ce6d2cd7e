#include "bystander.h"

#include "event.h"
#include "report.h"

#define CAMERA_PAUSE 1e-3
#define LAG_PAUSE 2.0

/* In memory that both processes share. */
struct bystander {
    pid_t pid;
    _Atomic double longest, longest_until_read;
    _Atomic double asked_at; /* 0 while nothing is unanswered */
};

static _Noreturn void keep_viewing(bystander *self, const server *to, const char *scene,
                                   const stage *on)
{
    static made_camera made;
    peer viewer = {0};
    lod_view_options options = stage_options(on, 0);
    walk along = stage_walk(on, 1);
    peer_connect(&viewer, to, PEER_LOCAL);
    ask_to_open(&viewer, scene, &options, NULL);
    peers_finish(&viewer, 1);
    for (size_t step = 0; viewer.refusals == 0 && !viewer.was_disconnected; step++) {
        stage_camera(on, &along, step, &made);
        peer_ask(&viewer,
                 (wire_request){WIRE_VIEW_CAMERA, .view = viewer.view, .camera = made.camera});
        self->asked_at = wall_time();
        peers_finish(&viewer, 1);
        double wait = step == 0 ? 0 : wall_time() - self->asked_at;
        self->longest = fmax(self->longest, wait - viewer.unread_for);
        self->longest_until_read = fmax(self->longest_until_read, wait);
        self->asked_at = 0;
        if (step == 0) {
            await_parent();
        }
        rest(CAMERA_PAUSE);
    }
    self->longest = INFINITY;
    exit(EXIT_SUCCESS);
}

bystander *start_viewing(const server *to, const char *scene, const stage *on)
{
    bystander *self = share_memory(sizeof *self);
    pid_t pid = start_child();
    if (pid == 0) {
        keep_viewing(self, to, scene, on);
    }
    self->pid = pid;
    if (!await_child(pid)) {
        die("a bystander could not open its view");
    }
    release_child(pid);
    return self;
}

static _Noreturn void keep_reading_lag(bystander *self, const server *to)
{
    for (;;) {
        rest(LAG_PAUSE);
        self->longest = fmax(self->longest, read_stat(to, "loop_lag_seconds"));
    }
}

bystander *start_reading_lag(const server *to)
{
    bystander *self = share_memory(sizeof *self);
    pid_t pid = start_child();
    if (pid == 0) {
        keep_reading_lag(self, to);
    }
    self->pid = pid;
    return self;
}

longest_wait stop_bystander(bystander *self)
{
    double now = wall_time();
    double asked_at = self->asked_at;
    double delivered = fmax(self->longest, asked_at > 0 ? now - asked_at : 0);
    longest_wait longest = {delivered, fmax(self->longest_until_read, delivered)};
    stop_process(self->pid);
    unshare_memory(self, sizeof *self);
    return longest;
}

/* What comes before and after every event, and the steps that several share. */
#include "event.h"
#include "report.h"

#include <string.h>
#include <sys/resource.h>

enum {
    CHECKED_CLIENTS = 100,
    MOST_ADDED_ROOTS = 250000,
};

#define WATCHED "watched"

lod_camera camera_at(const stage *on, size_t place)
{
    static made_camera made;
    walk along = stage_walk(on, place);
    if (place == 0) {
        along.start = (lod_vec3){on->side / 2, 0, on->side / 2};
    }
    stage_camera(on, &along, 0, &made);
    return made.camera;
}

wire_request edit_request(const char *scene, lod_edit edit)
{
    return (wire_request){WIRE_SCENE_REGISTER, lod_text_of(scene), .edit = edit};
}

void ask_to_open(peer *viewer, const char *scene, const lod_view_options *options, const char *name)
{
    peer_ask(viewer, (wire_request){WIRE_VIEW_OPEN, lod_text_of(scene), .name = lod_text_of(name),
                                    .options = wire_options_of(options, false)});
}

void ask_camera(peer *viewer, lod_camera camera)
{
    if (viewer->has_view) {
        peer_ask(viewer, (wire_request){WIRE_VIEW_CAMERA, .view = viewer->view, .camera = camera});
    }
}

void ask_pings(trial *self)
{
    for (size_t at = 0; at < self->what->clients; at++) {
        peer_ask(&self->clients[at], (wire_request){WIRE_PING});
    }
}

void finish_clients(trial *self)
{
    peers_finish(self->clients, self->what->clients);
}

void open_watched_view(trial *self)
{
    ask_to_open(&self->actor, SCENE, &self->options, WATCHED);
    peers_finish(&self->actor, 1);
    ask_camera(&self->actor, camera_at(&self->on, 0));
    peers_finish(&self->actor, 1);
    self->role = CLIENTS_WATCH;
    for (size_t at = 0; at < self->what->clients; at++) {
        peer_ask(&self->clients[at], (wire_request){WIRE_VIEW_WATCH, .name = lod_text_of(WATCHED)});
    }
    ask_pings(self);
}

void start_watchers_in_turn(trial *self)
{
    open_watched_view(self);
    for (size_t at = 0; at < self->what->clients; at++) {
        peers_finish(&self->clients[at], 1);
        self->clients[at].notifications = 0;
    }
    ask_pings(self);
}

void teleport(trial *self)
{
    if (self->actor.refusals == 0) {
        ask_camera(&self->actor, camera_at(&self->on, self->watched_place + 1));
        peers_finish(&self->actor, 1);
        self->watched_place += self->actor.refusals == 0;
    }
}

static void allow_most_files(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

trial *trial_prepare(const event *what, const server *daemon, const stage *on)
{
    static trial self;
    self = (trial){what, *daemon, *on, stage_options(on, 0)};
    if (!what->is_from_file && !what->starts_empty) {
        lod_client *publisher = connect_to(daemon);
        register_stage(publisher, SCENE, on, LOD_KEEP_DEFAULT);
        lod_client_close(publisher);
    }
    allow_most_files();
    peer_connect(&self.actor, daemon, PEER_LOCAL);
    self.clients = must_have(calloc(what->clients + 1, sizeof(peer)));
    size_t spacing = (what->clients + CHECKED_CLIENTS - 1) / CHECKED_CLIENTS;
    for (size_t at = 0; at < what->clients; at++) {
        peer *client = &self.clients[at];
        peer_connect(client, daemon, PEER_REMOTE);
        if (at % spacing == 0) {
            client->shown_size = on->root_count + MOST_ADDED_ROOTS;
            client->shown = must_have(calloc(client->shown_size, 1));
        }
    }
    if (what->prepare != NULL) {
        what->prepare(&self);
    }
    return &self;
}

typedef struct built_stage {
    stage on;
    lod_scene *scene;
} built_stage;

static LOD_ARRAY(built_stage) built;

static lod_scene *scene_of(const stage *on)
{
    for (size_t at = 0; at < built.count; at++) {
        if (built.at[at].on.work == on->work && built.at[at].on.root_count == on->root_count) {
            return built.at[at].scene;
        }
    }
    lod_scene *scene = stage_scene(on);
    return must_have(lod_array_push(&built, (built_stage){*on, scene}) ? scene : NULL);
}

void trial_foresee(const stage *on)
{
    if (on != NULL) {
        scene_of(on);
    }
    while (on == NULL && built.count > 0) {
        lod_scene_destroy(built.at[--built.count].scene);
    }
}

static lod_scene *expected_scene(const trial *self)
{
    lod_scene *scene = scene_of(&self->on);
    if (self->actor.refusals == 0 && self->change.method == WIRE_SCENE_REGISTER) {
        must(lod_scene_edit(scene, &self->change.edit, &error));
    } else if (self->actor.refusals == 0 && self->change.method == WIRE_SCENE_MOVE) {
        must(lod_scene_move(scene, &self->change.move, NULL, &error));
    }
    return scene;
}

static bool shows_the_same(const trial *self, lod_scene *scene, size_t place, const peer *client)
{
    lod_stepper *stepper = must_have(lod_stepper_create());
    lod_camera camera = camera_at(&self->on, place);
    lod_view *view = NULL;
    lod_changes snapshot;
    must(lod_view_open(scene, &self->options, LOD_EVALUATOR_FAST, &view, &error));
    must(lod_view_step(view, &camera, stepper, &snapshot, &error));
    uint8_t *expected = must_have(calloc(client->shown_size, 1));
    for (const lod_change *root = snapshot.list; root < snapshot.list + snapshot.count; root++) {
        expected[root_number((lod_text){root->key.path, root->key.path_size})] =
            (uint8_t)(root->now + 1);
    }
    bool is_same = memcmp(expected, client->shown, client->shown_size) == 0;
    free(expected);
    lod_view_close(view);
    lod_stepper_destroy(stepper);
    return is_same;
}

static bool is_right(const trial *self, lod_scene *scene, size_t number)
{
    const peer *client = &self->clients[number];
    if (client->shown == NULL) {
        return client->notifications > 0 || self->actor.refusals > 0;
    }
    if (self->role == CLIENTS_FOLLOW) {
        return client->revision == self->actor.revision || client->resets > 0;
    }
    return shows_the_same(self, scene, self->role == CLIENTS_WATCH ? self->watched_place : number,
                          client);
}

/* Returns whether nothing befell it. */
static bool count_mishaps(const peer *one, outcome *all)
{
    all->refusals += one->refusals;
    all->refusal = one->refusals > 0 ? one->refusal : all->refusal;
    all->closed += one->was_closed;
    all->disconnected += one->was_disconnected;
    return one->refusals == 0 && !one->was_closed && !one->was_disconnected;
}

outcome trial_check(const trial *self)
{
    bool has_views = self->role == CLIENTS_VIEW || self->role == CLIENTS_WATCH;
    lod_scene *scene = has_views ? expected_scene(self) : NULL;
    outcome all = {0};
    count_mishaps(&self->actor, &all);
    for (size_t at = 0; at < self->what->clients; at++) {
        const peer *client = &self->clients[at];
        if (count_mishaps(client, &all) && self->role != CLIENTS_ASK) {
            *(is_right(self, scene, at) ? &all.right : &all.wrong) += 1;
            all.late_resets += client->resets > (has_views ? 1 : 0);
        }
    }
    return all;
}

/* Events that are no burst of work, but make the daemon hold memory. */
#include "event.h"
#include "report.h"

#include <stdio.h>

enum {
    REFILLED_SCENES = 10,
    FOLLOWED_SCENES = 1000,
    UNREAD_EDITS = 8,
    UNREAD_TELEPORTS = 10,
    EVALUATIONS = 4, /* for each client */
};

static figure scene_name(size_t number)
{
    figure name;
    (void)snprintf(name.text, sizeof name.text, "scene%zu", number);
    return name;
}

/* Returns whether the edit was made. */
static bool edit_scene(trial *self, const char *scene, lod_edit edit)
{
    size_t refusals = self->actor.refusals;
    peer_ask(&self->actor, edit_request(scene, edit));
    peers_finish(&self->actor, 1);
    return self->actor.refusals == refusals && !self->actor.was_disconnected;
}

static void fill_and_empty(trial *self, const char *scene)
{
    static lod_key keys[EDIT_SIZE];
    size_t filled = 0;
    while (filled < self->on.root_count &&
           edit_scene(self, scene, stage_edit(&self->on, filled, EDIT_SIZE))) {
        filled += EDIT_SIZE;
    }
    if (filled == 0) {
        die("%s took no roots, though the other scenes are empty", scene);
    }
    for (size_t first = 0; first < filled; first += EDIT_SIZE) {
        lod_edit added = stage_edit(&self->on, first, EDIT_SIZE);
        for (size_t at = 0; at < EDIT_SIZE; at++) {
            keys[at] = lod_key_of_path(added.roots[at].path);
        }
        edit_scene(self, scene, (lod_edit){.remove = keys, .remove_count = EDIT_SIZE});
    }
    if (read_stat(&self->daemon, "roots") > 0) {
        die("%s could not be emptied", scene);
    }
}

static void refill(trial *self)
{
    for (size_t at = 0; at < REFILLED_SCENES; at++) {
        fill_and_empty(self, scene_name(at).text);
    }
}

static void ask_to_follow(trial *self, const char *scene)
{
    for (size_t at = 0; at < self->what->clients; at++) {
        peer_ask(&self->clients[at], (wire_request){WIRE_SCENE_FOLLOW, lod_text_of(scene)});
    }
}

static void ask_to_follow_many(trial *self)
{
    for (size_t at = 0; at < FOLLOWED_SCENES; at++) {
        edit_scene(self, scene_name(at).text, (lod_edit){0});
        ask_to_follow(self, scene_name(at).text);
    }
}

static void start_followers(trial *self)
{
    self->role = CLIENTS_FOLLOW;
    ask_to_follow(self, SCENE);
    finish_clients(self);
    self->actor.revision = self->clients[0].revision;
    ask_pings(self);
}

static void edit_unread(trial *self)
{
    for (size_t at = 0; at < UNREAD_EDITS; at++) {
        edit_scene(self, SCENE,
                   stage_edit(&self->on, self->on.root_count + at * EDIT_SIZE, EDIT_SIZE));
    }
    peers_finish_slowly(self->clients, self->what->clients);
}

static void teleport_unread(trial *self)
{
    for (size_t at = 0; at < UNREAD_TELEPORTS; at++) {
        teleport(self);
    }
    peers_finish_slowly(self->clients, self->what->clients);
}

/* Of every root, which at the full size is too much for a message. */
static void ask_evaluations(trial *self)
{
    for (size_t at = 0; at < self->what->clients * EVALUATIONS; at++) {
        peer_ask(&self->clients[at / EVALUATIONS],
                 (wire_request){WIRE_SCENE_EVALUATE, lod_text_of(SCENE),
                                .camera = camera_at(&self->on, at),
                                .options = wire_options_of(NULL, false)});
    }
}

const event memory_events[] = {
    {"refill", "Ten scenes are filled to the limit and emptied", &forest, 0, NULL, refill,
     .starts_empty = true, .memory = 256 * 0x1p20},
    {"follows", "2,000 clients each follow 1,000 scenes", &forest, 2000, ask_to_follow_many,
     finish_clients, .is_small = true},
    {"slow-followers", "2,000 followers fall behind by 8 edits", &forest, 2000, start_followers,
     edit_unread, .is_small = true},
    {"slow-watchers", "1,000 watchers fall behind by 10 teleports", &forest, 1000,
     start_watchers_in_turn, teleport_unread, .is_small = true},
    {"evaluate", "32 `scene.evaluate`s of every root", &forest, 8, ask_evaluations, finish_clients},
    {NULL},
};

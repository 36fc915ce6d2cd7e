/* Ordinary events that give the daemon much to do at once. */
#include "event.h"
#include "report.h"

#include <stdio.h>
#include <string.h>

enum {
    LARGE_EDIT_SIZE = 14 << 20,
    REGISTERINGS = 2,
};

#define NEXT_SCENE_FILE "next.yaml"
#define NEXT_REACH 600.0

/* --- Views --- */

static void ask_for_views(trial *self)
{
    self->role = CLIENTS_VIEW;
    for (size_t at = 0; at < self->what->clients; at++) {
        ask_to_open(&self->clients[at], SCENE, &self->options, NULL);
    }
}

static void open_views(trial *self, size_t first, size_t count)
{
    peers_finish(self->clients + first, count);
    for (size_t at = first; at < first + count; at++) {
        ask_camera(&self->clients[at], camera_at(&self->on, at));
    }
    peers_finish(self->clients + first, count);
}

static void open_views_at_once(trial *self)
{
    open_views(self, 0, self->what->clients);
}

static void open_views_in_turn(trial *self)
{
    for (size_t at = 0; at < self->what->clients; at++) {
        open_views(self, at, 1);
    }
}

/* In turn, so that the lag that lodd reports afterwards is the event's. */
static void start_viewers(trial *self)
{
    ask_for_views(self);
    open_views_in_turn(self);
    ask_pings(self);
}

static void ask_for_full_views(trial *self)
{
    self->options.sparse = false;
    ask_for_views(self);
}

static void lose_connections(trial *self)
{
    ask_for_views(self);
    open_views_in_turn(self);
    for (peer *viewer = self->clients; viewer < self->clients + self->what->clients; viewer++) {
        peer_hang_up(viewer);
        viewer->notifications = viewer->resets = 0;
        if (viewer->shown != NULL) {
            memset(viewer->shown, 0, viewer->shown_size);
        }
        peer_ask(viewer, (wire_request){WIRE_VIEW_RESUME, .resume = lod_text_of(viewer->resume)});
    }
    ask_pings(self);
    while (read_stat(&self->daemon, "views") > 0) {
        rest(0.01);
    }
}

static void resume(trial *self)
{
    for (size_t at = 0; at < self->what->clients; at++) {
        peer_connect(&self->clients[at], &self->daemon, PEER_REMOTE);
    }
    finish_clients(self);
}

static void teleport_and_read(trial *self)
{
    teleport(self);
    finish_clients(self);
}

static void ask_heaviest_camera(trial *self)
{
    static lod_eye eyes[LOD_MAX_EYES];
    for (size_t at = 0; at < LOD_MAX_EYES; at++) {
        eyes[at] = camera_at(&self->on, at).eyes[0];
    }
    self->options.has_budget = true;
    self->options.budget = 2 * self->on.root_count;
    ask_to_open(&self->actor, SCENE, &self->options, NULL);
    peers_finish(&self->actor, 1);
    ask_camera(&self->actor, (lod_camera){eyes, LOD_MAX_EYES, .bias = 32});
}

static void await_snapshot(trial *self)
{
    peers_finish(&self->actor, 1);
    if (self->actor.notifications == 0 && self->actor.refusal != LOD_LIMIT) {
        die("a camera got neither a snapshot nor `limit`");
    }
}

/* --- Edits. Each has at least one viewer, whose state shows that it was made. --- */

static void ask_change(trial *self, wire_request change)
{
    start_viewers(self);
    self->change = change;
    peer_ask(&self->actor, change);
}

static void make_change(trial *self)
{
    peers_finish(&self->actor, 1);
    finish_clients(self);
}

static void make_change_and_read_slowly(trial *self)
{
    peers_finish(&self->actor, 1);
    peers_finish_slowly(self->clients, self->what->clients);
}

static wire_request threshold_change(void)
{
    static made_heuristic made;
    static lod_named_heuristic named;
    forest_heuristic(NEXT_REACH, &made);
    named = (lod_named_heuristic){heuristic_name(0), &made.heuristic};
    return edit_request(SCENE, (lod_edit){.heuristics = &named, .heuristic_count = 1});
}

static void ask_threshold(trial *self)
{
    ask_change(self, threshold_change());
}

static void ask_large_edit(trial *self)
{
    static LOD_ARRAY(lod_root) roots;
    static lod_heuristic_use use;
    use.name = heuristic_name(0);
    for (wire_buffer packed = {0}; packed.count < LARGE_EDIT_SIZE;) {
        lod_edit more = stage_edit(&self->on, self->on.root_count + roots.count, EDIT_SIZE);
        wire_pack_params(&packed, &(wire_request){WIRE_SCENE_REGISTER, .edit = more});
        must_have(!packed.failed && lod_array_reserve(&roots, more.root_count) ? &roots : NULL);
        for (size_t at = 0; at < more.root_count; at++) {
            lod_root *root = &roots.at[roots.count++];
            *root = more.roots[at];
            root->path.data = must_have(strdup(root->path.data));
            root->heuristics = &use;
        }
    }
    ask_change(self, edit_request(SCENE, (lod_edit){.roots = roots.at, .root_count = roots.count}));
}

static const lod_key town = {TOWN, sizeof TOWN - 1};

static void ask_town_move(trial *self)
{
    static lod_vec3 to;
    to = (lod_vec3){self->on.side * 0.6, 0, self->on.side / 2};
    ask_change(self,
               (wire_request){WIRE_SCENE_MOVE, lod_text_of(SCENE), .move = {&town, &to, NULL, 1}});
}

static void ask_town_removal(trial *self)
{
    ask_change(self, edit_request(SCENE, (lod_edit){.remove = &town, .remove_count = 1}));
}

static void ask_override(trial *self)
{
    static const lod_override finest = {{"/", 1}, LOD_OVERRIDE_INDEXED_LOD, 0};
    ask_change(self, edit_request(SCENE, (lod_edit){.overrides = &finest, .override_count = 1}));
}

static void ask_registerings(trial *self)
{
    for (size_t round = 0; round < REGISTERINGS; round++) {
        for (size_t first = 0; first < self->on.root_count; first += EDIT_SIZE) {
            lod_edit edit = stage_edit(&self->on, first, self->on.root_count - first);
            peer_ask(&self->actor, edit_request("other", edit));
        }
        peer_ask(&self->actor, (wire_request){WIRE_SCENE_DROP, lod_text_of("other")});
    }
}

/* --- Backups --- */

static void run_on_backup(const trial *self, const char *command)
{
    run_program((const char *[]){"lodctl", command, scratch_path("scenes.backup"), "-a",
                                 self->daemon.address, NULL});
}

static void back_up(trial *self)
{
    run_on_backup(self, "backup");
}

static void restore(trial *self)
{
    run_on_backup(self, "restore");
}

/* --- Reloading --- */

static void write_next_file(trial *self)
{
    start_viewers(self);
    self->change = threshold_change();
    write_forest(scratch_path(NEXT_SCENE_FILE), &self->on, NEXT_REACH);
}

static void reload(trial *self)
{
    if (!reload_lodd(&self->daemon)) {
        self->actor.refusals++;
        self->actor.refusal = LOD_UNAVAILABLE;
    }
    finish_clients(self);
}

static void reload_next_file(trial *self)
{
    if (rename(scratch_path(NEXT_SCENE_FILE), scratch_path(SCENE_FILE)) != 0) {
        die("cannot replace the scene's file");
    }
    reload(self);
}

const event stall_events[] = {
    {"resume", "1,000 viewers resume", &forest, 1000, lose_connections, resume},
    {"resume-2000", "2,000 viewers resume", &forest, 2000, lose_connections, resume},
    {"eyes", "A camera of 1,024 eyes, bias 32 and a budget, on outlines", &forest_of_outlines, 0,
     ask_heaviest_camera, await_snapshot, .may_be_refused = true},
    {"watch", "3,000 watchers start on one view", &forest, 3000, open_watched_view, finish_clients,
     .is_small = true},
    {"teleport", "The owner of that view teleports", &forest, 3000, start_watchers_in_turn,
     teleport_and_read, .is_small = true},
    {"open", "1,000 views open", &forest, 1000, ask_for_views, open_views_at_once},
    {"open-nested", "The same, with one nested root", &forest_with_nest, 1000, ask_for_views,
     open_views_at_once},
    {"threshold", "A threshold of the heuristic that all roots name changes", &forest, 1,
     ask_threshold, make_change},
    {"threshold-reload", "The same, by SIGHUP", &forest, 1, write_next_file, reload_next_file,
     .is_from_file = true},
    {"reload", "SIGHUP with nothing changed", &forest, 1, start_viewers, reload,
     .is_from_file = true},
    {"large-edit", "An edit of 14 MiB", &forest, 1, ask_large_edit, make_change},
    {"move-parent", "The parent of a tenth of the roots moves", &forest_with_town, 1, ask_town_move,
     make_change},
    /* Beside the other nine tenths, no move could take memory far past a limit. */
    {"move-town", "The same, with no other roots", &town_alone, 1, ask_town_move, make_change,
     .is_small = true, .memory = 32 * 0x1p20},
    {"remove-parent", "It is removed, under 500 views", &forest_with_town, 500, ask_town_removal,
     make_change},
    {"override", "`indexedLOD 0` on `/`, under 100 slow sparse viewers", &forest, 100, ask_override,
     make_change_and_read_slowly},
    {"register", "Another such scene is registered and dropped, twice", &forest, 0,
     ask_registerings, make_change},
    {"backup", "`lodctl backup`", &forest, 0, NULL, back_up},
    {"restore", "`lodctl restore`", &forest, 0, back_up, restore, .memory = 0x1p30},
    {"snapshots", "Ten views that are not sparse open in turn", &forest, 10, ask_for_full_views,
     open_views_in_turn},
    {NULL},
};

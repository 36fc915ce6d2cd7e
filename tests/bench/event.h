/* The events that could stall other clients, or take the daemon past its memory limit. Each runs in
 * a process of its own, against a daemon of its own, and frees nothing. */
#ifndef LOD_BENCH_EVENT_H
#define LOD_BENCH_EVENT_H

#include "peer.h"
#include "viewers.h"

#define SCENE_FILE "scene.yaml" /* in the scratch folder */

typedef struct trial trial;

typedef struct event {
    const char *name;
    const char *about;
    const workload *work;
    size_t clients;
    void (*prepare)(trial *self); /* not measured; may be NULL */
    void (*run)(trial *self);

    bool is_small;     /* its scene has a tenth of the roots */
    bool is_from_file; /* which is SCENE_FILE */
    bool starts_empty; /* the scene is not registered for it */
    bool may_be_refused;
    double memory; /* the least limit for its memory row at 1M roots; 0 for the usual */
} event;

/* Each list ends with a NULL name. The second has only rows of memory. */
extern const event stall_events[], memory_events[];

/* One run of an event. */
struct trial {
    const event *what;
    server daemon;
    stage on;
    lod_view_options options; /* of every client's view */

    peer actor;    /* the publisher, or the owner of the watched view */
    peer *clients; /* what->clients of them, connected */

    /* What the clients should end up knowing. */
    enum {
        CLIENTS_ASK,    /* only that they were answered */
        CLIENTS_VIEW,   /* each from the place of its own number */
        CLIENTS_WATCH,  /* all from `watched_place` */
        CLIENTS_FOLLOW, /* the actor's last revision */
    } role;
    size_t watched_place;
    wire_request change; /* a scene.register or scene.move, made unless the actor was refused */
};

typedef struct outcome {
    size_t refusals, closed, disconnected;
    lod_status refusal;
    size_t right, wrong; /* clients that still have their view or follow, by what they know */
    size_t late_resets;
} outcome;

/* Builds the library's scene that trial_check() starts from, in the parent, so that events on the
 * same stage share it. NULL frees them all. */
void trial_foresee(const stage *on);

/* Registers the scene, connects the clients and prepares the event. */
trial *trial_prepare(const event *what, const server *daemon, const stage *on);

/* Compares a hundred of the clients, root by root, with what the library selects. The others need
 * only have had news. */
outcome trial_check(const trial *self);

/* Requests that the events share. The cameras last until the next call. Place 0 is the middle. */
lod_camera camera_at(const stage *on, size_t place);
wire_request edit_request(const char *scene, lod_edit edit);
void ask_to_open(peer *viewer, const char *scene, const lod_view_options *options,
                 const char *name);
void ask_camera(peer *viewer, lod_camera camera); /* unless it has no view */
void ask_pings(trial *self);

/* Steps that the events share. */
void finish_clients(trial *self);
void open_watched_view(trial *self);      /* and asks each client to watch it */
void start_watchers_in_turn(trial *self); /* and asks each for a ping */
void teleport(trial *self);

/* Trees keyed by path, which all name one heuristic. Half of the world sees into the town. */
extern const workload forest;
extern const workload forest_with_nest;   /* one is nested in TOWN */
extern const workload forest_with_town;   /* a tenth are */
extern const workload town_alone;         /* all are */
extern const workload forest_of_outlines; /* with costs */

#define TOWN "/World/Town0"
#define FOREST_REACH 500.0 /* the last threshold */

void forest_heuristic(double reach, made_heuristic *made);
void write_forest(const char *path, const stage *on, double reach);

#endif

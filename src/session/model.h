/* The things that the session store holds, and how they refer to one another:
 *
 *     client --- subscription --- view --- audience --- catalog entry
 *        +------- follow ---------------------+
 *
 * Each has a file of its own for what can be done with it. All are for the loop's thread, except
 * where a member says otherwise. */
#ifndef LOD_SESSION_MODEL_H
#define LOD_SESSION_MODEL_H

#include "catalog/owner.h"
#include "session/outbox.h"

enum {
    LOD_RESUME_SECRET_SIZE = 32, /* hexadecimal digits */
};

typedef struct lod_hosted_view lod_hosted_view;
typedef struct lod_subscription lod_subscription;

typedef struct lod_session_stats {
    uint64_t views, watchers, followers; /* views that have an owner */
    uint64_t cameras, steps, parallel_steps, changes, step_time;
} lod_session_stats;

/* What the daemon's clients share. */
typedef struct lod_sessions {
    lod_sched *sched;
    lod_quota *quota;
    lod_catalog *catalog;
    lod_session_stats stats;

    uint64_t epoch;                           /* counts edits, of scenes and of views */
    lod_map names;                            /* the first view of each name */
    lod_map secrets;                          /* views, by the secret that resumes them */
    lod_timers stale_timers, resume_timers;   /* of views */
    lod_timers snapshot_timers, stall_timers; /* of clients */
    lod_timers crowding_timers, wait_timers, repeat_timers;
    lod_timer crowding_timer;
} lod_sessions;

/* The views and follows of one scene's name. */
typedef struct lod_audience {
    lod_sessions *sessions;
    lod_catalog_entry *entry; /* NULL once the scene is dropped, while its views are being closed */
    uint64_t epoch;           /* of the scene's last edit */
    lod_list views;           /* oldest first */
    uint64_t cameras, spent;  /* in its views' jobs, in nanoseconds */
    size_t view_count;
    lod_list current_views;  /* that have stepped since then, and will step for the next */
    lod_list outdated_views; /* still to be moved or closed, after a replace or a drop */
    lod_callback visit;      /* to those */
    lod_list stale_views;    /* whose stale timers have expired, by those timers' links */
    lod_timer repeat_timer;  /* runs while there are any */
    lod_list follows;
    lod_list waits; /* by ascending revision */
    lod_text name;
    char name_bytes[];
} lod_audience;

/* One piece of work on a view. Set the first five members, and zero the rest. */
typedef struct lod_view_job {
    void (*run)(struct lod_view_job *job); /* in a task that may read the scene */
    void (*done)(
        struct lod_view_job *job); /* then on the loop, also if the view was closed first */
    uint64_t expected;
    bool is_routine;           /* as in lod_task */
    struct lod_session *asker; /* is charged for its time, and outlasts it; NULL for upkeep */

    lod_hosted_view *view;
    lod_error *error; /* whose status is LOD_OK until something fails */

    /* What lod_job_step() leaves. */
    bool has_stepped, has_lost_state, is_ordinary, has_camera, holds_moves, wants_tidying;
    lod_update *update; /* NULL if there was no memory for it */
    lod_blob *camera;
    size_t reported_size;

    /* Private. */
    lod_hosted_scene *scene;
    lod_tenant *tenant;
    uint64_t epoch, step_limit;
    lod_task task;
    lod_link in_view;
} lod_view_job;

/* An engine view as the daemon holds it. It outlives its owner's connection, to be resumed. */
struct lod_hosted_view {
    /* For the job at the front of `jobs`, which may also read what only the end of a job changes.
     */
    lod_view *view;
    wire_changes last_step; /* its seq, revision and has_budget */

    lod_sessions *sessions;
    lod_audience *audience;  /* NULL once it is closed */
    lod_hosted_scene *scene; /* that `view` is of; the next job moves it, after a replace */
    lod_list jobs;
    uint64_t cost; /* nanoseconds that an ordinary step takes */
    uint64_t last_cost;
    size_t reported_size; /* about the bytes of its snapshot */
    lod_account *memory;
    lod_tenant *tenant; /* the owner's, or the last owner's */

    lod_subscription *owner; /* NULL while it is detached */
    lod_list subscriptions;
    lod_watched_camera camera;
    lod_update *snapshot; /* of the last step, for as long as some client holds it */

    /* A view is stale if it has yet to step for an edit. */
    bool has_camera, is_lockstep;
    bool has_name, wants_step, wants_snapshot;
    uint64_t stepped_epoch, edited_epoch;
    lod_link in_current;
    lod_timer stale_timer;

    /* A camera touches nothing from here on. */
    lod_timer resume_timer;
    lod_link in_detached, in_audience, in_outdated;
    lod_hosted_view *next_of_name;

    /* The job that nobody asks for: a step for edits, or a snapshot. */
    lod_view_job upkeep;
    lod_error upkeep_error;

    lod_text secret, name; /* each is empty until it is in its map */
    char secret_bytes[LOD_RESUME_SECRET_SIZE];
    char name_bytes[];
};

typedef struct lod_numbered {
    uint32_t number;
    lod_subscription *subscription;
} lod_numbered;

/* See usage.h. */
typedef struct lod_usage {
    uint64_t tallies[LOD_TALLY_COUNT];
    uint64_t passed_on; /* of its time, to its tenant */
    uint64_t period;
    uint64_t at_this_period, at_last_period; /* its time when each began */
} lod_usage;

/* All that the session store holds for one connection. */
typedef struct lod_session {
    lod_sessions *sessions;
    lod_tenant *tenant;                    /* NULL until it is admitted */
    bool is_closing;                       /* it has had its last message */
    LOD_ARRAY(lod_numbered) subscriptions; /* by ascending number */
    lod_usage usage;
    lod_outbox outbox;

    uint32_t last_number;
    lod_account *view_count, *view_memory;
    lod_list follows;
    lod_owner owner; /* of the scenes and roots that last as long as it does */
    lod_timer snapshot_timer, stall_timer;

    /* For a ping. */
    size_t stale_count;
    bool has_failed_step;
    lod_callback *on_caught_up;
} lod_session;

/* A client's steering or watching of a view, under a number of its own. */
struct lod_subscription {
    lod_hosted_view *view;
    lod_session *client;
    lod_feed *feed;
    uint64_t awaited_epoch; /* that a ping waits for the view to reach, or 0 */
    lod_link in_view;
};

typedef struct lod_follow {
    lod_session *client;
    lod_audience *audience;
    bool has_begun, wants_moves;
    lod_notice *reset; /* that has yet to go out */
    lod_link in_client, in_audience;
} lod_follow;

#endif

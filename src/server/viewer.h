/* A view as the server keeps it: the engine's view, the connection that steers it, and those that
 * watch. It outlives its connection for a while, to be resumed. */
#ifndef LOD_SERVER_VIEWER_H
#define LOD_SERVER_VIEWER_H

#include "server/subscription.h"

enum {
    LOD_RESUME_SECRET_SIZE = 32, /* hexadecimal digits */
};

struct lod_viewer {
    lod_view *view;
    lod_entry *entry;
    lod_subscription *owner; /* NULL while it is lost */
    lod_list subscriptions;  /* the owner's first */
    wire_changes step;       /* the header of its last one */
    wire_buffer camera;      /* its last one, packed, if it has a name to be watched by */
    uint64_t cost;           /* nanoseconds that a step is expected to take */
    size_t memory;
    bool is_lockstep;
    bool is_in_batch;

    /* See stale.h. */
    bool is_due;
    uint64_t epoch;      /* of its last step */
    lod_link in_stepped; /* of its scene or, if it is due, a connection's due views */
    lod_link in_stale;
    uint64_t stale_ms;

    /* See lost.h. */
    lod_account *account;
    lod_link in_lost, in_account;
    uint64_t expiry_ms;

    lod_link in_scene;
    char secret[LOD_RESUME_SECRET_SIZE];
    size_t name_size; /* 0 for none */
    char name[];
};

/* Opens a view that the connection steers. A lost view of the same name is closed, if the
 * connection may touch its scene. */
lod_status lod_viewer_open(lod_connection *connection, lod_entry *entry,
                           const wire_options *options, lod_text name,
                           lod_subscription **subscription, lod_error *error);

void lod_viewer_close(lod_viewer *viewer, lod_closed reason);

/* Closes it after the batch. */
void lod_viewer_doom(lod_viewer *viewer, lod_closed reason);

/* Passes a step's changes to every subscriber. One that this takes past a limit is doomed, and if
 * that is the owner, the result is LOD_LIMIT. Watchers pay for their own copies: `*watchers_time`
 * is the nanoseconds that those took, which are not the step's. */
lod_status lod_viewer_publish(lod_viewer *viewer, const lod_changes *changes,
                              uint64_t *watchers_time, lod_error *error);

/* Tells the watchers that want cameras of a new one or, with NULL, that the owner came or went. */
void lod_viewer_publish_camera(lod_viewer *viewer, const lod_camera *camera);

/* Tells one watcher of the last camera. */
void lod_viewer_tell_camera(lod_subscription *watch);

/* Counts the view's memory anew. */
void lod_viewer_recount(lod_viewer *viewer);

#endif

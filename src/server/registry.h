/* The server's scenes, by name, and all that hangs on each: revision, views and followers. */
#ifndef LOD_SERVER_REGISTRY_H
#define LOD_SERVER_REGISTRY_H

#include "server/connection.h"
#include "server/stale.h"
#include "session/follow.h"

struct lod_entry {
    lod_server *server;
    lod_scene *scene;
    uint64_t revision; /* 0 until its first edit is committed; until then nobody sees it */
    lod_meta meta;
    uint32_t generation; /* changes when cursors become void */

    bool is_file;
    wire_keep keep;
    lod_link in_creator; /* for WIRE_KEEP_CONNECTION, while the connection lasts */

    bool is_locked;   /* by the one edit in flight */
    lod_list waiters; /* connections whose next message would edit it */
    lod_list viewers;
    lod_list followers;
    lod_staleness staleness;
    size_t counted_memory, counted_roots;

    lod_text name;
    char name_bytes[];
};

/* Finds a scene that clients can see, or gives LOD_NOT_FOUND. */
lod_status lod_registry_get(const lod_server *server, lod_text name, lod_entry **entry,
                            lod_error *error);

/* Finds one that is still being created too, or gives NULL. */
lod_entry *lod_registry_find(const lod_server *server, lod_text name);

/* Adds a free name, with `scene`, which it takes over on success, or with an empty one for NULL. */
lod_status lod_registry_add(lod_server *server, lod_text name, lod_scene *scene, lod_entry **entry,
                            lod_error *error);

/* Counts its memory anew. That also falls when views let go of what they last saw. */
void lod_registry_recount(lod_entry *entry);

/* Tells its views and followers, and frees it. */
void lod_registry_drop(lod_entry *entry);

/* Prepares an edit, within the server's limit of `memory` unless the scene is a file's. */
lod_status lod_registry_prepare(lod_entry *entry, const lod_edit *edit, lod_plan **plan,
                                lod_error *error);
void lod_registry_discard(lod_entry *entry, lod_plan *plan);

/* The revision that a plan leads to: the present one if it changes nothing. */
uint64_t lod_registry_revision_for(const lod_entry *entry, const lod_plan *plan);
void lod_registry_commit(lod_entry *entry, lod_plan *plan, uint64_t revision);

/* Gives `entry` the scene of `from`, and drops that name. */
void lod_registry_replace(lod_entry *entry, lod_entry *from, uint64_t revision);

/* Makes a change of the scene known, and frees the report. */
void lod_registry_changed(lod_entry *entry, uint64_t revision, lod_report *report);

/* Puts the connection in line for a locked scene. */
void lod_registry_wait(lod_entry *entry, lod_connection *connection);

/* True if it is in such a line, and the scene is still or again locked. Otherwise it leaves it. */
bool lod_registry_keeps_waiting(lod_connection *connection);

/* Wakes the line. Drops a scene that was never committed, or whose connection has gone. */
void lod_registry_unlock(lod_entry *entry);

/* A connection's following of a scene. */
typedef struct lod_follow {
    lod_follower follower;
    lod_entry *entry;
    lod_link in_connection;
} lod_follow;

void lod_follow_end(lod_follow *follow);

/* Ends a closing connection's follows, and drops the scenes that were to last as long as it. */
void lod_registry_release(lod_connection *connection);

#endif

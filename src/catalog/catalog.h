/* The daemon's scenes, by name. Every change to one is an operation, and takes the same road:
 *
 *     queue -> check -> examine -> prepare -> log -> commit -> tell the observer
 *
 * A name has one operation under way at a time. Until the commit, the scene reads as before.
 * Everything here is for the loop's thread. */
#ifndef LOD_CATALOG_CATALOG_H
#define LOD_CATALOG_CATALOG_H

#include "base/map.h"
#include "catalog/operation.h"
#include "catalog/receipts.h"
#include "store/store.h"

typedef struct lod_catalog lod_catalog;

/* A name. It is there while it has a scene or operations. */
struct lod_catalog_entry {
    lod_text name;
    lod_hosted_scene *scene; /* NULL if it has none */
    uint64_t revision;
    wire_keep keep;
    bool is_file;
    uint64_t edits, moves; /* as in lod_catalog_stats */
    uint64_t spent;        /* nanoseconds in operations, and in reads */

    /* The observer's. An operation lists the keys that it touches only if somebody listens. */
    void *observer_data;
    atomic_size_t edit_listeners, move_listeners;

    /* Private. */
    lod_catalog *catalog;
    lod_list queue;
    lod_callback advance;
    lod_link in_owner;
    bool counts_on; /* no revision above its own has been used for this name */
    bool is_saving; /* a LOD_SAVE has ended, but its batch is not yet written */
    bool are_moves_due, has_failed_save;
    lod_timer save_timer, tidy_timer;
    lod_replica replica;
    lod_operation save, tidy, expiry, sweep;
    char name_bytes[];
};

/* A change that has just been made. A dropped entry has no scene any more. */
typedef struct lod_catalog_event {
    lod_operation_kind kind; /* LOD_EDIT, LOD_MOVE, LOD_REPLACE_SCENE or LOD_DROP */
    lod_blob *report;        /* its `edited` notifications, or NULL if there is no list */
    bool has_new_meta;
} lod_catalog_event;

typedef void lod_catalog_observer(lod_catalog_entry *entry, const lod_catalog_event *event);

typedef struct lod_catalog_stats {
    uint64_t scenes, roots;
    uint64_t edits, moves; /* that changed something */
    uint64_t log_size;     /* of the records that a restart would read */
} lod_catalog_stats;

struct lod_catalog {
    lod_sched *sched;
    const lod_quota *quota;
    lod_store *store;
    lod_scene_config config;
    lod_catalog_observer *observer;

    lod_map entries; /* by name */
    lod_catalog_stats stats;
    lod_cluster cluster;

    /* Private. */
    uint32_t last_serial;
    uint64_t last_owner;
    lod_map owners;            /* by number: this daemon's that have registered roots */
    uint64_t daemon;           /* its number among those that share the store, or 0 */
    lod_owner_numbers daemons; /* the numbers of those that are alive */
    lod_receipts receipts;
    lod_timers save_timers, tidy_timers;
    lod_callback *on_closed;
    lod_error loss; /* of moves, on closing */
};

/* Set the first five members before, and zero the rest. */
void lod_catalog_init(lod_catalog *catalog);

/* Lets the operations that are queued end, saves the moves, and drops every scene from memory. Then
 * posts `on_closed`; by then `loss` says if some moves could not be saved. */
void lod_catalog_close(lod_catalog *catalog, lod_callback *on_closed);

void lod_catalog_set_limits(lod_catalog *catalog, const lod_limits *limits);

/* Finds an entry that has a scene, or gives LOD_NOT_FOUND. */
lod_status lod_catalog_get(const lod_catalog *catalog, lod_text name, lod_catalog_entry **entry,
                           lod_error *error);

/* For the catalog itself. NULL if memory ran out. One that gets nothing to do goes again. */
lod_catalog_entry *lod_catalog_find_or_add(lod_catalog *catalog, lod_text name);

/* Either fails at once, or calls the operation's `done` later. That of a drop or a replace waits
 * until the old scene's memory is free. */
lod_status lod_catalog_submit(lod_catalog *catalog, lod_operation *operation);

/* Lets an operation that has called `prepared` go on, or has it end with nothing changed. */
void lod_catalog_decide(lod_operation *operation, bool commits);

/* A new scene is bulk-loaded until its edits stop for a second, or until this call. */
void lod_catalog_expect_view(lod_catalog_entry *entry);

/* Says that views have let go of something, which the scene may be able to free. */
void lod_catalog_tidy_later(lod_catalog_entry *entry);

#endif

/* Followers: clients that hear which roots each edit touched. */
#ifndef LOD_SESSION_FOLLOW_H
#define LOD_SESSION_FOLLOW_H

#include "session/outbox.h"

typedef struct lod_follower {
    lod_link in_scene;
    lod_outbox *outbox;
    bool moves;
    uint64_t reset_end; /* where its latest `reset` ends, in the outbox's ready bytes */
    lod_feed feed;      /* for the newest `meta` since then */
} lod_follower;

/* What one edit touched. All zero is an empty one; the keys are retained. */
typedef struct lod_report {
    LOD_ARRAY(lod_key) changed, removed;
    size_t size; /* when packed, at most */
    bool is_move;
    bool reset;         /* there is no list: it was too long, or all is new */
    lod_text meta;      /* borrowed; empty unless the edit changed it */
    wire_buffer packed; /* for the first follower, and copied for all */
} lod_report;

/* Fills in `report`, if any of the followers wants to hear it. Set its `is_move` first. */
lod_listener lod_report_listener(lod_report *report, const lod_list *followers);

/* Tells one follower. If it has `unsent_size` bytes waiting, or the report takes more than
 * `max_size`, it gets `reset` instead, and then only new `meta` until that has left. */
void lod_report_send(lod_report *report, lod_follower *follower, lod_text scene, uint64_t revision,
                     size_t unsent_size, size_t max_size);

void lod_report_free(lod_report *report);

#endif

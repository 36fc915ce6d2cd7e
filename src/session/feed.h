/* A feed is one view as one client receives it. It remembers what that client was last told, and so
 * what of an update is news. */
#ifndef LOD_SESSION_FEED_H
#define LOD_SESSION_FEED_H

#include "session/update.h"

typedef struct lod_feed {
    uint32_t view; /* the number by which the client knows it */
    bool wants_cameras;
    void *subscription; /* NULL once that has ended */

    wire_changes told;
    uint64_t told_meta, told_camera; /* a hash, and a version */

    /* The outbox's. */
    struct lod_delivery *open; /* that further updates join, or NULL */
    size_t delivery_count;
} lod_feed;

bool lod_feed_has_news(const lod_feed *feed, const lod_update *update);

/* Packs the part of an update that begins at entry `first`, if it is news. Returns where the next
 * part begins: the list's count after the last. */
size_t lod_feed_pack(lod_feed *feed, const lod_update *update, size_t first, size_t part_size,
                     wire_buffer *out);

#endif

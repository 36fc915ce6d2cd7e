/* All that one client has yet to be sent, in order.
 *
 *     socket <- ready <- sending <- feed, held bytes, feed, held bytes...
 *
 * While the client keeps up, everything is packed straight into `ready`. Otherwise a view's changes
 * wait in its feed, where later ones merge in, and the feed queues. Whatever must follow those
 * changes is held behind it. At the front a feed's list stops merging, and goes out in parts. */
#ifndef LOD_SESSION_OUTBOX_H
#define LOD_SESSION_OUTBOX_H

#include "base/list.h"
#include "session/backlog.h"
#include "session/queue.h"
#include "wire/reply.h"

typedef struct lod_outbox {
    lod_link in_dirty;
    lod_list *dirty; /* which it joins whenever it is given something */

    lod_queue ready; /* the caller writes these bytes, and takes them */
    lod_queue held;
    lod_list feeds;        /* those that wait, in order */
    size_t backlog_memory; /* of `sending` and the feeds */
    bool failed;

    lod_backlog sending;
    wire_changes sending_header;
} lod_outbox;

/* A scene's packed `meta`, borrowed, and a hash to tell it from another. */
typedef struct lod_meta {
    lod_text bytes;
    uint64_t hash;
} lod_meta;

lod_meta lod_meta_of(const lod_scene *scene);

/* One view's changes, on their way to one client. */
typedef struct lod_feed {
    lod_outbox *outbox;
    wire_changes header; /* of the newest step; `reset` if a snapshot is waiting */
    wire_changes told;   /* of the last list that went out */
    lod_link in_outbox;
    uint64_t position; /* in the stream of held bytes */
    lod_backlog backlog;
    uint64_t meta_hash, told_meta_hash;
    wire_buffer meta;   /* the newest, if the client has another */
    wire_buffer latest; /* see lod_feed_begin_latest() */
    bool is_orphan;     /* the outbox owns it; see lod_feed_finish() */
} lod_feed;

void lod_outbox_init(lod_outbox *outbox, lod_list *dirty);

/* Close or finish its feeds first. */
void lod_outbox_close(lod_outbox *outbox);

/* Where to pack a whole message so that it follows everything so far. */
wire_buffer *lod_outbox_back(lod_outbox *outbox);

/* Where to pack one so that it overtakes all that waits, and all that may yet merge into that. */
wire_buffer *lod_outbox_front(lod_outbox *outbox);

/* Moves a bounded share of what waits to `ready`, if that is running low. */
void lod_outbox_fill(lod_outbox *outbox);

/* Forgets waiting changes and the responses that must follow them, before a last message. */
void lod_outbox_abandon(lod_outbox *outbox);

static inline size_t lod_outbox_unsent_size(const lod_outbox *outbox)
{
    return lod_queue_size(&outbox->ready) + lod_queue_size(&outbox->held);
}

/* True if there is something for lod_outbox_fill() to move. */
static inline bool lod_outbox_is_waiting(const lod_outbox *outbox)
{
    return !lod_list_is_empty(&outbox->feeds) || lod_queue_size(&outbox->held) > 0 ||
           outbox->sending.changes.count > 0;
}

/* True if memory ran out and something is missing: the client must be sent nothing more. */
static inline bool lod_outbox_has_failed(const lod_outbox *outbox)
{
    return outbox->failed || outbox->ready.buffer.failed || outbox->held.buffer.failed;
}

/* `view` is the number by which this client knows the view, and `meta_hash` is of the `meta` that
 * it starts with. */
void lod_feed_init(lod_feed *feed, lod_outbox *outbox, uint32_t view, uint64_t meta_hash);

/* Forgets what is waiting. Parts of a list that has begun to go out still follow. */
void lod_feed_close(lod_feed *feed);

/* The same, but what is waiting still goes out, ahead of the responses that promise it. */
void lod_feed_finish(lod_feed *feed);

/* Passes on one step, of which `step` is the header but for `view`. Silent if it holds no news. */
void lod_feed_send(lod_feed *feed, const wire_changes *step, const lod_change *list, size_t count);

/* The next step will carry `meta`, unless that is what the client was last told. */
void lod_feed_set_meta(lod_feed *feed, lod_meta meta);

/* Pack one notification between these two. It replaces the one before, if that still waits, and
 * goes out ahead of the feed's changes. */
wire_buffer *lod_feed_begin_latest(lod_feed *feed);
void lod_feed_end_latest(lod_feed *feed);

#endif

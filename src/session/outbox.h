/* All that one client has yet to be sent, in order.
 *
 *     socket <- ready <-+- notice, notice...
 *                       +- delivery, held bytes, delivery, held bytes...
 *
 * While the client keeps up, everything goes straight into `ready`. Otherwise a view's updates wait
 * in a delivery, where later ones merge in, and whatever must follow them is held behind it. If
 * they are too many to keep, the delivery drops them and asks for a snapshot when its turn comes.
 *
 * Notices overtake those. They are `edited` notifications, which must precede the changes that
 * merge in later, and the responses that must keep their place among them. */
#ifndef LOD_SESSION_OUTBOX_H
#define LOD_SESSION_OUTBOX_H

#include "session/byte_queue.h"
#include "session/feed.h"

typedef struct lod_notice {
    lod_blob *messages;
    struct lod_notice **holder; /* if not NULL, it points here until this begins to go out */

    /* Private. */
    size_t sent;
    uint64_t number;
    lod_link in_outbox;
} lod_notice;

typedef struct lod_outbox {
    lod_byte_queue ready; /* the caller writes these bytes, and takes them */
    bool is_blocked;      /* set by the caller while it cannot */
    lod_tenant *tenant;   /* who pays; NULL for the daemon, and then there must be only bytes */

    lod_byte_queue held;
    lod_list notices, deliveries;
    lod_list unmerged; /* deliveries */
    uint64_t notice_count;
    size_t notice_size, delivery_size;
    bool failed;

    lod_sched *sched;
    lod_callback *wake;
} lod_outbox;

/* `wake` is posted whenever there is something new to send or to merge. */
void lod_outbox_init(lod_outbox *outbox, lod_sched *sched, lod_callback *wake);

/* Close its feeds first. */
void lod_outbox_close(lod_outbox *outbox);

/* Copies whole messages, to follow everything so far. If the buffer has failed, so has the outbox.
 */
void lod_outbox_put(lod_outbox *outbox, const wire_buffer *messages);

/* Retains whole messages, to follow only `ready` and the other notices. NULL for `messages` means
 * that memory ran out, and so does the result. */
lod_notice *lod_outbox_put_notice(lod_outbox *outbox, lod_blob *messages);
void lod_outbox_replace_notice(lod_outbox *outbox, lod_notice *notice, lod_blob *messages);

/* Passes on an update, or with NULL has the feed start again from a snapshot. */
void lod_outbox_put_update(lod_outbox *outbox, lod_feed *feed, lod_update *update);

/* Ends a feed, and frees it once it is no longer needed. What it has waiting still goes out if
 * `delivers`, and in any case the rest of an update that has begun to. */
void lod_outbox_close_feed(lod_outbox *outbox, lod_feed *feed, bool delivers);

/* Moves a bounded share of what waits to `ready`, if that is running low. */
void lod_outbox_fill(lod_outbox *outbox);

/* Does a bounded share of the merging. False if there was none to do. */
bool lod_outbox_merge(lod_outbox *outbox);

/* The feed whose turn it is, if it needs a snapshot and has not said that it expects one. */
lod_feed *lod_outbox_needy_feed(const lod_outbox *outbox);

/* Says that a feed which needs a snapshot will get one of about this size, or with 0 no longer
 * will. */
void lod_outbox_expect_snapshot(lod_outbox *outbox, lod_feed *feed, size_t size);
bool lod_feed_expects_snapshot(const lod_feed *feed);

/* Gives it that snapshot, or an update without a step if the view's next will be one. */
void lod_outbox_put_snapshot(lod_outbox *outbox, lod_feed *feed, lod_update *update);

/* Drops the large updates. Returns the subscription of one that had begun to go out, which must now
 * be closed; or NULL. */
void *lod_outbox_shed(lod_outbox *outbox);

/* Forgets waiting updates and the bytes held behind them, before a last message. */
void lod_outbox_abandon(lod_outbox *outbox);

/* True if its token has much output waiting, or little memory left. */
bool lod_outbox_is_short_of_memory(const lod_outbox *outbox);

/* False if an update of this size should wait until other clients have read theirs. */
bool lod_outbox_has_room(const lod_outbox *outbox, size_t size);

/* Less the deliveries, which do not grow for a client that stops reading. */
static inline size_t lod_outbox_unsent_size(const lod_outbox *outbox)
{
    return lod_byte_queue_size(&outbox->ready) + lod_byte_queue_size(&outbox->held) +
           outbox->notice_size;
}

/* True if there is anything beyond `ready`. */
static inline bool lod_outbox_is_waiting(const lod_outbox *outbox)
{
    return !lod_list_is_empty(&outbox->deliveries) || !lod_list_is_empty(&outbox->notices) ||
           lod_byte_queue_size(&outbox->held) > 0;
}

/* True if memory ran out and something is missing: the client must be sent nothing more. */
static inline bool lod_outbox_has_failed(const lod_outbox *outbox)
{
    return outbox->failed || outbox->ready.buffer.failed || outbox->held.buffer.failed;
}

#endif

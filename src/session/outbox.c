#include "session/outbox.h"

#include "session/backlog.h"

#include <assert.h>
#include <sys/param.h>

enum {
    READY_HIGH = 256 << 10,    /* with this much unsent, updates wait */
    SMALL_PART_SIZE = 4 << 10, /* when memory is short, since a slow reader holds a copy of one */
    DIRECT_SIZE = 4 << 10,     /* a larger update is copied in its client's own time */

    /* Updates in a delivery. From the first they merge even if the client is reading; at the second
     * they have come faster than they can be merged. */
    MANY_UPDATES = 64,
    MOST_UPDATES = 512,
};

/* A delivery passes through these in order. */
typedef enum stage {
    OPEN,    /* its feed's further updates join it */
    SEALED,  /* it is at the front and takes no more, but has yet to merge what it has */
    SENDING, /* its updates go out as they are */
} stage;

typedef struct lod_delivery {
    lod_feed *feed;
    lod_backlog backlog;
    uint64_t position; /* in the stream of held bytes */
    bool needs_snapshot;
    size_t expected_size; /* of that, once it has been asked for */
    size_t size;          /* as the outbox counts it */

    /* Once it is sealed. */
    uint64_t notices_before;
    size_t next_entry; /* of the first update */

    lod_link in_outbox, in_unmerged;
} delivery;

static lod_payer pay(const lod_outbox *outbox, lod_priority priority)
{
    lod_account *account =
        outbox->tenant == NULL ? NULL : outbox->tenant->accounts[LOD_OUTPUT_MEMORY];
    return lod_payer_set((lod_payer){account, priority});
}

static void wake(const lod_outbox *outbox)
{
    lod_sched_post(outbox->sched, outbox->wake, LOD_BULK);
}

void lod_outbox_init(lod_outbox *outbox, lod_sched *sched, lod_callback *wake_callback)
{
    *outbox = (lod_outbox){.sched = sched, .wake = wake_callback};
    lod_list_init(&outbox->notices);
    lod_list_init(&outbox->deliveries);
    lod_list_init(&outbox->unmerged);
}

static void append_bytes(const lod_outbox *outbox, lod_byte_queue *queue, lod_text bytes)
{
    lod_payer previous = pay(outbox, LOD_ESSENTIAL);
    wire_pack_raw(&queue->buffer, bytes);
    lod_payer_set(previous);
}

void lod_outbox_put(lod_outbox *outbox, const wire_buffer *messages)
{
    outbox->failed |= messages->failed;
    append_bytes(outbox, lod_outbox_is_waiting(outbox) ? &outbox->held : &outbox->ready,
                 wire_buffer_bytes(messages));
    wake(outbox);
}

bool lod_outbox_is_short_of_memory(const lod_outbox *outbox)
{
    return outbox->tenant != NULL && (lod_tenant_is_congested(outbox->tenant) ||
                                      lod_tenant_is_full(outbox->tenant, WIRE_PART_SIZE));
}

bool lod_outbox_has_room(const lod_outbox *outbox, size_t size)
{
    const lod_tenant *tenant = outbox->tenant;
    if (size <= WIRE_PART_SIZE) {
        return true;
    }
    /* Where memory is full, clients take turns at the overdraft, and leave most of it to steps. */
    return lod_tenant_is_full(tenant, size)
               ? tenant->awaited_size <= LOD_LARGE_SIZE
               : size <= LOD_LARGE_SIZE || !lod_tenant_is_congested(tenant);
}

/* --- Notices --- */

static void set_messages(lod_outbox *outbox, lod_notice *notice, lod_blob *messages)
{
    size_t growth = lod_blob_bytes(messages).size - lod_blob_bytes(notice->messages).size;
    outbox->notice_size += growth;
    outbox->tenant->awaited_size += growth;
    lod_blob_assign(&notice->messages, messages);
}

lod_notice *lod_outbox_put_notice(lod_outbox *outbox, lod_blob *messages)
{
    lod_payer previous = pay(outbox, LOD_ESSENTIAL);
    lod_notice *notice = messages == NULL ? NULL : lod_malloc(sizeof *notice);
    lod_payer_set(previous);
    outbox->failed |= notice == NULL;
    if (notice != NULL) {
        *notice = (lod_notice){.number = outbox->notice_count++};
        set_messages(outbox, notice, messages);
        lod_list_append(&outbox->notices, &notice->in_outbox);
    }
    wake(outbox);
    return notice;
}

void lod_outbox_replace_notice(lod_outbox *outbox, lod_notice *notice, lod_blob *messages)
{
    assert(notice->sent == 0);
    outbox->failed |= messages == NULL;
    set_messages(outbox, notice, messages);
    wake(outbox);
}

static void leave_holder(lod_notice *notice)
{
    if (notice->holder != NULL) {
        *notice->holder = NULL;
        notice->holder = NULL;
    }
}

static void free_notice(lod_outbox *outbox, lod_notice *notice)
{
    leave_holder(notice);
    set_messages(outbox, notice, NULL);
    lod_unlink(&notice->in_outbox);
    lod_free(notice);
}

static void send_notice(lod_outbox *outbox, lod_notice *notice, size_t part_size)
{
    lod_text bytes = lod_blob_bytes(notice->messages);
    size_t size = MIN(bytes.size - notice->sent, part_size);
    append_bytes(outbox, &outbox->ready, (lod_text){bytes.data + notice->sent, size});
    notice->sent += size;
    leave_holder(notice);
    if (notice->sent == bytes.size) {
        free_notice(outbox, notice);
    }
}

/* --- Deliveries --- */

/* Call after any change to a delivery's contents. */
static void measure(lod_outbox *outbox, delivery *changed)
{
    size_t growth = changed->backlog.size + changed->expected_size - changed->size;
    changed->size += growth;
    outbox->delivery_size += growth;
    outbox->tenant->awaited_size += growth;
}

static void restart(lod_outbox *outbox, delivery *given_up)
{
    lod_backlog_clear(&given_up->backlog);
    lod_unlink(&given_up->in_unmerged);
    given_up->needs_snapshot = true;
    given_up->expected_size = 0;
    measure(outbox, given_up);
}

static void free_feed_if_unused(lod_feed *feed)
{
    if (feed->subscription == NULL && feed->delivery_count == 0) {
        lod_free(feed);
    }
}

static void free_delivery(lod_outbox *outbox, delivery *ended)
{
    lod_feed *feed = ended->feed;
    restart(outbox, ended);
    lod_unlink(&ended->in_outbox);
    feed->open = feed->open == ended ? NULL : feed->open;
    feed->delivery_count--;
    free_feed_if_unused(feed);
    lod_free(ended);
}

static delivery *open_delivery(lod_outbox *outbox, lod_feed *feed)
{
    if (feed->open == NULL && (feed->open = lod_malloc(sizeof *feed->open)) != NULL) {
        *feed->open = (delivery){feed, .position = lod_byte_queue_end(&outbox->held)};
        feed->delivery_count++;
        lod_list_append(&outbox->deliveries, &feed->open->in_outbox);
    }
    outbox->failed |= feed->open == NULL;
    return feed->open;
}

static bool may_keep(const lod_outbox *outbox, const delivery *open, const lod_update *update)
{
    size_t size = lod_update_size(update);
    bool is_left_unread = outbox->is_blocked && open->size + size > WIRE_PART_SIZE;
    return open->backlog.updates.count < MOST_UPDATES && lod_outbox_has_room(outbox, size) &&
           !(is_left_unread && lod_outbox_is_short_of_memory(outbox));
}

/* True if so much waits behind its first update that a client who then stops reading must not be
 * left holding it all. */
static bool has_piled_up(const delivery *any)
{
    const lod_backlog *backlog = &any->backlog;
    return lod_backlog_can_merge(backlog) &&
           backlog->size - lod_update_size(backlog->updates.at[0]) > READY_HIGH;
}

static void keep(lod_outbox *outbox, delivery *open, lod_update *update)
{
    if (!lod_backlog_add(&open->backlog, update)) {
        restart(outbox, open);
        return;
    }
    open->needs_snapshot = false;
    open->expected_size = 0;
    measure(outbox, open);
    if (outbox->is_blocked || open->backlog.updates.count > MANY_UPDATES || has_piled_up(open)) {
        lod_list_join(&outbox->unmerged, &open->in_unmerged);
    }
}

static bool goes_directly(const lod_outbox *outbox, const lod_feed *feed, const lod_update *update)
{
    return feed->delivery_count == 0 && (!lod_feed_has_news(feed, update) ||
                                         (!outbox->is_blocked && !lod_outbox_is_waiting(outbox) &&
                                          lod_byte_queue_size(&outbox->ready) < READY_HIGH &&
                                          lod_update_size(update) <= DIRECT_SIZE));
}

void lod_outbox_put_update(lod_outbox *outbox, lod_feed *feed, lod_update *update)
{
    lod_payer previous = pay(outbox, LOD_ESSENTIAL);
    size_t ready = outbox->ready.buffer.count;
    delivery *open = NULL;
    if (update != NULL && goes_directly(outbox, feed, update)) {
        lod_feed_pack(feed, update, 0, WIRE_PART_SIZE, &outbox->ready.buffer);
    } else if ((open = open_delivery(outbox, feed)) != NULL) {
        /* One that needs a snapshot has no use for differences. */
        bool is_of_use = update != NULL && (!open->needs_snapshot || update->header.reset);
        if (is_of_use && may_keep(outbox, open, update)) {
            keep(outbox, open, update);
        } else if (!open->needs_snapshot) {
            restart(outbox, open);
        }
    }
    lod_payer_set(previous);
    if (open != NULL || outbox->ready.buffer.count != ready || lod_outbox_has_failed(outbox)) {
        wake(outbox);
    }
}

void lod_outbox_close_feed(lod_outbox *outbox, lod_feed *feed, bool delivers)
{
    if (feed->open != NULL && (!delivers || feed->open->needs_snapshot)) {
        free_delivery(outbox, feed->open);
        wake(outbox);
    }
    feed->subscription = NULL;
    free_feed_if_unused(feed);
}

static stage stage_of(const delivery *any)
{
    return any->feed->open == any ? OPEN : lod_is_linked(&any->in_unmerged) ? SEALED : SENDING;
}

/* For a delivery that has not begun to go out. A snapshot takes its place, and that of the feed's
 * later one, unless the feed has ended. */
static void give_up(lod_outbox *outbox, delivery *unsent)
{
    lod_feed *feed = unsent->feed;
    if (stage_of(unsent) != OPEN && feed->open != NULL) {
        free_delivery(outbox, feed->open);
    }
    feed->open = unsent;
    (feed->subscription != NULL ? restart : free_delivery)(outbox, unsent);
}

static void begin_sending(lod_outbox *outbox, delivery *sealed)
{
    lod_unlink(&sealed->in_unmerged);
    lod_backlog_seal(&sealed->backlog);
    measure(outbox, sealed);
}

bool lod_outbox_merge(lod_outbox *outbox)
{
    delivery *next = LOD_FIRST(&outbox->unmerged, delivery, in_unmerged);
    if (next == NULL) {
        return false;
    }
    bool was_sealed = stage_of(next) == SEALED;
    lod_unlink(&next->in_unmerged);
    if (lod_backlog_can_merge(&next->backlog)) {
        lod_payer previous = pay(outbox, LOD_UPKEEP);
        bool is_merged = lod_backlog_merge(&next->backlog);
        lod_payer_set(previous);
        if (is_merged) {
            measure(outbox, next);
            lod_list_append(&outbox->unmerged, &next->in_unmerged);
            return true;
        }
        give_up(outbox, next);
    } else if (was_sealed) {
        begin_sending(outbox, next);
    }
    if (was_sealed) {
        wake(outbox);
    }
    return true;
}

static size_t held_before_deliveries(const lod_outbox *outbox)
{
    const delivery *first = LOD_FIRST(&outbox->deliveries, delivery, in_outbox);
    return first == NULL ? lod_byte_queue_size(&outbox->held)
                         : (size_t)(first->position - outbox->held.taken);
}

static delivery *front_delivery(const lod_outbox *outbox)
{
    return held_before_deliveries(outbox) == 0 ? LOD_FIRST(&outbox->deliveries, delivery, in_outbox)
                                               : NULL;
}

lod_feed *lod_outbox_needy_feed(const lod_outbox *outbox)
{
    const delivery *front = front_delivery(outbox);
    return front != NULL && front->needs_snapshot && front->expected_size == 0 ? front->feed : NULL;
}

void lod_outbox_expect_snapshot(lod_outbox *outbox, lod_feed *feed, size_t size)
{
    assert(feed->open->needs_snapshot);
    feed->open->expected_size = size;
    measure(outbox, feed->open);
}

bool lod_feed_expects_snapshot(const lod_feed *feed)
{
    return feed->open != NULL && feed->open->expected_size > 0;
}

void lod_outbox_put_snapshot(lod_outbox *outbox, lod_feed *feed, lod_update *update)
{
    lod_payer previous = pay(outbox, LOD_ESSENTIAL);
    keep(outbox, feed->open, update);
    lod_payer_set(previous);
    wake(outbox);
}

/* From here on, its feed's updates go into another delivery, and later notices wait for it. What
 * has piled up merges first, since nothing can once it is going out. */
static void seal(lod_outbox *outbox, delivery *front)
{
    front->feed->open = NULL;
    front->notices_before = outbox->notice_count;
    if (has_piled_up(front)) {
        lod_list_join(&outbox->unmerged, &front->in_unmerged);
    } else {
        begin_sending(outbox, front);
    }
}

static void send_part(lod_outbox *outbox, delivery *front, size_t part_size)
{
    const lod_update *update = front->backlog.updates.at[0];
    lod_payer previous = pay(outbox, LOD_ESSENTIAL);
    front->next_entry =
        lod_feed_pack(front->feed, update, front->next_entry, part_size, &outbox->ready.buffer);
    lod_payer_set(previous);
    if (front->next_entry == wire_change_list_count(&update->list)) {
        front->next_entry = 0;
        lod_backlog_drop_first(&front->backlog);
        measure(outbox, front);
    }
    if (front->backlog.updates.count == 0) {
        free_delivery(outbox, front);
    }
}

/* False if nothing can be moved for now. */
static bool move_some(lod_outbox *outbox, size_t part_size)
{
    lod_notice *notice = LOD_FIRST(&outbox->notices, lod_notice, in_outbox);
    delivery *front = front_delivery(outbox);
    if (front != NULL && !front->needs_snapshot && stage_of(front) == OPEN) {
        seal(outbox, front);
    }
    size_t held = held_before_deliveries(outbox);
    if (front != NULL && stage_of(front) != OPEN &&
        (notice == NULL || (notice->sent == 0 && notice->number >= front->notices_before))) {
        if (stage_of(front) == SEALED) {
            return false;
        }
        send_part(outbox, front, part_size);
    } else if (notice != NULL) {
        send_notice(outbox, notice, part_size);
    } else if (held > 0) {
        append_bytes(outbox, &outbox->ready,
                     (lod_text){lod_byte_queue_bytes(&outbox->held).data, held});
        lod_byte_queue_take(&outbox->held, held);
    } else {
        return false;
    }
    return true;
}

void lod_outbox_fill(lod_outbox *outbox)
{
    size_t part_size = lod_outbox_is_short_of_memory(outbox) ? SMALL_PART_SIZE : WIRE_PART_SIZE;
    while (lod_byte_queue_size(&outbox->ready) < part_size / 2 && !lod_outbox_has_failed(outbox) &&
           move_some(outbox, part_size)) {
    }
}

void *lod_outbox_shed(lod_outbox *outbox)
{
    void *cut_short = NULL;
    LOD_EACH (each, &outbox->deliveries, delivery, in_outbox) {
        if (each->backlog.size > WIRE_PART_SIZE && stage_of(each) != OPEN) {
            cut_short = each->feed->subscription;
            free_delivery(outbox, each);
        } else if (each->backlog.size > WIRE_PART_SIZE) {
            give_up(outbox, each);
        }
    }
    return cut_short;
}

void lod_outbox_abandon(lod_outbox *outbox)
{
    LOD_EACH (each, &outbox->deliveries, delivery, in_outbox) {
        if (stage_of(each) == OPEN) {
            size_t kept = (size_t)(each->position - outbox->held.taken);
            outbox->held.buffer.count = MIN(outbox->held.buffer.count, outbox->held.start + kept);
            free_delivery(outbox, each);
        }
    }
}

void lod_outbox_close(lod_outbox *outbox)
{
    LOD_EACH (each, &outbox->deliveries, delivery, in_outbox) {
        free_delivery(outbox, each);
    }
    LOD_EACH (notice, &outbox->notices, lod_notice, in_outbox) {
        free_notice(outbox, notice);
    }
    wire_buffer_free(&outbox->ready.buffer);
    wire_buffer_free(&outbox->held.buffer);
}

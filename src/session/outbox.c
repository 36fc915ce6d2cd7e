#include "session/outbox.h"

#include <xxhash.h>

enum {
    READY_HIGH = 256 << 10, /* with this much unsent, changes wait and merge */
    READY_LOW = 32 << 10,   /* filling stops here, at about one part a turn */
};

lod_meta lod_meta_of(const lod_scene *scene)
{
    lod_text bytes = wire_meta_of(scene);
    return (lod_meta){bytes, XXH3_64bits(bytes.data, bytes.size)};
}

void lod_outbox_init(lod_outbox *outbox, lod_list *dirty)
{
    *outbox = (lod_outbox){.dirty = dirty};
    lod_list_init(&outbox->feeds);
}

void lod_outbox_close(lod_outbox *outbox)
{
    lod_outbox_abandon(outbox);
    lod_unlink(&outbox->in_dirty);
    lod_backlog_clear(&outbox->sending);
    outbox->backlog_memory = 0;
    wire_buffer_free(&outbox->ready.buffer);
    wire_buffer_free(&outbox->held.buffer);
}

wire_buffer *lod_outbox_front(lod_outbox *outbox)
{
    lod_list_join(outbox->dirty, &outbox->in_dirty);
    return &outbox->ready.buffer;
}

wire_buffer *lod_outbox_back(lod_outbox *outbox)
{
    wire_buffer *front = lod_outbox_front(outbox);
    return lod_outbox_is_waiting(outbox) ? &outbox->held.buffer : front;
}

static void clear_backlog(lod_outbox *outbox, lod_backlog *backlog)
{
    outbox->backlog_memory -= lod_backlog_memory(backlog);
    lod_backlog_clear(backlog);
}

static void clear_buffer(lod_outbox *outbox, wire_buffer *buffer)
{
    outbox->backlog_memory -= buffer->capacity;
    wire_buffer_free(buffer);
}

static void count_buffer(lod_outbox *outbox, const wire_buffer *buffer)
{
    outbox->backlog_memory += buffer->capacity;
    outbox->failed |= buffer->failed;
}

static bool keeps_up(const lod_outbox *outbox)
{
    return !lod_outbox_is_waiting(outbox) && lod_queue_size(&outbox->ready) < READY_HIGH;
}

static bool has_news(const lod_feed *feed, size_t count)
{
    const wire_changes *now = &feed->header;
    const wire_changes *told = &feed->told;
    return count > 0 || now->reset || feed->meta.count > 0 ||
           (now->has_budget && (!told->has_budget || now->bias != told->bias ||
                                now->cost != told->cost || now->over_budget != told->over_budget));
}

/* How many entries, counted from the end, make about one part. */
static size_t part_count(const lod_change *list, size_t count)
{
    size_t taken = 0;
    for (size_t size = 0; taken < count && size < WIRE_PART_SIZE; taken++) {
        size += wire_entry_size(list[count - 1 - taken].key);
    }
    return taken;
}

static void pack_list(lod_outbox *outbox, wire_changes header, const lod_change *list, size_t count)
{
    wire_buffer *out = lod_outbox_front(outbox);
    size_t packed = wire_pack_changes(out, &header, list, count);
    header.reset = false;
    header.meta = (lod_text){0};
    while (packed < count && !out->failed) {
        packed += wire_pack_changes(out, &header, list + packed, count - packed);
    }
}

/* Parts come off the end of the list, so that its keys are let go of bit by bit too. */
static void send_part(lod_outbox *outbox)
{
    lod_backlog *sending = &outbox->sending;
    size_t count = sending->changes.count;
    size_t taken = part_count(sending->changes.at, count);
    outbox->sending_header.more = taken < count;
    const lod_change *part = count == 0 ? NULL : sending->changes.at + (count - taken);
    pack_list(outbox, outbox->sending_header, part, taken);
    outbox->sending_header.reset = false;
    outbox->sending_header.meta = (lod_text){0};
    lod_backlog_drop_last(sending, taken);
    if (taken == count) {
        clear_backlog(outbox, sending);
    }
}

static void mark_told(lod_feed *feed)
{
    feed->told = feed->header;
    feed->told_meta_hash = feed->meta_hash;
    feed->header.reset = false;
    clear_buffer(feed->outbox, &feed->meta);
}

static void send_latest(lod_feed *feed)
{
    if (feed->latest.count > 0) {
        wire_pack_raw(lod_outbox_front(feed->outbox), wire_buffer_bytes(&feed->latest));
    }
    clear_buffer(feed->outbox, &feed->latest);
}

static void begin_sending(lod_feed *feed)
{
    lod_outbox *outbox = feed->outbox;
    send_latest(feed);
    if (has_news(feed, feed->backlog.changes.count)) {
        outbox->sending = feed->backlog;
        outbox->sending_header = feed->header;
        outbox->sending_header.meta = wire_buffer_bytes(&feed->meta);
        feed->backlog = (lod_backlog){0};
        send_part(outbox);
        mark_told(feed);
    }
    lod_feed_close(feed);
}

static void release_held(lod_outbox *outbox, size_t size)
{
    wire_pack_raw(lod_outbox_front(outbox), (lod_text){lod_queue_bytes(&outbox->held).data, size});
    lod_queue_take(&outbox->held, size);
}

static size_t held_before_feeds(const lod_outbox *outbox)
{
    const lod_feed *first = LOD_FIRST(&outbox->feeds, lod_feed, in_outbox);
    return first == NULL ? lod_queue_size(&outbox->held)
                         : (size_t)(first->position - outbox->held.taken);
}

void lod_outbox_fill(lod_outbox *outbox)
{
    while (lod_outbox_is_waiting(outbox) && lod_queue_size(&outbox->ready) < READY_LOW &&
           !lod_outbox_has_failed(outbox)) {
        if (outbox->sending.changes.count > 0) {
            send_part(outbox);
        } else if (held_before_feeds(outbox) > 0) {
            release_held(outbox, held_before_feeds(outbox));
        } else {
            begin_sending(LOD_POP(&outbox->feeds, lod_feed, in_outbox));
        }
    }
}

void lod_outbox_abandon(lod_outbox *outbox)
{
    outbox->held.buffer.count = outbox->held.start + held_before_feeds(outbox);
    LOD_EACH (feed, &outbox->feeds, lod_feed, in_outbox) {
        lod_feed_close(feed);
    }
}

void lod_feed_init(lod_feed *feed, lod_outbox *outbox, uint32_t view, uint64_t meta_hash)
{
    *feed = (lod_feed){
        .outbox = outbox, .header.view = view, .meta_hash = meta_hash, .told_meta_hash = meta_hash};
}

void lod_feed_close(lod_feed *feed)
{
    lod_unlink(&feed->in_outbox);
    clear_backlog(feed->outbox, &feed->backlog);
    clear_buffer(feed->outbox, &feed->meta);
    clear_buffer(feed->outbox, &feed->latest);
    feed->header.reset = false;
    if (feed->is_orphan) {
        feed->outbox->backlog_memory -= sizeof *feed;
        free(feed);
    }
}

void lod_feed_finish(lod_feed *feed)
{
    if (lod_is_linked(&feed->in_outbox)) {
        lod_feed *orphan = malloc(sizeof *orphan);
        if (orphan == NULL) {
            feed->outbox->failed = true;
        } else {
            *orphan = *feed;
            orphan->is_orphan = true;
            lod_link_after(&feed->in_outbox, &orphan->in_outbox);
            feed->backlog = (lod_backlog){0};
            feed->meta = feed->latest = (wire_buffer){0};
            feed->outbox->backlog_memory += sizeof *orphan;
        }
    }
    lod_feed_close(feed);
}

static void enqueue(lod_feed *feed)
{
    lod_outbox *outbox = feed->outbox;
    if (!lod_is_linked(&feed->in_outbox)) {
        feed->position = lod_queue_end(&outbox->held);
        lod_list_append(&outbox->feeds, &feed->in_outbox);
    }
    lod_list_join(outbox->dirty, &outbox->in_dirty);
}

static void add_to_backlog(lod_feed *feed, const lod_change *list, size_t count)
{
    lod_outbox *outbox = feed->outbox;
    size_t memory = lod_backlog_memory(&feed->backlog);
    outbox->failed |= !lod_backlog_add(&feed->backlog, list, count);
    outbox->backlog_memory += lod_backlog_memory(&feed->backlog) - memory;
    enqueue(feed);
}

void lod_feed_send(lod_feed *feed, const wire_changes *step, const lod_change *list, size_t count)
{
    lod_outbox *outbox = feed->outbox;
    wire_changes header = *step;
    header.view = feed->header.view;
    header.reset |= feed->header.reset;
    feed->header = header;
    feed->told.has_budget &= header.has_budget; /* so that a budget set anew is news */
    if (!has_news(feed, count)) {
        return;
    }
    if (keeps_up(outbox) && part_count(list, count) == count) {
        header.meta = wire_buffer_bytes(&feed->meta);
        pack_list(outbox, header, list, count);
        mark_told(feed);
        return;
    }
    if (step->reset) {
        clear_backlog(outbox, &feed->backlog);
    }
    add_to_backlog(feed, list, count);
}

void lod_feed_set_meta(lod_feed *feed, lod_meta meta)
{
    if (meta.hash == feed->meta_hash) {
        return;
    }
    feed->meta_hash = meta.hash;
    clear_buffer(feed->outbox, &feed->meta);
    if (meta.hash != feed->told_meta_hash) {
        wire_pack_raw(&feed->meta, meta.bytes);
        count_buffer(feed->outbox, &feed->meta);
    }
}

wire_buffer *lod_feed_begin_latest(lod_feed *feed)
{
    clear_buffer(feed->outbox, &feed->latest);
    return &feed->latest;
}

void lod_feed_end_latest(lod_feed *feed)
{
    count_buffer(feed->outbox, &feed->latest);
    if (keeps_up(feed->outbox)) {
        send_latest(feed);
    } else {
        enqueue(feed);
    }
}

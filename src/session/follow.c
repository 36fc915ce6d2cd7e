#include "session/follow.h"

#include "wire/frame.h"

enum {
    PART_SIZE = 1 << 20,
    REPORT_SIZE = WIRE_MAX_MESSAGE_SIZE, /* past this, reading the scene again is no dearer */
};

static bool has_room(lod_report *report, lod_key key)
{
    report->size += wire_entry_size(key);
    return !report->reset && report->size <= REPORT_SIZE;
}

static void keep(lod_report *report, lod_key key, bool was_listed)
{
    if (was_listed) {
        lod_key_retain(key);
    } else {
        report->reset = true;
    }
}

static void on_removed(void *context, lod_key key)
{
    lod_report *report = context;
    keep(report, key, has_room(report, key) && lod_array_push(&report->removed, key));
}

static void on_changed(void *context, lod_key key)
{
    lod_report *report = context;
    keep(report, key, has_room(report, key) && lod_array_push(&report->changed, key));
}

static bool wants(const lod_follower *follower, const lod_report *report)
{
    return follower->moves || !report->is_move;
}

lod_listener lod_report_listener(lod_report *report, const lod_list *followers)
{
    LOD_EACH (follower, followers, lod_follower, in_scene) {
        if (wants(follower, report)) {
            return (lod_listener){report, on_removed, on_changed};
        }
    }
    return (lod_listener){report};
}

/* Takes from the front of `*keys` while `*size` allows, and returns how many. */
static size_t take_keys(const lod_key **keys, size_t *left, size_t *size)
{
    size_t taken = 0;
    for (; *left > 0 && *size < PART_SIZE; --*left, taken++) {
        *size += wire_entry_size(*(*keys)++);
    }
    return taken;
}

/* A long report makes several notifications of one revision, removals first. */
static void pack_report(wire_buffer *out, const lod_report *report, wire_edited edited)
{
    const lod_key *removed = report->removed.at;
    const lod_key *changed = report->changed.at;
    size_t removed_left = report->removed.count;
    size_t changed_left = report->changed.count;
    do {
        size_t size = 0;
        edited.removed = removed;
        edited.removed_count = take_keys(&removed, &removed_left, &size);
        edited.roots = changed;
        edited.root_count = take_keys(&changed, &changed_left, &size);
        wire_pack_edited(out, &edited);
        edited.meta = (lod_text){0};
    } while (removed_left + changed_left > 0);
}

void lod_report_free(lod_report *report)
{
    for (size_t at = 0; at < report->removed.count; at++) {
        lod_key_release(report->removed.at[at]);
    }
    for (size_t at = 0; at < report->changed.count; at++) {
        lod_key_release(report->changed.at[at]);
    }
    lod_array_free(&report->removed);
    lod_array_free(&report->changed);
    wire_buffer_free(&report->packed);
}

void lod_report_send(lod_report *report, lod_follower *follower, lod_text scene, uint64_t revision,
                     size_t unsent_size, size_t max_size)
{
    const lod_queue *ready = &follower->outbox->ready;
    wire_edited edited = {.scene = scene, .revision = revision, .meta = report->meta};
    if (!wants(follower, report)) {
        return;
    }
    /* Whoever has yet to read a `reset` will read this edit's outcome after it. */
    if (ready->taken < follower->reset_end || lod_is_linked(&follower->feed.in_outbox)) {
        if (report->meta.size > 0) {
            edited.reset = true;
            wire_pack_edited(lod_feed_begin_latest(&follower->feed), &edited);
            lod_feed_end_latest(&follower->feed);
        }
        return;
    }
    wire_buffer *packed = &report->packed;
    if (packed->count == 0 && !report->reset) {
        pack_report(packed, report, edited);
    }
    edited.reset = report->reset || packed->failed || packed->count > max_size ||
                   lod_queue_size(ready) >= unsent_size;

    /* At the front, because the changes that result may merge into a list that waits. */
    wire_buffer *out = lod_outbox_front(follower->outbox);
    if (edited.reset) {
        wire_pack_edited(out, &edited);
        follower->reset_end = lod_queue_end(ready);
    } else {
        wire_pack_raw(out, wire_buffer_bytes(packed));
    }
}

#include "session/backlog.h"

#include <assert.h>
#include <string.h>

bool lod_backlog_add(lod_backlog *backlog, lod_update *update)
{
    if (update->header.reset) {
        lod_backlog_clear(backlog);
    }
    if (!lod_array_push(&backlog->updates, update)) {
        return false;
    }
    backlog->size += lod_update_size(lod_update_retain(update));
    return true;
}

static void drop(lod_backlog *backlog, size_t at)
{
    lod_update **updates = backlog->updates.at;
    backlog->size -= lod_update_size(updates[at]);
    lod_update_release(updates[at]);
    memmove(updates + at, updates + at + 1, (--backlog->updates.count - at) * sizeof *updates);
}

void lod_backlog_drop_first(lod_backlog *backlog)
{
    assert(backlog->merged == NULL);
    drop(backlog, 0);
}

static void stop_merging(lod_backlog *backlog)
{
    backlog->merged = NULL;
    lod_table_free(&backlog->by_key);
    lod_table_free(&backlog->details_by_key);
}

void lod_backlog_clear(lod_backlog *backlog)
{
    while (backlog->updates.count > 0) {
        drop(backlog, backlog->updates.count - 1);
    }
    lod_array_free(&backlog->updates);
    stop_merging(backlog);
}

/* A large update at the front, such as a snapshot, stays as it is. */
static size_t first_to_merge(const lod_backlog *backlog)
{
    return backlog->updates.count > 0 && lod_update_is_large(backlog->updates.at[0]);
}

bool lod_backlog_can_merge(const lod_backlog *backlog)
{
    return backlog->updates.count >= first_to_merge(backlog) + 2;
}

/* NULL if there is none, dropped or not. */
static wire_detail *find_detail(const lod_backlog *backlog, wire_detail_kind kind, lod_text key)
{
    const wire_details *details = &backlog->merged->list.details;
    if (details->entries.count == 0) {
        return NULL;
    }
    lod_search search =
        lod_table_search(&backlog->details_by_key, lod_hash(key.data, key.size, kind));
    for (uint32_t at; (at = lod_search_next(&search)) != LOD_NIL;) {
        wire_detail *entry = &details->entries.at[at];
        if (entry->kind == kind && lod_text_equal(wire_detail_key(details, entry), key)) {
            return entry;
        }
    }
    return NULL;
}

static void drop_detail(const lod_backlog *backlog, wire_detail_kind kind, lod_text key)
{
    wire_detail *entry = find_detail(backlog, kind, key);
    if (entry != NULL) {
        entry->is_dropped = true;
    }
}

static bool merge_detail(lod_backlog *backlog, const wire_details *from, const wire_detail *later)
{
    wire_details *details = &backlog->merged->list.details;
    lod_text key = wire_detail_key(from, later);
    if (later->kind == WIRE_DETAIL_ROOT) {
        drop_detail(backlog, WIRE_DETAIL_MOVE, key);
    }
    wire_detail *entry = find_detail(backlog, later->kind, key);
    if (entry == NULL) {
        uint32_t at = (uint32_t)details->entries.count;
        if (!lod_table_reserve(&backlog->details_by_key, 1) ||
            !lod_array_push(&details->entries, (wire_detail){0})) {
            return false;
        }
        lod_table_insert(&backlog->details_by_key, lod_hash(key.data, key.size, later->kind), at);
        entry = &details->entries.at[at];
    }
    return wire_details_replace(details, entry, from, later);
}

static bool merge_entry(lod_backlog *backlog, lod_text key, wire_change change)
{
    if (change.now == LOD_INACTIVE) {
        drop_detail(backlog, WIRE_DETAIL_ROOT, key);
        drop_detail(backlog, WIRE_DETAIL_MOVE, key);
    }
    wire_change_list *list = &backlog->merged->list;
    uint32_t hash = lod_hash(key.data, key.size, 0);
    lod_search search = lod_table_search(&backlog->by_key, hash);
    for (uint32_t at; (at = lod_search_next(&search)) != LOD_NIL;) {
        if (lod_text_equal(wire_change_list_keys(list, at, at + 1), key)) {
            list->entries.at[at].now = change.now;
            return true;
        }
    }
    lod_table_insert(&backlog->by_key, hash, (uint32_t)list->entries.count);
    return wire_change_list_add_packed(list, key, change.was, change.now);
}

static bool merge_update(lod_backlog *backlog, const lod_update *update)
{
    lod_update *merged = backlog->merged;
    const wire_change_list *list = &update->list;
    lod_update_set_camera(merged, update->camera);
    if (update->has_step) {
        bool reset = merged->header.reset || update->header.reset;
        merged->has_step = true;
        merged->header = update->header;
        merged->header.reset = reset;
        lod_update_set_meta(merged, update->meta);
    }
    size_t size = lod_update_size(merged);
    bool is_whole =
        !lod_update_is_large(update) && lod_table_reserve(&backlog->by_key, list->entries.count);
    for (size_t at = 0; is_whole && at < list->details.entries.count; at++) {
        is_whole = merge_detail(backlog, &list->details, &list->details.entries.at[at]);
    }
    for (size_t at = 0; is_whole && at < list->entries.count; at++) {
        is_whole =
            merge_entry(backlog, wire_change_list_keys(list, at, at + 1), list->entries.at[at]);
    }
    backlog->size += lod_update_size(merged) - size;
    return is_whole && !lod_update_is_large(merged);
}

/* Puts an empty update of its own at this place. */
static bool begin_merging(lod_backlog *backlog, size_t at)
{
    if (!lod_array_reserve(&backlog->updates, 1) ||
        (backlog->merged = lod_update_create(NULL, NULL, false)) == NULL) {
        return false;
    }
    lod_update **updates = backlog->updates.at;
    memmove(updates + at + 1, updates + at, (backlog->updates.count++ - at) * sizeof *updates);
    updates[at] = backlog->merged;
    backlog->size += lod_update_size(backlog->merged);
    return true;
}

bool lod_backlog_merge(lod_backlog *backlog)
{
    assert(lod_backlog_can_merge(backlog));
    size_t at = first_to_merge(backlog);
    if ((backlog->merged == NULL && !begin_merging(backlog, at)) ||
        !merge_update(backlog, backlog->updates.at[at + 1])) {
        return false;
    }
    drop(backlog, at + 1);
    return true;
}

void lod_backlog_seal(lod_backlog *backlog)
{
    if (backlog->merged == NULL) {
        return;
    }
    /* Leaves out the roots that are back where they were, unless they are described anew. */
    wire_change_list *list = &backlog->merged->list;
    size_t count = list->entries.count;
    backlog->size -= lod_update_size(backlog->merged);
    list->entries.count = list->keys.count = 0;
    for (size_t at = 0, start = 0; at < count; at++) {
        wire_change entry = list->entries.at[at];
        lod_text key = {list->keys.at + start, entry.key_end - start};
        const wire_detail *described = find_detail(backlog, WIRE_DETAIL_ROOT, key);
        if (entry.was != entry.now || (described != NULL && !described->is_dropped)) {
            memmove(list->keys.at + list->keys.count, list->keys.at + start, entry.key_end - start);
            list->keys.count += entry.key_end - start;
            list->entries.at[list->entries.count++] =
                (wire_change){(uint32_t)list->keys.count, entry.was, entry.now};
        }
        start = entry.key_end;
    }
    backlog->size += lod_update_size(backlog->merged);
    stop_merging(backlog);
}

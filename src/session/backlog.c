#include "session/backlog.h"

static uint32_t hash_of(lod_key key)
{
    return (uint32_t)lod_key_hash(key);
}

static void append(lod_backlog *backlog, lod_change change)
{
    if (change.key.path != NULL) { /* spares a snapshot of ids a million calls */
        lod_key_retain(change.key);
    }
    backlog->changes.at[backlog->changes.count++] = change;
}

static void remove_at(lod_backlog *backlog, uint32_t hash, uint32_t at)
{
    lod_change *changes = backlog->changes.at;
    uint32_t last = (uint32_t)--backlog->changes.count;
    lod_table_remove(&backlog->by_key, hash, at);
    lod_key_release(changes[at].key);
    if (at != last) {
        changes[at] = changes[last];
        uint32_t moved = hash_of(changes[at].key);
        lod_table_remove(&backlog->by_key, moved, last);
        lod_table_insert(&backlog->by_key, moved, at);
    }
}

static void merge(lod_backlog *backlog, lod_change change)
{
    uint32_t hash = hash_of(change.key);
    lod_search search = lod_table_search(&backlog->by_key, hash);
    for (uint32_t at; (at = lod_search_next(&search)) != LOD_NIL;) {
        lod_change *waiting = &backlog->changes.at[at];
        if (lod_key_equal(waiting->key, change.key)) {
            waiting->now = change.now;
            if (waiting->now == waiting->was) {
                remove_at(backlog, hash, at);
            }
            return;
        }
    }
    lod_table_insert(&backlog->by_key, hash, (uint32_t)backlog->changes.count);
    append(backlog, change);
}

bool lod_backlog_add(lod_backlog *backlog, const lod_change *list, size_t count)
{
    if (count == 0) {
        return true;
    }
    if (!lod_array_reserve(&backlog->changes, count)) {
        return false;
    }
    /* One step names no root twice, so a snapshot that goes out in time is never hashed. */
    if (backlog->changes.count == 0) {
        for (size_t at = 0; at < count; at++) {
            append(backlog, list[at]);
        }
        return true;
    }
    lod_table *table = &backlog->by_key;
    if (!lod_table_reserve(table, backlog->changes.count - table->count + count)) {
        return false;
    }
    for (uint32_t at = table->count; at < backlog->changes.count; at++) {
        lod_table_insert(table, hash_of(backlog->changes.at[at].key), at);
    }
    for (size_t at = 0; at < count; at++) {
        merge(backlog, list[at]);
    }
    return true;
}

void lod_backlog_drop_last(lod_backlog *backlog, size_t count)
{
    for (; count > 0; count--) {
        lod_key_release(backlog->changes.at[--backlog->changes.count].key);
    }
}

void lod_backlog_clear(lod_backlog *backlog)
{
    lod_backlog_drop_last(backlog, backlog->changes.count);
    lod_array_free(&backlog->changes);
    lod_table_free(&backlog->by_key);
}

size_t lod_backlog_memory(const lod_backlog *backlog)
{
    return lod_array_memory(&backlog->changes) + lod_table_memory(&backlog->by_key);
}

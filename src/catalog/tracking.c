#include "catalog/tracking.h"

#include "base/text.h"
#include "quota/allocator.h"
#include "sched/workers.h"

#include <pthread.h>

enum {
    ENTRY_OVERHEAD = 64, /* about what the map and the allocator add */
};

/* The engine can look up a root, so only the other sections keep their values here. */
typedef struct change {
    lod_key root;
    lod_text key, value;
    char bytes[];
} change;

/* Guards the lists, since a tracking and its scene may each end first. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static size_t size_of(lod_text key, lod_text value)
{
    return sizeof(change) + key.size + value.size + ENTRY_OVERHEAD;
}

static void forget(lod_tracking *tracking, lod_map *changed, change *old)
{
    tracking->room += size_of(old->key, old->value);
    lod_map_remove(changed, old->key);
    lod_free(old);
}

static change *last_of(const lod_map *changed)
{
    return changed->pairs.count == 0 ? NULL : changed->pairs.at[changed->pairs.count - 1].value;
}

void lod_tracking_start(lod_tracking *tracking, lod_trackings *of, lod_account *account,
                        size_t room)
{
    pthread_mutex_lock(&mutex);
    *tracking = (lod_tracking){.of = of, .next = of->first, .account = account, .room = room};
    of->first = tracking;
    of->may_have_some = true;
    pthread_mutex_unlock(&mutex);
}

void lod_tracking_stop(lod_tracking *tracking)
{
    pthread_mutex_lock(&mutex);
    lod_trackings *of = tracking->of;
    if (of != NULL) {
        lod_tracking **link = &of->first;
        while (*link != tracking) {
            link = &(*link)->next;
        }
        *link = tracking->next;
        of->may_have_some = of->first != NULL;
    }
    pthread_mutex_unlock(&mutex);
    for (lod_map *changed = tracking->changed; changed < tracking->changed + WIRE_SECTIONS;
         changed++) {
        for (size_t at = 0; at < changed->pairs.count; at++) {
            lod_free(changed->pairs.at[at].value);
            lod_task_pause(true);
        }
        lod_map_free(changed);
    }
    *tracking = (lod_tracking){0};
}

bool lod_tracking_is_of(const lod_tracking *tracking, const lod_trackings *of)
{
    pthread_mutex_lock(&mutex);
    bool is_of = tracking->of == of;
    pthread_mutex_unlock(&mutex);
    return is_of;
}

void lod_trackings_close(lod_trackings *all)
{
    pthread_mutex_lock(&mutex);
    for (lod_tracking *each = all->first; each != NULL; each = each->next) {
        each->of = NULL;
    }
    all->first = NULL;
    pthread_mutex_unlock(&mutex);
}

lod_text lod_key_text(lod_key key, lod_key_room *room)
{
    if (key.path != NULL) {
        return (lod_text){key.path, key.path_size};
    }
    char *end = room->text + sizeof room->text;
    char *start = end;
    for (uint32_t rest = key.id; start == end || rest > 0; rest /= 10) {
        *--start = (char)('0' + rest % 10);
    }
    *--start = '#';
    return (lod_text){start, (size_t)(end - start)};
}

static void add(lod_tracking *tracking, wire_section section, const change *given)
{
    lod_map *changed = &tracking->changed[section];
    change *old = lod_map_get(changed, given->key);
    if (old != NULL && section == WIRE_ROOTS) {
        return;
    }
    if (old != NULL) {
        forget(tracking, changed, old);
    }
    if (size_of(given->key, given->value) > tracking->room) {
        lod_fail(&tracking->error, LOD_LIMIT, "the scene changes faster than it is being read");
        return;
    }
    lod_payer previous = lod_payer_set((lod_payer){tracking->account, LOD_UPKEEP});
    change *made = lod_malloc(sizeof *made + given->key.size + given->value.size);
    if (made != NULL) {
        char *end = made->bytes;
        made->key = lod_text_append(&end, given->key);
        made->value = lod_text_append(&end, given->value);
        made->root = given->root.path != NULL ? lod_key_of_path(made->key) : given->root;
    }
    if (made != NULL && lod_map_put(changed, made->key, made)) {
        tracking->room -= size_of(made->key, made->value);
        tracking->added_count++;
    } else {
        lod_free(made);
        lod_payer_explain(lod_fail_memory(&tracking->error), &tracking->error);
    }
    lod_payer_set(previous);
}

/* With NULL, there was no memory to say what changed. */
static void note(lod_trackings *all, wire_section section, const change *given)
{
    pthread_mutex_lock(&mutex);
    for (lod_tracking *each = all->first; each != NULL; each = each->next) {
        if (given == NULL) {
            lod_fail_memory(&each->error);
        } else if (each->error.status == LOD_OK) {
            add(each, section, given);
        }
    }
    pthread_mutex_unlock(&mutex);
}

void lod_trackings_note_root(lod_trackings *all, lod_key key)
{
    if (all->may_have_some) {
        lod_key_room room;
        note(all, WIRE_ROOTS, &(change){key, lod_key_text(key, &room)});
    }
}

static bool is_removal(wire_entry entry)
{
    return entry.section == WIRE_OVERRIDES ? ((const lod_override *)entry.value)->remove
                                           : entry.value == NULL;
}

void lod_trackings_note_edit(lod_trackings *all, const lod_edit *edit)
{
    wire_buffer value = {0};
    for (wire_section section = 0; section < WIRE_ROOTS; section++) {
        for (size_t at = 0; all->may_have_some && at < wire_section_count(edit, section); at++) {
            wire_entry entry = wire_entry_at(edit, section, at);
            wire_buffer_rewind(&value, 0);
            if (!is_removal(entry)) {
                wire_pack_entry_value(&value, entry);
            }
            change given = {.key = entry.name, .value = wire_buffer_bytes(&value)};
            note(all, section, value.failed ? NULL : &given);
            lod_task_pause(false);
        }
    }
    wire_buffer_free(&value);
}

static void pack_root(const lod_scene *scene, lod_key key, lod_reader *reader, wire_buffer *out)
{
    lod_root root;
    lod_status status = lod_scene_find_root(scene, key, reader, &root);
    out->failed |= status == LOD_UNAVAILABLE;
    /* The path may have passed to a root with an id, which goes by that. */
    if (status == LOD_OK && root.owner == 0 && root.has_id == (key.path == NULL)) {
        wire_pack_root(out, &root);
    }
}

bool lod_tracking_root_at(const lod_tracking *tracking, size_t at, lod_key *key)
{
    const lod_map *changed = &tracking->changed[WIRE_ROOTS];
    if (at < changed->pairs.count) {
        *key = ((const change *)changed->pairs.at[at].value)->root;
    }
    return at < changed->pairs.count;
}

bool lod_tracking_take(lod_tracking *tracking, const lod_scene *scene, lod_reader *reader,
                       wire_section *section, wire_buffer *key, wire_buffer *value)
{
    for (*section = 0; *section < WIRE_SECTIONS; ++*section) {
        change *taken = last_of(&tracking->changed[*section]);
        if (taken == NULL) {
            continue;
        }
        wire_pack_raw(key, taken->key);
        if (*section == WIRE_ROOTS) {
            pack_root(scene, taken->root, reader, value);
        } else if (taken->value.size > 0) {
            wire_pack_raw(value, taken->value);
        }
        forget(tracking, &tracking->changed[*section], taken);
        return true;
    }
    return false;
}

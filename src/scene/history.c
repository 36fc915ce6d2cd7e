#include "scene/history.h"

#include "scene/scene.h"

enum {
    WORTH_PRUNING = 256,
    LOOK_AHEAD = 8, /* versions */

    /* One view needs at most two versions for each root: of one that went, and one that came. */
    MOST_PER_ROOT = 4,
    ALWAYS_KEPT = 1 << 16,

    SPARE_VERSIONS = 1 << 15, /* room that is kept from one edit to the next */
    VIEW_WORK = 30,
    VERSION_WORK = 50,
};

typedef LOD_ARRAY(uint64_t) stamps;

void lod_history_init(lod_history *history)
{
    *history =
        (lod_history){.lock = LOD_LOCK_INITIALIZER, .open_parent = LOD_NIL, .open_run = LOD_NIL};
    lod_list_init(&history->readers);
}

void lod_history_free(lod_history *history, lod_meter *meter)
{
    assert(history->reader_count == 0);
    lod_array_release(&history->versions, meter);
    lod_mutex_destroy(&history->lock);
}

size_t lod_history_first_after(const lod_history *history, uint64_t seen)
{
    size_t low = 0;
    size_t high = history->versions.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (history->versions.at[middle].until > seen) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

static void free_slot_if_forgotten(lod_scene *scene, uint32_t slot)
{
    const lod_record *root = &scene->roots.at[slot];
    if (root->state.kind == LOD_NIL && root->history == LOD_NIL) {
        lod_paths_unpin(&scene->paths, root->node);
        lod_slots_give(&scene->roots, slot);
    }
}

static bool is_in_same_edit(const lod_root_version *versions, uint32_t open, uint32_t at)
{
    return open != LOD_NIL && versions[open].until == versions[at].until;
}

static bool removes_a_descendant(const lod_scene *scene, uint32_t at)
{
    const lod_history *history = &scene->history;
    const lod_root_version *version = &history->versions.at[at];
    if (!is_in_same_edit(history->versions.at, history->open_parent, at) ||
        version->next_kind != LOD_NIL || version->state.parent == LOD_NIL) {
        return false;
    }
    uint32_t parents = scene->roots.at[version->state.parent].history;
    return parents >= history->open_parent && parents < at;
}

static bool stays_at_top_level(const lod_scene *scene, const lod_root_version *version)
{
    if (version->state.parent != LOD_NIL) {
        return false;
    }
    return version->next_kind == LOD_NIL
               ? !(version->state.children & LOD_LAST_ITEM_BIT)
               : version->state.children == 0 &&
                     !lod_kind_get(&scene->kinds, version->next_kind)->nested;
}

/* Counts a version into the spans that are open before it, or begins new ones. */
static void extend_spans(lod_scene *scene, uint32_t at)
{
    lod_history *history = &scene->history;
    lod_root_version *versions = history->versions.at;
    versions[at].descendants = versions[at].top_level_run = 0;
    if (removes_a_descendant(scene, at)) {
        versions[history->open_parent].descendants++;
    } else {
        bool removes_parent = versions[at].next_kind == LOD_NIL && versions[at].state.children != 0;
        history->open_parent = removes_parent ? at : LOD_NIL;
        if (!stays_at_top_level(scene, &versions[at])) {
            history->open_run = LOD_NIL;
        } else if (!is_in_same_edit(versions, history->open_run, at)) {
            history->open_run = at;
        }
    }
    if (history->open_run != LOD_NIL) {
        versions[history->open_run].top_level_run++;
    }
}

static void note_edit_of_kinds(lod_scene *scene, lod_root_state old, uint32_t next_kind)
{
    if (old.kind != LOD_NIL) {
        lod_census *census = lod_kind_census(&scene->kinds, old.kind);
        census->edited_at = scene->index.now;
        census->has_had_parents |= old.children != 0;
    }
    if (next_kind != LOD_NIL) {
        lod_kind_census(&scene->kinds, next_kind)->edited_at = scene->index.now;
    }
}

void lod_history_record(lod_scene *scene, uint32_t slot, lod_root_state old)
{
    lod_history *history = &scene->history;
    lod_record *root = &scene->roots.at[slot];
    if (history->reader_count == 0 && root->history == LOD_NIL) {
        lod_pool_release(&scene->kinds, old.kind);
        free_slot_if_forgotten(scene, slot);
        return;
    }
    assert(history->versions.count < history->versions.capacity);
    history->versions.at[history->versions.count] =
        (lod_root_version){scene->index.now, old, root->state.kind, slot, root->history};
    root->history = (uint32_t)history->versions.count++;
    extend_spans(scene, root->history);
    note_edit_of_kinds(scene, old, root->state.kind);
}

/* Puts `stamp` in a heap, at `at` or below it. */
static void sift_down(stamps heap, size_t at, uint64_t stamp, lod_meter *meter)
{
    for (size_t child; (child = 2 * at + 1) < heap.count; at = child) {
        lod_meter_spend(meter, 10);
        child += child + 1 < heap.count && heap.at[child + 1] > heap.at[child];
        if (heap.at[child] <= stamp) {
            break;
        }
        heap.at[at] = heap.at[child];
    }
    heap.at[at] = stamp;
}

/* A heap sort, since qsort() has no way to reach the meter and pause. */
static void sort_stamps(stamps heap, lod_meter *meter)
{
    for (size_t at = heap.count / 2; at-- > 0;) {
        sift_down(heap, at, heap.at[at], meter);
    }
    while (heap.count > 1) {
        uint64_t last = heap.at[--heap.count];
        heap.at[heap.count] = heap.at[0];
        sift_down(heap, 0, last, meter);
    }
}

/* Drops a version. The kept one before it, if any, now leads to the dropped one's successor. */
static void drop(lod_scene *scene, const lod_root_version *version, lod_root_version *older)
{
    lod_record *root = &scene->roots.at[version->slot];
    lod_pool_release(&scene->kinds, version->state.kind);
    root->history = version->older;
    if (older != NULL) {
        older->next_kind = version->next_kind;
        if (older->state.kind == LOD_NIL && older->next_kind == LOD_NIL) {
            older->slot = root->history = LOD_NIL; /* it came and went unseen */
        }
    }
    if (version->next_kind == LOD_NIL) {
        free_slot_if_forgotten(scene, version->slot);
    }
}

/* Of two versions that follow this one: the farther's record, and what freeing the nearer's slot
 * reads. */
static void prefetch_versions(const lod_scene *scene, const lod_root_version *version)
{
    const lod_root_version *near = version + LOOK_AHEAD;
    const lod_root_version *far = near + LOOK_AHEAD;
    lod_prefetch(far->slot == LOD_NIL ? NULL : &scene->roots.at[far->slot]);
    if (near->slot != LOD_NIL && near->next_kind == LOD_NIL) {
        lod_prefetch_bytes(&scene->paths.nodes.at[scene->roots.at[near->slot].node],
                           sizeof(lod_node));
        lod_scene_prefetch_key(scene, near->slot);
    }
}

/* Keeps each version that is the first of its root to end after some view's last step. `seen` holds
 * those steps' stamps, ascending. */
static void keep_needed(lod_scene *scene, const stamps *seen)
{
    lod_history *history = &scene->history;
    lod_root_version *versions = history->versions.at;
    size_t kept = 0;
    size_t passed = 0;
    for (size_t at = 0; at < history->versions.count; at++) {
        lod_root_version version = versions[at];
        lod_meter_spend(&scene->meter, VERSION_WORK);
        if (at + 2 * (size_t)LOOK_AHEAD < history->versions.count) {
            prefetch_versions(scene, &versions[at]);
        }
        if (version.slot == LOD_NIL) {
            continue;
        }
        while (passed < seen->count && seen->at[passed] < version.until) {
            passed++;
        }
        /* From a root's oldest version on, its `history` points among the versions kept. */
        lod_record *root = &scene->roots.at[version.slot];
        version.older = version.older == LOD_NIL ? LOD_NIL : root->history;
        lod_root_version *older = version.older == LOD_NIL ? NULL : &versions[version.older];
        if (passed > 0 && (older == NULL || older->until <= seen->at[passed - 1])) {
            versions[kept] = version;
            root->history = (uint32_t)kept++;
        } else {
            drop(scene, &version, older);
        }
    }
    history->versions.count = history->kept = kept;
    history->pruned_at = scene->index.now;
    history->open_parent = history->open_run = LOD_NIL;
    for (uint32_t at = 0; at < kept; at++) {
        extend_spans(scene, at);
        lod_meter_spend(&scene->meter, VERSION_WORK / 4);
    }
}

static void reset_lagging_readers(lod_scene *scene, stamps seen)
{
    lod_history *history = &scene->history;
    while (history->kept > MOST_PER_ROOT * history->most_roots + ALWAYS_KEPT) {
        uint64_t oldest_kept = seen.at[seen.count / 2] + (seen.at[seen.count / 2] == seen.at[0]);
        LOD_EACH (at, &history->readers, lod_history_reader, link) {
            at->seen = at->seen < oldest_kept ? 0 : at->seen;
            lod_meter_spend(&scene->meter, VIEW_WORK);
        }
        for (; seen.count > 0 && seen.at[0] < oldest_kept; seen.count--) {
            seen.at++;
        }
        keep_needed(scene, &seen);
    }
}

/* Counts, up to `enough`, the views that may need versions which the last pruning kept. */
static size_t count_lagging(lod_scene *scene, size_t enough)
{
    const lod_history *history = &scene->history;
    size_t count = 0;
    LOD_EACH (at, &history->readers, lod_history_reader, link) {
        if (count == enough) {
            break;
        }
        count += at->seen != 0 && at->seen < history->pruned_at;
        lod_meter_spend(&scene->meter, VIEW_WORK);
    }
    return count;
}

/* Without memory it does nothing, and is tried again after the next edit. */
static void drop_unneeded(lod_scene *scene)
{
    lod_history *history = &scene->history;
    stamps seen = {0};
    if (!lod_array_reserve(&seen, history->reader_count + 1)) {
        return;
    }
    assert(seen.at != NULL);
    LOD_EACH (at, &history->readers, lod_history_reader, link) {
        seen.at[seen.count] = at->seen;
        seen.count += at->seen != 0;
        lod_meter_spend(&scene->meter, VIEW_WORK);
    }
    sort_stamps(seen, &scene->meter);
    keep_needed(scene, &seen);
    reset_lagging_readers(scene, seen);
    lod_array_free(&seen);
    history->lagging = count_lagging(scene, SIZE_MAX);
}

void lod_history_prune(lod_scene *scene)
{
    lod_history *history = &scene->history;
    history->most_roots =
        scene->root_count > history->most_roots ? scene->root_count : history->most_roots;
    size_t count = history->versions.count;
    if (count >= 2 * history->kept + 4 * history->reader_count + WORTH_PRUNING ||
        (history->kept >= WORTH_PRUNING && count_lagging(scene, 1) == 0)) {
        drop_unneeded(scene);
    }
    size_t wanted = 2 * history->versions.count + SPARE_VERSIONS;
    if (history->versions.capacity > 2 * wanted) {
        lod_array_shrink(&history->versions, wanted, &scene->meter);
    }
}

void lod_history_tidy(lod_scene *scene)
{
    lod_history *history = &scene->history;
    if (history->versions.count > history->kept + history->kept / 8 ||
        (history->kept > 0 && count_lagging(scene, history->lagging) < history->lagging)) {
        drop_unneeded(scene);
    }
    if (history->versions.capacity > 2 * history->versions.count) {
        lod_array_shrink(&history->versions, history->versions.count, &scene->meter);
    }
}

bool lod_history_is_long(const lod_history *history)
{
    return history->versions.capacity >= WORTH_PRUNING;
}

void lod_history_renumber(lod_history *history, const lod_renumbering *slots, lod_meter *meter)
{
    for (size_t at = 0; at < history->versions.count; at++) {
        lod_root_version *version = &history->versions.at[at];
        version->slot = lod_renumbered(slots, version->slot);
        version->state.parent = lod_renumbered(slots, version->state.parent);
        lod_meter_spend(meter, VERSION_WORK);
    }
    LOD_EACH (at, &history->readers, lod_history_reader, link) {
        if (at->seen != 0) {
            at->renumber(at, slots, meter);
        }
        lod_meter_spend(meter, VIEW_WORK);
    }
}

void lod_history_attach(lod_scene *scene, lod_history_reader *reader)
{
    lod_history *history = &scene->history;
    lod_mutex_take(&history->lock);
    lod_list_append(&history->readers, &reader->link);
    history->reader_count++;
    lod_mutex_release(&history->lock);
}

void lod_history_detach(lod_scene *scene, lod_history_reader *reader)
{
    lod_history *history = &scene->history;
    lod_mutex_take(&history->lock);
    lod_unlink(&reader->link);
    history->reader_count--;
    lod_mutex_release(&history->lock);
}

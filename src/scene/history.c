#include "scene/history.h"

#include "scene/scene.h"

enum {
    WORTH_PRUNING = 256,

    /* One view needs at most two versions for each root: of one that went, and one that came. */
    MOST_PER_ROOT = 4,
    ALWAYS_KEPT = 1 << 16,
};

typedef LOD_ARRAY(uint64_t) stamps;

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
    if (root->facts.kind == LOD_NIL && root->history == LOD_NIL) {
        lod_paths_unpin(&scene->paths, root->node);
        lod_slots_give(&scene->roots, slot);
    }
}

void lod_history_record(lod_scene *scene, uint32_t slot, lod_facts old)
{
    lod_history *history = &scene->history;
    lod_record *root = &scene->roots.at[slot];
    if (history->witnesses == NULL) {
        lod_pool_release(&scene->kinds, old.kind);
        free_slot_if_forgotten(scene, slot);
        return;
    }
    history->versions.at[history->versions.count] =
        (lod_past){scene->index.now, old, root->facts.kind, slot, root->history};
    root->history = (uint32_t)history->versions.count++;
}

static int compare_stamps(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* Lets the kept version before this one, if any, stand for both. */
static void drop(lod_scene *scene, const lod_past *version, lod_past *older)
{
    lod_record *root = &scene->roots.at[version->slot];
    lod_pool_release(&scene->kinds, version->facts.kind);
    root->history = version->older;
    if (older != NULL) {
        older->next_kind = version->next_kind;
        if (older->facts.kind == LOD_NIL && older->next_kind == LOD_NIL) {
            older->slot = root->history = LOD_NIL; /* it came and went unseen */
        }
    }
    if (version->next_kind == LOD_NIL) {
        free_slot_if_forgotten(scene, version->slot);
    }
}

/* Keeps each version that is the first of its root to end after some view's last step. `seen` holds
 * those steps' stamps, ascending. */
static void sift(lod_scene *scene, const stamps *seen)
{
    lod_history *history = &scene->history;
    lod_past *versions = history->versions.at;
    size_t kept = 0;
    size_t passed = 0;
    for (size_t at = 0; at < history->versions.count; at++) {
        lod_past version = versions[at];
        if (version.slot == LOD_NIL) {
            continue;
        }
        while (passed < seen->count && seen->at[passed] < version.until) {
            passed++;
        }
        /* From a root's oldest version on, its `history` points into the sifted list. */
        lod_record *root = &scene->roots.at[version.slot];
        version.older = version.older == LOD_NIL ? LOD_NIL : root->history;
        lod_past *older = version.older == LOD_NIL ? NULL : &versions[version.older];
        if (passed > 0 && (older == NULL || older->until <= seen->at[passed - 1])) {
            versions[kept] = version;
            root->history = (uint32_t)kept++;
        } else {
            drop(scene, &version, older);
        }
    }
    history->versions.count = history->kept = kept;
    history->pruned_at = scene->index.now;
}

static void give_up_on_laggards(lod_scene *scene, stamps seen)
{
    lod_history *history = &scene->history;
    while (history->kept > MOST_PER_ROOT * history->most_roots + ALWAYS_KEPT) {
        uint64_t oldest_kept = seen.at[seen.count / 2] + (seen.at[seen.count / 2] == seen.at[0]);
        for (lod_witness *at = history->witnesses; at != NULL; at = at->next) {
            at->seen = at->seen < oldest_kept ? 0 : at->seen;
        }
        for (; seen.count > 0 && seen.at[0] < oldest_kept; seen.count--) {
            seen.at++;
        }
        sift(scene, &seen);
    }
}

static bool all_have_seen(const lod_history *history, uint64_t stamp)
{
    const lod_witness *witness = history->witnesses;
    while (witness != NULL && (witness->seen == 0 || witness->seen >= stamp)) {
        witness = witness->next;
    }
    return witness == NULL;
}

void lod_history_prune(lod_scene *scene)
{
    lod_history *history = &scene->history;
    history->most_roots =
        scene->root_count > history->most_roots ? scene->root_count : history->most_roots;
    bool grown =
        history->versions.count >= 2 * history->kept + 4 * history->witness_count + WORTH_PRUNING;
    bool outlived = history->kept >= WORTH_PRUNING && all_have_seen(history, history->pruned_at);
    stamps seen = {grown || outlived ? lod_calloc(history->witness_count + 1, sizeof(uint64_t))
                                     : NULL};
    if (seen.at != NULL) {
        for (const lod_witness *at = history->witnesses; at != NULL; at = at->next) {
            if (at->seen != 0) {
                seen.at[seen.count++] = at->seen;
            }
        }
        qsort(seen.at, seen.count, sizeof *seen.at, compare_stamps);
        sift(scene, &seen);
        give_up_on_laggards(scene, seen);
        lod_array_free(&seen);
    }
    lod_array_trim(&history->versions);
}

void lod_history_attach(lod_scene *scene, lod_witness *witness)
{
    lod_history *history = &scene->history;
    *witness = (lod_witness){.next = history->witnesses};
    if (witness->next != NULL) {
        witness->next->previous = witness;
    }
    history->witnesses = witness;
    history->witness_count++;
}

void lod_history_detach(lod_scene *scene, lod_witness *witness)
{
    lod_history *history = &scene->history;
    if (witness->next != NULL) {
        witness->next->previous = witness->previous;
    }
    *(witness->previous == NULL ? &history->witnesses : &witness->previous->next) = witness->next;
    if (--history->witness_count == 0) {
        sift(scene, &(stamps){0});
    }
}

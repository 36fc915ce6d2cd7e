/* What roots were like before recent edits.
 *
 * A view keeps nothing for a root at rest, yet must know what it last reported for one that has
 * since changed or gone. So an edit records the root's old version here, and each view reads what
 * is new to it at its next step. A version lasts while some view's last step falls within its life,
 * so a view that stops stepping keeps at most one for each root. If many such views together keep
 * far more than the scene itself, those that lag most are reset. */
#ifndef LOD_SCENE_HISTORY_H
#define LOD_SCENE_HISTORY_H

#include "base/list.h"
#include "base/mutex.h"
#include "base/slots.h"

#include <lod/scene.h>

/* What a root's selection depends on, short of measuring it. */
typedef struct lod_root_state {
    uint32_t kind;   /* LOD_NIL if the root does not exist */
    uint32_t parent; /* a slot, or LOD_NIL */
    uint16_t item;   /* of the parent */
    bool has_id;

    /* The lod_item_bit() of each item that has held roots. A bit may outlast them. */
    uint8_t children;
} lod_root_state;

enum {
    LOD_LAST_ITEM_BIT = 1 << 7,
};

/* The last item has a bit of its own, and so do the first six. */
static inline uint8_t lod_item_bit(size_t item, size_t item_count)
{
    return (uint8_t)(item + 1 == item_count ? LOD_LAST_ITEM_BIT : 1 << (item < 6 ? item : 6));
}

typedef struct lod_root_version {
    uint64_t until; /* the stamp of the edit that ended it */
    lod_root_state state;
    uint32_t next_kind;
    uint32_t slot;  /* LOD_NIL in a gap, where both kinds are LOD_NIL too */
    uint32_t older; /* the root's version before this, or LOD_NIL */

    /* These two let a view pass over many versions at once. Neither reaches into another edit.
     *
     * If this one removes a parent, so many that follow it remove its descendants. They matter only
     * to a view in which the parent showed an item with children. */
    uint32_t descendants;

    /* So many from this one on are of roots at the top level that have no children, or are removed
     * with none in their last item, or are the descendants of those. They matter only to a view
     * that reports some such root at rest. */
    uint32_t top_level_run;
} lod_root_version;

/* A view, as its scene knows it. */
typedef struct lod_history_reader {
    lod_link link;
    uint64_t seen; /* the stamp at its last step; 0 if it must start afresh */

    /* Tells the view that the scene's slots have new numbers. */
    void (*renumber)(struct lod_history_reader *reader, const lod_renumbering *slots,
                     lod_meter *meter);
} lod_history_reader;

typedef struct lod_history {
    LOD_ARRAY(lod_root_version) versions; /* oldest first */
    lod_mutex lock; /* for attaching and detaching, which count as reading the scene */
    lod_list readers;
    size_t reader_count;
    size_t kept; /* by the last pruning */
    uint64_t pruned_at;
    size_t lagging;                 /* views that had not seen `pruned_at` then */
    uint32_t open_parent, open_run; /* versions whose counts may still grow, or LOD_NIL */
    size_t most_roots;              /* that the scene has had */
} lod_history;

void lod_history_init(lod_history *history);
void lod_history_free(lod_history *history, lod_meter *meter);

/* The caller sets `renumber`, and `seen` to 0. */
void lod_history_attach(lod_scene *scene, lod_history_reader *reader);
void lod_history_detach(lod_scene *scene, lod_history_reader *reader);

/* Records the state that a root had until now. Needs reserved room; takes over the reference to its
 * kind; and may free the slot of a root that is gone. */
void lod_history_record(lod_scene *scene, uint32_t slot, lod_root_state old);

/* Drops the versions that no view needs, if there may be enough to be worth the work. It gives up
 * reserved room. */
void lod_history_prune(lod_scene *scene);

/* The same at a lower threshold, for when the scene is idle. */
void lod_history_tidy(lod_scene *scene);

/* True if there are enough versions to be worth freeing. */
bool lod_history_is_long(const lod_history *history);

/* Gives the slots new numbers, in the versions and in the views. */
void lod_history_renumber(lod_history *history, const lod_renumbering *slots, lod_meter *meter);

/* The position of the first version that ended after `seen`. */
size_t lod_history_first_after(const lod_history *history, uint64_t seen);

#endif

/* The spatial index that all views of a scene share: a 16-wide B+ tree for each class of target,
 * ordered along a space-filling curve. Its shape follows where the targets are and hardly at all
 * how they came there, so it neither decays nor needs rebuilding.
 *
 * The index knows nothing of views. It stamps what it touches with `now`, and each view looks for
 * stamps later than its last step. */
#ifndef LOD_INDEX_INDEX_H
#define LOD_INDEX_INDEX_H

#include "base/pool.h"
#include "base/slab.h"
#include "index/curve.h"
#include "index/lane_roots.h"
#include "index/target.h"

#include <assert.h>
#include <stdalign.h>
#include <stdatomic.h>

enum {
    LOD_RECENT_TREES = 16,
    LOD_MOST_INSERTIONS = 16,
    LOD_RECENT_LEAVES = 128, /* leaves whose stamping a tree remembers */
};

/* A bit for each lane of a leaf, or child of a branch. */
typedef uint16_t lod_lanes;

// NOLINTBEGIN(bugprone-macro-parentheses): `lane` is declared
#define LOD_EACH_LANE(lane, lanes)                                              \
    for (unsigned lane, remaining_ = (lanes);                                   \
         remaining_ != 0 && (lane = (unsigned)__builtin_ctz(remaining_), true); \
         remaining_ &= remaining_ - 1)
// NOLINTEND(bugprone-macro-parentheses)

typedef float lod_column[LOD_LANES];

/* The box around some targets' centres, and their largest reach and radius. */
typedef enum lod_bound {
    LOD_LOW_X,
    LOD_HIGH_X = 3,
    LOD_REACH = 6,
    LOD_RADIUS,
    LOD_BOUNDS,
} lod_bound;

/* What a view may assume about a target's root. */
typedef struct lod_target_flags {
    bool live; /* its edit has been committed; views ignore it until then */
    bool childless;
    bool simple;         /* childless, and sure to decide its root in any view that can use it */
    bool hidden_at_rest; /* a sparse view leaves the root out while the target rests */
} lod_target_flags;

/* Up to 16 targets. A target keeps its lane until it leaves the leaf. */
typedef struct lod_leaf {
    /* For edits. */
    uint32_t entry[LOD_LANES];
    uint16_t reach[LOD_LANES], radius[LOD_LANES]; /* the upper halves of floats, rounded up */
    lod_curve_key first, last;                    /* the stretch of the curve that belongs here */
    float bounds[LOD_BOUNDS];

    /* For every step: one line, then the columns. */
    alignas(LOD_LINE) lod_lane_roots *roots;
    uint64_t last_placed;   /* when a lane last changed other than by moving */
    uint8_t age[LOD_LANES]; /* each lane did so at least this long before that */
    uint32_t tree, parent;
    uint32_t slide;       /* the longest under the latest stamp, in cells */
    uint32_t moves;       /* and removals, since the bounds were drawn tight */
    uint32_t reshaped_at; /* the stamp of the last move that was no slide: its low bits */
    lod_lanes used, needs_exact;
    lod_lanes live, childless, simple, hidden_at_rest; /* see lod_target_flags */
    alignas(LOD_LINE) double centre[3][LOD_LANES];
    lod_column columns[];
} lod_leaf;

typedef struct lod_branch {
    alignas(LOD_LINE) lod_column bounds[LOD_BOUNDS];
    uint32_t child[LOD_LANES];
    uint32_t parent;
    uint32_t count;
    uint32_t height; /* 1 if the children are leaves */
    uint64_t stamp[LOD_LANES];
    lod_curve_key first[LOD_LANES];
} lod_branch;

typedef struct lod_tree {
    lod_class class;
    uint32_t top;     /* a branch, with at least one leaf below it */
    uint32_t filling; /* while it is unsorted: the leaf that took the last target */
    lod_text domain, signal;
    double resolution; /* 0 while it is unsorted, which puts all at one place on the curve */
    uint64_t born, stamp;
    uint64_t grown_at;  /* of the last addition or reshaping, after which views search again */
    uint64_t drift;     /* as a leaf's, but over all of them */
    uint32_t slide;     /* likewise */
    uint64_t stampings; /* of leaves, ever; the latest are in `recent`, a ring */
    uint32_t recent[LOD_RECENT_LEAVES];
} lod_tree;

/* What a view needs in order to tell whether a leaf has changed, kept dense. */
typedef struct lod_leaf_slot {
    lod_leaf *leaf;          /* undefined while the slot is free */
    uint64_t stamp;          /* of the last change, the freeing of the leaf included */
    uint64_t invalidated_at; /* of the last change other than a slide */
    uint32_t tree;           /* LOD_NIL while the slot is free */

    /* A slide is a move that leaves a target's geometry as it was. That is the same as the eye
     * moving the other way, so a view only takes the distance off the leaf's slack. This adds up
     * slides, in cells of the curve, and restarts only when the leaf is invalidated. */
    uint32_t drift;
} lod_leaf_slot;

typedef struct lod_sort_item {
    lod_curve_key key;
    uint32_t entry;
} lod_sort_item;

typedef struct lod_index {
    uint64_t now;
    atomic_bool was_seen;
    uint64_t trees_stamp; /* of the last tree to come or go */
    uint64_t packed_at;
    lod_pool trees; /* keyed by class, domain and signal; a reference for each target */
    LOD_SLOTS(lod_leaf_slot) leaves;
    LOD_SLOTS(lod_branch *) branches;
    LOD_ARRAY(uint32_t) places;              /* of each entry: its leaf times 16, plus its lane */
    lod_slab slab;                           /* of the leaves and branches */
    uint32_t recent_trees[LOD_RECENT_TREES]; /* trees that were acquired lately */

    /* See load.h. */
    bool is_loading;
    LOD_ARRAY(lod_sort_item) sorting; /* room for every unsorted target */
} lod_index;

/* Entries are small numbers of the caller's choosing. */
typedef struct lod_insertion {
    uint32_t entry, root;
    lod_target target; /* the index sets its class's `arrival` */
} lod_insertion;

void lod_index_init(lod_index *index);
void lod_index_free(lod_index *index, lod_meter *meter);
size_t lod_index_memory(const lod_index *index); /* in use, less the places */

/* Call before each batch of changes, so that views can tell them from what they have seen. */
static inline void lod_index_begin(lod_index *index)
{
    index->now++;
    atomic_store_explicit(&index->was_seen, false, memory_order_relaxed);
}

/* For more of the last batch. Unless a view has looked meanwhile, its stamps need no renewing. */
static inline void lod_index_continue(lod_index *index)
{
    if (atomic_load_explicit(&index->was_seen, memory_order_relaxed)) {
        lod_index_begin(index);
    }
}

/* For a view that has just stepped, on any thread: the stamp to remember. */
static inline uint64_t lod_index_see(lod_index *index)
{
    if (!atomic_load_explicit(&index->was_seen, memory_order_relaxed)) {
        atomic_store_explicit(&index->was_seen, true, memory_order_relaxed);
    }
    return index->now;
}

/* Adds up to LOD_MOST_INSERTIONS entries, not yet live. False, with only some added, if memory ran
 * out. */
bool lod_index_insert(lod_index *index, lod_insertion *insertions, size_t count);

/* A new entry may take over an old one's lane if their targets have one tree and one centre, which
 * is much quicker than inserting one and removing the other. The first call is true if it can, and
 * the second then cannot fail. Publish the new one afterwards. */
bool lod_index_plan_takeover(lod_index *index, uint32_t old, uint32_t entry, lod_target *target);
void lod_index_take_over(lod_index *index, uint32_t old, uint32_t entry, const lod_target *target);

/* Fetch early what publishing an entry will touch, and what moving it will. */
void lod_index_prefetch(const lod_index *index, uint32_t entry);
void lod_index_prefetch_move(const lod_index *index, uint32_t entry);

/* None of these can fail, and the first two allow an entry that was never inserted. Publishing an
 * entry again makes views forget what they had concluded about it. */
void lod_index_publish(lod_index *index, uint32_t entry, lod_target_flags flags);
void lod_index_remove(lod_index *index, uint32_t entry);
void lod_index_move(lod_index *index, uint32_t entry, lod_target *target); /* sets its class */

/* About what the index may grow by when that many entries move. */
size_t lod_index_growth_for_moves(const lod_index *index, size_t count);

/* Makes an entry near to every eye and a matter for the exact code, until it is next moved. It
 * allows an entry that was never inserted. */
void lod_index_make_unbounded(lod_index *index, uint32_t entry);

/* Copies all trees into as little memory as they need, with new numbers for their entries and
 * roots. To a view, every tree is then a new one. False, with nothing changed, if memory ran out.
 */
bool lod_index_pack(lod_index *index, const lod_renumbering *entries, const lod_renumbering *roots,
                    lod_meter *meter);

static inline void lod_index_prefetch_place(const lod_index *index, uint32_t entry)
{
    lod_prefetch(entry < index->places.count ? &index->places.at[entry] : NULL);
}

/* LOD_NIL if the entry is not in the index. */
static inline uint32_t lod_index_place(const lod_index *index, uint32_t entry)
{
    return entry < index->places.count ? index->places.at[entry] : LOD_NIL;
}

/* The leaf may have been freed since a view last saw it. */
static inline const lod_leaf_slot *lod_index_leaf_slot(const lod_index *index, uint32_t leaf)
{
    assert(leaf < index->leaves.count);
    return &index->leaves.at[leaf];
}

static inline lod_leaf *lod_index_leaf(const lod_index *index, uint32_t leaf)
{
    assert(lod_index_leaf_slot(index, leaf)->tree != LOD_NIL);
    return index->leaves.at[leaf].leaf;
}

static inline lod_branch *lod_index_branch(const lod_index *index, uint32_t branch)
{
    return index->branches.at[branch];
}

static inline lod_tree *lod_index_tree(const lod_index *index, uint32_t tree)
{
    return lod_pool_note(&index->trees, tree);
}

#define LOD_EACH_TREE(tree, index) LOD_POOL_EACH (tree, &(index)->trees)

static inline size_t lod_index_tree_count(const lod_index *index)
{
    return lod_pool_count(&index->trees);
}

/* NULL unless the tree that was born at this stamp still has the handle. */
static inline const lod_tree *lod_index_find_tree(const lod_index *index, uint32_t tree,
                                                  uint64_t born)
{
    const lod_tree *found = lod_pool_has(&index->trees, tree) ? lod_index_tree(index, tree) : NULL;
    return found != NULL && found->born == born ? found : NULL;
}

/* Its targets, live or not. */
static inline size_t lod_index_tree_size(const lod_index *index, uint32_t tree)
{
    return index->trees.entries.at[tree].references;
}

static inline uint32_t lod_leaf_root(const lod_leaf *leaf, unsigned lane)
{
    return leaf->roots->slots[lane];
}

static inline lod_vec3 lod_leaf_centre(const lod_leaf *leaf, unsigned lane)
{
    return (lod_vec3){leaf->centre[0][lane], leaf->centre[1][lane], leaf->centre[2][lane]};
}

/* Whether a move after `seen` was no slide. `reshaped_at` wraps, so it may say so wrongly, but
 * never misses one. */
static inline bool lod_leaf_reshaped_since(const lod_index *index, const lod_leaf *leaf,
                                           uint64_t seen)
{
    return (uint32_t)(leaf->reshaped_at - seen - 1) < index->now - seen;
}

/* The lanes placed after `seen`. Ages stop at 255, so it may name more, but never fewer. */
static inline lod_lanes lod_leaf_placed_since(const lod_leaf *leaf, uint64_t seen)
{
    unsigned lanes = 0;
    for (unsigned lane = 0; leaf->last_placed > seen && lane < LOD_LANES; lane++) {
        lanes |= (unsigned)(leaf->age[lane] < leaf->last_placed - seen) << lane;
    }
    return (lod_lanes)lanes;
}

#endif

/* The session store: what one view remembers about one tree of the index.
 *
 * It lists the leaves near the eyes, each with the time at which it must next be looked at. A root
 * that is not at rest has its selection held in a block beside its leaf; that selection stands for
 * its previous metric, which matters in no other way. For a root at rest there is nothing. */
#ifndef LOD_EVAL_WATCHLIST_H
#define LOD_EVAL_WATCHLIST_H

#include "eval/kernel.h"

typedef union lod_block {
    struct {
        lod_column selections;
        uint32_t slots[LOD_LANES]; /* whose they are, since the leaf may change meanwhile */
    };
    union lod_block *next_free;
} lod_block;

/* A view's blocks, in chunks that never move. All zero is an empty store. */
typedef struct lod_blocks {
    LOD_ARRAY(lod_block *) chunks;
    lod_block *free;
    size_t used, capacity;
} lod_blocks;

void lod_blocks_free(lod_blocks *blocks, lod_meter *meter);
size_t lod_blocks_memory(const lod_blocks *blocks);

typedef struct lod_watch {
    const lod_leaf *leaf; /* to be refreshed, if the leaf has been stamped, before any use */
    lod_block *block;     /* NULL while no lane is held */
    uint32_t handle;
    uint32_t drift; /* the leaf's, as last seen */
    lod_lanes held;
    lod_lanes deciding; /* found to decide their roots */
    lod_lanes muted;    /* found not to decide their roots; whoever changes that unmutes them */
    bool is_wanted;
    bool was_judged;
} lod_watch;

typedef struct lod_watchlist {
    double clock;       /* see kernel_metric.h; for a signal, how far its value has travelled */
    double travel_left; /* before a leaf that is not listed could be within the horizon */
    float next_wake;    /* no later than the least of `wakes` */
    lod_class class;
    uint8_t eye_work, column_count; /* these three follow from the class */
    lod_input input;
    lod_horizon horizon;
    LOD_ARRAY(float) wakes; /* beside `watches`, with LOD_LANES to spare */
    LOD_ARRAY(lod_watch) watches;
    lod_table positions; /* by leaf */
    uint32_t tree;
    uint64_t born, stampings; /* the tree's, as last seen */
    double signal;
    float cell; /* the length of one unit of drift, rounded up */
} lod_watchlist;

void lod_watchlist_init(lod_watchlist *list, const lod_index *index, uint32_t tree);

/* Release all that it holds first, or free the blocks too. */
void lod_watchlist_free(lod_watchlist *list, lod_meter *meter);
size_t lod_watchlist_memory(const lod_watchlist *list);

/* The position of a leaf's watch, added and due if it had none. LOD_NIL if memory ran out. */
uint32_t lod_watchlist_add(lod_watchlist *list, const lod_index *index, uint32_t leaf,
                           lod_meter *meter);

/* It must hold nothing. The last watch takes its position. */
void lod_watchlist_remove(lod_watchlist *list, uint32_t position);

/* Removes the watches that hold nothing and are not marked as wanted, and clears the marks. If few
 * are left, it gives back the room. */
void lod_watchlist_sift(lod_watchlist *list, lod_meter *meter);

/* Moves the list's blocks to another store. False, with only some moved, if memory ran out. */
bool lod_watchlist_move_blocks(lod_watchlist *list, lod_blocks *to, lod_meter *meter);

void lod_watchlist_renumber(lod_watchlist *list, const lod_renumbering *slots, lod_meter *meter);

static inline void lod_watchlist_wake(lod_watchlist *list, uint32_t position)
{
    list->next_wake = list->wakes.at[position] = 0;
}

static inline void lod_watchlist_hasten(lod_watchlist *list, uint32_t position, float time)
{
    float wake = (list->wakes.at[position] - time) * (1 - 0x1p-22F);
    list->wakes.at[position] = wake;
    list->next_wake = wake < list->next_wake ? wake : list->next_wake;
}

/* Puts a watch to sleep until the clock has run `slack` further. */
static inline void lod_watchlist_rest(lod_watchlist *list, uint32_t position, float slack)
{
    float wake = (float)(list->clock + slack) * (1 - 0x1p-22F);
    list->wakes.at[position] = wake;
    list->next_wake = wake < list->next_wake ? wake : list->next_wake;
}

/* Runs the clock on, which wakes every watch if `time` is infinite. Returns the time to compare
 * wakes with. */
float lod_watchlist_advance(lod_watchlist *list, double time);

/* False if memory ran out. */
bool lod_watch_hold(lod_watch *watch, lod_blocks *blocks, unsigned lane, lod_selection selection);
void lod_watch_release(lod_watch *watch, lod_blocks *blocks, lod_lanes lanes);

#endif

/* What one view remembers about one tree of the index.
 *
 * It lists the leaves near the eyes, each with the time at which it is next due. A root that is not
 * at rest has its selection held in a block beside its leaf. That replaces its previous metric,
 * which matters in no other way. For a root at rest there is nothing. */
#ifndef LOD_EVAL_LEAF_CACHE_H
#define LOD_EVAL_LEAF_CACHE_H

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

typedef struct lod_leaf_state {
    const lod_leaf *leaf; /* invalid once the leaf has been stamped, until it is refreshed */
    lod_block *block;     /* NULL while no lane is held */
    uint32_t handle;
    uint32_t drift; /* the leaf's, as last seen */
    lod_lanes held;
    lod_lanes deciding; /* lanes known to decide their roots */
    lod_lanes ignored;  /* lanes known not to; a revisit that changes that clears the bit */
    bool is_wanted;
    bool was_classified;
} lod_leaf_state;

typedef struct lod_leaf_cache {
    double clock;       /* see kernel_metric.h; for a signal, how far its value has travelled */
    double travel_left; /* before a leaf that is not cached could be within the horizon */
    float next_wake;    /* no later than the least of `wakes` */
    lod_class class;
    uint8_t eye_work, column_count; /* these three follow from the class */
    lod_input input;
    lod_horizon horizon;
    LOD_ARRAY(float) wakes; /* beside `leaves`, with LOD_LANES to spare */
    LOD_ARRAY(lod_leaf_state) leaves;
    lod_table positions; /* by leaf */
    uint32_t tree;
    uint32_t pruned_count;    /* of the leaves, when it was last pruned */
    uint64_t born, stampings; /* the tree's, as last seen */
    double signal;
    float cell; /* the length of one unit of drift, rounded up */
} lod_leaf_cache;

void lod_leaf_cache_init(lod_leaf_cache *cache, const lod_index *index, uint32_t tree);

/* Release all that it holds first, or free the blocks too. */
void lod_leaf_cache_free(lod_leaf_cache *cache, lod_meter *meter);
size_t lod_leaf_cache_memory(const lod_leaf_cache *cache);

/* The position of a leaf's state, added as due if it had none. LOD_NIL if memory ran out. */
uint32_t lod_leaf_cache_add(lod_leaf_cache *cache, const lod_index *index, uint32_t leaf,
                            lod_meter *meter);

/* The leaf must hold nothing. The last one takes its position. */
void lod_leaf_cache_remove(lod_leaf_cache *cache, uint32_t position);

/* Removes the leaves that hold nothing and are not marked as wanted, and clears the marks. If few
 * are left, it gives back the room. */
void lod_leaf_cache_prune(lod_leaf_cache *cache, lod_meter *meter);

/* Moves its blocks to another store. False, with only some moved, if memory ran out. */
bool lod_leaf_cache_move_blocks(lod_leaf_cache *cache, lod_blocks *to, lod_meter *meter);

void lod_leaf_cache_renumber(lod_leaf_cache *cache, const lod_renumbering *slots, lod_meter *meter);

/* The lanes that the kernels look after, if they are live. */
static inline lod_lanes lod_watched_lanes(const lod_leaf_cache *cache, const lod_leaf_state *cached)
{
    return (cache->class.by_parent ? cached->held : UINT16_MAX) & (lod_lanes)~cached->ignored;
}

static inline void lod_leaf_cache_wake(lod_leaf_cache *cache, uint32_t position)
{
    cache->next_wake = cache->wakes.at[position] = 0;
}

static inline void lod_leaf_cache_wake_sooner(lod_leaf_cache *cache, uint32_t position, float time)
{
    float wake = (cache->wakes.at[position] - time) * (1 - 0x1p-22F);
    cache->wakes.at[position] = wake;
    cache->next_wake = wake < cache->next_wake ? wake : cache->next_wake;
}

/* Makes a leaf due once the clock has run `slack` further. */
static inline void lod_leaf_cache_sleep(lod_leaf_cache *cache, uint32_t position, float slack)
{
    float wake = (float)(cache->clock + slack) * (1 - 0x1p-22F);
    cache->wakes.at[position] = wake;
    cache->next_wake = wake < cache->next_wake ? wake : cache->next_wake;
}

/* Advances the clock, which makes every leaf due if `time` is infinite. Returns the time to compare
 * `wakes` with. */
float lod_leaf_cache_advance(lod_leaf_cache *cache, double time);

/* False if memory ran out. */
bool lod_leaf_state_hold(lod_leaf_state *cached, lod_blocks *blocks, unsigned lane,
                         lod_selection selection);
void lod_leaf_state_release(lod_leaf_state *cached, lod_blocks *blocks, lod_lanes lanes);

#endif

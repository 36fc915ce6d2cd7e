/* What one view remembers about one tree of the index: the leaves near its eyes, each with the time
 * at which it is next due. */
#ifndef LOD_EVAL_LEAF_CACHE_H
#define LOD_EVAL_LEAF_CACHE_H

#include "eval/course.h"
#include "eval/leaf_state.h"

typedef struct lod_leaf_cache {
    double clock;       /* see course.h; for a signal, how far its value has travelled */
    double travel_left; /* before a leaf that is not cached could be within the horizon */
    float next_wake;    /* no later than the least of `wakes` */
    lod_class class;
    uint8_t eye_work, column_count; /* these three follow from the class */
    uint8_t input;
    bool needs_pruning; /* at the end of this step */
    lod_horizon horizon;
    LOD_ARRAY(lod_leaf_state) leaves;

    /* Beside `leaves`, with LOD_LANES to spare and only their capacities kept up. */
    LOD_ARRAY(float) wakes;
    LOD_ARRAY(float) early_wakes; /* for when the eyes leave their course */
    LOD_ARRAY(float) group_wakes; /* no later than the least of each LOD_LANES of `wakes` */

    lod_selection_column *spare_columns; /* so that a steady step allocates nothing */
    uint32_t column_total;               /* spare or not */

    lod_table positions; /* by leaf */
    uint32_t tree;
    uint32_t emptied; /* times that a leaf has let go of all, since the last pruning */
    uint64_t born, stampings, drift; /* the tree's, as last seen */
    double signal;
    float cell; /* the length of one unit of drift, rounded up */
} lod_leaf_cache;

void lod_leaf_cache_init(lod_leaf_cache *cache, const lod_index *index, uint32_t tree);
void lod_leaf_cache_free(lod_leaf_cache *cache, lod_meter *meter);
size_t lod_leaf_cache_memory(const lod_leaf_cache *cache);

/* The position of a leaf's state, added as due if it had none. LOD_NIL if memory ran out. */
uint32_t lod_leaf_cache_add(lod_leaf_cache *cache, const lod_index *index, uint32_t leaf,
                            lod_meter *meter);

/* The leaf must hold nothing. The last one takes its position. */
void lod_leaf_cache_remove(lod_leaf_cache *cache, uint32_t position);

/* Removes the leaves that hold nothing and are not marked as wanted, clears the marks, and gives
 * back spare room. */
void lod_leaf_cache_prune(lod_leaf_cache *cache, lod_meter *meter);

void lod_leaf_cache_renumber(lod_leaf_cache *cache, const lod_renumbering *slots,
                             uint64_t packed_at, lod_meter *meter);

/* Only for lod_leaf_cache_hold() and lod_leaf_cache_release(). */
bool lod_leaf_cache_add_column(lod_leaf_cache *cache, lod_leaf_state *cached);
void lod_leaf_cache_empty(lod_leaf_cache *cache, lod_leaf_state *cached);

/* False if memory ran out. */
static inline bool lod_leaf_cache_hold(lod_leaf_cache *cache, lod_leaf_state *cached, unsigned lane,
                                       lod_selection selection)
{
    assert(cached->leaf->live >> lane & 1 && selection >= 0);
    assert(!(cached->held >> lane & 1) ||
           cached->roots->slots[lane] == lod_leaf_root(cached->leaf, lane));
    uint64_t nibble = (uint32_t)selection & 15;
    if (!cached->has_column && (float)nibble == selection) {
        cached->selections.nibbles &= ~((uint64_t)15 << 4 * lane);
        cached->selections.nibbles |= nibble << 4 * lane;
    } else if (cached->has_column || lod_leaf_cache_add_column(cache, cached)) {
        cached->selections.column->at[lane] = selection;
    } else {
        return false;
    }
    lod_leaf_state_share_roots(cached);
    cached->held |= (lod_lanes)(1U << lane);
    return true;
}

static inline void lod_leaf_cache_release(lod_leaf_cache *cache, lod_leaf_state *cached,
                                          lod_lanes lanes)
{
    cached->held &= (lod_lanes)~lanes;
    if (cached->held == 0 && cached->roots != NULL) {
        lod_leaf_cache_empty(cache, cached);
    }
}

/* The lanes that the kernels look after, if they are live. */
static inline lod_lanes lod_watched_lanes(const lod_leaf_cache *cache, const lod_leaf_state *cached)
{
    return (cache->class.by_parent ? cached->held : UINT16_MAX) & (lod_lanes)~cached->ignored;
}

/* `early` holds however the eyes move, and `on_course` while the course does. Both are rounded
 * down. */
static inline void lod_leaf_cache_set_wakes(lod_leaf_cache *cache, uint32_t position, float early,
                                            float on_course)
{
    float wake = (on_course > early ? on_course : early) * (1 - 0x1p-22F);
    float *group = &cache->group_wakes.at[position / LOD_LANES];
    cache->early_wakes.at[position] = early * (1 - 0x1p-22F);
    cache->wakes.at[position] = wake;
    *group = wake < *group ? wake : *group;
    cache->next_wake = wake < cache->next_wake ? wake : cache->next_wake;
}

static inline void lod_leaf_cache_wake(lod_leaf_cache *cache, uint32_t position)
{
    cache->wakes.at[position] = cache->early_wakes.at[position] = 0;
    cache->next_wake = cache->group_wakes.at[position / LOD_LANES] = 0;
}

/* For a leaf whose targets have slid by up to `distance`, in any direction. */
static inline void lod_leaf_cache_wake_sooner(lod_leaf_cache *cache, uint32_t position,
                                              float distance)
{
    lod_leaf_cache_set_wakes(cache, position, cache->early_wakes.at[position] - distance,
                             cache->wakes.at[position] - distance * LOD_OFF_COURSE);
}

/* Makes a leaf due once the clock has run that much further. */
static inline void lod_leaf_cache_sleep(lod_leaf_cache *cache, uint32_t position, lod_slack slack)
{
    lod_leaf_cache_set_wakes(cache, position, (float)(cache->clock + slack.anyhow),
                             (float)(cache->clock + slack.on_course));
}

/* Advances the clock, which makes every leaf due if the time is infinite. Returns the time to
 * compare `wakes` with. */
float lod_leaf_cache_advance(lod_leaf_cache *cache, lod_passage passage);

#endif

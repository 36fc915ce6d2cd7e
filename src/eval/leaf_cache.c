#include "eval/leaf_cache.h"

#include <math.h>

enum {
    /* A clock this many times a step's length is set back, before a step is lost in its
     * rounding. */
    REWIND_AT = 4096,

    SPARE_LEAVES = 128, /* room for these is always kept, beside half as many again as it has */
    LOOK_AHEAD = 8,
    LEAF_WORK = 15,
};

void lod_leaf_cache_init(lod_leaf_cache *cache, const lod_index *index, uint32_t tree)
{
    const lod_tree *of = lod_index_tree(index, tree);
    *cache = (lod_leaf_cache){
        .travel_left = -1,
        .class = of->class,
        .eye_work = lod_shape_traits_of(of->class.shape).work,
        .column_count = (uint8_t)lod_class_columns(of->class),
        .input = (uint8_t)lod_shape_input(of->class.shape),
        .tree = tree,
        .born = of->born,
        .stampings = of->stampings,
        .drift = of->drift,
        .cell = (float)((1 + 1e-6) / of->resolution),
    };
}

bool lod_leaf_cache_add_column(lod_leaf_cache *cache, lod_leaf_state *cached)
{
    lod_selection_column *column = cache->spare_columns;
    if (column != NULL) {
        cache->spare_columns = column->next_spare;
    } else if ((column = lod_malloc(sizeof *column)) != NULL) {
        cache->column_total++;
    } else {
        return false;
    }
    for (unsigned lane = 0; lane < LOD_LANES; lane++) {
        column->at[lane] = lod_leaf_state_selection(cached, lane);
    }
    cached->selections.column = column;
    cached->has_column = true;
    return true;
}

void lod_leaf_cache_empty(lod_leaf_cache *cache, lod_leaf_state *cached)
{
    if (cached->has_column) {
        cached->selections.column->next_spare = cache->spare_columns;
        cache->spare_columns = cached->selections.column;
    }
    lod_lane_roots_release(cached->roots);
    cached->roots = NULL;
    cached->has_column = false;
    cache->emptied++;
}

static void free_spare_columns(lod_leaf_cache *cache, lod_meter *meter)
{
    for (lod_selection_column *column; (column = cache->spare_columns) != NULL;) {
        cache->spare_columns = column->next_spare;
        cache->column_total--;
        lod_free(column);
        lod_meter_spend(meter, 2 * (size_t)LEAF_WORK);
    }
}

void lod_leaf_cache_free(lod_leaf_cache *cache, lod_meter *meter)
{
    for (size_t at = 0; at < cache->leaves.count; at++) {
        lod_prefetch(at + LOOK_AHEAD < cache->leaves.count ? cache->leaves.at[at + LOOK_AHEAD].roots
                                                           : NULL);
        lod_leaf_cache_release(cache, &cache->leaves.at[at], UINT16_MAX);
        lod_meter_spend(meter, 2 * (size_t)LEAF_WORK);
    }
    free_spare_columns(cache, meter);
    lod_array_release(&cache->wakes, meter);
    lod_array_release(&cache->early_wakes, meter);
    lod_array_release(&cache->group_wakes, meter);
    lod_array_release(&cache->leaves, meter);
    lod_table_release(&cache->positions, meter);
    lod_meter_spend(meter, 60);
}

size_t lod_leaf_cache_memory(const lod_leaf_cache *cache)
{
    return lod_array_memory(&cache->wakes) + lod_array_memory(&cache->early_wakes) +
           lod_array_memory(&cache->group_wakes) + lod_array_memory(&cache->leaves) +
           lod_table_memory(&cache->positions) +
           cache->column_total * lod_heap_size(sizeof(lod_selection_column));
}

uint32_t lod_leaf_cache_add(lod_leaf_cache *cache, const lod_index *index, uint32_t leaf,
                            lod_meter *meter)
{
    uint32_t position = lod_table_get(&cache->positions, leaf);
    if (position != LOD_NIL) {
        return position;
    }
    if (!lod_array_reserve(&cache->leaves, 1) ||
        !lod_array_reserve(&cache->wakes, cache->leaves.capacity + LOD_LANES) ||
        !lod_array_reserve(&cache->early_wakes, cache->leaves.capacity) ||
        !lod_array_reserve(&cache->group_wakes,
                           cache->leaves.capacity / LOD_LANES + LOD_LANES + 1) ||
        !lod_table_reserve_metered(&cache->positions, 1, meter)) {
        return LOD_NIL;
    }
    const lod_leaf_slot *slot = lod_index_leaf_slot(index, leaf);
    position = (uint32_t)cache->leaves.count++;
    cache->leaves.at[position] =
        (lod_leaf_state){.leaf = slot->leaf, .handle = leaf, .drift = slot->drift};
    lod_table_insert(&cache->positions, lod_hash_handle(leaf), position);
    lod_leaf_cache_wake(cache, position);
    return position;
}

static void move_leaf(lod_leaf_cache *cache, size_t from, uint32_t to)
{
    cache->leaves.at[to] = cache->leaves.at[from];
    lod_leaf_cache_set_wakes(cache, to, cache->early_wakes.at[from], cache->wakes.at[from]);
    lod_table_insert(&cache->positions, lod_hash_handle(cache->leaves.at[to].handle), to);
}

void lod_leaf_cache_remove(lod_leaf_cache *cache, uint32_t position)
{
    lod_leaf_state *leaves = cache->leaves.at;
    assert(position < cache->leaves.count && leaves[position].held == 0);
    uint32_t last = (uint32_t)--cache->leaves.count;
    lod_table_remove(&cache->positions, lod_hash_handle(leaves[position].handle), position);
    if (position != last) {
        lod_table_remove(&cache->positions, lod_hash_handle(leaves[last].handle), last);
        move_leaf(cache, last, position);
    }
}

void lod_leaf_cache_prune(lod_leaf_cache *cache, lod_meter *meter)
{
    uint32_t kept = 0;
    lod_table_wipe(&cache->positions, meter);
    for (size_t at = 0; at < cache->leaves.count; at++) {
        lod_leaf_state *cached = &cache->leaves.at[at];
        lod_meter_spend(meter, LEAF_WORK);
        if (cached->is_wanted || cached->held != 0) {
            cached->is_wanted = false;
            move_leaf(cache, at, kept++);
        }
    }
    cache->leaves.count = kept;
    cache->emptied = 0;
    cache->needs_pruning = false;
    if (cache->leaves.capacity > (size_t)kept + kept / 2 + SPARE_LEAVES) {
        size_t wanted = (size_t)kept + kept / 8;
        lod_array_shrink(&cache->leaves, wanted, meter);
        lod_array_shrink(&cache->wakes, wanted + LOD_LANES, meter);
        lod_array_shrink(&cache->early_wakes, wanted, meter);
        lod_array_shrink(&cache->group_wakes, wanted / LOD_LANES + LOD_LANES + 1, meter);
        lod_table_trim(&cache->positions, meter);
        free_spare_columns(cache, meter);
    }
}

void lod_leaf_cache_renumber(lod_leaf_cache *cache, const lod_renumbering *slots,
                             uint64_t packed_at, lod_meter *meter)
{
    for (size_t at = 0; at < cache->leaves.count; at++) {
        if (cache->leaves.at[at].roots != NULL) {
            lod_lane_roots_renumber(cache->leaves.at[at].roots, slots, packed_at);
        }
        lod_meter_spend(meter, 150);
    }
}

/* Sets the clock back to 0, and keeps a share of the sleep that leaves owe to the course. */
static void rewind_clock(lod_leaf_cache *cache, float kept)
{
    float back = (float)cache->clock * (1 + 0x1p-22F);
    for (uint32_t at = 0; at < cache->leaves.count; at++) {
        lod_leaf_cache_set_wakes(cache, at, cache->early_wakes.at[at] - back,
                                 (cache->wakes.at[at] - back) * kept);
    }
    cache->clock = cache->next_wake = 0;
}

float lod_leaf_cache_advance(lod_leaf_cache *cache, lod_passage passage)
{
    if (!(passage.time < LOD_MAX_MAGNITUDE)) {
        for (uint32_t at = 0; at < cache->leaves.count; at++) {
            lod_leaf_cache_wake(cache, at);
        }
        cache->clock = 0;
        return 0;
    }
    if (passage.kept < 1 || (passage.time > 0 && cache->clock > passage.time * (double)REWIND_AT)) {
        rewind_clock(cache, passage.kept);
    }
    cache->clock += passage.time;
    return (float)cache->clock * (1 + 0x1p-22F);
}

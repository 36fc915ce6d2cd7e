#include "eval/leaf_cache.h"

#include <math.h>

enum {
    SMALLEST_CHUNK = 2,
    LARGEST_CHUNK = 64,

    /* A clock this many times a step's length is set back, before a step is lost in its
     * rounding. */
    REWIND_AT = 4096,

    FEW_LEAVES = 256, /* room for these is always kept */
    LEAF_WORK = 15,
};

static void give_block(lod_blocks *blocks, lod_block *block)
{
    block->next_free = blocks->free;
    blocks->free = block;
}

static lod_block *take_block(lod_blocks *blocks)
{
    lod_block *block = blocks->free;
    blocks->used++;
    if (block != NULL) {
        blocks->free = block->next_free;
        return block;
    }
    size_t count = blocks->capacity / 4 + SMALLEST_CHUNK;
    count = count < LARGEST_CHUNK ? count : LARGEST_CHUNK;
    lod_block *chunk = lod_aligned_alloc(LOD_LINE, count * sizeof *chunk);
    if (chunk == NULL || !lod_array_push(&blocks->chunks, chunk)) {
        lod_free(chunk);
        return NULL;
    }
    memset(chunk, 0, count * sizeof *chunk);
    blocks->capacity += count;
    while (count-- > 1) {
        give_block(blocks, &chunk[count]);
    }
    return chunk;
}

void lod_blocks_free(lod_blocks *blocks, lod_meter *meter)
{
    for (size_t at = 0; at < blocks->chunks.count; at++) {
        lod_free(blocks->chunks.at[at]);
        lod_meter_spend(meter, 500);
    }
    lod_array_free(&blocks->chunks);
}

size_t lod_blocks_memory(const lod_blocks *blocks)
{
    return blocks->capacity * sizeof(lod_block) + lod_array_memory(&blocks->chunks);
}

bool lod_leaf_state_hold(lod_leaf_state *cached, lod_blocks *blocks, unsigned lane,
                         lod_selection selection)
{
    assert(cached->leaf->live >> lane & 1);
    assert(!(cached->held >> lane & 1) || cached->block->slots[lane] == cached->leaf->root[lane]);
    if (cached->block == NULL && (cached->block = take_block(blocks)) == NULL) {
        return false;
    }
    cached->block->selections[lane] = selection;
    if (!(cached->held >> lane & 1)) {
        cached->block->slots[lane] = cached->leaf->root[lane];
        cached->held |= (lod_lanes)(1U << lane);
    }
    return true;
}

void lod_leaf_state_release(lod_leaf_state *cached, lod_blocks *blocks, lod_lanes lanes)
{
    cached->held &= (lod_lanes)~lanes;
    if (cached->held == 0 && cached->block != NULL) {
        give_block(blocks, cached->block);
        blocks->used--;
        cached->block = NULL;
    }
}

void lod_leaf_cache_init(lod_leaf_cache *cache, const lod_index *index, uint32_t tree)
{
    const lod_tree *of = lod_index_tree(index, tree);
    *cache = (lod_leaf_cache){
        .travel_left = -1,
        .class = of->class,
        .eye_work = lod_shape_traits_of(of->class.shape).work,
        .column_count = (uint8_t)lod_class_columns(of->class),
        .input = lod_shape_input(of->class.shape),
        .tree = tree,
        .born = of->born,
        .stampings = of->stampings,
        .cell = (float)((1 + 1e-6) / of->resolution),
    };
}

void lod_leaf_cache_free(lod_leaf_cache *cache, lod_meter *meter)
{
    lod_array_release(&cache->wakes, meter);
    lod_array_release(&cache->leaves, meter);
    lod_table_release(&cache->positions, meter);
    lod_meter_spend(meter, 60);
}

size_t lod_leaf_cache_memory(const lod_leaf_cache *cache)
{
    return lod_array_memory(&cache->wakes) + lod_array_memory(&cache->leaves) +
           lod_table_memory(&cache->positions);
}

uint32_t lod_leaf_cache_add(lod_leaf_cache *cache, const lod_index *index, uint32_t leaf,
                            lod_meter *meter)
{
    uint32_t position = lod_table_get(&cache->positions, leaf);
    if (position != LOD_NIL) {
        return position;
    }
    if (!lod_array_reserve(&cache->wakes, 1 + LOD_LANES) || !lod_array_reserve(&cache->leaves, 1) ||
        !lod_table_reserve_metered(&cache->positions, 1, meter)) {
        return LOD_NIL;
    }
    const lod_leaf_slot *slot = lod_index_leaf_slot(index, leaf);
    position = (uint32_t)cache->leaves.count++;
    cache->wakes.count++;
    cache->leaves.at[position] =
        (lod_leaf_state){.leaf = slot->leaf, .handle = leaf, .drift = slot->drift};
    lod_table_insert(&cache->positions, lod_hash_handle(leaf), position);
    lod_leaf_cache_wake(cache, position);
    return position;
}

void lod_leaf_cache_remove(lod_leaf_cache *cache, uint32_t position)
{
    lod_leaf_state *leaves = cache->leaves.at;
    assert(position < cache->leaves.count && leaves[position].held == 0);
    uint32_t last = (uint32_t)--cache->leaves.count;
    cache->wakes.count--;
    lod_table_remove(&cache->positions, lod_hash_handle(leaves[position].handle), position);
    if (position != last) {
        lod_table_remove(&cache->positions, lod_hash_handle(leaves[last].handle), last);
        lod_table_insert(&cache->positions, lod_hash_handle(leaves[last].handle), position);
        leaves[position] = leaves[last];
        cache->wakes.at[position] = cache->wakes.at[last];
    }
}

void lod_leaf_cache_prune(lod_leaf_cache *cache, lod_meter *meter)
{
    uint32_t kept = 0;
    lod_table_wipe(&cache->positions, meter);
    for (size_t at = 0; at < cache->leaves.count; at++) {
        lod_leaf_state cached = cache->leaves.at[at];
        lod_meter_spend(meter, LEAF_WORK);
        if (cached.is_wanted || cached.held != 0) {
            cached.is_wanted = false;
            lod_table_insert(&cache->positions, lod_hash_handle(cached.handle), kept);
            cache->wakes.at[kept] = cache->wakes.at[at];
            cache->leaves.at[kept++] = cached;
        }
    }
    cache->leaves.count = cache->wakes.count = kept;
    size_t wanted = 2 * (size_t)kept + FEW_LEAVES;
    if (cache->leaves.capacity > 2 * wanted) {
        lod_array_shrink(&cache->leaves, wanted, meter);
        lod_array_shrink(&cache->wakes, wanted + LOD_LANES, meter);
        lod_table_trim(&cache->positions, meter);
    }
}

bool lod_leaf_cache_move_blocks(lod_leaf_cache *cache, lod_blocks *to, lod_meter *meter)
{
    for (size_t at = 0; at < cache->leaves.count; at++) {
        lod_leaf_state *cached = &cache->leaves.at[at];
        if (cached->block != NULL) {
            lod_block *block = take_block(to);
            if (block == NULL) {
                return false;
            }
            *block = *cached->block;
            cached->block = block;
        }
        lod_meter_spend(meter, 60);
    }
    return true;
}

void lod_leaf_cache_renumber(lod_leaf_cache *cache, const lod_renumbering *slots, lod_meter *meter)
{
    for (size_t at = 0; at < cache->leaves.count; at++) {
        const lod_leaf_state *cached = &cache->leaves.at[at];
        LOD_EACH_LANE (lane, cached->held) {
            cached->block->slots[lane] = lod_renumbered(slots, cached->block->slots[lane]);
        }
        lod_meter_spend(meter, 150);
    }
}

float lod_leaf_cache_advance(lod_leaf_cache *cache, double time)
{
    if (!(time < LOD_MAX_MAGNITUDE)) {
        for (size_t at = 0; at < cache->wakes.count; at++) {
            cache->wakes.at[at] = 0;
        }
        cache->clock = cache->next_wake = 0;
        return 0;
    }
    if (time > 0 && cache->clock > time * (double)REWIND_AT) {
        float back = (float)cache->clock * (1 - 0x1p-22F);
        for (size_t at = 0; at < cache->wakes.count; at++) {
            cache->wakes.at[at] = (cache->wakes.at[at] - back) * (1 - 0x1p-22F);
        }
        cache->clock -= back;
        cache->next_wake = 0;
    }
    cache->clock += time;
    return (float)cache->clock * (1 + 0x1p-22F);
}

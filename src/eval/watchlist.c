#include "eval/watchlist.h"

#include <math.h>

enum {
    SMALLEST_CHUNK = 2,
    LARGEST_CHUNK = 64,

    /* A clock this many times a step's length is set back, before floats lose sight of steps. */
    REWIND_AT = 4096,

    FEW_WATCHES = 256, /* room for these is always kept */
    WATCH_WORK = 15,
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

bool lod_watch_hold(lod_watch *watch, lod_blocks *blocks, unsigned lane, lod_selection selection)
{
    assert(watch->leaf->live >> lane & 1);
    assert(!(watch->held >> lane & 1) || watch->block->slots[lane] == watch->leaf->root[lane]);
    if (watch->block == NULL && (watch->block = take_block(blocks)) == NULL) {
        return false;
    }
    watch->block->selections[lane] = selection;
    if (!(watch->held >> lane & 1)) {
        watch->block->slots[lane] = watch->leaf->root[lane];
        watch->held |= (lod_lanes)(1U << lane);
    }
    return true;
}

void lod_watch_release(lod_watch *watch, lod_blocks *blocks, lod_lanes lanes)
{
    watch->held &= (lod_lanes)~lanes;
    if (watch->held == 0 && watch->block != NULL) {
        give_block(blocks, watch->block);
        blocks->used--;
        watch->block = NULL;
    }
}

void lod_watchlist_init(lod_watchlist *list, const lod_index *index, uint32_t tree)
{
    const lod_tree *of = lod_index_tree(index, tree);
    *list = (lod_watchlist){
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

void lod_watchlist_free(lod_watchlist *list, lod_meter *meter)
{
    lod_array_release(&list->wakes, meter);
    lod_array_release(&list->watches, meter);
    lod_table_release(&list->positions, meter);
    lod_meter_spend(meter, 60);
}

size_t lod_watchlist_memory(const lod_watchlist *list)
{
    return lod_array_memory(&list->wakes) + lod_array_memory(&list->watches) +
           lod_table_memory(&list->positions);
}

uint32_t lod_watchlist_add(lod_watchlist *list, const lod_index *index, uint32_t leaf,
                           lod_meter *meter)
{
    uint32_t position = lod_table_get(&list->positions, leaf);
    if (position != LOD_NIL) {
        return position;
    }
    if (!lod_array_reserve(&list->wakes, 1 + LOD_LANES) || !lod_array_reserve(&list->watches, 1) ||
        !lod_table_reserve_metered(&list->positions, 1, meter)) {
        return LOD_NIL;
    }
    const lod_leaf_slot *slot = lod_index_leaf_slot(index, leaf);
    position = (uint32_t)list->watches.count++;
    list->wakes.count++;
    list->watches.at[position] =
        (lod_watch){.leaf = slot->leaf, .handle = leaf, .drift = slot->drift};
    lod_table_insert(&list->positions, lod_hash_handle(leaf), position);
    lod_watchlist_wake(list, position);
    return position;
}

void lod_watchlist_remove(lod_watchlist *list, uint32_t position)
{
    lod_watch *watches = list->watches.at;
    assert(position < list->watches.count && watches[position].held == 0);
    uint32_t last = (uint32_t)--list->watches.count;
    list->wakes.count--;
    lod_table_remove(&list->positions, lod_hash_handle(watches[position].handle), position);
    if (position != last) {
        lod_table_remove(&list->positions, lod_hash_handle(watches[last].handle), last);
        lod_table_insert(&list->positions, lod_hash_handle(watches[last].handle), position);
        watches[position] = watches[last];
        list->wakes.at[position] = list->wakes.at[last];
    }
}

void lod_watchlist_sift(lod_watchlist *list, lod_meter *meter)
{
    uint32_t kept = 0;
    lod_table_wipe(&list->positions, meter);
    for (size_t at = 0; at < list->watches.count; at++) {
        lod_watch watch = list->watches.at[at];
        lod_meter_spend(meter, WATCH_WORK);
        if (watch.is_wanted || watch.held != 0) {
            watch.is_wanted = false;
            lod_table_insert(&list->positions, lod_hash_handle(watch.handle), kept);
            list->wakes.at[kept] = list->wakes.at[at];
            list->watches.at[kept++] = watch;
        }
    }
    list->watches.count = list->wakes.count = kept;
    size_t wanted = 2 * (size_t)kept + FEW_WATCHES;
    if (list->watches.capacity > 2 * wanted) {
        lod_array_shrink(&list->watches, wanted, meter);
        lod_array_shrink(&list->wakes, wanted + LOD_LANES, meter);
        lod_table_trim(&list->positions, meter);
    }
}

bool lod_watchlist_move_blocks(lod_watchlist *list, lod_blocks *to, lod_meter *meter)
{
    for (size_t at = 0; at < list->watches.count; at++) {
        lod_watch *watch = &list->watches.at[at];
        if (watch->block != NULL) {
            lod_block *block = take_block(to);
            if (block == NULL) {
                return false;
            }
            *block = *watch->block;
            watch->block = block;
        }
        lod_meter_spend(meter, 60);
    }
    return true;
}

void lod_watchlist_renumber(lod_watchlist *list, const lod_renumbering *slots, lod_meter *meter)
{
    for (size_t at = 0; at < list->watches.count; at++) {
        const lod_watch *watch = &list->watches.at[at];
        LOD_EACH_LANE (lane, watch->held) {
            watch->block->slots[lane] = lod_renumbered(slots, watch->block->slots[lane]);
        }
        lod_meter_spend(meter, 150);
    }
}

float lod_watchlist_advance(lod_watchlist *list, double time)
{
    if (!(time < LOD_TAME)) {
        for (size_t at = 0; at < list->wakes.count; at++) {
            list->wakes.at[at] = 0;
        }
        list->clock = list->next_wake = 0;
        return 0;
    }
    if (time > 0 && list->clock > time * (double)REWIND_AT) {
        float back = (float)list->clock * (1 - 0x1p-22F);
        for (size_t at = 0; at < list->wakes.count; at++) {
            list->wakes.at[at] = (list->wakes.at[at] - back) * (1 - 0x1p-22F);
        }
        list->clock -= back;
        list->next_wake = 0;
    }
    list->clock += time;
    return (float)list->clock * (1 + 0x1p-22F);
}

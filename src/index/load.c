#include "index/load.h"

#include "index/balance.h"
#include "index/branch.h"
#include "index/leaf.h"
#include "index/trees.h"

enum {
    LOOK_AHEAD = 4, /* targets between one stage of fetching and the next */
    FEW_ITEMS = 8,  /* are sorted by insertion */
    KEY_WORK = 30,
    ITEM_WORK = 3, /* in one partition */
    SWAP_WORK = 150,
    LEAF_WORK = 200,
};

static uint32_t find_room(lod_index *index, uint32_t handle)
{
    lod_tree *tree = lod_index_tree(index, handle);
    const lod_leaf_slot *slot = lod_index_leaf_slot(index, tree->filling);
    if (slot->tree == handle && lod_leaf_count(slot->leaf) < LOD_LANES &&
        lod_leaf_unshare(index, slot->leaf)) {
        return tree->filling;
    }
    uint32_t leaf = lod_tree_make_room(index, tree, lod_curve_key_at((lod_vec3){0}, 0));
    tree->filling = leaf == LOD_NIL ? tree->filling : leaf;
    return leaf;
}

bool lod_index_append(lod_index *index, const lod_insertion *insertions, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        const lod_insertion *one = &insertions[at];
        uint32_t tree = lod_index_make_place(index, one->entry, NULL) &&
                                lod_array_reserve(&index->sorting, index->places.count)
                            ? lod_trees_acquire(index, &one->target)
                            : LOD_NIL;
        if (tree == LOD_NIL) {
            return false;
        }
        uint32_t leaf = find_room(index, tree);
        if (leaf == LOD_NIL) {
            lod_trees_release(index, tree);
            return false;
        }
        lod_leaf_add(index, leaf, one->entry, one->root, &one->target);
    }
    return true;
}

static void sort_few(lod_sort_item *items, size_t count)
{
    for (size_t next = 1; next < count; next++) {
        lod_sort_item item = items[next];
        size_t at = next;
        for (; at > 0 && lod_curve_before(item.key, items[at - 1].key); at--) {
            items[at] = items[at - 1];
        }
        items[at] = item;
    }
}

/* Partitions by the highest bit in which the keys differ. Unlike qsort(), it can pause, and it has
 * no jumps to mispredict. */
static void sort(lod_sort_item *items, size_t count, lod_meter *meter)
{
    if (count <= FEW_ITEMS) {
        sort_few(items, count);
        return;
    }
    lod_curve_key differing = {0, 0};
    for (size_t at = 1; at < count; at++) {
        differing.high |= items[at].key.high ^ items[0].key.high;
        differing.low |= items[at].key.low ^ items[0].key.low;
        lod_meter_spend(meter, ITEM_WORK);
    }
    lod_curve_key bit = lod_curve_between(LOD_CURVE_START, differing);
    size_t before = 0;
    for (size_t at = 0; at < count; at++) {
        lod_sort_item item = items[at];
        items[at] = items[before];
        items[before] = item;
        before += ((item.key.high & bit.high) | (item.key.low & bit.low)) == 0;
    }
    if (before < count) {
        sort(items, before, meter);
        sort(items + before, count - before, meter);
    }
}

/* One tree's sort. Each leaf keeps its count, and takes its targets from the sorted list. */
typedef struct sorter {
    lod_index *index;
    lod_tree *tree;
    lod_meter *meter;
    size_t placed;         /* items so far */
    lod_curve_key reached; /* where the last leaf ended */
} sorter;

static void list_below(sorter *job, const lod_branch *branch)
{
    lod_index *index = job->index;
    for (unsigned at = 0; at < branch->count; at++) {
        if (branch->height > 1) {
            list_below(job, lod_index_branch(index, branch->child[at]));
            continue;
        }
        const lod_leaf *leaf = lod_index_leaf(index, branch->child[at]);
        LOD_EACH_LANE (lane, leaf->used) {
            assert(index->sorting.count < index->sorting.capacity);
            index->sorting.at[index->sorting.count++] = (lod_sort_item){
                lod_curve_key_at(lod_leaf_centre(leaf, lane), job->tree->resolution),
                leaf->entry[lane]};
            lod_meter_spend(job->meter, KEY_WORK);
        }
    }
}

/* A target's lane is three cache misses from its entry, and its root a fourth. */
static void prefetch_targets(const sorter *job)
{
    const lod_index *index = job->index;
    const lod_sort_item *next = index->sorting.at + job->placed;
    if (job->placed + 4 * (size_t)LOOK_AHEAD >= index->sorting.count) {
        return;
    }
    uint32_t leaves[3];
    for (size_t stage = 0; stage < 3; stage++) {
        leaves[stage] = index->places.at[next[(stage + 1) * LOOK_AHEAD].entry] / LOD_LANES;
    }
    lod_index_prefetch_place(index, next[4 * (size_t)LOOK_AHEAD].entry);
    lod_prefetch(&index->leaves.at[leaves[2]]);
    lod_prefetch_bytes(lod_index_leaf(index, leaves[1]), lod_leaf_size(job->tree->class));
    lod_prefetch_bytes(lod_index_leaf(index, leaves[0])->roots, sizeof(lod_lane_roots));
}

static void fill_leaf(sorter *job, uint32_t handle)
{
    lod_index *index = job->index;
    lod_leaf *leaf = lod_index_leaf(index, handle);
    const lod_sort_item *items = index->sorting.at;
    LOD_EACH_LANE (lane, leaf->used) {
        prefetch_targets(job);
        lod_leaf_swap(index, handle * LOD_LANES + lane,
                      index->places.at[items[job->placed++].entry],
                      lod_class_columns(job->tree->class));
        lod_meter_spend(job->meter, SWAP_WORK);
    }
    leaf->first = job->reached;
    if (job->placed == index->sorting.count) {
        job->reached = LOD_CURVE_END;
    } else if (leaf->used != 0) {
        job->reached = lod_curve_between(items[job->placed - 1].key, items[job->placed].key);
    }
    leaf->last = job->reached;
    lod_leaf_stamp_as_new(leaf, index->now);
    index->leaves.at[handle].invalidated_at = index->now;
    lod_leaf_fit(index, handle);
    lod_meter_spend(job->meter, LEAF_WORK);
}

static void fill_below(sorter *job, lod_branch *branch)
{
    for (unsigned at = 0; at < branch->count; at++) {
        branch->first[at] = job->reached;
        if (branch->height > 1) {
            fill_below(job, lod_index_branch(job->index, branch->child[at]));
        } else {
            fill_leaf(job, branch->child[at]);
        }
    }
}

static void sort_tree(lod_index *index, lod_tree *tree, lod_meter *meter)
{
    sorter job = {index, tree, meter, .reached = LOD_CURVE_START};
    tree->resolution = lod_curve_resolution(tree->class.octave);
    tree->born = index->trees_stamp = index->now;
    list_below(&job, lod_index_branch(index, tree->top));
    sort(index->sorting.at, index->sorting.count, meter);
    fill_below(&job, lod_index_branch(index, tree->top));
    index->sorting.count = 0;
}

void lod_index_end_load(lod_index *index, lod_meter *meter)
{
    if (!index->is_loading) {
        return;
    }
    for (size_t at = 0; at < index->leaves.count; at++) {
        const lod_leaf_slot *slot = &index->leaves.at[at];
        if (slot->tree != LOD_NIL && !lod_leaf_unshare(index, slot->leaf)) {
            return;
        }
        lod_meter_spend(meter, LEAF_WORK);
    }
    lod_index_begin(index);
    LOD_EACH_TREE (handle, index) {
        if (lod_index_tree(index, handle)->resolution == 0) {
            sort_tree(index, lod_index_tree(index, handle), meter);
        }
    }
    index->is_loading = false;
    lod_array_release(&index->sorting, meter);
}

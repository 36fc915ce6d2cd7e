#include "index/index.h"

#include "index/balance.h"
#include "index/branch.h"
#include "index/leaf.h"
#include "index/load.h"
#include "index/trees.h"

enum {
    FEW_MOVES = 4,
    USUAL_LANES = 12, /* that are used, in a leaf that insertions have filled */
};

void lod_index_init(lod_index *index)
{
    *index = (lod_index){.now = 1, .trees.note_size = sizeof(lod_tree)};
}

void lod_index_free(lod_index *index, lod_meter *meter)
{
    for (size_t at = 0; at < index->leaves.count; at++) {
        if (index->leaves.at[at].tree != LOD_NIL) {
            lod_lane_roots_release(index->leaves.at[at].leaf->roots);
        }
        lod_meter_spend(meter, 100);
    }
    lod_array_release(&index->sorting, meter);
    lod_slab_free(&index->slab, meter);
    index->trees.meter = meter;
    lod_pool_free(&index->trees);
    lod_array_release(&index->leaves, meter);
    lod_array_release(&index->branches, meter);
    lod_array_release(&index->places, meter);
}

size_t lod_index_memory(const lod_index *index)
{
    return index->slab.bytes + lod_pool_memory(&index->trees) + lod_leaves_overhead(index) +
           lod_slots_memory(&index->branches);
}

/* A target on its way in, holding a reference to its tree. */
typedef struct route {
    uint32_t tree;
    uint32_t at; /* a branch, and in the end a leaf */
    uint32_t height;
    lod_curve_key key;
} route;

static route begin_route(lod_index *index, const lod_target *target)
{
    uint32_t handle = lod_trees_acquire(index, target);
    if (handle == LOD_NIL) {
        return (route){.tree = LOD_NIL};
    }
    const lod_tree *tree = lod_index_tree(index, handle);
    return (route){handle, tree->top, lod_index_branch(index, tree->top)->height,
                   lod_curve_key_at(target->centre, tree->resolution)};
}

/* Takes all routes down together, a level at a time, so that their cache misses overlap. */
static void descend(const lod_index *index, route *routes, size_t count)
{
    for (bool moving = true; moving;) {
        moving = false;
        for (route *one = routes; one < routes + count; one++) {
            if (one->height == 0) {
                continue;
            }
            const lod_branch *branch = lod_index_branch(index, one->at);
            one->at = branch->child[lod_branch_route(branch, one->key)];
            moving = true;
            if (--one->height > 0) {
                lod_branch_prefetch(lod_index_branch(index, one->at), one->height);
            } else {
                lod_prefetch(&index->leaves.at[one->at]);
            }
        }
    }
    for (const route *one = routes; one < routes + count; one++) {
        lod_prefetch_bytes(lod_index_leaf(index, one->at),
                           lod_leaf_size(lod_index_tree(index, one->tree)->class));
    }
    for (size_t at = 0; at < 2 * count; at++) {
        lod_tree_prefetch_room(index, routes[at < count ? at : at - count].at, at >= count);
    }
}

/* The leaf at the route's end, unless that is full or has since given the place up. */
static uint32_t find_room(lod_index *index, const route *found)
{
    lod_leaf *leaf = lod_index_leaf(index, found->at);
    return lod_leaf_count(leaf) < LOD_LANES && lod_leaf_covers(leaf, found->key) &&
                   lod_leaf_unshare(index, leaf)
               ? found->at
               : lod_tree_make_room(index, lod_index_tree(index, found->tree), found->key);
}

bool lod_index_insert(lod_index *index, lod_insertion *insertions, size_t count)
{
    assert(count <= LOD_MOST_INSERTIONS);
    for (size_t at = 0; at < count; at++) {
        insertions[at].target.class.arrival = index->is_loading ? LOD_LOADED : LOD_ADDED;
    }
    if (index->is_loading) {
        return lod_index_append(index, insertions, count);
    }
    route routes[LOD_MOST_INSERTIONS];
    size_t begun = 0;
    while (begun < count && lod_index_make_place(index, insertions[begun].entry, NULL) &&
           (routes[begun] = begin_route(index, &insertions[begun].target)).tree != LOD_NIL) {
        begun++;
    }
    descend(index, routes, begun);

    size_t added = 0;
    for (uint32_t leaf; added < begun && (leaf = find_room(index, &routes[added])) != LOD_NIL;
         added++) {
        const lod_insertion *insertion = &insertions[added];
        lod_leaf_add(index, leaf, insertion->entry, insertion->root, &insertion->target);
    }
    for (size_t at = added; at < begun; at++) {
        lod_trees_release(index, routes[at].tree);
    }
    return added == count;
}

bool lod_index_plan_takeover(lod_index *index, uint32_t old, uint32_t entry, lod_target *target)
{
    uint32_t place = lod_index_place(index, old);
    if (place == LOD_NIL) {
        return false;
    }
    const lod_leaf *leaf = lod_index_leaf(index, place / LOD_LANES);
    lod_vec3 centre = lod_leaf_centre(leaf, place % LOD_LANES);
    target->class.arrival = lod_index_tree(index, leaf->tree)->class.arrival;
    return centre.x == target->centre.x && centre.y == target->centre.y &&
           centre.z == target->centre.z && lod_tree_is_for(index, leaf->tree, target) &&
           lod_index_make_place(index, entry, NULL);
}

void lod_index_take_over(lod_index *index, uint32_t old, uint32_t entry, const lod_target *target)
{
    uint32_t place = index->places.at[entry] = index->places.at[old];
    index->places.at[old] = LOD_NIL;
    lod_leaf_replace(index, place / LOD_LANES, place % LOD_LANES, entry, target);
}

void lod_index_publish(lod_index *index, uint32_t entry, lod_target_flags flags)
{
    uint32_t place = lod_index_place(index, entry);
    if (place != LOD_NIL) {
        lod_leaf_set_flags(lod_index_leaf(index, place / LOD_LANES), place % LOD_LANES, flags);
        lod_leaf_stamp_lane(index, place / LOD_LANES, place % LOD_LANES);
    }
}

void lod_index_prefetch(const lod_index *index, uint32_t entry)
{
    uint32_t place = lod_index_place(index, entry);
    if (place != LOD_NIL) {
        lod_prefetch(&lod_index_leaf(index, place / LOD_LANES)->roots);
    }
}

void lod_index_prefetch_move(const lod_index *index, uint32_t entry)
{
    uint32_t place = lod_index_place(index, entry);
    if (place != LOD_NIL) {
        lod_prefetch_bytes(lod_index_leaf(index, place / LOD_LANES), sizeof(lod_leaf));
    }
}

static void vacate(lod_index *index, uint32_t place)
{
    uint32_t leaf = place / LOD_LANES;
    uint32_t tree = index->leaves.at[leaf].tree;
    lod_leaf_remove(index, leaf, place % LOD_LANES);
    lod_tree_merge_thin(index, lod_index_tree(index, tree), leaf);
    lod_trees_release(index, tree);
}

void lod_index_remove(lod_index *index, uint32_t entry)
{
    uint32_t place = lod_index_place(index, entry);
    if (place != LOD_NIL) {
        index->places.at[entry] = LOD_NIL;
        vacate(index, place);
    }
}

void lod_index_make_unbounded(lod_index *index, uint32_t entry)
{
    uint32_t place = lod_index_place(index, entry);
    if (place != LOD_NIL) {
        lod_leaf_make_unbounded(index, place / LOD_LANES, place % LOD_LANES);
    }
}

/* A target that changes leaves costs each view near it a revisit, and one that stays among still
 * ones costs a little at each move. So a leaf puts up with a few moves; how many differs from leaf
 * to leaf, so that a crowd does not leave all at once. Completes the target's class. */
static bool may_stay(const lod_index *index, uint32_t handle, lod_target *target)
{
    const lod_leaf *leaf = lod_index_leaf(index, handle);
    const lod_tree *tree = lod_index_tree(index, leaf->tree);
    target->class.arrival = tree->class.arrival;
    target->class.by_parent = tree->class.by_parent;
    return (tree->class.arrival == LOD_MOVED || leaf->moves < FEW_MOVES + handle % LOD_LANES) &&
           lod_class_equal(tree->class, target->class) &&
           lod_leaf_covers(leaf, lod_curve_key_at(target->centre, tree->resolution));
}

size_t lod_index_growth_for_moves(const lod_index *index, size_t count)
{
    size_t growth = 0;
    LOD_EACH_TREE (handle, index) {
        lod_class class = lod_index_tree(index, handle)->class;
        size_t leaving = class.arrival == LOD_MOVED ? 0 : lod_index_tree_size(index, handle);
        leaving = leaving < count ? leaving : count;
        count -= leaving;
        growth += leaving * lod_leaf_size(class) / USUAL_LANES;
    }
    return growth;
}

void lod_index_move(lod_index *index, uint32_t entry, lod_target *target)
{
    uint32_t place = lod_index_place(index, entry);
    assert(place != LOD_NIL);
    if (may_stay(index, place / LOD_LANES, target)) {
        lod_leaf_rewrite(index, place / LOD_LANES, place % LOD_LANES, target);
        return;
    }

    target->class.arrival = LOD_MOVED;
    route way = begin_route(index, target);
    uint32_t home = way.tree == LOD_NIL
                        ? LOD_NIL
                        : lod_tree_make_room(index, lod_index_tree(index, way.tree), way.key);
    place = lod_index_place(index, entry); /* making room may have shifted it */
    if (home == LOD_NIL) {
        /* Out of memory, and a move may not fail. */
        lod_leaf_make_unbounded(index, place / LOD_LANES, place % LOD_LANES);
        if (way.tree != LOD_NIL) {
            lod_trees_release(index, way.tree);
        }
        return;
    }
    const lod_leaf *leaf = lod_index_leaf(index, place / LOD_LANES);
    lod_leaf_add(index, home, entry, lod_leaf_root(leaf, place % LOD_LANES), target);
    lod_index_publish(index, entry, lod_leaf_flags(leaf, place % LOD_LANES));
    vacate(index, place);
}

#include "index/validate.h"

#include "index/branch.h"
#include "index/leaf.h"

/* What has been met so far, going through each tree in the order of the curve. */
typedef struct tally {
    const lod_index *index;
    uint32_t tree;
    lod_curve_key reached; /* where the last leaf of this tree ended */
    size_t tree_targets;
    size_t targets, leaves, branches, bytes;
} tally;

static bool is_same_key(lod_curve_key a, lod_curve_key b)
{
    return a.high == b.high && a.low == b.low;
}

static const char *validate_lane(const tally *so_far, uint32_t handle, unsigned lane)
{
    const lod_leaf *leaf = lod_index_leaf(so_far->index, handle);
    double resolution = lod_index_tree(so_far->index, so_far->tree)->resolution;
    LOD_REQUIRE(lod_index_place(so_far->index, leaf->entry[lane]) == handle * LOD_LANES + lane);
    LOD_REQUIRE(lod_leaf_covers(leaf, lod_curve_key_at(lod_leaf_centre(leaf, lane), resolution)));
    LOD_REQUIRE(lod_length_of(leaf->reach[lane]) <= leaf->bounds[LOD_REACH]);
    LOD_REQUIRE(lod_length_of(leaf->radius[lane]) <= leaf->bounds[LOD_RADIUS]);
    for (size_t axis = 0; axis < 3; axis++) {
        LOD_REQUIRE(leaf->bounds[LOD_LOW_X + axis] <= leaf->centre[axis][lane]);
        LOD_REQUIRE(leaf->bounds[LOD_HIGH_X + axis] >= leaf->centre[axis][lane]);
    }
    return NULL;
}

static const char *validate_leaf(tally *so_far, uint32_t parent, unsigned position)
{
    const lod_branch *above = lod_index_branch(so_far->index, parent);
    uint32_t handle = above->child[position];
    const lod_leaf_slot *slot = lod_index_leaf_slot(so_far->index, handle);
    LOD_REQUIRE(slot->tree == so_far->tree);
    const lod_leaf *leaf = slot->leaf;
    const lod_tree *tree = lod_index_tree(so_far->index, so_far->tree);
    LOD_REQUIRE(leaf->tree == so_far->tree && leaf->parent == parent);
    LOD_REQUIRE((leaf->live & ~leaf->used) == 0 &&
                leaf->roots->numbered_at == (uint32_t)so_far->index->packed_at);
    LOD_REQUIRE(slot->stamp <= above->stamp[position] && slot->stamp <= tree->stamp);
    LOD_REQUIRE(leaf->last_placed <= slot->invalidated_at &&
                slot->invalidated_at <= so_far->index->now);
    LOD_REQUIRE(is_same_key(leaf->first, so_far->reached) &&
                is_same_key(leaf->first, above->first[position]));
    for (size_t bound = 0; bound < LOD_BOUNDS; bound++) {
        LOD_REQUIRE(
            !lod_bound_is_wider(bound, leaf->bounds[bound], above->bounds[bound][position]));
    }
    so_far->reached = leaf->last;
    so_far->tree_targets += lod_leaf_count(leaf);
    so_far->leaves++;
    so_far->bytes += lod_leaf_size(tree->class);

    const char *broken = NULL;
    LOD_EACH_LANE (lane, leaf->used) {
        broken = broken != NULL ? broken : validate_lane(so_far, handle, lane);
    }
    return broken;
}

static const char *validate_link(const lod_index *index, uint32_t parent, unsigned position)
{
    const lod_branch *above = lod_index_branch(index, parent);
    const lod_branch *branch = lod_index_branch(index, above->child[position]);
    LOD_REQUIRE(branch->parent == parent && branch->height + 1 == above->height);
    LOD_REQUIRE(is_same_key(branch->first[0], above->first[position]));
    for (unsigned at = 0; at < branch->count; at++) {
        LOD_REQUIRE(branch->stamp[at] <= above->stamp[position]);
        for (size_t bound = 0; bound < LOD_BOUNDS; bound++) {
            LOD_REQUIRE(!lod_bound_is_wider(bound, branch->bounds[bound][at],
                                            above->bounds[bound][position]));
        }
    }
    return NULL;
}

static const char *validate_branch(tally *so_far, uint32_t handle)
{
    const lod_branch *branch = lod_index_branch(so_far->index, handle);
    LOD_REQUIRE(branch->count > 0 && branch->count <= LOD_LANES && branch->height > 0);
    so_far->branches++;
    so_far->bytes += sizeof *branch;
    const char *broken = NULL;
    for (unsigned at = 0; broken == NULL && at < branch->count; at++) {
        if (branch->height == 1) {
            broken = validate_leaf(so_far, handle, at);
        } else if ((broken = validate_link(so_far->index, handle, at)) == NULL) {
            broken = validate_branch(so_far, branch->child[at]);
        }
    }
    return broken;
}

const char *lod_index_validate(const lod_index *index)
{
    tally so_far = {index};
    LOD_EACH_TREE (handle, index) {
        const lod_tree *tree = lod_index_tree(index, handle);
        so_far.tree = handle;
        so_far.reached = LOD_CURVE_START;
        so_far.tree_targets = 0;
        LOD_REQUIRE(lod_index_branch(index, tree->top)->parent == LOD_NIL);
        LOD_REQUIRE(tree->born <= index->trees_stamp && tree->stamp <= index->now);
        const char *broken = validate_branch(&so_far, tree->top);
        if (broken != NULL) {
            return broken;
        }
        LOD_REQUIRE(is_same_key(so_far.reached, LOD_CURVE_END));
        LOD_REQUIRE(so_far.tree_targets == lod_index_tree_size(index, handle));
        so_far.targets += so_far.tree_targets;
    }
    size_t placed = 0;
    for (size_t entry = 0; entry < index->places.count; entry++) {
        placed += index->places.at[entry] != LOD_NIL;
    }
    LOD_REQUIRE(placed == so_far.targets);
    LOD_REQUIRE(so_far.leaves == lod_slots_used(&index->leaves));
    LOD_REQUIRE(so_far.branches == lod_slots_used(&index->branches));
    LOD_REQUIRE(so_far.bytes == index->slab.bytes);
    return NULL;
}

#include "index/balance.h"

#include "index/branch.h"
#include "index/leaf.h"
#include "index/rebalance.h"

/* An empty lane costs a kernel as much as a full one. So a full node first moves some targets to a
 * neighbour, and a thin one merges as soon as it can. The gaps between these numbers keep a root
 * that moves back and forth from causing either each time. */
enum {
    ROOMY = LOD_LANES - 2,
    MERGED_AT_MOST = LOD_LANES - 1,
    THIN = 5,
};

static unsigned child_count(const lod_index *index, const lod_branch *parent, unsigned position)
{
    uint32_t child = parent->child[position];
    return parent->height == 1 ? lod_leaf_count(lod_index_leaf(index, child))
                               : lod_index_branch(index, child)->count;
}

/* The position of the emptier neighbour. The parent has at least two children. */
static unsigned emptier_neighbour(const lod_index *index, const lod_branch *parent,
                                  unsigned position)
{
    if (position == 0 || position + 1 == parent->count) {
        return position == 0 ? 1 : position - 1;
    }
    return child_count(index, parent, position - 1) < child_count(index, parent, position + 1)
               ? position - 1
               : position + 1;
}

void lod_tree_prefetch_room(const lod_index *index, uint32_t leaf, bool chosen)
{
    const lod_leaf *full = lod_index_leaf(index, leaf);
    const lod_branch *parent = lod_index_branch(index, full->parent);
    if (lod_leaf_count(full) < LOD_LANES || parent->count == 1) {
        return;
    }
    unsigned position = lod_branch_position(parent, leaf);
    if (chosen) {
        lod_prefetch_bytes(
            lod_index_leaf(index, parent->child[emptier_neighbour(index, parent, position)]),
            lod_leaf_size(lod_index_tree(index, full->tree)->class));
        return;
    }
    lod_prefetch(&lod_index_leaf(index, parent->child[position - (position > 0)])->used);
    lod_prefetch(
        &lod_index_leaf(index, parent->child[position + (position + 1 < parent->count)])->used);
}

/* Evens out the children at `left` and after it. This and the next give false if memory ran out. */
static bool rebalance(lod_index *index, lod_branch *parent, unsigned left)
{
    uint32_t right = parent->child[left + 1];
    if (parent->height == 1) {
        if (!lod_leaves_rebalance(index, parent->child[left], right)) {
            return false;
        }
        parent->first[left + 1] = lod_index_leaf(index, right)->first;
    } else {
        unsigned total = child_count(index, parent, left) + child_count(index, parent, left + 1);
        lod_branch_rebalance(index, parent->child[left], right, total / 2);
        parent->first[left + 1] = lod_index_branch(index, right)->first[0];
    }
    return true;
}

static bool merge(lod_index *index, uint32_t handle, unsigned left)
{
    lod_branch *parent = lod_index_branch(index, handle);
    uint32_t right = parent->child[left + 1];
    if (parent->height == 1) {
        if (!lod_leaves_merge(index, parent->child[left], right)) {
            return false;
        }
        lod_leaf_destroy(index, right);
    } else {
        unsigned total = child_count(index, parent, left) + child_count(index, parent, left + 1);
        lod_branch_rebalance(index, parent->child[left], right, total);
        lod_branch_destroy(index, right);
    }
    lod_branch_detach(index, handle, left + 1);
    return true;
}

/* The parent must have room. */
static bool split(lod_index *index, const lod_tree *tree, uint32_t handle, unsigned position)
{
    lod_branch *parent = lod_index_branch(index, handle);
    lod_leaf *full = parent->height == 1 ? lod_index_leaf(index, parent->child[position]) : NULL;
    uint32_t added = full != NULL ? lod_leaf_create(index, full->tree)
                                  : lod_branch_create(index, parent->height - 1);
    if (added == LOD_NIL) {
        return false;
    }
    if (full != NULL) {
        lod_index_leaf(index, added)->last = full->last;
    }
    lod_branch_attach(index, handle, position + 1, added, LOD_CURVE_END);
    if (full != NULL && tree->resolution == 0) {
        /* Unsorted targets all have one key, so the full leaf can stay full. */
        parent->first[position + 1] = lod_index_leaf(index, added)->first = full->last =
            lod_curve_key_at((lod_vec3){0}, 0);
        return true;
    }
    return rebalance(index, parent, position); /* cannot fail, since no view knows the new node */
}

static bool add_level(lod_index *index, lod_tree *tree)
{
    uint32_t top = lod_branch_create(index, lod_index_branch(index, tree->top)->height + 1);
    if (top == LOD_NIL) {
        return false;
    }
    lod_branch_attach(index, top, 0, tree->top, LOD_CURVE_START);
    tree->top = top;
    return true;
}

/* Takes one step towards room in a full child: which may be to make room in the parent first. */
static bool step_towards_room(lod_index *index, lod_tree *tree, uint32_t handle, uint32_t child)
{
    lod_branch *parent = lod_index_branch(index, handle);
    unsigned position = lod_branch_position(parent, child);
    if (parent->count > 1) {
        unsigned other = emptier_neighbour(index, parent, position);
        if (child_count(index, parent, other) <= ROOMY) {
            return rebalance(index, parent, other < position ? other : position);
        }
    }
    if (parent->count < LOD_LANES) {
        return split(index, tree, handle, position);
    }
    return parent->parent == LOD_NIL ? add_level(index, tree)
                                     : step_towards_room(index, tree, parent->parent, handle);
}

uint32_t lod_tree_make_room(lod_index *index, lod_tree *tree, lod_curve_key key)
{
    for (;;) {
        uint32_t handle = tree->top;
        for (uint32_t height = lod_index_branch(index, handle)->height; height > 0; height--) {
            const lod_branch *branch = lod_index_branch(index, handle);
            handle = branch->child[lod_branch_route(branch, key)];
        }
        lod_leaf *leaf = lod_index_leaf(index, handle);
        if (lod_leaf_count(leaf) < LOD_LANES) {
            return lod_leaf_unshare(index, leaf) ? handle : LOD_NIL;
        }
        if (!step_towards_room(index, tree, leaf->parent, handle)) {
            return LOD_NIL;
        }
    }
}

/* True if the parent has lost a child by it. */
static bool merge_thin_child(lod_index *index, uint32_t handle, uint32_t child)
{
    lod_branch *parent = lod_index_branch(index, handle);
    if (parent->count == 1) {
        return false;
    }
    unsigned position = lod_branch_position(parent, child);
    unsigned count = child_count(index, parent, position);
    if (count > LOD_LANES / 2) {
        return false;
    }
    unsigned other = emptier_neighbour(index, parent, position);
    unsigned left = other < position ? other : position;
    if (count + child_count(index, parent, other) <= MERGED_AT_MOST) {
        return merge(index, handle, left);
    }
    if (count <= THIN) {
        (void)rebalance(index, parent, left);
    }
    return false;
}

void lod_tree_merge_thin(lod_index *index, lod_tree *tree, uint32_t leaf)
{
    uint32_t child = leaf;
    uint32_t handle = lod_index_leaf(index, leaf)->parent;
    while (handle != LOD_NIL && merge_thin_child(index, handle, child)) {
        child = handle;
        handle = lod_index_branch(index, handle)->parent;
    }
    for (lod_branch *top;
         (top = lod_index_branch(index, tree->top))->count == 1 && top->height > 1;) {
        uint32_t only = top->child[0];
        lod_branch_destroy(index, tree->top);
        tree->top = only;
        lod_index_branch(index, only)->parent = LOD_NIL;
    }
}

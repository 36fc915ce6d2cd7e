#include "index/branch.h"

uint32_t lod_branch_create(lod_index *index, uint32_t height)
{
    lod_branch *branch =
        lod_array_reserve(&index->branches, 1) ? lod_slab_take(&index->slab, sizeof *branch) : NULL;
    if (branch == NULL) {
        return LOD_NIL;
    }
    branch->parent = LOD_NIL;
    branch->height = height;
    uint32_t handle = lod_slots_take(&index->branches);
    index->branches.at[handle] = branch;
    return handle;
}

void lod_branch_destroy(lod_index *index, uint32_t handle)
{
    lod_slab_give(&index->slab, lod_index_branch(index, handle), sizeof(lod_branch));
    lod_slots_give(&index->branches, handle);
}

unsigned lod_branch_position(const lod_branch *branch, uint32_t child)
{
    /* Here and below, counting has no jumps to mispredict. */
    unsigned position = 0;
    for (unsigned at = 0; at < LOD_LANES; at++) {
        position += at * (unsigned)((branch->child[at] == child) & (at < branch->count));
    }
    assert(branch->child[position] == child);
    return position;
}

unsigned lod_branch_route(const lod_branch *branch, lod_curve_key key)
{
    unsigned position = 0;
    for (unsigned at = 1; at < branch->count; at++) {
        position += !lod_curve_before(key, branch->first[at]);
    }
    return position;
}

void lod_branch_stamp(lod_index *index, uint32_t handle, uint32_t child)
{
    while (handle != LOD_NIL) {
        lod_branch *branch = lod_index_branch(index, handle);
        uint64_t *stamp = &branch->stamp[lod_branch_position(branch, child)];
        if (*stamp == index->now) {
            return;
        }
        *stamp = index->now;
        child = handle;
        handle = branch->parent;
    }
}

void lod_branch_widen(lod_index *index, uint32_t handle, uint32_t child, size_t bound, float value)
{
    while (handle != LOD_NIL) {
        lod_branch *branch = lod_index_branch(index, handle);
        float *known = &branch->bounds[bound][lod_branch_position(branch, child)];
        if (!lod_bound_is_wider(bound, value, *known)) {
            return;
        }
        *known = value;
        child = handle;
        handle = branch->parent;
    }
}

static void enclose_children(const lod_branch *branch, float bounds[LOD_BOUNDS])
{
    for (size_t bound = 0; bound < LOD_BOUNDS; bound++) {
        bounds[bound] = bound < LOD_HIGH_X ? LOD_BIG : -LOD_BIG;
    }
    for (unsigned at = 0; at < branch->count; at++) {
        for (size_t bound = 0; bound < LOD_BOUNDS; bound++) {
            float value = branch->bounds[bound][at];
            bounds[bound] = lod_bound_is_wider(bound, value, bounds[bound]) ? value : bounds[bound];
        }
    }
}

static void fit(lod_index *index, uint32_t handle)
{
    const lod_branch *branch = lod_index_branch(index, handle);
    if (branch->parent != LOD_NIL) {
        float bounds[LOD_BOUNDS];
        enclose_children(branch, bounds);
        lod_branch_set_bounds(index, branch->parent, handle, bounds);
    }
}

void lod_branch_set_bounds(lod_index *index, uint32_t handle, uint32_t child,
                           const float bounds[LOD_BOUNDS])
{
    lod_branch *branch = lod_index_branch(index, handle);
    unsigned position = lod_branch_position(branch, child);
    bool changed = false;
    for (size_t bound = 0; bound < LOD_BOUNDS; bound++) {
        changed |= branch->bounds[bound][position] != bounds[bound];
        branch->bounds[bound][position] = bounds[bound];
    }
    if (changed) {
        fit(index, handle);
    }
}

static void copy_child(lod_branch *to, unsigned to_position, const lod_branch *from,
                       unsigned position)
{
    for (size_t bound = 0; bound < LOD_BOUNDS; bound++) {
        to->bounds[bound][to_position] = from->bounds[bound][position];
    }
    to->child[to_position] = from->child[position];
    to->stamp[to_position] = from->stamp[position];
    to->first[to_position] = from->first[position];
}

void lod_branch_attach(lod_index *index, uint32_t handle, unsigned position, uint32_t child,
                       lod_curve_key first)
{
    lod_branch *branch = lod_index_branch(index, handle);
    assert(branch->count < LOD_LANES && position <= branch->count);
    for (unsigned at = branch->count++; at > position; at--) {
        copy_child(branch, at, branch, at - 1);
    }
    branch->child[position] = child;
    branch->first[position] = first;
    branch->stamp[position] = 0;
    float bounds[LOD_BOUNDS];
    if (branch->height == 1) {
        lod_index_leaf(index, child)->parent = handle;
        memcpy(bounds, lod_index_leaf(index, child)->bounds, sizeof bounds);
    } else {
        lod_index_branch(index, child)->parent = handle;
        enclose_children(lod_index_branch(index, child), bounds);
    }
    for (size_t bound = 0; bound < LOD_BOUNDS; bound++) {
        branch->bounds[bound][position] = bounds[bound];
    }
    lod_branch_stamp(index, handle, child);
}

void lod_branch_detach(lod_index *index, uint32_t handle, unsigned position)
{
    lod_branch *branch = lod_index_branch(index, handle);
    assert(position < branch->count);
    for (unsigned at = position + 1; at < branch->count; at++) {
        copy_child(branch, at - 1, branch, at);
    }
    branch->count--;
    lod_branch_stamp(index, branch->parent, handle);
}

static void hand_over(lod_index *index, uint32_t from, unsigned position, uint32_t to,
                      unsigned to_position)
{
    const lod_branch *branch = lod_index_branch(index, from);
    lod_branch_attach(index, to, to_position, branch->child[position], branch->first[position]);
    lod_branch_detach(index, from, position);
}

void lod_branch_rebalance(lod_index *index, uint32_t left, uint32_t right, unsigned count)
{
    const lod_branch *branch = lod_index_branch(index, left);
    while (branch->count > count) {
        hand_over(index, left, branch->count - 1, right, 0);
    }
    while (branch->count < count) {
        hand_over(index, right, 0, left, branch->count);
    }
    fit(index, left);
    fit(index, right);
}

#include "index/branch.h"

#include "index/leaf.h"

uint32_t lod_branch_create(lod_index *index, uint32_t height)
{
    lod_branch *branch = aligned_alloc(LOD_LINE, sizeof *branch);
    uint32_t handle = branch == NULL ? LOD_NIL : lod_slots_take(&index->branches);
    if (handle == LOD_NIL) {
        free(branch);
        return LOD_NIL;
    }
    *branch = (lod_branch){.parent = LOD_NIL, .height = height};
    index->branches.at[handle] = branch;
    index->bytes += sizeof *branch + LOD_LINE;
    return handle;
}

void lod_branch_destroy(lod_index *index, uint32_t handle)
{
    free(lod_index_branch(index, handle));
    lod_slots_give(&index->branches, handle);
    index->bytes -= sizeof(lod_branch) + LOD_LINE;
}

unsigned lod_branch_position(const lod_branch *branch, uint32_t child)
{
    unsigned position = 0;
    while (branch->child[position] != child) {
        position++;
    }
    return position;
}

unsigned lod_branch_route(const lod_branch *branch, lod_curve_key key)
{
    /* Counting has no jumps to mispredict, and its loads overlap. */
    unsigned position = 0;
    for (unsigned at = 1; at < branch->count; at++) {
        lod_curve_key first = branch->first[at];
        position += (unsigned)(key.high + (key.low >= first.low) > first.high);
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
    for (unsigned at = branch->count++; at > position; at--) {
        copy_child(branch, at, branch, at - 1);
    }
    branch->child[position] = child;
    branch->first[position] = first;
    branch->stamp[position] = 0;
    if (branch->height == 1) {
        lod_index_leaf(index, child)->parent = handle;
    } else {
        lod_index_branch(index, child)->parent = handle;
    }
    lod_branch_stamp(index, handle, child);
}

void lod_branch_detach(lod_index *index, uint32_t handle, unsigned position)
{
    lod_branch *branch = lod_index_branch(index, handle);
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

void lod_branch_share(lod_index *index, uint32_t left, uint32_t right, unsigned count)
{
    const lod_branch *branch = lod_index_branch(index, left);
    while (branch->count > count) {
        hand_over(index, left, branch->count - 1, right, 0);
    }
    while (branch->count < count) {
        hand_over(index, right, 0, left, branch->count);
    }
}

static float enclosing(const lod_branch *branch, size_t bound)
{
    const float *values = branch->bounds[bound];
    float value = values[0];
    for (unsigned at = 1; at < branch->count; at++) {
        bool wider = bound < LOD_HIGH_X ? values[at] < value : values[at] > value;
        value = wider ? values[at] : value;
    }
    return value;
}

void lod_branch_fit(lod_index *index, uint32_t handle)
{
    lod_branch *branch = lod_index_branch(index, handle);
    for (unsigned at = 0; at < branch->count; at++) {
        if (branch->stamp[at] != index->now) {
            continue;
        }
        uint32_t child = branch->child[at];
        if (branch->height == 1) {
            lod_leaf_fit(index, child);
        } else {
            lod_branch_fit(index, child);
        }
        for (size_t bound = 0; bound < LOD_BOUNDS; bound++) {
            branch->bounds[bound][at] = branch->height == 1
                                            ? lod_index_leaf(index, child)->bounds[bound]
                                            : enclosing(lod_index_branch(index, child), bound);
        }
    }
}

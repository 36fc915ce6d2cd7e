/* Copies the index into fresh memory. Leaves that survive a large removal lie scattered over all of
 * the slab's chunks, so no chunk can be freed until they move. */
#include "index/branch.h"
#include "index/leaf.h"

enum {
    NODE_WORK = 800,
};

typedef struct copier {
    const lod_index *from;
    lod_index *to; /* borrows the trees of `from` */
    const lod_renumbering *entries, *roots;
    lod_meter *meter;
} copier;

/* Each of these gives the copy's handle, or LOD_NIL if memory ran out. */

static uint32_t copy_leaf(const copier *job, uint32_t original, uint32_t parent)
{
    const lod_leaf *old = lod_index_leaf(job->from, original);
    uint32_t handle = lod_leaf_create(job->to, old->tree);
    if (handle == LOD_NIL) {
        return LOD_NIL;
    }
    lod_leaf *leaf = lod_index_leaf(job->to, handle);
    lod_lane_roots *roots = leaf->roots;
    memcpy(leaf, old, lod_leaf_size(lod_index_tree(job->from, old->tree)->class));
    leaf->roots = roots;
    leaf->parent = parent;
    lod_leaf_stamp_as_new(leaf, job->to->now);
    LOD_EACH_LANE (lane, leaf->used) {
        uint32_t entry = lod_renumbered(job->entries, leaf->entry[lane]);
        if (!lod_index_make_place(job->to, entry, job->meter)) {
            return LOD_NIL;
        }
        job->to->places.at[entry] = handle * LOD_LANES + lane;
        leaf->entry[lane] = entry;
        roots->slots[lane] = lod_renumbered(job->roots, lod_leaf_root(old, lane));
    }
    return handle;
}

static uint32_t copy_branch(const copier *job, uint32_t original, uint32_t parent)
{
    const lod_branch *old = lod_index_branch(job->from, original);
    uint32_t handle = lod_branch_create(job->to, old->height);
    if (handle == LOD_NIL) {
        return LOD_NIL;
    }
    lod_branch *branch = lod_index_branch(job->to, handle);
    *branch = *old;
    branch->parent = parent;
    for (unsigned at = 0; at < branch->count; at++) {
        branch->child[at] = branch->height == 1 ? copy_leaf(job, old->child[at], handle)
                                                : copy_branch(job, old->child[at], handle);
        if (branch->child[at] == LOD_NIL) {
            return LOD_NIL;
        }
        lod_meter_spend(job->meter, NODE_WORK);
    }
    return handle;
}

bool lod_index_pack(lod_index *index, const lod_renumbering *entries, const lod_renumbering *roots,
                    lod_meter *meter)
{
    assert(!index->is_loading);
    lod_index_begin(index);
    lod_index spare = {.now = index->now, .packed_at = index->now, .trees = index->trees};
    copier job = {index, &spare, entries, roots, meter};
    LOD_ARRAY(uint32_t) tops = {0};
    bool whole = lod_array_reserve(&tops, index->trees.entries.count + 1) && tops.at != NULL;
    for (uint32_t tree = 0; whole && (tree = lod_pool_next(&index->trees, tree)) != LOD_NIL;
         tree++) {
        tops.at[tree] = copy_branch(&job, lod_index_tree(index, tree)->top, LOD_NIL);
        whole = tops.at[tree] != LOD_NIL;
    }
    if (whole) {
        LOD_POOL_EACH (handle, &index->trees) {
            lod_tree *tree = lod_index_tree(index, handle);
            tree->top = tops.at[handle];
            tree->born = index->now;
            lod_meter_spend(meter, 40);
        }
        lod_index old = *index;
        *index = spare;
        spare = old;
        index->trees_stamp = index->now;
    }
    lod_array_free(&tops);
    spare.trees = (lod_pool){0};
    lod_index_free(&spare, meter);
    return whole;
}

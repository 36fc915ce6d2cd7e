#include "index/trees.h"

#include "base/text.h"
#include "index/branch.h"
#include "index/leaf.h"

/* What a tree is interned under. All bytes, so that no padding is hashed. */
typedef struct tree_name {
    lod_class class;
    uint8_t domain_size[2];
    char texts[2 * LOD_LONGEST_NAME]; /* the domain, then the signal */
} tree_name;

static void destroy_below(lod_index *index, uint32_t handle)
{
    const lod_branch *branch = lod_index_branch(index, handle);
    for (unsigned at = 0; at < branch->count; at++) {
        if (branch->height == 1) {
            lod_leaf_destroy(index, branch->child[at]);
        } else {
            destroy_below(index, branch->child[at]);
        }
    }
    lod_branch_destroy(index, handle);
}

static bool create_tree(lod_index *index, uint32_t handle)
{
    lod_text text = lod_pool_text(&index->trees, handle);
    lod_class class;
    uint16_t domain_size;
    memcpy(&class, text.data + offsetof(tree_name, class), sizeof class);
    memcpy(&domain_size, text.data + offsetof(tree_name, domain_size), sizeof domain_size);
    const char *texts = text.data + offsetof(tree_name, texts);

    lod_tree *tree = lod_index_tree(index, handle);
    *tree = (lod_tree){
        .class = class,
        .top = lod_branch_create(index, 1),
        .domain = {texts, domain_size},
        .signal = {texts + domain_size, text.size - offsetof(tree_name, texts) - domain_size},
        .resolution = class.arrival == LOD_LOADED ? 0 : lod_curve_resolution(class.octave),
        .born = index->now,
    };
    if (tree->top == LOD_NIL) {
        return false;
    }
    uint32_t leaf = lod_leaf_create(index, handle);
    if (leaf == LOD_NIL) {
        lod_branch_destroy(index, tree->top);
        return false;
    }
    lod_branch_attach(index, tree->top, 0, leaf, LOD_CURVE_START);
    tree->filling = leaf;
    index->trees_stamp = index->now;
    return true;
}

static uint32_t intern(lod_index *index, const lod_target *target)
{
    tree_name name;
    name.class = target->class;
    uint16_t domain_size = (uint16_t)target->domain.size;
    memcpy(name.domain_size, &domain_size, sizeof domain_size);
    char *end = name.texts;
    lod_text_append(&end, target->domain);
    lod_text_append(&end, target->signal);
    const char *start = (const char *)&name;
    uint32_t handle = lod_pool_intern(&index->trees, (lod_text){start, (size_t)(end - start)});
    if (handle != LOD_NIL && lod_index_tree(index, handle)->born == 0 &&
        !create_tree(index, handle)) {
        lod_pool_release(&index->trees, handle);
        return LOD_NIL;
    }
    return handle;
}

bool lod_tree_is_for(const lod_index *index, uint32_t handle, const lod_target *target)
{
    if (!lod_pool_has(&index->trees, handle)) {
        return false;
    }
    const lod_tree *tree = lod_index_tree(index, handle);
    return lod_class_equal(tree->class, target->class) &&
           lod_text_equal(tree->domain, target->domain) &&
           lod_text_equal(tree->signal, target->signal);
}

uint32_t lod_trees_acquire(lod_index *index, const lod_target *target)
{
    /* Edits keep coming back to the same few trees, and comparing is quicker than hashing. */
    uint32_t *recent =
        &index->recent_trees[(uint8_t)(target->class.octave + 5 * target->class.shape +
                                       3 * target->class.arrival) %
                             LOD_RECENT_TREES];
    if (lod_tree_is_for(index, *recent, target)) {
        lod_pool_retain(&index->trees, *recent);
        return *recent;
    }
    uint32_t handle = intern(index, target);
    *recent = handle == LOD_NIL ? 0 : handle;
    return handle;
}

void lod_trees_release(lod_index *index, uint32_t handle)
{
    if (index->trees.entries.at[handle].references == 1) {
        destroy_below(index, lod_index_tree(index, handle)->top);
        index->trees_stamp = index->now;
    }
    lod_pool_release(&index->trees, handle);
}

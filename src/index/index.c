#include "index/index.h"

#include "index/balance.h"
#include "index/branch.h"
#include "index/leaf.h"

/* What a tree is interned under. All bytes, so that no padding is hashed. */
typedef struct tree_name {
    lod_class class;
    uint8_t domain_size[2];
    char texts[2 * LOD_LONGEST_NAME]; /* the domain, then the signal */
} tree_name;

void lod_index_init(lod_index *index)
{
    *index = (lod_index){.now = 1, .trees.note_size = sizeof(lod_tree)};
}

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

void lod_index_free(lod_index *index)
{
    LOD_POOL_EACH (tree, &index->trees) {
        destroy_below(index, lod_index_tree(index, tree)->top);
    }
    lod_pool_free(&index->trees);
    lod_array_free(&index->leaves);
    lod_array_free(&index->branches);
    lod_array_free(&index->places);
}

size_t lod_index_memory(const lod_index *index)
{
    return index->bytes + lod_pool_memory(&index->trees) + lod_array_memory(&index->leaves) +
           lod_array_memory(&index->branches) + lod_array_memory(&index->places);
}

void lod_index_begin(lod_index *index)
{
    index->now++;
}

void lod_index_end(lod_index *index)
{
    LOD_POOL_EACH (handle, &index->trees) {
        const lod_tree *tree = lod_index_tree(index, handle);
        if (tree->stamp == index->now) {
            lod_branch_fit(index, tree->top);
        }
    }
}

static bool plant(lod_index *index, uint32_t handle)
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
        .resolution = lod_curve_resolution(class.octave),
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
    index->roster_stamp = index->now;
    return true;
}

/* Takes a reference to the target's tree. LOD_NIL if memory ran out. */
static uint32_t join_tree(lod_index *index, const lod_target *target)
{
    tree_name name;
    name.class = target->class;
    uint16_t domain_size = (uint16_t)target->domain.size;
    memcpy(name.domain_size, &domain_size, sizeof domain_size);
    char *end = mempcpy(name.texts, target->domain.data, target->domain.size);
    if (target->signal.size > 0) {
        end = mempcpy(end, target->signal.data, target->signal.size);
    }
    const char *start = (const char *)&name;
    uint32_t handle = lod_pool_intern(&index->trees, (lod_text){start, (size_t)(end - start)});
    if (handle != LOD_NIL && lod_index_tree(index, handle)->born == 0 && !plant(index, handle)) {
        lod_pool_release(&index->trees, handle);
        return LOD_NIL;
    }
    return handle;
}

static void leave_tree(lod_index *index, uint32_t handle)
{
    if (index->trees.entries.at[handle].references == 1) {
        destroy_below(index, lod_index_tree(index, handle)->top);
        index->roster_stamp = index->now;
    }
    lod_pool_release(&index->trees, handle);
}

/* The leaf where a target belongs, with room, and a reference to its tree. Or LOD_NIL. */
static uint32_t find_home(lod_index *index, const lod_target *target)
{
    uint32_t handle = join_tree(index, target);
    if (handle == LOD_NIL) {
        return LOD_NIL;
    }
    lod_tree *tree = lod_index_tree(index, handle);
    uint32_t leaf =
        lod_tree_make_room(index, tree, lod_curve_key_at(target->centre, tree->resolution));
    if (leaf == LOD_NIL) {
        leave_tree(index, handle);
    }
    return leaf;
}

static void vacate(lod_index *index, uint32_t place)
{
    uint32_t leaf = place / LOD_LANES;
    uint32_t tree = index->leaves.at[leaf].tree;
    lod_leaf_vacate(index, leaf, place % LOD_LANES);
    lod_tree_close_up(index, lod_index_tree(index, tree), leaf);
    leave_tree(index, tree);
}

bool lod_index_insert(lod_index *index, uint32_t entry, uint32_t root, const lod_target *target)
{
    while (index->places.count <= entry) {
        if (!lod_array_push(&index->places, LOD_NIL)) {
            return false;
        }
    }
    uint32_t leaf = find_home(index, target);
    if (leaf == LOD_NIL) {
        return false;
    }
    lod_leaf_write(lod_index_leaf(index, leaf), lod_leaf_occupy(index, leaf, entry, root), target);
    return true;
}

void lod_index_publish(lod_index *index, uint32_t entry, lod_role role)
{
    uint32_t place = lod_index_place(index, entry);
    if (place != LOD_NIL) {
        lod_leaf *leaf = lod_index_leaf(index, place / LOD_LANES);
        lod_lanes_set(&leaf->live, place % LOD_LANES, true);
        lod_leaf_set_role(leaf, place % LOD_LANES, role);
        lod_leaf_stamp_lane(index, place / LOD_LANES, place % LOD_LANES);
    }
}

void lod_index_remove(lod_index *index, uint32_t entry)
{
    uint32_t place = lod_index_place(index, entry);
    if (place != LOD_NIL) {
        index->places.at[entry] = LOD_NIL;
        vacate(index, place);
    }
}

static bool belongs(const lod_index *index, const lod_leaf *leaf, const lod_target *target)
{
    const lod_tree *tree = lod_index_tree(index, leaf->tree);
    lod_curve_key key = lod_curve_key_at(target->centre, tree->resolution);
    return memcmp(&tree->class, &target->class, sizeof tree->class) == 0 &&
           !lod_curve_before(key, leaf->first) && !lod_curve_before(leaf->last, key);
}

void lod_index_move(lod_index *index, uint32_t entry, const lod_target *target)
{
    uint32_t place = lod_index_place(index, entry);
    lod_leaf *leaf = lod_index_leaf(index, place / LOD_LANES);
    if (belongs(index, leaf, target)) {
        lod_leaf_rewrite(index, place / LOD_LANES, place % LOD_LANES, target);
        return;
    }

    uint32_t home = find_home(index, target);
    place = lod_index_place(index, entry); /* making room may have shifted it */
    leaf = lod_index_leaf(index, place / LOD_LANES);
    unsigned lane = place % LOD_LANES;
    if (home == LOD_NIL) {
        /* Out of memory. It stays, as a target that is always near and that no kernel trusts. */
        leaf->radius[lane] = LOD_BIG;
        lod_lanes_set(&leaf->irregular, lane, true);
        lod_leaf_jolt(index, place / LOD_LANES);
        return;
    }
    lod_leaf_write(lod_index_leaf(index, home),
                   lod_leaf_occupy(index, home, entry, leaf->root[lane]), target);
    lod_index_publish(index, entry, lod_leaf_role(leaf, lane));
    vacate(index, place);
}

#include "index/leaf.h"

#include "heuristic/vector.h"
#include "index/branch.h"

enum {
    /* How far from the middle a cut may go to fall on a larger wall. */
    CUT_LEEWAY = 2,
};

static size_t leaf_size(const lod_tree *tree)
{
    return sizeof(lod_leaf) + lod_class_columns(tree->class) * sizeof(lod_column);
}

uint32_t lod_leaf_create(lod_index *index, uint32_t tree)
{
    size_t size = leaf_size(lod_index_tree(index, tree));
    lod_leaf *leaf = aligned_alloc(LOD_LINE, size);
    uint32_t handle = leaf == NULL ? LOD_NIL : lod_slots_take(&index->leaves);
    if (handle == LOD_NIL) {
        free(leaf);
        return LOD_NIL;
    }
    memset(leaf, 0, size);
    leaf->tree = tree;
    leaf->parent = LOD_NIL;
    leaf->last = LOD_CURVE_END;
    /* A view may still remember an earlier leaf by this handle. */
    leaf->shuffled = index->now;
    for (size_t lane = 0; lane < LOD_LANES; lane++) {
        leaf->placed[lane] = (uint32_t)index->now;
    }
    index->leaves.at[handle] = (lod_leaf_slot){.leaf = leaf, .jolted = index->now, .tree = tree};
    index->bytes += size + LOD_LINE;
    return handle;
}

/* False if the leaf bore this stamp already. */
static bool stamp_slot(lod_index *index, uint32_t handle)
{
    lod_leaf_slot *slot = &index->leaves.at[handle];
    if (slot->stamp == index->now) {
        return false;
    }
    lod_tree *tree = lod_index_tree(index, slot->tree);
    slot->stamp = tree->stamp = index->now;
    tree->recent[tree->stampings++ % LOD_RECENT] = handle;
    return true;
}

void lod_leaf_destroy(lod_index *index, uint32_t handle)
{
    lod_leaf_slot *slot = &index->leaves.at[handle];
    stamp_slot(index, handle);
    slot->jolted = index->now;
    index->bytes -= leaf_size(lod_index_tree(index, slot->tree)) + LOD_LINE;
    free(slot->leaf);
    slot->tree = LOD_NIL;
    lod_slots_give(&index->leaves, handle);
}

static void stamp(lod_index *index, uint32_t handle)
{
    if (stamp_slot(index, handle)) {
        lod_branch_stamp(index, lod_index_leaf(index, handle)->parent, handle);
    }
}

void lod_leaf_jolt(lod_index *index, uint32_t handle)
{
    index->leaves.at[handle].jolted = index->now;
    stamp(index, handle);
}

void lod_leaf_stamp_lane(lod_index *index, uint32_t handle, unsigned lane)
{
    lod_leaf *leaf = lod_index_leaf(index, handle);
    leaf->shuffled = index->now;
    leaf->placed[lane] = (uint32_t)index->now;
    lod_leaf_jolt(index, handle);
}

unsigned lod_leaf_occupy(lod_index *index, uint32_t handle, uint32_t entry, uint32_t root)
{
    lod_leaf *leaf = lod_index_leaf(index, handle);
    unsigned lane = (unsigned)__builtin_ctz(~(unsigned)leaf->used);
    lod_lanes_set(&leaf->used, lane, true);
    leaf->entry[lane] = entry;
    leaf->root[lane] = root;
    index->places.at[entry] = handle * LOD_LANES + lane;
    lod_leaf_stamp_lane(index, handle, lane);
    return lane;
}

void lod_leaf_vacate(lod_index *index, uint32_t handle, unsigned lane)
{
    lod_leaf *leaf = lod_index_leaf(index, handle);
    lod_lanes_set(&leaf->used, lane, false);
    lod_lanes_set(&leaf->live, lane, false);
    lod_leaf_stamp_lane(index, handle, lane);
}

void lod_leaf_write(lod_leaf *leaf, unsigned lane, const lod_target *target)
{
    leaf->centre[0][lane] = target->centre.x;
    leaf->centre[1][lane] = target->centre.y;
    leaf->centre[2][lane] = target->centre.z;
    leaf->reach[lane] = target->reach;
    leaf->radius[lane] = target->radius;
    lod_lanes_set(&leaf->irregular, lane, target->irregular);
    for (size_t at = 0, count = lod_class_columns(target->class); at < count; at++) {
        leaf->columns[at][lane] = target->columns[at];
    }
}

static lod_vec3 centre_of(const lod_leaf *leaf, unsigned lane)
{
    return (lod_vec3){leaf->centre[0][lane], leaf->centre[1][lane], leaf->centre[2][lane]};
}

void lod_leaf_rewrite(lod_index *index, uint32_t handle, unsigned lane, const lod_target *target)
{
    lod_leaf *leaf = lod_index_leaf(index, handle);
    bool slides = !target->irregular && !(leaf->irregular >> lane & 1);
    for (size_t at = 0, count = lod_geometry_columns(target->class.shape); at < count; at++) {
        slides &= leaf->columns[at][lane] == target->columns[at];
    }
    if (slides) {
        double cells = lod_length(lod_sub(target->centre, centre_of(leaf, lane))) *
                       lod_index_tree(index, leaf->tree)->resolution;
        leaf->slide = (float)lod_max(leaf->slide, cells * (1 + 1e-6) + 1);
        stamp(index, handle);
    } else {
        lod_leaf_jolt(index, handle);
    }
    lod_leaf_write(leaf, lane, target);
}

/* Lifts a lane's contents out, so that two full leaves can trade. */
typedef struct traveller {
    lod_target target;
    uint32_t entry, root;
    bool live;
    lod_role role;
} traveller;

static void depart(lod_index *index, uint32_t handle, unsigned lane, traveller *out)
{
    const lod_leaf *leaf = lod_index_leaf(index, handle);
    lod_target *target = &out->target;
    target->class = lod_index_tree(index, leaf->tree)->class;
    target->centre = centre_of(leaf, lane);
    target->reach = leaf->reach[lane];
    target->radius = leaf->radius[lane];
    target->irregular = leaf->irregular >> lane & 1;
    for (size_t at = 0, count = lod_class_columns(target->class); at < count; at++) {
        target->columns[at] = leaf->columns[at][lane];
    }
    out->entry = leaf->entry[lane];
    out->root = leaf->root[lane];
    out->live = leaf->live >> lane & 1;
    out->role = lod_leaf_role(leaf, lane);
    lod_leaf_vacate(index, handle, lane);
}

static void arrive(lod_index *index, uint32_t handle, const traveller *in)
{
    lod_leaf *leaf = lod_index_leaf(index, handle);
    unsigned lane = lod_leaf_occupy(index, handle, in->entry, in->root);
    lod_leaf_write(leaf, lane, &in->target);
    lod_lanes_set(&leaf->live, lane, in->live);
    lod_leaf_set_role(leaf, lane, in->role);
}

typedef struct ranked {
    lod_curve_key key;
    uint32_t leaf;
    unsigned lane;
} ranked;

/* Adds a leaf's lanes to a list that stays in curve order, and returns its new length. */
static size_t rank_lanes(const lod_index *index, uint32_t handle, ranked *list, size_t count)
{
    const lod_leaf *leaf = lod_index_leaf(index, handle);
    double resolution = lod_index_tree(index, leaf->tree)->resolution;
    LOD_EACH_LANE (lane, leaf->used) {
        ranked item = {lod_curve_key_at(centre_of(leaf, lane), resolution), handle, lane};
        size_t at = count++;
        for (; at > 0 && lod_curve_before(item.key, list[at - 1].key); at--) {
            list[at] = list[at - 1];
        }
        list[at] = item;
    }
    return count;
}

/* A leaf that straddles a large wall has loose bounds. Each side keeps a lane free. */
static size_t choose_cut(const ranked *list, size_t count)
{
    size_t best = count / 2;
    for (size_t cut = count / 2 - CUT_LEEWAY; cut <= count / 2 + CUT_LEEWAY; cut++) {
        if (cut < LOD_LANES && count - cut < LOD_LANES &&
            lod_curve_wall(list[cut - 1].key, list[cut].key) >
                lod_curve_wall(list[best - 1].key, list[best].key)) {
            best = cut;
        }
    }
    return best;
}

void lod_leaf_share(lod_index *index, uint32_t left, uint32_t right)
{
    ranked list[2 * LOD_LANES] = {0};
    size_t count = rank_lanes(index, right, list, rank_lanes(index, left, list, 0));
    size_t cut = choose_cut(list, count);

    traveller travellers[2 * LOD_LANES];
    uint32_t destinations[2 * LOD_LANES];
    size_t moving = 0;
    for (size_t at = 0; at < count; at++) {
        destinations[moving] = at < cut ? left : right;
        if (list[at].leaf != destinations[moving]) {
            depart(index, list[at].leaf, list[at].lane, &travellers[moving++]);
        }
    }
    for (size_t at = 0; at < moving; at++) {
        arrive(index, destinations[at], &travellers[at]);
    }
    lod_index_leaf(index, left)->last = lod_index_leaf(index, right)->first =
        lod_curve_between(list[cut - 1].key, list[cut].key);
}

void lod_leaf_merge(lod_index *index, uint32_t into, uint32_t from)
{
    lod_leaf *kept = lod_index_leaf(index, into);
    const lod_leaf *gone = lod_index_leaf(index, from);
    LOD_EACH_LANE (lane, gone->used) {
        traveller moving;
        depart(index, from, lane, &moving);
        arrive(index, into, &moving);
    }
    kept->last = gone->last;
}

static void add_drift(lod_index *index, lod_leaf_slot *slot)
{
    double drift = slot->drift + (double)slot->leaf->slide;
    slot->leaf->slide = 0;
    slot->drift = drift < UINT32_MAX ? (uint32_t)drift : 0;
    slot->jolted = drift < UINT32_MAX ? slot->jolted : index->now;
}

void lod_leaf_fit(lod_index *index, uint32_t handle)
{
    add_drift(index, &index->leaves.at[handle]);
    lod_leaf *leaf = lod_index_leaf(index, handle);
    /* Empty lanes copy a full one, so that the loops below need no mask. */
    unsigned model = (unsigned)__builtin_ctz(leaf->used);
    LOD_EACH_LANE (lane, (lod_lanes)~leaf->used) {
        for (size_t axis = 0; axis < 3; axis++) {
            leaf->centre[axis][lane] = leaf->centre[axis][model];
        }
        leaf->reach[lane] = leaf->radius[lane] = 0;
    }

    double origin[3];
    double error = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        double low = leaf->centre[axis][0];
        double high = low;
        for (size_t lane = 1; lane < LOD_LANES; lane++) {
            low = lod_min(low, leaf->centre[axis][lane]);
            high = lod_max(high, leaf->centre[axis][lane]);
        }
        origin[axis] = (low + high) / 2;
        for (size_t lane = 0; lane < LOD_LANES; lane++) {
            leaf->offset[axis][lane] = (float)(leaf->centre[axis][lane] - origin[axis]);
        }
        /* Widened by more than a float's rounding. */
        leaf->bounds[LOD_LOW_X + axis] = (float)(low - fabs(low) * 0x1p-22);
        leaf->bounds[LOD_HIGH_X + axis] = (float)(high + fabs(high) * 0x1p-22);
        /* The floats' rounding, and that of the doubles in the exact metric. */
        error += (high - low) * 0x1p-22 + fabs(origin[axis]) * 0x1p-44;
    }
    leaf->origin = (lod_vec3){origin[0], origin[1], origin[2]};
    leaf->error = (float)(error + 1e-15);

    double reach = 0;
    double radius = 0;
    for (size_t lane = 0; lane < LOD_LANES; lane++) {
        reach = lod_max(reach, leaf->reach[lane]);
        radius = lod_max(radius, leaf->radius[lane]);
    }
    leaf->bounds[LOD_REACH] = (float)reach;
    leaf->bounds[LOD_RADIUS] = (float)radius;
}

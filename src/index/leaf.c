#include "index/leaf.h"

#include "heuristic/vector.h"
#include "index/branch.h"

enum {
    MOVES_BETWEEN_FITS = 32, /* meanwhile the bounds only grow */
};

_Static_assert(sizeof(lod_leaf) / LOD_LINE + LOD_MAX_GEOMETRY +
                       2 * (size_t)LOD_MAX_KERNEL_THRESHOLDS <=
                   LOD_SLAB_MOST_LINES,
               "the widest leaf must fit a block");

void lod_leaf_stamp_as_new(lod_leaf *leaf, uint64_t now)
{
    leaf->last_placed = now;
    memset(leaf->age, 0, sizeof leaf->age);
}

uint32_t lod_leaf_create(lod_index *index, uint32_t tree)
{
    lod_lane_roots *roots = lod_lane_roots_create(NULL, index->packed_at);
    lod_leaf *leaf =
        roots != NULL && lod_array_reserve(&index->leaves, 1)
            ? lod_slab_take(&index->slab, lod_leaf_size(lod_index_tree(index, tree)->class))
            : NULL;
    if (leaf == NULL) {
        lod_lane_roots_release(roots);
        return LOD_NIL;
    }
    leaf->roots = roots;
    leaf->tree = tree;
    leaf->parent = LOD_NIL;
    leaf->last = LOD_CURVE_END;
    lod_leaf_stamp_as_new(leaf, index->now);
    uint32_t handle = lod_slots_take(&index->leaves);
    index->leaves.at[handle] =
        (lod_leaf_slot){.leaf = leaf, .invalidated_at = index->now, .tree = tree};
    return handle;
}

bool lod_leaf_unshare(const lod_index *index, lod_leaf *leaf)
{
    if (lod_lane_roots_are_shared(leaf->roots)) {
        lod_lane_roots *copy = lod_lane_roots_create(leaf->roots, index->packed_at);
        if (copy == NULL) {
            return false;
        }
        lod_lane_roots_release(leaf->roots);
        leaf->roots = copy;
    }
    return true;
}

/* False if the leaf bore this stamp already. */
static bool stamp_slot(lod_index *index, uint32_t handle)
{
    lod_leaf_slot *slot = &index->leaves.at[handle];
    if (slot->stamp == index->now) {
        return false;
    }
    lod_tree *tree = lod_index_tree(index, slot->tree);
    tree->slide = tree->stamp == index->now ? tree->slide : 0;
    slot->stamp = tree->stamp = index->now;
    tree->recent[tree->stampings++ % LOD_RECENT_LEAVES] = handle;
    return true;
}

void lod_leaf_destroy(lod_index *index, uint32_t handle)
{
    lod_leaf_slot *slot = &index->leaves.at[handle];
    stamp_slot(index, handle);
    slot->invalidated_at = index->now;
    lod_lane_roots_release(slot->leaf->roots);
    lod_slab_give(&index->slab, slot->leaf,
                  lod_leaf_size(lod_index_tree(index, slot->tree)->class));
    slot->tree = LOD_NIL;
    lod_slots_give(&index->leaves, handle);
}

static void stamp(lod_index *index, uint32_t handle)
{
    if (stamp_slot(index, handle)) {
        lod_leaf *leaf = lod_index_leaf(index, handle);
        leaf->slide = 0;
        lod_branch_stamp(index, leaf->parent, handle);
    }
}

static void note_growth(lod_index *index, uint32_t handle)
{
    lod_index_tree(index, index->leaves.at[handle].tree)->grown_at = index->now;
}

static void invalidate(lod_index *index, uint32_t handle)
{
    index->leaves.at[handle].invalidated_at = index->now;
    stamp(index, handle);
}

static void reshape(lod_index *index, uint32_t handle)
{
    lod_index_leaf(index, handle)->reshaped_at = (uint32_t)index->now;
    note_growth(index, handle);
    invalidate(index, handle);
}

void lod_leaf_stamp_lane(lod_index *index, uint32_t handle, unsigned lane)
{
    lod_leaf *leaf = lod_index_leaf(index, handle);
    uint64_t passed = index->now - leaf->last_placed;
    uint8_t older = passed < UINT8_MAX ? (uint8_t)passed : UINT8_MAX;
    for (size_t at = 0; at < LOD_LANES; at++) {
        leaf->age[at] = leaf->age[at] < UINT8_MAX - older ? leaf->age[at] + older : UINT8_MAX;
    }
    leaf->last_placed = index->now;
    leaf->age[lane] = 0;
    invalidate(index, handle);
}

/* The drift grows by the longest slide of each edit. */
static void slide(lod_index *index, uint32_t handle, double distance)
{
    stamp(index, handle);
    lod_leaf_slot *slot = &index->leaves.at[handle];
    lod_tree *tree = lod_index_tree(index, slot->tree);
    double cells = distance * tree->resolution + 2;
    if (slot->drift + cells >= UINT32_MAX) {
        slot->drift = slot->leaf->slide = 0;
        reshape(index, handle);
        return;
    }
    if ((uint32_t)cells > tree->slide) {
        tree->drift += (uint32_t)cells - tree->slide;
        tree->slide = (uint32_t)cells;
    }
    if ((uint32_t)cells > slot->leaf->slide) {
        slot->drift += (uint32_t)cells - slot->leaf->slide;
        slot->leaf->slide = (uint32_t)cells;
    }
}

/* For lengths, which are never negative. */
static uint16_t shorten(float length)
{
    uint32_t bits;
    memcpy(&bits, &length, sizeof bits);
    return (uint16_t)((bits + 0xFFFF) >> 16);
}

/* Each is widened by more than a float's rounding. */
static void bounds_of(lod_vec3 low, lod_vec3 high, float bounds[LOD_BOUNDS])
{
    double ends[] = {low.x, low.y, low.z, high.x, high.y, high.z};
    for (size_t at = 0; at < LOD_REACH; at++) {
        bounds[at] = (float)(ends[at] + fabs(ends[at]) * (at < LOD_HIGH_X ? -0x1p-22 : 0x1p-22));
    }
}

static void enclose(lod_index *index, uint32_t handle, unsigned lane)
{
    lod_leaf *leaf = lod_index_leaf(index, handle);
    float own[LOD_BOUNDS] = {[LOD_REACH] = lod_length_of(leaf->reach[lane]),
                             [LOD_RADIUS] = lod_length_of(leaf->radius[lane])};
    bounds_of(lod_leaf_centre(leaf, lane), lod_leaf_centre(leaf, lane), own);
    for (size_t bound = 0; bound < LOD_BOUNDS; bound++) {
        if (lod_bound_is_wider(bound, own[bound], leaf->bounds[bound])) {
            leaf->bounds[bound] = own[bound];
            lod_branch_widen(index, leaf->parent, handle, bound, own[bound]);
        }
    }
}

void lod_leaf_fit(lod_index *index, uint32_t handle)
{
    lod_leaf *leaf = lod_index_leaf(index, handle);
    lod_vec3 low = {LOD_MAX_MAGNITUDE, LOD_MAX_MAGNITUDE, LOD_MAX_MAGNITUDE};
    lod_vec3 high = lod_scale(low, -1);
    double reach = 0;
    double radius = 0;
    LOD_EACH_LANE (lane, leaf->used) {
        lod_vec3 at = lod_leaf_centre(leaf, lane);
        low = (lod_vec3){lod_min(low.x, at.x), lod_min(low.y, at.y), lod_min(low.z, at.z)};
        high = (lod_vec3){lod_max(high.x, at.x), lod_max(high.y, at.y), lod_max(high.z, at.z)};
        reach = lod_max(reach, lod_length_of(leaf->reach[lane]));
        radius = lod_max(radius, lod_length_of(leaf->radius[lane]));
    }
    leaf->moves = 0;
    bounds_of(low, high, leaf->bounds);
    leaf->bounds[LOD_REACH] = (float)reach;
    leaf->bounds[LOD_RADIUS] = (float)radius;
    lod_branch_set_bounds(index, leaf->parent, handle, leaf->bounds);
}

static unsigned take_lane(lod_index *index, uint32_t handle, uint32_t entry, uint32_t root)
{
    lod_leaf *leaf = lod_index_leaf(index, handle);
    assert(lod_leaf_count(leaf) < LOD_LANES && !lod_lane_roots_are_shared(leaf->roots));
    unsigned lane = (unsigned)__builtin_ctz(~(unsigned)leaf->used);
    lod_lanes_set(&leaf->used, lane, true);
    leaf->entry[lane] = entry;
    leaf->roots->slots[lane] = root;
    index->places.at[entry] = handle * LOD_LANES + lane;
    lod_leaf_stamp_lane(index, handle, lane);
    note_growth(index, handle);
    return lane;
}

static void vacate(lod_index *index, uint32_t handle, unsigned lane)
{
    lod_leaf *leaf = lod_index_leaf(index, handle);
    assert(leaf->used >> lane & 1);
    lod_lanes_set(&leaf->used, lane, false);
    lod_lanes_set(&leaf->live, lane, false);
    lod_leaf_stamp_lane(index, handle, lane);
}

/* Counts a change that leaves the bounds wider than they need be. True if it is time to fit them.
 */
static bool loosen(lod_leaf *leaf, unsigned lane)
{
    return ++leaf->moves >= MOVES_BETWEEN_FITS || lod_length_of(leaf->radius[lane]) >= LOD_BIG;
}

void lod_leaf_remove(lod_index *index, uint32_t handle, unsigned lane)
{
    vacate(index, handle, lane);
    if (loosen(lod_index_leaf(index, handle), lane)) {
        lod_leaf_fit(index, handle);
    }
}

static void write_lane(lod_leaf *leaf, unsigned lane, const lod_target *target, size_t columns)
{
    leaf->centre[0][lane] = target->centre.x;
    leaf->centre[1][lane] = target->centre.y;
    leaf->centre[2][lane] = target->centre.z;
    leaf->reach[lane] = shorten(target->reach);
    leaf->radius[lane] = shorten(target->radius);
    lod_lanes_set(&leaf->needs_exact, lane, target->needs_exact);
    for (size_t at = 0; at < columns; at++) {
        leaf->columns[at][lane] = target->columns[at];
    }
}

void lod_leaf_add(lod_index *index, uint32_t handle, uint32_t entry, uint32_t root,
                  const lod_target *target)
{
    lod_leaf *leaf = lod_index_leaf(index, handle);
    bool first = leaf->used == 0;
    unsigned lane = take_lane(index, handle, entry, root);
    write_lane(leaf, lane, target, lod_class_columns(target->class));
    if (first) {
        lod_leaf_fit(index, handle);
    } else {
        enclose(index, handle, lane);
    }
}

/* The bounds only widen, but for now and then. */
static void overwrite(lod_index *index, uint32_t handle, unsigned lane, const lod_target *target,
                      size_t columns)
{
    lod_leaf *leaf = lod_index_leaf(index, handle);
    bool needs_fit = loosen(leaf, lane);
    write_lane(leaf, lane, target, columns);
    if (needs_fit) {
        lod_leaf_fit(index, handle);
    } else {
        enclose(index, handle, lane);
    }
}

void lod_leaf_rewrite(lod_index *index, uint32_t handle, unsigned lane, const lod_target *target)
{
    lod_leaf *leaf = lod_index_leaf(index, handle);
    bool slides = !target->needs_exact && !(leaf->needs_exact >> lane & 1);
    for (size_t at = 0, count = lod_geometry_columns(target->class.shape); at < count; at++) {
        slides &= leaf->columns[at][lane] == target->columns[at];
    }
    if (slides) {
        slide(index, handle, lod_length(lod_sub(target->centre, lod_leaf_centre(leaf, lane))));
    } else {
        reshape(index, handle);
    }
    /* A move changes no threshold. */
    overwrite(index, handle, lane, target, slides ? 0 : lod_geometry_columns(target->class.shape));
}

void lod_leaf_replace(lod_index *index, uint32_t handle, unsigned lane, uint32_t entry,
                      const lod_target *target)
{
    lod_index_leaf(index, handle)->entry[lane] = entry;
    note_growth(index, handle);
    overwrite(index, handle, lane, target, lod_class_columns(target->class));
}

void lod_leaf_make_unbounded(lod_index *index, uint32_t handle, unsigned lane)
{
    lod_leaf *leaf = lod_index_leaf(index, handle);
    leaf->radius[lane] = shorten(LOD_BIG);
    lod_lanes_set(&leaf->needs_exact, lane, true);
    reshape(index, handle);
    enclose(index, handle, lane);
}

#define SWAP(a, b)               \
    do {                         \
        __typeof__(a) was = (a); \
        (a) = (b);               \
        (b) = was;               \
    } while (0)

/* All of two lanes but their entries and roots. */
static void swap_contents(lod_leaf *a, unsigned a_lane, lod_leaf *b, unsigned b_lane,
                          size_t columns)
{
    lod_target_flags flags = lod_leaf_flags(a, a_lane);
    lod_leaf_set_flags(a, a_lane, lod_leaf_flags(b, b_lane));
    lod_leaf_set_flags(b, b_lane, flags);
    bool needs_exact = a->needs_exact >> a_lane & 1;
    lod_lanes_set(&a->needs_exact, a_lane, b->needs_exact >> b_lane & 1);
    lod_lanes_set(&b->needs_exact, b_lane, needs_exact);
    SWAP(a->reach[a_lane], b->reach[b_lane]);
    SWAP(a->radius[a_lane], b->radius[b_lane]);
    for (size_t axis = 0; axis < 3; axis++) {
        SWAP(a->centre[axis][a_lane], b->centre[axis][b_lane]);
    }
    for (size_t at = 0; at < columns; at++) {
        SWAP(a->columns[at][a_lane], b->columns[at][b_lane]);
    }
}

void lod_leaf_transfer(lod_index *index, uint32_t from, unsigned lane, uint32_t to)
{
    lod_leaf *source = lod_index_leaf(index, from);
    unsigned new_lane = take_lane(index, to, source->entry[lane], lod_leaf_root(source, lane));
    swap_contents(source, lane, lod_index_leaf(index, to), new_lane,
                  lod_class_columns(lod_index_tree(index, source->tree)->class));
    vacate(index, from, lane);
}

void lod_leaf_swap(lod_index *index, uint32_t place, uint32_t other_place, size_t columns)
{
    lod_leaf *a = lod_index_leaf(index, place / LOD_LANES);
    lod_leaf *b = lod_index_leaf(index, other_place / LOD_LANES);
    unsigned a_lane = place % LOD_LANES;
    unsigned b_lane = other_place % LOD_LANES;
    swap_contents(a, a_lane, b, b_lane, columns);
    SWAP(a->roots->slots[a_lane], b->roots->slots[b_lane]);
    SWAP(a->entry[a_lane], b->entry[b_lane]);
    index->places.at[a->entry[a_lane]] = place;
    index->places.at[b->entry[b_lane]] = other_place;
}

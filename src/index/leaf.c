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
    for (size_t lane = 0; lane < LOD_LANES; lane++) {
        leaf->placed[lane] = (uint32_t)now;
    }
}

uint32_t lod_leaf_create(lod_index *index, uint32_t tree)
{
    lod_leaf *leaf =
        lod_array_reserve(&index->leaves, 1)
            ? lod_slab_take(&index->slab, lod_leaf_size(lod_index_tree(index, tree)->class))
            : NULL;
    if (leaf == NULL) {
        return LOD_NIL;
    }
    leaf->tree = tree;
    leaf->parent = LOD_NIL;
    leaf->last = LOD_CURVE_END;
    lod_leaf_stamp_as_new(leaf, index->now);
    uint32_t handle = lod_slots_take(&index->leaves);
    index->leaves.at[handle] =
        (lod_leaf_slot){.leaf = leaf, .invalidated_at = index->now, .tree = tree};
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
    tree->recent[tree->stampings++ % LOD_RECENT_LEAVES] = handle;
    return true;
}

void lod_leaf_destroy(lod_index *index, uint32_t handle)
{
    lod_leaf_slot *slot = &index->leaves.at[handle];
    stamp_slot(index, handle);
    slot->invalidated_at = index->now;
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

static void invalidate(lod_index *index, uint32_t handle)
{
    index->leaves.at[handle].invalidated_at = index->now;
    stamp(index, handle);
}

void lod_leaf_stamp_lane(lod_index *index, uint32_t handle, unsigned lane)
{
    lod_leaf *leaf = lod_index_leaf(index, handle);
    leaf->last_placed = index->now;
    leaf->placed[lane] = (uint32_t)index->now;
    invalidate(index, handle);
}

/* The drift grows by the longest slide of each edit. */
static void slide(lod_index *index, uint32_t handle, double distance)
{
    stamp(index, handle);
    lod_leaf_slot *slot = &index->leaves.at[handle];
    double cells = distance * lod_index_tree(index, slot->tree)->resolution + 2;
    if (slot->drift + cells >= UINT32_MAX) {
        slot->drift = slot->leaf->slide = 0;
        slot->invalidated_at = index->now;
    } else if ((uint32_t)cells > slot->leaf->slide) {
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

static void set_offset(lod_leaf *leaf, unsigned lane)
{
    lod_vec3 centre = leaf->details[lane].centre;
    lod_vec3 offset = lod_sub(centre, leaf->origin);
    leaf->offset[0][lane] = (float)offset.x;
    leaf->offset[1][lane] = (float)offset.y;
    leaf->offset[2][lane] = (float)offset.z;
    /* The floats' rounding, and that of the doubles in the exact metric. */
    double error = lod_largest(offset) * 0x1p-21 + lod_largest(centre) * 0x1p-43 + 1e-15;
    leaf->error = (float)lod_max(leaf->error, error);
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
    const lod_lane_detail *detail = &leaf->details[lane];
    float own[LOD_BOUNDS] = {
        [LOD_REACH] = lod_length_of(detail->reach), [LOD_RADIUS] = lod_length_of(detail->radius)};
    bounds_of(detail->centre, detail->centre, own);
    set_offset(leaf, lane);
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
        const lod_lane_detail *detail = &leaf->details[lane];
        lod_vec3 at = detail->centre;
        low = (lod_vec3){lod_min(low.x, at.x), lod_min(low.y, at.y), lod_min(low.z, at.z)};
        high = (lod_vec3){lod_max(high.x, at.x), lod_max(high.y, at.y), lod_max(high.z, at.z)};
        reach = lod_max(reach, lod_length_of(detail->reach));
        radius = lod_max(radius, lod_length_of(detail->radius));
    }
    leaf->origin = lod_scale(lod_add(low, high), 0.5);
    leaf->error = 0;
    leaf->moves = 0;
    LOD_EACH_LANE (lane, leaf->used) {
        set_offset(leaf, lane);
    }
    bounds_of(low, high, leaf->bounds);
    leaf->bounds[LOD_REACH] = (float)reach;
    leaf->bounds[LOD_RADIUS] = (float)radius;
    lod_branch_set_bounds(index, leaf->parent, handle, leaf->bounds);
}

static unsigned take_lane(lod_index *index, uint32_t handle, lod_lane_detail detail, uint32_t root)
{
    lod_leaf *leaf = lod_index_leaf(index, handle);
    assert(lod_leaf_count(leaf) < LOD_LANES);
    unsigned lane = (unsigned)__builtin_ctz(~(unsigned)leaf->used);
    lod_lanes_set(&leaf->used, lane, true);
    leaf->details[lane] = detail;
    leaf->root[lane] = root;
    index->places.at[detail.entry] = handle * LOD_LANES + lane;
    lod_leaf_stamp_lane(index, handle, lane);
    return lane;
}

void lod_leaf_vacate(lod_index *index, uint32_t handle, unsigned lane)
{
    lod_leaf *leaf = lod_index_leaf(index, handle);
    assert(leaf->used >> lane & 1);
    lod_lanes_set(&leaf->used, lane, false);
    lod_lanes_set(&leaf->live, lane, false);
    lod_leaf_stamp_lane(index, handle, lane);
}

static void write_lane(lod_leaf *leaf, unsigned lane, const lod_target *target, size_t columns)
{
    lod_lane_detail *detail = &leaf->details[lane];
    detail->centre = target->centre;
    detail->reach = shorten(target->reach);
    detail->radius = shorten(target->radius);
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
    unsigned lane = take_lane(index, handle, (lod_lane_detail){.entry = entry}, root);
    write_lane(leaf, lane, target, lod_class_columns(target->class));
    if (first) {
        lod_leaf_fit(index, handle);
    } else {
        enclose(index, handle, lane);
    }
}

void lod_leaf_rewrite(lod_index *index, uint32_t handle, unsigned lane, const lod_target *target)
{
    lod_leaf *leaf = lod_index_leaf(index, handle);
    bool was_unbounded = lod_length_of(leaf->details[lane].radius) >= LOD_BIG;
    bool slides = !target->needs_exact && !(leaf->needs_exact >> lane & 1);
    for (size_t at = 0, count = lod_geometry_columns(target->class.shape); at < count; at++) {
        slides &= leaf->columns[at][lane] == target->columns[at];
    }
    if (slides) {
        slide(index, handle, lod_length(lod_sub(target->centre, leaf->details[lane].centre)));
    } else {
        invalidate(index, handle);
    }
    /* A move changes no threshold. */
    write_lane(leaf, lane, target, slides ? 0 : lod_geometry_columns(target->class.shape));
    if (++leaf->moves == MOVES_BETWEEN_FITS || was_unbounded) {
        lod_leaf_fit(index, handle);
    } else {
        enclose(index, handle, lane);
    }
}

void lod_leaf_make_unbounded(lod_index *index, uint32_t handle, unsigned lane)
{
    lod_leaf *leaf = lod_index_leaf(index, handle);
    leaf->details[lane].radius = shorten(LOD_BIG);
    lod_lanes_set(&leaf->needs_exact, lane, true);
    invalidate(index, handle);
    enclose(index, handle, lane);
}

void lod_leaf_transfer(lod_index *index, uint32_t from, unsigned lane, uint32_t to)
{
    const lod_leaf *source = lod_index_leaf(index, from);
    lod_leaf *leaf = lod_index_leaf(index, to);
    unsigned new_lane = take_lane(index, to, source->details[lane], source->root[lane]);
    lod_leaf_set_flags(leaf, new_lane, lod_leaf_flags(source, lane));
    lod_lanes_set(&leaf->needs_exact, new_lane, source->needs_exact >> lane & 1);
    size_t count = lod_class_columns(lod_index_tree(index, leaf->tree)->class);
    for (size_t at = 0; at < count; at++) {
        leaf->columns[at][new_lane] = source->columns[at][lane];
    }
    lod_leaf_vacate(index, from, lane);
}

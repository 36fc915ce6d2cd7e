/* A tree of tiles as roots that select what CesiumJS does.
 *
 * A tile is one root, with the items `c`, which holds its children, and `t`, the tile alone. It has
 * only those that it needs. What a tile's own volume cannot decide takes a *condition*: a further
 * root, whose item `c` holds all that depends on it. */
#include "import/tile.h"

#include "heuristic/vector.h"

#include <stdio.h>
#include <string.h>

/* The metric is below this only inside a volume. */
#define INSIDE 1e-12

enum {
    /* Each condition lengthens the path of all below it. */
    MAX_WAITS = 32,
};

static const lod_text item_names[] = {{"c", 1}, {"t", 1}};

typedef struct builder {
    wire_arena *arena;
    lod_limits limits;
    LOD_ARRAY(lod_root) roots;
    lod_error *error;
} builder;

/* Where the next root goes: in the item `c` of `parent`, or at the top. */
typedef struct slot {
    lod_text parent;
    size_t components; /* of that path */
    size_t count;      /* of roots there so far */
} slot;

/* What a root has besides its volume. */
typedef struct layout {
    bool has_children, has_self; /* the two items */
    lod_uris with_children, alone;
    lod_text data;
    double error;  /* above which the children are shown, if there are both items */
    double vanish; /* the error of showing nothing; may be infinite */
    lod_outside outside;
} layout;

/* All that a root points to, but for its path and parts. */
typedef struct storage {
    lod_heuristic_use use;
    lod_heuristic heuristic;
    lod_uris uris[2];
    float thresholds[2];
} storage;

static lod_status name_root(builder *self, slot *where, lod_text *path)
{
    char last[32] = "/tiles";
    if (where->parent.size > 0) {
        (void)snprintf(last, sizeof last, "/c/%zu", where->count++);
    }
    size_t size = lod_text_of(last).size;
    if (where->parent.size + size > self->limits.path_size ||
        where->components + 2 > self->limits.depth) {
        return lod_fail(self->error, LOD_LIMIT,
                        "tiles and their request volumes nest too deep for a root's path");
    }
    char *text = wire_allocate(self->arena, where->parent.size + size, 1, self->error);
    if (text == NULL) {
        return self->error->status;
    }
    memcpy(text + where->parent.size, last, size);
    if (where->parent.size > 0) {
        memcpy(text, where->parent.data, where->parent.size);
    }
    *path = (lod_text){text, where->parent.size + size};
    return LOD_OK;
}

static lod_heuristic heuristic_of(const import_volume *volume, const layout *plan,
                                  float thresholds[2])
{
    lod_heuristic heuristic = lod_heuristic_default(LOD_HEURISTIC_SCREEN_ERROR);
    heuristic.domain = lod_text_of("imaging");
    heuristic.outside = plan->outside;
    heuristic.thresholds = thresholds;
    if (plan->has_children && plan->has_self) {
        /* Below the next threshold, so that a tile whose parts are out of view does not vanish. */
        float most = nextafterf((float)plan->vanish, 0);
        thresholds[heuristic.threshold_count++] = fminf((float)plan->error, most);
    }
    if (isfinite(plan->vanish)) {
        thresholds[heuristic.threshold_count++] = (float)plan->vanish;
        heuristic.vanish = true;
    }
    lod_vec3 half = {lod_length(volume->half[0]), lod_length(volume->half[1]),
                     lod_length(volume->half[2])};
    heuristic.radius = volume->radius;
    if (lod_largest(half) > 0) {
        heuristic.extent = (lod_extent){lod_sub((lod_vec3){0}, half), half};
    }
    return heuristic;
}

/* Adds a root, and gives the slot within it. `inner` may be `where`. NULL after an error. */
static lod_heuristic *add_root(builder *self, slot *where, const import_volume *volume,
                               const layout *plan, slot *inner)
{
    storage *own = wire_allocate(self->arena, 1, sizeof *own, self->error);
    lod_text path = {0};
    if (own == NULL || name_root(self, where, &path) != LOD_OK) {
        return NULL;
    }
    own->use = (lod_heuristic_use){.in_place = &own->heuristic};
    own->heuristic = heuristic_of(volume, plan, own->thresholds);
    own->uris[0] = plan->with_children;
    own->uris[1] = plan->alone;
    size_t first = !plan->has_children;
    size_t count = (size_t)plan->has_children + plan->has_self;
    lod_root root = {
        .path = path,
        .item_count = count,
        .item_names = item_names + first,
        .uris = plan->with_children.count + plan->alone.count > 0 ? own->uris + first : NULL,
        .default_index = (int32_t)count - 1,
        .heuristics = &own->use,
        .heuristic_count = 1,
        .transform = import_frame_of(volume),
        .data = plan->data,
    };
    if (!lod_scratch_push(&self->roots, root)) {
        lod_fail_memory(self->error);
        return NULL;
    }
    *inner = (slot){path, where->components + 2, 0};
    return &own->heuristic;
}

/* Moves `*where` into a condition that holds while `error` is too large on screen, in view or not.
 * Otherwise the contents of `fallback` are drawn, unless it is NULL. */
static lod_status add_condition(builder *self, slot *where, const import_volume *volume,
                                double error, const import_tile *fallback, slot *inner)
{
    bool has_fallback = fallback != NULL;
    layout plan = {
        .has_children = true,
        .has_self = has_fallback,
        .alone = has_fallback ? fallback->contents : (lod_uris){0},
        .data = has_fallback ? fallback->data : (lod_text){0},
        .error = error,
        .vanish = has_fallback ? INFINITY : error,
        .outside = LOD_OUTSIDE_MEASURE,
    };
    return add_root(self, where, volume, &plan, inner) != NULL ? LOD_OK : self->error->status;
}

static bool is_bare_link(const import_tile *tile)
{
    return tile->links && tile->contents.count == 0;
}

static void put_floats(float out[3], lod_vec3 vector)
{
    out[0] = (float)vector.x;
    out[1] = (float)vector.y;
    out[2] = (float)vector.z;
}

/* A tile is not replaced by children of which none is in view. */
static lod_status add_parts(builder *self, const import_tile *tile, lod_heuristic *heuristic)
{
    size_t count = 0;
    for (const import_tile *child = tile->first_child; child != NULL; child = child->next) {
        count++;
    }
    const lod_transform *frame = &self->roots.at[self->roots.count - 1].transform;
    lod_vec3 inverse[3];
    if (count > self->limits.thresholds || !lod_invert(frame->axis, inverse)) {
        return LOD_OK;
    }
    lod_part *part = wire_allocate(self->arena, count, sizeof *part, self->error);
    if (part == NULL) {
        return self->error->status;
    }
    const lod_part *parts = part;
    double largest = 0;
    for (const import_tile *child = tile->first_child; child != NULL; child = child->next, part++) {
        const import_tile *shown = child;
        while (shown->links && shown->first_child != NULL) {
            shown = shown->first_child;
        }
        const import_volume *volume = &shown->volume;
        for (size_t at = 0; at < 4; at++) {
            lod_vec3 local = lod_project(
                inverse, at < 3 ? volume->half[at] : lod_sub(volume->centre, frame->translation));
            largest = lod_max(largest, lod_largest(local));
            put_floats(at < 3 ? part->half_axes[at] : part->center, local);
        }
        part->radius = (float)volume->radius;
    }
    if (largest < LOD_MAX_COORDINATE / 2) {
        heuristic->parts = parts;
        heuristic->part_count = count;
    }
    return LOD_OK;
}

typedef struct wait_list {
    const import_tile *tiles[MAX_WAITS];
    size_t count; /* of all that were found, which may be more */
} wait_list;

/* Lists the empty tiles at the top of an external tileset or a subtree. CesiumJS keeps the tile
 * that they would replace until all of them refine, since there would be a hole until then. */
static void find_waits(const import_tile *tile, wait_list *waits)
{
    if (tile->contents.count > 0 || tile->is_cut) {
        return;
    }
    if (!tile->links && waits->count++ < MAX_WAITS) {
        waits->tiles[waits->count - 1] = tile;
    }
    for (const import_tile *child = tile->first_child; child != NULL && waits->count <= MAX_WAITS;
         child = child->next) {
        find_waits(child, waits);
    }
}

/* Moves `*inner` into all that must hold before a tile's content gives way to its children. */
static lod_status add_replacing(builder *self, const import_tile *tile, slot *inner)
{
    wait_list waits;
    waits.count = 0;
    for (const import_tile *child = tile->first_child; child != NULL; child = child->next) {
        if (child->request != NULL &&
            add_condition(self, inner, child->request, INSIDE, tile, inner) != LOD_OK) {
            return self->error->status;
        }
        if (child->links || child->is_subtree) {
            find_waits(child, &waits);
        }
    }
    for (size_t at = 0; waits.count <= MAX_WAITS && at < waits.count; at++) {
        const import_tile *empty = waits.tiles[at];
        double error = empty->first_child != NULL ? empty->error : 0;
        if (add_condition(self, inner, &empty->volume, error, tile, inner) != LOD_OK) {
            return self->error->status;
        }
    }
    return LOD_OK;
}

static lod_status add_tile(builder *self, const import_tile *tile, slot *where, double vanish,
                           bool is_requested);

static lod_status add_children(builder *self, const import_tile *tile, slot *inner,
                               bool are_requested)
{
    for (const import_tile *child = tile->first_child; child != NULL; child = child->next) {
        /* An added child is shown only where its parent's error is too large at the child. */
        bool is_added = tile->adds && !tile->links && !child->links && !child->is_subtree;
        if (add_tile(self, child, inner, is_added ? tile->error : INFINITY, are_requested) !=
            LOD_OK) {
            return self->error->status;
        }
    }
    return LOD_OK;
}

/* With `is_requested`, a condition above already has the eye inside the tile's request volume. */
static lod_status add_tile(builder *self, const import_tile *tile, slot *where, double vanish,
                           bool is_requested)
{
    bool has_children = tile->first_child != NULL;
    bool has_content = tile->contents.count > 0;
    if (!has_children && !has_content) {
        return LOD_OK;
    }
    slot requested = {0};
    if (tile->request != NULL && !is_requested) {
        if (add_condition(self, where, tile->request, INSIDE, NULL, &requested) != LOD_OK) {
            return self->error->status;
        }
        where = &requested;
    }
    if (is_bare_link(tile) && isinf(vanish) && where->parent.size > 0) {
        return add_children(self, tile, where, false);
    }
    double error = tile->links ? LOD_MAX_COORDINATE : tile->error;
    layout plan = {
        .has_children = has_children,
        .has_self = has_content,
        .with_children = tile->adds ? tile->contents : (lod_uris){0},
        .alone = tile->contents,
        .data = has_content ? tile->data : (lod_text){0},
        .error = error,
        .vanish = has_content ? vanish : lod_min(error, vanish),
        .outside = LOD_OUTSIDE_NONE,
    };
    slot inner = {0};
    lod_heuristic *heuristic = add_root(self, where, &tile->volume, &plan, &inner);
    bool is_replaced = has_children && has_content && !tile->adds;
    if (heuristic == NULL || (is_replaced && (add_parts(self, tile, heuristic) != LOD_OK ||
                                              add_replacing(self, tile, &inner) != LOD_OK))) {
        return self->error->status;
    }
    return add_children(self, tile, &inner, is_replaced);
}

lod_status import_tile_roots(wire_arena *arena, const import_tile *top, double tileset_error,
                             lod_edit *edit, lod_error *error)
{
    builder self = {.arena = arena, .limits = lod_limits_default(), .error = error};
    lod_status status = add_tile(&self, top, &(slot){0}, tileset_error, false);
    if (!msgpack_zone_push_finalizer(&arena->zone, lod_free, self.roots.at)) {
        lod_array_free(&self.roots);
        return lod_fail_memory(error);
    }
    edit->roots = self.roots.at;
    edit->root_count = self.roots.count;
    return status;
}

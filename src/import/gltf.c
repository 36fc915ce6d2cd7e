#include "import/gltf.h"

#include "heuristic/vector.h"
#include "import/volume.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A screen size is a share of the window, so pixels need one to be assumed. lodd-usd has the same
 * two numbers. */
#define WINDOW_PIXELS (1920.0 * 1080)
#define TRIANGLE_PIXELS 16

enum {
    LONGEST_NAME = 64, /* of a node, that goes into a path */
};

typedef struct node {
    size_t index;
    const wire_value *value, *mesh, *matrix, *translation, *rotation, *scale;
    import_list children;
    lod_transform transform; /* to its parent */
} node;

typedef struct node_state {
    bool is_open;    /* the walk is inside it */
    bool is_named;   /* by another node, as a child or a level */
    uint32_t placed; /* how often it has become a root */
} node_state;

typedef struct mesh_state {
    bool is_read;
    import_mesh mesh;
} mesh_state;

typedef struct walker {
    import_source *source;
    import_part *part;
    import_list nodes;
    node_state *node_states;
    mesh_state *mesh_states;
    LOD_ARRAY(lod_root) roots;
    size_t guesses; /* roots whose size is not known */
    lod_error *error;
} walker;

/* An item of a root, or the scene, as the walk adds up what lies in it. */
typedef struct item {
    lod_text path;
    lod_transform to_world;
    lod_extent extent;
    uint64_t cost;  /* its triangles, less those of nested roots */
    uint64_t total; /* with nested roots at their finest */
} item;

static lod_status format(walker *self, lod_text *text, const char *form, ...) LOD_PRINTF(3, 4);

static lod_status format(walker *self, lod_text *text, const char *form, ...)
{
    va_list arguments;
    va_start(arguments, form);
    size_t size = (size_t)vsnprintf(NULL, 0, form, arguments);
    va_end(arguments);
    char *room = wire_allocate(self->source->arena, size + 1, 1, self->error);
    if (room == NULL) {
        return self->error->status;
    }
    va_start(arguments, form);
    (void)vsnprintf(room, size + 1, form, arguments);
    va_end(arguments);
    *text = (lod_text){room, size};
    return LOD_OK;
}

static lod_status read_optional(const wire_value *value, const char *key, double *numbers,
                                size_t count, lod_error *error)
{
    return value == NULL || wire_read_doubles(value, numbers, count, error) == LOD_OK
               ? LOD_OK
               : lod_error_within(error, "%s", key);
}

static lod_status read_placement(node *read, lod_error *error)
{
    if (read->matrix != NULL) {
        return import_read_transform(NULL, read->matrix, &read->transform, error) == LOD_OK
                   ? LOD_OK
                   : lod_error_within(error, "matrix");
    }
    double move[3] = {0};
    double turn[4] = {0, 0, 0, 1};
    double scale[3] = {1, 1, 1};
    if (read_optional(read->translation, "translation", move, 3, error) != LOD_OK ||
        read_optional(read->rotation, "rotation", turn, 4, error) != LOD_OK ||
        read_optional(read->scale, "scale", scale, 3, error) != LOD_OK) {
        return error->status;
    }
    lod_vec3 pivot = {turn[0], turn[1], turn[2]};
    double square = lod_dot(pivot, pivot) + turn[3] * turn[3];
    if (square == 0) {
        lod_fail(error, LOD_BAD_REQUEST, "a quaternion cannot be all zero");
        return lod_error_within(error, "rotation");
    }
    read->transform = lod_transform_at((lod_vec3){move[0], move[1], move[2]});
    for (size_t at = 0; at < 3; at++) {
        lod_vec3 axis = read->transform.axis[at];
        lod_vec3 swing = lod_scale(lod_cross(pivot, axis), 2 / square);
        axis = lod_add(axis, lod_add(lod_scale(swing, turn[3]), lod_cross(pivot, swing)));
        read->transform.axis[at] = lod_scale(axis, scale[at]);
    }
    return LOD_OK;
}

static lod_status read_node(walker *self, const wire_value *index, size_t level, node *read)
{
    static const wire_field fields[] = {
        WIRE_OPTIONAL("mesh", wire_read_value, node, mesh),
        WIRE_OPTIONAL("children", import_read_list, node, children),
        WIRE_OPTIONAL("matrix", wire_read_value, node, matrix),
        WIRE_OPTIONAL("translation", wire_read_value, node, translation),
        WIRE_OPTIONAL("rotation", wire_read_value, node, rotation),
        WIRE_OPTIONAL("scale", wire_read_value, node, scale),
    };
    lod_error *error = self->error;
    *read = (node){0};
    if (import_look_up(self->part, "nodes", index, &read->value, &read->index, error) != LOD_OK) {
        return error->status;
    }
    lod_status status =
        self->node_states[read->index].is_open
            ? lod_fail(error, LOD_BAD_REQUEST, "a loop: the node lies within itself")
            : import_source_count(self->source, level, "nodes", error);
    if (status != LOD_OK ||
        IMPORT_READ_FIELDS(self->part, read->value, fields, read, error) != LOD_OK ||
        read_placement(read, error) != LOD_OK) {
        return lod_error_within(error, "nodes[%zu]", read->index);
    }
    return LOD_OK;
}

static void add_extent(lod_extent *whole, const lod_extent *part, const lod_transform *transform)
{
    for (unsigned corner = 0; corner < 8 && !lod_extent_is_empty(part); corner++) {
        lod_vec3 point = {(corner & 1 ? part->max : part->min).x,
                          (corner & 2 ? part->max : part->min).y,
                          (corner & 4 ? part->max : part->min).z};
        import_extend(whole, lod_to_world(transform, point));
    }
}

static lod_status add_mesh(walker *self, const wire_value *index, const lod_transform *to_item,
                           item *into)
{
    const wire_value *value = NULL;
    size_t at = 0;
    if (import_look_up(self->part, "meshes", index, &value, &at, self->error) != LOD_OK) {
        return self->error->status;
    }
    mesh_state *state = &self->mesh_states[at];
    if (!state->is_read && import_read_mesh(self->source, self->part, value, at, &state->mesh,
                                            self->error) != LOD_OK) {
        return self->error->status;
    }
    state->is_read = true;
    into->cost += state->mesh.triangles;
    into->total += state->mesh.triangles;
    add_extent(&into->extent, &state->mesh.extent, to_item);
    return LOD_OK;
}

static lod_status add_node(walker *self, const wire_value *index, const lod_transform *above,
                           size_t level, item *into);

/* A node's mesh and children. Meshes that lie in no root are not read. */
static lod_status add_content(walker *self, const node *read, const lod_transform *to_item,
                              size_t level, item *into)
{
    if (read->mesh != NULL && into->path.size > 0 &&
        add_mesh(self, read->mesh, to_item, into) != LOD_OK) {
        return self->error->status;
    }
    self->node_states[read->index].is_open = true;
    for (size_t at = 0; at < read->children.count; at++) {
        if (add_node(self, &read->children.at[at], to_item, level + 1, into) != LOD_OK) {
            return self->error->status;
        }
    }
    self->node_states[read->index].is_open = false;
    return LOD_OK;
}

static const wire_value *levels_of(const wire_value *value)
{
    return wire_find(wire_find(wire_find(value, "extensions"), "MSFT_lod"), "ids");
}

/* "Tree_7", and "Tree_7.2" where a level that several nodes share holds it again. */
static lod_status name_root(walker *self, const node *read, lod_text parent, lod_text *path)
{
    lod_text name = wire_text(wire_find(read->value, "name"));
    bool is_fit = name.size > 0 && name.size <= LONGEST_NAME;
    for (size_t at = 0; is_fit && at < name.size; at++) {
        is_fit = name.data[at] != '/' && (unsigned char)name.data[at] >= ' ';
    }
    name = is_fit ? name : lod_text_of("node");
    char again[16] = "";
    uint32_t placed = ++self->node_states[read->index].placed;
    if (placed > 1) {
        (void)snprintf(again, sizeof again, ".%u", placed);
    }
    return format(self, path, "%.*s/%.*s_%zu%s", (int)parent.size, parent.data, (int)name.size,
                  name.data, read->index, again);
}

static lod_status read_coverages(const wire_value *value, size_t levels, float *thresholds,
                                 lod_heuristic *heuristic, lod_error *error)
{
    import_list list = {0};
    if (import_read_list(NULL, value, &list, error) != LOD_OK) {
        return error->status;
    }
    if (list.count != levels && list.count != levels - 1) {
        return lod_fail(error, LOD_BAD_REQUEST, "%zu levels take %zu or %zu coverages, not %zu",
                        levels, levels - 1, levels, list.count);
    }
    for (size_t at = 0; at < list.count; at++) {
        if (wire_read_float(NULL, &list.at[at], &thresholds[at], error) != LOD_OK) {
            return lod_error_within(error, "[%zu]", at);
        }
        if (thresholds[at] < 0 || (at > 0 && thresholds[at] > thresholds[at - 1])) {
            return lod_fail(error, LOD_BAD_REQUEST, "coverages must descend, to no less than 0");
        }
    }
    /* Nothing is below a coverage of 0. */
    heuristic->vanish = list.count == levels && thresholds[levels - 1] > 0;
    heuristic->threshold_count = levels - 1 + heuristic->vanish;
    return LOD_OK;
}

/* Without coverages, the coarsest level is shown whose triangles are small enough on average. */
static lod_status choose_thresholds(walker *self, const node *read, const item *items, size_t count,
                                    lod_heuristic *heuristic)
{
    float *thresholds = wire_allocate(self->source->arena, count, sizeof(float), self->error);
    if (thresholds == NULL) {
        return self->error->status;
    }
    heuristic->thresholds = thresholds;
    const wire_value *coverages =
        wire_find(wire_find(read->value, "extras"), "MSFT_screencoverage");
    if (coverages != NULL) {
        return read_coverages(coverages, count, thresholds, heuristic, self->error) == LOD_OK
                   ? LOD_OK
                   : lod_error_within(self->error, "nodes[%zu].extras.MSFT_screencoverage",
                                      read->index);
    }
    double pixels = self->source->options->triangle_pixels;
    double share = (pixels > 0 ? pixels : TRIANGLE_PIXELS) / WINDOW_PIXELS;
    double size = INFINITY;
    for (size_t at = 1; at < count; at++) {
        size = lod_min(size, lod_max((double)items[at].total, 1) * share);
        thresholds[heuristic->threshold_count++] = (float)size;
    }
    return LOD_OK;
}

/* All that a root points to. */
typedef struct root_parts {
    lod_heuristic_use use;
    lod_heuristic heuristic;
    lod_text *names, *uri_texts;
    lod_uris *uris;
    uint64_t *costs;
    item *items;
} root_parts;

static root_parts *new_parts(walker *self, size_t count)
{
    wire_arena *arena = self->source->arena;
    lod_error *error = self->error;
    root_parts *own = import_new(arena, sizeof *own, error);
    if (own == NULL || !(own->names = wire_allocate(arena, count, sizeof *own->names, error)) ||
        !(own->uri_texts = wire_allocate(arena, count, sizeof *own->uri_texts, error)) ||
        !(own->uris = wire_allocate(arena, count, sizeof *own->uris, error)) ||
        !(own->costs = wire_allocate(arena, count, sizeof *own->costs, error)) ||
        !(own->items = wire_allocate(&self->part->json.arena, count, sizeof *own->items, error))) {
        return NULL;
    }
    own->use.in_place = &own->heuristic;
    own->heuristic = lod_heuristic_default(LOD_HEURISTIC_SCREEN_SIZE);
    own->heuristic.domain = lod_text_of("imaging");
    return own;
}

static bool is_in_range(const lod_transform *transform, const lod_heuristic *heuristic)
{
    double matrix[16];
    lod_transform checked;
    lod_error ignored;
    lod_transform_to_matrix(transform, matrix);
    return lod_transform_from_matrix(matrix, &checked, &ignored) == LOD_OK &&
           lod_heuristic_check(heuristic, &ignored) == LOD_OK;
}

/* A coarser node takes the finest one's place below its parent, with a transform of its own. The
 * root is placed and measured as its finest level that has bounds. */
static lod_status add_root(walker *self, const node *finest, import_list ids,
                           const lod_transform *above, size_t level, item *into)
{
    size_t count = ids.count + 1;
    size_t slot = self->roots.count;
    root_parts *own = new_parts(self, count);
    lod_text path;
    if (own == NULL || name_root(self, finest, into->path, &path) != LOD_OK ||
        !lod_array_push(&self->roots, (lod_root){0})) {
        return lod_fail_memory(self->error);
    }
    const item *measured = NULL;
    for (size_t at = 0; at < count; at++) {
        node read = *finest;
        if (at > 0 && read_node(self, &ids.at[at - 1], level, &read) != LOD_OK) {
            return self->error->status;
        }
        lod_transform to_outer = import_compose(above, &read.transform);
        lod_transform identity = lod_transform_at((lod_vec3){0});
        item *shown = &own->items[at];
        *shown = (item){{0}, import_compose(&into->to_world, &to_outer), IMPORT_NO_EXTENT};
        lod_text file = self->part->uri;
        if (format(self, &own->names[at], "lod%zu", at) != LOD_OK ||
            format(self, &shown->path, "%s/lod%zu", path.data, at) != LOD_OK ||
            format(self, &own->uri_texts[at], "%.*s#/nodes/%zu", (int)file.size, file.data,
                   read.index) != LOD_OK ||
            add_content(self, &read, &identity, level, shown) != LOD_OK) {
            return self->error->status;
        }
        /* The finest node stays open, so that a coarser one cannot hold it. */
        self->node_states[finest->index].is_open = at + 1 < count;
        own->uris[at] = (lod_uris){&own->uri_texts[at], 1};
        own->costs[at] = shown->cost;
        if (measured == NULL && !lod_extent_is_empty(&shown->extent)) {
            measured = shown;
            own->heuristic.extent = shown->extent;
            add_extent(&into->extent, &shown->extent, &to_outer);
        }
    }
    into->total += own->items[0].total;
    self->guesses += measured == NULL;
    self->roots.at[slot] = (lod_root){
        .path = path,
        .item_count = count,
        .item_names = own->names,
        .costs = own->costs,
        .uris = own->uris,
        .heuristics = &own->use,
        .heuristic_count = 1,
        .transform = (measured != NULL ? measured : own->items)->to_world,
    };
    if (!is_in_range(&self->roots.at[slot].transform, &own->heuristic)) {
        lod_fail(self->error, LOD_BAD_REQUEST,
                 "its place or its size is beyond the largest coordinate, 1e15");
        return lod_error_within(self->error, "nodes[%zu]", finest->index);
    }
    return choose_thresholds(self, finest, own->items, count, &own->heuristic);
}

/* `above` takes the node's parent to the item. */
static lod_status add_node(walker *self, const wire_value *index, const lod_transform *above,
                           size_t level, item *into)
{
    node read;
    if (read_node(self, index, level, &read) != LOD_OK) {
        return self->error->status;
    }
    const wire_value *levels = levels_of(read.value);
    if (levels == NULL) {
        lod_transform to_item = import_compose(above, &read.transform);
        return add_content(self, &read, &to_item, level, into);
    }
    import_list ids = {0};
    if (import_read_list(NULL, levels, &ids, self->error) != LOD_OK) {
        return lod_error_within(self->error, "nodes[%zu].extensions.MSFT_lod.ids", read.index);
    }
    return add_root(self, &read, ids, above, level, into);
}

static void mark_named(walker *self, const wire_value *indices)
{
    bool is_list = indices != NULL && indices->type == MSGPACK_OBJECT_ARRAY;
    for (size_t at = 0; is_list && at < indices->via.array.size; at++) {
        const wire_value *index = &indices->via.array.ptr[at];
        if (index->type == MSGPACK_OBJECT_POSITIVE_INTEGER && index->via.u64 < self->nodes.count) {
            self->node_states[index->via.u64].is_named = true;
        }
    }
}

static wire_value index_of(size_t at)
{
    return (wire_value){MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = at}};
}

/* The default scene or the first; with no scenes, each node that no other names. */
static lod_status walk(walker *self)
{
    static const wire_field fields[] = {WIRE_FIELD("nodes", import_read_list, 0, WIRE_IS_OPTIONAL)};
    const wire_value *top = &self->part->json.value;
    item scene = {{"", 0}, lod_transform_at((lod_vec3){0}), IMPORT_NO_EXTENT};
    import_list tops = {0};
    bool has_scenes = wire_find(top, "scenes") != NULL;
    if (has_scenes) {
        const wire_value *chosen = wire_find(top, "scene");
        wire_value first = index_of(0);
        const wire_value *value = NULL;
        size_t at = 0;
        if (import_look_up(self->part, "scenes", chosen != NULL ? chosen : &first, &value, &at,
                           self->error) != LOD_OK) {
            return self->error->status;
        }
        if (IMPORT_READ_FIELDS(self->part, value, fields, &tops, self->error) != LOD_OK) {
            return lod_error_within(self->error, "scenes[%zu]", at);
        }
    }
    for (size_t at = 0; !has_scenes && at < self->nodes.count; at++) {
        mark_named(self, wire_find(&self->nodes.at[at], "children"));
        mark_named(self, levels_of(&self->nodes.at[at]));
    }
    for (size_t at = 0; at < (has_scenes ? tops.count : self->nodes.count); at++) {
        wire_value index = has_scenes ? tops.at[at] : index_of(at);
        if ((has_scenes || !self->node_states[at].is_named) &&
            add_node(self, &index, &scene.to_world, 0, &scene) != LOD_OK) {
            return self->error->status;
        }
    }
    return self->roots.count > 0
               ? LOD_OK
               : lod_fail(self->error, LOD_BAD_REQUEST,
                          "no node of its scene has MSFT_lod; levels of materials are not read");
}

typedef struct gltf_fields {
    import_list nodes, meshes;
} gltf_fields;

static lod_status check_asset(wire_arena *arena, const wire_value *value, void *out,
                              lod_error *error)
{
    (void)arena;
    (void)out;
    lod_text version = wire_text(wire_find(value, "version"));
    if (version.size >= 2 && memcmp(version.data, "2.", 2) == 0) {
        return LOD_OK;
    }
    lod_fail(error, LOD_BAD_REQUEST, "expected glTF \"2.0\", or a tileset with a root");
    return lod_error_within(error, "version");
}

lod_status import_gltf(import_source *source, import_part *part, lod_edit *edit, lod_error *error)
{
    static const wire_field fields[] = {
        WIRE_FIELD("asset", check_asset, 0, WIRE_IS_REQUIRED),
        WIRE_OPTIONAL("nodes", import_read_list, gltf_fields, nodes),
        WIRE_OPTIONAL("meshes", import_read_list, gltf_fields, meshes),
    };
    gltf_fields read = {0};
    if (IMPORT_READ_FIELDS(part, &part->json.value, fields, &read, error) != LOD_OK) {
        return error->status;
    }
    walker self = {.source = source, .part = part, .nodes = read.nodes, .error = error};
    wire_arena *scratch = &part->json.arena;
    self.node_states = import_new(scratch, read.nodes.count * sizeof(node_state), error);
    self.mesh_states = import_new(scratch, read.meshes.count * sizeof(mesh_state), error);
    if (self.node_states == NULL || self.mesh_states == NULL) {
        return error->status;
    }
    lod_status status = walk(&self);
    if (!msgpack_zone_push_finalizer(&source->arena->zone, lod_free, self.roots.at)) {
        lod_array_free(&self.roots);
        return lod_fail_memory(error);
    }
    edit->roots = self.roots.at;
    edit->root_count = self.roots.count;
    if (status == LOD_OK && self.guesses > 0 && source->options->note != NULL) {
        char text[160];
        (void)snprintf(text, sizeof text,
                       "the file gives neither bounds nor positions for %zu of its nodes with "
                       "MSFT_lod; each is taken to reach from -1 to 1",
                       self.guesses);
        source->options->note(source->options->context, text);
    }
    return status;
}

#include "scene/paths.h"

#include "heuristic/rule.h"

#include <assert.h>

enum {
    MOST_PINS = (1 << LOD_PIN_BITS) - 1,
    SIZE_MASK = 2 * LOD_LONGEST_NAME - 1,
};

_Static_assert(SIZE_MASK == (1 << 13) - 1, "a node's size must fit its bits");

static uint32_t hash_path(lod_text path)
{
    return lod_hash(path.data, path.size, 0);
}

/* For finding, adding or removing one node. */
static void spend(lod_paths *paths, size_t path_size)
{
    lod_meter_spend(paths->meter, 80 + path_size / 8);
}

lod_search lod_paths_search(const lod_paths *paths, lod_text path)
{
    uint32_t hash = hash_path(path);
    return lod_table_search(&paths->tables.parts[lod_shard_of(hash)], hash);
}

uint32_t lod_paths_find(const lod_paths *paths, lod_text path)
{
    lod_search search = lod_paths_search(paths, path);
    uint32_t handle;
    do {
        handle = lod_search_next(&search);
    } while (handle != LOD_NIL && !lod_text_equal(lod_paths_text(paths, handle), path));
    return handle;
}

uint32_t lod_paths_exact_text(const lod_paths *paths, uint32_t handle)
{
    const lod_node *node = &paths->nodes.at[handle];
    return lod_path_store_cell(&paths->store, node->text)->size == node->size ? node->text
                                                                              : LOD_NIL;
}

/* LOD_NIL if memory ran out. */
static uint32_t add_node(lod_paths *paths, uint32_t parent, uint32_t text, lod_text path)
{
    uint32_t hash = hash_path(path);
    lod_table *table = &paths->tables.parts[lod_shard_of(hash)];
    spend(paths, path.size);
    uint32_t handle =
        lod_table_reserve_metered(table, 1, paths->meter) ? lod_slots_take(&paths->nodes) : LOD_NIL;
    if (handle == LOD_NIL) {
        return LOD_NIL;
    }
    lod_node *nodes = paths->nodes.at;
    uint32_t next = parent == LOD_NIL ? LOD_NIL : nodes[parent].child;
    nodes[handle] = (lod_node){
        .parent = parent,
        .child = LOD_NIL,
        .next = next,
        .previous = LOD_NIL,
        .root = LOD_NIL,
        .text = text,
        .size = path.size & SIZE_MASK,
    };
    if (next != LOD_NIL) {
        nodes[next].previous = handle;
    }
    if (parent != LOD_NIL) {
        nodes[parent].child = handle;
    }
    lod_table_insert(table, hash, handle);
    return handle;
}

/* A shared text belongs to its topmost node, which is the last to go. */
static bool owns_text(const lod_paths *paths, const lod_node *node)
{
    return node->parent == LOD_NIL || paths->nodes.at[node->parent].text != node->text;
}

/* Adds the nodes from below `known` down to `path`. They share one text. */
static uint32_t add_nodes(lod_paths *paths, uint32_t known, lod_text path)
{
    uint32_t text = lod_path_store_add(&paths->store, path);
    if (text == LOD_NIL) {
        return LOD_NIL;
    }
    uint32_t parent = known;
    while (paths->nodes.at[parent].size < path.size) {
        lod_text name = lod_path_component_after(path, paths->nodes.at[parent].size);
        lod_text above = {path.data, (size_t)(name.data - path.data) + name.size};
        uint32_t added = add_node(paths, parent, text, above);
        if (added == LOD_NIL) {
            if (parent == known) {
                lod_path_store_remove(&paths->store, text);
            }
            /* Lets go of the nodes added so far. */
            lod_paths_pin_again(paths, parent);
            lod_paths_unpin(paths, parent);
            return LOD_NIL;
        }
        parent = added;
    }
    return parent;
}

lod_text lod_path_parent(lod_text path)
{
    while (path.size > 1 && path.data[--path.size] != '/') {
    }
    return path;
}

lod_text lod_path_component_after(lod_text path, size_t ancestor_size)
{
    size_t start = ancestor_size == 1 ? 1 : ancestor_size + 1;
    const char *slash = memchr(path.data + start, '/', path.size - start);
    return (lod_text){path.data + start,
                      (slash == NULL ? path.size : (size_t)(slash - path.data)) - start};
}

uint32_t lod_paths_pin(lod_paths *paths, lod_text path)
{
    lod_text known = path;

    uint32_t handle;
    while ((handle = lod_paths_find(paths, known)) == LOD_NIL) {
        spend(paths, known.size);
        known = lod_path_parent(known);
    }
    if (known.size < path.size) {
        handle = add_nodes(paths, handle, path);
    }
    if (handle != LOD_NIL) {
        lod_paths_pin_again(paths, handle);
    }
    return handle;
}

void lod_paths_pin_again(lod_paths *paths, uint32_t handle)
{
    if (paths->nodes.at[handle].pins < MOST_PINS) {
        paths->nodes.at[handle].pins++;
    }
}

void lod_paths_unpin(lod_paths *paths, uint32_t handle)
{
    lod_node *nodes = paths->nodes.at;
    assert(nodes[handle].pins > 0);
    if (nodes[handle].pins < MOST_PINS) {
        nodes[handle].pins--;
    }
    while (nodes[handle].pins == 0 && nodes[handle].child == LOD_NIL) {
        lod_node node = nodes[handle];
        if (node.next != LOD_NIL) {
            nodes[node.next].previous = node.previous;
        }
        if (node.previous != LOD_NIL) {
            nodes[node.previous].next = node.next;
        } else {
            nodes[node.parent].child = node.next;
        }
        uint32_t hash = hash_path(lod_paths_text(paths, handle));
        lod_table_remove(&paths->tables.parts[lod_shard_of(hash)], hash, handle);
        if (owns_text(paths, &node)) {
            lod_path_store_remove(&paths->store, node.text);
        }
        lod_slots_give(&paths->nodes, handle);
        handle = node.parent;
        spend(paths, node.size);
    }
}

bool lod_paths_init(lod_paths *paths, lod_meter *meter)
{
    *paths = (lod_paths){.meter = meter};
    lod_text path = lod_text_of("/");
    uint32_t text = lod_path_store_add(&paths->store, path);
    uint32_t top = text == LOD_NIL ? LOD_NIL : add_node(paths, LOD_NIL, text, path);
    if (top != LOD_NIL) {
        paths->nodes.at[top].pins = 1;
    }
    return top != LOD_NIL;
}

bool lod_paths_plan_packing(const lod_paths *paths, lod_path_packing *packing)
{
    if (!lod_slots_renumber(&paths->nodes, &packing->nodes, paths->meter) ||
        !lod_array_reserve(&packing->texts, lod_slots_used(&paths->nodes))) {
        return false;
    }
    const uint32_t *map = packing->nodes.at;
    for (uint32_t at = LOD_TOP_NODE; at != LOD_NIL;
         at = lod_paths_walk(paths, LOD_TOP_NODE, at, true)) {
        const lod_node *node = &paths->nodes.at[at];
        const lod_path_cell *cell = lod_path_store_cell(&paths->store, node->text);
        uint32_t text =
            owns_text(paths, node)
                ? lod_path_store_add(&packing->store, (lod_text){cell->bytes, cell->size})
                : packing->texts.at[map[node->parent]];
        if (text == LOD_NIL) {
            return false;
        }
        packing->texts.at[map[at]] = text;
        lod_meter_spend(paths->meter, 150 + (size_t)cell->size / 8);
    }
    return true;
}

void lod_path_packing_free(lod_path_packing *packing, lod_meter *meter)
{
    lod_array_release(&packing->nodes, meter);
    lod_array_release(&packing->texts, meter);
    lod_path_store_free(&packing->store, meter);
}

void lod_paths_pack(lod_paths *paths, lod_path_packing *packing, const lod_renumbering *roots)
{
    const lod_renumbering *nodes = &packing->nodes;
    lod_path_store old = paths->store;
    paths->store = packing->store;
    packing->store = old;
    lod_slots_pack(&paths->nodes, nodes, paths->meter);
    lod_shards_pack(&paths->tables, nodes->at, paths->meter);
    for (size_t at = 0; at < paths->nodes.count; at++) {
        lod_node *node = &paths->nodes.at[at];
        node->parent = lod_renumbered(nodes, node->parent);
        node->child = lod_renumbered(nodes, node->child);
        node->next = lod_renumbered(nodes, node->next);
        node->previous = lod_renumbered(nodes, node->previous);
        node->root = lod_renumbered(roots, node->root);
        node->text = packing->texts.at[at];
        lod_meter_spend(paths->meter, 30);
    }
}

void lod_paths_free(lod_paths *paths)
{
    lod_path_store_free(&paths->store, paths->meter);
    lod_array_release(&paths->nodes, paths->meter);
    lod_shards_free(&paths->tables, paths->meter);
}

size_t lod_paths_memory(const lod_paths *paths)
{
    return paths->store.bytes + lod_slots_memory(&paths->nodes) + lod_shards_memory(&paths->tables);
}

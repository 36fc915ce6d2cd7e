#include "scene/paths.h"

#include "scene/key.h"

#include <assert.h>

static uint32_t hash_path(lod_text path)
{
    return lod_hash(path.data, path.size, 0);
}

/* For finding, adding or removing one node. */
static void spend(lod_paths *paths, size_t path_size)
{
    lod_meter_spend(paths->meter, 80 + path_size / 8);
}

uint32_t lod_paths_find(const lod_paths *paths, lod_text path)
{
    uint32_t hash = hash_path(path);
    lod_search search = lod_table_search(&paths->tables.parts[lod_shard_of(hash)], hash);
    uint32_t handle;
    do {
        handle = lod_search_next(&search);
    } while (handle != LOD_NIL && !lod_text_equal(lod_node_path(&paths->nodes.at[handle]), path));
    return handle;
}

void lod_paths_prefetch(const lod_paths *paths, lod_text path)
{
    uint32_t hash = hash_path(path);
    lod_table_prefetch(&paths->tables.parts[lod_shard_of(hash)], hash);
}

/* Takes a reference to the string. LOD_NIL if memory ran out. */
static uint32_t add_node(lod_paths *paths, uint32_t parent, const char *string, size_t size)
{
    uint32_t hash = hash_path((lod_text){string, size});
    lod_table *table = &paths->tables.parts[lod_shard_of(hash)];
    spend(paths, size);
    uint32_t handle =
        lod_table_reserve_metered(table, 1, paths->meter) ? lod_slots_take(&paths->nodes) : LOD_NIL;
    if (handle == LOD_NIL) {
        return LOD_NIL;
    }
    lod_string_retain(string);
    lod_node *nodes = paths->nodes.at;
    uint32_t next = parent == LOD_NIL ? LOD_NIL : nodes[parent].child;
    nodes[handle] = (lod_node){
        .parent = parent,
        .child = LOD_NIL,
        .next = next,
        .previous = LOD_NIL,
        .root = LOD_NIL,
        .draft = LOD_NIL,
        .size = (uint16_t)size,
        .string = string,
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

/* A shared string counts for its topmost node, which is the last to go. */
static size_t string_memory(const lod_paths *paths, const lod_node *node)
{
    return paths->nodes.at[node->parent].string == node->string ? 0
                                                                : lod_string_memory(node->string);
}

/* Adds the nodes from below `parent` down to `path`. They share one string. */
static uint32_t add_nodes(lod_paths *paths, uint32_t parent, lod_text path)
{
    const char *string = lod_string_create(path);
    if (string == NULL) {
        return LOD_NIL;
    }
    while (parent != LOD_NIL && paths->nodes.at[parent].size < path.size) {
        lod_text name = lod_path_component_after(path, paths->nodes.at[parent].size);
        uint32_t added =
            add_node(paths, parent, string, (size_t)(name.data - path.data) + name.size);
        if (added == LOD_NIL) {
            /* Lets go of the nodes added so far. */
            paths->nodes.at[parent].pins++;
            lod_paths_unpin(paths, parent);
        } else {
            paths->bytes += string_memory(paths, &paths->nodes.at[added]);
        }
        parent = added;
    }
    lod_string_release(string);
    return parent;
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
        const char *slash = known.data + known.size - 1;
        while (*slash != '/') {
            slash--;
        }
        known.size = slash == known.data ? 1 : (size_t)(slash - known.data);
    }
    if (known.size < path.size) {
        handle = add_nodes(paths, handle, path);
    }
    if (handle != LOD_NIL) {
        paths->nodes.at[handle].pins++;
    }
    return handle;
}

void lod_paths_unpin(lod_paths *paths, uint32_t handle)
{
    lod_node *nodes = paths->nodes.at;
    assert(nodes[handle].pins > 0);
    nodes[handle].pins--;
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
        uint32_t hash = hash_path(lod_node_path(&node));
        lod_table_remove(&paths->tables.parts[lod_shard_of(hash)], hash, handle);
        paths->bytes -= string_memory(paths, &node);
        lod_string_release(node.string);
        nodes[handle].string = NULL;
        lod_slots_give(&paths->nodes, handle);
        handle = node.parent;
        spend(paths, node.size);
    }
}

bool lod_paths_init(lod_paths *paths, lod_meter *meter)
{
    *paths = (lod_paths){.meter = meter};
    const char *string = lod_string_create(lod_text_of("/"));
    if (string == NULL) {
        return false;
    }
    uint32_t top = add_node(paths, LOD_NIL, string, 1);
    lod_string_release(string);
    if (top != LOD_NIL) {
        paths->nodes.at[top].pins = 1;
    }
    return top != LOD_NIL;
}

void lod_paths_pack(lod_paths *paths, const lod_renumbering *nodes, const lod_renumbering *roots)
{
    lod_slots_pack(&paths->nodes, nodes, paths->meter);
    lod_shards_pack(&paths->tables, nodes->at, paths->meter);
    for (size_t at = 0; at < paths->nodes.count; at++) {
        lod_node *node = &paths->nodes.at[at];
        node->parent = lod_renumbered(nodes, node->parent);
        node->child = lod_renumbered(nodes, node->child);
        node->next = lod_renumbered(nodes, node->next);
        node->previous = lod_renumbered(nodes, node->previous);
        node->root = lod_renumbered(roots, node->root);
        lod_meter_spend(paths->meter, 30);
    }
}

void lod_paths_free(lod_paths *paths)
{
    for (size_t at = 0; at < paths->nodes.count; at++) {
        if (paths->nodes.at[at].string != NULL) {
            lod_string_release(paths->nodes.at[at].string);
        }
        lod_meter_spend(paths->meter, 30);
    }
    lod_array_release(&paths->nodes, paths->meter);
    lod_shards_free(&paths->tables, paths->meter);
}

size_t lod_paths_memory(const lod_paths *paths)
{
    return paths->bytes + lod_slots_memory(&paths->nodes) + lod_shards_memory(&paths->tables);
}

/* The tree of all paths in use and their ancestors. It finds a root's parent, whichever came first,
 * and all that lies under a root or an override. */
#ifndef LOD_SCENE_PATHS_H
#define LOD_SCENE_PATHS_H

#include "base/shards.h"
#include "base/slots.h"

#include <lod/base.h>

enum {
    LOD_TOP_NODE = 0, /* "/" */
};

typedef struct lod_node {
    uint32_t parent, child, next, previous;
    uint32_t root;  /* the live root here, or LOD_NIL */
    uint32_t draft; /* LOD_NIL, but for marks made during one edit or move */
    uint32_t pins;  /* a node goes when it has neither pins nor children */
    uint16_t size;
    bool has_override;
    const char *string; /* begins with the path, and may go on to a descendant's; NULL if free */
} lod_node;

typedef struct lod_paths {
    LOD_SLOTS(lod_node) nodes;
    size_t bytes;
    lod_shards tables;
    lod_meter *meter; /* pinning and unpinning may pause, with the tree whole */
} lod_paths;

/* False if memory ran out; free it all the same. */
bool lod_paths_init(lod_paths *paths, lod_meter *meter);
void lod_paths_free(lod_paths *paths);
size_t lod_paths_memory(const lod_paths *paths);

/* Gives the nodes, and the roots at them, new numbers, and gives back spare room. */
void lod_paths_pack(lod_paths *paths, const lod_renumbering *nodes, const lod_renumbering *roots);

/* LOD_NIL if there is no such node. */
uint32_t lod_paths_find(const lod_paths *paths, lod_text path);
void lod_paths_prefetch(const lod_paths *paths, lod_text path);

/* Pins the node of a checked path, adding it if need be. LOD_NIL if memory ran out. Nodes may move,
 * but handles hold. */
uint32_t lod_paths_pin(lod_paths *paths, lod_text path);
void lod_paths_unpin(lod_paths *paths, uint32_t handle);

static inline lod_text lod_node_path(const lod_node *node)
{
    return (lod_text){node->string, node->size};
}

/* The component of `path` that follows its ancestor of `ancestor_size` bytes. */
lod_text lod_path_component_after(lod_text path, size_t ancestor_size);

/* Walks the nodes under `top`, parents first: the one after `at`, or LOD_NIL. Begin at `top`.
 * Without `descend` it passes over all that is under `at`. */
static inline uint32_t lod_paths_walk(const lod_paths *paths, uint32_t top, uint32_t at,
                                      bool descend)
{
    const lod_node *nodes = paths->nodes.at;
    if (descend && nodes[at].child != LOD_NIL) {
        return nodes[at].child;
    }
    while (at != top && nodes[at].next == LOD_NIL) {
        at = nodes[at].parent;
    }
    return at == top ? LOD_NIL : nodes[at].next;
}

#endif

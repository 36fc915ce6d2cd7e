/* The tree of all paths in use and their ancestors. It finds a root's parent, whichever came first,
 * and all that lies under a root or an override. */
#ifndef LOD_SCENE_PATHS_H
#define LOD_SCENE_PATHS_H

#include "base/shards.h"
#include "scene/path_store.h"

enum {
    LOD_TOP_NODE = 0, /* "/" */
    LOD_PIN_BITS = 18,
};

typedef struct lod_node {
    uint32_t parent, child, next, previous;
    uint32_t root; /* the live root here, or LOD_NIL */
    uint32_t text; /* in the store; begins with the path, and may go on to a descendant's */
    uint32_t size : 13;
    uint32_t has_override : 1;

    /* A node goes when it has neither pins nor children. One whose pins fill these bits stays. */
    uint32_t pins : LOD_PIN_BITS;
} lod_node;

typedef struct lod_paths {
    LOD_SLOTS(lod_node) nodes;
    lod_path_store store;
    lod_shards tables;
    lod_meter *meter; /* pinning and unpinning may pause, with the tree whole */
} lod_paths;

/* All that packing the tree needs. All zero is an empty one. */
typedef struct lod_path_packing {
    lod_renumbering nodes;
    lod_path_store store;
    LOD_ARRAY(uint32_t) texts; /* in that store, for each node */
} lod_path_packing;

/* False if memory ran out; free it all the same. */
bool lod_paths_init(lod_paths *paths, lod_meter *meter);
void lod_paths_free(lod_paths *paths);
size_t lod_paths_memory(const lod_paths *paths);

/* The first is false if memory ran out. The second gives the nodes, the roots at them and their
 * texts new numbers, and gives back spare room. Free the packing in either case. */
bool lod_paths_plan_packing(const lod_paths *paths, lod_path_packing *packing);
void lod_paths_pack(lod_paths *paths, lod_path_packing *packing, const lod_renumbering *roots);
void lod_path_packing_free(lod_path_packing *packing, lod_meter *meter);

/* LOD_NIL if there is no such node. */
uint32_t lod_paths_find(const lod_paths *paths, lod_text path);

/* Yields nodes that may have the path. */
lod_search lod_paths_search(const lod_paths *paths, lod_text path);

/* Pins the node of a checked path, adding it if need be. LOD_NIL if memory ran out. Nodes may move,
 * but handles hold. */
uint32_t lod_paths_pin(lod_paths *paths, lod_text path);
void lod_paths_pin_again(lod_paths *paths, uint32_t handle);
void lod_paths_unpin(lod_paths *paths, uint32_t handle);

static inline lod_text lod_paths_text(const lod_paths *paths, uint32_t handle)
{
    const lod_node *node = &paths->nodes.at[handle];
    return (lod_text){lod_path_store_cell(&paths->store, node->text)->bytes, node->size};
}

/* The handle of a node's text if that is its path and no more, and otherwise LOD_NIL. */
uint32_t lod_paths_exact_text(const lod_paths *paths, uint32_t handle);

/* "/" stays so, and any text is allowed. */
lod_text lod_path_parent(lod_text path);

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

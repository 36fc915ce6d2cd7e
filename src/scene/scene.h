/* A scene's private state, for the files that edit it. Evaluators go through access.h. */
#ifndef LOD_SCENE_SCENE_H
#define LOD_SCENE_SCENE_H

#include "index/index.h"
#include "scene/history.h"
#include "scene/inherit.h"
#include "scene/kind.h"
#include "scene/owned.h"
#include "scene/parking.h"
#include "scene/paths.h"
#include "scene/rules.h"
#include "scene/touches.h"

/* A root, less its transform: two to a cache line. Its handle is called a slot. A removed root
 * keeps its slot, node and id for as long as its history lasts. */
typedef struct lod_record {
    uint32_t node;
    lod_root_state state;
    uint32_t bindings; /* the first, or LOD_NIL */
    uint32_t history;  /* its latest old version, or LOD_NIL */
    uint32_t extras;
    uint32_t id;
} lod_record;

/* A live root's neighbours in its kind's census: slots, or LOD_NIL. */
typedef struct lod_peers {
    uint32_t previous, next;
} lod_peers;

/* One heuristic of one root. Its handle is also its entry in the index. */
typedef struct lod_binding {
    uint32_t next; /* of the root */
    uint32_t rule;
    uint32_t name; /* LOD_NIL if written in place, or free */
    uint32_t slot;
    uint64_t born : 63; /* hysteresis from before this stamp does not carry over */
    uint64_t is_parked : 1;
} lod_binding;

/* The notes of the named heuristics and of the overrides. Each has the value in force, and the one
 * that the plan in hand would leave. */
typedef struct lod_name {
    uint32_t rule, next_rule; /* either may be LOD_NIL */
    bool planned;
    uint64_t defined_at; /* the stamp of its last change */
} lod_name;

typedef struct lod_scene_override {
    lod_setting now, next;
    uint32_t node;
    bool planned;
} lod_scene_override;

/* All that an asset defines. The kind has only the items, the default and the costs, and is LOD_NIL
 * for no asset. The bindings have no slot, and the rule of a named one may be out of date. */
typedef struct lod_levels {
    uint32_t kind, extras, bindings;
} lod_levels;

#define LOD_NO_LEVELS ((lod_levels){LOD_NIL, LOD_NIL, LOD_NIL})

typedef struct lod_asset {
    lod_levels now, next;
    bool planned;
    bool changes; /* `next` differs, and has references of its own */
    uint64_t defined_at;
} lod_asset;

struct lod_scene {
    LOD_SLOTS(lod_record) roots;
    LOD_ARRAY(lod_transform) transforms; /* by slot; only the capacity is kept up */
    LOD_ARRAY(lod_peers) peers;          /* likewise */
    LOD_SLOTS(lod_binding) bindings;
    lod_rules rules;
    lod_pool kinds;
    lod_paths paths;
    lod_index index; /* whose `now` is the scene's stamp */
    lod_history history;
    uint64_t edited_at;  /* the stamp of the last edit or move that views can see */
    uint64_t defined_at; /* likewise, of the last change to a named heuristic or an asset */
    lod_touches touches;
    lod_parking parking;

    lod_shards ids; /* of live and planned roots */
    lod_pool extras, names, assets, overrides;
    lod_owned owned;
    lod_bytes meta;
    size_t root_count, name_count, asset_count, override_count;
    lod_limits limits;
    size_t memory_limit;
    bool is_busy; /* a plan is in hand, or a move is under way */

    /* Edits and moves so far, counted in roots, for estimates. */
    uint64_t edited_roots, moved_roots;

    /* The cursor of each slot that has been through a packing. Later slots count on from there. */
    LOD_ARRAY(uint32_t) cursors;

    lod_meter meter; /* of the edit, move or tidying that is under way */
    lod_pause pause;
};

/* The cursor that lod_scene_next_root() has at a slot. It rises with the slot. */
size_t lod_scene_cursor_of(const lod_scene *scene, size_t slot);

/* The slot of a live root, or LOD_NIL. */
uint32_t lod_scene_find_slot(const lod_scene *scene, lod_key key);

static inline uint32_t lod_hash_id(uint32_t id)
{
    return lod_hash(&id, sizeof id, 0);
}

/* Yields slots that may have the id. */
static inline lod_search lod_scene_search_id(const lod_scene *scene, uint32_t id)
{
    uint32_t hash = lod_hash_id(id);
    return lod_table_search(&scene->ids.parts[lod_shard_of(hash)], hash);
}

static inline lod_text lod_scene_path(const lod_scene *scene, uint32_t slot)
{
    return lod_node_path(&scene->paths.nodes.at[scene->roots.at[slot].node]);
}

static inline lod_key lod_scene_key(const lod_scene *scene, uint32_t slot)
{
    const lod_record *root = &scene->roots.at[slot];
    if (root->state.has_id) {
        return (lod_key){.id = root->id};
    }
    const lod_node *node = &scene->paths.nodes.at[root->node];
    return (lod_key){.path = node->string, .path_size = node->size};
}

static inline const lod_rule *lod_scene_rule(const lod_scene *scene, uint32_t binding)
{
    return lod_rules_get(&scene->rules, scene->bindings.at[binding].rule);
}

#endif

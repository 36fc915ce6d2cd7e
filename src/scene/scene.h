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
#include "scene/transforms.h"

/* A root, less its transform: two to a cache line. Its handle is called a slot. A removed root
 * keeps its slot, node and id for as long as its history lasts. */
typedef struct lod_record {
    uint32_t node;
    lod_root_state state;
    uint32_t bindings; /* the first, or LOD_NIL */
    uint32_t history;  /* its latest old version, or LOD_NIL */
    uint32_t extras;
    union {
        uint32_t id;
        uint32_t
            text; /* without an id: its node's lod_paths_exact_text(), to save a key one miss */
    };
} lod_record;

/* A live root's neighbours in its kind's census: slots, or LOD_NIL. */
typedef struct lod_peers {
    uint32_t previous, next;
} lod_peers;

/* One heuristic of one root. Its handle is also its entry in the index. */
typedef struct lod_binding {
    uint32_t next; /* of the root */
    uint32_t rule : 31;
    uint32_t is_parked : 1;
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
 * for no asset. The rule of a named binding may be out of date. */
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
    lod_transforms transforms;
    LOD_ARRAY(lod_peers) peers; /* by slot; only the capacity is kept up */
    LOD_SLOTS(lod_binding) bindings;

    /* A column, by binding: hysteresis from before this stamp does not carry over. It is 0 for one
     * that came with its root. */
    LOD_ARRAY(uint64_t) births;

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

enum {
    LOD_KEYS_AT_ONCE = 32,
};

/* Fetches what finding these keys will read, so that their cache misses overlap. Any past the first
 * LOD_KEYS_AT_ONCE are left for a later call. */
void lod_scene_prefetch_slots(const lod_scene *scene, const lod_key *keys, size_t count);

/* Adds a placement for a live root, and makes room to touch it. False if memory ran out. */
bool lod_scene_plan_placement(lod_scene *scene, lod_placements *placements, uint32_t slot,
                              const lod_transform *transform);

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
    return lod_paths_text(&scene->paths, scene->roots.at[slot].node);
}

static inline lod_key lod_scene_key(const lod_scene *scene, uint32_t slot)
{
    const lod_record *root = &scene->roots.at[slot];
    if (root->state.has_id) {
        return (lod_key){.id = root->id};
    }
    if (root->text == LOD_NIL) {
        return lod_key_of_path(lod_scene_path(scene, slot));
    }
    const lod_path_cell *cell = lod_path_store_cell(&scene->paths.store, root->text);
    return (lod_key){.path = cell->bytes, .path_size = cell->size};
}

/* Fetches what lod_scene_key() reads after the record. */
static inline void lod_scene_prefetch_key(const lod_scene *scene, uint32_t slot)
{
    const lod_record *root = &scene->roots.at[slot];
    if (!root->state.has_id && root->text != LOD_NIL) {
        lod_prefetch_bytes(lod_path_store_cell(&scene->paths.store, root->text), LOD_LINE / 2);
    }
}

/* The handle in `names` of a binding's heuristic, or LOD_NIL if that is written in place. */
static inline uint32_t lod_scene_name_of(const lod_scene *scene, uint32_t binding)
{
    return lod_rules_name_of(&scene->rules, scene->bindings.at[binding].rule);
}

static inline uint64_t lod_scene_birth(const lod_scene *scene, uint32_t binding)
{
    return binding < scene->births.count ? scene->births.at[binding] : 0;
}

static inline const lod_rule *lod_scene_rule(const lod_scene *scene, uint32_t binding)
{
    return lod_rules_get(&scene->rules, scene->bindings.at[binding].rule);
}

#endif

/* How evaluators read a scene. They use these and never its arrays, so that storage can change. */
#ifndef LOD_SCENE_ACCESS_H
#define LOD_SCENE_ACCESS_H

#include "scene/scene.h"

#include <assert.h>

/* Every slot is below this. Some hold no live root, and have LOD_NIL for a kind. */
static inline size_t lod_scene_slot_count(const lod_scene *scene)
{
    return scene->roots.count;
}

static inline const lod_record *lod_scene_root(const lod_scene *scene, uint32_t slot)
{
    assert(slot < scene->roots.count);
    return &scene->roots.at[slot];
}

static inline lod_transform lod_scene_transform(const lod_scene *scene, uint32_t slot)
{
    assert(slot < scene->roots.count);
    return lod_transforms_get(&scene->transforms, slot);
}

/* A transform's axes lie one cache miss past the rest, so the second call must come later. */
static inline void lod_scene_prefetch_position(const lod_scene *scene, uint32_t slot)
{
    const lod_transforms *transforms = &scene->transforms;
    lod_prefetch_bytes(&transforms->positions.at[slot], sizeof(lod_vec3));
    lod_prefetch(slot < transforms->axes_of.count ? &transforms->axes_of.at[slot] : NULL);
}

static inline void lod_scene_prefetch_axes(const lod_scene *scene, uint32_t slot)
{
    uint32_t axes = lod_transforms_axes_of(&scene->transforms, slot);
    if (axes != LOD_IDENTITY_AXES) {
        lod_prefetch_bytes(&scene->transforms.axes.at[axes - 1], sizeof(lod_axes));
    }
}

static inline const lod_node *lod_scene_node(const lod_scene *scene, uint32_t node)
{
    assert(node < scene->paths.nodes.count);
    return &scene->paths.nodes.at[node];
}

static inline lod_text lod_scene_node_path(const lod_scene *scene, uint32_t node)
{
    return lod_paths_text(&scene->paths, node);
}

/* LOD_NIL if the path has no node. */
static inline uint32_t lod_scene_find_node(const lod_scene *scene, lod_text path)
{
    return lod_paths_find(&scene->paths, path);
}

/* As lod_paths_walk(). */
static inline uint32_t lod_scene_walk(const lod_scene *scene, uint32_t top, uint32_t at,
                                      bool descend)
{
    return lod_paths_walk(&scene->paths, top, at, descend);
}

static inline const lod_binding *lod_scene_binding(const lod_scene *scene, uint32_t binding)
{
    assert(binding < scene->bindings.count);
    return &scene->bindings.at[binding];
}

/* The handle of a live root's binding at this position in its list. */
static inline uint32_t lod_scene_binding_at(const lod_scene *scene, uint32_t slot, int position)
{
    uint32_t handle = lod_scene_root(scene, slot)->bindings;
    for (; position > 0; position--) {
        handle = lod_scene_binding(scene, handle)->next;
    }
    return handle;
}

/* Empty if its heuristic is written in place. */
static inline lod_text lod_scene_binding_name(const lod_scene *scene, uint32_t binding)
{
    uint32_t name = lod_scene_name_of(scene, binding);
    return name == LOD_NIL ? (lod_text){0} : lod_pool_text(&scene->names, name);
}

/* These include the kinds that only the history or a plan has. */
#define LOD_EACH_KIND(kind, scene) LOD_POOL_EACH (kind, &(scene)->kinds)

static inline size_t lod_scene_kind_count(const lod_scene *scene)
{
    return lod_pool_count(&scene->kinds);
}

static inline const lod_kind *lod_scene_kind(const lod_scene *scene, uint32_t kind)
{
    assert(lod_pool_has(&scene->kinds, kind));
    return lod_kind_get(&scene->kinds, kind);
}

static inline const lod_census *lod_scene_census(const lod_scene *scene, uint32_t kind)
{
    return lod_kind_census(&scene->kinds, kind);
}

/* The root after this one in its group of its kind's census, or LOD_NIL. */
static inline uint32_t lod_scene_next_peer(const lod_scene *scene, uint32_t slot)
{
    return scene->peers.at[slot].next;
}

static inline size_t lod_scene_version_count(const lod_scene *scene)
{
    return scene->history.versions.count;
}

static inline const lod_root_version *lod_scene_version(const lod_scene *scene, size_t position)
{
    assert(position < scene->history.versions.count);
    return &scene->history.versions.at[position];
}

/* The position of the first version that ended after `seen`. */
static inline size_t lod_scene_first_version_after(const lod_scene *scene, uint64_t seen)
{
    return lod_history_first_after(&scene->history, seen);
}

/* Moves do not count. */
static inline bool lod_scene_edited_since(const lod_scene *scene, uint32_t slot, uint64_t seen)
{
    uint32_t latest = lod_scene_root(scene, slot)->history;
    return latest != LOD_NIL && lod_scene_version(scene, latest)->until > seen;
}

/* A root's state as it was at a view's last step. */
static inline lod_root_state lod_scene_state_at(const lod_scene *scene, uint32_t slot,
                                                uint64_t seen)
{
    const lod_root_version *versions = scene->history.versions.at;
    lod_root_state state = lod_scene_root(scene, slot)->state;
    for (uint32_t at = lod_scene_root(scene, slot)->history;
         at != LOD_NIL && versions[at].until > seen; at = versions[at].older) {
        state = versions[at].state;
    }
    return state;
}

/* True if a root had this binding, or one that it takes over from, at a view's last step. */
static inline bool lod_scene_had_binding(const lod_scene *scene, uint32_t slot, uint32_t binding,
                                         uint64_t seen)
{
    return seen != 0 && lod_scene_birth(scene, binding) <= seen &&
           lod_scene_state_at(scene, slot, seen).kind != LOD_NIL;
}

#endif

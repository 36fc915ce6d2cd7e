/* A root's list of bindings, and their entries in the index. A list is named by its first binding,
 * and LOD_NIL is the empty one. */
#ifndef LOD_SCENE_BINDINGS_H
#define LOD_SCENE_BINDINGS_H

#include "scene/scene.h"

#define LOD_EACH_BINDING(handle, scene, list)           \
    for (uint32_t handle = (list); (handle) != LOD_NIL; \
         (handle) = (scene)->bindings.at[handle].next)

/* The birth of a binding that starts its hysteresis afresh, until its edit is committed. */
#define LOD_UNBORN UINT64_MAX

/* What a binding is made from. */
typedef struct lod_model {
    uint32_t rule;
    uint64_t birth;
} lod_model;

/* Makes a list, with references of its own. False, with an empty list, if memory ran out. */
bool lod_bindings_create(lod_scene *scene, const lod_model *models, size_t count, uint32_t *list);
void lod_bindings_destroy(lod_scene *scene, uint32_t list);

/* Bindings that wait to enter the index together, which is quicker than singly. */
typedef struct lod_insertions {
    size_t count;
    lod_insertion list[LOD_MOST_INSERTIONS];
} lod_insertions;

/* Adds them to the index, not yet live, by the time of the flush. False if memory ran out; destroy
 * them as ever. `shown_octave` is that of the distance within which its parent shows the root. */
bool lod_bindings_index(lod_scene *scene, lod_insertions *waiting, uint32_t slot,
                        const lod_record *root, const lod_transform *transform, int shown_octave);
bool lod_insertions_flush(lod_scene *scene, lod_insertions *waiting);

/* In place of that: true if each can take over the entry of the one at its position in `old`. The
 * second call does so, once they are the root's and before `old` is destroyed. */
bool lod_bindings_plan_takeover(lod_scene *scene, uint32_t old, const lod_record *root,
                                const lod_transform *transform, int shown_octave);
void lod_bindings_take_over(lod_scene *scene, uint32_t old, uint32_t slot, const lod_record *root);

/* A root's leaf is several cache misses from its slot. So a loop over roots fetches each of these
 * for a root that lies further ahead than the last. */
typedef enum lod_fetch_stage {
    LOD_FETCH_LEAF,
    LOD_FETCH_LEAF_SLOT,
    LOD_FETCH_BINDING,
    LOD_FETCH_RECORD,
    LOD_FETCH_STAGES,
} lod_fetch_stage;

enum {
    LOD_FETCH_GAP = 4, /* roots between two stages */
};

// NOLINTBEGIN(bugprone-macro-parentheses): `stage` and `ahead` are declared
#define LOD_EACH_FETCH(stage, ahead, at, count)          \
    for (size_t stage = 0, ahead = (at) + LOD_FETCH_GAP; \
         stage < LOD_FETCH_STAGES && ahead < (count); stage++, ahead += LOD_FETCH_GAP)
// NOLINTEND(bugprone-macro-parentheses)

/* For moving or destroying the list. */
void lod_bindings_prefetch(const lod_scene *scene, uint32_t list, lod_fetch_stage stage);

/* These two bring the index up to date with a live root. */
void lod_bindings_publish(lod_scene *scene, uint32_t slot);
void lod_bindings_move(lod_scene *scene, uint32_t slot);

/* The same for one binding, even in a domain that is parked. */
void lod_binding_place(lod_scene *scene, uint32_t slot, uint32_t handle);

#endif

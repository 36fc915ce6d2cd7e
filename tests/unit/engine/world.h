/* Makes up scenes, edits, options and cameras that use every feature, awkwardly. */
#ifndef LOD_TESTS_ENGINE_WORLD_H
#define LOD_TESTS_ENGINE_WORLD_H

#include "check.h"
#include "support/random.h"

typedef struct world_style {
    size_t top_roots;
    double size; /* half the width of the ground */
    double unit; /* scales every length */
    lod_vec3 origin;
    double nesting; /* the chance that a path goes one root deeper */
    bool whole;     /* only small whole numbers, so that cameras land on thresholds */
    bool uniform;   /* few kinds of root, so that trees grow tall */
    bool quiet;     /* uniform, and mostly such that views report nothing of a root at rest */
    bool thrifty;   /* nearly every view has a budget */
    bool wild;      /* numbers at the limits */
} world_style;

typedef struct world {
    world_style style;
    dice roll;
    LOD_ARRAY(void *) memory; /* of the last thing made */
} world;

/* What each of these returns lasts until this is called. */
void world_forget(world *maker);

lod_scene *world_scene(world *maker);
lod_edit world_edit(world *maker, size_t most_roots);

/* Updates of roots that the scene has, or now and then a `remove_below`. */
lod_edit world_update(world *maker, const lod_scene *scene, size_t most_roots);
lod_edit world_purge(world *maker, const lod_scene *scene); /* removes most roots */
lod_move world_move(world *maker, const lod_scene *scene, size_t most_roots);
const lod_override *world_overrides(world *maker, size_t count);
lod_view_options world_options(world *maker);
const lod_heuristic *world_heuristic(world *maker);
lod_transform world_transform(world *maker);
lod_vec3 world_place(world *maker);
lod_lens world_lens(world *maker);

/* An empty scene that knows the custom type which these worlds use. */
lod_scene *world_empty_scene(void);

#endif

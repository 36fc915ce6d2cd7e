/* Looks up the items and heuristics that an edit gives a root or an asset, as the plan in hand
 * would leave them. */
#ifndef LOD_SCENE_LEVELS_H
#define LOD_SCENE_LEVELS_H

#include "scene/extras.h"
#include "scene/scene.h"

/* What a list of bindings is to be made from. It holds a reference to each rule. Too large to clear
 * for each root, so only set `count` to 0. */
typedef struct lod_models {
    size_t count;
    lod_binding at[LOD_MAX_CHOICES];
} lod_models;

/* Release them after an error too. */
lod_status lod_models_of_root(lod_scene *scene, const lod_root *root, lod_models *models,
                              lod_error *error);
void lod_models_of_asset(lod_scene *scene, const lod_asset *asset, lod_models *models);
void lod_models_release(lod_scene *scene, const lod_models *models);

/* True if a list has the same names, and the same heuristics written in place. */
bool lod_models_match(const lod_scene *scene, const lod_models *models, uint32_t list);

/* Makes a list for a slot, which is LOD_NIL for an asset. False if memory ran out. */
bool lod_models_bind(lod_scene *scene, lod_models *models, uint32_t slot, uint32_t *list);

/* LOD_NO_LEVELS is allowed. */
void lod_levels_release(lod_scene *scene, lod_levels levels);

/* The asset of a root with these extras, or NULL. */
static inline const lod_asset *lod_asset_of(const lod_scene *scene, uint32_t extras)
{
    uint32_t asset = extras == LOD_NIL ? LOD_NIL : lod_extras_get(&scene->extras, extras).asset;
    return asset == LOD_NIL ? NULL : lod_pool_note(&scene->assets, asset);
}

#endif

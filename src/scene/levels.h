/* Looks up the items and heuristics that an edit gives a root or an asset, as the plan in hand
 * would leave them. */
#ifndef LOD_SCENE_LEVELS_H
#define LOD_SCENE_LEVELS_H

#include "scene/bindings.h"
#include "scene/extras.h"

/* What a list of bindings is to be made from. It holds a reference to each rule. Too large to clear
 * for each root, so only set `count` to 0. */
typedef struct lod_models {
    size_t count;
    lod_model at[LOD_MAX_CHOICES];
} lod_models;

/* Release them after an error too. */
lod_status lod_models_of_root(lod_scene *scene, const lod_root *root, lod_models *models,
                              lod_error *error);
void lod_models_of_asset(lod_scene *scene, const lod_asset *asset, lod_models *models);
void lod_models_release(lod_scene *scene, const lod_models *models);

/* True if a list has the same names, and the same heuristics written in place. */
bool lod_models_match(const lod_scene *scene, const lod_models *models, uint32_t list);

/* For a root that is already there: they will not take over its hysteresis. */
void lod_models_renew(lod_models *models);

/* LOD_NO_LEVELS is allowed. */
void lod_levels_release(lod_scene *scene, lod_levels levels);

/* A binding's rule, as its name will give it. LOD_NIL if the plan removes that name. */
static inline uint32_t lod_next_rule(const lod_scene *scene, uint32_t binding)
{
    uint32_t name = lod_scene_name_of(scene, binding);
    return name == LOD_NIL ? scene->bindings.at[binding].rule
                           : ((const lod_name *)lod_pool_note(&scene->names, name))->next_rule;
}

/* The asset of a root with these extras, or NULL. */
static inline const lod_asset *lod_asset_of(const lod_scene *scene, uint32_t extras)
{
    uint32_t asset = extras == LOD_NIL ? LOD_NIL : lod_extras_get(&scene->extras, extras).asset;
    return asset == LOD_NIL ? NULL : lod_pool_note(&scene->assets, asset);
}

#endif

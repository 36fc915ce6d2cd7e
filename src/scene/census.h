/* Lists each kind's live roots, so that a view can find the few that it reports at rest. */
#ifndef LOD_SCENE_CENSUS_H
#define LOD_SCENE_CENSUS_H

#include "scene/scene.h"

/* A live root must leave before its kind or its children change, and join again afterwards. */
void lod_census_join(lod_scene *scene, uint32_t slot);
void lod_census_leave(lod_scene *scene, uint32_t slot);

void lod_census_pack(lod_scene *scene, const lod_renumbering *slots);

#endif

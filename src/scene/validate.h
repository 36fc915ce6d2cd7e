/* Checks that a scene's roots, paths, census, history and index agree. This takes long, and is for
 * tests. It holds whenever the scene is readable. */
#ifndef LOD_SCENE_VALIDATE_H
#define LOD_SCENE_VALIDATE_H

#include <lod/scene.h>

/* The first invariant that is broken, as text, or NULL. */
const char *lod_scene_validate(const lod_scene *scene);

#endif

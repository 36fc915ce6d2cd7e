/* Frees scenes, large ones on a thread of their own so that the loop is not held up. */
#ifndef LOD_SERVER_SWEEPER_H
#define LOD_SERVER_SWEEPER_H

#include "base/array.h"

#include <lod/scene.h>

#include <pthread.h>

/* All zero is an idle one. */
typedef struct lod_sweeper {
    LOD_ARRAY(pthread_t) threads;
} lod_sweeper;

/* Takes over a scene that has no views. Without a thread to be had, frees it here. */
void lod_sweeper_destroy_scene(lod_sweeper *sweeper, lod_scene *scene);

/* Waits until all are freed. */
void lod_sweeper_close(lod_sweeper *sweeper);

#endif

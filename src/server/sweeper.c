#include "server/sweeper.h"

enum {
    LARGE_SCENE = 4 << 20, /* bytes */
};

static void *sweep(void *scene)
{
    lod_scene_destroy(scene);
    return NULL;
}

/* libuv's pool would do, but it aborts the process if it cannot start its threads. */
void lod_sweeper_destroy_scene(lod_sweeper *sweeper, lod_scene *scene)
{
    for (size_t at = sweeper->threads.count; at-- > 0;) {
        if (pthread_tryjoin_np(sweeper->threads.at[at], NULL) == 0) {
            sweeper->threads.at[at] = sweeper->threads.at[--sweeper->threads.count];
        }
    }
    if (lod_scene_memory(scene) > LARGE_SCENE && lod_array_reserve(&sweeper->threads, 1) &&
        pthread_create(&sweeper->threads.at[sweeper->threads.count], NULL, sweep, scene) == 0) {
        sweeper->threads.count++;
    } else {
        lod_scene_destroy(scene);
    }
}

void lod_sweeper_close(lod_sweeper *sweeper)
{
    for (size_t at = 0; at < sweeper->threads.count; at++) {
        pthread_join(sweeper->threads.at[at], NULL);
    }
    lod_array_free(&sweeper->threads);
}

/* All that counts as reading a scene may happen at once. ThreadSanitizer judges this. */
#include "fixture.h"

#include <pthread.h>

enum {
    THREADS = 3,
    ROOTS = 400,
};

/* Gives `context` if every view was told of just the roots that were there before the edit. */
static void *read_scene(void *context)
{
    lod_stepper *own = lod_stepper_create();
    lod_view_options options = lod_view_options_default();
    lod_eye eye = lod_eye_at((lod_vec3){50, 0, 0});
    lod_camera camera = lod_camera_of(&eye);
    bool right = true;
    for (int round = 0; right && round < 5; round++) {
        lod_view *passing = NULL;
        lod_changes told;
        lod_explanation why;
        lod_error failure;
        right = lod_view_open(scene, &options, LOD_EVALUATOR_FAST, &passing, &failure) == LOD_OK &&
                lod_view_step(passing, &camera, own, &told, &failure) == LOD_OK &&
                told.count == ROOTS && lod_view_snapshot(passing, own, &told, &failure) == LOD_OK &&
                told.count == ROOTS &&
                lod_view_explain(passing, lod_key_of_id(50), &why, &failure) == LOD_OK &&
                why.selection == 0;
        if (right) {
            lod_view_switch_scene(passing, scene);
        }
        lod_view_close(passing);
    }
    lod_stepper_destroy(own);
    return right ? context : NULL;
}

static void read_on_threads(void *context, bool scene_is_readable)
{
    pthread_t threads[THREADS];
    size_t count = scene_is_readable ? THREADS : 0;
    for (size_t at = 0; at < count; at++) {
        assert_int_equal(pthread_create(&threads[at], NULL, read_scene, context), 0);
    }
    for (size_t at = 0; at < count; at++) {
        void *result = NULL;
        assert_int_equal(pthread_join(threads[at], &result), 0);
        assert_non_null(result);
        ++*(size_t *)context;
    }
}

TEST(views_open_step_and_close_together_while_an_edit_pauses)
{
    size_t reads = 0;
    put_many("/", 0, ROOTS, 1);
    lod_scene_set_pause(scene, (lod_pause){read_on_threads, &reads});
    put_many("/", ROOTS, ROOTS, 0.1);
    assert_true(reads > 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXED(views_open_step_and_close_together_while_an_edit_pauses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Times cameras through the library. */
#include "sections.h"

enum {
    CAMERAS_A_SECOND = 60,
    WARM_ROUNDS = 64,
    MOST_BATCH = 64, /* rounds between looks at the clock, which is a system call */
};

typedef struct troupe {
    stage *on;
    lod_scene *scene;
    lod_stepper *stepper;
    size_t count;
    lod_view **views;
    walk *walks;
    made_camera *cameras; /* for one batch */
    size_t step, changes;
} troupe;

static void edit_between_rounds(troupe *all)
{
    if (all->on->work->churns) {
        size_t before = all->on->root_count * all->step / 100 / CAMERAS_A_SECOND;
        size_t after = all->on->root_count * (all->step + 1) / 100 / CAMERAS_A_SECOND;
        lod_edit edit = churn_edit(all->on, &all->on->oldest, after - before);
        must(lod_scene_edit(all->scene, &edit, &error));
    }
    lod_override top = {lod_text_of("/"), LOD_OVERRIDE_INDEXED_LOD, 1, all->step % 2 == 0};
    for (size_t view = 0; all->on->work->toggles && view < all->count; view++) {
        must(lod_view_override(all->views[view], &top, 1, &error));
    }
}

/* Gives every view `rounds` cameras, and returns the time that the steps alone took. */
static double play(troupe *all, size_t rounds)
{
    for (size_t at = 0; at < rounds * all->count; at++) {
        stage_camera(all->on, &all->walks[at % all->count], all->step + at / all->count,
                     &all->cameras[at]);
    }
    edit_between_rounds(all);
    double start = processor_time();
    for (size_t at = 0; at < rounds * all->count; at++) {
        lod_changes changes;
        must(lod_view_step(all->views[at % all->count], &all->cameras[at].camera, all->stepper,
                           &changes, &error));
        all->changes += changes.count;
    }
    all->step += rounds;
    return processor_time() - start;
}

camera_cost time_cameras(stage *on, lod_scene *scene, lod_evaluator evaluator, size_t view_count,
                         double duration)
{
    size_t most_rounds = on->work->churns || on->work->toggles ? 1 : 1 + MOST_BATCH / view_count;
    troupe all = {on,
                  scene,
                  must_have(lod_stepper_create()),
                  view_count,
                  must_have(calloc(view_count, sizeof(lod_view *))),
                  must_have(calloc(view_count, sizeof(walk))),
                  must_have(calloc(view_count * most_rounds, sizeof(made_camera)))};
    for (size_t view = 0; view < view_count; view++) {
        lod_view_options options = stage_options(on, view);
        must(lod_view_open(scene, &options, evaluator, &all.views[view], &error));
        all.walks[view] = stage_walk(on, view);
    }
    play(&all, 1);
    double round = play(&all, 1);
    for (double spent = round; all.step < WARM_ROUNDS && spent < duration / 4;) {
        spent += round = play(&all, 1);
    }

    size_t first = all.step;
    double spent = 0;
    all.changes = 0;
    while (spent < duration || all.step < first + 2) {
        spent += play(&all, round < 1e-3 ? most_rounds : 1);
    }
    double cameras = (double)((all.step - first) * view_count);
    camera_cost cost = {spent / cameras, (double)all.changes / cameras, 0};
    for (size_t view = 0; view < view_count; view++) {
        cost.view_memory = fmax(cost.view_memory, (double)lod_view_memory(all.views[view]));
        lod_view_close(all.views[view]);
    }
    free(all.cameras);
    free(all.walks);
    free(all.views);
    lod_stepper_destroy(all.stepper);
    return cost;
}

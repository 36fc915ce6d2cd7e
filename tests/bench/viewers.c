#include "viewers.h"

#include "report.h"

typedef struct flight {
    const stage *on;
    walk *walks;
    made_camera made;
} flight;

static void aim(void *context, size_t view, uint64_t step, lod_eye *eye, lod_camera *camera)
{
    (void)eye;
    flight *all = context;
    stage_camera(all->on, &all->walks[view], step, &all->made);
    *camera = all->made.camera;
}

traffic fly_viewers(const stage *on, load_plan plan)
{
    static flight all;
    static load_result result;
    all.on = on;
    all.walks = must_have(calloc(plan.connections, sizeof(walk)));
    for (size_t view = 0; view < plan.connections; view++) {
        all.walks[view] = stage_walk(on, view);
    }
    lod_view_options options = stage_options(on, 0);
    plan.scene = SCENE;
    plan.options = &options;
    plan.warm_up = fmin(plan.seconds / 4, 2);
    plan.aim = aim;
    plan.context = &all;
    must(load_run(&plan, &result, &error));
    free(all.walks);
    return (traffic){
        (double)result.cameras / result.seconds,
        (double)load_histogram_quantile(&result.latency, 0.5) * 1e-9,
        (double)load_histogram_quantile(&result.latency, 0.99) * 1e-9,
    };
}

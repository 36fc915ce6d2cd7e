#include "viewers.h"

#include "report.h"

#include <stdio.h>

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
        (double)result.skipped / (double)(result.skipped + result.cameras),
    };
}

double echo_median(double duration)
{
    server echo = start_echo();
    stage on = stage_of(main_workloads, 1);
    traffic got =
        fly_viewers(&on, (load_plan){{echo.address}, .connections = 1, .seconds = duration});
    stop_process(echo.pid);
    return got.median;
}

server serve_stage(const stage *on, const char *extra_settings)
{
    char text[TEXT_SIZE];
    (void)snprintf(text, sizeof text, "limits: {resume_ms: 0}\n%s", extra_settings);
    server daemon = start_lodd(text);
    lod_client *client = connect_to(&daemon);
    register_stage(client, SCENE, on, LOD_KEEP_DEFAULT);
    lod_client_close(client);
    return daemon;
}

/* A camera through the library, beside a plain loop or the reference scan. */
#include "base/array.h"
#include "sections.h"

enum {
    MANY_VIEWS = 500, /* which no cache holds */
    FEW_VIEWS = 16,
    TINY = 100,
    FEW_SCANS = 100000, /* from this size on, one scanning view stands for all */
};

#define COLUMNS(baseline) \
    "Workload | Roots | Camera | Changes | " baseline " | Against it | Per root | Per view"

typedef struct row {
    size_t roots;
    camera_cost fast;
    double baseline;
    double root_memory;
} row;

/* The main workloads have many views, and are set beside the loop. It knows too little for others.
 */
static row measure(const settings *given, const workload *work, size_t size, bool is_main)
{
    stage on = stage_of(work, size);
    row out = {on.root_count};
    if (on.root_count == 0) {
        printf("| `%s` | skipped: LOD_PLACES is not set | | | | | | |\n", work->name);
        return out;
    }
    lod_scene *scene = stage_scene(&on);
    out.root_memory = (double)lod_scene_memory(scene) / (double)on.root_count;
    out.fast = time_cameras(&on, scene, given->evaluator, is_main ? MANY_VIEWS : FEW_VIEWS,
                            given->duration);
    out.baseline = is_main ? time_loop(&on, scene, given->duration / 2)
                           : time_cameras(&on, scene, LOD_EVALUATOR_REFERENCE,
                                          size < FEW_SCANS ? FEW_VIEWS : 1, given->duration / 2)
                                 .seconds;
    lod_scene_destroy(scene);
    printf("| `%s` | %s | %s | %s | %s | %s | %s | %s |\n", work->name,
           amount((double)on.root_count).text, seconds(out.fast.seconds).text,
           amount(out.fast.changes).text, seconds(out.baseline).text,
           times(out.baseline / out.fast.seconds).text, bytes(out.root_memory).text,
           bytes(out.fast.view_memory).text);
    return out;
}

static bool has_speed_target(const char *name)
{
    return is_wanted(&(settings){.only = "plain,boxes,spheres,outlines"}, name);
}

/* The worst of several rows, and which it was. */
typedef struct worst {
    double value;
    const char *name;
} worst;

static void consider(worst *so_far, double value, const char *name)
{
    if (value > so_far->value) {
        *so_far = (worst){value, name};
    }
}

bool times_by_node(const char *script_and_arguments, double *each, size_t count)
{
    char command[2048];
    (void)snprintf(command, sizeof command, "node --max-old-space-size=4096 '%s'/%s 2>/dev/null",
                   LOD_SOURCE_DIR, script_and_arguments);
    FILE *output = must_have(popen(command, "r")); // NOLINT(cert-env33-c): our own script
    for (size_t at = 0; at < count; at++) {
        char line[64];
        each[at] = fgets(line, sizeof line, output) == NULL ? 0 : strtod(line, NULL) * 1e-9;
    }
    return pclose(output) == 0;
}

double time_by_node(const char *script_and_arguments)
{
    double camera;
    return times_by_node(script_and_arguments, &camera, 1) ? camera : 0;
}

static void print_three_js(size_t roots, double ours)
{
    char command[64];
    (void)snprintf(command, sizeof command, "clients/js/bench/three.mjs %zu", roots);
    double theirs = time_by_node(command);
    if (theirs == 0) {
        printf("\nthree.js was skipped: it needs Node, and `npm ci` in clients/js.\n");
        return;
    }
    printf("\nthree.js `LOD.update` on `plain` at %s roots: %s a camera, %s ours.\n",
           amount((double)roots).text, seconds(theirs).text, times(theirs / ours).text);
}

static void print_cesium(double ours)
{
    stage on = stage_of(workload_named("quadtree"), QUADTREE_TILES);
    double theirs = time_cesium(&on);
    if (theirs == 0) {
        printf("\nCesiumJS was skipped: it needs Node, and `npm ci` in tests/cesium.\n");
        return;
    }
    printf("\nCesiumJS's traversal of `quadtree`: %s a camera, %s ours.\n", seconds(theirs).text,
           times(theirs / ours).text);
    want_at_least(theirs / ours, 100, times, "Library, `quadtree`, against CesiumJS");
}

void bench_library(const settings *given)
{
    print_heading("Library, with 500 views", COLUMNS("`loop`"));
    worst slowest = {0};
    double plain = 0;
    double quadtree = 0;
    for (const workload *work = main_workloads; work->name != NULL; work++) {
        if (!is_wanted(given, work->name)) {
            continue;
        }
        if (given->roots != 0) {
            measure(given, work, given->roots, true);
            continue;
        }
        row rows[4] = {0};
        static const size_t sizes[] = {TINY, MILLION / 100, MILLION / 10, MILLION};
        for (size_t at = 0; at < LOD_COUNT_OF(sizes) && (at == 0 || rows[0].roots > 0); at++) {
            rows[at] = measure(given, work, sizes[at], true);
            consider(&slowest, rows[at].fast.seconds / rows[at].baseline, work->name);
        }
        row large = rows[3];
        if (work == main_workloads) {
            measure(given, work, (size_t)10 * MILLION, true);
            plain = rows[2].fast.seconds;
            want_at_most(large.root_memory, 220, bytes, "Memory per root, `plain`");
            want_at_most(large.fast.view_memory, 80 * 1024, bytes,
                         "Memory per sparse view, `plain`");
        }
        if (work->is_quadtree) {
            quadtree = large.fast.seconds;
        }
        if (has_speed_target(work->name)) {
            want_at_least(large.baseline / large.fast.seconds, 1500, times,
                          "Library, `%s`, against `loop`", work->name);
        }
    }
    if (slowest.name != NULL) {
        want_at_least(1 / slowest.value, 1, times,
                      "Library at any size, against `loop` (worst: `%s`)", slowest.name);
    }
    if (plain > 0) {
        print_three_js(MILLION / 10, plain);
    }
    if (quadtree > 0) {
        print_cesium(quadtree);
    }
}

/* In a small scene most roots are near the eye, and there is little to skip. */
static void measure_small(const settings *given, const workload *work)
{
    if (given->roots == 0) {
        row tiny = measure(given, work, TINY, false);
        row small = measure(given, work, MILLION / 100, false);
        want_at_least(fmin(tiny.baseline / tiny.fast.seconds, small.baseline / small.fast.seconds),
                      1, times, "`%s` in small scenes, against `scan`", work->name);
    }
}

void bench_shapes(const settings *given)
{
    print_heading("Awkward shapes", COLUMNS("`scan`"));
    worst slowest = {0};
    for (const workload *work = awkward_workloads; work->name != NULL; work++) {
        if (is_wanted(given, work->name)) {
            if (work->toggles) {
                measure_small(given, work);
            }
            row out = measure(given, work, full_size(given), false);
            consider(&slowest, out.fast.seconds / out.baseline, work->name);
        }
    }
    if (slowest.name != NULL) {
        want_at_least(1 / slowest.value, 1, times, "Awkward shapes, against `scan` (worst: `%s`)",
                      slowest.name);
    }
}

/* What scene.evaluate does: a view that lives for one step. */
static camera_cost time_what_if(const stage *on, lod_scene *scene, lod_evaluator evaluator,
                                double duration)
{
    static made_camera made;
    lod_stepper *stepper = must_have(lod_stepper_create());
    double start = processor_time();
    size_t count = 0;
    size_t reported = 0;
    for (; processor_time() - start < duration; count++) {
        lod_view *view = NULL;
        lod_changes changes;
        lod_view_options options = stage_options(on, count);
        walk along = stage_walk(on, count);
        stage_camera(on, &along, 0, &made);
        must(lod_view_open(scene, &options, evaluator, &view, &error));
        must(lod_view_step(view, &made.camera, stepper, &changes, &error));
        reported += changes.count;
        lod_view_close(view);
    }
    lod_stepper_destroy(stepper);
    return (camera_cost){(processor_time() - start) / (double)count,
                         (double)reported / (double)count};
}

static void measure_what_if(const settings *given, const char *name)
{
    stage on = stage_of(workload_named(name), full_size(given));
    lod_scene *scene = stage_scene(&on);
    camera_cost fast = time_what_if(&on, scene, given->evaluator, given->duration);
    double scan = time_what_if(&on, scene, LOD_EVALUATOR_REFERENCE, given->duration).seconds;
    printf("| `evaluate`, on `%s` | %s | %s | %s | %s | %s | | |\n", name,
           amount((double)on.root_count).text, seconds(fast.seconds).text,
           amount(fast.changes).text, seconds(scan).text, times(scan / fast.seconds).text);
    lod_scene_destroy(scene);
}

void bench_options(const settings *given)
{
    print_heading("Beyond UsdLod", COLUMNS("`scan`"));
    for (const workload *work = option_workloads; work->name != NULL; work++) {
        if (!is_wanted(given, work->name)) {
            continue;
        }
        if (strcmp(work->name, "custom") == 0) {
            measure_small(given, work);
        }
        row out = measure(given, work, full_size(given), false);
        if (strcmp(work->name, "budget") == 0) {
            row without = measure(given, main_workloads, full_size(given), false);
            want_at_most(out.fast.seconds / without.fast.seconds, 5, times,
                         "A step with a budget over one without");
        }
    }
    if (is_wanted(given, "evaluate")) {
        measure_what_if(given, "plain");
        measure_what_if(given, "city");
        measure_what_if(given, "quadtree");
    }
}

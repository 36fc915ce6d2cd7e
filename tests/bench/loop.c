/* The fairest baseline: what a renderer would write with UsdLod's queries. It takes the metric and
 * the level of each active root from flat arrays, and does nothing else. */
#include "heuristic/metric.h"
#include "sections.h"

typedef struct flat_scene {
    size_t count;
    const lod_heuristic **heuristics;
    lod_transform *transforms;
    float *levels;
} flat_scene;

/* The first that serves imaging, or NULL. */
static const lod_heuristic *heuristic_of(const lod_scene *scene, const lod_root *root)
{
    for (size_t at = 0; at < root->heuristic_count; at++) {
        const lod_heuristic_use *use = &root->heuristics[at];
        const lod_heuristic *found =
            use->in_place != NULL ? use->in_place : lod_scene_find_heuristic(scene, use->name);
        if (found->domain.size == 0 || lod_text_equal(found->domain, lod_text_of("imaging"))) {
            return found;
        }
    }
    return NULL;
}

static flat_scene flatten(lod_scene *scene, const lod_camera *camera)
{
    lod_view_options options = lod_view_options_default();
    lod_stepper *stepper = must_have(lod_stepper_create());
    lod_reader *reader = must_have(lod_reader_create());
    lod_view *view = NULL;
    lod_changes active;
    must(lod_view_open(scene, &options, LOD_EVALUATOR_FAST, &view, &error));
    must(lod_view_step(view, camera, stepper, &active, &error));
    flat_scene flat = {0, must_have(calloc(active.count + 1, sizeof(lod_heuristic *))),
                       must_have(calloc(active.count + 1, sizeof(lod_transform))),
                       must_have(calloc(active.count + 1, sizeof(float)))};
    for (size_t at = 0; at < active.count; at++) {
        lod_root root;
        must(lod_scene_find_root(scene, active.list[at].key, reader, &root));
        flat.transforms[flat.count] = root.transform;
        flat.heuristics[flat.count] = heuristic_of(scene, &root);
        flat.count += flat.heuristics[flat.count] != NULL;
    }
    lod_view_close(view);
    lod_reader_destroy(reader);
    lod_stepper_destroy(stepper);
    return flat;
}

static void free_flat(const flat_scene *flat)
{
    free(flat->levels);
    free(flat->transforms);
    free(flat->heuristics);
}

static void loop(const flat_scene *flat, const lod_eye *eye)
{
    lod_frustum frustum;
    lod_frustum_init(&frustum, eye);
    for (size_t at = 0; at < flat->count; at++) {
        const lod_heuristic *heuristic = flat->heuristics[at];
        const lod_transform *transform = &flat->transforms[at];
        double metric = heuristic->type == LOD_HEURISTIC_SCREEN_SIZE
                            ? lod_size_in(heuristic, transform, &frustum, true)
                        : heuristic->type == LOD_HEURISTIC_SCREEN_ERROR
                            ? lod_error_in(heuristic, transform, &frustum, 16, true)
                            : lod_distance(heuristic, transform, eye->position);
        flat->levels[at] = lod_level(heuristic, metric);
    }
}

double time_loop(const stage *on, lod_scene *scene, double duration)
{
    enum {
        PLACES = 3,
    };
    static made_camera made;
    double total = 0;
    flat_scene flat = {0};
    for (size_t place = 0; place < PLACES; place++) {
        walk along = stage_walk(on, place);
        stage_camera(on, &along, 0, &made);
        /* Where every root is active, the place makes no difference. */
        if (flat.count != on->root_count) {
            free_flat(&flat);
            flat = flatten(scene, &made.camera);
        }
        loop(&flat, made.eyes);
        size_t batch = 1 + 10000 / (flat.count + 1); /* between looks at the clock */
        size_t count = 0;
        double start = processor_time();
        for (; count % batch != 0 || processor_time() - start < duration / PLACES; count++) {
            loop(&flat, made.eyes);
        }
        total += (processor_time() - start) / (double)count;
    }
    free_flat(&flat);
    return total / PLACES;
}

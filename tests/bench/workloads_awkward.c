/* Shapes that the index was not designed around, and the options beyond UsdLod. */
#include "workload.h"

#include <stdio.h>

enum {
    NESTED = 100000,
    DOMAINS = 8,
};

static void dense_root(const stage *on, size_t number, dice *roll, lod_root *root, made_root *made)
{
    (void)on, (void)made;
    root->transform.translation = any_point(roll, 200);
    root->transform.translation.x += 5e4 * (double)(number % 4);
}

static void scaled_root(const stage *on, size_t number, dice *roll, lod_root *root, made_root *made)
{
    (void)on, (void)number, (void)made;
    double scale = magnitude(roll, 1e-3, 1e2);
    for (size_t axis = 0; axis < 3; axis++) {
        root->transform.axis[axis] = lod_scale(root->transform.axis[axis], scale);
    }
}

static void sheared_root(const stage *on, size_t number, dice *roll, lod_root *root,
                         made_root *made)
{
    turn_root(on, number, roll, root, made);
    lod_vec3 *axis = root->transform.axis;
    axis[0] = lod_add(axis[0], lod_scale(axis[1], between(roll, -1, 1)));
}

static void own_root(const stage *on, size_t number, dice *roll, lod_root *root, made_root *made)
{
    (void)on, (void)number;
    double first = between(roll, 10, 80);
    double second = first + between(roll, 10, 200);
    set_thresholds(&made->own, LOD_HEURISTIC_DISTANCE, first, second,
                   second + between(roll, 10, 500));
    made->own.heuristic.threshold_count = 1 + below(roll, 3);
    made->uses[0].in_place = &made->own.heuristic;
    root->item_count = made->own.heuristic.threshold_count + 1;
}

/* Root 0 stands in the middle, and shows its first item to about half of the world. */
static void nested_root(const stage *on, size_t number, dice *roll, lod_root *root, made_root *made)
{
    static const lod_text items[] = {{"inside", 6}, {"outside", 7}};
    (void)roll;
    if (number == 0) {
        double reach = on->side * 0.4;
        set_thresholds(&made->own, LOD_HEURISTIC_DISTANCE, reach, reach, reach);
        made->uses[0].in_place = &made->own.heuristic;
        root->item_count = 2;
        root->item_names = items;
        root->transform = lod_transform_at((lod_vec3){on->side / 2, 0, on->side / 2});
    } else if (number <= NESTED) {
        (void)snprintf(made->path, sizeof made->path, "/World/Tile0/Tree0/inside/Tree%zu", number);
    }
}

static void look_down_on_all(const stage *on, size_t view, size_t step, made_camera *made)
{
    (void)view, (void)step;
    made->eyes[0].position.y = 500;
    made->eyes[0].rotation = (lod_quaternion){-1, 0, 0, 1};
    made->eyes[0].lens =
        (lod_lens){LOD_LENS_ORTHOGRAPHIC, -on->side, -on->side, on->side, on->side, 0, 1000};
}

static void zoom(const stage *on, size_t view, size_t step, made_camera *made)
{
    (void)on;
    made->eyes[0].lens = lens_of(55 + 25 * sin((double)view + (double)step / 100));
}

static lod_text domain_name(size_t number)
{
    return (lod_text){&"abcdefgh"[number % DOMAINS], 1};
}

static void domain_heuristic(size_t number, made_heuristic *made)
{
    plain_heuristic(number, made);
    made->heuristic.domain = domain_name(number);
}

static void domain_root(const stage *on, size_t number, dice *roll, lod_root *root, made_root *made)
{
    (void)on, (void)number;
    root->default_index = 3;
    root->heuristic_count = 1 + below(roll, 3);
    for (size_t at = 0; at < root->heuristic_count; at++) {
        made->uses[at] = (lod_heuristic_use){heuristic_name(below(roll, MOST_NAMED))};
    }
}

static void domain_options(size_t view, lod_view_options *options)
{
    static lod_text domains[DOMAINS];
    dice roll = dice_of(view);
    options->domains = domains;
    options->domain_count = 1 + below(&roll, DOMAINS);
    for (size_t at = 0; at < options->domain_count; at++) {
        domains[at] = domain_name(below(&roll, DOMAINS));
    }
}

static void exact_options(size_t view, lod_view_options *options)
{
    (void)view;
    options->blend = true;
}

static void banded_heuristic(size_t number, made_heuristic *made)
{
    workload_named("blend")->named(number, made);
}

const workload awkward_workloads[] = {
    {"ids", MOST_NAMED, plain_heuristic, .has_ids = true},
    {"dense", MOST_NAMED, plain_heuristic, dense_root, .clustered = true},
    {"sizes", 1, sphere_heuristic, scaled_root, .has_lens = true},
    {"shear", MOST_NAMED, box_heuristic, sheared_root},
    {"own", 1, plain_heuristic, own_root},
    {"nest", MOST_NAMED, plain_heuristic, nested_root},
    {"map", 1, outline_heuristic, .camera = look_down_on_all},
    {"zoom", 1, outline_heuristic, .camera = zoom},
    {"toggle", MOST_NAMED, plain_heuristic, .toggles = true},
    {"domains", MOST_NAMED, domain_heuristic, domain_root, domain_options},
    {"fades", MOST_NAMED, banded_heuristic, turn_root, exact_options},
    {NULL},
};

static void stereo(const stage *on, size_t view, size_t step, made_camera *made)
{
    (void)on, (void)view, (void)step;
    made->eyes[1] = made->eyes[0];
    made->eyes[1].position.x += 0.064;
    made->camera.eye_count = 2;
}

static void players(const stage *on, size_t view, size_t step, made_camera *made)
{
    for (size_t at = 0; at < MOST_EYES; at++) {
        walk along = stage_walk(on, view * MOST_EYES + at);
        made->eyes[at] = walk_eye(&along, step);
    }
    made->camera.eye_count = MOST_EYES;
}

/* As for physics, which matters only close by. */
static void close_heuristic(size_t number, made_heuristic *made)
{
    plain_heuristic(number, made);
    for (size_t at = 0; at < 3; at++) {
        made->thresholds[at] /= 5;
    }
}

static void sway_bias(const stage *on, size_t view, size_t step, made_camera *made)
{
    (void)on;
    made->camera.bias = 1 + 0.2 * sin((double)view + (double)step / 100);
}

static void relative_options(size_t view, lod_view_options *options)
{
    (void)view;
    options->hysteresis.relative = 0.05;
}

static void uncut_options(size_t view, lod_view_options *options)
{
    (void)view;
    options->cull = false;
}

/* One heuristic in eight follows the frame time. */
static void signal_heuristic(size_t number, made_heuristic *made)
{
    plain_heuristic(number, made);
    if (number % 8 == 0) {
        double first = 8 + (double)number / 8;
        set_thresholds(made, LOD_HEURISTIC_SIGNAL, first, first + 8, first + 16);
        made->heuristic.signal = lod_text_of("frame_ms");
    }
}

static void send_signal(const stage *on, size_t view, size_t step, made_camera *made)
{
    (void)on;
    made->signal =
        (lod_signal){lod_text_of("frame_ms"), 16 + 2 * sin((double)view + (double)step / 100)};
    made->camera.signals = &made->signal;
    made->camera.signal_count = 1;
}

static const char *parse_ground(const lod_field *fields, size_t count, void *state, size_t *culprit)
{
    (void)fields, (void)state;
    *culprit = 1;
    return count == 1 ? NULL : "takes thresholds alone";
}

static double measure_ground(const void *state, const lod_transform *transform, const lod_eye *eye)
{
    (void)state;
    lod_vec3 offset = lod_sub(eye->position, transform->translation);
    return fabs(offset.x) + fabs(offset.y) + fabs(offset.z);
}

static double bound_ground(const void *state, const lod_transform *transform, double *slope)
{
    (void)state, (void)transform;
    *slope = 1;
    return 0;
}

const lod_custom_type ground_distance = {
    LOD_CUSTOM_VERSION, "streets", 0, parse_ground, measure_ground, bound_ground,
};

static void custom_heuristic(size_t number, made_heuristic *made)
{
    plain_heuristic(number, made);
    for (size_t at = 0; at < 3; at++) {
        made->numbers[at] = made->thresholds[at];
    }
    made->field = (lod_field){lod_text_of("thresholds"), made->numbers, 3};
    made->heuristic.type = LOD_HEURISTIC_OTHER;
    made->heuristic.type_name = lod_text_of(ground_distance.name);
    made->heuristic.fields = &made->field;
    made->heuristic.field_count = 1;
}

static void costly_root(const stage *on, size_t number, dice *roll, lod_root *root, made_root *made)
{
    static const uint64_t triangles[] = {20000, 4000, 500, 0};
    (void)on, (void)number, (void)roll, (void)made;
    root->costs = triangles;
}

/* About half of what a view in the open would show. */
static void budget_options(size_t view, lod_view_options *options)
{
    (void)view;
    options->has_budget = true;
    options->budget = 4000000;
}

const workload option_workloads[] = {
    {"stereo", MOST_NAMED, plain_heuristic, .camera = stereo},
    {"players", MOST_NAMED, close_heuristic, .camera = players},
    {"bias", MOST_NAMED, plain_heuristic, .camera = sway_bias},
    {"relative", MOST_NAMED, plain_heuristic, .options = relative_options},
    {"nocull", 1, outline_heuristic, .options = uncut_options, .has_lens = true},
    {"signal", MOST_NAMED, signal_heuristic, .camera = send_signal},
    {"custom", MOST_NAMED, custom_heuristic},
    {"budget", MOST_NAMED, plain_heuristic, costly_root, budget_options},
    {NULL},
};

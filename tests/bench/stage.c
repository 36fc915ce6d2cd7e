#include "report.h"
#include "workload.h"

#include <stdio.h>
#include <string.h>

#define STRIDE 0.25                    /* metres in a step */
#define TURN (0.5 * M_PI / 180)        /* radians in a step */
#define NEIGHBOURHOOD 400.0            /* the side of a walk among clustered roots */
#define VIEW_SEEDS ((uint64_t)1 << 40) /* roots take the seeds below */

enum {
    TILE_ROOTS = 1000,
};

const workload *workload_named(const char *name)
{
    const workload *lists[] = {main_workloads, awkward_workloads, option_workloads};
    for (size_t at = 0; at < 3; at++) {
        for (const workload *work = lists[at]; work->name != NULL; work++) {
            if (strcmp(work->name, name) == 0) {
                return work;
            }
        }
    }
    return NULL;
}

stage stage_of(const workload *work, size_t root_count)
{
    if (strcmp(work->name, "earth") == 0 && root_count > earth_place_count()) {
        root_count = earth_place_count();
    }
    if (work->is_quadtree) {
        return (stage){work, root_count < QUADTREE_TILES ? root_count : QUADTREE_TILES, 0,
                       QUADTREE_SIDE};
    }
    return (stage){work, root_count, 0, 10 * sqrt((double)root_count)};
}

lod_text heuristic_name(size_t number)
{
    static char names[MOST_NAMED][8];
    if (names[number][0] == '\0') {
        (void)snprintf(names[number], sizeof names[number], "h%u", (unsigned)number % MOST_NAMED);
    }
    return lod_text_of(names[number]);
}

lod_lens lens_of(double fov_y)
{
    lod_lens lens;
    must(lod_lens_from_fov(fov_y, 16.0 / 9, 0.1, 10000, &lens, &error));
    return lens;
}

void stage_root(const stage *on, size_t number, lod_root *root, made_root *made)
{
    dice roll = dice_of(number);
    lod_vec3 position = {between(&roll, 0, on->side), 0, 0};
    position.z = between(&roll, 0, on->side);
    (void)snprintf(made->path, sizeof made->path, "/World/Tile%zu/Tree%zu", number / TILE_ROOTS,
                   number);
    made->uses[0] = (lod_heuristic_use){heuristic_name(below(&roll, on->work->named_count))};
    *root = (lod_root){
        .has_id = on->work->has_ids,
        .id = (uint32_t)number,
        .item_count = 4,
        .heuristics = made->uses,
        .heuristic_count = 1,
        .transform = lod_transform_at(position),
    };
    if (on->work->root != NULL) {
        on->work->root(on, number, &roll, root, made);
    }
    root->path = lod_text_of(made->path);
}

lod_vec3 stage_root_position(const stage *on, size_t number)
{
    lod_root root;
    made_root made;
    stage_root(on, number, &root, &made);
    return root.transform.translation;
}

lod_edit stage_edit(const stage *on, size_t first, size_t count)
{
    static made_heuristic heuristics[MOST_NAMED];
    static lod_named_heuristic named[MOST_NAMED];
    static made_root made[EDIT_SIZE];
    static lod_root roots[EDIT_SIZE];
    if (on->work->is_quadtree) {
        return (lod_edit){.roots = quadtree_roots(on->root_count) + first,
                          .root_count = count < EDIT_SIZE ? count : EDIT_SIZE};
    }
    lod_edit edit = {.heuristics = named, .roots = roots};
    for (size_t at = 0; first == 0 && at < on->work->named_count; at++) {
        on->work->named(at, &heuristics[at]);
        named[edit.heuristic_count++] =
            (lod_named_heuristic){heuristic_name(at), &heuristics[at].heuristic};
    }
    for (size_t at = 0; at < count && at < EDIT_SIZE; at++) {
        stage_root(on, first + at, &roots[edit.root_count++], &made[at]);
    }
    return edit;
}

lod_scene *stage_empty_scene(void)
{
    const lod_custom_type *types[] = {&ground_distance};
    return must_have(lod_scene_create(&(lod_scene_config){lod_limits_default(), types, 1}));
}

lod_scene *stage_scene(const stage *on)
{
    lod_scene *scene = stage_empty_scene();
    lod_scene_begin_load(scene);
    for (size_t first = 0; first < on->root_count; first += EDIT_SIZE) {
        lod_edit edit = stage_edit(on, first, on->root_count - first);
        must(lod_scene_edit(scene, &edit, &error));
    }
    lod_scene_tidy(scene);
    return scene;
}

lod_view_options stage_options(const stage *on, size_t view)
{
    lod_view_options options = lod_view_options_default();
    options.sparse = true;
    options.hysteresis.distance = 1;
    if (on->work->options != NULL) {
        on->work->options(view, &options);
    }
    return options;
}

walk stage_walk(const stage *on, size_t view)
{
    dice roll = dice_of(VIEW_SEEDS + view);
    walk along = {.view = view, .side = on->side, .heading = between(&roll, 0, 2 * M_PI)};
    if (on->work->clustered) {
        along.side = fmin(NEIGHBOURHOOD, on->side);
        along.corner = lod_sub(stage_root_position(on, below(&roll, on->root_count)),
                               (lod_vec3){along.side / 2, 0, along.side / 2});
    }
    double course = between(&roll, 0, 2 * M_PI);
    along.stride = (lod_vec3){STRIDE * cos(course), 0, STRIDE * sin(course)};
    along.start.x = between(&roll, 0, along.side);
    along.start.z = between(&roll, 0, along.side);
    return along;
}

static double bounce(double distance, double side)
{
    return fabs(distance - 2 * side * floor(distance / (2 * side) + 0.5));
}

/* It walks straight on while it turns, so that it keeps coming to new ground. */
lod_eye walk_eye(const walk *along, size_t step)
{
    lod_vec3 free = lod_add(along->start, lod_scale(along->stride, (double)step));
    lod_vec3 inside = {bounce(free.x, along->side), 1.7, bounce(free.z, along->side)};
    double half_turn = (along->heading + TURN * (double)step) / 2;
    return (lod_eye){lod_add(along->corner, inside), {0, sin(half_turn), 0, cos(half_turn)}};
}

void stage_camera(const stage *on, const walk *along, size_t step, made_camera *made)
{
    static lod_lens lens;
    if (lens.type == LOD_LENS_NONE) {
        lens = lens_of(60);
    }
    made->eyes[0] = walk_eye(along, step);
    made->eyes[0].lens = on->work->has_lens ? lens : (lod_lens){0};
    made->camera = lod_camera_of(made->eyes);
    if (on->work->camera != NULL) {
        on->work->camera(on, along->view, step, made);
    }
}

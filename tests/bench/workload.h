/* The benchmark's scenes and cameras. All are seeded, and the same on every run. */
#ifndef LOD_BENCH_WORKLOAD_H
#define LOD_BENCH_WORKLOAD_H

#include "support/random.h"

#include <lod/lod.h>

enum {
    EDIT_SIZE = 2000, /* roots in each edit that builds a scene */
    MOST_NAMED = 64,
    MOST_EYES = 256,
    QUADTREE_TILES = 349525, /* ten full levels */
    QUADTREE_SIDE = 10000,   /* metres */
};

/* A heuristic with the memory that it points to. */
typedef struct made_heuristic {
    lod_heuristic heuristic;
    float thresholds[3], blends[3];
    double numbers[3];
    lod_field field;
} made_heuristic;

/* A root with the memory that it points to. */
typedef struct made_root {
    char path[96];
    lod_heuristic_use uses[4];
    made_heuristic own;
} made_root;

/* A camera with the memory that it points to. */
typedef struct made_camera {
    lod_camera camera;
    lod_signal signal;
    lod_eye eyes[MOST_EYES];
} made_camera;

typedef struct stage stage;

/* Any function may be NULL. */
typedef struct workload {
    const char *name;
    size_t named_count;
    void (*named)(size_t number, made_heuristic *made);

    /* Each changes what the plain workload would have. */
    void (*root)(const stage *on, size_t number, dice *roll, lod_root *root, made_root *made);
    void (*options)(size_t view, lod_view_options *options);
    void (*camera)(const stage *on, size_t view, size_t step, made_camera *made);

    bool has_lens;
    bool has_ids;   /* otherwise roots are keyed by their paths */
    bool clustered; /* cameras start beside a root, not just anywhere */
    bool churns, toggles;
    bool is_quadtree; /* its roots are imported from a tileset */
} workload;

/* A workload at one size. */
struct stage {
    const workload *work;
    size_t root_count;
    size_t oldest; /* the roots before it have been churned away */
    double side;   /* of a square with 100 square metres for each root */
};

/* The workloads of the targets; scenes of awkward shapes; and one for each option beyond UsdLod.
 * Each list ends with a NULL name. */
extern const workload main_workloads[], awkward_workloads[], option_workloads[];

const workload *workload_named(const char *name);

/* `root_count` is lowered if the workload has fewer, and is 0 if its data is missing. */
stage stage_of(const workload *work, size_t root_count);

/* Up to EDIT_SIZE roots from `first` on; the first edit has the heuristics too. It lasts until the
 * next call. Numbers past the stage's count give more roots like the others. */
lod_edit stage_edit(const stage *on, size_t first, size_t count);

lod_scene *stage_empty_scene(void);
lod_scene *stage_scene(const stage *on);
lod_view_options stage_options(const stage *on, size_t view);
void stage_root(const stage *on, size_t number, lod_root *root, made_root *made);
lod_vec3 stage_root_position(const stage *on, size_t number);

/* A view's walk, worked out once so that each of its cameras costs little. */
typedef struct walk {
    size_t view;
    lod_vec3 corner, start, stride; /* it bounces about inside a square */
    double side, heading;
} walk;

walk stage_walk(const stage *on, size_t view);
lod_eye walk_eye(const walk *along, size_t step);
void stage_camera(const stage *on, const walk *along, size_t step, made_camera *made);

/* For the files that define workloads. */
void set_thresholds(made_heuristic *made, lod_heuristic_type type, double first, double second,
                    double third);
void plain_heuristic(size_t number, made_heuristic *made);
void box_heuristic(size_t number, made_heuristic *made);
void sphere_heuristic(size_t number, made_heuristic *made);
void outline_heuristic(size_t number, made_heuristic *made);
void turn_root(const stage *on, size_t number, dice *roll, lod_root *root, made_root *made);
lod_text heuristic_name(size_t number);
lod_lens lens_of(double fov_y);
size_t earth_place_count(void);
void write_quadtree(const char *path, size_t count);
const lod_root *quadtree_roots(size_t count); /* they last until another count is asked for */
extern const lod_custom_type ground_distance;

#endif

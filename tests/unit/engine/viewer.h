/* One viewer with a view for every evaluator, which must all agree with the reference. */
#ifndef LOD_TESTS_ENGINE_VIEWER_H
#define LOD_TESTS_ENGINE_VIEWER_H

#include "world.h"

enum {
    MOST_EYES = 20,
};

typedef struct viewer {
    lod_view *views[4]; /* the reference first */
    size_t view_count;
    lod_stepper *stepper;
    change_list held;
    lod_eye eyes[MOST_EYES];
    lod_signal signals[2];
    lod_camera camera;
    lod_vec3 velocity;
    lod_quaternion spin;
    size_t changes_seen;
} viewer;

void viewer_open(viewer *self, world *maker, lod_scene *scene);
void viewer_close(viewer *self);

/* Each changes the camera, and takes no step. */
void viewer_walk(viewer *self, world *maker);
void viewer_upset(viewer *self, world *maker);

void viewer_set(viewer *self, const lod_view_options *options);
void viewer_override(viewer *self, const lod_override *overrides, size_t count);

/* With its camera, or with none. */
void viewer_step(viewer *self, bool with_camera);

/* What a new view of the scene, with the viewer's options and camera, is first told. */
void viewer_look_afresh(viewer *self, lod_scene *scene, lod_evaluator evaluator, change_list *told);

/* Snapshots must be what was reported. */
void viewer_check_snapshots(viewer *self);

#endif

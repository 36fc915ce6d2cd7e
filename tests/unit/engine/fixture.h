/* A scene with one view, edited and looked at in a line each. */
#ifndef LOD_TESTS_ENGINE_FIXTURE_H
#define LOD_TESTS_ENGINE_FIXTURE_H

#include "check.h"

/* The scene begins with the heuristic "h": imaging, by distance, with thresholds 10, 20 and 30. */
extern lod_scene *scene;
extern lod_view *view;
extern lod_stepper *stepper;
extern lod_changes changes;

int set_up(void **state);
int tear_down(void **state);

#define TEST(name) static void name(void **state __attribute__((unused)))
#define FIXED(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

/* As "h" is. */
lod_heuristic near_heuristic(void);

/* At this place on the x axis, with the items a, b, c and d, and the heuristic "h". */
lod_root root_at(const char *path, double x);

lod_status put_root(lod_root root);

/* Roots with the ids from `first` on, each as far along the x axis as its id times `spacing`. Their
 * paths are `prefix` and the id. */
void put_many(const char *prefix, uint32_t first, uint32_t count, double spacing);

/* Removes the ids below `count`, but for the multiples of `spared`, if that is above 0. */
void remove_many(uint32_t count, uint32_t spared);

lod_status put_heuristic(const char *name, const lod_heuristic *heuristic);
lod_status put_override(const char *path, lod_override_mode mode, float index);
lod_status remove_root(const char *path);
lod_status move_root(const char *path, double x);

/* Steps the view, and spells out the changes in order of key: "#7=0 /A=1.5 /B=nil". */
const char *look_with(const lod_camera *camera);
const char *look_from(double x);

#endif

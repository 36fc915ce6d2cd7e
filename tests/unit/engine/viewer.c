#include "viewer.h"

static void scatter_eyes(viewer *self, world *maker)
{
    dice *roll = &maker->roll;
    self->camera.eye_count =
        chance(roll, 0.75) ? 1 : 1 + below(roll, chance(roll, 0.3) ? MOST_EYES : 3);
    for (size_t at = 0; at < self->camera.eye_count; at++) {
        self->eyes[at].position = world_place(maker);
        self->eyes[at].rotation =
            maker->style.whole ? (lod_quaternion){.w = 1} : any_rotation(roll);
        self->eyes[at].lens = world_lens(maker);
    }
}

void viewer_open(viewer *self, world *maker, lod_scene *scene)
{
    *self = (viewer){.stepper = lod_stepper_create(), .signals = {{TEXT("s0")}, {TEXT("s1")}}};
    lod_view_options options = world_options(maker);
    for (lod_evaluator which = LOD_EVALUATOR_REFERENCE; which > LOD_EVALUATOR_FAST; which--) {
        if (lod_evaluator_available(which)) {
            assert_ok(
                lod_view_open(scene, &options, which, &self->views[self->view_count++], &error));
        }
    }
    self->camera = lod_camera_of(self->eyes);
    self->camera.signals = self->signals;
    self->camera.signal_count = below(&maker->roll, 3);
    scatter_eyes(self, maker);
}

void viewer_close(viewer *self)
{
    for (size_t at = 0; at < self->view_count; at++) {
        lod_view_close(self->views[at]);
    }
    lod_stepper_destroy(self->stepper);
    change_list_free(&self->held);
}

static void change_course(viewer *self, world *maker)
{
    dice *roll = &maker->roll;
    const world_style *style = &maker->style;
    lod_vec3 way = lod_sub(world_place(maker), self->eyes[0].position);
    double speed = chance(roll, 0.2) ? 0 : magnitude(roll, 0.01, 3) * style->unit;
    lod_vec3 axis = any_point(roll, chance(roll, 0.3) ? 0 : magnitude(roll, 1e-4, 0.05));
    self->velocity = lod_scale(way, speed / (lod_length(way) + 1e-30));
    self->spin = (lod_quaternion){axis.x, axis.y, axis.z, 0};
    if (style->whole) {
        bool along_x = fabs(way.x) > fabs(way.z);
        self->velocity = (lod_vec3){copysign(along_x, way.x), 0, copysign(!along_x, way.z)};
        self->spin = (lod_quaternion){0};
    }
}

void viewer_walk(viewer *self, world *maker)
{
    if (chance(&maker->roll, 0.04) || self->changes_seen == 0) {
        change_course(self, maker);
    }
    for (size_t at = 0; at < self->camera.eye_count; at++) {
        lod_eye *eye = &self->eyes[at];
        lod_quaternion turn = eye->rotation;
        eye->position = lod_add(eye->position, lod_scale(self->velocity, at % 2 ? -1 : 1));
        eye->rotation = (lod_quaternion){
            turn.x + self->spin.x * turn.w, turn.y + self->spin.y * turn.w,
            turn.z + self->spin.z * turn.w,
            turn.w - self->spin.x * turn.x - self->spin.y * turn.y - self->spin.z * turn.z};
    }
    double change = between(&maker->roll, -3, 3);
    double *signal = &self->signals[below(&maker->roll, 2)].value;
    *signal =
        fmod(fabs(*signal + (maker->style.whole ? round(change) : change * maker->style.unit)),
             90 * maker->style.unit);
}

void viewer_upset(viewer *self, world *maker)
{
    dice *roll = &maker->roll;
    lod_eye *eye = &self->eyes[below(roll, self->camera.eye_count)];
    double widest_bias = maker->style.wild ? 1e9 : 3;
    switch (below(roll, 8)) {
    case 0:
        scatter_eyes(self, maker);
        break;
    case 1:
        eye->position = world_place(maker);
        break;
    case 2:
        eye->lens = world_lens(maker);
        break;
    case 3:
        eye->lens.top += (eye->lens.top - eye->lens.bottom) * between(roll, -0.05, 0.05);
        break;
    case 4:
        self->camera.bias = chance(roll, 0.5) ? 1 : magnitude(roll, 1 / widest_bias, widest_bias);
        break;
    case 5:
        self->camera.signal_count = below(roll, 3);
        break;
    case 6:
        eye->rotation = maker->style.whole ? (lod_quaternion){0, 1, 0, 0} : any_rotation(roll);
        break;
    default:
        self->camera.cut = true;
    }
}

void viewer_set(viewer *self, const lod_view_options *options)
{
    for (size_t at = 0; at < self->view_count; at++) {
        assert_ok(lod_view_set(self->views[at], options, &error));
    }
}

void viewer_override(viewer *self, const lod_override *overrides, size_t count)
{
    for (size_t at = 0; at < self->view_count; at++) {
        assert_ok(lod_view_override(self->views[at], overrides, count, &error));
    }
}

void viewer_step(viewer *self, bool with_camera)
{
    change_list wanted = {0};
    change_list got = {0};
    lod_changes reference = {0};
    for (size_t at = 0; at < self->view_count; at++) {
        lod_changes changes;
        assert_ok(lod_view_step(self->views[at], with_camera ? &self->camera : NULL, self->stepper,
                                &changes, &error));
        change_list_set(at == 0 ? &wanted : &got, &changes);
        if (at == 0) {
            reference = changes;
            continue;
        }
        assert_same_changes(&got, &wanted);
        assert_true(changes.reset == reference.reset && changes.bias == reference.bias &&
                    changes.over_budget == reference.over_budget);
        assert_int_equal(changes.cost, reference.cost);
    }
    const lod_view_options *options = lod_view_get_options(self->views[0]);
    assert_true(!options->has_budget || reference.over_budget || reference.cost <= options->budget);
    change_list_apply(&self->held, &wanted, reference.reset);
    self->changes_seen += wanted.count;
    self->camera.cut = false;
    change_list_free(&got);
    change_list_free(&wanted);
}

void viewer_check_snapshots(viewer *self)
{
    change_list got = {0};
    for (size_t at = 0; at < self->view_count; at++) {
        lod_changes changes;
        assert_ok(lod_view_snapshot(self->views[at], self->stepper, &changes, &error));
        change_list_set(&got, &changes);
        assert_same_changes(&got, &self->held);
    }
    change_list_free(&got);
}

void viewer_look_afresh(viewer *self, lod_scene *scene, lod_evaluator evaluator, change_list *told)
{
    lod_view *view = NULL;
    lod_changes changes;
    assert_ok(lod_view_open(scene, lod_view_get_options(self->views[0]), evaluator, &view, &error));
    assert_ok(lod_view_step(view, &self->camera, self->stepper, &changes, &error));
    change_list_set(told, &changes);
    lod_view_close(view);
}

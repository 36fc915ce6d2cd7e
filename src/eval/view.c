#include "eval/view.h"

#include "eval/options.h"

#include <inttypes.h>

static void renumber(lod_history_reader *reader, const lod_renumbering *slots, lod_meter *meter)
{
    lod_view *view = LOD_OWNER(reader, lod_view, reader);
    assert(view->state != NULL);
    lod_ops_of(view->evaluator)->renumber(view->state, slots, meter);
    lod_budget_renumber(&view->budget, view->evaluator, slots, meter);
    lod_tracker_renumber(&view->tracker, slots, meter);
}

lod_status lod_view_open(lod_scene *scene, const lod_view_options *options, lod_evaluator evaluator,
                         lod_view **view, lod_error *error)
{
    if (!lod_evaluator_available(evaluator)) {
        return lod_fail(error, LOD_UNAVAILABLE, "this processor cannot run the %s evaluator",
                        lod_evaluator_name(evaluator));
    }
    lod_view *made = lod_calloc(1, sizeof *made);
    if (made == NULL) {
        return lod_fail_memory(error);
    }
    if (lod_options_copy(options, &made->options, error)) {
        lod_free(made);
        return error->status;
    }
    made->scene = scene;
    made->evaluator = evaluator;
    made->stepped_options = made->options;
    made->step_limit = INT64_MAX;
    made->reader.renumber = renumber;
    lod_overrides_init(&made->overrides, &made->meter);
    lod_history_attach(scene, &made->reader);
    lod_parking_note_view(scene, options->domains, options->domain_count);
    *view = made;
    return LOD_OK;
}

static void forget(lod_view *view, lod_meter *meter)
{
    if (view->state != NULL) {
        lod_ops_of(view->evaluator)->destroy(view->state, meter);
    }
    lod_budget_clear(&view->budget, view->evaluator, meter);
    lod_tracker_free(&view->tracker, meter);
    view->state = NULL;
    view->reader.seen = 0;
}

static void commit_options(lod_view *view)
{
    if (view->stepped_options != view->options) {
        lod_free(view->stepped_options);
        view->stepped_options = view->options;
    }
}

void lod_view_set_pause(lod_view *view, lod_pause pause)
{
    view->meter.pause = pause;
}

void lod_view_set_step_limit(lod_view *view, uint64_t work)
{
    view->step_limit = work < INT64_MAX ? (int64_t)work : INT64_MAX;
}

void lod_view_clear(lod_view *view)
{
    lod_meter_start(&view->meter, true);
    forget(view, &view->meter);
    lod_past_free(&view->past, &view->meter);
    lod_overrides_free(&view->overrides);
    lod_overrides_init(&view->overrides, &view->meter);
    lod_camera_copy_free(&view->cameras[0]);
    lod_camera_copy_free(&view->cameras[1]);
    view->camera = NULL;
}

void lod_view_close(lod_view *view)
{
    if (view == NULL) {
        return;
    }
    lod_view_set_pause(view, (lod_pause){0});
    lod_view_clear(view);
    lod_history_detach(view->scene, &view->reader);
    commit_options(view);
    lod_free(view->options);
    lod_free(view);
}

void lod_view_switch_scene(lod_view *view, lod_scene *scene)
{
    forget(view, NULL);
    lod_past_free(&view->past, NULL);
    lod_history_detach(view->scene, &view->reader);
    lod_history_attach(scene, &view->reader);
    lod_parking_note_view(scene, view->options->domains, view->options->domain_count);
    view->scene = scene;
}

lod_status lod_view_set(lod_view *view, const lod_view_options *options, lod_error *error)
{
    lod_view_options *copy = NULL;
    if (lod_options_copy(options, &copy, error)) {
        return error->status;
    }
    if (view->options != view->stepped_options) {
        lod_free(view->options);
    }
    view->options = copy;
    lod_past_free(&view->past, NULL);
    lod_parking_note_view(view->scene, copy->domains, copy->domain_count);
    return LOD_OK;
}

const lod_view_options *lod_view_get_options(const lod_view *view)
{
    return view->options;
}

lod_status lod_view_override(lod_view *view, const lod_override *overrides, size_t count,
                             lod_error *error)
{
    lod_meter_start(&view->meter, true);
    return lod_overrides_edit(&view->overrides, overrides, count, &view->scene->limits, error);
}

lod_status lod_view_restore(lod_view *view, const lod_held *held, lod_error *error)
{
    if (view->camera != NULL) {
        return lod_fail(error, LOD_CONFLICT, "the view has had a camera already");
    }
    lod_meter_start(&view->meter, true);
    return lod_past_add(&view->past, held, &view->meter, error);
}

bool lod_view_has_edits(const lod_view *view)
{
    return view->camera != NULL &&
           (!lod_view_remembers(view) || view->scene->edited_at > view->reader.seen ||
            view->options != view->stepped_options || view->overrides.waiting.count > 0);
}

bool lod_view_holds_moves(const lod_view *view)
{
    return view->tracker.pending.count > 0;
}

size_t lod_view_memory(const lod_view *view)
{
    size_t state = view->state == NULL ? 0 : lod_ops_of(view->evaluator)->memory(view->state);
    size_t options = sizeof *view->options;
    for (size_t at = 0; at < view->options->domain_count; at++) {
        options += sizeof(lod_text) + view->options->domains[at].size;
    }
    return sizeof *view + state + options + lod_camera_copy_memory(&view->cameras[0]) +
           lod_camera_copy_memory(&view->cameras[1]) + lod_overrides_memory(&view->overrides) +
           lod_past_memory(view->past) + lod_tracker_memory(&view->tracker) +
           lod_budget_memory(&view->budget, view->evaluator);
}

void lod_view_begin_step(const lod_view *view, const lod_camera_copy *camera, lod_stepper *stepper,
                         lod_step *step)
{
    lod_policy_cache *before = &stepper->policy_caches[LOD_BEFORE];
    lod_policy_cache *after = &stepper->policy_caches[LOD_AFTER];
    stepper->meter.pause = view->meter.pause;
    lod_meter_start(&stepper->meter, true);
    stepper->work_left = INT64_MAX;
    lod_policy_cache_init(before, view->scene, view->stepped_options, view->camera,
                          &view->overrides, LOD_BEFORE, &stepper->meter);
    lod_policy_cache_init(after, view->scene, view->options, camera, &view->overrides, LOD_AFTER,
                          &stepper->meter);
    *step = (lod_step){
        .scene = view->scene,
        .stepper = stepper,
        .before = lod_view_remembers(view) ? before : NULL,
        .after = after,
        .seen = view->reader.seen,
        .bias = camera->bias,
        .widths = view->options->hysteresis,
        .resets_hysteresis = !lod_view_remembers(view) || view->options != view->stepped_options,
        .counts_cost = view->options->has_budget || view->options->report_cost,
    };
    lod_step_begin(step);
}

static void evaluate(lod_view *view, lod_step *step, lod_changes *changes)
{
    const lod_evaluator_ops *ops = lod_ops_of(view->evaluator);
    *changes = (lod_changes){.reset = view->state == NULL};
    if (step->failed ||
        (view->state == NULL && (view->state = ops->create(view->evaluator)) == NULL)) {
        step->failed = true;
        return;
    }
    if (view->options->has_budget || view->stepped_options->has_budget) {
        changes->over_budget = !lod_budget_step(&view->budget, view->evaluator, view->state, step);
    } else {
        ops->step(view->state, step);
    }
    changes->budget_state = lod_budget_state(&view->budget);
    changes->bias = step->bias;
    changes->has_cost = step->counts_cost;
    changes->cost = step->counts_cost ? step->cost : 0;
    if (!step->failed) {
        lod_step_finish(step);
    }
}

/* The camera goes too, or taking in the next edit would repeat the same step. */
static lod_status refuse_work(lod_view *view, lod_error *error)
{
    view->camera = NULL;
    lod_past_free(&view->past, &view->meter);
    lod_fail(error, LOD_LIMIT,
             "the step is past the limit of %" PRId64
             " units of work: use fewer cameras, a lower bias or no budget",
             view->step_limit);
    error->limit = "step_work";
    return LOD_LIMIT;
}

lod_status lod_view_step(lod_view *view, const lod_camera *camera, lod_stepper *stepper,
                         lod_changes *changes, lod_error *error)
{
    lod_camera_copy *copy = view->camera;
    lod_view_prefetch(view);
    lod_meter_start(&view->meter, true);
    if (camera != NULL) {
        if (lod_camera_check(camera, error)) {
            return error->status;
        }
        copy = &view->cameras[copy == &view->cameras[0]];
        if (!lod_camera_copy_set(copy, camera)) {
            forget(view, &view->meter);
            return lod_fail_memory(error);
        }
    } else if (copy == NULL) {
        return lod_fail(error, LOD_CONFLICT, "the view has had no camera yet");
    }

    bool is_idle = camera == NULL && !lod_view_has_edits(view);
    if (!lod_view_remembers(view) || view->options->describe != view->stepped_options->describe) {
        forget(view, &view->meter);
    }
    lod_step step;
    lod_view_begin_step(view, copy, stepper, &step);
    stepper->work_left = view->step_limit;
    if (view->past != NULL) {
        step.resets_hysteresis = false;
        lod_past_find_roots(view->past, &step);
        lod_budget_restore(&view->budget, view->options->has_budget ? view->past->budget_state : 0);
    }
    step.resets_hysteresis |= camera != NULL && camera->cut;
    step.tracker = view->options->describe ? &view->tracker : NULL;
    evaluate(view, &step, &view->last);
    if (step.tracker != NULL && !step.failed) {
        view->last.descriptions = lod_tracker_finish(step.tracker, &step, is_idle);
    }
    view->camera = copy;
    view->reader.seen = lod_index_see(&view->scene->index);
    view->least_reach = step.least_reach;
    view->edited_roots = view->scene->edited_roots;
    view->moved_roots = view->scene->moved_roots;
    commit_options(view);
    if (view->overrides.waiting.count > 0) {
        lod_overrides_commit(&view->overrides);
    }
    if (step.failed) {
        forget(view, &view->meter);
        return stepper->work_left < 0 ? refuse_work(view, error) : lod_fail_memory(error);
    }
    lod_past_free(&view->past, &view->meter);
    *changes = view->last;
    changes->list = stepper->changes.at;
    changes->count = stepper->changes.count;
    return LOD_OK;
}

/* Measures and decides one root exactly, in doubles. Every evaluator ends up here. */
#include "eval/step.h"
#include "heuristic/metric.h"

#include <float.h>

/* For one root and one eye. */
enum {
    DISTANCE_WORK = 15,
    SPHERE_WORK = 25,
    OUTLINE_WORK = 60,
    ERROR_WORK = 60,
    PART_WORK = 15,
    CUSTOM_WORK = 100,
};

/* A root, and the eyes to measure it from. */
typedef struct measuring {
    const lod_rule *rule;
    const lod_transform *transform;
    const lod_frustum *frusta;
    const uint16_t *eyes; /* positions in `frusta`, or NULL for the first `count` */
    size_t count;
} measuring;

static const lod_frustum *frustum_at(const measuring *job, size_t at)
{
    return &job->frusta[job->eyes == NULL ? at : job->eyes[at]];
}

/* `work` is for each eye. The first one's is free of the step limit. */
static inline void spend_on_eyes(lod_step *step, const measuring *job, size_t work)
{
    lod_step_spend(step, work + 2 * job->rule->heuristic.threshold_count);
    if (job->count > 1) {
        lod_step_charge(step, (job->count - 1) * work);
    }
}

static double least_distance(lod_step *step, const measuring *job)
{
    double distance = INFINITY;
    spend_on_eyes(step, job, DISTANCE_WORK);
    for (size_t at = 0; at < job->count; at++) {
        distance = lod_min(
            lod_distance(&job->rule->heuristic, job->transform, frustum_at(job, at)->eye.position),
            distance);
    }
    return lod_clamp(distance / step->bias, -DBL_MAX, DBL_MAX);
}

static double greatest_size(lod_step *step, const measuring *job)
{
    const lod_heuristic *heuristic = &job->rule->heuristic;
    bool cull = step->after->options->cull;
    double size = 0;
    spend_on_eyes(step, job,
                  heuristic->projection == LOD_PROJECTED_EXTENT ? OUTLINE_WORK : SPHERE_WORK);
    for (size_t at = 0; at < job->count; at++) {
        const lod_frustum *frustum = frustum_at(job, at);
        if (lod_frustum_has_lens(frustum)) {
            size = lod_max(lod_size_in(heuristic, job->transform, frustum, cull), size);
        }
    }
    return size == 0 ? 0 : lod_min(size * (step->bias * step->bias), DBL_MAX);
}

static double least_error(lod_step *step, const measuring *job)
{
    const lod_heuristic *heuristic = &job->rule->heuristic;
    const lod_view_options *options = step->after->options;
    double error = LOD_OUT_OF_VIEW;
    spend_on_eyes(step, job, ERROR_WORK + PART_WORK * heuristic->part_count);
    for (size_t at = 0; at < job->count; at++) {
        const lod_frustum *frustum = frustum_at(job, at);
        if (lod_frustum_has_lens(frustum)) {
            error = lod_min(lod_error_in(heuristic, job->transform, frustum,
                                         options->max_error / step->bias, options->cull),
                            error);
        }
    }
    return error;
}

/* Nothing says how slow a custom type is, so this may pause after any eye. */
static double least_custom(lod_step *step, const measuring *job)
{
    const lod_rule *rule = job->rule;
    double metric = INFINITY;
    lod_step_spend(step, CUSTOM_WORK + 2 * rule->heuristic.threshold_count);
    for (size_t at = 0; at < job->count; at++) {
        if (at > 0) {
            lod_step_charge(step, CUSTOM_WORK);
        }
        metric = lod_min(
            rule->custom->measure(rule->state, job->transform, &frustum_at(job, at)->eye), metric);
    }
    return lod_clamp(metric / step->bias, -DBL_MAX, DBL_MAX);
}

double lod_step_measure_by(lod_step *step, const lod_rule *rule, uint32_t slot,
                           const uint16_t *eyes, size_t count)
{
    lod_transform transform = lod_scene_transform(step->scene, slot);
    measuring job = {rule, &transform, step->stepper->frusta.at, eyes, count};
    switch (rule->heuristic.type) {
    case LOD_HEURISTIC_DISTANCE:
        return least_distance(step, &job);
    case LOD_HEURISTIC_SCREEN_SIZE:
        return greatest_size(step, &job);
    case LOD_HEURISTIC_SCREEN_ERROR:
        return least_error(step, &job);
    case LOD_HEURISTIC_SIGNAL:
        lod_step_spend(step, 2 * rule->heuristic.threshold_count);
        return *lod_camera_copy_signal(step->after->camera, rule->heuristic.signal);
    case LOD_HEURISTIC_OTHER:
        break;
    }
    return least_custom(step, &job);
}

lod_selection lod_step_decide(const lod_step *step, uint32_t binding, double metric,
                              lod_policy policy, lod_decision prior)
{
    const lod_view_options *options = step->after->options;

    const lod_rule *rule = lod_scene_rule(step->scene, binding);

    double width = lod_step_keeps_hysteresis(step, prior.choice, policy.choice, binding)
                       ? lod_step_width(step, rule, metric)
                       : 0;
    lod_selection one =
        lod_select(options, lod_level_under(policy, rule, metric - width), policy.last);
    if (width == 0 || one == prior.selection) {
        return one;
    }
    lod_selection other =
        lod_select(options, lod_level_under(policy, rule, metric + width), policy.last);
    return (float)lod_clamp(prior.selection, lod_min(one, other), lod_max(one, other));
}

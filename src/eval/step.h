/* One step of one view, as an evaluator sees it, and the interface that evaluators share. */
#ifndef LOD_EVAL_STEP_H
#define LOD_EVAL_STEP_H

#include "eval/policy.h"
#include "heuristic/frustum.h"
#include "heuristic/vector.h"

typedef struct lod_fast_scratch lod_fast_scratch;

/* What a lod_descriptions points to. */
typedef struct lod_description_lists {
    LOD_ARRAY(lod_key) roots;
    LOD_ARRAY(lod_moved_root) moved;
    LOD_ARRAY(lod_transform) transforms; /* of those */
    LOD_ARRAY(lod_text) assets, heuristics;
} lod_description_lists;

struct lod_stepper {
    LOD_ARRAY(lod_change) changes;
    size_t finished; /* past these, each change's `key.id` is a slot */
    LOD_ARRAY(lod_frustum) frusta;
    lod_table merging;
    lod_description_lists descriptions;
    lod_fast_scratch *fast;
    lod_policy_cache policy_caches[2];
    lod_meter meter;
    int64_t work_left; /* before the step limit; below 0 once it is passed */
};

struct lod_step;

/* Hears of each root that an evaluator looks at, changed or not. True keeps it out of the list. */
typedef bool lod_divert(struct lod_step *step, uint32_t slot, lod_selection was, lod_selection now);

typedef struct lod_step {
    const lod_scene *scene;
    lod_stepper *stepper;
    struct lod_tracker *tracker; /* told of each change; NULL unless the view describes */
    lod_policy_cache *before;    /* at the last step; NULL if there was none */
    lod_policy_cache *after;
    const struct lod_past *past; /* NULL but in the first step of a restored view */
    uint64_t seen;               /* the scene's stamp at the last step */
    double bias;
    lod_hysteresis_widths widths;
    bool resets_hysteresis; /* no root carries its hysteresis over */
    bool is_trial;          /* a budget's trial, which lists no changes */
    bool counts_cost;       /* unless the options are new, as at the last step */

    /* For a budget. */
    double least_relative; /* width of hysteresis, as a share of the bias */
    lod_divert *divert;    /* may be NULL */
    struct lod_claims *claims;

    /* Set by the evaluator. */
    uint64_t cost;
    double least_reach; /* roughly, of the roots that the view measures */
    bool failed;        /* memory or work ran out, and its state is fit only to destroy */
    bool reuses_keys;   /* a removed root may share its key with another in the list */
} lod_step;

/* What the last step decided for a root. */
typedef struct lod_decision {
    lod_selection selection;
    lod_selection shown, reported;
    int choice;
} lod_decision;

#define LOD_NO_DECISION ((lod_decision){LOD_INACTIVE, LOD_INACTIVE, LOD_INACTIVE, LOD_NO_CHOICE})

static inline lod_decision lod_decision_of(lod_policy policy, lod_selection selection)
{
    return (lod_decision){selection, lod_shown(policy, selection), lod_reported(policy, selection),
                          policy.choice};
}

/* An evaluator keeps whatever it likes for a view in `state`. */
typedef struct lod_evaluator_ops {
    void *(*create)(lod_evaluator evaluator); /* NULL if memory ran out */
    void (*destroy)(void *state, lod_meter *meter);
    size_t (*memory)(const void *state);
    void (*step)(void *state, lod_step *step);
    void (*renumber)(void *state, const lod_renumbering *slots, lod_meter *meter);

    /* These look back at the last step, and change nothing. The first reports each root as if it
     * had become inactive. After the second, one root and its ancestors may be recalled. */
    void (*list)(const void *state, lod_step *step);
    void (*begin_recall)(const void *state, lod_step *step, uint32_t slot);
    lod_decision (*recall)(const void *state, lod_step *step, uint32_t slot);
} lod_evaluator_ops;

extern const lod_evaluator_ops lod_scan_ops, lod_fast_ops;

static inline const lod_evaluator_ops *lod_ops_of(lod_evaluator evaluator)
{
    return evaluator == LOD_EVALUATOR_REFERENCE ? &lod_scan_ops : &lod_fast_ops;
}

/* For work that counts against the view's step limit. May pause, and may set `failed`. */
static inline void lod_step_charge(lod_step *step, size_t work)
{
    step->failed |= (step->stepper->work_left -= (int64_t)work) < 0;
    lod_meter_spend(&step->stepper->meter, work);
}

/* For work that an evaluation does at most once for each root. Only a trial is charged for it. */
static inline void lod_step_spend(lod_step *step, size_t work)
{
    if (step->is_trial) {
        lod_step_charge(step, work);
    } else {
        lod_meter_spend(&step->stepper->meter, work);
    }
}

/* Works out the frusta of the step's camera, and empties the list of changes. */
void lod_step_begin(lod_step *step);

/* Turns the slots of the changes so far into keys. */
void lod_step_find_keys(lod_step *step);

/* The same, and it makes one change of any two with the same key. It may be followed by
 * more changes, and another finish. */
void lod_step_finish(lod_step *step);

/* A root's metric, after bias and before hysteresis: over the `count` eyes listed, or over all. */
double lod_step_measure_by(lod_step *step, const lod_rule *rule, uint32_t slot,
                           const uint16_t *eyes, size_t count);

static inline double lod_step_measure(lod_step *step, const lod_rule *rule, uint32_t slot)
{
    return lod_step_measure_by(step, rule, slot, NULL, step->stepper->frusta.count);
}

/* The width of hysteresis is fixed + relative * |metric|. */
typedef struct lod_width {
    double fixed, relative;
} lod_width;

static inline lod_width lod_step_width_of(const lod_step *step, lod_heuristic_type type)
{
    const lod_hysteresis_widths *widths = &step->widths;
    switch (type) {
    case LOD_HEURISTIC_SCREEN_SIZE:
        return (lod_width){widths->screen_size,
                           lod_max(widths->relative, 2 * step->least_relative)};
    case LOD_HEURISTIC_SCREEN_ERROR: /* its metric is in proportion to the pixels allowed */
        return (lod_width){
            0, lod_max(widths->relative + widths->screen_error / step->after->options->max_error,
                       step->least_relative)};
    case LOD_HEURISTIC_SIGNAL:
        return (lod_width){widths->signal, widths->relative};
    case LOD_HEURISTIC_DISTANCE:
    case LOD_HEURISTIC_OTHER:
        break;
    }
    return (lod_width){widths->distance, lod_max(widths->relative, step->least_relative)};
}

static inline double lod_step_width(const lod_step *step, const lod_rule *rule, double metric)
{
    lod_width width = lod_step_width_of(step, rule->heuristic.type);
    return width.fixed + width.relative * fabs(metric);
}

/* Not for a first step. */
static inline bool lod_step_has_new_overrides(const lod_step *step)
{
    return step->after->overrides != NULL && step->before != step->after;
}

/* Likewise. */
static inline bool lod_has_new_top(const lod_policy_cache *before, const lod_policy_cache *after)
{
    return before->top.mode != after->top.mode || before->top.index != after->top.index;
}

/* True if the same, unchanged heuristic decides a root in this step and the last. */
static inline bool lod_step_keeps_hysteresis(const lod_step *step, int last_choice, int choice,
                                             uint32_t binding)
{
    return !step->resets_hysteresis && last_choice == choice &&
           lod_scene_birth(step->scene, binding) <= step->seen;
}

/* Decides a root from its metric and its last selection alone. The selection is monotonic in the
 * metric, so clamping it is the same as clamping the previous metric. */
lod_selection lod_step_decide(const lod_step *step, uint32_t binding, double metric,
                              lod_policy policy, lod_decision prior);

static inline void lod_step_report(lod_step *step, uint32_t slot, lod_selection was,
                                   lod_selection now)
{
    if (step->divert != NULL && step->divert(step, slot, was, now)) {
        return;
    }
    if (was != now && !step->is_trial &&
        !lod_scratch_push(&step->stepper->changes, (lod_change){{.id = slot}, was, now})) {
        step->failed = true;
    }
}

#endif

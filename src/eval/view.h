/* A view's private state. */
#ifndef LOD_EVAL_VIEW_H
#define LOD_EVAL_VIEW_H

#include "eval/budget.h"
#include "eval/past.h"
#include "eval/tracker.h"

struct lod_view {
    lod_scene *scene;
    lod_evaluator evaluator;
    void *state; /* the evaluator's; of use only if lod_view_remembers() */
    lod_history_reader reader;
    lod_view_options *options;
    lod_view_options *stepped_options; /* at the last step; often the same block */
    lod_camera_copy *camera; /* the last camera, which is one of `cameras`; NULL before the first */
    lod_changes last;        /* whose lists are no longer valid */
    lod_camera_copy cameras[2];
    lod_overrides overrides;
    lod_budget budget;
    lod_tracker tracker;
    lod_past *past;  /* NULL unless it is restored, and has yet to step */
    lod_meter meter; /* holds the pause, and serves the overrides; steps use their stepper's */
    int64_t step_limit;

    /* As of the last step, for estimates. */
    double least_reach;
    uint64_t edited_roots, moved_roots;
};

static inline bool lod_view_remembers(const lod_view *view)
{
    return view->reader.seen != 0;
}

/* With many views, none is in the processor's cache when its turn comes. */
static inline void lod_view_prefetch(const lod_view *view)
{
    lod_prefetch_bytes(view->state, 4 * (size_t)LOD_LINE);
    lod_prefetch_bytes(view->options, sizeof *view->options);
    lod_prefetch_bytes(view->cameras[0].eyes.at, sizeof(lod_eye));
    lod_prefetch_bytes(view->cameras[1].eyes.at, sizeof(lod_eye));
}

/* Sets up a step from the last one to `camera`, with the edits that are waiting. */
void lod_view_begin_step(const lod_view *view, const lod_camera_copy *camera, lod_stepper *stepper,
                         lod_step *step);

#endif

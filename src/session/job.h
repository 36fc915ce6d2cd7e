/* A view's jobs run one at a time, in order, each as a task that reads the view's scene. */
#ifndef LOD_SESSION_JOB_H
#define LOD_SESSION_JOB_H

#include "session/model.h"

/* The job must last until it is released, which its `done` must bring about. */
void lod_job_submit(lod_hosted_view *view, lod_view_job *job, lod_error *error);

/* Frees what it has left, and lets the view's next job start. */
void lod_job_release(lod_view_job *job);

/* These are for `run`, which starts with the view as its payer. Each sets the job's error. */

/* Steps with a camera, or with NULL for the edits. It may defer the task, and do nothing yet. */
void lod_job_step(lod_view_job *job, const lod_camera *camera, bool has_seq, uint64_t seq);

/* Makes `update` a snapshot, or one without a step if the view's next step will be one. */
void lod_job_snapshot(lod_view_job *job);

/* For any task: a stepper that no other task is using. NULL if memory ran out. Give it back once
 * its changes are no longer needed, with the size that it had then. */
lod_stepper *lod_stepper_borrow(size_t *size);
void lod_stepper_give_back(size_t size);

/* For lod_sched_create(). */
void lod_stepper_free_scratch(void *scratch);

#endif

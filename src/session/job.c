#include "session/job.h"

#include "base/prefetch.h"
#include "session/usage.h"
#include "wire/view.h"

#include <assert.h>

enum {
    KEPT_BUFFER = 256 << 10, /* of each of a stepper's */
    FEW_CHANGES = 1024,
    ENGINE_VIEW_SIZE = 1024, /* about */
    ID_SIZE = 4,             /* about what packing adds to a key */
    DESCRIPTION_SIZE = 100,  /* about */
};

lod_stepper *lod_stepper_borrow(size_t *size)
{
    void **scratch = lod_task_scratch();
    if (*scratch == NULL) {
        lod_payer previous = lod_payer_set((lod_payer){0});
        *scratch = lod_stepper_create();
        lod_payer_set(previous);
    }
    *size = *scratch == NULL ? 0 : lod_stepper_memory(*scratch);
    return *scratch;
}

void lod_stepper_give_back(size_t size)
{
    /* The client has paid for what its step made the stepper take. The daemon pays for what stays.
     */
    lod_stepper *stepper = *lod_task_scratch();
    if (stepper != NULL && lod_stepper_memory(stepper) != size) {
        lod_payer previous = lod_payer_set((lod_payer){0});
        lod_stepper_trim(stepper, KEPT_BUFFER);
        lod_payer_set(previous);
    }
}

void lod_stepper_free_scratch(void *scratch)
{
    lod_stepper_destroy(scratch);
}

static void run(lod_task *task)
{
    lod_view_job *job = LOD_OWNER(task, lod_view_job, task);
    lod_hosted_view *view = job->view;
    if (job->error->status != LOD_OK) {
        return;
    }
    lod_payer_set((lod_payer){view->memory, view->has_camera ? LOD_UPKEEP : LOD_GROWTH});
    if (job->scene != view->scene && view->view != NULL) {
        lod_view_switch_scene(view->view, job->scene->scene);
    }
    job->run(job);
}

/* Upkeep is for whoever awaits a snapshot, or else for the owner, or else for a watcher. */
static lod_session *find_beneficiary(const lod_view_job *job)
{
    const lod_hosted_view *view = job->view;
    if (job->run == lod_job_snapshot) {
        LOD_EACH (each, &view->subscriptions, lod_subscription, in_view) {
            if (lod_feed_expects_snapshot(each->feed)) {
                return each->client;
            }
        }
    }
    const lod_subscription *found =
        view->owner != NULL ? view->owner
                            : LOD_FIRST(&view->subscriptions, lod_subscription, in_view);
    return found != NULL ? found->client : NULL;
}

static void charge(const lod_view_job *job)
{
    lod_session *client = job->asker != NULL ? job->asker : find_beneficiary(job);
    if (client != NULL) {
        lod_usage_charge(client, job->task.spent);
    }
    lod_audience *audience = job->view->audience;
    if (audience != NULL) {
        audience->spent += job->task.spent;
        audience->cameras += job->has_camera && job->has_stepped;
    }
}

static void finish(lod_task *task)
{
    lod_view_job *job = LOD_OWNER(task, lod_view_job, task);
    charge(job);
    lod_hosted_release(job->view->scene);
    job->view->scene = job->scene;
    job->done(job);
}

static void start(lod_view_job *job)
{
    lod_hosted_view *view = job->view;
    if (view->view != NULL) {
        lod_prefetch_bytes(view->view, ENGINE_VIEW_SIZE);
    }
    const lod_catalog_entry *entry = view->audience != NULL ? view->audience->entry : NULL;
    if (entry == NULL) {
        lod_fail(job->error, LOD_NOT_FOUND, "the view has been closed");
    }
    job->scene = lod_hosted_retain(entry != NULL ? entry->scene : view->scene);
    job->tenant = lod_tenant_retain(view->tenant);
    job->epoch = view->sessions->epoch;
    job->step_limit = view->sessions->quota->limits.step_work;
    job->task = (lod_task){run, finish, &job->scene->lock, .expected = job->expected,
                           .is_routine = job->is_routine};
    lod_sched_submit(view->sessions->sched, &job->task);
}

void lod_job_submit(lod_hosted_view *view, lod_view_job *job, lod_error *error)
{
    bool is_first = lod_list_is_empty(&view->jobs);
    job->view = view;
    job->error = error;
    error->status = LOD_OK;
    lod_list_append(&view->jobs, &job->in_view);
    if (is_first) {
        start(job);
    }
}

void lod_job_release(lod_view_job *job)
{
    assert(LOD_FIRST(&job->view->jobs, lod_view_job, in_view) == job);
    lod_update_release(job->update);
    lod_blob_release(job->camera);
    lod_tenant_release(job->tenant);
    lod_unlink(&job->in_view);
    lod_view_job *next = LOD_FIRST(&job->view->jobs, lod_view_job, in_view);
    if (next != NULL) {
        start(next);
    }
}

static void make_update(lod_view_job *job, const lod_changes *changes, lod_priority priority)
{
    const lod_hosted_view *view = job->view;
    lod_payer_set((lod_payer){job->tenant->accounts[LOD_OUTPUT_MEMORY], priority});
    job->update = lod_update_create(changes, job->scene->scene, view->last_step.has_budget);
    if (job->update != NULL) {
        job->update->header.has_seq = view->last_step.has_seq;
        job->update->header.seq = view->last_step.seq;
        job->update->header.revision = view->last_step.revision;
    }
}

static size_t measure_reported(size_t before, const lod_changes *changes, bool describes)
{
    size_t fixed = sizeof(wire_change) + ID_SIZE + (describes ? DESCRIPTION_SIZE : 0);
    size_t size = changes->reset ? 0 : before;
    for (size_t at = 0; at < changes->count; at++) {
        const lod_change *change = &changes->list[at];
        size_t growth = (size_t)(change->was == LOD_INACTIVE) - (change->now == LOD_INACTIVE);
        size += growth * (change->key.path_size + fixed);
    }
    return size;
}

static lod_status keep_camera(lod_view_job *job, const lod_camera *camera)
{
    wire_buffer packed = {0};
    wire_pack_camera(&packed, camera);
    job->camera = wire_buffer_share(&packed);
    return job->camera == NULL ? lod_fail_memory(job->error) : LOD_OK;
}

void lod_job_step(lod_view_job *job, const lod_camera *camera, bool has_seq, uint64_t seq)
{
    lod_hosted_view *view = job->view;
    uint64_t estimate = lod_view_estimate(view->view, camera);
    if (lod_task_defer(&job->task, estimate)) {
        return;
    }
    job->is_ordinary = estimate == 0;
    job->has_camera = camera != NULL;
    lod_view_set_step_limit(view->view, job->step_limit);

    size_t size;
    lod_stepper *stepper = lod_stepper_borrow(&size);
    lod_status status = stepper == NULL ? lod_fail_memory(job->error) : LOD_OK;
    if (status == LOD_OK && camera != NULL && view->has_name) {
        status = keep_camera(job, camera);
    }
    lod_changes changes = {0};
    if (status == LOD_OK) {
        status = lod_view_step(view->view, camera, stepper, &changes, job->error);
        job->has_lost_state =
            status == LOD_UNAVAILABLE || (status == LOD_LIMIT && job->error->limit != NULL);
    }
    if (lod_payer_explain(status, job->error) == LOD_OK) {
        job->has_stepped = true;
        job->reported_size = measure_reported(view->reported_size, &changes,
                                              lod_view_get_options(view->view)->describe);
        /* It may be the first to use a domain whose moves the scene has not kept up with. */
        job->wants_tidying = estimate > 0 && lod_scene_is_untidy(job->scene->scene);
        job->holds_moves = lod_view_holds_moves(view->view);
        if (camera != NULL) {
            view->last_step.has_seq = has_seq;
            view->last_step.seq = seq;
        }
        view->last_step.revision = job->scene->revision;
        view->last_step.has_budget = lod_view_get_options(view->view)->has_budget;
        /* Subscribers can do without a long list, but steps cannot do without the overdraft. */
        size_t count = changes.count + wire_description_count(&changes.descriptions);
        make_update(job, &changes, count > FEW_CHANGES ? LOD_GROWTH : LOD_UPKEEP);
    }
    lod_stepper_give_back(size);
}

void lod_job_snapshot(lod_view_job *job)
{
    size_t size;
    lod_stepper *stepper = lod_stepper_borrow(&size);
    lod_payer_set((lod_payer){job->tenant->accounts[LOD_OUTPUT_MEMORY], LOD_UPKEEP});
    lod_changes changes;
    lod_error unused;
    lod_status status = stepper == NULL
                            ? LOD_UNAVAILABLE
                            : lod_view_snapshot(job->view->view, stepper, &changes, &unused);
    if (status == LOD_OK || status == LOD_CONFLICT) {
        make_update(job, status == LOD_OK ? &changes : NULL, LOD_UPKEEP);
    }
    if (job->update == NULL) {
        lod_payer_explain(lod_fail_memory(job->error), job->error);
    }
    lod_stepper_give_back(size);
}

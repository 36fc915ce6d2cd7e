/* The methods of views. Those that need the engine's view are jobs of it. */
#include "rpc/methods.h"

#include "session/audience.h"
#include "session/job.h"
#include "session/names.h"
#include "session/view.h"
#include "wire/reply.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    OVERRIDE_NS = 300,
    HELD_ROOT_NS = 20,
};

/* NULL on an error. */
static lod_subscription *get_subscription(lod_call *call, bool steers)
{
    uint32_t number = call->request.view;
    lod_subscription *found = lod_subscription_find(call->session, number);
    if (found == NULL) {
        lod_fail(&call->error, LOD_NOT_FOUND, "no view %" PRIu32 " on this connection", number);
    } else if (steers && found->view->owner != found) {
        lod_fail(&call->error, LOD_FORBIDDEN,
                 "view %" PRIu32 " is watched, and cannot be steered from here", number);
        return NULL;
    }
    return found;
}

static lod_call *call_of(lod_view_job *job)
{
    return LOD_OWNER(job, lod_call, job);
}

static void on_done(lod_view_job *job)
{
    lod_call_complete(call_of(job));
}

static void submit(lod_call *call, lod_hosted_view *view, void (*run)(lod_view_job *job),
                   uint64_t expected)
{
    call->job = (lod_view_job){run, on_done, expected, call->method->overlaps, call->session};
    lod_job_submit(view, &call->job, &call->error);
}

/* For a view that the request numbers. */
static lod_status start_job(lod_call *call, bool steers, void (*run)(lod_view_job *job),
                            uint64_t expected)
{
    const lod_subscription *subscription = get_subscription(call, steers);
    if (subscription != NULL) {
        submit(call, subscription->view, run, expected);
    }
    return subscription != NULL ? LOD_OK : call->error.status;
}

static void put_view(lod_call *call, const lod_subscription *subscription)
{
    const lod_hosted_view *view = subscription->view;
    const lod_catalog_entry *entry = view->audience->entry;
    lod_meta meta = (entry != NULL ? entry->scene : view->scene)->meta;
    wire_buffer *out = lod_call_result(call);
    wire_pack_map(out, 3);
    wire_put_uint(out, "view", subscription->feed->view);
    if (call->request.method == WIRE_VIEW_OPEN) {
        wire_put_text(out, "resume", view->secret);
    } else {
        wire_put_text(out, "scene", view->audience->name);
    }
    wire_pack_string(out, "meta");
    wire_pack_raw(out, lod_blob_bytes(meta.packed));
    subscription->feed->told_meta = meta.hash;
}

/* --- view.open --- */

static void run_open(lod_view_job *job)
{
    lod_view **view = &job->view->view;
    lod_status status = lod_view_open(job->scene->scene, &call_of(job)->request.options.view,
                                      LOD_EVALUATOR_FAST, view, job->error);
    if (lod_payer_explain(status, job->error) == LOD_OK) {
        lod_view_set_pause(*view, lod_pause_task);
    }
}

lod_status lod_start_open(lod_call *call)
{
    const wire_request *request = &call->request;
    lod_error *error = &call->error;
    lod_audience *audience;
    lod_hosted_view *view;
    if (lod_audience_get(call->session->sessions, request->scene, &audience, error) != LOD_OK ||
        lod_hosted_view_create(call->session, audience, request->name.size, &view, error) !=
            LOD_OK) {
        return error->status;
    }
    view->is_lockstep = request->options.lockstep;
    lod_catalog_expect_view(audience->entry);
    submit(call, view, run_open, 0);
    return LOD_OK;
}

void lod_finish_open(lod_call *call)
{
    const wire_request *request = &call->request;
    lod_error *error = &call->error;
    lod_hosted_view *view = call->job.view;
    lod_subscription *subscription;
    /* The scene may have been dropped meanwhile, or the token changed. */
    if (view->audience == NULL || view->audience->entry == NULL) {
        lod_fail(error, LOD_NOT_FOUND, "the scene has been dropped");
    }
    if (error->status == LOD_OK &&
        lod_token_check_scene(lod_call_token(call), request->scene, error) == LOD_OK &&
        lod_session_own(call->session, view, request->name, &subscription, error) == LOD_OK) {
        put_view(call, subscription);
    } else {
        lod_hosted_view_close(view, LOD_CLOSED_QUIETLY);
    }
    lod_hosted_view_end_job(&call->job);
}

/* --- view.camera --- */

static void run_camera(lod_view_job *job)
{
    const wire_request *request = &call_of(job)->request;
    lod_job_step(job, &request->camera, request->has_seq, request->seq);
}

lod_status lod_start_camera(lod_call *call)
{
    const lod_subscription *subscription = get_subscription(call, true);
    if (subscription == NULL) {
        return call->error.status;
    }
    if (lod_call_waits(call, subscription->view->audience)) {
        return LOD_OK;
    }
    lod_call_expect(call, subscription->view->cost);
    submit(call, subscription->view, run_camera, subscription->view->cost);
    return LOD_OK;
}

void lod_finish_camera(lod_call *call)
{
    /* Its own step, and its client's earlier ones, are not others' work. */
    uint64_t since = MAX(call->arrived_at, call->calls->answered_at) + call->job.task.spent;
    lod_sched *sched = call->session->sessions->sched;
    call->calls->answered_at = lod_sched_now(sched);
    lod_sched_note_wait(sched, since, call->calls->answered_at);
    lod_hosted_view_end_job(&call->job);
}

/* --- view.set and view.override --- */

static void run_set(lod_view_job *job)
{
    lod_view_options options = *lod_view_get_options(job->view->view);
    bool is_lockstep = false;
    wire_options_apply(&call_of(job)->request.options, &options, &is_lockstep);
    lod_payer_explain(lod_view_set(job->view->view, &options, job->error), job->error);
}

lod_status lod_start_set(lod_call *call)
{
    return start_job(call, true, run_set, 0);
}

static void run_override(lod_view_job *job)
{
    const lod_edit *edit = &call_of(job)->request.edit;
    bool adds = false;
    for (size_t at = 0; !adds && at < edit->override_count; at++) {
        adds = !edit->overrides[at].remove;
    }
    lod_payer_set((lod_payer){job->view->memory, adds ? LOD_GROWTH : LOD_UPKEEP});
    lod_payer_explain(
        lod_view_override(job->view->view, edit->overrides, edit->override_count, job->error),
        job->error);
}

lod_status lod_start_override(lod_call *call)
{
    return start_job(call, true, run_override, call->request.edit.override_count * OVERRIDE_NS);
}

void lod_finish_view_edit(lod_call *call)
{
    lod_hosted_view *view = call->job.view;
    const wire_request *request = &call->request;
    if (call->error.status == LOD_OK) {
        if (request->method == WIRE_VIEW_SET && (request->options.given & WIRE_OPTION_LOCKSTEP)) {
            view->is_lockstep = request->options.lockstep;
        }
        lod_hosted_view_edited(view);
    }
    lod_hosted_view_end_job(&call->job);
}

/* --- view.restore and view.explain --- */

static void run_restore(lod_view_job *job)
{
    const lod_held *held = &call_of(job)->request.restore.held;
    lod_payer_explain(lod_view_restore(job->view->view, held, job->error), job->error);
}

lod_status lod_start_view_restore(lod_call *call)
{
    return start_job(call, true, run_restore, call->request.restore.held.count * HELD_ROOT_NS);
}

static void run_explain(lod_view_job *job)
{
    lod_call *call = call_of(job);
    lod_explanation explanation;
    lod_status status =
        lod_view_explain(job->view->view, call->request.root, &explanation, job->error);
    if (lod_payer_explain(status, job->error) == LOD_OK) {
        lod_payer_set((lod_payer){0});
        wire_pack_explanation(lod_call_result(call), &explanation);
    }
}

lod_status lod_start_explain(lod_call *call)
{
    return start_job(call, false, run_explain, 0);
}

void lod_finish_view_job(lod_call *call)
{
    lod_hosted_view_end_job(&call->job);
}

/* --- view.watch, view.resume and view.close --- */

static lod_status join(lod_call *call, lod_hosted_view *view, bool steers)
{
    lod_subscription *subscription;
    if (lod_session_join(call->session, view, steers, &subscription, &call->error) != LOD_OK) {
        return call->error.status;
    }
    subscription->feed->wants_cameras = !steers && call->request.wants_cameras;
    put_view(call, subscription);
    /* No other call is under way, so it is answered now, ahead of the snapshot. */
    lod_call_complete(call);
    lod_session_begin(subscription);
    return LOD_OK;
}

lod_status lod_start_watch(lod_call *call)
{
    lod_hosted_view *view;
    lod_status status =
        lod_view_names_find(call->session->sessions, lod_call_token(call), call->request.name,
                            call->request.scene, &view, &call->error);
    return status == LOD_OK ? join(call, view, false) : status;
}

lod_status lod_start_resume(lod_call *call)
{
    lod_hosted_view *view;
    lod_status status = lod_view_names_find_secret(call->session->sessions, lod_call_token(call),
                                                   call->request.resume, &view, &call->error);
    return status == LOD_OK ? join(call, view, true) : status;
}

lod_status lod_start_close(lod_call *call)
{
    lod_subscription *subscription = get_subscription(call, false);
    if (subscription == NULL) {
        return call->error.status;
    }
    lod_session_leave(subscription, LOD_CLOSED_QUIETLY);
    lod_call_complete(call);
    return LOD_OK;
}

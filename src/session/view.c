#include "session/view.h"

#include "session/job.h"
#include "session/names.h"
#include "session/repeat.h"

#include <sys/param.h>

enum {
    FIRST_COST_NS = 20000,
    SNAPSHOT_NS = 2, /* for each byte */
};

lod_status lod_hosted_view_create(lod_session *client, lod_audience *audience, size_t name_size,
                                  lod_hosted_view **view, lod_error *error)
{
    lod_account *memory = lod_account_open(client->view_memory, NULL);
    lod_payer previous = lod_payer_set((lod_payer){memory, LOD_GROWTH});
    lod_hosted_view *made = memory == NULL ? NULL : lod_calloc(1, sizeof *made + name_size);
    lod_status status = made == NULL ? lod_payer_explain(lod_fail_memory(error), error) : LOD_OK;
    lod_payer_set(previous);
    if (made == NULL) {
        lod_account_close(memory);
        return status;
    }
    made->sessions = client->sessions;
    made->audience = audience;
    made->scene = lod_hosted_retain(audience->entry->scene);
    made->cost = FIRST_COST_NS;
    made->memory = memory;
    made->tenant = lod_tenant_retain(client->tenant);
    made->camera = (lod_watched_camera){.is_connected = true, .version = 1};
    made->has_name = name_size > 0;
    lod_list_init(&made->jobs);
    lod_list_init(&made->subscriptions);
    lod_list_append(&audience->views, &made->in_audience);
    audience->view_count++;
    *view = made;
    return LOD_OK;
}

/* --- Stepping for edits --- */

static bool steps_for_edits(const lod_hosted_view *view)
{
    return view->audience != NULL && view->has_camera && !view->is_lockstep;
}

bool lod_hosted_view_is_stale(const lod_hosted_view *view)
{
    return steps_for_edits(view) &&
           MAX(view->audience->epoch, view->edited_epoch) > view->stepped_epoch;
}

void lod_hosted_view_review(lod_hosted_view *view)
{
    if (lod_hosted_view_is_stale(view)) {
        lod_unlink(&view->in_current);
        lod_timer_start(&view->stale_timer, &view->sessions->stale_timers);
    } else if (steps_for_edits(view)) {
        lod_list_join(&view->audience->current_views, &view->in_current);
    }
}

void lod_hosted_view_edited(lod_hosted_view *view)
{
    view->edited_epoch = ++view->sessions->epoch;
    lod_hosted_view_review(view);
}

/* --- Upkeep --- */

static void step_for_edits(lod_view_job *job)
{
    const lod_hosted_view *view = job->view;
    if (!view->is_lockstep &&
        (lod_view_has_edits(view->view) || lod_view_holds_moves(view->view))) {
        lod_job_step(job, NULL, false, 0);
    }
}

static void only_switch_scene(lod_view_job *job)
{
    (void)job;
}

static void close_engine_view(lod_task *task)
{
    lod_view *view = LOD_OWNER(task, lod_hosted_view, upkeep.task)->view;
    if (view != NULL) {
        lod_view_clear(view); /* which pauses, as closing does not */
        lod_view_close(view);
    }
}

static void free_view(lod_task *task)
{
    lod_hosted_view *view = LOD_OWNER(task, lod_hosted_view, upkeep.task);
    lod_hosted_release(view->scene);
    lod_tenant_release(view->tenant);
    lod_blob_release(view->camera.packed);
    lod_account_close(view->memory);
    lod_free(view);
}

void lod_hosted_view_do_upkeep(lod_hosted_view *view)
{
    lod_view_job *job = &view->upkeep;
    if (view->audience == NULL && lod_list_is_empty(&view->jobs)) {
        job->task = (lod_task){close_engine_view, free_view, &view->scene->lock};
        lod_sched_submit(view->sessions->sched, &job->task);
    }
    const lod_catalog_entry *entry = view->audience != NULL ? view->audience->entry : NULL;
    if (entry == NULL ||
        !(view->wants_snapshot || view->wants_step || view->scene != entry->scene) ||
        lod_is_linked(&job->in_view)) {
        return;
    }
    *job = (lod_view_job){.done = lod_hosted_view_end_job};
    if (view->wants_snapshot) {
        job->run = lod_job_snapshot;
        job->expected = view->reported_size * SNAPSHOT_NS;
    } else if (view->wants_step) {
        view->wants_step = false;
        job->run = step_for_edits;
        job->expected = view->cost;
    } else {
        job->run = only_switch_scene;
    }
    lod_job_submit(view, job, &view->upkeep_error);
}

/* --- Passing updates on --- */

static void forget_snapshot(lod_hosted_view *view)
{
    if (view->snapshot != NULL) {
        view->snapshot->cache = NULL;
        view->snapshot = NULL;
    }
}

/* With NULL, each subscriber will need a snapshot. */
static void publish(lod_hosted_view *view, lod_update *update)
{
    forget_snapshot(view);
    if (update != NULL) {
        lod_update_set_meta(update, view->scene->meta);
        lod_update_set_camera(update, view->camera);
    }
    LOD_EACH (each, &view->subscriptions, lod_subscription, in_view) {
        if (!each->client->is_closing) {
            lod_outbox_put_update(&each->client->outbox, each->feed, update);
            view->sessions->stats.changes += update != NULL ? update->list.entries.count : 0;
        }
    }
}

static void end_step(const lod_view_job *job)
{
    lod_hosted_view *view = job->view;
    lod_session_stats *stats = &view->sessions->stats;
    stats->steps++;
    stats->cameras += job->has_camera;
    stats->parallel_steps += job->task.ran_on_worker;
    stats->step_time += job->task.spent;
    if (job->is_ordinary) {
        /* One slow step may only mean that the system took the processor away. */
        view->cost = (view->cost + MIN(job->task.spent, view->last_cost)) / 2;
    }
    if (job->wants_tidying) {
        lod_catalog_tidy_later(view->audience->entry);
    }
    view->last_cost = job->task.spent;
    view->has_camera = true;
    view->reported_size = job->reported_size;
    if (job->camera != NULL) {
        lod_blob_assign(&view->camera.packed, job->camera);
        view->camera.version++;
    }
    publish(view, job->update);
}

/* False if the subscriber cannot be served. */
static bool put_off_snapshot(const lod_subscription *subscription, const lod_error *error)
{
    lod_session *client = subscription->client;
    lod_outbox_expect_snapshot(&client->outbox, subscription->feed, 0);
    lod_timer_start(&client->snapshot_timer, &client->sessions->snapshot_timers);
    /* There may be room once others have read theirs. */
    return error->status == LOD_LIMIT && client->tenant->awaited_size > LOD_LARGE_SIZE;
}

static void end_snapshot(const lod_view_job *job)
{
    lod_hosted_view *view = job->view;
    lod_closed reason = job->error->status == LOD_LIMIT ? LOD_CLOSED_LIMIT : LOD_CLOSED_UNAVAILABLE;
    view->wants_snapshot = false;
    if (job->update != NULL) {
        forget_snapshot(view);
        lod_update_set_meta(job->update, view->scene->meta);
        lod_update_set_camera(job->update, view->camera);
        view->snapshot = job->update;
        job->update->cache = &view->snapshot;
    }
    LOD_EACH (each, &view->subscriptions, lod_subscription, in_view) {
        if (!lod_feed_expects_snapshot(each->feed)) {
            continue;
        }
        if (job->update != NULL) {
            lod_subscription_give_snapshot(each, job->update);
        } else if (!put_off_snapshot(each, job->error)) {
            if (each == view->owner) {
                lod_hosted_view_close(view, reason);
                return;
            }
            lod_subscription_end(each, reason);
        }
    }
}

/* The engine's view has lost its state, and the next step is a snapshot. */
static void end_failed_step(const lod_view_job *job)
{
    lod_hosted_view *view = job->view;
    const lod_error *error = job->error;
    if (error->status == LOD_UNAVAILABLE) {
        lod_hosted_view_edited(view);
    } else if (job->has_camera && strcmp(error->limit, "step_work") == 0) {
        view->has_camera = false;
    } else {
        lod_hosted_view_close(view, LOD_CLOSED_LIMIT);
    }
}

static void end_waits(const lod_view_job *job)
{
    const lod_hosted_view *view = job->view;
    bool has_failed = job->error->status == LOD_UNAVAILABLE && job->run == step_for_edits;
    LOD_EACH (each, &view->subscriptions, lod_subscription, in_view) {
        if (each->awaited_epoch != 0 && (has_failed || !lod_hosted_view_is_stale(view) ||
                                         view->stepped_epoch >= each->awaited_epoch)) {
            each->client->has_failed_step |= has_failed;
            lod_subscription_catch_up(each);
        }
    }
}

static void take_in(const lod_view_job *job)
{
    lod_hosted_view *view = job->view;
    lod_status status = job->error->status;
    bool was_step = job->has_camera || job->run == step_for_edits;
    if (job->run == lod_job_snapshot) {
        end_snapshot(job);
    } else if (was_step && status == LOD_OK) {
        view->stepped_epoch = job->epoch;
        lod_timer_stop(&view->stale_timer);
        if (job->has_stepped) {
            end_step(job);
        }
        /* That does not make it stale, or every ping would let the moves out. */
        if (job->holds_moves && steps_for_edits(view)) {
            lod_timer_start(&view->stale_timer, &view->sessions->stale_timers);
        }
        lod_hosted_view_review(view);
    } else if (job->has_lost_state) {
        end_failed_step(job);
    }
    end_waits(job);
}

void lod_hosted_view_end_job(lod_view_job *job)
{
    lod_hosted_view *view = job->view;
    if (view->audience != NULL && view->audience->entry != NULL) {
        take_in(job);
    }
    if (view->audience != NULL && job->run == step_for_edits) {
        lod_repeats_go_on(view->audience);
    }
    lod_job_release(job);
    lod_hosted_view_do_upkeep(view);
}

/* --- Owners --- */

static void set_connected(lod_hosted_view *view, bool is_connected)
{
    view->camera.is_connected = is_connected;
    view->camera.version++;
    forget_snapshot(view);
    if (view->has_name) {
        lod_update *update = lod_update_create(NULL, NULL, false);
        publish(view, update);
        lod_update_release(update);
    }
}

void lod_hosted_view_detach(lod_hosted_view *view)
{
    lod_sessions *sessions = view->sessions;
    lod_tenant *tenant = view->tenant;
    lod_account_move(view->memory, tenant->accounts[LOD_DETACHED_MEMORY]);
    lod_list_append(&tenant->detached, &view->in_detached);
    tenant->detached_count++;
    tenant->quota->detached_count++;
    lod_timer_start(&view->resume_timer, &sessions->resume_timers);
    lod_timer_start(&sessions->crowding_timer, &sessions->crowding_timers);
    set_connected(view, false);
}

static void leave_detached(lod_hosted_view *view)
{
    if (lod_is_linked(&view->in_detached)) {
        lod_unlink(&view->in_detached);
        lod_timer_stop(&view->resume_timer);
        view->tenant->detached_count--;
        view->tenant->quota->detached_count--;
    }
}

void lod_hosted_view_attach(lod_hosted_view *view)
{
    lod_tenant *old = view->tenant;
    leave_detached(view);
    view->tenant = lod_tenant_retain(view->owner->client->tenant);
    lod_tenant_release(old);
    if (!view->camera.is_connected) {
        set_connected(view, true);
    }
}

void lod_hosted_view_close(lod_hosted_view *view, lod_closed reason)
{
    if (view->audience == NULL) {
        return;
    }
    LOD_EACH (each, &view->subscriptions, lod_subscription, in_view) {
        lod_subscription_end(each, reason);
    }
    if (view->audience->entry != NULL) {
        lod_catalog_tidy_later(view->audience->entry);
    }
    view->audience->view_count--;
    view->audience = NULL;
    leave_detached(view);
    forget_snapshot(view);
    lod_view_names_remove(view);
    lod_timer_stop(&view->stale_timer);
    lod_unlink(&view->in_current);
    lod_unlink(&view->in_outdated);
    lod_unlink(&view->in_audience);
    /* Its memory is as good as freed, and must not refuse anybody meanwhile. */
    lod_account_move(view->memory, NULL);
    lod_hosted_view_do_upkeep(view);
}

#include "server/batch.h"

#include "server/connection.h"
#include "server/stale.h"
#include "server/state.h"
#include "server/viewer.h"

enum {
    HELPER_NS = 150000,   /* the work that makes one more thread worth waking */
    OVERRUN_NS = 2000000, /* allowed beyond twice the expected time */
    CHANGE_NS = 20,       /* near enough what delivering one change takes */
    KEPT_CHANGES = 1 << 16,
    CACHE_LINE = 64,
};

struct lod_job {
    lod_viewer *viewer;
    lod_caller caller;
    size_t offset; /* of its message in the inbox */

    bool has_camera, has_seq;
    uint64_t seq;
    lod_camera camera; /* its lists are in the batch, which may move until it runs */
    size_t first_eye, first_signal;

    /* The outcome, if it waits in a lane to be delivered. */
    lod_lane *lane;
    lod_status status;
    bool is_lost; /* there was no memory to keep it */
    size_t first; /* of the lane's changes, or of its errors */
    lod_changes changes;
    uint64_t cost;
};

struct lod_lane {
    _Alignas(CACHE_LINE) lod_stepper *stepper;
    LOD_ARRAY(lod_change) changes;
    LOD_ARRAY(lod_error) errors;
};

lod_status lod_batch_init(lod_batch *batch, size_t threads, lod_error *error)
{
    batch->lanes = aligned_alloc(CACHE_LINE, threads * sizeof *batch->lanes);
    if (batch->lanes == NULL) {
        return lod_fail_memory(error);
    }
    for (; batch->lane_count < threads; batch->lane_count++) {
        batch->lanes[batch->lane_count] = (lod_lane){lod_stepper_create()};
        if (batch->lanes[batch->lane_count].stepper == NULL) {
            return lod_fail_memory(error);
        }
    }
    return lod_workers_create(threads - 1, &batch->workers, error);
}

void lod_batch_close(lod_batch *batch)
{
    lod_workers_destroy(batch->workers);
    for (size_t at = 0; at < batch->lane_count; at++) {
        lod_stepper_destroy(batch->lanes[at].stepper);
        lod_array_free(&batch->lanes[at].changes);
        lod_array_free(&batch->lanes[at].errors);
    }
    free(batch->lanes);
    lod_array_free(&batch->jobs);
    lod_array_free(&batch->eyes);
    lod_array_free(&batch->signals);
}

lod_stepper *lod_batch_stepper(const lod_batch *batch)
{
    return batch->lanes[0].stepper;
}

static bool keep_camera(lod_batch *batch, lod_job *job, const wire_request *request)
{
    const lod_camera *camera = &request->camera;
    if (!lod_array_reserve(&batch->eyes, camera->eye_count + 1) ||
        !lod_array_reserve(&batch->signals, camera->signal_count + 1)) {
        return false;
    }
    job->has_seq = request->has_seq;
    job->seq = request->seq;
    job->camera = *camera;
    job->first_eye = batch->eyes.count;
    job->first_signal = batch->signals.count;
    for (size_t at = 0; at < camera->eye_count; at++) {
        batch->eyes.at[batch->eyes.count++] = camera->eyes[at];
    }
    for (size_t at = 0; at < camera->signal_count; at++) {
        batch->signals.at[batch->signals.count++] = camera->signals[at];
    }
    return true;
}

bool lod_batch_add(lod_viewer *viewer, const lod_caller *caller, const wire_request *request)
{
    lod_connection *connection = caller->connection;
    lod_batch *batch = &connection->server->batch;
    if (!lod_array_reserve(&batch->jobs, 1)) {
        return false;
    }
    lod_job *job = &batch->jobs.at[batch->jobs.count];
    job->viewer = viewer;
    job->caller = *caller;
    job->offset = connection->handled;
    job->has_camera = request != NULL;
    if (request != NULL && !keep_camera(batch, job, request)) {
        return false;
    }
    batch->jobs.count++;
    batch->planned += viewer->cost;
    connection->planned += viewer->cost;
    connection->job_count++;
    viewer->is_in_batch = true;
    return true;
}

static lod_status step(const lod_batch *batch, lod_job *job, lod_stepper *stepper, lod_error *error)
{
    if (job->has_camera) {
        job->camera.eyes = batch->eyes.at + job->first_eye;
        job->camera.signals = batch->signals.at + job->first_signal;
    }
    const lod_camera *camera = job->has_camera ? &job->camera : NULL;
    return lod_view_step(job->viewer->view, camera, stepper, &job->changes, error);
}

/* Returns the time that went on watchers. */
static uint64_t deliver(lod_server *server, const lod_job *job, lod_status status, lod_error *error)
{
    lod_viewer *viewer = job->viewer;
    uint64_t watchers_time = 0;
    if (status == LOD_OK) {
        if (job->has_camera) {
            viewer->step.has_seq = job->has_seq;
            viewer->step.seq = job->seq;
            server->counters[LOD_COUNTER_CAMERAS]++;
            lod_viewer_publish_camera(viewer, &job->camera);
        }
        server->counters[LOD_COUNTER_STEPS]++;
        lod_stale_stepped(viewer);
        status = lod_viewer_publish(viewer, &job->changes, &watchers_time, error);
    } else if (status == LOD_UNAVAILABLE) {
        job->caller.connection->has_failed_step |= !job->has_camera;
        lod_stale_postpone(viewer);
    } else {
        lod_stale_skipped(viewer);
    }
    if (job->has_camera) {
        lod_reply_status(&job->caller, status, error);
    }
    return watchers_time;
}

static void retire(const lod_job *job)
{
    job->viewer->is_in_batch = false;
    job->caller.connection->job_count--;
    job->caller.connection->planned = 0;
}

static void charge(lod_server *server, const lod_job *job, lod_status status, size_t threads)
{
    server->counters[LOD_COUNTER_EVALUATION_TIME] += job->cost;
    job->caller.connection->spent += job->cost / threads;
    /* A snapshot says little about the steps after it. */
    if (status == LOD_OK && !job->changes.reset) {
        job->viewer->cost = (job->viewer->cost + job->cost) / 2;
    }
}

/* Both ways of running return how many jobs they did, which are the first so many. */
static size_t run_here(lod_server *server, uint64_t now)
{
    lod_batch *batch = &server->batch;
    size_t done = 0;
    for (; done < batch->jobs.count && now < batch->deadline; done++) {
        lod_job *job = &batch->jobs.at[done];
        lod_error error;
        lod_status status = step(batch, job, lod_batch_stepper(batch), &error);
        now += deliver(server, job, status, &error);
        job->cost = uv_hrtime() - now;
        now += job->cost;
        charge(server, job, status, 1);
    }
    return done;
}

static bool keep_outcome(lod_lane *lane, lod_job *job, const lod_error *error)
{
    job->lane = lane;
    if (job->status != LOD_OK) {
        job->first = lane->errors.count;
        return lod_array_push(&lane->errors, *error);
    }
    size_t count = job->changes.count;
    if (!lod_array_reserve(&lane->changes, count + 1)) {
        return false;
    }
    job->first = lane->changes.count;
    if (count > 0) {
        memcpy(lane->changes.at + job->first, job->changes.list, count * sizeof(lod_change));
    }
    lane->changes.count += count;
    return true;
}

static void run_lane(void *context, size_t lane_at)
{
    lod_batch *batch = context;
    lod_lane *lane = &batch->lanes[lane_at];
    uint64_t now = uv_hrtime();
    /* The caller's lane does one job whatever the time, so that every batch gets somewhere. */
    for (bool must = lane_at == 0; must || now < batch->deadline; must = false) {
        size_t at = atomic_fetch_add_explicit(&batch->started, 1, memory_order_relaxed);
        if (at >= batch->jobs.count) {
            return;
        }
        lod_job *job = &batch->jobs.at[at];
        lod_error error;
        job->status = step(batch, job, lane->stepper, &error);
        job->is_lost = !keep_outcome(lane, job, &error);
        job->cost = uv_hrtime() - now;
        now += job->cost;
    }
}

static void deliver_kept(lod_server *server, lod_job *job)
{
    lod_error error;
    if (job->is_lost) {
        /* The view has moved on without its clients, which nothing short of a new one mends. */
        lod_viewer_doom(job->viewer, LOD_CLOSED_UNAVAILABLE);
        job->status = lod_fail_memory(&error);
    } else if (job->status != LOD_OK) {
        error = job->lane->errors.at[job->first];
    } else {
        job->changes.list = job->lane->changes.at + job->first;
        job->caller.connection->spent += CHANGE_NS * job->changes.count;
    }
    deliver(server, job, job->status, &error);
}

static size_t run_spread(lod_server *server, size_t threads)
{
    lod_batch *batch = &server->batch;
    batch->started = 0;
    lod_workers_run(batch->workers, threads - 1, run_lane, batch);
    size_t done = batch->started < batch->jobs.count ? batch->started : batch->jobs.count;
    for (size_t at = 0; at < done; at++) {
        lod_job *job = &batch->jobs.at[at];
        deliver_kept(server, job);
        charge(server, job, job->status, threads);
        server->counters[LOD_COUNTER_PARALLEL_STEPS] += job->lane != batch->lanes;
    }
    for (lod_lane *lane = batch->lanes; lane < batch->lanes + threads; lane++) {
        lane->changes.count = lane->errors.count = 0;
        if (lane->changes.capacity > KEPT_CHANGES) {
            lod_array_free(&lane->changes);
        }
    }
    return done;
}

/* In reverse, so that they are first in the next turn, in their old order. */
static void give_back(lod_server *server, size_t done)
{
    for (size_t at = server->batch.jobs.count; at-- > done;) {
        const lod_job *job = &server->batch.jobs.at[at];
        lod_connection *connection = job->caller.connection;
        if (job->has_camera) {
            lod_connection_rewind(connection, job->offset);
            server->counters[LOD_COUNTER_MESSAGES]--;
        }
        lod_stale_skipped(job->viewer);
        lod_list_prepend(&server->turns.ready, &connection->in_turn);
    }
}

static size_t threads_for(const lod_batch *batch)
{
    size_t threads = (size_t)(batch->planned / HELPER_NS);
    threads = threads < batch->lane_count ? threads : batch->lane_count;
    threads = threads < batch->jobs.count ? threads : batch->jobs.count;
    return threads > 0 ? threads : 1;
}

void lod_batch_run(lod_server *server)
{
    lod_batch *batch = &server->batch;
    if (batch->jobs.count == 0) {
        return;
    }
    size_t threads = threads_for(batch);
    uint64_t now = uv_hrtime();
    batch->deadline = now + 2 * batch->planned / threads + OVERRUN_NS;
    give_back(server, threads == 1 ? run_here(server, now) : run_spread(server, threads));
    for (size_t at = 0; at < batch->jobs.count; at++) {
        retire(&batch->jobs.at[at]);
    }
    batch->jobs.count = batch->eyes.count = batch->signals.count = 0;
    batch->planned = 0;
    lod_subscriptions_reap(server);
}

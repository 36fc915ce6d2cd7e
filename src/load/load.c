/* A run's phases: connecting, warming up, measuring and winding up. */
#include "load/run.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

enum {
    PACED_TICK_MS = 1,
    TICK_MS = 10,
    MAX_FILES = 1 << 20,
};

static const double report_interval = 0.1;

static double seconds_between(uint64_t from, uint64_t to)
{
    return (double)(to - from) / 1e9;
}

static void stop(load_state *run)
{
    if (run->is_over) {
        return;
    }
    run->is_over = true;
    uv_close((uv_handle_t *)&run->timer, NULL);
    lod_dialer_close(run->dialer);
    for (size_t i = 0; i < run->plan->connections; i++) {
        load_viewer_disconnect(&run->viewers[i]);
    }
}

void load_fail(load_state *run, const lod_error *error)
{
    if (!run->is_over) {
        run->failure = *error;
        stop(run);
    }
}

static void wake_idle_viewers(load_state *run)
{
    for (size_t i = 0; i < run->plan->connections && !run->is_over; i++) {
        if (run->viewers[i].sent_at == 0) {
            load_viewer_ask(&run->viewers[i]);
        }
    }
}

/* The viewers take turns, so that their cameras are spread evenly in time. */
static void pace(load_state *run, uint64_t now)
{
    size_t connections = run->plan->connections;
    double due = seconds_between(run->ready_at, now) * run->plan->rate * (double)connections;
    uint64_t backlog = (uint64_t)due - run->paced;
    if (backlog > connections) {
        run->paced += backlog - connections;
        run->result->skipped += run->is_measuring ? backlog - connections : 0;
    }
    while (run->paced < (uint64_t)due && !run->is_over) {
        load_viewer *viewer = &run->viewers[run->paced++ % connections];
        if (viewer->sent_at == 0) {
            load_viewer_ask(viewer);
        } else {
            run->result->skipped += run->is_measuring;
        }
    }
}

static void wind_up(load_state *run)
{
    run->is_measuring = false;
    run->is_winding_up = true;
    wake_idle_viewers(run);
}

static void measure(load_state *run, uint64_t now)
{
    const load_plan *plan = run->plan;
    if (!run->is_measuring) {
        run->is_measuring = seconds_between(run->ready_at, now) >= plan->warm_up;
        run->measured_from = now;
        return;
    }
    run->result->seconds = seconds_between(run->measured_from, now);
    if (run->result->seconds >= plan->seconds) {
        wind_up(run);
    } else if (plan->progress != NULL && seconds_between(run->reported_at, now) > report_interval) {
        run->reported_at = now;
        plan->progress(plan->context, run->result->seconds);
    }
}

static void check_silence(load_state *run, uint64_t now)
{
    double limit = client_timeout_ms(&run->plan->connection) / 1e3;
    double between_cameras = run->plan->rate > 0 ? 1 / run->plan->rate : 0;
    if (limit > 0 && seconds_between(run->heard_at, now) > limit + between_cameras) {
        lod_error error;
        lod_fail(&error, LOD_UNAVAILABLE, "the daemon was silent for %g seconds", limit);
        load_fail(run, &error);
    }
}

static void on_tick(uv_timer_t *timer)
{
    load_state *run = timer->data;
    uint64_t now = uv_hrtime();
    check_silence(run, now);
    if (run->finished == run->plan->connections) {
        stop(run);
    }
    if (run->is_over || run->is_winding_up || run->ready < run->plan->connections) {
        return;
    }
    if (run->plan->should_stop != NULL && run->plan->should_stop()) {
        wind_up(run);
        return;
    }
    if (run->plan->rate > 0) {
        run->ready_at = run->ready_at == 0 ? now : run->ready_at;
        pace(run, now);
    } else if (run->ready_at == 0) {
        run->ready_at = now;
        wake_idle_viewers(run);
    }
    measure(run, now);
}

static void raise_file_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < MAX_FILES) {
        limit.rlim_cur = limit.rlim_max < MAX_FILES ? limit.rlim_max : MAX_FILES;
        (void)setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* A plain WebSocket may carry a token only where a plain socket may. */
static lod_status check_token_is_safe(const lod_client_config *config, lod_error *error)
{
    static const char plain[] = "ws://";
    if (config->token == NULL || strncmp(config->address, plain, strlen(plain)) != 0) {
        return LOD_OK;
    }
    const char *host = config->address + strlen(plain);
    char address[512];
    (void)snprintf(address, sizeof address, "%.*s", (int)strcspn(host, "/"), host);
    lod_client_config socket = {address, config->token, .insecure = config->insecure};
    client_target target;
    lod_status status = client_target_init(&target, &socket, error);
    status = status == LOD_OK ? client_target_check(&target, error) : status;
    client_target_close(&target);
    return status;
}

static lod_status connect_all(load_state *run, lod_error *error)
{
    const lod_client_config *config = &run->plan->connection;
    raise_file_limit();
    lod_status status = LOD_OK;
    if (config->address != NULL && lod_dialer_takes(config->address)) {
        if (check_token_is_safe(config, error) != LOD_OK) {
            return error->status;
        }
        status =
            lod_dialer_create(&run->loop, config->address, config->ca_file, &run->dialer, error);
    } else {
        status = client_target_init(&run->target, config, error);
    }
    for (size_t i = 0; status == LOD_OK && !run->is_over && i < run->plan->connections; i++) {
        run->viewers[i].run = run;
        run->viewers[i].first_view = i * run->views_each;
        status = load_viewer_connect(&run->viewers[i], error);
    }
    return status;
}

static lod_status run_loop(load_state *run, lod_error *error)
{
    int failure = uv_loop_init(&run->loop);
    if (failure != 0) {
        return lod_fail(error, LOD_UNAVAILABLE, "cannot start a loop: %s", uv_strerror(failure));
    }
    uint64_t tick = run->plan->rate > 0 ? PACED_TICK_MS : TICK_MS;
    uv_timer_init(&run->loop, &run->timer);
    uv_timer_start(&run->timer, on_tick, tick, tick);
    run->timer.data = run;
    if (connect_all(run, error) != LOD_OK) {
        load_fail(run, error);
    }
    run->heard_at = uv_hrtime();
    uv_run(&run->loop, UV_RUN_DEFAULT);

    lod_dialer_destroy(run->dialer);
    client_target_close(&run->target);
    uv_loop_close(&run->loop);
    for (size_t i = 0; i < run->plan->connections; i++) {
        wire_buffer_free(&run->viewers[i].inbox.bytes);
        wire_buffer_free(&run->viewers[i].unsent);
    }
    if (run->failure.status != LOD_OK) {
        *error = run->failure;
    }
    return run->failure.status;
}

lod_status load_run(const load_plan *plan, load_result *result, lod_error *error)
{
    memset(result, 0, sizeof *result);
    load_state run = {.plan = plan, .result = result};
    run.views_each = plan->views == 0 ? 1 : plan->views;
    if (!wire_arena_init(&run.arena, WIRE_ARENA_SMALL)) {
        return lod_fail_memory(error);
    }
    run.viewers = calloc(plan->connections, sizeof *run.viewers);
    run.view_numbers = calloc(plan->connections, run.views_each * sizeof *run.view_numbers);
    lod_status status = run.viewers == NULL || run.view_numbers == NULL ? lod_fail_memory(error)
                                                                        : run_loop(&run, error);
    free(run.viewers);
    free(run.view_numbers);
    wire_buffer_free(&run.input);
    wire_buffer_free(&run.request);
    wire_arena_close(&run.arena);
    return status;
}

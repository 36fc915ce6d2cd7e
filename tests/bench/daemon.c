/* Cameras through the daemon, beside a bare echo. The daemon has its default settings. */
#include "base/array.h"
#include "process.h"
#include "sections.h"
#include "ticks.h"
#include "viewers.h"
#include "wire/message.h"
#include "wire/request.h"

enum {
    CONNECTIONS = 500,
    LOCKSTEP_VIEWS = 1000,
    ROUNDS = 3, /* of each comparison, taking turns, since the machine's speed drifts */
};

static double middle(double a, double b, double c)
{
    return lod_clamp(c, fmin(a, b), fmax(a, b));
}

/* Each figure is the median of its rounds. */
static void compare(const stage *on, const char *const addresses[2], size_t connections,
                    double duration, traffic out[2])
{
    traffic runs[2][ROUNDS];
    for (size_t at = 0; at < (size_t)2 * ROUNDS; at++) {
        runs[at % 2][at / 2] = fly_viewers(
            on, (load_plan){{addresses[at % 2]}, .connections = connections, .seconds = duration});
    }
    for (size_t side = 0; side < 2; side++) {
        const traffic *run = runs[side];
        out[side] = (traffic){middle(run[0].rate, run[1].rate, run[2].rate),
                              middle(run[0].median, run[1].median, run[2].median),
                              middle(run[0].tail, run[1].tail, run[2].tail)};
    }
}

static int by_rate(const void *left, const void *right)
{
    double difference = ((const tick_rate *)left)->cameras - ((const tick_rate *)right)->cameras;
    return (difference > 0) - (difference < 0);
}

/* Prints a row for each one's middle round, and returns the ratio. */
static double compare_ticks(const char *what, const stage *on, const server *daemon,
                            const server *echo, double duration)
{
    ticker *tickers[] = {start_ticker(on, daemon, CONNECTIONS),
                         start_ticker(on, echo, CONNECTIONS)};
    tick_rate runs[2][ROUNDS];
    for (size_t at = 0; at < (size_t)2 * ROUNDS; at++) {
        runs[at % 2][at / 2] = run_ticker(tickers[at % 2], duration);
    }
    for (size_t side = 0; side < 2; side++) {
        stop_ticker(tickers[side]);
        qsort(runs[side], ROUNDS, sizeof(tick_rate), by_rate);
    }
    tick_rate ours = runs[0][ROUNDS / 2];
    tick_rate theirs = runs[1][ROUNDS / 2];
    printf("| %s | %s/s | %s/s | %s | %s | %s | %s |\n", what, amount(ours.cameras).text,
           amount(theirs.cameras).text, times(ours.cameras / theirs.cameras).text,
           seconds(ours.server_time).text, seconds(theirs.server_time).text,
           seconds(ours.client_time).text);
    return ours.cameras / theirs.cameras;
}

static void print_rates(const char *what, const traffic both[2], const char *beside)
{
    printf("| %s | %s/s | %s | %s/s | %s |\n", what, amount(both[0].rate).text, beside,
           amount(both[1].rate).text, times(both[0].rate / both[1].rate).text);
}

static void print_times(const char *what, double ours, const char *beside, double theirs)
{
    printf("| %s | %s | %s | %s | %s |\n", what, seconds(ours).text, beside, seconds(theirs).text,
           times(ours / theirs).text);
}

static void describe(size_t view, lod_view_options *options)
{
    (void)view;
    options->describe = true;
}

static void name_a_revision(const stage *on, size_t view, size_t step, made_camera *made)
{
    (void)on, (void)view, (void)step;
    made->camera.after = 1;
}

/* The scene of `plain`, with other views and cameras. */
static const workload *plain_with(void (*options)(size_t view, lod_view_options *options),
                                  void (*camera)(const stage *on, size_t view, size_t step,
                                                 made_camera *made))
{
    static workload work;
    work = *workload_named("plain");
    work.options = options;
    work.camera = camera;
    return &work;
}

static void bench_websocket(const settings *given, const char *what, const stage *on,
                            const server *daemon)
{
    traffic both[2];
    compare(on, (const char *[]){daemon->web_address, daemon->address}, CONNECTIONS,
            given->duration, both);
    print_rates(what, both, "TCP");
    want_at_least(both[0].rate / both[1].rate, 0.6, times, "%s, against TCP", what);
}

static void bench_plain(const settings *given, const server *echo)
{
    stage on = stage_of(workload_named("plain"), full_size(given));
    server daemon = serve_stage(&on, "");
    stage describing = stage_of(plain_with(describe, NULL), on.root_count);
    bench_websocket(given, "`plain` over WebSocket", &on, &daemon);
    bench_websocket(given, "Describing views over WebSocket", &describing, &daemon);

    traffic both[2];
    compare(&on, (const char *[]){daemon.address, echo->address}, 1, given->duration, both);
    print_times("One connection's round trip, median", both[0].median, "`echo`", both[1].median);
    print_times("Its 99th percentile", both[0].tail, "`echo`", both[1].tail);
    want_at_most(both[0].median / both[1].median, 1.3, times, "Round trip against `echo`, median");
    want_at_most(both[0].tail / both[1].tail, 2, times,
                 "Round trip against `echo`, 99th percentile");
    stop_process(daemon.pid);
}

static void pack_cameras(wire_buffer *out, const stage *on, const walk *walks,
                         const uint32_t *views, size_t tick)
{
    static made_camera made;
    wire_buffer_rewind(out, 0);
    for (size_t at = 0; at < LOCKSTEP_VIEWS; at++) {
        stage_camera(on, &walks[at], tick, &made);
        wire_begin_notification(out, "view.camera");
        wire_pack_params(
            out, &(wire_request){WIRE_VIEW_CAMERA, .view = views[at], .camera = made.camera});
    }
    wire_begin_request(out, 0, "ping");
    wire_pack_map(out, 0);
    must_have(out->failed ? NULL : out->at);
}

/* Returns the seconds in a tick: a move of `movers` roots, then a camera for every view. */
static double time_lockstep(const stage *on, const char *extra_settings, size_t movers,
                            double duration)
{
    static walk walks[LOCKSTEP_VIEWS];
    static uint32_t views[LOCKSTEP_VIEWS];
    server daemon = serve_stage(on, extra_settings);
    lod_client *client = connect_to(&daemon);
    lod_view_options options = stage_options(on, 0);
    for (size_t at = 0; at < LOCKSTEP_VIEWS; at++) {
        lod_opened opened;
        must(lod_client_open_view(client, SCENE, &(lod_view_request){&options, true}, &opened,
                                  &error));
        views[at] = opened.view;
        walks[at] = stage_walk(on, at);
    }
    wire_buffer cameras = {0};
    crowd walkers = crowd_of(on, movers);
    const size_t warm = 20;
    double spent = 0;
    size_t tick = 0;
    for (; tick < 2 * warm || spent < duration; tick++) {
        lod_move move = crowd_at(&walkers, tick);
        pack_cameras(&cameras, on, walks, views, tick);
        double start = wall_time();
        must(movers == 0 ? LOD_OK : lod_client_move(client, SCENE, &move, NULL, &error));
        exchange(client, wire_buffer_bytes(&cameras), 1);
        spent += tick < warm ? 0 : wall_time() - start;
    }
    crowd_free(&walkers);
    wire_buffer_free(&cameras);
    lod_client_close(client);
    stop_process(daemon.pid);
    return spent / (double)(tick - warm);
}

static void bench_threads(const settings *given)
{
    stage on = stage_of(workload_named("outlines"), full_size(given));
    double one = time_lockstep(&on, "threads: 1", 0, 6 * given->duration);
    double two = time_lockstep(&on, "threads: 2", 0, 6 * given->duration);
    print_times("1,000 views of `outlines`, a tick on 1 thread", one, "on 2", two);
    want_at_least(one / two, 1.7, times, "1,000 views of `outlines`, 2 threads against 1");
}

static void bench_crowd(const settings *given)
{
    stage on = stage_of(workload_named("ids"), CROWD_ROOTS);
    double tick = time_lockstep(&on, "", CROWD_MOVERS, 4 * given->duration);
    lod_scene *scene = stage_scene(&on);
    double scans = LOCKSTEP_VIEWS *
                   time_cameras(&on, scene, LOD_EVALUATOR_REFERENCE, 1, given->duration).seconds;
    lod_scene_destroy(scene);
    print_times("1,000 `scan`s of `crowd`", scans, "a tick through the socket", tick);
    want_at_least(scans / tick, 50, times,
                  "One tick of `crowd` through the socket, against 1,000 `scan`s");
}

static void bench_ticks(const settings *given, const server *echo)
{
    static const struct {
        const char *name;
        double target;
    } rows[] = {
        {"plain", 0.55}, {"boxes", 0.5},  {"spheres", 0.45}, {"outlines", 0.25},
        {"blend", 0.2},  {"towns", 0.75}, {"quadtree", 0.6}, {"city", 0.35},
        {"ids"},         {"earth"},
    };
    print_heading("Daemon, with ticks on 500 connections",
                  "Workload | lodd | `echo` | Ratio | Processor time of a camera: lodd | `echo` | "
                  "lodd's client");
    double duration = 1.5 * given->duration;
    for (size_t at = 0; at < LOD_COUNT_OF(rows); at++) {
        stage on = stage_of(workload_named(rows[at].name), full_size(given));
        if (!is_wanted(given, rows[at].name) || on.root_count == 0) {
            continue;
        }
        server daemon = serve_stage(&on, "");
        char label[TEXT_SIZE];
        (void)snprintf(label, sizeof label, "`%s`", rows[at].name);
        double ratio = compare_ticks(label, &on, &daemon, echo, duration);
        if (rows[at].target > 0) {
            want_at_least(ratio, rows[at].target, times, "Daemon, %s, against `echo`", label);
        }
        if (at == 0 && is_wanted(given, "describing")) {
            on.work = plain_with(describe, NULL);
            compare_ticks("`plain`, describing", &on, &daemon, echo, duration);
            on.work = plain_with(NULL, name_a_revision);
            compare_ticks("`plain`, with `after`", &on, &daemon, echo, duration);
        }
        stop_process(daemon.pid);
    }
}

void bench_daemon(const settings *given)
{
    server echo = start_echo();
    bench_ticks(given, &echo);
    print_heading("Daemon, otherwise", "What | lodd | Beside | Its figure | Ratio");
    if (is_wanted(given, "transports")) {
        bench_plain(given, &echo);
    }
    stop_process(echo.pid);
    if (is_wanted(given, "threads")) {
        bench_threads(given);
    }
    if (is_wanted(given, "crowd")) {
        bench_crowd(given);
    }
}

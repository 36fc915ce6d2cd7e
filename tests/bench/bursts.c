/* 1,000 viewers at 30 Hz, while once a second a publisher moves or replaces 10,000 roots. */
#include "base/array.h"
#include "event.h"
#include "sections.h"

enum {
    VIEWERS = 1000,
    CAMERAS_A_SECOND = 30,
    BURST_SHARE = 100, /* of the roots */
    TARGET = 150,

    ROUNDS = 3,
    LATER_TICKS = 10,
};

/* Copies of some of a stage's roots, with the memory that they point to. */
typedef struct batch {
    size_t count;
    lod_root *roots;
    made_root *made;
    lod_key *keys;
    lod_vec3 *positions;
} batch;

static batch batch_of(size_t count)
{
    return (batch){count, must_have(calloc(count, sizeof(lod_root))),
                   must_have(calloc(count, sizeof(made_root))),
                   must_have(calloc(count, sizeof(lod_key))),
                   must_have(calloc(count, sizeof(lod_vec3)))};
}

static void fill(const batch *some, const stage *on, size_t first)
{
    for (size_t at = 0; at < some->count; at++) {
        stage_root(on, first + at, &some->roots[at], &some->made[at]);
        some->keys[at] = lod_key_of_path(some->roots[at].path);
        some->positions[at] = lod_add(some->roots[at].transform.translation, (lod_vec3){1, 0, 0});
    }
}

static void batch_free(const batch *some)
{
    free(some->roots);
    free(some->made);
    free(some->keys);
    free(some->positions);
}

typedef enum burst {
    NO_BURST,
    MOVE,
    REPLACE,
    BURST_KINDS,
} burst;

static const struct {
    const char *name, *about;
    double length; /* in measurements */
} rows[BURST_KINDS] = {
    [NO_BURST] = {"still", "Nothing", 8},
    [MOVE] = {"move", "A hundredth of the roots move", 20},
    [REPLACE] = {"replace", "A hundredth are replaced", 20},
};

/* Each burst takes other roots, from all over the scene. */
typedef struct publisher {
    const stage *on;
    batch old, new;
    size_t first;
} publisher;

static publisher publisher_of(const stage *on)
{
    size_t count = (on->root_count + BURST_SHARE - 1) / BURST_SHARE;
    return (publisher){on, batch_of(count), batch_of(count)};
}

/* It lasts until the next call. */
static wire_request next_burst(publisher *self, burst kind)
{
    const batch *old = &self->old;
    fill(old, self->on, self->first);
    fill(&self->new, self->on, self->on->root_count + self->first);
    self->first += old->count;
    if (kind == REPLACE) {
        return edit_request(SCENE, (lod_edit){.remove = old->keys,
                                              .remove_count = old->count,
                                              .roots = self->new.roots,
                                              .root_count = old->count});
    }
    return (wire_request){WIRE_SCENE_MOVE, lod_text_of(SCENE),
                          .move = {old->keys, old->positions, NULL, old->count}};
}

/* --- What the engine alone takes --- */

typedef struct audience {
    const stage *on;
    lod_stepper *stepper;
    lod_view *views[VIEWERS];
    size_t tick;
} audience;

/* Returns the time of a camera. */
static double take_tick(audience *all)
{
    static made_camera made;
    double start = processor_time();
    for (size_t at = 0; at < VIEWERS; at++) {
        lod_changes changes;
        walk along = stage_walk(all->on, at);
        stage_camera(all->on, &along, all->tick, &made);
        must(lod_view_step(all->views[at], &made.camera, all->stepper, &changes, &error));
    }
    all->tick++;
    return (processor_time() - start) / VIEWERS;
}

static void time_engine(audience *all, lod_scene *scene, publisher *source, burst kind)
{
    double applying = 0;
    double first = 0;
    double later = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        wire_request change = next_burst(source, kind);
        double start = processor_time();
        must(kind == MOVE      ? lod_scene_move(scene, &change.move, NULL, &error)
             : kind == REPLACE ? lod_scene_edit(scene, &change.edit, &error)
                               : LOD_OK);
        applying += (processor_time() - start) / ROUNDS;
        first += take_tick(all) / ROUNDS;
        for (size_t tick = 0; tick < LATER_TICKS; tick++) {
            later += take_tick(all) / (ROUNDS * LATER_TICKS);
        }
    }
    printf("| %s | %s | %s | %s |\n", rows[kind].about,
           kind == NO_BURST ? "" : seconds(applying).text, seconds(first).text,
           seconds(later).text);
}

static void bench_engine(const settings *given, const stage *on)
{
    static audience all;
    lod_scene *scene = stage_scene(on);
    lod_view_options options = stage_options(on, 0);
    all = (audience){on, must_have(lod_stepper_create())};
    for (size_t at = 0; at < VIEWERS; at++) {
        must(lod_view_open(scene, &options, given->evaluator, &all.views[at], &error));
    }
    while (all.tick < LATER_TICKS) {
        take_tick(&all);
    }
    print_heading("Bursts through the library, with 1,000 views of `plain`",
                  "Burst | Applying it | A view's next camera | Those that follow");
    publisher source = publisher_of(on);
    for (burst kind = 0; kind < BURST_KINDS; kind++) {
        time_engine(&all, scene, &source, kind);
    }
    batch_free(&source.old);
    batch_free(&source.new);
    for (size_t at = 0; at < VIEWERS; at++) {
        lod_view_close(all.views[at]);
    }
    lod_stepper_destroy(all.stepper);
    lod_scene_destroy(scene);
}

/* --- Through the daemon --- */

static _Noreturn void keep_bursting(const server *daemon, const stage *on, burst kind,
                                    _Atomic double *longest)
{
    publisher source = publisher_of(on);
    peer link = {0};
    peer_connect(&link, daemon, PEER_LOCAL);
    give_way();
    for (;;) {
        double next = wall_time() + 1;
        if (kind != NO_BURST) {
            peer_ask(&link, next_burst(&source, kind));
        }
        double start = wall_time();
        peers_finish(&link, 1);
        *longest = link.refusals > 0 ? INFINITY : fmax(*longest, wall_time() - start);
        rest(fmax(next - wall_time(), 0));
    }
}

static void time_viewers(const settings *given, const server *daemon, const stage *on, burst kind,
                         double echo)
{
    _Atomic double *longest = share_memory(sizeof *longest);
    pid_t child = start_child();
    if (child == 0) {
        keep_bursting(daemon, on, kind, longest);
    }
    traffic got = fly_viewers(on, (load_plan){{daemon->address},
                                              .connections = VIEWERS,
                                              .rate = CAMERAS_A_SECOND,
                                              .seconds = rows[kind].length * given->duration});
    stop_process(child);
    if (isinf(*longest)) {
        die("lodd refused a burst");
    }
    printf("| %s | %s | %s | %s | %.2f%% | %s |\n", rows[kind].about, seconds(got.median).text,
           seconds(got.tail).text, times(got.tail / echo).text, 100 * got.missed,
           kind == NO_BURST ? "" : seconds(*longest).text);
    if (kind != NO_BURST) {
        want_at_most(got.tail / echo, TARGET, times,
                     "Bursts, `%s`: 99th percentile, over `echo`'s median", rows[kind].name);
    }
    unshare_memory((void *)longest, sizeof *longest);
}

void bench_bursts(const settings *given)
{
    stage on = stage_of(workload_named("plain"), full_size(given));
    server daemon = {0};
    double echo = 0;
    for (burst kind = 0; kind < BURST_KINDS; kind++) {
        if (!is_wanted(given, rows[kind].name)) {
            continue;
        }
        if (daemon.pid == 0) {
            echo = echo_median(2 * given->duration);
            daemon = serve_stage(&on, "");
            print_heading("Bursts, before 1,000 viewers of `plain` at 30 Hz",
                          "Once a second | Median | 99th percentile | Over `echo`'s median | "
                          "Frames missed | The slowest burst");
        }
        time_viewers(given, &daemon, &on, kind, echo);
    }
    if (daemon.pid != 0) {
        stop_process(daemon.pid);
    }
    if (is_wanted(given, "engine")) {
        bench_engine(given, &on);
    }
}

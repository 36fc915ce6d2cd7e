/* A simulation in which every agent moves on every tick, and each client learns its neighbours from
 * a describing view. */
#include "event.h"
#include "sections.h"
#include "support/random.h"

enum {
    AGENTS = 20000,
    VIEWS = 200,
    NEIGHBOURS = 300,
    DOMAINS = 3,
    WARM_TICKS = 30,
    PATH_SIZE = 32,
};

#define TICK (1.0 / 30)
#define SPEED 1.5     /* metres a second */
#define FARTHEST 60.0 /* the reach of `imaging` */
#define TARGET 0.5

typedef struct simulation {
    double side;
    lod_heuristic heuristics[DOMAINS];
    lod_key keys[AGENTS];
    lod_vec3 positions[AGENTS], velocities[AGENTS];
    peer viewers[VIEWS];
} simulation;

static void scatter(simulation *self)
{
    static const char *const domains[] = {"imaging", "physics", "audio"};
    static const float thresholds[][3] = {{10, 25, FARTHEST}, {5, 10, 20}, {8, 20, 40}};
    for (size_t at = 0; at < DOMAINS; at++) {
        lod_heuristic *heuristic = &self->heuristics[at];
        *heuristic = lod_heuristic_default(LOD_HEURISTIC_DISTANCE);
        heuristic->domain = lod_text_of(domains[at]);
        heuristic->thresholds = thresholds[at];
        heuristic->threshold_count = LOD_COUNT_OF(thresholds[at]);
        heuristic->vanish = true;
    }
    dice roll = dice_of(1);
    self->side = FARTHEST * sqrt(M_PI * AGENTS / NEIGHBOURS) * 0.95; /* some views are at an edge */
    for (uint32_t at = 0; at < AGENTS; at++) {
        double heading = between(&roll, 0, 2 * M_PI);
        self->keys[at] = lod_key_of_id(at);
        self->positions[at].x = between(&roll, 0, self->side);
        self->positions[at].z = between(&roll, 0, self->side);
        self->velocities[at] = (lod_vec3){SPEED * cos(heading), 0, SPEED * sin(heading)};
    }
}

static void publish(const simulation *self, lod_client *client)
{
    static char paths[AGENTS][PATH_SIZE];
    static lod_root roots[AGENTS];
    lod_heuristic_use uses[DOMAINS];
    for (size_t at = 0; at < DOMAINS; at++) {
        uses[at] = (lod_heuristic_use){.in_place = &self->heuristics[at]};
    }
    lod_root levels = {.item_count = 3, .heuristics = uses, .heuristic_count = DOMAINS};
    lod_named_asset asset = {lod_text_of("agent"), &levels};
    for (uint32_t at = 0; at < AGENTS; at++) {
        (void)snprintf(paths[at], PATH_SIZE, "/World/Agent%u", at);
        roots[at] = (lod_root){lod_text_of(paths[at]), true, at, .asset = asset.name,
                               .transform = lod_transform_at(self->positions[at])};
    }
    lod_edit world = {.roots = roots, .root_count = AGENTS, .assets = &asset, .asset_count = 1};
    must(lod_client_publish(client, SCENE, &(lod_publication){&world, LOD_KEEP_MEMORY}, NULL,
                            &error));
}

static void walk_on(double *at, double *speed, double side)
{
    *at += *speed * TICK;
    *speed = *at < 0 ? fabs(*speed) : *at > side ? -fabs(*speed) : *speed;
}

/* Each viewer looks from where one of the agents is. */
static void take_tick(simulation *self, lod_client *client)
{
    for (size_t at = 0; at < AGENTS; at++) {
        walk_on(&self->positions[at].x, &self->velocities[at].x, self->side);
        walk_on(&self->positions[at].z, &self->velocities[at].z, self->side);
    }
    must(lod_client_move(client, SCENE, &(lod_move){self->keys, self->positions, NULL, AGENTS},
                         NULL, &error));
    for (size_t at = 0; at < VIEWS; at++) {
        lod_eye eye = lod_eye_at(self->positions[at]);
        ask_camera(&self->viewers[at], lod_camera_of(&eye));
    }
    peers_finish(self->viewers, VIEWS);
}

/* The library's metric and level for each root, over a flat array, with nothing else. */
static double time_loops(const simulation *self, double *neighbours)
{
    static lod_transform transforms[AGENTS];
    for (size_t at = 0; at < AGENTS; at++) {
        transforms[at] = lod_transform_at(self->positions[at]);
    }
    const lod_heuristic *imaging = &self->heuristics[0];
    size_t near = 0;
    double start = processor_time();
    for (size_t view = 0; view < VIEWS; view++) {
        for (size_t at = 0; at < AGENTS; at++) {
            near +=
                lod_level(imaging, lod_distance(imaging, &transforms[at], self->positions[view])) <
                (float)imaging->threshold_count;
        }
    }
    *neighbours = (double)near / VIEWS;
    return processor_time() - start;
}

void bench_agents(const settings *given)
{
    simulation *self = must_have(calloc(1, sizeof *self));
    server daemon = start_lodd("");
    lod_client *client = connect_to(&daemon);
    scatter(self);
    publish(self, client);
    lod_view_options options = lod_view_options_default();
    options.sparse = options.describe = true;
    options.hysteresis.distance = 1;
    for (size_t at = 0; at < VIEWS; at++) {
        peer_connect(&self->viewers[at], &daemon, PEER_PLAIN);
        ask_to_open(&self->viewers[at], SCENE, &options, NULL);
    }
    peers_finish(self->viewers, VIEWS);

    size_t ticks = (size_t)(10 * given->duration / TICK) + 1;
    double used = 0;
    for (size_t tick = 0; tick < WARM_TICKS + ticks; tick++) {
        double start = wall_time();
        used = tick == WARM_TICKS ? time_used_by(daemon.pid) : used;
        take_tick(self, client);
        rest(fmax(start + TICK - wall_time(), 0));
    }
    double tick = (time_used_by(daemon.pid) - used) / (double)ticks;
    double neighbours = 0;
    double loops = fmin(time_loops(self, &neighbours), time_loops(self, &neighbours));

    print_heading("Agents: 20,000 move at 30 Hz before 200 describing views",
                  "Roots in a view | The daemon's processor time for a tick | 200 `loop`s | Ratio");
    printf("| %s | %s | %s | %s |\n", amount(neighbours).text, seconds(tick).text,
           seconds(loops).text, times(tick / loops).text);
    want_at_most(tick / loops, TARGET, times, "`agents`: a tick, over a `loop` for each view");
    for (size_t at = 0; at < VIEWS; at++) {
        if (self->viewers[at].notifications < ticks) {
            die("a viewer was not told of every tick");
        }
        peer_hang_up(&self->viewers[at]);
    }
    lod_client_close(client);
    stop_process(daemon.pid);
    free(self);
}

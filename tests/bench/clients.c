/* Assets, owned roots, updates and describing views, from a program's call until it has the result.
 * The JavaScript client does the same jobs, in clients/js/bench/jobs.mjs. */
#include "base/array.h"
#include "process.h"
#include "sections.h"

#include <lod/mirror.h>

enum {
    REGISTER,
    REGISTER_INSTANCES,
    CHANGE_ASSET,
    UPDATE,
    SNAPSHOT,
    DESCRIBED_SNAPSHOT,
    TICK,
    REGISTER_OWNED,
    SWEEP,
    JOBS,

    FEW = 100,
    SHARE = 20, /* of the full size, so that they fit one message */
    ROUNDS = 3, /* of which the quickest counts */
    PATH_SIZE = 32,
};

#define SCENE "jobs"

static const char *const job_names[JOBS] = {
    "Registering them in one edit",
    "The same, as instances of an asset",
    "Changing that asset",
    "An `update` of each one's place and data",
    "Opening a full view, to its snapshot",
    "The same, describing",
    "Moving them all, and a describing camera `after` that",
    "Registering them as owned roots",
    "Their owner leaves, until they are gone",
};

typedef struct rig {
    const server *daemon;
    lod_client *client;
    lod_mirror *mirror;
    size_t selection_count, news_count; /* in the last step */

    size_t count;
    char (*paths)[PATH_SIZE];
    lod_root *roots;
    lod_key *keys;
    lod_vec3 *positions;
    lod_patch *patches;
} rig;

static void on_changes(void *context, const lod_update *update)
{
    rig *self = context;
    const lod_root_news *news;
    self->selection_count = update->count;
    if (update->details != NULL) {
        must(lod_mirror_apply(self->mirror, update, &news, &self->news_count, &error));
    }
}

static void expect(const rig *self, size_t count)
{
    if (count != self->count) {
        die("a view told of %zu roots, not %zu", count, self->count);
    }
}

static void make_roots(const rig *self, lod_root like)
{
    for (uint32_t at = 0; at < self->count; at++) {
        (void)snprintf(self->paths[at], PATH_SIZE, "/World/Agent%u", at);
        self->keys[at] = lod_key_of_id(at);
        self->positions[at] = (lod_vec3){at % 256 + 0.5, 0, at / 256.0};
        self->roots[at] = like;
        self->roots[at].path = lod_text_of(self->paths[at]);
        self->roots[at].has_id = true;
        self->roots[at].id = at;
        self->roots[at].transform = lod_transform_at(self->positions[at]);
    }
}

static void shift(const rig *self)
{
    for (size_t at = 0; at < self->count; at++) {
        self->positions[at].y += 0.25;
    }
}

static double time_edit(lod_client *client, lod_edit edit)
{
    double start = wall_time();
    must(lod_client_register(client, SCENE, &edit, LOD_KEEP_MEMORY, NULL, &error));
    return wall_time() - start;
}

/* A view ends a new scene's bulk load, which would put off much of each job's work. */
static void begin_scene(lod_client *client, lod_edit edit)
{
    lod_opened opened;
    time_edit(client, edit);
    must(lod_client_open_view(client, SCENE, NULL, &opened, &error));
    must(lod_client_close_view(client, opened.view, &error));
}

static void time_views(rig *self, double spent[JOBS])
{
    lod_eye eye = lod_eye_at((lod_vec3){0});
    lod_camera camera = lod_camera_of(&eye);
    lod_view_options options = lod_view_options_default();
    for (size_t job = SNAPSHOT; job <= DESCRIBED_SNAPSHOT; job++) {
        lod_opened opened;
        options.describe = job == DESCRIBED_SNAPSHOT;
        double start = wall_time();
        must(lod_client_open_view(self->client, SCENE, &(lod_view_request){&options, true}, &opened,
                                  &error));
        must(lod_client_camera(self->client, opened.view, &camera, NULL, &error));
        spent[job] = wall_time() - start;
        expect(self, options.describe ? self->news_count : self->selection_count);
        if (options.describe) {
            lod_move move = {self->keys, self->positions, NULL, self->count};
            lod_receipt moved;
            shift(self);
            self->news_count = 0;
            start = wall_time();
            must(lod_client_move(self->client, SCENE, &move, &moved, &error));
            camera.after = moved.revision;
            must(lod_client_camera(self->client, opened.view, &camera, NULL, &error));
            spent[TICK] = wall_time() - start;
            expect(self, self->news_count);
        }
        must(lod_client_close_view(self->client, opened.view, &error));
    }
}

static double time_sweep(const rig *self, lod_client *owner)
{
    const lod_scene_info *scenes = NULL;
    size_t count = 0;
    double start = wall_time();
    lod_client_close(owner);
    do {
        must(lod_client_list(self->client, &scenes, &count, &error));
    } while (scenes[0].root_count > 0);
    return wall_time() - start;
}

static void time_jobs(rig *self, double spent[JOBS])
{
    static const lod_text data = {"\201\246health\144", 9}; /* {health: 100} */
    made_heuristic made;
    set_thresholds(&made, LOD_HEURISTIC_DISTANCE, 10, 50, 200);
    lod_named_heuristic named = {lod_text_of("near"), &made.heuristic};
    lod_root levels = {
        .item_count = 4, .heuristics = &(lod_heuristic_use){named.name}, .heuristic_count = 1};
    lod_named_asset asset = {lod_text_of("agent"), &levels};
    lod_edit shared = {
        .heuristics = &named, .heuristic_count = 1, .assets = &asset, .asset_count = 1};
    lod_edit all = {.roots = self->roots, .root_count = self->count};

    begin_scene(self->client, shared);
    make_roots(self, levels);
    spent[REGISTER] = time_edit(self->client, all);
    must(lod_client_drop(self->client, SCENE, &error));

    begin_scene(self->client, shared);
    make_roots(self, (lod_root){.asset = asset.name});
    spent[REGISTER_INSTANCES] = time_edit(self->client, all);
    levels.item_count++;
    spent[CHANGE_ASSET] = time_edit(self->client, (lod_edit){.assets = &asset, .asset_count = 1});
    shift(self);
    for (size_t at = 0; at < self->count; at++) {
        self->patches[at] = (lod_patch){self->keys[at], &self->positions[at], .data = &data};
    }
    spent[UPDATE] =
        time_edit(self->client, (lod_edit){.update = self->patches, .update_count = self->count});
    time_views(self, spent);
    must(lod_client_drop(self->client, SCENE, &error));

    begin_scene(self->client, shared);
    lod_client *owner = connect_to(self->daemon);
    all.owner = 1;
    spent[REGISTER_OWNED] = time_edit(owner, all);
    spent[SWEEP] = time_sweep(self, owner);
    must(lod_client_drop(self->client, SCENE, &error));
}

static void time_in_c(const server *daemon, size_t count, double least[JOBS])
{
    rig self = {daemon,
                .count = count,
                .paths = must_have(calloc(count, PATH_SIZE)),
                .roots = must_have(calloc(count, sizeof(lod_root))),
                .keys = must_have(calloc(count, sizeof(lod_key))),
                .positions = must_have(calloc(count, sizeof(lod_vec3))),
                .patches = must_have(calloc(count, sizeof(lod_patch)))};
    must(lod_client_connect(&(lod_client_config){daemon->address, .listener = {&self, on_changes}},
                            &self.client, &error));
    for (size_t round = 0; round < ROUNDS; round++) {
        double spent[JOBS];
        self.mirror = must_have(lod_mirror_create());
        time_jobs(&self, spent);
        lod_mirror_destroy(self.mirror);
        for (size_t job = 0; job < JOBS; job++) {
            least[job] = round == 0 ? spent[job] : fmin(least[job], spent[job]);
        }
    }
    lod_client_close(self.client);
    free(self.paths);
    free(self.roots);
    free(self.keys);
    free(self.positions);
    free(self.patches);
}

void bench_clients(const settings *given)
{
    size_t sizes[] = {FEW, full_size(given) / SHARE + (full_size(given) < SHARE)};
    double in_c[2][JOBS];
    double in_node[2][JOBS];
    bool has_node = true;
    server daemon = start_lodd("");
    for (size_t at = 0; at < LOD_COUNT_OF(sizes); at++) {
        char command[2 * TEXT_SIZE];
        (void)snprintf(command, sizeof command, "clients/js/bench/jobs.mjs %s/ws %zu",
                       daemon.web_address, sizes[at]);
        time_in_c(&daemon, sizes[at], in_c[at]);
        has_node &= times_by_node(command, in_node[at], JOBS);
    }
    stop_process(daemon.pid);

    char columns[TEXT_SIZE];
    figure many = amount((double)sizes[1]);
    (void)snprintf(columns, sizeof columns,
                   "Job | C over TCP, 100 roots | %s | Node over WebSocket, 100 | %s", many.text,
                   many.text);
    print_heading("The clients, on a scene in memory", columns);
    for (size_t job = 0; job < JOBS; job++) {
        printf("| %s | %s | %s | %s | %s |\n", job_names[job], seconds(in_c[0][job]).text,
               seconds(in_c[1][job]).text, has_node ? seconds(in_node[0][job]).text : "",
               has_node ? seconds(in_node[1][job]).text : "");
    }
    if (!has_node) {
        printf("\nNode was skipped: it needs `npm ci` and `npm run build` in clients/js.\n");
    }
}

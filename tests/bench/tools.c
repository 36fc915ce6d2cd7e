/* Everything but cameras, at a small size and a large one. */
#include "document/syntax.h"
#include "process.h"
#include "sections.h"

#include <unistd.h>

#include <yaml.h>

enum {
    EXPORT,
    CHECK,
    PARSE,
    EXPORT_JSON,
    CHECK_JSON,
    PARSE_JSON,
    EVAL,
    PUBLISH,
    BACKUP,
    RESTORE,
    GET,
    OPEN_SPARSE,
    OPEN_FULL,
    STORE_MOVE,
    OVERRIDE,
    DROP,
    RESTART,
    JOBS,
};

static const char *const job_names[JOBS] = {
    "`lodctl export` to YAML",
    "Loading that file (`lodd --check`)",
    "libyaml only parsing it",
    "`lodctl export` to JSON",
    "Loading that file",
    "lodd's parser only parsing it",
    "`lodctl eval --json`",
    "`lodctl publish`",
    "`lodctl backup`",
    "`lodctl restore`",
    "`scene.get`, every page",
    "Opening a sparse view, to its snapshot",
    "Opening a full view, to its snapshot",
    "A move, until it is on disk",
    "Setting the scene's override on `/`",
    "`scene.drop`",
    "Starting lodd on its store",
};

static void parse_yaml(lod_text text)
{
    yaml_parser_t parser;
    must_have(yaml_parser_initialize(&parser) ? &parser : NULL);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text.data, text.size);
    for (bool has_ended = false; !has_ended;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) {
            die("libyaml cannot parse an export");
        }
        has_ended = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
}

static lod_status ignore_event(void *context, const document_event *event, lod_error *failure)
{
    (void)context;
    (void)event;
    (void)failure;
    return LOD_OK;
}

static double time_parsing(const char *file)
{
    double start = wall_time();
    wire_buffer text = {0};
    must(document_read(file, &text, &error));
    if (document_is_json_name(file)) {
        must(document_parse_json(wire_buffer_bytes(&text), (document_listener){ignore_event},
                                 &(document_mark){0}, &error));
    } else {
        parse_yaml(wire_buffer_bytes(&text));
    }
    wire_buffer_free(&text);
    return wall_time() - start;
}

/* Exporting, loading and parsing. It leaves the file. */
static void time_file(const server *daemon, const char *file, double spent[3])
{
    char scene[2 * TEXT_SIZE];
    (void)snprintf(scene, sizeof scene, "bench=%s", file);
    spent[0] = run_program(
        (const char *[]){"lodctl", "export", "bench", "-o", file, "-a", daemon->address, NULL});
    spent[1] = run_program(
        (const char *[]){"lodd", "--check", "--log-level", "error", "--scene", scene, NULL});
    spent[2] = time_parsing(file);
}

static double time_paging(lod_client *client)
{
    double start = wall_time();
    for (lod_page page = {.has_more = true}; page.has_more;) {
        must(lod_client_get(client, "bench", page.cursor, 0, &page, &error));
    }
    return wall_time() - start;
}

static double time_opening(lod_client *client, const stage *on, bool sparse)
{
    static made_camera made;
    lod_view_options options = stage_options(on, 0);
    walk along = stage_walk(on, 0);
    lod_opened opened;
    options.sparse = sparse;
    stage_camera(on, &along, 0, &made);
    double start = wall_time();
    must(lod_client_open_view(client, "bench", &(lod_view_request){&options}, &opened, &error));
    must(lod_client_camera(client, opened.view, &made.camera, NULL, &error));
    double spent = wall_time() - start;
    must(lod_client_close_view(client, opened.view, &error));
    return spent;
}

static double time_storing_move(lod_client *client, const server *daemon)
{
    lod_key root = lod_key_of_path(lod_text_of("/World/Tile0/Tree0"));
    lod_move move = {&root, &(lod_vec3){1, 2, 3}, NULL, 1};
    double writes = read_stat(daemon, "store_writes");
    double start = wall_time();
    must(lod_client_move(client, "bench", &move, NULL, &error));
    while (read_stat(daemon, "store_writes") == writes) {
        rest(0.01);
    }
    return wall_time() - start;
}

static void time_jobs(size_t size, double spent[JOBS])
{
    stage on = stage_of(main_workloads, size);
    server daemon = start_lodd("");
    lod_client *client = connect_to(&daemon);
    register_stage(client, "bench", &on, LOD_KEEP_DEFAULT);

    char file[TEXT_SIZE];
    (void)snprintf(file, sizeof file, "%s", scratch_path("scene.json"));
    time_file(&daemon, file, &spent[EXPORT_JSON]);
    unlink(file);
    (void)snprintf(file, sizeof file, "%s", scratch_path("scene.yaml"));
    time_file(&daemon, file, &spent[EXPORT]);
    const char *backup = scratch_path("scenes.backup");
    spent[BACKUP] =
        run_program((const char *[]){"lodctl", "backup", backup, "-a", daemon.address, NULL});
    spent[RESTORE] =
        run_program((const char *[]){"lodctl", "restore", backup, "-a", daemon.address, NULL});
    unlink(backup);
    spent[EVAL] = run_program(
        (const char *[]){"lodctl", "eval", file, "--position", "0,0,0", "--json", NULL});
    spent[PUBLISH] = run_program(
        (const char *[]){"lodctl", "publish", file, "--scene", "copy", "-a", daemon.address, NULL});
    spent[GET] = time_paging(client);
    spent[OPEN_SPARSE] = time_opening(client, &on, true);
    spent[OPEN_FULL] = time_opening(client, &on, false);
    spent[STORE_MOVE] = time_storing_move(client, &daemon);

    lod_edit edit = {.overrides = &(lod_override){lod_text_of("/"), LOD_OVERRIDE_ALL_LOD},
                     .override_count = 1};
    double start = wall_time();
    must(lod_client_register(client, "bench", &edit, LOD_KEEP_DEFAULT, NULL, &error));
    spent[OVERRIDE] = wall_time() - start;
    start = wall_time();
    must(lod_client_drop(client, "bench", &error));
    spent[DROP] = wall_time() - start;
    lod_client_close(client);

    stop_process(daemon.pid);
    start = wall_time();
    daemon = restart_lodd();
    spent[RESTART] = wall_time() - start;
    stop_process(daemon.pid);
    unlink(file);
}

void bench_tools(const settings *given)
{
    size_t sizes[] = {1000, full_size(given) / 10, full_size(given)};
    double spent[3][JOBS];
    for (size_t at = 0; at < 3; at++) {
        time_jobs(sizes[at], spent[at]);
    }
    char columns[TEXT_SIZE];
    (void)snprintf(columns, sizeof columns, "Job | 1k roots | %s | %s",
                   amount((double)sizes[1]).text, amount((double)sizes[2]).text);
    print_heading("Other jobs, on `plain`", columns);
    for (size_t job = 0; job < JOBS; job++) {
        printf("| %s | %s | %s | %s |\n", job_names[job], seconds(spent[0][job]).text,
               seconds(spent[1][job]).text, seconds(spent[2][job]).text);
    }
    want_at_most(spent[2][CHECK] / spent[2][PARSE], 2, times, "Loading YAML, against parsing it");
    want_at_most(spent[2][CHECK_JSON] / spent[2][PARSE_JSON], 2, times,
                 "Loading JSON, against parsing it");
    want_at_most(spent[2][STORE_MOVE], 1, seconds, "%s", job_names[STORE_MOVE]);
}

#include "lodd/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

const char lodd_usage[] =
    "usage: lodd [OPTION]...\n"
    "Tells viewers which level of detail to show, as their cameras move.\n"
    "\n"
    "  --config FILE       read settings from a YAML file; options prevail over it\n"
    "  --listen ADDRESS    serve clients at HOST:PORT or unix:PATH; may be repeated\n"
    "  --http ADDRESS      serve WebSocket, the live map, health and metrics there\n"
    "  --scene NAME=FILE   serve a scene file, a tileset or glTF; may be repeated\n"
    "  --state-dir DIR     store registered scenes there, not in $XDG_STATE_HOME/lodd\n"
    "  --in-memory         store nothing: registered scenes end with the process\n"
    "  --database URL      store them in PostgreSQL, shared with other daemons\n"
    "  --default-token FILE\n"
    "                      if the settings have no tokens, TCP and HTTP need this one\n"
    "  --log-level LEVEL   error, warning, info (the default) or debug\n"
    "  --check             check the configuration and the scene files, and exit\n"
    "  --help, --version\n"
    "\n"
    "With no listener named anywhere, lodd takes 127.0.0.1:7461, and 127.0.0.1:7462\n"
    "for HTTP. SIGHUP reloads its files, and SIGTERM stops it. See lodd(8).\n";

enum {
    OPTION_HELP = 'h',
    OPTION_CONFIG = 256,
    OPTION_LISTEN,
    OPTION_HTTP,
    OPTION_SCENE,
    OPTION_STATE_DIR,
    OPTION_IN_MEMORY,
    OPTION_DATABASE,
    OPTION_DEFAULT_TOKEN,
    OPTION_LOG_LEVEL,
    OPTION_CHECK,
    OPTION_VERSION,
};

static const struct option known_options[] = {
    {"config", required_argument, NULL, OPTION_CONFIG},
    {"listen", required_argument, NULL, OPTION_LISTEN},
    {"http", required_argument, NULL, OPTION_HTTP},
    {"scene", required_argument, NULL, OPTION_SCENE},
    {"state-dir", required_argument, NULL, OPTION_STATE_DIR},
    {"in-memory", no_argument, NULL, OPTION_IN_MEMORY},
    {"database", required_argument, NULL, OPTION_DATABASE},
    {"default-token", required_argument, NULL, OPTION_DEFAULT_TOKEN},
    {"log-level", required_argument, NULL, OPTION_LOG_LEVEL},
    {"check", no_argument, NULL, OPTION_CHECK},
    {"help", no_argument, NULL, OPTION_HELP},
    {"version", no_argument, NULL, OPTION_VERSION},
    {0},
};

static lod_status refuse(lod_error *error, const char *what, const char *argument)
{
    return lod_fail(error, LOD_BAD_REQUEST, "%s \"%s\"", what,
                    lod_quote(lod_text_of(argument)).text);
}

static bool has_scene(lodd_scene_files scenes, lod_text name)
{
    for (size_t i = 0; i < scenes.count; i++) {
        if (lod_text_equal(scenes.at[i].name, name)) {
            return true;
        }
    }
    return false;
}

static lod_status add_scene(lodd_scene_files *scenes, const char *argument, lod_error *error)
{
    const char *equals = strchr(argument, '=');
    if (equals == NULL || equals == argument || equals[1] == '\0') {
        return refuse(error, "--scene takes NAME=FILE, not", argument);
    }
    lod_text name = {argument, (size_t)(equals - argument)};
    if (lodd_scene_name_check(name, error) != LOD_OK) {
        return lod_error_within(error, "--scene");
    }
    if (has_scene(*scenes, name)) {
        return refuse(error, "--scene repeats a name in", argument);
    }
    scenes->at[scenes->count++] = (lodd_scene_file){name, equals + 1};
    return LOD_OK;
}

static lod_status set_once(const char **member, const char *name, const char *argument,
                           lod_error *error)
{
    if (*member != NULL || argument[0] == '\0') {
        return lod_fail(error, LOD_BAD_REQUEST, "%s takes one path", name);
    }
    *member = argument;
    return LOD_OK;
}

static lod_status set_database(lodd_options *options, const char *argument, lod_error *error)
{
    if (options->database != NULL || argument[0] == '\0') {
        return lod_fail(error, LOD_BAD_REQUEST, "--database takes one URL");
    }
    options->database = argument;
    return store_url_check(argument, error) == LOD_OK ? LOD_OK
                                                      : lod_error_within(error, "--database");
}

static lod_status set_log_level(lodd_options *options, const char *argument, lod_error *error)
{
    for (size_t level = 0; level < LOD_LOG_LEVELS; level++) {
        if (strcmp(argument, lod_log_level_names[level]) == 0) {
            options->has_log_level = true;
            options->log_level = (lod_log_level)level;
            return LOD_OK;
        }
    }
    return refuse(error, "--log-level takes error, warning, info or debug, not", argument);
}

/* `word` is the option as it was typed. */
static lod_status take(lodd_options *options, int option, const char *word, lod_error *error)
{
    switch (option) {
    case OPTION_CONFIG:
        return set_once(&options->config_path, "--config", optarg, error);
    case OPTION_LISTEN:
        options->listen.at[options->listen.count++] = optarg;
        return LOD_OK;
    case OPTION_HTTP:
        options->http.at[options->http.count++] = optarg;
        return LOD_OK;
    case OPTION_SCENE:
        return add_scene(&options->scenes, optarg, error);
    case OPTION_STATE_DIR:
        return set_once(&options->state_dir, "--state-dir", optarg, error);
    case OPTION_IN_MEMORY:
        options->in_memory = true;
        return LOD_OK;
    case OPTION_DATABASE:
        return set_database(options, optarg, error);
    case OPTION_DEFAULT_TOKEN:
        return set_once(&options->default_token, "--default-token", optarg, error);
    case OPTION_LOG_LEVEL:
        return set_log_level(options, optarg, error);
    case OPTION_CHECK:
        options->action = LODD_CHECK;
        return LOD_OK;
    case OPTION_HELP:
        options->action = LODD_HELP;
        return LOD_OK;
    case OPTION_VERSION:
        options->action = LODD_VERSION;
        return LOD_OK;
    case ':':
        return refuse(error, "a value must follow", word);
    default:
        return refuse(error, "unknown option", word);
    }
}

lod_status lodd_options_parse(int argc, char **argv, lodd_options *options, lod_error *error)
{
    size_t most = (size_t)argc + 1;
    *options = (lodd_options){
        .listen.at = calloc(most, sizeof(char *)),
        .http.at = calloc(most, sizeof(char *)),
        .scenes.at = calloc(most, sizeof(lodd_scene_file)),
    };
    if (options->listen.at == NULL || options->http.at == NULL || options->scenes.at == NULL) {
        return lod_fail_memory(error);
    }
    while (optind < argc) {
        const char *word = argv[optind];
        int option = getopt_long(argc, argv, "+:h", known_options, NULL);
        if (option == -1) {
            break;
        }
        lod_status status = take(options, option, word, error);
        if (status != LOD_OK || option == OPTION_HELP || option == OPTION_VERSION) {
            return status;
        }
    }
    if (optind < argc) {
        return refuse(error, "unexpected argument", argv[optind]);
    }
    if (options->in_memory && options->state_dir != NULL) {
        return lod_fail(error, LOD_BAD_REQUEST, "--in-memory cannot go with --state-dir");
    }
    if (options->database != NULL && (options->in_memory || options->state_dir != NULL)) {
        return lod_fail(error, LOD_BAD_REQUEST,
                        "--database cannot go with --state-dir or --in-memory");
    }
    return LOD_OK;
}

void lodd_options_free(lodd_options *options)
{
    free(options->listen.at);
    free(options->http.at);
    free(options->scenes.at);
}

static lod_status merge_scenes(lodd_scene_files given, wire_arena *arena, lodd_scene_files *scenes,
                               lod_error *error)
{
    lodd_scene_files merged = {
        wire_allocate(arena, scenes->count + given.count, sizeof *merged.at, error)};
    if (merged.at == NULL) {
        return error->status;
    }
    for (size_t i = 0; i < scenes->count; i++) {
        if (!has_scene(given, scenes->at[i].name)) {
            merged.at[merged.count++] = scenes->at[i];
        }
    }
    for (size_t i = 0; i < given.count; i++) {
        merged.at[merged.count++] = given.at[i];
    }
    *scenes = merged;
    return LOD_OK;
}

lod_status lodd_options_apply(const lodd_options *options, wire_arena *arena, lodd_config *config,
                              lod_error *error)
{
    if (options->listen.count > 0) {
        config->listen = options->listen;
    }
    if (options->http.count > 0) {
        config->http = options->http;
    }
    if (options->state_dir != NULL || options->in_memory || options->database != NULL) {
        config->database = options->database;
        config->state_dir = options->state_dir;
        config->in_memory = options->in_memory;
    }
    if (options->has_log_level) {
        config->log_level = options->log_level;
    }
    if (options->scenes.count == 0) {
        return LOD_OK;
    }
    return merge_scenes(options->scenes, arena, &config->scenes, error);
}

/* lodctl: the table of commands, help, and the exit status. */
#include "lodctl/command.h"
#include "lodctl/interrupt.h"
#include "lodctl/output.h"

#include <errno.h>
#include <string.h>

#define FILE_KINDS \
    "FILE is a scene file, a tileset.json, a .gltf or a .glb, by its path or its URL."

enum {
    EXIT_USAGE = 2,
    ONE_CAMERA = CTL_POSITION | CTL_FACING | CTL_CAMERA | CTL_VIEW | CTL_SPARSE,
};

typedef struct command {
    const char *name;
    ctl_command *run;
    size_t least, most; /* arguments */
    unsigned groups;
    const char *usage;
    const char *summary;
    const char *details;
} command;

static const command commands[] = {
    {"eval", ctl_eval, 1, 1, ONE_CAMERA | CTL_OVERRIDE | CTL_EVAL | CTL_READING,
     "FILE --position X,Y,Z", "Show what a camera selects in a file; no daemon is needed",
     FILE_KINDS "\nWith --json it prints one object, from path to selection."},
    {"import", ctl_import, 1, 1, CTL_READING | CTL_OUTPUT, "FILE [-o SCENE]",
     "Write a tileset or a glTF file as a scene file", FILE_KINDS},
    {"publish", ctl_publish, 1, 1, CTL_CONNECTION | CTL_PUBLISH | CTL_SCENE | CTL_READING,
     "FILE [--scene NAME]", "Send a file to the daemon as a scene",
     FILE_KINDS "\nViewers see the old scene until all of the new one has arrived."},
    {"scenes", ctl_scenes, 0, 0, CTL_CONNECTION, "", "List the daemon's scenes"},
    {"export", ctl_export, 1, 1, CTL_CONNECTION | CTL_EXPORT | CTL_OUTPUT, "SCENE [-o FILE]",
     "Write a scene as YAML or JSON", "Publishing the result gives the same scene."},
    {"drop", ctl_drop, 1, 1, CTL_CONNECTION, "SCENE", "Delete a scene, and close its views"},
    {"backup", ctl_backup, 1, 1, CTL_CONNECTION | CTL_BACKUP, "FILE",
     "Save every stored scene to a file, while edits go on",
     "FILE is replaced only once all is written. - is standard output."},
    {"restore", ctl_restore, 1, 1, CTL_CONNECTION | CTL_RESTORE, "FILE",
     "Put back all the scenes of a backup, or none",
     "They replace the scenes of the same names. Other scenes stay."},
    {"fly", ctl_fly, 1, 1,
     CTL_CONNECTION | CTL_FLY | CTL_RATE | (ONE_CAMERA & ~CTL_POSITION) | CTL_OVERRIDE,
     "SCENE --from X,Y,Z --to X,Y,Z", "Move a camera along a line, and print the changes",
     "The camera faces the way it goes, and takes 30 steps a second by default."},
    {"watch", ctl_watch, 1, 1, CTL_CONNECTION | CTL_WATCH | CTL_SCENE, "NAME",
     "Print the changes of another client's named view", "It ends when that view does."},
    {"evaluate", ctl_evaluate, 1, 1, CTL_CONNECTION | ONE_CAMERA, "SCENE --position X,Y,Z",
     "Show what a camera would select in one of the daemon's scenes"},
    {"explain", ctl_explain, 1, 2,
     CTL_CONNECTION | CTL_EXPLAIN | CTL_SCENE | ONE_CAMERA | CTL_OVERRIDE,
     "SCENE ROOT --position X,Y,Z", "Say why a root shows what it does",
     "ROOT is a path or an id. For a live view: lodctl explain --view NAME ROOT"},
    {"stats", ctl_stats, 0, 0, CTL_CONNECTION, "", "Show the daemon's counters"},
    {"clients", ctl_clients, 0, 0, CTL_CONNECTION | CTL_CLIENTS, "",
     "List the daemon's connections, the busiest first",
     "LOAD is the share of one processor that each has taken in the last 5 to 10 seconds."},
    {"disconnect", ctl_disconnect_client, 1, 1, CTL_CONNECTION, "CLIENT",
     "Close one of those connections",
     "CLIENT is its number. Only the loss of its token keeps a client from coming back."},
    {"bench", ctl_bench, 1, 1,
     CTL_CONNECTION | CTL_BENCH | CTL_RATE | CTL_POSITION | CTL_CAMERA | CTL_VIEW, "SCENE",
     "Load the daemon with viewers, and report cameras a second and latency",
     "Each viewer walks in a circle from one of the scene's roots, or from a --position.\n"
     "With --position, the address may also be ws://HOST:PORT or wss://HOST:PORT."},
};

static void print_environment(void)
{
    printf("\nThe address is " LOD_DEFAULT_ADDRESS
           " by default. Defaults also come from LODD_ADDRESS,\n"
           "LODD_TOKEN or LODD_TOKEN_FILE, and LODD_CA_FILE.\n");
}

static void print_overview(void)
{
    printf("Usage: lodctl COMMAND [OPTION]...\n\nCommands:\n");
    for (size_t i = 0; i < LOD_COUNT_OF(commands); i++) {
        printf("  %-10s %s\n", commands[i].name, commands[i].summary);
    }
    printf("\nOptions (lodctl COMMAND --help lists a command's own):\n");
    ctl_options_print(stdout, CTL_COMMON | CTL_CONNECTION);
    print_environment();
}

static void print_help(const command *chosen)
{
    printf("Usage: lodctl %s %s%s[OPTION]...\n\n%s.\n", chosen->name, chosen->usage,
           chosen->most > 0 ? " " : "", chosen->summary);
    if (chosen->details != NULL) {
        printf("%s\n", chosen->details);
    }
    printf("\nOptions:\n");
    ctl_options_print(stdout, chosen->groups | CTL_COMMON);
    if (chosen->groups & CTL_CONNECTION) {
        print_environment();
    }
}

static lod_status choose(ctl_context *context, const command **chosen, lod_error *error)
{
    ctl_options *options = &context->options;
    context->arguments = options->arguments;
    context->argument_count = options->argument_count;
    if (context->argument_count > 0 && strcmp(context->arguments[0], "help") == 0) {
        options->help = true;
        context->arguments++;
        context->argument_count--;
    }
    if (context->argument_count == 0) {
        return options->help || options->version
                   ? LOD_OK
                   : lod_fail(error, LOD_BAD_REQUEST, "a command is needed");
    }
    const char *name = *context->arguments++;
    context->argument_count--;
    for (size_t i = 0; i < LOD_COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i].name) == 0) {
            *chosen = &commands[i];
            return LOD_OK;
        }
    }
    return lod_fail(error, LOD_BAD_REQUEST, "no command named \"%s\"",
                    lod_quote(lod_text_of(name)).text);
}

static lod_status dispatch(ctl_context *context, const command *chosen, lod_error *error)
{
    const ctl_options *options = &context->options;
    if (options->version) {
        printf("lodctl %s\n", lod_version());
        return LOD_OK;
    }
    if (chosen == NULL) {
        print_overview();
        return LOD_OK;
    }
    if (options->help) {
        print_help(chosen);
        return LOD_OK;
    }
    const char *stray = ctl_options_find_stray(options, chosen->groups | CTL_COMMON);
    if (stray != NULL) {
        return lod_fail(error, LOD_BAD_REQUEST, "%s takes no --%s", chosen->name, stray);
    }
    if (context->argument_count < chosen->least || context->argument_count > chosen->most) {
        return lod_fail(error, LOD_BAD_REQUEST, "expected: lodctl %s %s", chosen->name,
                        chosen->usage);
    }
    context->is_misused = false;
    return chosen->run(context, error);
}

static void report(const ctl_context *context, const command *chosen, const lod_error *error)
{
    (void)fputs("lodctl: ", stderr);
    if (context->error_is_in_file) {
        ctl_print_text(stderr, lod_text_of(import_message(&context->file, error).text));
    } else {
        ctl_print_text(stderr, lod_text_of(lod_error_message(error).text));
    }
    (void)fputc('\n', stderr);
    if (context->is_misused) {
        (void)fprintf(stderr, "Try: lodctl %s%s--help\n", chosen == NULL ? "" : chosen->name,
                      chosen == NULL ? "" : " ");
    }
}

int main(int argc, char **argv)
{
    ctl_context context = {.is_misused = true};
    const command *chosen = NULL;
    lod_error error;
    lod_status status = ctl_options_parse(&context.options, argc, argv, &error);
    status = status == LOD_OK ? choose(&context, &chosen, &error) : status;
    status = status == LOD_OK ? dispatch(&context, chosen, &error) : status;
    context.is_misused = context.is_misused && status == LOD_BAD_REQUEST;
    ctl_progress_clear();
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == LOD_OK) {
        status = lod_fail(&error, LOD_UNAVAILABLE, "cannot write the output: %s", strerror(errno));
    }
    if (status != LOD_OK && !ctl_is_interrupted()) {
        report(&context, chosen, &error);
    }
    int failure = context.is_misused ? EXIT_USAGE : EXIT_FAILURE;
    ctl_context_close(&context);
    ctl_exit_if_interrupted();
    return status == LOD_OK ? EXIT_SUCCESS : failure;
}

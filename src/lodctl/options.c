#include "lodctl/options.h"

#include "lodctl/values.h"

#include <getopt.h>
#include <string.h>

typedef struct entry {
    unsigned group;
    char letter;
    const char *name;
    const char *value; /* as help shows it; NULL for a flag */
    ctl_parser *parse;
    size_t offset;
    const char *help;
} entry;

#define FLAG(member) NULL, ctl_parse_flag, offsetof(ctl_options, member)
#define VALUE(shown, kind, member) shown, ctl_parse_##kind, offsetof(ctl_options, member)
#define ADDED(shown, kind) shown, ctl_parse_##kind, 0

/* In the order that help shows them. */
static const entry entries[] = {
    {CTL_SCENE, 0, "scene", VALUE("NAME", string, scene),
     "the scene's name, if not the file's; or the named view's scene"},
    {CTL_PUBLISH, 0, "keep", VALUE("disk|memory", keep, keep),
     "where it is kept (default: as now, or disk)"},
    {CTL_OUTPUT, 'o', "output", VALUE("FILE", string, output),
     "write here, as JSON if the name ends in .json"},
    {CTL_EXPORT, 0, "live", FLAG(live), "accept a mix of revisions from a scene being edited"},
    {CTL_BACKUP, 0, "stale", FLAG(stale), "go on although the daemon has lost its database"},
    {CTL_RESTORE, 0, "check", FLAG(check), "only check the file, and list its scenes"},
    {CTL_FLY, 0, "from", VALUE("X,Y,Z", three, from), "where the flight starts"},
    {CTL_FLY, 0, "to", VALUE("X,Y,Z", three, to), "where it ends"},
    {CTL_FLY, 0, "steps", VALUE("N", count, steps), "moves between the two (default 100)"},
    {CTL_FLY, 0, "name", VALUE("NAME", string, name), "name the view, so that others can watch it"},
    {CTL_EXPLAIN, 0, "view", VALUE("NAME", string, watched),
     "ask of this named view, in place of a camera"},
    {CTL_CLIENTS, 0, "sort", VALUE("COLUMN", string, sort),
     "put the highest of this first (default load)"},
    {CTL_WATCH | CTL_CLIENTS, 0, "count", VALUE("N", count, count),
     "stop after N clients, or N updates with the snapshot"},
    {CTL_BENCH, 0, "connections", VALUE("N", count, connections), "connections (default 50)"},
    {CTL_BENCH, 0, "views", VALUE("N", count, views), "views on each, taking turns (default 1)"},
    {CTL_BENCH, 0, "seconds", VALUE("S", non_negative, seconds), "how long to measure (default 5)"},
    {CTL_BENCH, 0, "stride", VALUE("D", non_negative, stride),
     "how far a camera moves each step (default 0.25)"},
    {CTL_BENCH, 0, "dense", FLAG(dense), "report every root; views are sparse by default"},
    {CTL_RATE, 0, "rate", VALUE("HZ", non_negative, rate),
     "cameras a second on a connection; 0 for no pause"},

    {CTL_EVAL, 0, "uris", FLAG(uris), "print what to draw, one URI a line"},
    {CTL_READING, 0, "depth", VALUE("N", count, depth), "read only N levels of tiles"},
    {CTL_READING, 0, "area", VALUE("W,S,E,N", area, area),
     "read nothing below tiles outside this area, in degrees"},
    {CTL_READING, 0, "triangle-pixels", VALUE("P", positive, triangle_pixels),
     "for glTF without coverages: a triangle's most (default 16)"},
    {CTL_READING, 0, "base-uri", VALUE("URI", string, base_uri),
     "where clients find the content (default: the file's folder)"},

    {CTL_POSITION, 0, "position", ADDED("X,Y,Z", position),
     "where the eye is; repeat it for several eyes"},
    {CTL_FACING, 0, "look-at", VALUE("X,Y,Z", three, look_at),
     "face this point, upright by the scene's up_axis"},
    {CTL_FACING, 0, "rotation", VALUE("X,Y,Z,W", four, rotation),
     "turn by this quaternion, from facing -Z"},
    {CTL_CAMERA, 0, "fov", VALUE("DEGREES", number, fov),
     "a lens of this vertical angle; sizes and errors need a lens"},
    {CTL_CAMERA, 0, "aspect", VALUE("RATIO", number, aspect),
     "its width over its height (default 1.78)"},
    {CTL_CAMERA, 0, "window", VALUE("L,B,R,T", four, window),
     "a lens with this window, in place of --fov"},
    {CTL_CAMERA, 0, "orthographic", FLAG(orthographic), "the window is orthographic"},
    {CTL_CAMERA, 0, "near", VALUE("D", number, near), "the near plane (default 0.1)"},
    {CTL_CAMERA, 0, "far", VALUE("D", number, far), "the far plane (default 1e9)"},
    {CTL_CAMERA, 0, "height", VALUE("PIXELS", positive, height),
     "the window's height (default 1080)"},
    {CTL_CAMERA, 0, "bias", VALUE("B", number, bias), "above 1 for more detail, below for less"},
    {CTL_CAMERA, 0, "signal", ADDED("NAME=NUMBER", signal),
     "report a number, such as frame_ms=21; repeatable"},

    {CTL_VIEW, 0, "domains", ADDED("A,B", domains),
     "domains in order of preference (default imaging)"},
    {CTL_VIEW, 0, "hysteresis", VALUE("KIND=W,...", hysteresis, view.hysteresis),
     "for distance, screen_size, screen_error, signal, relative"},
    {CTL_VIEW, 0, "max-error", VALUE("PIXELS", positive, max_error),
     "the most error to show on screen (default 16)"},
    {CTL_VIEW, 0, "blend", FLAG(view.blend), "give fractions between items"},
    {CTL_VIEW, 0, "blend-steps", VALUE("N", uint32, view.blend_steps),
     "round those to multiples of 1/N"},
    {CTL_SPARSE, 0, "sparse", FLAG(view.sparse),
     "leave out vanished roots, and top-level ones at their last item"},
    {CTL_VIEW, 0, "matched-only", FLAG(view.matched_only),
     "leave out roots with no heuristic for the domains"},
    {CTL_VIEW, 0, "no-cull", FLAG(no_cull), "measure sizes and errors whichever way the eye faces"},
    {CTL_VIEW, 0, "budget", ADDED("COST", budget),
     "pick the bias at which the shown items' costs fit"},
    {CTL_VIEW, 0, "report-cost", FLAG(view.report_cost), "add up the shown items' costs"},
    {CTL_OVERRIDE, 0, "override", ADDED("PATH=WHAT", override),
     "force an index, or a mode such as noLOD; repeatable"},
    {CTL_EVAL, 0, "plugin", ADDED("FILE", plugin), "load custom heuristic types; repeatable"},

    {CTL_CONNECTION, 'a', "address", VALUE("ADDRESS", string, address),
     "HOST:PORT, unix:PATH or tls://HOST:PORT; or any of A,B,C"},
    {CTL_CONNECTION, 0, "retry", VALUE("S", non_negative, retry),
     "keep trying to connect for this long, after a restart too"},
    {CTL_CONNECTION, 0, "token-file", VALUE("FILE", string, token_file),
     "read the token from this file"},
    {CTL_CONNECTION, 0, "ca-file", VALUE("FILE", string, ca_file),
     "trust these authorities, not the system's"},
    {CTL_CONNECTION, 0, "insecure", FLAG(insecure),
     "accept any certificate; send a token without TLS"},
    {CTL_CONNECTION | CTL_READING, 0, "timeout", VALUE("S", non_negative, timeout),
     "give up after this silence (default 60; 0 for never)"},

    {CTL_COMMON, 0, "json", FLAG(json), "print JSON"},
    {CTL_COMMON, 'h', "help", FLAG(help), "print this help"},
    {CTL_COMMON, 0, "version", FLAG(version), "print the version"},
};

_Static_assert(LOD_COUNT_OF(entries) <= 64, "ctl_options.given has a bit for each");

enum {
    FIRST_CODE = 256, /* getopt_long() returns this plus an entry's index */
};

static lod_status fail_option(int code, const char *argument, lod_error *error)
{
    if (code == ':') {
        return lod_fail(error, LOD_BAD_REQUEST, "%s needs a value",
                        lod_quote(lod_text_of(argument)).text);
    }
    /* The value is left out, since it might be a secret. */
    lod_text name = {argument, strcspn(argument, "=")};
    if (optopt >= FIRST_CODE) {
        return lod_fail(error, LOD_BAD_REQUEST, "%s takes no value", lod_quote(name).text);
    }
    if (optopt != 0) {
        return lod_fail(error, LOD_BAD_REQUEST, "unknown option -%c", optopt);
    }
    return lod_fail(error, LOD_BAD_REQUEST, "unknown option %s", lod_quote(name).text);
}

/* getopt_long() would take --token for --token-file, and then quote the secret as a file's name. */
static bool names_token(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        size_t size = strcspn(argv[i], "=");
        if (size >= strlen("--tok") && strncmp(argv[i], "--token", size) == 0) {
            return true;
        }
    }
    return false;
}

static size_t index_of(int code)
{
    size_t index = code >= FIRST_CODE ? (size_t)(code - FIRST_CODE) : 0;
    while (code < FIRST_CODE && entries[index].letter != code) {
        index++;
    }
    return index;
}

lod_status ctl_options_parse(ctl_options *options, int argc, char **argv, lod_error *error)
{
    *options = (ctl_options){.view = lod_view_options_default()};
    if (names_token(argc, argv)) {
        return lod_fail(
            error, LOD_BAD_REQUEST,
            "others can read a command line: give a token by --token-file or LODD_TOKEN");
    }
    struct option known[LOD_COUNT_OF(entries) + 1] = {{0}};
    for (size_t i = 0; i < LOD_COUNT_OF(entries); i++) {
        int has_value = entries[i].value == NULL ? no_argument : required_argument;
        known[i] = (struct option){entries[i].name, has_value, NULL, FIRST_CODE + (int)i};
    }
    for (int code; (code = getopt_long(argc, argv, ":a:ho:", known, NULL)) != -1;) {
        if (code == ':' || code == '?') {
            return fail_option(code, argv[optind - 1], error);
        }
        const entry *option = &entries[index_of(code)];
        options->given |= (uint64_t)1 << (option - entries);
        if (option->parse(optarg, (char *)options + option->offset, error) != LOD_OK) {
            return lod_error_within(error, "--%s", option->name);
        }
    }
    options->arguments = argv + optind;
    options->argument_count = (size_t)(argc - optind);
    options->view.cull = !options->no_cull;
    options->view.max_error = ctl_number_or(options->max_error, options->view.max_error);
    if (options->domains.count > 0) {
        options->view.domains = options->domains.at;
        options->view.domain_count = options->domains.count;
    }
    return LOD_OK;
}

void ctl_options_free(ctl_options *options)
{
    lod_array_free(&options->positions);
    lod_array_free(&options->signals);
    lod_array_free(&options->domains);
    lod_array_free(&options->overrides);
    lod_array_free(&options->plugins);
}

const char *ctl_options_find_stray(const ctl_options *options, unsigned groups)
{
    for (size_t i = 0; i < LOD_COUNT_OF(entries); i++) {
        if ((options->given >> i & 1) && !(entries[i].group & groups)) {
            return entries[i].name;
        }
    }
    return NULL;
}

void ctl_options_print(FILE *file, unsigned groups)
{
    for (const entry *option = entries; option < entries + LOD_COUNT_OF(entries); option++) {
        if (option->group & groups) {
            char letter[] = {'-', option->letter, ',', ' ', '\0'};
            char usage[48];
            (void)snprintf(usage, sizeof usage, "%s--%s %s", option->letter ? letter : "",
                           option->name, option->value == NULL ? "" : option->value);
            (void)fprintf(file, "  %-24s %s\n", usage, option->help);
        }
    }
}

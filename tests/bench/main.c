#include "base/array.h"
#include "process.h"
#include "sections.h"

#include <getopt.h>
#include <malloc.h>

static const struct {
    const char *name;
    void (*run)(const settings *given);
    const char *about;
} sections[] = {
    {"library", bench_library,
     "a camera through the library, beside a loop, three.js and CesiumJS"},
    {"shapes", bench_shapes, "a camera through the library, in scenes of awkward shapes"},
    {"options", bench_options, "a camera through the library, with each option beyond UsdLod"},
    {"moving", bench_moving, "a crowd's tick, and the index after an hour of edits"},
    {"daemon", bench_daemon, "cameras through sockets, beside a bare libuv echo"},
    {"agents", bench_agents, "a simulation of moving agents, before describing views"},
    {"bursts", bench_bursts, "1,000 viewers at 30 Hz, while 10,000 roots move or are replaced"},
    {"clients", bench_clients, "assets, owned roots, updates and describing views, in C and Node"},
    {"cluster", bench_cluster, "daemons on PostgreSQL, beside SQLite and a bare insert and notify"},
    {"stalls", bench_stalls, "what one client's heavy events do to the others' waits"},
    {"memory", bench_memory, "resident memory under a limit, in those events and more"},
    {"registering", bench_registering, "building a scene, beside only decoding it"},
    {"importing", bench_importing, "reading a tileset, beside only parsing its JSON"},
    {"tools", bench_tools, "files, lodctl, paging, snapshots and restarts"},
    {"soak", bench_soak, "10,000 viewers of a changing scene, and the daemon's memory"},
};

static _Noreturn void usage(int status)
{
    FILE *to = status == EXIT_SUCCESS ? stdout : stderr;
    (void)fputs("Usage: lod-bench [OPTION...] [SECTION...]\n\n"
                "  --roots N         one size only\n"
                "  --only NAME,...   these workloads or events only\n"
                "  --lodd PATH       another build of the daemon\n"
                "  --seconds S       the length of each measurement (0.5)\n"
                "  --kernels NAME    portable, avx2 or avx512, in the library's sections\n\n"
                "The sections, which all run unless some are named:\n",
                to);
    for (size_t at = 0; at < LOD_COUNT_OF(sections); at++) {
        (void)fprintf(to, "  %-12s %s\n", sections[at].name, sections[at].about);
    }
    exit(status);
}

static lod_evaluator evaluator_named(const char *name)
{
    for (lod_evaluator which = LOD_EVALUATOR_PORTABLE; which < LOD_EVALUATOR_REFERENCE; which++) {
        if (strcmp(lod_evaluator_name(which), name) == 0) {
            return which;
        }
    }
    usage(2);
}

static settings read_options(int count, char **arguments)
{
    static const struct option options[] = {
        {"roots", required_argument, NULL, 'r'},
        {"only", required_argument, NULL, 'o'},
        {"seconds", required_argument, NULL, 's'},
        {"kernels", required_argument, NULL, 'k'},
        {"lodd", required_argument, NULL, 'l'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };
    settings given = {.duration = 0.5};
    for (int option; (option = getopt_long(count, arguments, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'r':
            given.roots = (size_t)fmax(strtod(optarg, NULL), 1);
            break;
        case 'o':
            given.only = optarg;
            break;
        case 'l':
            lodd_path = optarg;
            break;
        case 's':
            given.duration = fmax(strtod(optarg, NULL), 1e-3);
            break;
        case 'k':
            given.evaluator = evaluator_named(optarg);
            break;
        default:
            usage(option == 'h' ? EXIT_SUCCESS : 2);
        }
    }
    return given;
}

int main(int count, char **arguments)
{
    settings given = read_options(count, arguments);
    bool named[LOD_COUNT_OF(sections)] = {false};
    for (int word = optind; word < count; word++) {
        size_t at = 0;
        while (at < LOD_COUNT_OF(sections) && strcmp(sections[at].name, arguments[word]) != 0) {
            at++;
        }
        if (at == LOD_COUNT_OF(sections)) {
            usage(2);
        }
        named[at] = true;
    }
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    printf("lodd %s, with %s kernels\n", lod_version(), lod_evaluator_name(given.evaluator));
    for (size_t at = 0; at < LOD_COUNT_OF(sections); at++) {
        if (named[at] || optind == count) {
            double start = wall_time();
            sections[at].run(&given);
            malloc_trim(0); /* or starting a process would copy the tables of all those pages */
            printf("\n`%s` took %s.\n", sections[at].name, seconds(wall_time() - start).text);
        }
    }
    print_targets();
    return EXIT_SUCCESS;
}

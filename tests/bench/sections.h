/* The parts of the benchmark. Each prints a table, and notes its targets. */
#ifndef LOD_BENCH_SECTIONS_H
#define LOD_BENCH_SECTIONS_H

#include "motion.h"
#include "report.h"
#include "workload.h"

#include <stdio.h>
#include <string.h>

enum {
    MILLION = 1000000,
};

typedef struct settings {
    size_t roots;     /* 0 for each section's own sizes */
    const char *only; /* workloads or events, with commas between; NULL for all */
    double duration;  /* of each measurement, in seconds */
    lod_evaluator evaluator;
} settings;

static inline bool is_wanted(const settings *given, const char *name)
{
    for (const char *rest = given->only; rest != NULL && *rest != '\0';) {
        size_t size = strcspn(rest, ",");
        if (lod_text_equal((lod_text){rest, size}, lod_text_of(name))) {
            return true;
        }
        rest += size + (rest[size] == ',');
    }
    return given->only == NULL;
}

static inline size_t full_size(const settings *given)
{
    return given->roots == 0 ? MILLION : given->roots;
}

void bench_library(const settings *given);
void bench_shapes(const settings *given);
void bench_options(const settings *given);
void bench_moving(const settings *given);
void bench_daemon(const settings *given);
void bench_agents(const settings *given);
void bench_bursts(const settings *given);
void bench_clients(const settings *given);
void bench_cluster(const settings *given);
void bench_stalls(const settings *given);
void bench_memory(const settings *given);
void bench_registering(const settings *given);
void bench_importing(const settings *given);
void bench_tools(const settings *given);
void bench_soak(const settings *given);

/* The seconds that a script of the checkout reports, in nanoseconds on each line. False if it
 * cannot run. */
bool times_by_node(const char *script_and_arguments, double *each, size_t count);

/* The same for one camera, or 0. */
double time_by_node(const char *script_and_arguments);
double time_cesium(const stage *on);

/* What a camera costs through the library, with views taking turns on one thread. */
typedef struct camera_cost {
    double seconds;
    double changes;
    double view_memory; /* the largest view's */
} camera_cost;

/* The seconds that a plain loop takes for a camera. */
double time_loop(const stage *on, lod_scene *scene, double duration);

camera_cost time_cameras(stage *on, lod_scene *scene, lod_evaluator evaluator, size_t view_count,
                         double duration);

#endif

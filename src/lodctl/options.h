/* The command line. */
#ifndef LOD_LODCTL_OPTIONS_H
#define LOD_LODCTL_OPTIONS_H

#include "base/array.h"

#include <lod/client.h>

#include <stdio.h>

/* Each option is in a group or two, and each command takes some of the groups. */
enum {
    CTL_COMMON = 1 << 0,
    CTL_CONNECTION = 1 << 1,
    CTL_POSITION = 1 << 2,
    CTL_FACING = 1 << 3,
    CTL_CAMERA = 1 << 4,
    CTL_VIEW = 1 << 5,
    CTL_SPARSE = 1 << 6,
    CTL_OVERRIDE = 1 << 7,
    CTL_EVAL = 1 << 8,
    CTL_PUBLISH = 1 << 9,
    CTL_EXPORT = 1 << 10,
    CTL_FLY = 1 << 11,
    CTL_RATE = 1 << 12,
    CTL_EXPLAIN = 1 << 13,
    CTL_WATCH = 1 << 14,
    CTL_BENCH = 1 << 15,
    CTL_SCENE = 1 << 16,
    CTL_READING = 1 << 17,
    CTL_OUTPUT = 1 << 18,
    CTL_CLIENTS = 1 << 19,
    CTL_RESTORE = 1 << 20,
    CTL_BACKUP = 1 << 21,
};

/* Up to four numbers, written with commas between. */
typedef struct ctl_numbers {
    bool given;
    double at[4];
} ctl_numbers;

/* Strings point into argv. */
typedef struct ctl_options {
    char **arguments; /* those that are not options, the command first */
    size_t argument_count;
    uint64_t given; /* a bit for each option */
    bool help, version, json, check, stale;

    const char *address, *token_file, *ca_file;
    bool insecure;
    ctl_numbers timeout, retry;

    LOD_ARRAY(lod_vec3) positions;
    ctl_numbers rotation, look_at;
    ctl_numbers fov, aspect, window, near, far, height, bias;
    bool orthographic;
    LOD_ARRAY(lod_signal) signals;

    lod_view_options view; /* whole once parsing is done */
    LOD_ARRAY(lod_text) domains;
    bool no_cull;
    ctl_numbers max_error;
    LOD_ARRAY(lod_override) overrides;

    size_t depth;
    ctl_numbers area, triangle_pixels;
    const char *base_uri;

    LOD_ARRAY(const char *) plugins;
    const char *scene, *output, *name, *watched, *sort;
    lod_keep keep;
    bool live, dense, uris;
    ctl_numbers from, to, rate, seconds, stride;
    size_t steps, count, connections, views;
} ctl_options;

/* Free `options` after a failure too. */
lod_status ctl_options_parse(ctl_options *options, int argc, char **argv, lod_error *error);
void ctl_options_free(ctl_options *options);

/* The name of an option that was given and is in none of `groups`, or NULL. */
const char *ctl_options_find_stray(const ctl_options *options, unsigned groups);

void ctl_options_print(FILE *file, unsigned groups);

#endif

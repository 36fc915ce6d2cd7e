/* The vector kernels. They work in floats, with margins that cover every rounding, and classify
 * each lane: its selection is unchanged, it certainly becomes this other one, or it is uncertain
 * and the exact code must decide. kernel.c is compiled once for each instruction set. */
#ifndef LOD_EVAL_KERNEL_H
#define LOD_EVAL_KERNEL_H

#include "eval/course.h"
#include "heuristic/frustum.h"
#include "index/index.h"

#include <lod/view.h>

/* A target rests while every eye is farther from its centre than
 *
 *     min(reach * scale, limit) + radius * spread
 *
 * where the first term is `limit` if reach * flat_scale >= 1, since distance means nothing to an
 * orthographic lens. */
typedef struct lod_horizon {
    float scale, flat_scale, limit, spread;
} lod_horizon;

/* One eye, in floats. */
typedef struct lod_kernel_eye {
    lod_vec3 position;
    float error; /* of the doubles in an exact metric, as a length */
    lod_lens_type lens;
    float near;
    float magnify;               /* from an area on the window's plane to a size, bias included */
    float tolerance;             /* the error allowed, at a distance of 1 for a perspective lens */
    float normal[LOD_PLANES][3]; /* the first looks forward */
    float offset[LOD_PLANES];

    /* How fast those change on the course, with the eye's own travel taken into the offsets. */
    float normal_rate[LOD_PLANES][3], offset_rate[LOD_PLANES];
} lod_kernel_eye;

/* Sixteen eyes' positions by column, and the most that rounding has displaced each. */
typedef struct lod_eye_group {
    lod_column at[3], error;
} lod_eye_group;

/* A lod_width, with 1 / (1 + relative) and 1 / (1 - relative). */
typedef struct lod_kernel_width {
    float fixed, relative, shrink, grow;
} lod_kernel_width;

typedef struct lod_kernel_course {
    bool is_set;
    float velocity[3];
} lod_kernel_course;

/* All that the kernels know of a step. */
typedef struct lod_kernel_params {
    const lod_kernel_eye *eyes;
    const lod_eye_group *groups;
    size_t eye_count;
    lod_kernel_course position_course, lens_course; /* see course.h */
    float per_bias;
    float turn_per_time; /* radians that an eye may turn in one unit of a leaf's clock */
    float steps;         /* between two items; 0 for exact blends */
    lod_kernel_width widths[LOD_HEURISTIC_TYPES]; /* of hysteresis, for the cached types */
    bool cull;
    bool out_of_float_range; /* a number is out of the floats' range, so no kernel can be trusted */
} lod_kernel_params;

/* The eyes that are within the horizon of a leaf, or nearly so. */
typedef struct lod_near_eyes {
    size_t count;
    float slack; /* before another could be; LOD_BIG if none was left out */
    uint16_t eyes[LOD_MAX_EYES];
} lod_near_eyes;

typedef union lod_selection_column {
    lod_column at;
    union lod_selection_column *next_spare;
} lod_selection_column;

/* A selection for each lane. Whole numbers below 16 take four bits each, and any other makes the
 * leaf take a column. */
typedef union lod_lane_selections {
    uint64_t nibbles;
    lod_selection_column *column;
} lod_lane_selections;

/* How far a leaf's clock may run with no lane changing. */
typedef struct lod_slack {
    float anyhow, on_course;
} lod_slack;

typedef struct lod_kernel_input {
    const lod_leaf *leaf;
    const lod_near_eyes *near_eyes; /* NULL for all eyes */
    lod_lane_selections selections; /* of the held lanes; the others are at rest */
    bool has_column;
    lod_class class;
    float signal;
    lod_lanes requested, held;
    lod_lanes fresh; /* these have no hysteresis */
} lod_kernel_input;

typedef struct lod_kernel_output {
    alignas(LOD_LINE) lod_column was, now, resting; /* set only for `changed` lanes */
    lod_lanes changed, uncertain;
    lod_slack slack; /* once the changes are made */
} lod_kernel_output;

typedef struct lod_kernels {
    void (*classify)(const lod_kernel_params *params, const lod_kernel_input *input,
                     lod_kernel_output *output);

    void (*find_near_eyes)(const lod_kernel_params *params, const lod_leaf *leaf,
                           const lod_horizon *horizon, lod_near_eyes *near_eyes);

    /* The children that are within the horizon of one eye, or nearly so. Lowers `*slack` to how far
     * the eye may travel before another could be. */
    lod_lanes (*find_near_children)(const lod_branch *branch, const lod_kernel_params *params,
                                    size_t eye, const lod_horizon *horizon, float *slack);

    /* Lists the positions of the times up to `now`, and sets `*next` to the least of the others.
     * Both lists have room for LOD_LANES more than `count`. */
    size_t (*find_due)(const float *times, size_t count, float now, uint32_t *due, float *next);
} lod_kernels;

/* NULL if this processor cannot run them. */
const lod_kernels *lod_kernels_for(lod_evaluator evaluator);

extern const lod_kernels lod_kernels_portable, lod_kernels_avx2, lod_kernels_avx512;

#endif

/* UsdLod's heuristic queries as plain functions. None of them allocates or keeps state. */
#ifndef LOD_HEURISTIC_H
#define LOD_HEURISTIC_H

#include <lod/camera.h>

LOD_BEGIN_API

typedef enum lod_heuristic_type {
    LOD_HEURISTIC_DISTANCE,
    LOD_HEURISTIC_SCREEN_SIZE,
    LOD_HEURISTIC_SIGNAL,
    LOD_HEURISTIC_OTHER, /* used if the scene knows a custom type of that name, else only kept */
    LOD_HEURISTIC_SCREEN_ERROR,
} lod_heuristic_type;

typedef enum lod_projection {
    LOD_PROJECTED_SPHERE,
    LOD_PROJECTED_EXTENT,
} lod_projection;

/* What a screen error selects while its volume is out of view. */
typedef enum lod_outside {
    LOD_OUTSIDE_COARSEST, /* as if infinitely far away */
    LOD_OUTSIDE_NONE,     /* no item */
    LOD_OUTSIDE_MEASURE,  /* as if in view */
} lod_outside;

/* A box or, with a radius above 0, a sphere, in local space. */
typedef struct lod_part {
    float center[3];
    float half_axes[3][3];
    float radius;
} lod_part;

/* The metric of a screen error that is out of view. In view it is at most LOD_MOST_ERROR. */
#define LOD_OUT_OF_VIEW 1e300
#define LOD_MOST_ERROR 1e100

/* One field of a heuristic of another type. A number or a flat list of numbers fills `numbers`, and
 * a string fills `text`; any other value fills neither. */
typedef struct lod_field {
    lod_text name;
    const double *numbers;
    size_t number_count;
    lod_text text;
} lod_field;

/* A heuristic borrows all that it points to. Begin with lod_heuristic_default(). */
typedef struct lod_heuristic {
    lod_heuristic_type type;
    lod_text domain; /* empty: serves every view, after those with a domain */

    const float *thresholds; /* ascending; descending for screen size */
    size_t threshold_count;
    const float *blend_thresholds;
    size_t blend_threshold_count;

    float center[3];           /* distance and screen error */
    lod_extent extent;         /* those, and screen size */
    lod_projection projection; /* screen size */
    lod_text signal;           /* signal: the name of the viewer's number */

    /* Another type has these, and of the others only `domain` and `vanish`. A custom type's
     * thresholds come among its fields; what a scene gives back has them above as well. */
    lod_text type_name;
    const lod_field *fields; /* all but `type` and `domain` */
    size_t field_count;
    lod_text source; /* the whole definition, in any encoding; equal bytes mean no change */

    bool vanish; /* past the last threshold, select no item */

    /* Screen error. Its thresholds are the geometric errors of the items after the first. */
    lod_outside outside;
    double radius;         /* around the extent, or around the centre if that is empty */
    const lod_part *parts; /* if there are any, the first item needs one of them in view */
    size_t part_count;
} lod_heuristic;

/* The schema's fallback values: no thresholds, and an extent that is empty, or for screen size -1
 * to 1. */
lod_heuristic lod_heuristic_default(lod_heuristic_type type);

/* LOD_BAD_REQUEST, naming the field, for unsorted thresholds or a number out of range. The queries
 * below take checked heuristics, transforms and eyes. */
lod_status lod_heuristic_check(const lod_heuristic *heuristic, lod_error *error);

/* The world-space distance from `viewpoint` to the extent, or to the centre if the extent is empty
 * or the transform is singular. */
double lod_distance(const lod_heuristic *heuristic, const lod_transform *transform,
                    lod_vec3 viewpoint);

/* The share of the window's area that the extent covers; 0 outside the frustum. The eye must have a
 * lens. */
double lod_screen_size(const lod_heuristic *heuristic, const lod_transform *transform,
                       const lod_eye *eye);

/* The geometric error, in local units, that would cover `pixels` on screen at the nearest point of
 * the volume. The eye must have a lens. */
double lod_screen_error(const lod_heuristic *heuristic, const lod_transform *transform,
                        const lod_eye *eye, double pixels);

/* The number of thresholds that `metric` has reached, with a fraction inside a blend band. */
float lod_level(const lod_heuristic *heuristic, double metric);

/* The value within `width` of `metric` that is nearest to `previous`. */
double lod_hysteresis(double metric, double previous, double width);

/* Metric, hysteresis and level in one call. `*previous` is read, then replaced for the next call;
 * set it to NAN to start afresh. */
float lod_distance_level(const lod_heuristic *heuristic, const lod_transform *transform,
                         lod_vec3 viewpoint, double width, double *previous);
float lod_screen_size_level(const lod_heuristic *heuristic, const lod_transform *transform,
                            const lod_eye *eye, double width, double *previous);

LOD_END_API

#endif

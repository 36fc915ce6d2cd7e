/* The clocks by which leaves sleep.
 *
 * A clock runs at least as fast as the eyes travel and, for what needs a lens, as they turn times
 * the view's turn weight. So a leaf may sleep for as long as its nearest boundary is far.
 *
 * But eyes mostly go on as they went. While they do, the view has a *course*. Motion along it
 * counts as before, and any other LOD_OFF_COURSE times over. The kernels can then let a leaf sleep
 * up to that many times longer, if the course does not lead to its boundaries. */
#ifndef LOD_EVAL_COURSE_H
#define LOD_EVAL_COURSE_H

#include <lod/camera.h>

#define LOD_OFF_COURSE 16.0F

/* Of one eye. */
typedef struct lod_motion {
    lod_vec3 travel;
    lod_vec3 turn;     /* its axis, times its angle and the turn weight */
    double turn_error; /* the most by which that is off */
} lod_motion;

/* All zero is the start. */
typedef struct lod_course {
    lod_motion unit; /* in one unit of time; until it is set, the last step's */
    bool is_set;
} lod_course;

/* What one step does to a clock. */
typedef struct lod_passage {
    double time;

    /* Below 1 if the course has changed: the share of each leaf's remaining sleep on the old course
     * that holds on the new one. */
    float kept;
} lod_passage;

/* Follows the motions of `count` eyes. `time` is the most that one has travelled or turned, and may
 * be infinite. With a count of 0 there is no course. */
lod_passage lod_course_follow(lod_course *course, const lod_motion *motions, size_t count,
                              double time);

#endif

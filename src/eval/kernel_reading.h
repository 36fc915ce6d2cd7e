/* Part of kernel.c. A reading bounds each lane's metric for one eye, and how fast it can change.
 *
 * Metrics rise with the level here, so a size is negated. Time is a leaf's clock: see course.h. */
#ifndef LOD_EVAL_KERNEL_READING_H
#define LOD_EVAL_KERNEL_READING_H

#include "eval/kernel.h"
#include "eval/simd.h"

/* Relative errors, each a few times what the floats' roundings can add up to. */
#define POINT_ERROR 6e-7F
#define FRUSTUM_ERROR 2e-6F
#define SKEWED_ERROR 4e-6F /* times the stretch squared */
#define BOX_ERROR 8e-6F    /* mostly from axes that are only nearly square */

/* Below this, floats lose precision; above that, they near LOD_BIG. */
#define LEAST_SIZE 1e-30F
#define MOST_SIZE 1e25F

/* Screen errors, in view and out of it. LOD_VIEW_THRESHOLD lies between them, and every other
 * threshold below both, by more than any hysteresis. */
#define MOST_IN_VIEW 1e22F
#define OUT_OF_VIEW 1e28F

/* Some lanes of a leaf. */
typedef struct part {
    const lod_leaf *leaf;
    size_t first;
} part;

/* How long a solid is sure to stay inside the frustum, and outside it, where above 0. */
typedef struct frustum_times {
    floats inside, outside;
    floats part_inside; /* screen errors: with a part in view, if it has any */
} frustum_times;

/* On the course, something rises or falls at no more than these shares of its greatest rate, and
 * the shares grow by at most `bend` in a unit of time. */
typedef struct trend {
    floats rising, falling, bend;
} trend;

typedef struct reading {
    truths valid;     /* elsewhere, only the frustum's times hold */
    floats low, high; /* as if the frustum hid nothing */
    floats floor;     /* screen errors: see LOD_PARTS_FLOOR */

    /* The metric takes at least x / (rate + x * growth) to change by x, up to a time of `lasts`. */
    floats rate, growth, lasts;
    frustum_times frustum;

    /* These are set only if there is a course. */
    trend trend;
    frustum_times frustum_on_course;
} reading;

/* How long it takes on the course to go as far as the greatest rate does in `time`: the t for which
 * share * t + bend * t * t / 2 is `time`. Motion off the course gives the least share. A NaN in the
 * share or the bend gives `time`. */
INLINE floats on_course(floats time, floats share, floats bend)
{
    share = most(splat(1 / LOD_OFF_COURSE), share);
    floats squared = share * share + 2 * bend * time;
    return most(2 * time * rough_inverse(share + rough_root(squared)), time);
}

#define NO_TREND ((trend){splat(1), splat(1), splat(0)})

/* Of the distance to a convex solid, whose nearest point lies `towards` it. */
INLINE trend distance_trend(points towards, points velocity, floats distance)
{
    floats bend = rough_inverse(distance);
    floats closing = dot(towards, velocity) * bend;
    return (trend){-closing, closing, bend};
}

/* Quicker than root(), and a little above it. */
INLINE floats root_at_least(floats a)
{
    return rough_root(a + 1e-36F) * 1.001F;
}

INLINE floats column(part lanes, size_t at)
{
    return load(lanes.leaf->columns[at] + lanes.first);
}

INLINE points point_columns(part lanes, size_t at)
{
    return (points){column(lanes, at), column(lanes, at + 1), column(lanes, at + 2)};
}

/* From the eye to the centres. Subtracting in doubles first keeps far-off worlds precise. */
INLINE points offsets_from(part lanes, const lod_kernel_eye *eye)
{
    const lod_leaf *leaf = lanes.leaf;
    return (points){load_less(leaf->centre[0] + lanes.first, eye->position.x),
                    load_less(leaf->centre[1] + lanes.first, eye->position.y),
                    load_less(leaf->centre[2] + lanes.first, eye->position.z)};
}

INLINE frustum_times times_in_frustum(floats clearance, floats error, floats per_speed)
{
    return (frustum_times){(clearance - error) * per_speed, (-clearance - error) * per_speed};
}

#define ALWAYS_INSIDE ((frustum_times){splat(LOD_BIG), splat(-1), splat(LOD_BIG)})

#endif

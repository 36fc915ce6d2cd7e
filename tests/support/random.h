/* Seeded randomness for tests and benchmarks. */
#ifndef LOD_TESTS_RANDOM_H
#define LOD_TESTS_RANDOM_H

#include "heuristic/frustum.h"
#include "heuristic/vector.h"

#include <stdlib.h>

/* The state is any number. */
typedef struct dice {
    uint64_t state;
} dice;

static inline dice dice_of(uint64_t seed)
{
    return (dice){(seed + 1) * 0x9E3779B97F4A7C15U >> 16};
}

/* The sequence of erand48(), which Windows lacks. */
static inline double between(dice *roll, double low, double high)
{
    roll->state = (roll->state * 0x5DEECE66DU + 11) & 0xFFFFFFFFFFFFU;
    return low + (high - low) * ((double)roll->state * 0x1p-48);
}

/* Even on a logarithmic scale. */
static inline double magnitude(dice *roll, double low, double high)
{
    return exp(between(roll, log(low), log(high)));
}

static inline size_t below(dice *roll, size_t count)
{
    return (size_t)between(roll, 0, (double)count);
}

static inline bool chance(dice *roll, double probability)
{
    return between(roll, 0, 1) < probability;
}

static inline lod_vec3 any_point(dice *roll, double reach)
{
    lod_vec3 point;
    point.x = between(roll, -reach, reach);
    point.y = between(roll, -reach, reach);
    point.z = between(roll, -reach, reach);
    return point;
}

static inline lod_quaternion any_rotation(dice *roll)
{
    lod_vec3 axis = any_point(roll, 1);
    return (lod_quaternion){axis.x, axis.y, axis.z, between(roll, -1, 1)};
}

/* Turned any way, and stretched along its own axes. */
static inline lod_transform any_placement(dice *roll, lod_vec3 position, double stretch)
{
    lod_transform transform = {.translation = position};
    lod_basis_of(any_rotation(roll), transform.axis);
    for (size_t axis = 0; axis < 3; axis++) {
        transform.axis[axis] =
            lod_scale(transform.axis[axis], magnitude(roll, 1 / stretch, stretch));
    }
    return transform;
}

#endif

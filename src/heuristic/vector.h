/* Arithmetic on points and transforms. */
#ifndef LOD_HEURISTIC_VECTOR_H
#define LOD_HEURISTIC_VECTOR_H

#include <lod/camera.h>

#include <math.h>

/* UsdLod treats a transform as singular unless |determinant| is above this. */
#define LOD_SINGULAR 1e-10

static inline double lod_min(double a, double b)
{
    return a < b ? a : b;
}

static inline double lod_max(double a, double b)
{
    return a > b ? a : b;
}

static inline double lod_clamp(double value, double low, double high)
{
    return lod_min(lod_max(value, low), high);
}

static inline lod_vec3 lod_add(lod_vec3 a, lod_vec3 b)
{
    return (lod_vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline lod_vec3 lod_sub(lod_vec3 a, lod_vec3 b)
{
    return (lod_vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline lod_vec3 lod_scale(lod_vec3 a, double factor)
{
    return (lod_vec3){a.x * factor, a.y * factor, a.z * factor};
}

static inline double lod_dot(lod_vec3 a, lod_vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline lod_vec3 lod_cross(lod_vec3 a, lod_vec3 b)
{
    return (lod_vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double lod_length(lod_vec3 a)
{
    return sqrt(lod_dot(a, a));
}

static inline double lod_largest(lod_vec3 a)
{
    return lod_max(fabs(a.x), lod_max(fabs(a.y), fabs(a.z)));
}

/* `weights.x` of the first axis, and so on. */
static inline lod_vec3 lod_combine(const lod_vec3 axis[3], lod_vec3 weights)
{
    return lod_add(lod_add(lod_scale(axis[0], weights.x), lod_scale(axis[1], weights.y)),
                   lod_scale(axis[2], weights.z));
}

/* The dot product with each axis. */
static inline lod_vec3 lod_project(const lod_vec3 axis[3], lod_vec3 a)
{
    return (lod_vec3){lod_dot(axis[0], a), lod_dot(axis[1], a), lod_dot(axis[2], a)};
}

static inline lod_vec3 lod_to_world(const lod_transform *transform, lod_vec3 local)
{
    return lod_add(lod_combine(transform->axis, local), transform->translation);
}

/* Finds the rows that lod_project() needs to undo lod_combine(). False if the axes are singular. */
static inline bool lod_invert(const lod_vec3 axis[3], lod_vec3 inverse[3])
{
    lod_vec3 first = lod_cross(axis[1], axis[2]);
    double determinant = lod_dot(axis[0], first);
    if (fabs(determinant) <= LOD_SINGULAR) {
        return false;
    }
    double reciprocal = 1 / determinant;
    inverse[0] = lod_scale(first, reciprocal);
    inverse[1] = lod_scale(lod_cross(axis[2], axis[0]), reciprocal);
    inverse[2] = lod_scale(lod_cross(axis[0], axis[1]), reciprocal);
    return true;
}

static inline lod_vec3 lod_vec3_of(const float point[3])
{
    return (lod_vec3){point[0], point[1], point[2]};
}

static inline double lod_largest_scale(const lod_transform *transform)
{
    const lod_vec3 *axis = transform->axis;
    return sqrt(lod_largest((lod_vec3){lod_dot(axis[0], axis[0]), lod_dot(axis[1], axis[1]),
                                       lod_dot(axis[2], axis[2])}));
}

static inline bool lod_extent_is_empty(const lod_extent *extent)
{
    return extent->min.x > extent->max.x || extent->min.y > extent->max.y ||
           extent->min.z > extent->max.z;
}

#endif

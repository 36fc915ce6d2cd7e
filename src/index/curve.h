/* Places along a Z-order curve, which orders points so that neighbours in the order are mostly
 * neighbours in space. */
#ifndef LOD_INDEX_CURVE_H
#define LOD_INDEX_CURVE_H

#include <lod/camera.h>

typedef struct lod_curve_key {
    uint64_t high, low;
} lod_curve_key;

#define LOD_CURVE_START ((lod_curve_key){0, 0})
#define LOD_CURVE_END ((lod_curve_key){UINT64_MAX, UINT64_MAX})

/* Cells per unit of length, for targets whose reach is in this octave. */
double lod_curve_resolution(int octave);

lod_curve_key lod_curve_key_at(lod_vec3 point, double resolution);

/* The low half alone, for half the work. */
uint64_t lod_curve_low_at(lod_vec3 point, double resolution);

static inline bool lod_curve_before(lod_curve_key a, lod_curve_key b)
{
    return (a.high < b.high) | ((a.high == b.high) & (a.low < b.low));
}

/* Ranks the largest cell whose boundary lies between two keys: 0 if they are equal. */
int lod_curve_boundary(lod_curve_key a, lod_curve_key b);

/* The key of that boundary: after `a`, and no later than `b`. */
lod_curve_key lod_curve_between(lod_curve_key a, lod_curve_key b);

#endif

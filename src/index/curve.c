#include "index/curve.h"

#include "heuristic/vector.h"

enum {
    HALF_BITS = 21, /* of each coordinate, in each half of a key */
    CELLS_PER_REACH_LOG2 = 16,
    COARSEST_OCTAVE = 20, /* roots of vast reach still lie close together */
};

double lod_curve_resolution(int octave)
{
    return ldexp(1, CELLS_PER_REACH_LOG2 - (octave < COARSEST_OCTAVE ? octave : COARSEST_OCTAVE));
}

/* Moves each of the low 21 bits to three times its position. */
static uint64_t spread(uint64_t bits)
{
    bits &= 0x1FFFFF;
    bits = (bits | bits << 32) & 0x001F00000000FFFF;
    bits = (bits | bits << 16) & 0x001F0000FF0000FF;
    bits = (bits | bits << 8) & 0x100F00F00F00F00F;
    bits = (bits | bits << 4) & 0x10C30C30C30C30C3;
    return (bits | bits << 2) & 0x1249249249249249;
}

static uint64_t cell_of(double coordinate, double resolution)
{
    /* Ground planes and world origins lie at 0, so the offset keeps the boundaries of all large
     * cells away from it. Cells wrap around after 2^42, which costs only some locality. */
    int64_t cell = (int64_t)lod_clamp(coordinate * resolution, -0x1p62, 0x1p62);
    return (uint64_t)cell + 0x15555555555;
}

static uint64_t half_at(lod_vec3 point, double resolution, int shift)
{
    return spread(cell_of(point.x, resolution) >> shift) << 2 |
           spread(cell_of(point.y, resolution) >> shift) << 1 |
           spread(cell_of(point.z, resolution) >> shift);
}

uint64_t lod_curve_low_at(lod_vec3 point, double resolution)
{
    return half_at(point, resolution, 0);
}

lod_curve_key lod_curve_key_at(lod_vec3 point, double resolution)
{
    return (lod_curve_key){half_at(point, resolution, HALF_BITS), half_at(point, resolution, 0)};
}

int lod_curve_boundary(lod_curve_key a, lod_curve_key b)
{
    if (a.high != b.high) {
        return 128 - __builtin_clzll(a.high ^ b.high);
    }
    return a.low == b.low ? 0 : 64 - __builtin_clzll(a.low ^ b.low);
}

lod_curve_key lod_curve_between(lod_curve_key a, lod_curve_key b)
{
    int boundary = lod_curve_boundary(a, b);
    if (boundary > 64) {
        return (lod_curve_key){b.high & UINT64_MAX << (boundary - 65), 0};
    }
    return boundary == 0 ? b : (lod_curve_key){b.high, b.low & UINT64_MAX << (boundary - 1)};
}

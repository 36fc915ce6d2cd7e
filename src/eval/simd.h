/* A vector of floats as wide as the instruction set being compiled for, and the few operations on
 * it that C's operators do not give. */
#ifndef LOD_EVAL_SIMD_H
#define LOD_EVAL_SIMD_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

#if defined(__AVX512F__)
#define WIDTH 16
#elif defined(__AVX2__)
#define WIDTH 8
#else
#define WIDTH 4
#endif

#if WIDTH > 4
#include <immintrin.h>
#endif

typedef float floats __attribute__((vector_size(4 * WIDTH)));
typedef int32_t ints __attribute__((vector_size(4 * WIDTH)));

INLINE floats splat(float value)
{
    return value - (floats){0};
}

INLINE floats load(const float *from)
{
    floats vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

INLINE void store(float *to, floats vector)
{
    memcpy(to, &vector, sizeof vector);
}

/* Subtracts in doubles, and then rounds. */
INLINE floats load_less(const double *from, double less)
{
#if WIDTH == 8
    /* GCC would take the general way through memory. */
    return _mm256_set_m128(_mm256_cvtpd_ps(_mm256_loadu_pd(from + 4) - less),
                           _mm256_cvtpd_ps(_mm256_loadu_pd(from) - less));
#else
    double __attribute__((vector_size(8 * WIDTH))) wide;
    memcpy(&wide, from, sizeof wide);
    return __builtin_convertvector(wide - less, floats);
#endif
}

/* Four bits for each lane, from the lowest up. */
INLINE floats load_nibbles(uint64_t bits)
{
    ints words;
    ints shifts;
    for (int lane = 0; lane < WIDTH; lane++) {
        words[lane] = (int32_t)(bits >> lane / 8 * 32);
        shifts[lane] = lane % 8 * 4;
    }
    return __builtin_convertvector(words >> shifts & 15, floats);
}

INLINE floats absolute(floats a)
{
    return (floats)((ints)a & INT32_MAX);
}

/* `truths` has a truth for each lane, and combines with &, | and ~. Comparisons with NaN are false,
 * and least() and most() then give their second argument. The rough operations are right to within
 * 1 in 2,500, and take a number above 0. */

#if WIDTH == 16

typedef unsigned truths;
#define less(a, b) ((truths)_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ))
#define at_most(a, b) ((truths)_mm512_cmp_ps_mask(a, b, _CMP_LE_OQ))
#define equal(a, b) ((truths)_mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ))
#define choose(where, yes, no) ((floats)_mm512_mask_blend_ps((__mmask16)(where), no, yes))
#define least(a, b) ((floats)_mm512_min_ps(a, b))
#define most(a, b) ((floats)_mm512_max_ps(a, b))
#define root(a) ((floats)_mm512_sqrt_ps(a))
#define rough_inverse(a) ((floats)_mm512_rcp14_ps(a))
#define rough_root(a) ((a) * (floats)_mm512_rsqrt14_ps(a))
#define least_lane(a) _mm512_reduce_min_ps(a)
#define bits_of(where) ((where) & 0xFFFFU)
#define truths_of(bits) ((truths)(bits))

#else

typedef ints truths;
#define less(a, b) ((a) < (b))
#define at_most(a, b) ((a) <= (b))
#define equal(a, b) ((a) == (b))

#if WIDTH == 8

#define LANE_BITS ((ints){1, 2, 4, 8, 16, 32, 64, 128})
#define choose(where, yes, no) ((floats)_mm256_blendv_ps(no, yes, (__m256)(where)))
#define least(a, b) ((floats)_mm256_min_ps(a, b))
#define most(a, b) ((floats)_mm256_max_ps(a, b))
#define root(a) ((floats)_mm256_sqrt_ps(a))
#define rough_inverse(a) ((floats)_mm256_rcp_ps(a))
#define rough_root(a) ((a) * (floats)_mm256_rsqrt_ps(a))
#define bits_of(where) ((unsigned)_mm256_movemask_ps((__m256)(where)))

#else

#define LANE_BITS ((ints){1, 2, 4, 8})
#define rough_inverse(a) (1 / (a))
#define rough_root(a) root(a)

INLINE floats choose(truths where, floats yes, floats no)
{
    return (floats)((where & (ints)yes) | (~where & (ints)no));
}

INLINE floats least(floats a, floats b)
{
    return choose(less(a, b), a, b);
}

INLINE floats most(floats a, floats b)
{
    return choose(less(b, a), a, b);
}

INLINE floats root(floats a)
{
    return (floats){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])};
}

INLINE unsigned bits_of(truths where)
{
    ints bits = where & LANE_BITS;
    return (unsigned)(bits[0] | bits[1] | bits[2] | bits[3]);
}

#endif

INLINE truths truths_of(unsigned bits)
{
    return (LANE_BITS & (int32_t)bits) != 0;
}

INLINE float least_lane(floats a)
{
#if WIDTH == 8
    a = least(_mm256_permute2f128_ps(a, a, 1), a);
#endif
    float low = a[1] < a[0] ? a[1] : a[0];
    float high = a[3] < a[2] ? a[3] : a[2];
    return high < low ? high : low;
}

#endif

/* Writes `base` plus the number of each true lane, and counts them. It may write WIDTH numbers. */
INLINE size_t list_lanes(truths where, uint32_t base, uint32_t *to)
{
#if WIDTH == 16
    ints numbers = (ints){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + (int32_t)base;
    _mm512_storeu_si512(to, _mm512_maskz_compress_epi32((__mmask16)where, (__m512i)numbers));
    return (size_t)__builtin_popcount(bits_of(where));
#else
    size_t count = 0;
    for (unsigned bits = bits_of(where); bits != 0; bits &= bits - 1) {
        to[count++] = base + (uint32_t)__builtin_ctz(bits);
    }
    return count;
#endif
}

/* To the nearest whole number, for magnitudes below 2^22. */
INLINE floats nearest(floats a)
{
    return (a + 0x1.8p23F) - 0x1.8p23F;
}

typedef struct points {
    floats x, y, z;
} points;

INLINE floats dot(points a, points b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

INLINE points cross(points a, points b)
{
    return (points){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

INLINE points splat_point(const float point[3])
{
    return (points){splat(point[0]), splat(point[1]), splat(point[2])};
}

#endif

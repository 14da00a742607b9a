/* Vectors that may lie anywhere in an array, and what compilers do not do well with them unaided.
 * Only for kernels. */
#ifndef DPI_BASE_VECTOR_H
#define DPI_BASE_VECTOR_H

#include "base/cpu.h"

#include <stdint.h>

#ifdef __AVX2__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

enum {
    DPI_VECTOR_DOUBLES = DPI_VECTOR_BYTES / sizeof(double)
};

typedef double dpi_doubles __attribute__((vector_size(DPI_VECTOR_BYTES), aligned(8), may_alias));

/* As many floats as dpi_doubles has doubles, and a whole register of them. */
typedef float dpi_floats __attribute__((vector_size(DPI_VECTOR_BYTES / 2), aligned(4), may_alias));
typedef float dpi_singles __attribute__((vector_size(DPI_VECTOR_BYTES), aligned(4), may_alias));

/* gcc 12 converts each half apart. */
static inline dpi_doubles dpi_widened(dpi_floats values) {
#if defined(__AVX512F__)
    return _mm512_cvtps_pd(values);
#elif defined(__AVX2__)
    return _mm256_cvtps_pd(values);
#else
    return __builtin_convertvector(values, dpi_doubles);
#endif
}

typedef uint64_t dpi_longs __attribute__((vector_size(DPI_VECTOR_BYTES)));

static inline dpi_doubles dpi_sizes(dpi_doubles values) {
    return (dpi_doubles)((dpi_longs)values & INT64_MAX);
}

/* These two give `b` where either is NaN. */
static inline dpi_doubles dpi_lesser(dpi_doubles a, dpi_doubles b) {
#if defined(__AVX512F__)
    return _mm512_min_pd(a, b);
#elif defined(__AVX2__)
    return _mm256_min_pd(a, b);
#else
    dpi_longs first = (dpi_longs)(a < b);
    return (dpi_doubles)(((dpi_longs)a & first) | ((dpi_longs)b & ~first));
#endif
}

static inline dpi_doubles dpi_greater(dpi_doubles a, dpi_doubles b) {
#if defined(__AVX512F__)
    return _mm512_max_pd(a, b);
#elif defined(__AVX2__)
    return _mm256_max_pd(a, b);
#else
    return -dpi_lesser(-a, -b);
#endif
}

/* Ties go to even. Only for sizes below 2^51, and a zero may have either sign. */
static inline dpi_doubles dpi_nearest_wholes(dpi_doubles values) {
#if defined(__AVX512F__)
    return _mm512_roundscale_pd(values, _MM_FROUND_TO_NEAREST_INT);
#elif defined(__AVX2__)
    return _mm256_round_pd(values, _MM_FROUND_TO_NEAREST_INT);
#else
    return (values + 0x1.8p52) - 0x1.8p52;
#endif
}

/* Bit i is set if lane i is at least `limit`, or is NaN. */
static inline uint32_t dpi_lanes_not_below(dpi_doubles values, double limit) {
#if defined(__AVX512F__)
    return _mm512_cmp_pd_mask(values, _mm512_set1_pd(limit), _CMP_NLT_UQ);
#elif defined(__AVX2__)
    return (uint32_t)_mm256_movemask_pd(_mm256_cmp_pd(values, _mm256_set1_pd(limit), _CMP_NLT_UQ));
#else
    uint32_t lanes = 0;
    for (int i = 0; i < DPI_VECTOR_DOUBLES; i++) {
        lanes |= (uint32_t) !(values[i] < limit) << i;
    }
    return lanes;
#endif
}

static inline dpi_doubles dpi_fused_doubles(dpi_doubles a, dpi_doubles b, dpi_doubles c) {
#if defined(__AVX512F__)
    return _mm512_fmadd_pd(a, b, c);
#elif defined(__AVX2__)
    return _mm256_fmadd_pd(a, b, c);
#elif defined(__aarch64__)
    return (dpi_doubles)vfmaq_f64((float64x2_t)c, (float64x2_t)a, (float64x2_t)b);
#else
    return a * b + c;
#endif
}

static inline dpi_singles dpi_fused_singles(dpi_singles a, dpi_singles b, dpi_singles c) {
#if defined(__AVX512F__)
    return _mm512_fmadd_ps(a, b, c);
#elif defined(__AVX2__)
    return _mm256_fmadd_ps(a, b, c);
#elif defined(__aarch64__)
    return (dpi_singles)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);
#else
    return a * b + c;
#endif
}

/* a b + c, rounded once from AVX2 on and by NEON, else twice, so never for a run's noise. `b` and
 * `c` may be scalars: subtracting a zero vector spreads them, at no cost. */
#define DPI_FUSED(a, b, c)                                                                         \
    _Generic((a)[0], double                                                                        \
             : dpi_fused_doubles, float                                                            \
             : dpi_fused_singles)(a, (b) - (__typeof__(a)){0}, (c) - (__typeof__(a)){0})

#endif

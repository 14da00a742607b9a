#include "pld/filter_kernel.h"

#include <string.h>

#ifdef __AVX2__
#include <immintrin.h>
#endif

typedef double vector __attribute__((vector_size(DPI_VECTOR_BYTES)));

#define LANES ((int64_t)(DPI_VECTOR_BYTES / sizeof(double)))

/* Enough independent sums to hide the latency of a multiply-add. */
#define BLOCK 4

/* The sums stay in registers only if the number of vectors is a constant. */
#define UNROLLED static inline __attribute__((always_inline))

static inline vector load(const double *values) {
    vector loaded;
    memcpy(&loaded, values, sizeof loaded);
    return loaded;
}

static inline void add_to(double *sums, vector terms) {
    terms += load(sums);
    memcpy(sums, &terms, sizeof terms);
}

static inline vector multiply_add(double factor, vector values, vector sums) {
#if defined(__AVX512F__)
    return _mm512_fmadd_pd(_mm512_set1_pd(factor), values, sums);
#elif defined(__AVX2__)
    return _mm256_fmadd_pd(_mm256_set1_pd(factor), values, sums);
#else
    return factor * values + sums;
#endif
}

static inline double filter_one(const double *values, const double *taps, int64_t stride,
                                int64_t length) {
    double sum = 0;
    for (int64_t k = 0; k < length; k++) {
        sum += taps[stride * k] * values[-k];
    }
    return sum;
}

UNROLLED void filter_block(const double *values, const double *taps, int64_t length, int vectors,
                           double *sums) {
    vector block[BLOCK] = {{0}};
    for (int64_t k = 0; k < length; k++) {
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++) {
            block[v] = multiply_add(taps[k], load(values + v * LANES - k), block[v]);
        }
    }
#pragma GCC unroll 4
    for (int v = 0; v < vectors; v++) {
        add_to(sums + v * LANES, block[v]);
    }
}

void DPI_KERNEL(dpi_filter)(const double *values, const double *taps, int64_t length, int64_t count,
                            double *sums) {
    int64_t i = 0;
    for (; i + BLOCK * LANES <= count; i += BLOCK * LANES) {
        filter_block(values + i, taps, length, BLOCK, sums + i);
    }
    for (; i + LANES <= count; i += LANES) {
        filter_block(values + i, taps, length, 1, sums + i);
    }
    for (; i < count; i++) {
        sums[i] += filter_one(values + i, taps, 1, length);
    }
}

UNROLLED void filter_pair_block(const double *values, const double *taps, int64_t length,
                                const double *gains, int vectors, double *lower, double *upper) {
    vector lower_block[BLOCK] = {{0}};
    vector upper_block[BLOCK] = {{0}};
    for (int64_t k = 0; k < length; k++) {
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++) {
            vector shifted = load(values + v * LANES - k);
            lower_block[v] = multiply_add(taps[2 * k], shifted, lower_block[v]);
            upper_block[v] = multiply_add(taps[2 * k + 1], shifted, upper_block[v]);
        }
    }
#pragma GCC unroll 4
    for (int v = 0; v < vectors; v++) {
        vector gain = load(gains + v * LANES);
        add_to(lower + v * LANES, gain * lower_block[v]);
        add_to(upper + v * LANES, gain * upper_block[v]);
    }
}

void DPI_KERNEL(dpi_filter_pair)(const double *values, const double *taps, int64_t length,
                                 const double *gains, int64_t count, double *const sums[2]) {
    double *lower = sums[0];
    double *upper = sums[1];
    int64_t i = 0;
    for (; i + BLOCK * LANES <= count; i += BLOCK * LANES) {
        filter_pair_block(values + i, taps, length, gains + i, BLOCK, lower + i, upper + i);
    }
    for (; i + LANES <= count; i += LANES) {
        filter_pair_block(values + i, taps, length, gains + i, 1, lower + i, upper + i);
    }
    for (; i < count; i++) {
        lower[i] += gains[i] * filter_one(values + i, taps, 2, length);
        upper[i] += gains[i] * filter_one(values + i, taps + 1, 2, length);
    }
}

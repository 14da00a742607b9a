#include "pld/convolve_kernel.h"

#include "base/vector.h"

#define LANES ((int64_t)DPI_VECTOR_DOUBLES)

/* Enough independent sums to hide the latency of a multiply-add. */
#define BLOCK 4

/* The sums stay in registers only if the number of vectors is a constant. */
#define UNROLLED static inline __attribute__((always_inline))

static inline dpi_doubles load(const double *values) {
    return *(const dpi_doubles *)values;
}

static inline void add_to(double *sums, dpi_doubles terms) {
    *(dpi_doubles *)sums += terms;
}

static inline double convolve_one(const double *values, const double *taps, int64_t stride,
                                  int64_t length) {
    double sum = 0;
    for (int64_t k = 0; k < length; k++) {
        sum += taps[stride * k] * values[-k];
    }
    return sum;
}

UNROLLED void convolve_block(const double *values, const double *taps, int64_t length, int vectors,
                             double *sums) {
    dpi_doubles block[BLOCK] = {{0}};
    for (int64_t k = 0; k < length; k++) {
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++) {
            block[v] = DPI_FUSED(load(values + v * LANES - k), taps[k], block[v]);
        }
    }
#pragma GCC unroll 4
    for (int v = 0; v < vectors; v++) {
        add_to(sums + v * LANES, block[v]);
    }
}

void DPI_KERNEL(dpi_convolve)(const double *values, const double *taps, int64_t length,
                              int64_t count, double *sums) {
    int64_t i = 0;
    for (; i + BLOCK * LANES <= count; i += BLOCK * LANES) {
        convolve_block(values + i, taps, length, BLOCK, sums + i);
    }
    for (; i + LANES <= count; i += LANES) {
        convolve_block(values + i, taps, length, 1, sums + i);
    }
    for (; i < count; i++) {
        sums[i] += convolve_one(values + i, taps, 1, length);
    }
}

UNROLLED void convolve_pair_block(const double *values, const double *taps, int64_t length,
                                  const double *gains, int vectors, double *lower, double *upper) {
    dpi_doubles lower_block[BLOCK] = {{0}};
    dpi_doubles upper_block[BLOCK] = {{0}};
    for (int64_t k = 0; k < length; k++) {
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++) {
            dpi_doubles shifted = load(values + v * LANES - k);
            lower_block[v] = DPI_FUSED(shifted, taps[2 * k], lower_block[v]);
            upper_block[v] = DPI_FUSED(shifted, taps[2 * k + 1], upper_block[v]);
        }
    }
#pragma GCC unroll 4
    for (int v = 0; v < vectors; v++) {
        dpi_doubles gain = load(gains + v * LANES);
        add_to(lower + v * LANES, gain * lower_block[v]);
        add_to(upper + v * LANES, gain * upper_block[v]);
    }
}

void DPI_KERNEL(dpi_convolve_pair)(const double *values, const double *taps, int64_t length,
                                   const double *gains, int64_t count, double *const sums[2]) {
    double *lower = sums[0];
    double *upper = sums[1];
    int64_t i = 0;
    for (; i + BLOCK * LANES <= count; i += BLOCK * LANES) {
        convolve_pair_block(values + i, taps, length, gains + i, BLOCK, lower + i, upper + i);
    }
    for (; i + LANES <= count; i += LANES) {
        convolve_pair_block(values + i, taps, length, gains + i, 1, lower + i, upper + i);
    }
    for (; i < count; i++) {
        lower[i] += gains[i] * convolve_one(values + i, taps, 2, length);
        upper[i] += gains[i] * convolve_one(values + i, taps + 1, 2, length);
    }
}

/* Taylor's coefficients for the Box-Muller transform in double precision, in powers of x^2.
 * Checkpoints depend on them. */
#ifndef DPI_RANDOM_GAUSSIAN_SERIES_H
#define DPI_RANDOM_GAUSSIAN_SERIES_H

#include <stdint.h>

#define DPI_ROOT_OF_HALF_BITS UINT64_C(0x3fe6a09e667f3bcd)

/* atanh(x) / x */
#define DPI_ATANH_TERMS                                                                            \
    1.0, 1.0 / 3, 1.0 / 5, 1.0 / 7, 1.0 / 9, 1.0 / 11, 1.0 / 13, 1.0 / 15, 1.0 / 17, 1.0 / 19

/* sin(x) / x */
#define DPI_SINE_TERMS                                                                             \
    1.0, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880, -1.0 / 39916800, 1.0 / 6227020800,        \
        -1.0 / 1307674368000

#define DPI_COSINE_TERMS                                                                           \
    1.0, -1.0 / 2, 1.0 / 24, -1.0 / 720, 1.0 / 40320, -1.0 / 3628800, 1.0 / 479001600,             \
        -1.0 / 87178291200, 1.0 / 20922789888000

#endif

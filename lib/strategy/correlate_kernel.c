#include "strategy/correlate_kernel.h"

#include "base/vector.h"

#include <string.h>

#define VECTORS (DPI_CORRELATE_LAGS / DPI_VECTOR_DOUBLES)

void DPI_KERNEL(dpi_correlate)(const double *taps, size_t count, const double *series,
                               double *sums) {
    dpi_doubles totals[VECTORS] = {0};
    for (size_t j = 0; j < count; j++) {
#pragma GCC unroll 16
        for (size_t i = 0; i < VECTORS; i++) {
            totals[i] += taps[j] * ((const dpi_doubles *)(series + j))[i];
        }
    }
    memcpy(sums, totals, sizeof totals);
}

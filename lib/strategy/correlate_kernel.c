#include "strategy/correlate_kernel.h"

#include <string.h>

typedef double vector __attribute__((vector_size(DPI_VECTOR_BYTES)));

#define LANES (DPI_VECTOR_BYTES / sizeof(double))
#define VECTORS (DPI_CORRELATE_LAGS / LANES)

void DPI_KERNEL(dpi_correlate)(const double *taps, size_t count, const double *series,
                               double *sums) {
    vector totals[VECTORS] = {0};
    for (size_t j = 0; j < count; j++) {
#pragma GCC unroll 16
        for (size_t i = 0; i < VECTORS; i++) {
            vector values;
            memcpy(&values, series + j + i * LANES, sizeof values);
            totals[i] += taps[j] * values;
        }
    }
    memcpy(sums, totals, sizeof totals);
}

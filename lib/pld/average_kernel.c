#include "pld/average_kernel.h"

void DPI_KERNEL(dpi_add_scaled)(double *sums, const double *values, double factor, size_t count) {
    for (size_t i = 0; i < count; i++) {
        sums[i] += factor * values[i];
    }
}

#include "account/montecarlo/filter.h"

#include "base/memory.h"

#include <math.h>

uint64_t dpi_filter_size(uint64_t steps, uint64_t bands) {
    uint64_t best = 0;
    double least_work = INFINITY;
    for (uint64_t size = 32; size < 64 * bands; size *= 4) {
        if (size >= bands) {
            double blocks = ceil((double)steps / (double)(size - bands + 1));
            double work = blocks * (double)size * (log2((double)size) + 2);
            best = work < least_work ? size : best;
            least_work = fmin(least_work, work);
        }
    }
    return best;
}

dpamp_status dpi_filter_prepare(dpi_filter *filter, const double *coefficients, uint64_t bands,
                                uint64_t steps) {
    uint64_t size = dpi_filter_size(steps, bands);
    *filter =
        (dpi_filter){steps, bands, size, DPI_NEW(dpi_complex, size), DPI_NEW(dpi_complex, size)};
    dpi_lanes *work = DPI_NEW(dpi_lanes, size);
    if (filter->roots == NULL || filter->spectrum == NULL || work == NULL) {
        dpi_free(work);
        return DPAMP_OUT_OF_MEMORY;
    }
    for (uint64_t k = 0; k < size; k++) {
        double angle = 2 * M_PI * (double)k / (double)size;
        filter->roots[k] = (dpi_complex){cos(angle), -sin(angle)};
    }
    dpi_filter_transform_baseline(filter, coefficients, work);
    dpi_free(work);
    return DPAMP_OK;
}

void dpi_filter_release(dpi_filter *filter) {
    dpi_free(filter->roots);
    dpi_free(filter->spectrum);
}

/* A transform's relative error in the 2-norm is below 16 u log2(size), roots included (Higham,
 * Accuracy and Stability of Numerical Algorithms, theorem 24.2). There are three, the spectrum is
 * at most the sum of the coefficients, and a block of two samples has norm sqrt(2 size) max |y|. */
double dpi_filter_error(uint64_t steps, uint64_t bands) {
    double size = (double)dpi_filter_size(steps, bands);
    return 64 * 0x1p-53 * log2(size) * sqrt(2 * size);
}

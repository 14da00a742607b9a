/* C'y for a batch of vectors y, by overlap-save transforms with one sample in each vector lane.
 * FFTW works along one vector, and its bits depend on the host's wisdom. */
#ifndef DPI_ACCOUNT_MONTECARLO_FILTER_H
#define DPI_ACCOUNT_MONTECARLO_FILTER_H

#include "base/fft.h"
#include "schedule/lanes.h"

typedef struct dpi_filter {
    uint64_t steps;
    uint64_t bands;
    uint64_t size;         /* of one transform: twice a power of 4, from 32 */
    dpi_complex *roots;    /* exp(-2 pi i k / size) */
    dpi_complex *spectrum; /* of the coefficients, over size, in the transform's own order */
} dpi_filter;

/* Asks for scale (C'y - offsets), where y = gain values + means + shift common. */
typedef struct dpi_filter_input {
    const dpi_lanes *values;
    double gain;
    const dpi_lanes *means; /* NULL for none */
    const double *common;   /* the same in every lane */
    double shift;
    const double *offsets; /* NULL for none */
    double scale;
} dpi_filter_input;

uint64_t dpi_filter_size(uint64_t steps, uint64_t bands);

/* Release the filter even if this fails. */
dpamp_status dpi_filter_prepare(dpi_filter *filter, const double *coefficients, uint64_t bands,
                                uint64_t steps);
void dpi_filter_release(dpi_filter *filter);

/* Bounds the error in an entry of C'y, over the largest |y_t| and the sum of the coefficients. */
double dpi_filter_error(uint64_t steps, uint64_t bands);

/* `work` has room for filter->size. */
DPI_DECLARE_KERNEL(void, dpi_filter_apply, const dpi_filter *filter, const dpi_filter_input *input,
                   dpi_lanes *work, dpi_lanes *output);

DPI_DECLARE_KERNEL(void, dpi_filter_transform, const dpi_filter *filter, const double *coefficients,
                   dpi_lanes *work);

#endif

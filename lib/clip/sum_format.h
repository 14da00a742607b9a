/* The whole numbers in which clipped gradients are added. docs/internals/sums.md has the proofs. */
#ifndef DPI_CLIP_SUM_FORMAT_H
#define DPI_CLIP_SUM_FORMAT_H

#include "numeric/numbers.h"
#include "plan/plan.h"

/* A data set may have this many times the plan's records. */
#define DPI_RECORDS_ALLOWANCE 2

typedef struct dpi_sum_format {
    dpi_number_type type;     /* DPI_INT32 or DPI_INT64 */
    double unit;              /* a power of two, over 2^-30 of the clip norm */
    uint64_t most_records;    /* in a batch, with 64 bits: their sum is below 2^53 units */
    uint64_t planned_records; /* in a batch of the largest data set allowed; 0 if any is */
} dpi_sum_format;

/* With `records` records, no batch of the plan holds more, except with a chance below 2^-500. */
dpamp_status dpi_most_records(const dpamp_plan *plan, uint64_t records, uint64_t *most);

/* For a sum that a host keeps in doubles. */
dpi_sum_format dpi_wide_sum_format(const dpamp_plan *plan);

/* Every part of a gradient that is clipped apart has a bound of at least `spread` times the root of
 * its size. */
dpamp_status dpi_choose_sum_format(const dpamp_plan *plan, double spread, dpi_sum_format *format);

static inline bool dpi_fits_32_bits(const dpamp_plan *plan, double unit, uint64_t records) {
    return (double)records * plan->clip_norm < 0x1p31 * unit;
}

#endif

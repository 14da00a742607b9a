/* What DP-SGD needs for the same run, which other plans are measured against. */
#ifndef DPI_SEARCH_BASELINE_H
#define DPI_SEARCH_BASELINE_H

#include "ledger/query.h"
#include "plan/plan.h"

#include <math.h>

/* The sigma, to about 1%, of independent noise and Poisson batches that are neither seen nor cut,
 * with the plan's steps, rate and people. */
dpamp_status dpi_baseline_sigma(const dpamp_context *context, const dpamp_plan *plan,
                                dpi_query target, double *sigma);

/* The root mean square of the prefix sums of independent noise, at sigma 1. */
static inline double dpi_independent_rmse(uint64_t steps) {
    return sqrt(((double)steps + 1) / 2);
}

#endif

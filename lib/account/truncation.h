/* Direct accounting for Poisson batches that are cut to a maximum size, with hidden counts and no
 * dummies (Ganesh, arXiv:2508.15089). */
#ifndef DPI_ACCOUNT_TRUNCATION_H
#define DPI_ACCOUNT_TRUNCATION_H

#include "pld/expression.h"

/* The bound for a size n covers the data sets of n - 1 and n records, and is not monotone in n. */
typedef struct dpi_size_range {
    uint64_t least;
    uint64_t most;
} dpi_size_range;

/* One step's pair, which dominates that of every size in the range. */
dpamp_status dpi_truncated_step_pld(double shift, double rate, uint64_t max_batch,
                                    dpi_size_range sizes, dpamp_pld **pld);

#endif

/* The inner loops of scoring. Each works on values or on their logarithms, as the scorer says. */
#ifndef DPI_SCHEDULE_SCORING_KERNEL_H
#define DPI_SCHEDULE_SCORING_KERNEL_H

#include "schedule/scoring.h"

/* Returns false, with nothing of use in `weights`, if an exponent is beyond 700 either way. */
DPI_DECLARE_KERNEL(bool, dpi_exponentiate, const dpi_lanes *exponents, const dpi_lanes *factors,
                   uint64_t count, dpi_lanes *weights);

/* Cell (j, i) sums, over all j <= j_i <= ... <= j_{K-1}, the product of their steps' weights in
 * block 0. It goes to table[j * column_stride + i], for j to spare + 1. A `column_stride` of 0
 * keeps only j = 0, and is needed if the block `is_pinned`. */
DPI_DECLARE_KERNEL(void, dpi_lattice_table, const dpi_scorer *scorer, const dpi_lattice *lattice,
                   const dpi_lanes *weights, bool is_pinned, uint64_t column_stride,
                   dpi_lanes *table);

/* cells[t] = pass cells[t + 1] + take weights[t] cells[t + b], and 1 for the b cells from T on. */
DPI_DECLARE_KERNEL(void, dpi_renewal_table, const dpi_scorer *scorer, double pass, double take);

/* first[0] + factor (first[1] + ... + first[count - 1]). */
DPI_DECLARE_KERNEL(void, dpi_sum_cells, const dpi_scorer *scorer, const dpi_lanes *first,
                   uint64_t count, double factor, dpi_lanes *total);

#endif

/* The inner loops of scoring. Each works on values or on their logarithms, as the scorer says. */
#ifndef DPI_SCHEDULE_SCORING_SCORING_KERNEL_H
#define DPI_SCHEDULE_SCORING_SCORING_KERNEL_H

#include "schedule/scoring/scoring.h"

/* Returns false, with nothing of use in `weights`, if an exponent is beyond 700 either way. */
DPI_DECLARE_KERNEL(bool, dpi_exponentiate, dpi_rows exponents, const dpi_lanes *factors,
                   uint64_t count, dpi_lanes *weights);

/* The same for exponents within 86. */
DPI_DECLARE_KERNEL(bool, dpi_exponentiate_singles, const dpi_single_lanes *exponents,
                   uint64_t count, dpi_single_lanes *weights);

/* Cell (j, i) sums, over all j <= j_i <= ... <= j_{K-1}, the product of their steps' weights in a
 * block. These are the columns from j = `first` to `end` of that table. */
typedef struct dpi_columns {
    dpi_rows weights; /* from the block's first step on */
    double unit;      /* which multiplies every cell */
    bool is_pinned;   /* needs a stride of 0 */
    uint64_t first;
    uint64_t end;
    const dpi_lanes *last; /* column `end`, or NULL for the zeros past the spare */
    uint64_t stride;       /* between columns in `cells`: 0 keeps only the first */
    dpi_lanes *cells;
} dpi_columns;

DPI_DECLARE_KERNEL(void, dpi_lattice_table, const dpi_scorer *scorer, const dpi_lattice *lattice,
                   const dpi_columns *columns);

/* Writes each block's cell (0, 0) to the scorer's first cells, and spoils the next K and one
 * more for each pinned block. The first `swept` blocks, all pinned, share their sweeps. */
DPI_DECLARE_KERNEL(void, dpi_lattice_totals, const dpi_scorer *scorer, const dpi_lattice *lattice,
                   uint64_t swept, double unit);

/* cells[t] = pass cells[t + 1] + take weights[t] cells[t + b], and 1 for the b cells from T on.
 * Unless `keeps_all`, b cells are used in turn, and end as the first b. */
DPI_DECLARE_KERNEL(void, dpi_renewal_table, const dpi_scorer *scorer, double pass, double take,
                   bool keeps_all);

/* first[0] + factor (first[1] + ... + first[count - 1]). */
DPI_DECLARE_KERNEL(void, dpi_sum_cells, const dpi_scorer *scorer, const dpi_lanes *first,
                   uint64_t count, double factor, dpi_lanes *total);

#endif

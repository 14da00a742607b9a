/* Passes over a batch's rows. */
#ifndef DPI_MONTECARLO_BATCH_KERNEL_H
#define DPI_MONTECARLO_BATCH_KERNEL_H

#include "montecarlo/filter.h"

DPI_DECLARE_KERNEL(void, dpi_rows_dot, dpi_rows values, const double *factors, uint64_t count,
                   dpi_lanes *total);

DPI_DECLARE_KERNEL(void, dpi_rows_fill, dpi_lanes *rows, uint64_t count, double value);

DPI_DECLARE_KERNEL(void, dpi_rows_add, dpi_rows rows, uint64_t count, double scale, dpi_rows sums);

/* Adds `scale` times the rows to `sums`, unless its first is NULL, and writes their squared norm.
 */
DPI_DECLARE_KERNEL(void, dpi_rows_absorb, const dpi_lanes *rows, uint64_t count, double scale,
                   dpi_rows sums, dpi_lanes *squares);

/* What comes before C' and after it, for a recurrence that works in doubles. */
DPI_DECLARE_KERNEL(void, dpi_rows_load, const dpi_filter_input *input, bool is_single,
                   uint64_t count, dpi_lanes *rows);
DPI_DECLARE_KERNEL(void, dpi_rows_store, const dpi_lanes *rows, const dpi_filter_input *input,
                   uint64_t count, dpi_rows output);

#endif

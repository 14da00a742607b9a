/* Products with C and C' for a batch, in whichever way the model calls for. */
#ifndef DPI_MONTECARLO_COLUMNS_H
#define DPI_MONTECARLO_COLUMNS_H

#include "montecarlo/workspace.h"

/* Schedules whose steps recur every `period` steps. Several may go together only where W is 0. */
typedef struct dpi_schedules {
    const dpi_drawn *drawn;
    size_t count;
    uint64_t period;
} dpi_schedules;

/* Adds C 1_S / sigma to `sums` and counts the visits, or does neither if `sums` is NULL. Writes the
 * cross terms that the half norms leave out, over sigma^2. Each lies from 0 to W. */
void dpi_columns_add(const dpi_sample_source *source, dpi_workspace *workspace,
                     dpi_schedules schedules, dpi_lanes *sums, dpi_lanes *cross);

/* Writes the workspace's exponents. */
void dpi_columns_filter(const dpi_sample_source *source, dpi_workspace *workspace,
                        dpi_filter_input input);

#endif

/* The run's clipper, and its own sum of whole numbers. */
#ifndef DPI_RUN_SUM_H
#define DPI_RUN_SUM_H

#include "run/state.h"

/* For a run that has its batcher. A new run refuses a data set that is too large for
 * its plan. */
dpamp_status dpi_run_start_sum(dpamp_run *run, const dpamp_run_options *options, bool is_new);
void dpi_run_free_sum(dpamp_run *run);

/* The sum is made when it is first needed: a host that sums on a device needs none. */
dpamp_status dpi_run_provide_sum(dpamp_run *run);

static inline dpi_sum dpi_run_sum(const dpamp_run *run) {
    return (dpi_sum){run->clipper.format.type, run->sum, run->clipper.format.unit};
}

/* Reads the type of a host's sums, and refuses one whose rounding the run does not cover. */
dpamp_status dpi_run_read_sums_type(const dpamp_run *run, const char *name, dpamp_type type,
                                    dpi_number_type *number_type);

/* Puts the run's own sums in place of NULL, where they are the whole batch's. */
dpamp_status dpi_run_choose_sums(const dpamp_run *run, dpi_range range, dpi_release_arrays *arrays);

#endif

/* A number that each record adds to, and that is released beside the gradients: a vote or a loss.
 *
 * It is one more coordinate of the model, past the last. A record moves it by at most the root of
 * its share of the squared clip norm, which the gradient leaves free, so epsilon does not change.
 */
#ifndef DPI_RUN_STATISTIC_H
#define DPI_RUN_STATISTIC_H

#include "base/status.h"

#include <dpamp/noise.h>

typedef struct dpi_statistic {
    const char *name;
    uint64_t coordinate;
    double weight;      /* the coordinate, for a value of 1 */
    dpamp_noise *noise; /* NULL if the plan does not have this statistic */
    double total;       /* of this rank's records in the present step */
    bool is_due;
} dpi_statistic;

/* Follows dpamp_noise_next_step of the run's noise, and cannot fail if that did not. */
dpamp_status dpi_statistic_begin(dpi_statistic *statistic, uint64_t padded_count);

/* For a value from -1 to 1. */
void dpi_statistic_add(dpi_statistic *statistic, double value);

/* Refuses a host's total over the ranks if it cannot be right, or has been released. */
dpamp_status dpi_statistic_check_total(const dpi_statistic *statistic, bool has_all_records,
                                       double total);

/* `mean` receives the total with its noise, over the divisor. */
dpamp_status dpi_statistic_release(dpi_statistic *statistic, double total, double *mean);

#endif

/* Tries the designs that lead to the best of one schedule and form of noise. */
#ifndef DPI_SEARCH_CLIMB_H
#define DPI_SEARCH_CLIMB_H

#include "search/candidate.h"

typedef struct dpi_climb {
    const dpi_schedule *schedule;
    dpi_noise_form form; /* the number of bands is found */
    bool is_direct;      /* it does without the dummies that the search would choose */
    double allowance;    /* the first design is tried even if this is spent */

    /* If above 0, it ends at a first forecast that trails the best plan by this factor. */
    double most_lag;

    /* Set by the climb: its first error over its least, or 0 if it rated no plan. */
    double gain;
} dpi_climb;

dpamp_status dpi_optimizer_climb(dpi_optimizer *optimizer, dpi_climb *asked);

#endif

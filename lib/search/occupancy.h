/* What a batch holds, on average, once it is padded and cut. No guarantee depends on this. */
#ifndef DPI_SEARCH_OCCUPANCY_H
#define DPI_SEARCH_OCCUPANCY_H

#include "plan/plan.h"

typedef struct dpi_occupancy {
    double records;
    double slots;
} dpi_occupancy;

/* For a step in which each of `records` takes part independently at `rate`, above 0. Laws wider
 * than 512 values are thinned, which for a shape of 1.5 or more costs under 1e-4, relative. */
dpi_occupancy dpi_expected_occupancy(uint64_t records, double rate, const dpi_count_law *dummies,
                                     uint64_t max_batch);

enum {
    DPI_RATE_LEVELS = 24
};

/* The chances that a record takes part in a step, gathered into levels of one width. */
typedef struct dpi_step_rates {
    double rates[DPI_RATE_LEVELS];  /* the mean of each level */
    double shares[DPI_RATE_LEVELS]; /* of the steps */
    double unevenness;              /* the largest chance over the mean: exactly 1 if flat */
} dpi_step_rates;

dpamp_status dpi_step_rates_find(const dpamp_context *context, const dpi_schedule *schedule,
                                 const dpi_shape *shape, dpi_step_rates *rates);

/* Over the run. Without a number of records nothing is known of either, and none counts as cut. */
typedef struct dpi_slot_use {
    double kept_share;  /* of the records that are drawn */
    double dummy_share; /* of the slots that are kept */
} dpi_slot_use;

/* For the plan with these dummies in place of its own. */
dpi_slot_use dpi_slot_use_of(const dpamp_plan *plan, const dpi_step_rates *rates,
                             const dpi_count_law *dummies);

#endif

/* The PLD of a plan: the pair for one participation, put through the schedule's recipe. */
#ifndef DPI_ACCOUNT_PLAN_PLD_H
#define DPI_ACCOUNT_PLAN_PLD_H

#include "account/plan_facts.h"
#include "pld/query.h"

/* Every choice of these gives a true bound. */
typedef struct dpi_pld_options {
    dpi_meter *meter;
    dpi_size_range sizes; /* some or all of dpi_plan_sizes */
    double tolerance;     /* for dpi_pld_group */
    double empty_tail;    /* if above 0, for dpi_skip_empty_steps */
    bool always_cuts;     /* a plan that is often cut takes every step's shift as doubled */

    /* For a PLD that must first bound a curve: see curve_pld.h. */
    const dpi_pld_query *query; /* that the PLD is for */
    bool is_alone;              /* it is all that the query is about */
    double repeats;             /* how often it will be composed; 0 for once */
} dpi_pld_options;

/* How far one participation moves the output, in deviations of the noise. */
double dpi_plan_shift(const dpamp_plan *plan, double sigma);

/* For adding or removing one record, whatever the plan's neighbours: see relation_pld.h. */
dpamp_status dpi_plan_pld(const dpamp_plan *plan, double sigma, uint64_t steps,
                          const dpi_pld_options *options, dpamp_pld **pld);

#endif

/* A test of one position, with all that must be fixed before its samples are drawn. */
#ifndef DPI_MONTECARLO_JOB_H
#define DPI_MONTECARLO_JOB_H

#include "montecarlo/pilot.h"

/* What both directions' deltas must meet, rounded down. */
static inline double dpi_delta_to_meet(double delta) {
    return delta * (1 - DPI_FAILURE_SHARE - 1e-15);
}

typedef enum dpi_route {
    DPI_ROUTE_RANGE, /* the estimator's range is low enough by itself */
    DPI_ROUTE_BETS,
    DPI_ROUTE_TAILS
} dpi_route;

typedef struct dpi_direction_test {
    dpi_route route;
    dpi_estimator estimator;
    uint64_t samples; /* after which it is all but sure to have passed */
} dpi_direction_test;

typedef struct dpi_job {
    dpi_query query; /* with its unknown filled in, and the delta that each direction must meet */
    double position;
    double failure; /* of each direction's test */
    dpi_direction_test parts[2];
} dpi_job;

/* Where a job may lie, and how likely each direction's test may be to err. */
typedef struct dpi_job_bounds {
    double lowest;
    double highest;
    double failure; /* 0: a fixed share of the job's own delta */
    double caution; /* the forecast's deltas are taken as 1.5 to this power times as large */
    double reserve; /* the share of the engine's limits that is kept for later tests */
    bool is_given;  /* the query already holds its unknown, which must not be rounded */
} dpi_job_bounds;

/* Weighs a tighter answer against its cost, within the engine's limits. It may add a pilot of the
 * tails to the forecast. The position is infinite if no job is within reach. */
dpamp_status dpi_job_choose(dpi_engine *engine, dpi_query query, dpi_forecast *forecast,
                            dpi_job_bounds bounds, dpi_job *job);

/* How much the job takes of what is left within that share of the engine's limits. */
double dpi_job_share(const dpi_engine *engine, const dpi_job *job, double limit);

/* The position that would be chosen if the limits were `factor` times as high. */
double dpi_job_foresee(const dpi_engine *engine, dpi_query query, const dpi_forecast *forecast,
                       dpi_job_bounds bounds, double factor);

/* The bound on its direction's delta. The route of tails needs all the part's samples. */
double dpi_direction_test_bound(const dpi_direction_test *part, const dpi_sums *sums,
                                double failure);

/* Draws until the part meets the job's delta, looks hopeless or has drawn `most`. */
dpamp_status dpi_job_test(dpi_engine *engine, const dpi_job *job, dpamp_direction direction,
                          uint64_t use, uint64_t most, double *bound);

/* The result of a job whose `bounds` meet its delta. `delta` is that plus `failure`, or more. */
dpamp_result dpi_job_result(const dpi_job *job, const double *bounds, double delta, double failure);

#endif

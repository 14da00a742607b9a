/* Cheap estimates that steer a query. Nothing here is trusted: a wrong pilot costs only samples or
 * tightness. */
#ifndef DPI_MONTECARLO_PILOT_H
#define DPI_MONTECARLO_PILOT_H

#include "montecarlo/engine.h"
#include "montecarlo/position.h"

/* Both directions' deltas at a position, and how they fall from there. */
typedef struct dpi_forecast {
    double root;     /* where the larger would just meet the query: infinite if nowhere */
    bool is_rough;   /* the root extends one reading, with few samples */
    bool is_starved; /* its samples ran out, so the root may be far too high */
    double position;
    double deltas[2];
    double standard_errors[2];
    double slopes[2];         /* of their logarithms */
    double typical_shares[2]; /* E X^2 / (B E X), under the narrowest estimator */
    /* A pilot of the add direction's tails, which the choice of a job draws if it may pay. */
    double tail_sigma; /* 0 if there was none */
    double tail_epsilon;
    double tail_shares[DPI_TAILS];
} dpi_forecast;

typedef struct dpi_pilot_start {
    double position;  /* NAN to take it from the ranges */
    double step;      /* about how far off the position may be */
    double precision; /* the standard error wanted, relative to delta */
} dpi_pilot_start;

#define DPI_COLD_START ((dpi_pilot_start){.position = NAN, .step = 0.06, .precision = 0.03})

/* Raises the order of the narrowest estimator until it often passes epsilon, and returns the most
 * precise one tried with its samples. It keeps within that share of the engine's limits. */
dpamp_status dpi_pilot_tune(dpi_engine *engine, double share, dpi_estimator *estimator,
                            dpi_sums *sums);

/* Draws at most a quarter of the engine's cap and budget. With few samples it extends one reading,
 * and with none it forecasts the ranges. It aims the model at the query's delta, if that is known,
 * and leaves it with the counts of dummies where they would prove more than the normals. */
dpamp_status dpi_pilot_run(dpi_engine *engine, dpi_query query, dpi_pilot_start start,
                           dpi_forecast *forecast);

#endif

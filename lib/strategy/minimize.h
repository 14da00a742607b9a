/* Runs one of NLopt's methods. The loss itself keeps the best point that it sees. */
#ifndef DPI_STRATEGY_MINIMIZE_H
#define DPI_STRATEGY_MINIMIZE_H

#include "base/context.h"

#include <nlopt.h>

typedef struct dpi_minimizer {
    const dpamp_context *context; /* whose stop ends it after one trial */
    nlopt_algorithm algorithm;
    unsigned count;
    double least; /* of each coordinate */
    double most;
    double first_move; /* for a method with no gradient; 0 leaves both moves to NLopt */
    double last_move;
    double tolerance; /* the gain in the loss, relative to it, at which it ends */
    int most_trials;
    dpamp_status (*loss)(void *user, const double *point, double *gradient, double *value);
    void *user;
} dpi_minimizer;

/* Fails if the loss does, or if NLopt refuses the method or a setting. */
dpamp_status dpi_minimize(const dpi_minimizer *task, double *point);

#endif

#ifndef DPI_STRATEGY_STRATEGY_H
#define DPI_STRATEGY_STRATEGY_H

#include "base/context.h"

#include <dpamp/strategy.h>

/* Banded Toeplitz: C[t + i][t] = coefficients[i], which are non-negative and of norm at most 1. */
struct dpamp_strategy {
    uint64_t bands;
    double coefficients[];
};

/* With all coefficients 0: fill them in, then normalize. */
dpamp_status dpi_strategy_create(uint64_t bands, dpamp_strategy **strategy);

/* Checks the coefficients and scales them to norm 1, rounding down. Doing so again changes no bit,
 * so a saved strategy comes back exactly. */
dpamp_status dpi_strategy_normalize(dpamp_strategy *strategy);

dpamp_status dpi_strategy_copy(const dpamp_strategy *strategy, dpamp_strategy **copy);

#endif

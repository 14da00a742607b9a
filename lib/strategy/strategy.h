#ifndef DPI_STRATEGY_STRATEGY_H
#define DPI_STRATEGY_STRATEGY_H

#include "base/context.h"

#include <dpamp/strategy.h>

/* Banded Toeplitz: C[t + i][t] = coefficients[i], which are non-negative and of norm at most 1. */
struct dpamp_strategy {
    uint64_t bands;
    double coefficients[];
};

dpamp_status dpi_strategy_copy(const dpamp_strategy *strategy, dpamp_strategy **copy);

#endif

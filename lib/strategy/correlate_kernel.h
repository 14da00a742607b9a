#ifndef DPI_STRATEGY_CORRELATE_KERNEL_H
#define DPI_STRATEGY_CORRELATE_KERNEL_H

#include "base/cpu.h"

#include <stddef.h>

#define DPI_CORRELATE_LAGS ((size_t)32)

/* sums[i] = sum over j < count of taps[j] * series[i + j], for i < DPI_CORRELATE_LAGS. Each sum is
 * taken in order and without FMA, so its bits do not depend on the instruction set. */
DPI_DECLARE_KERNEL(void, dpi_correlate, const double *taps, size_t count, const double *series,
                   double *sums);

#endif

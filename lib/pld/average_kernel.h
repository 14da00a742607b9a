/* The inner loops of the engine. */
#ifndef DPI_PLD_KERNELS_H
#define DPI_PLD_KERNELS_H

#include "base/cpu.h"

#include <stddef.h>

DPI_DECLARE_KERNEL(void, dpi_add_scaled, double *sums, const double *values, double factor,
                   size_t count);

#endif

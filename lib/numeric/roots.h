/* Roots of unity, with the same bits on every processor. */
#ifndef DPI_NUMERIC_ROOTS_H
#define DPI_NUMERIC_ROOTS_H

#include "numeric/fft.h"

/* exp(-2 pi i power / order), within 2 units of round-off. The order is a multiple of 8, and the
 * power is from 0 to below the order. */
dpi_complex dpi_root_of_unity(int64_t power, int64_t order);

/* The same for every power, at an eighth of the cost. */
void dpi_fill_roots(int64_t order, dpi_complex *roots);

#endif

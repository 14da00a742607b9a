/* Operations on laws. They add only non-negative terms, so every mass, however small, keeps its
 * relative precision. */
#ifndef DPI_PLD_OPERATIONS_H
#define DPI_PLD_OPERATIONS_H

#include "pld/law.h"

/* L becomes 1 - rate + rate L. */
dpamp_status dpi_law_subsample(const dpi_law *source, double rate, const dpi_grid *grid,
                               dpi_law *law);

/* It is revealed which of two ran. The weights are upper bounds on the two chances. */
dpamp_status dpi_law_mix(const dpi_law sources[2], const double weights[2], const dpi_grid *grid,
                         dpi_law *law);

/* The following take two laws of one step, perhaps the same law, and keep that step. */

/* L becomes the product of two independent ratios. */
dpamp_status dpi_law_multiply(const dpi_law *left, const dpi_law *right, const dpi_grid *grid,
                              dpi_law *law);

/* L becomes the mean of two independent ratios, weighted in proportion to the sizes. */
dpamp_status dpi_law_average(const dpi_law *left, uint64_t left_size, const dpi_law *right,
                             uint64_t right_size, const dpi_grid *grid, dpi_law *law);

#endif

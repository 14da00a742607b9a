/* Puts an expression on a grid. */
#ifndef DPI_PLD_EVALUATE_H
#define DPI_PLD_EVALUATE_H

#include "pld/expression.h"

/* Inner grids are chosen so that each rounding on the way adds about as much variance to the final
 * loss as one rounding onto `grid`. `jump_share` is how much the rare events of dpi_law_error count
 * in that, from 0 to 1. */
dpamp_status dpi_pld_evaluate(const dpamp_pld *pld, const dpi_grid *grid, double jump_share,
                              dpi_law *law);

#endif

/* Puts an expression on a grid. */
#ifndef DPI_PLD_EVALUATE_H
#define DPI_PLD_EVALUATE_H

#include "pld/expression.h"

typedef struct dpi_effort {
    double jump_share;    /* how much the rare events of dpi_law_error count, from 0 to 1 */
    int64_t inner_points; /* the most for a law that is multiplied or averaged */
} dpi_effort;

/* Inner grids are chosen so that each rounding on the way adds about as much variance to the final
 * loss as one rounding onto `grid`. */
dpamp_status dpi_pld_evaluate(const dpamp_pld *pld, const dpi_grid *grid, const dpi_effort *effort,
                              dpi_law *law);

#endif

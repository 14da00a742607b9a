/* Bounds one direction of a composition on one grid. */
#ifndef DPI_PLD_DIRECTION_H
#define DPI_PLD_DIRECTION_H

#include "base/fft.h"
#include "pld/profile.h"
#include "pld/query.h"

typedef struct dpi_direction_bound {
    dpi_reading reading;
    double infinite_mass;
    double variance;   /* that rounding has added to the loss */
    double margin;     /* a factor's losses count as if infinite from this far above epsilon */
    bool is_resolved;  /* false if the bound is only Chernoff's, or the window's edge */
    double coarsening; /* above 1 if the window needed so many times the points allowed */
} dpi_direction_bound;

/* `known` is the best bound so far on the unknown. Updates the factors' jump shares. */
dpamp_status dpi_bound_direction(const dpi_pld_query *query, dpi_factor *factors, int64_t count,
                                 dpamp_direction direction, double known, int64_t max_points,
                                 dpi_fft *fft, dpi_direction_bound *bound);

#endif

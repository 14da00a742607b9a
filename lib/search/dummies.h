/* A first law of dummies for a plan, from a formula for what a law costs. */
#ifndef DPI_SEARCH_DUMMIES_H
#define DPI_SEARCH_DUMMIES_H

#include "search/occupancy.h"
#include "search/state.h"

/* From this shape on, a search takes the limit law. */
#define DPI_POISSON_SHAPE 256.0

/* Stands in for a law that is still to be chosen, so that a plan can be built. */
#define DPI_ANY_DUMMIES ((dpi_count_law){DPAMP_DUMMIES_POISSON, 1, 0})

/* With three digits, so that it can be typed. */
dpi_count_law dpi_typed_law(double mean, double shape);

/* Dummies cost time even where nothing is cut. This multiplies a plan's error, so that a tenth more
 * slots counts as 1% more error. */
double dpi_price_of_dummies(const dpamp_plan *plan, const dpi_count_law *law);

/* `plain_sigma` is DP-SGD's. The plan's own dummies are ignored. */
dpamp_status dpi_guess_dummies(const dpi_search_state *state, const dpamp_plan *plan,
                               double plain_sigma, dpi_count_law *law);

#endif

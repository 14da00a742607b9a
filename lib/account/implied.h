/* Guarantees that follow from a mechanism's (epsilon, delta) curve alone. docs/internals/proofs.md
 * has each.
 */
#ifndef DPI_ACCOUNT_IMPLIED_H
#define DPI_ACCOUNT_IMPLIED_H

#include "pld/chords.h"

/* Each takes the hull of the curve, and writes one point for each of its points. They may be out of
 * order, and past the limits on a point. */

/* Between data sets that are `links` additions or removals apart. */
void dpi_imply_chain(const dpi_point *hull, int64_t count, uint64_t links, dpi_point *implied);

/* Of the best of a random number of runs. The shape is infinite for the Poisson law. */
void dpi_imply_best_of(const dpi_point *hull, int64_t count, double mean, double shape,
                       dpi_point *implied);

/* The epsilon that zCDP implies at this delta. */
double dpi_zcdp_epsilon(double rho, double delta);

#endif

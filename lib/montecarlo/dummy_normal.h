/* In the add direction a normal can stand for each step's count of dummies, since it reveals more.
 * docs/internals/monte-carlo.md has the proof. */
#ifndef DPI_MONTECARLO_DUMMY_NORMAL_H
#define DPI_MONTECARLO_DUMMY_NORMAL_H

#include "padding/count_law.h"

/* With exp(shift u - shift^2 / 2) for each r(j), where u is a fresh standard normal, the add
 * direction's delta plus `floor` is at least what it is with the counts, at every epsilon. */
typedef struct dpi_dummy_normal {
    double shift;
    double floor; /* the chance that some step has too few dummies: 1 if no normal serves */
} dpi_dummy_normal;

/* A higher floor allows a smaller shift. It is kept within a thousandth of `delta`, unless the
 * chance of a step with no dummy is higher. Saved tallies depend on this rule. */
dpi_dummy_normal dpi_dummy_normal_of(const dpi_count_law *law, uint64_t steps, double delta);

#endif

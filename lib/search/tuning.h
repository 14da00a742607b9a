/* How the fit moves through a family. Its knobs are in proportion to logarithms of times, in steps,
 * and any values of them give a c that is positive and falls to 0. */
#ifndef DPI_SEARCH_TUNING_H
#define DPI_SEARCH_TUNING_H

#include "strategy/strategy.h"

enum {
    DPI_MOST_TUNED_TERMS = 8,
    DPI_MOST_KNOBS = 2 * DPI_MOST_TUNED_TERMS
};

typedef struct dpi_tuning {
    const dpi_family *family;
    double least_knob;
    double span_per_term; /* a further term gains little until the span has grown this many times */

    /* Writes a good guess for noise that cancels over `span` steps, and returns the knobs' number.
     */
    unsigned (*start)(uint64_t terms, double span, double *knobs);

    /* Adds terms to an empty strategy that has room for twice `terms`. If `is_typed`, they are at
     * most `terms`, and short in decimal. Otherwise the strategy is continuous in the knobs. */
    void (*write)(uint64_t terms, const double *knobs, bool is_typed, dpamp_strategy *strategy);

    /* Applies the Toeplitz matrix of c to `steps` values, in place. */
    void (*multiply)(const dpamp_strategy *strategy, uint64_t steps, double *series);
} dpi_tuning;

/* Taps, buffers and then NULL. */
extern const dpi_tuning *const dpi_tunings[];
extern const dpi_tuning dpi_tuning_buffers;

/* Rounds a positive value to so many significant digits, so that it can be typed. */
double dpi_to_digits(double value, int digits);

#endif

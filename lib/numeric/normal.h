/* The standard normal law. */
#ifndef DPI_NUMERIC_NORMAL_H
#define DPI_NUMERIC_NORMAL_H

#include <math.h>

/* Phi, which keeps its relative accuracy in the lower tail. */
static inline double dpi_normal_below(double x) {
    return erfc(-x * M_SQRT1_2) / 2;
}

/* Phi^-1, to 1e-13, for a probability from 1e-300 to 1/2. log Phi is concave, so Newton's steps
 * rise to the root from a start that lies below it. */
static inline double dpi_lower_probit(double probability) {
    double x = -sqrt(-2 * log(2 * probability));
    for (double step = 1; step > 1e-9;) {
        double below = dpi_normal_below(x);
        step = log(probability / below) * below * sqrt(2 * M_PI) * exp(x * x / 2);
        x += step;
    }
    return x;
}

static inline double dpi_probit(double probability) {
    return probability <= 0.5 ? dpi_lower_probit(probability) : -dpi_lower_probit(1 - probability);
}

/* The delta of N(mu, 1) against N(0, 1), for mu above 0. Its rounding is not charged. */
static inline double dpi_gaussian_delta(double mu, double epsilon) {
    return dpi_normal_below(mu / 2 - epsilon / mu) -
           exp(epsilon + log(dpi_normal_below(-mu / 2 - epsilon / mu)));
}

#endif

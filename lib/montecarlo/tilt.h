/* Draws a = order + 1 schedules, weighted so that they follow the measure
 *
 *     prod_i Pr[S_i] exp(sum_{i<j} g_ij) prod_t m_{n_t}
 *
 * where g_ij = 1_{S_i}' G 1_{S_j} / sigma^2, n_t counts the visits to a step, and the m are the
 * dummies' moments. docs/internals/monte-carlo.md derives the weights. */
#ifndef DPI_MONTECARLO_TILT_H
#define DPI_MONTECARLO_TILT_H

#include "montecarlo/drawing.h"

/* Follows the plain first schedule, towards which all the others are tilted. Adds the logarithm of
 * the weight, which is at most A(a / 2 sigma^2)^(a - 1), to `log_weights`. */
void dpi_tilt_as_star(dpi_drawing *state, double *log_weights);

#endif

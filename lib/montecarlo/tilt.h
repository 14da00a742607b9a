/* Draws a = order + 1 schedules, weighted so that they follow the measure
 *
 *     prod_i Pr[S_i] exp(sum_{i<j} g_ij) prod_t m_{n_t}
 *
 * where g_ij = 1_{S_i}' G 1_{S_j} / sigma^2, n_t counts the visits to a step, and the m are the
 * dummies' moments. docs/internals/monte-carlo.md derives the weights. */
#ifndef DPI_MONTECARLO_TILT_H
#define DPI_MONTECARLO_TILT_H

#include "montecarlo/drawing.h"

/* Each follows the plain first schedule, and adds to `log_weights`. */

/* All the others are tilted towards the first. The weight is at most A(a / 2 sigma^2)^(a - 1). */
void dpi_tilt_as_star(dpi_drawing *state, double *log_weights);

/* Each is tilted towards all before it. The weight is at most the product of A(i / sigma^2) for i
 * below a, which is never less, as log A is convex. Tallies of version 1 were drawn this way. */
void dpi_tilt_as_chain(dpi_drawing *state, double *log_weights);

#endif

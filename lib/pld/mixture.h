/* The step of a group whose members are each sampled on their own. */
#ifndef DPI_PLD_MIXTURE_H
#define DPI_PLD_MIXTURE_H

#include "pld/meter.h"

#include <dpamp/pld.h>

/* Q is N(0, 1), and P is N(j shift, 1) with j binomial. The rate lies strictly between 0 and 1. */
typedef struct dpi_mixture {
    uint64_t trials;
    double rate;
    double shift;
} dpi_mixture;

/* A pair of atoms that dominates it, and raises epsilon by a small part of `tolerance`. It may add
 * a few times `tail` to delta, which is at most 1e-3. */
dpamp_status dpi_pld_mixture(dpi_mixture mixture, double tolerance, double tail, dpi_meter *meter,
                             dpamp_pld **pld);

#endif

/* Certifies a plan's whole privacy profile. */
#ifndef DPI_MONTECARLO_CURVE_H
#define DPI_MONTECARLO_CURVE_H

#include "ledger/query.h"
#include "plan/plan.h"

/* The curve is tightest near `delta`. `estimate` is the epsilon at which the samples' means meet
 * that delta, or 0 if they do not show it. */
dpamp_status dpi_montecarlo_curve(const dpi_settings *settings, const dpamp_plan *plan,
                                  double delta, dpi_curve *curve, double *estimate);

#endif

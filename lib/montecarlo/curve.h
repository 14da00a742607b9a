/* Certifies a plan's whole privacy profile. */
#ifndef DPI_MONTECARLO_CURVE_H
#define DPI_MONTECARLO_CURVE_H

#include "ledger/query.h"
#include "plan/plan.h"

typedef struct dpi_curve_aim {
    double delta;  /* near which the curve is tightest */
    bool is_brief; /* a certificate covers that delta, and the few samples go just below it */
} dpi_curve_aim;

/* `estimate` is the epsilon at which the samples' means meet the aim's delta, or 0 if they do not
 * show it. */
dpamp_status dpi_montecarlo_curve(const dpi_settings *settings, const dpamp_plan *plan,
                                  dpi_curve_aim aim, dpi_curve *curve, double *estimate);

#endif

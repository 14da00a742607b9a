/* The loss of a composition in one direction, as a sum of independent terms, and the Chernoff
 * bounds on it. K(t) is log E exp(t S) over the finite values of the sum S. */
#ifndef DPI_PLD_LOSS_SUM_H
#define DPI_PLD_LOSS_SUM_H

#include "pld/law.h"

#include <dpamp/pld.h>

/* A law on the common grid, and how often it is composed. */
typedef struct dpi_factor {
    const dpamp_pld *pld;
    dpi_law law;
    double repeats;
    double spread;         /* its expression's */
    double jump_shares[2]; /* by direction, as the last reading found them */
} dpi_factor;

/* Beyond the usual spread, the large losses that add up to about epsilon have squares, each capped
 * at the loss, that add up to about this at most. */
static inline double dpi_jumps_within(double epsilon) {
    return epsilon * fmin(epsilon, 1);
}

/* Masses under the direction's own measure, at its own sign of the loss. Neither end is 0. */
typedef struct dpi_term {
    const double *masses;
    int64_t first;
    int64_t count;
    double repeats;
} dpi_term;

typedef struct dpi_loss_sum {
    dpi_meter *meter; /* if it ends the work, searches end early with true but weak bounds */
    double step;
    int64_t count;
    dpi_term *terms;

    /* For choosing tilts and windows: the terms, or a few means of similar ones if they are many.
     */
    int64_t summary_count;
    dpi_term *summary;

    double lowest; /* above `highest` if the sum is never finite */
    double highest;
    double infinite_mass;
    double mass_error; /* as in dpi_law_error */
    double loss_error;
} dpi_loss_sum;

/* A tilt t, and the value that it gave. */
typedef struct dpi_tilt {
    double tilt;
    double value;
} dpi_tilt;

/* The sum may be released even if this fails. */
dpamp_status dpi_loss_sum_create(const dpi_factor *factors, int64_t count,
                                 dpamp_direction direction, dpi_meter *meter, dpi_loss_sum *sum);
void dpi_loss_sum_release(dpi_loss_sum *sum);

/* K(t) of one term, taken once. */
double dpi_term_cumulant(const dpi_loss_sum *sum, const dpi_term *term, double tilt);

/* K(t), rounded up. */
double dpi_cumulant(const dpi_loss_sum *sum, double tilt);

/* K(t) of the summary, which is at least that, since the logarithm is concave. */
double dpi_summary_cumulant(const dpi_loss_sum *sum, double tilt);

/* These three only steer, and go by the summary. The best bounds by dpi_log_peak: the least epsilon
 * for a delta, and the least log delta for an epsilon. */
dpi_tilt dpi_chernoff_epsilon(const dpi_loss_sum *sum, double log_delta);
dpi_tilt dpi_chernoff_log_delta(const dpi_loss_sum *sum, double epsilon);

/* The least distance W, over t between `tilt` and `limit`, at which
 * K(t) - t epsilon - |t - tilt| W is at most `log_mass`. */
dpi_tilt dpi_chernoff_distance(const dpi_loss_sum *sum, double epsilon, double tilt, double limit,
                               double log_mass);

#endif

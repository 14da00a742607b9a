/* Upper bounds on one direction's delta, each wrong with probability at most `failure`. */
#ifndef DPI_MONTECARLO_CONFIDENCE_H
#define DPI_MONTECARLO_CONFIDENCE_H

#include "montecarlo/sums.h"

/* KL(Bernoulli(p) || Bernoulli(q)). */
double dpi_coin_divergence(double p, double q);

/* The logarithm of the wealth that one bet must reach. */
double dpi_bets_goal(double failure);

/* It holds at all numbers of samples at once, so sampling may stop whenever it is low enough. */
double dpi_bets_bound(const dpi_estimator *estimator, const dpi_sums *sums, double failure);

enum {
    DPI_FREE_TAILS = 8
};

/* Each Phi^-1(Q(loss >= threshold)) lies between its two bounds. */
typedef struct dpi_probits {
    double spacing; /* of the thresholds */
    double loss_error;
    double floor;
    double low[DPI_TAILS];
    double high[DPI_TAILS];
    double free[DPI_FREE_TAILS]; /* lower bounds at thresholds below 0, which need no sample */
} dpi_probits;

/* `shares` of a number of plain samples, fixed beforehand, reached each threshold. */
dpi_probits dpi_probits_of(const dpi_estimator *estimator, const double *shares, double samples,
                           double failure);

dpi_probits dpi_probits_of_sums(const dpi_estimator *estimator, const dpi_sums *sums,
                                double failure);

/* For the add direction of a Gaussian model, at an epsilon no lower than the last threshold. */
double dpi_probits_bound(const dpi_probits *probits, double epsilon);

double dpi_tails_bound(const dpi_estimator *estimator, const dpi_sums *sums, double failure);

#endif

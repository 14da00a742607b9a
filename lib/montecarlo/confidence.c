#include "montecarlo/confidence.h"

#include "numeric/normal.h"

#include <float.h>
#include <math.h>

/* Far more than the relative rounding in a sum of DPI_MAX_SAMPLES terms of one sign, added by
 * chunks, and in the few operations that follow. */
static const double MARGIN = 1e-5;

double dpi_coin_divergence(double p, double q) {
    return (p > 0 ? p * log(p / q) : 0) + (p < 1 ? (1 - p) * (log1p(-p) - log1p(-q)) : 0);
}

double dpi_bets_goal(double failure) {
    return log(DPI_BETS / failure);
}

/* With m = E X, the product of (1 - stake X / B) / (1 - stake m / B) is a martingale of mean 1. By
 * Ville it ever reaches the goal with probability at most failure / DPI_BETS; solve that for m. */
double dpi_bets_bound(const dpi_estimator *estimator, const dpi_sums *sums, double failure) {
    double share = 1;
    for (int bet = 0; sums->samples > 0 && bet < DPI_BETS; bet++) {
        double exponent = (sums->bets[bet] - dpi_bets_goal(failure)) / (double)sums->samples;
        share =
            fmin(share, -expm1(exponent) / dpi_stake(bet) * (1 + MARGIN) + estimator->draw_error);
    }
    return share * estimator->range + estimator->normal.floor;
}

/* The probability on the side of `far` that is just too unlike `share`, by Chernoff. */
static double plausible_limit(double share, double far, double divergence) {
    double near = share;
    for (int halving = 0; halving < 50; halving++) {
        double middle = (near + far) / 2;
        *(dpi_coin_divergence(share, middle) > divergence ? &far : &near) = middle;
    }
    return far;
}

/* Phi^-1, to well within the margin from 1e-14 to 1 - 1e-11, and too low above that. */
static double probit(double probability) {
    double low = -8;
    double high = 8;
    for (int halving = 0; halving < 38; halving++) {
        double middle = (low + high) / 2;
        *(dpi_normal_below(middle) < probability ? &low : &high) = middle;
    }
    return low;
}

static double free_threshold(int index) {
    return -ldexp(4, -index);
}

/* Since E L <= 1, by Markov the loss is at least a threshold t below 0 with probability 1 - e^t.
 * That helps where it is too small to reach the thresholds that are counted. */
dpi_probits dpi_probits_of(const dpi_estimator *estimator, const double *shares, double samples,
                           double failure) {
    dpi_probits probits = {.spacing = estimator->epsilon / DPI_TAILS,
                           .loss_error = estimator->loss_error,
                           .floor = estimator->normal.floor};
    double divergence = log(2 * DPI_TAILS / failure) / samples;
    for (int i = 0; i < DPI_TAILS; i++) {
        double low = plausible_limit(shares[i], 0, divergence) - estimator->draw_error;
        double high = plausible_limit(shares[i], 1, divergence) + estimator->draw_error;
        probits.low[i] = low > 1e-14 ? probit(low) - MARGIN : -INFINITY;
        probits.high[i] = high < 0.999 ? probit(high) + MARGIN : INFINITY;
    }
    for (int i = 0; i < DPI_FREE_TAILS; i++) {
        probits.free[i] = probit(-expm1(free_threshold(i))) - MARGIN;
    }
    return probits;
}

/* The delta of a normal loss with this deviation that passes epsilon with probability Phi(z). The
 * second term is rounded down, and left out where its tail is subnormal and so has few digits. */
static double normal_delta(double z, double deviation) {
    double tail = dpi_normal_below(z - deviation);
    double log_second = tail >= DBL_MIN ? deviation * (deviation / 2 - z) + log(tail) : -INFINITY;
    return z > -30 ? dpi_normal_below(z) - exp(log_second) * (1 - 1e-9) : dpi_normal_below(-30);
}

/* The line through a lower bound at one threshold and an upper bound at a farther one. */
static double delta_under_line(const dpi_probits *probits, double near, double low, int far,
                               double epsilon) {
    const double threshold = (far + 1) * probits->spacing;
    const double fall = low - probits->high[far];
    if (!(fall > 1e-3)) {
        return 1;
    }
    double deviation = (threshold - near + 2 * probits->loss_error) / fall;
    return normal_delta(probits->high[far] - (epsilon - threshold) / deviation, deviation);
}

/* log L is convex in the noise, so by Ehrhard the probit of the loss's tail is concave. Beyond two
 * thresholds it lies under the line through the lower bound at the nearer and the upper bound at
 * the farther. A computed loss is too high by at most twice its error. */
double dpi_probits_bound(const dpi_probits *probits, double epsilon) {
    double least = 1;
    for (int far = 0; far < DPI_TAILS; far++) {
        for (int near = 0; near < far; near++) {
            least = fmin(least, delta_under_line(probits, (near + 1) * probits->spacing,
                                                 probits->low[near], far, epsilon));
        }
        for (int i = 0; i < DPI_FREE_TAILS; i++) {
            least = fmin(least, delta_under_line(probits, free_threshold(i), probits->free[i], far,
                                                 epsilon));
        }
    }
    return least + probits->floor;
}

dpi_probits dpi_probits_of_sums(const dpi_estimator *estimator, const dpi_sums *sums,
                                double failure) {
    double shares[DPI_TAILS];
    for (int i = 0; i < DPI_TAILS; i++) {
        shares[i] = (double)sums->tails[i] / (double)sums->samples;
    }
    return dpi_probits_of(estimator, shares, (double)sums->samples, failure);
}

double dpi_tails_bound(const dpi_estimator *estimator, const dpi_sums *sums, double failure) {
    dpi_probits probits = dpi_probits_of_sums(estimator, sums, failure);
    return dpi_probits_bound(&probits, estimator->epsilon);
}

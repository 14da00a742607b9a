/* Each point of the profile puts a line under the trade-off curve. A Gaussian curve is convex, so
 * it lies under those lines if it lies under their corners. */
#include "report/mu.h"
#include "base/limits.h"
#include "numeric/normal.h"
#include "pld/chords.h"

enum {
    POINTS = 160
};

static const double LEAST_RATE = 1e-10;

/* No steeper line bounds a true positive rate below 1 at the least rate. */
static const double MOST_EPSILON = 23.1;

/* A delta this far above its floor no longer moves mu. */
static const double NEGLIGIBLE_DELTA = 1e-15;

/* Far above the rounding in a corner and in its probits. */
static const double MARGIN = 1e-10;

static dpamp_status epsilon_at(const dpamp_accountant *accountant, const dpamp_plan *plan,
                               double delta, double *epsilon) {
    dpamp_result *result = NULL;
    DPI_TRY(dpamp_epsilon(accountant, plan, delta, &result));
    *epsilon = result->epsilon;
    dpamp_result_free(result);
    return DPAMP_OK;
}

static dpamp_status find_last_epsilon(const dpamp_accountant *accountant, const dpamp_plan *plan,
                                      double *last) {
    dpamp_accountant rough = *accountant;
    rough.settings.accuracy = 0.1;
    DPI_TRY(epsilon_at(&rough, plan, NEGLIGIBLE_DELTA, last));
    if (*last > MOST_EPSILON) {
        double floor = 1;
        DPI_TRY(dpamp_delta_curve(&rough, plan, &MOST_EPSILON, 1, &floor));
        DPI_TRY(epsilon_at(&rough, plan, fmin(1.2 * floor + NEGLIGIBLE_DELTA, 0.999), last));
        *last = floor < LEAST_RATE ? *last : fmin(2 * *last, MOST_EPSILON);
    }
    *last = fmax(fmin(*last, MOST_EPSILON), 1e-9);
    return DPAMP_OK;
}

static double mu_through(double false_positives, double true_positives) {
    true_positives *= 1 + MARGIN / 100;
    return true_positives < 1 ? dpi_probit(true_positives) - dpi_probit(false_positives) + MARGIN
                              : INFINITY;
}

/* The first corner has equal error rates, and the corners on its other side are mirror images. */
static double mu_of(const dpi_point *hull, int64_t count) {
    const double equal_rate = dpi_chords_slope(hull, count, 0);
    if (hull->delta == 0 && hull->epsilon == 0) {
        return 0;
    }
    if (equal_rate < LEAST_RATE) {
        return INFINITY;
    }
    double mu = mu_through(equal_rate, 1 - equal_rate);
    double rate = equal_rate;
    for (int64_t i = 0; rate > LEAST_RATE; i++) {
        rate = fmax(dpi_chords_slope(hull, count, i + 1), LEAST_RATE);
        mu = fmax(mu, mu_through(rate, hull[i].delta + exp(hull[i].epsilon) * rate));
    }
    return mu;
}

/* Raising delta by d moves its line by d / (1 + exp(epsilon)) in both error rates at once. */
static double regret_of(const double *epsilons, const double *deltas, double mu) {
    double regret = 0;
    for (int i = 0; mu > 0 && i < POINTS; i++) {
        double gaussian = isinf(mu) ? 1 : dpi_gaussian_delta(mu, epsilons[i]);
        regret = fmax(regret, (gaussian - deltas[i]) / (1 + exp(epsilons[i])));
    }
    return regret;
}

dpamp_status dpi_find_mu(const dpamp_accountant *by_pld, const dpamp_plan *plan, double *mu,
                         double *regret) {
    double last = 0;
    double epsilons[POINTS];
    double deltas[POINTS];
    dpi_point hull[POINTS];
    DPI_TRY(find_last_epsilon(by_pld, plan, &last));
    for (int i = 0; i < POINTS; i++) {
        epsilons[i] = last * i / (POINTS - 1);
    }
    DPI_TRY(dpamp_delta_curve(by_pld, plan, epsilons, POINTS, deltas));
    for (int i = 0; i < POINTS; i++) {
        hull[i] = (dpi_point){epsilons[i], deltas[i] > 0 ? fmax(deltas[i], DPI_MIN_DELTA) : 0};
    }
    *mu = mu_of(hull, dpi_chords_hull(hull, POINTS));
    if (regret != NULL) {
        *regret = regret_of(epsilons, deltas, *mu);
    }
    return DPAMP_OK;
}

#include "account/implied.h"

#include "numeric/arithmetic.h"

/* The share of a point's delta that goes to the outputs which hardly ever come out best. */
#define LOSER_SHARE 0.1

/* A test's power is at most exp(epsilon) times its false positive rate, plus delta. These lines are
 * the hull's points from the last to the first, and then the same with the data sets swapped. */
static dpi_point line_at(const dpi_point *hull, int64_t count, int64_t index) {
    if (index < count) {
        return hull[count - 1 - index];
    }
    dpi_point swapped = hull[index - count];
    return (dpi_point){-swapped.epsilon,
                       swapped.delta * exp(-swapped.epsilon) - expm1(-swapped.epsilon)};
}

static double power_by(dpi_point line, double rate) {
    return exp(line.epsilon) * rate + line.delta;
}

/* Any choice of lines composes to a true bound. The best ones are the lowest along the way of one
 * test, whose power at each link is its false positive rate at the next. */
static dpi_point follow_test(const dpi_point *hull, int64_t count, int64_t start, uint64_t links) {
    double rate =
        (dpi_chords_slope(hull, count, start) + dpi_chords_slope(hull, count, start + 1)) / 2;
    int64_t index = count - 1 - start;
    dpi_point whole = {0, 0};
    double steepness = 0;
    for (uint64_t link = 0; link < links; link++) {
        dpi_point line = line_at(hull, count, index);
        while (index + 1 < 2 * count &&
               power_by(line_at(hull, count, index + 1), rate) <= power_by(line, rate)) {
            line = line_at(hull, count, ++index);
        }
        whole = (dpi_point){whole.epsilon + line.epsilon, power_by(line, whole.delta)};
        steepness += fabs(line.epsilon);
        rate = fmin(power_by(line, rate), 1);
    }
    double error = 16 * (double)links * DPI_ROUND_OFF;
    return (dpi_point){whole.epsilon + error * steepness, whole.delta * (1 + error)};
}

void dpi_imply_chain(const dpi_point *hull, int64_t count, uint64_t links, dpi_point *implied) {
    for (int64_t i = 0; i < count; i++) {
        implied[i] = follow_test(hull, count, i, links);
    }
}

/* Of the truncated negative binomial law whose chance of stopping is exp(-depth). */
static double mean_runs(double depth, double shape) {
    double decay = shape * depth;
    return expm1(depth) / depth * (decay > 1e-100 ? decay / -expm1(-decay) : 1);
}

/* The odds against stopping, rounded up. */
static double odds_for(double mean, double shape) {
    double low = 0;
    double high = 64;
    for (int halving = 0; halving < 100; halving++) {
        double middle = (low + high) / 2;
        *(mean_runs(middle, shape) > mean * (1 + 1e-12) ? &high : &low) = middle;
    }
    return expm1(high);
}

/* Both bound the log of how much likelier an output is to beat the other runs on one data set. */
static double negative_binomial_cost(const dpi_point *hull, int64_t count, double mean,
                                     double shape) {
    double odds = odds_for(mean, shape);
    double least = INFINITY;
    for (int64_t i = 0; i < count; i++) {
        least = fmin(least, fmax(hull[i].epsilon, log1p(odds * hull[i].delta)));
    }
    return (shape + 1) * least;
}

/* This one leaves out the worst outputs, which together win with a chance of `losers`. */
static double poisson_cost(const dpi_point *hull, int64_t count, double mean, double losers) {
    double rivals = fmin(mean, -log(fmin(losers, 0.5)));
    double least = INFINITY;
    for (int64_t i = 0; i < count; i++) {
        least = fmin(least, rivals * expm1(hull[i].epsilon) + mean * hull[i].delta);
    }
    return least;
}

void dpi_imply_best_of(const dpi_point *hull, int64_t count, double mean, double shape,
                       dpi_point *implied) {
    const double margin = 1 + 32 * DPI_ROUND_OFF;
    double cost = isinf(shape) ? 0 : negative_binomial_cost(hull, count, mean, shape);
    for (int64_t i = 0; i < count; i++) {
        double delta = mean * hull[i].delta;
        if (isinf(shape)) {
            cost = poisson_cost(hull, count, mean, LOSER_SHARE * delta);
            delta *= 1 + LOSER_SHARE;
        }
        implied[i] = (dpi_point){(hull[i].epsilon + cost) * margin, delta * margin};
    }
}

/* From the Renyi divergence of order 1 + tilt. */
static double epsilon_at_tilt(double rho, double delta, double tilt) {
    const double margin = 32 * DPI_ROUND_OFF;
    return ((1 + tilt) * rho - log(delta) / tilt) * (1 + margin) +
           dpi_log_peak(tilt) / tilt * (1 - margin);
}

/* Every tilt gives a bound, and a search by thirds finds the least. */
double dpi_zcdp_epsilon(double rho, double delta) {
    double low = -20;
    double high = 60;
    while (high - low > 1e-3) {
        double third = (high - low) / 3;
        if (epsilon_at_tilt(rho, delta, exp(low + third)) <
            epsilon_at_tilt(rho, delta, exp(high - third))) {
            high -= third;
        } else {
            low += third;
        }
    }
    return fmax(epsilon_at_tilt(rho, delta, exp(low)), 0);
}

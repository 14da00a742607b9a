/* With all gradients zero, two divisors give centred Gaussians of different variances in 2a
 * coordinates. Half the squared norm, under the observed one's variance, is g ~ Gamma(a), and the
 * privacy loss is c g - a log(1 + c), where 1 + c is the observed variance over the other.
 *
 * Delta is a difference of two gamma tails, which cancel when a is large. So it is integrated
 * instead, over u = log(g / a), where every term is positive. */
#include "base/limits.h"
#include "base/status.h"
#include "padding/saddle_point.h"

#include <dpamp/divisor.h>
#include <inttypes.h>
#include <math.h>

#define MAX_COORDINATES 1e15

/* Far above the quadrature's and the rounding errors, and taken off so that the bound errs low. */
#define MARGIN 1e-6

typedef struct variance_test {
    double a;
    double c;
    double side; /* the sign of c: the loss grows towards this side */
} variance_test;

static double loss_at(const variance_test *test, double u) {
    return test->a * (test->c * expm1(u) + (test->c - log1p(test->c)));
}

/* E (1 - e^(epsilon - loss))+ at epsilon = loss_at(threshold). The trapezoid rule in the log of the
 * distance from the threshold resolves every scale, and converges geometrically. */
static double delta_at(const variance_test *test, double threshold) {
    const double spacing = 1.0 / 32;
    double log_peak = log(test->a) + dpi_poisson_log_mass(test->a, test->a);
    double slope = test->a * test->c * exp(threshold);
    double sum = 0;
    for (int i = -30 * 32; i <= 5 * 32; i++) {
        double distance = exp(i * spacing) / sqrt(test->a);
        double u = threshold + test->side * distance;
        double density = exp(log_peak - test->a * (expm1(u) - u));
        sum -= distance * density * expm1(-slope * expm1(test->side * distance));
    }
    return sum * spacing;
}

/* The largest epsilon at which the test is seen to have more than this delta. */
static double epsilon_of(double a, double observed, double other, double delta) {
    double c = (other - observed) * (other + observed) / (observed * observed);
    variance_test test = {.a = a, .c = c, .side = c > 0 ? 1 : -1};
    double at_zero_loss = log(log1p(c) / c);
    double leaks = test.side * fmax(test.side * at_zero_loss, -8 / sqrt(a));
    double holds = test.side * (30 / sqrt(a) + 300 / a);
    if (!(delta_at(&test, leaks) > delta * (1 + MARGIN))) {
        return 0;
    }
    for (int i = 0; i < 48; i++) {
        double middle = (leaks + holds) / 2;
        *(delta_at(&test, middle) > delta * (1 + MARGIN) ? &leaks : &holds) = middle;
    }
    return fmax(0, loss_at(&test, leaks) * (1 - MARGIN));
}

static double epsilon_between(double a, double divisor, double neighbour, double delta) {
    if (neighbour == divisor) {
        return 0;
    }
    if (neighbour == 0) {
        return INFINITY;
    }
    return fmax(epsilon_of(a, divisor, neighbour, delta), epsilon_of(a, neighbour, divisor, delta));
}

/* Only ratios of divisors matter, so n q stands as n. */
static double divisor_of(dpamp_divisor_rule rule, uint64_t records, double rate) {
    return rule == DPAMP_DIVISOR_RULE_FLOOR ? floor((double)records * rate) : (double)records;
}

static dpamp_status check_trainer(dpamp_divisor_rule rule, uint64_t records, double rate) {
    if (rule != DPAMP_DIVISOR_RULE_FLOOR && rule != DPAMP_DIVISOR_RULE_EXPECTED) {
        return DPI_FAIL(DPAMP_INVALID, "rule", "rule is %d, which names no rule", (int)rule);
    }
    DPI_TRY(dpi_check_count("records", records, 1, DPI_MAX_RECORDS));
    DPI_TRY(dpi_check_range("rate", rate, 0, 1));
    if (rate == 0 || divisor_of(rule, records, rate) == 0) {
        return DPI_FAIL(DPAMP_INVALID, "rate",
                        "rate is %g, which with %" PRIu64 " records makes the divisor 0", rate,
                        records);
    }
    return DPAMP_OK;
}

dpamp_status dpamp_check_divisor(dpamp_divisor_rule rule, uint64_t records, double rate,
                                 uint64_t dimension, uint64_t steps, double delta,
                                 double *epsilon_at_least) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(epsilon_at_least);
    DPI_TRY(check_trainer(rule, records, rate));
    DPI_TRY(dpi_check_count("dimension", dimension, 1, DPI_MAX_PARAMETERS));
    DPI_TRY(dpi_check_count("steps", steps, 1, DPI_MAX_STEPS));
    DPI_TRY(dpi_check_open_range("delta", delta, 0, 1));
    DPI_TRY(dpi_check_range("delta", delta, DPI_MIN_DELTA, 1));
    double coordinates = (double)dimension * (double)steps;
    if (coordinates > MAX_COORDINATES) {
        return DPI_FAIL(DPAMP_OVER_LIMIT, "dimension",
                        "dimension times steps is %g, but the limit is %g", coordinates,
                        MAX_COORDINATES);
    }
    double divisor = divisor_of(rule, records, rate);
    *epsilon_at_least =
        fmax(epsilon_between(coordinates / 2, divisor, divisor_of(rule, records - 1, rate), delta),
             epsilon_between(coordinates / 2, divisor, divisor_of(rule, records + 1, rate), delta));
    return DPAMP_OK;
}

/* Taps: step t's noise is z_t less the sum of W_k z_(t - LAG_k). So C^-1 is sparse, and
 * c_t is the sum of W_k c_(t - LAG_k), from c_0 = 1. */
#include "base/limits.h"
#include "numeric/arithmetic.h"
#include "strategy/column.h"
#include "strategy/spread_kernel.h"

#include <math.h>

static dpamp_status settle(dpamp_strategy *taps) {
    for (uint64_t k = 0; k < taps->terms; k++) {
        double lag = taps->values[2 * k];
        if (!(lag >= 1 && lag <= (double)DPI_MAX_UNBANDED_STEPS && lag == floor(lag))) {
            return DPI_FAIL(
                DPAMP_INVALID, "taps",
                "taps has the lag %.15g, but each must be a whole number from 1 to %.0f", lag,
                (double)DPI_MAX_UNBANDED_STEPS);
        }
        if (!(fabs(dpi_tap_weight(taps, k)) <= DPI_MAX_WEIGHT)) {
            return DPI_FAIL(DPAMP_INVALID, "taps",
                            "taps has the weight %.15g, but each must be from %g to %g",
                            dpi_tap_weight(taps, k), -DPI_MAX_WEIGHT, DPI_MAX_WEIGHT);
        }
    }
    return dpi_strategy_sort_pairs(taps, "lag");
}

/* The computed column meets the recurrence but for residuals r, so it differs from c by c * r. That
 * is at most |c|_2 |r|_2 in any entry, and |c|_2 |r|_1 in norm, which bounds |c|_2 itself. */
static double column(const dpamp_strategy *taps, uint64_t steps, double *c) {
    double squares = c[0] = 1;
    double residuals = 0;
    double residual_squares = 0;
    for (uint64_t t = 1; t < steps; t++) {
        double sum = 0;
        double size = 0;
        uint64_t k = 0;
        for (; k < taps->terms && dpi_tap_lag(taps, k) <= t; k++) {
            double term = dpi_tap_weight(taps, k) * c[t - dpi_tap_lag(taps, k)];
            sum += term;
            size += fabs(term);
        }
        c[t] = fabs(sum) < DPI_FLUSHED ? 0 : sum;
        double residual = (double)(k + 1) * DPI_ROUND_OFF * size + 2 * DPI_FLUSHED;
        squares += c[t] * c[t];
        residuals += residual;
        residual_squares += residual * residual;
    }
    return residuals <= 1e-3 ? 1.01 * sqrt(squares * residual_squares) : INFINITY;
}

static void solve(const dpamp_strategy *taps, uint64_t steps, double *series) {
    for (uint64_t t = steps; t-- > 0;) {
        for (uint64_t k = 0; k < taps->terms && dpi_tap_lag(taps, k) <= t; k++) {
            series[t] -= dpi_tap_weight(taps, k) * series[t - dpi_tap_lag(taps, k)];
        }
    }
}

static void spread(dpi_isa isa, const dpamp_strategy *taps, dpi_series series) {
    DPI_DISPATCH(isa, dpi_spread_taps)(taps, series);
}

static uint64_t state_rows(uint64_t terms) {
    (void)terms;
    return 0;
}

static uint64_t draws(uint64_t terms) {
    return terms + 1;
}

const dpi_family dpi_family_taps = {
    .name = "taps",
    .kind = "taps",
    .list_key = "taps",
    .term_values = 2,
    .most_terms = DPI_MAX_TAPS,
    .settle = settle,
    .column = column,
    .solve = solve,
    .spread = spread,
    .error = dpi_unbanded_error,
    .state_rows = state_rows,
    .draws = draws,
};

dpamp_status dpamp_strategy_from_taps(const uint64_t *lags, const double *weights, uint64_t count,
                                      dpamp_strategy **strategy) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(lags);
    DPI_REQUIRE(weights);
    DPI_REQUIRE(strategy);
    dpamp_strategy *created = NULL;
    DPI_TRY(dpi_strategy_create(&dpi_family_taps, count, &created));
    for (uint64_t k = 0; k < count; k++) {
        created->values[2 * k] = (double)lags[k];
        created->values[2 * k + 1] = weights[k];
    }
    return dpi_strategy_finish(created, strategy);
}

dpamp_status dpamp_strategy_taps(const dpamp_strategy *strategy, uint64_t *lags, double *weights,
                                 uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(strategy);
    DPI_REQUIRE(lags);
    DPI_REQUIRE(weights);
    DPI_TRY(dpi_strategy_expect(strategy, &dpi_family_taps, "count", count));
    for (uint64_t k = 0; k < count; k++) {
        lags[k] = dpi_tap_lag(strategy, k);
        weights[k] = dpi_tap_weight(strategy, k);
    }
    return DPAMP_OK;
}

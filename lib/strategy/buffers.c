/* Buffers, or a buffered linear Toeplitz matrix (BLT, arXiv:2404.16706): step t's noise n_t is z_t
 * less the sum of SCALE_j s_j, and then each s_j becomes DECAY_j s_j + n_t. So c_t is the sum of
 * SCALE_j DECAY_j^(t - 1), after c_0 = 1. */
#include "base/limits.h"
#include "numeric/arithmetic.h"
#include "strategy/column.h"
#include "strategy/spread_kernel.h"

#include <math.h>

static dpamp_status settle(dpamp_strategy *buffers) {
    for (uint64_t j = 0; j < buffers->terms; j++) {
        if (!(fabs(dpi_buffer_decay(buffers, j)) <= 1)) {
            return DPI_FAIL(DPAMP_INVALID, "buffers",
                            "buffers has the decay %.15g, but each must be from -1 to 1",
                            dpi_buffer_decay(buffers, j));
        }
        if (!(fabs(dpi_buffer_scale(buffers, j)) <= DPI_MAX_WEIGHT)) {
            return DPI_FAIL(DPAMP_INVALID, "buffers",
                            "buffers has the scale %.15g, but each must be from %g to %g",
                            dpi_buffer_scale(buffers, j), -DPI_MAX_WEIGHT, DPI_MAX_WEIGHT);
        }
    }
    return dpi_strategy_sort_pairs(buffers, "decay");
}

/* A term of c_t is rounded t - 1 times, and once more for each buffer as it is added. Terms never
 * grow, so one that is flushed stays below twice DPI_FLUSHED. */
static double column(const dpamp_strategy *buffers, uint64_t steps, double *c) {
    double terms[DPI_MAX_BUFFERS];
    for (uint64_t j = 0; j < buffers->terms; j++) {
        terms[j] = dpi_buffer_scale(buffers, j);
    }
    double roundings = 0;
    c[0] = 1;
    for (uint64_t t = 1; t < steps; t++) {
        double size = c[t] = 0;
        for (uint64_t j = 0; j < buffers->terms; j++) {
            terms[j] = fabs(terms[j]) < DPI_FLUSHED ? 0 : terms[j];
            c[t] += terms[j];
            size += fabs(terms[j]);
            terms[j] *= dpi_buffer_decay(buffers, j);
        }
        roundings = fmax(roundings, (double)(t + buffers->terms) * size);
    }
    return 1.01 * DPI_ROUND_OFF * roundings + 2 * DPI_FLUSHED * (double)buffers->terms;
}

static void solve(const dpamp_strategy *buffers, uint64_t steps, double *series) {
    double states[DPI_MAX_BUFFERS] = {0};
    for (uint64_t t = 0; t < steps; t++) {
        for (uint64_t j = 0; j < buffers->terms; j++) {
            series[t] -= dpi_buffer_scale(buffers, j) * states[j];
        }
        for (uint64_t j = 0; j < buffers->terms; j++) {
            double state = dpi_buffer_decay(buffers, j) * states[j] + series[t];
            states[j] = fabs(state) < DPI_FLUSHED ? 0 : state;
        }
    }
}

static void spread(dpi_isa isa, const dpamp_strategy *buffers, dpi_series series) {
    DPI_DISPATCH(isa, dpi_spread_buffers)(buffers, series);
}

static uint64_t state_rows(uint64_t terms) {
    return terms;
}

static uint64_t draws(uint64_t terms) {
    (void)terms;
    return 1;
}

const dpi_family dpi_family_buffers = {
    .name = "buffers",
    .kind = "buffers",
    .list_key = "buffers",
    .term_values = 2,
    .most_terms = DPI_MAX_BUFFERS,
    .settle = settle,
    .column = column,
    .solve = solve,
    .spread = spread,
    .error = dpi_unbanded_error,
    .state_rows = state_rows,
    .draws = draws,
};

dpamp_status dpamp_strategy_from_buffers(const double *decays, const double *scales, uint64_t count,
                                         dpamp_strategy **strategy) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(decays);
    DPI_REQUIRE(scales);
    DPI_REQUIRE(strategy);
    dpamp_strategy *created = NULL;
    DPI_TRY(dpi_strategy_create(&dpi_family_buffers, count, &created));
    for (uint64_t j = 0; j < count; j++) {
        created->values[2 * j] = decays[j];
        created->values[2 * j + 1] = scales[j];
    }
    return dpi_strategy_finish(created, strategy);
}

dpamp_status dpamp_strategy_buffers(const dpamp_strategy *strategy, double *decays, double *scales,
                                    uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(strategy);
    DPI_REQUIRE(decays);
    DPI_REQUIRE(scales);
    DPI_TRY(dpi_strategy_expect(strategy, &dpi_family_buffers, "count", count));
    for (uint64_t j = 0; j < count; j++) {
        decays[j] = dpi_buffer_decay(strategy, j);
        scales[j] = dpi_buffer_scale(strategy, j);
    }
    return DPAMP_OK;
}

#include "base/limits.h"
#include "strategy/error.h"
#include "strategy/minimize.h"
#include "strategy/strategy.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MOST_EVALUATIONS = 2000
};

/* The search ends when the error improves by less than this share of itself. */
#define TOLERANCE 1e-13

typedef struct search {
    dpamp_context context;
    dpi_prefix_error error;
    dpamp_strategy *best;
    double best_loss;
    double done;
} search;

/* The gain of each step falls about geometrically, so its logarithm measures the progress. */
static void keep_if_best(search *state, const double *coefficients, double loss) {
    if (loss < state->best_loss) {
        double done = log(state->best_loss - loss) / log(TOLERANCE);
        state->done = fmin(1, fmax(state->done, done));
        state->best_loss = loss;
        memcpy(state->best->values, coefficients, state->best->terms * sizeof(double));
    }
}

/* The logarithm of the mean squared error at norm 1. The logarithm tames the growth of the error
 * where C^-1 is unstable, which a line search may visit. */
static dpamp_status loss(void *user, const double *coefficients, double *gradient, double *value) {
    search *state = user;
    const uint64_t bands = state->best->terms;
    dpi_prefix_error_evaluate(&state->error, coefficients);
    double mean_square = fmin(state->error.mean_square, 1e200);
    double square_norm = 0;
    for (uint64_t i = 0; i < bands; i++) {
        square_norm += coefficients[i] * coefficients[i];
    }
    if (gradient != NULL) {
        memset(gradient, 0, bands * sizeof *gradient);
        if (mean_square == state->error.mean_square) {
            dpi_prefix_error_gradient(&state->error, gradient);
        }
        for (uint64_t i = 0; i < bands; i++) {
            gradient[i] = gradient[i] / mean_square + 2 * coefficients[i] / square_norm;
        }
    }
    *value = log(mean_square * square_norm);
    keep_if_best(state, coefficients, *value);
    return dpi_report_progress(&state->context, "optimising the noise", state->done);
}

/* The square root of the prefix-sum matrix, cut to the bands. */
static void write_start(dpamp_strategy *start) {
    start->values[0] = 1;
    for (uint64_t i = 1; i < start->terms; i++) {
        start->values[i] = start->values[i - 1] * (1 - 0.5 / (double)i);
    }
}

/* However L-BFGS ends, the best point that it saw is a valid strategy. */
static dpamp_status descend(search *state, dpamp_strategy *point) {
    dpi_minimizer task = {.context = &state->context,
                          .algorithm = NLOPT_LD_LBFGS,
                          .count = (unsigned)point->terms,
                          .most = INFINITY,
                          .tolerance = TOLERANCE,
                          .most_trials = MOST_EVALUATIONS,
                          .loss = loss,
                          .user = state};
    return dpi_minimize(&task, point->values);
}

static dpamp_status improve(search *state, uint64_t steps) {
    DPI_TRY(
        dpi_prefix_error_create(&state->context, steps, state->best->terms, true, &state->error));
    dpamp_strategy *point = NULL;
    dpamp_status status = dpi_strategy_copy(state->best, &point);
    if (status == DPAMP_OK) {
        status = descend(state, point);
    }
    dpamp_strategy_free(point);
    dpi_prefix_error_free(&state->error);
    DPI_TRY(status);
    return dpi_family_bands.settle(state->best);
}

dpamp_status dpamp_strategy_optimize(const dpamp_context *context, uint64_t steps, uint64_t bands,
                                     dpamp_strategy **strategy) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(strategy);
    DPI_TRY(dpi_check_count("steps", steps, 0, DPI_MAX_STEPS));
    DPI_TRY(dpi_check_count("bands", bands, 1, DPI_MAX_BANDS));
    if (bands > 1 && bands > steps) {
        return DPI_FAIL(DPAMP_INVALID, "bands",
                        "bands is %" PRIu64 ", but must be at most the %" PRIu64 " steps", bands,
                        steps);
    }
    search state = {.context = dpi_context_or_default(context), .best_loss = INFINITY};
    DPI_TRY(dpi_strategy_create(&dpi_family_bands, bands, &state.best));
    write_start(state.best);
    dpamp_status status = bands > 1 ? improve(&state, steps) : DPAMP_OK;
    if (status != DPAMP_OK) {
        dpamp_strategy_free(state.best);
        return status;
    }
    *strategy = state.best;
    return DPAMP_OK;
}

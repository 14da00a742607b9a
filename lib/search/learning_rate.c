/* The best rate of SGD keeps about the same noise in the parameters, so it rises as the error of
 * the prefix sums falls. Adam also divides by one step's noise, which fills its second moment. */
#include "base/memory.h"
#include "numeric/arithmetic.h"
#include "search/baseline.h"
#include "search/tuning.h"

#include <dpamp/optimize.h>
#include <string.h>

/* Past this, curvature and the batches' own noise limit the rate: bench/learning_rates.py finds the
 * best factor near 4 where the error is 7 to 18 times lower. */
static const double MOST_FACTOR = 5;

enum {
    MOST_BANDED_STEPS = 4096 /* by which the column of C^-1 has all but ended */
};

/* The deviation of one step's noise at sigma 1, as a root mean square over the run. */
static dpamp_status find_step_deviation(const dpamp_plan *plan, double *deviation) {
    const dpamp_strategy *strategy = plan->strategy;
    const uint64_t steps = dpamp_plan_steps(plan);
    const uint64_t count =
        strategy->family->is_banded ? dpi_smaller(steps, MOST_BANDED_STEPS) : steps;
    double *column = DPI_NEW(double, count);
    if (column == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    column[0] = plan->noise_scale;
    strategy->family->solve(strategy, count, column);
    double square = 0;
    for (uint64_t t = 0; t < count; t++) {
        square += (1 - (double)t / (double)steps) * column[t] * column[t];
    }
    dpi_free(column);
    *deviation = sqrt(square);
    return DPAMP_OK;
}

static double typical_sigma(const dpamp_plan *plan) {
    const uint64_t steps = dpamp_plan_sigma_changes(plan) ? dpamp_plan_steps(plan) : 1;
    double squares = 0;
    for (uint64_t step = 0; step < steps; step++) {
        squares += pow(dpi_plan_step_sigma(plan, plan->sigma, step), 2);
    }
    return sqrt(squares / (double)steps);
}

static dpamp_status find_factors(const dpamp_context *context, const dpamp_plan *plan,
                                 double *factors) {
    const uint64_t steps = dpamp_plan_steps(plan);
    dpi_query target = {DPI_FIND_SIGMA, plan->guarantee.epsilon, plan->guarantee.delta, 0};
    double plain_sigma = 0;
    double rmse = 0;
    double deviation = 0;
    DPI_TRY(dpi_query_check(target));
    dpamp_context unhurried = dpi_context_or_default(context);
    unhurried.stop = NULL; /* A plan has the same factors whatever the limits are. */
    unhurried.work = 0;
    DPI_TRY(dpi_baseline_sigma(&unhurried, plan, target, &plain_sigma));
    DPI_TRY(dpamp_strategy_error(plan->strategy, steps, &rmse, NULL));
    DPI_TRY(find_step_deviation(plan, &deviation));
    if (!isfinite(rmse * deviation)) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "plan",
                        "the plan's noise grows without bound, so no learning rate suits it");
    }
    const double sigmas = typical_sigma(plan) / plain_sigma;
    const double for_sgd = fmin(dpi_independent_rmse(steps) / (sigmas * rmse), MOST_FACTOR);
    factors[0] = dpi_to_digits(for_sgd, 2);
    factors[1] = dpi_to_digits(for_sgd * sigmas * deviation, 2);
    return DPAMP_OK;
}

dpamp_status dpamp_plan_learning_rate_factors(const dpamp_context *context, const dpamp_plan *plan,
                                              double *sgd, double *adam) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    if (plan->guarantee.delta == 0) {
        return DPI_FAIL(DPAMP_INVALID, "plan",
                        "the plan records no guarantee, so there is no budget at which to compare "
                        "it with DP-SGD: calibrate it");
    }
    double factors[2] = {1, 1};
    bool is_dp_sgd = strcmp(plan->schedule->name, "poisson") == 0 && !plan->shape.is_correlated &&
                     !dpi_split_is_used(&plan->split);
    if (!is_dp_sgd && plan->shape.steps > 0 && plan->shape.rate > 0) {
        DPI_TRY(find_factors(context, plan, factors));
    }
    if (sgd != NULL) {
        *sgd = factors[0];
    }
    if (adam != NULL) {
        *adam = factors[1];
    }
    return DPAMP_OK;
}

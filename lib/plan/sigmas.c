/* A sigma that changes by step. The plan's sigma is the first step's, and scales them all. */
#include "base/limits.h"
#include "plan/plan.h"

#include <inttypes.h>
#include <math.h>

/* By squaring, since the last bits of pow() differ between C libraries and ranks must agree. */
static double power(double base, uint64_t exponent) {
    double product = 1;
    for (; exponent > 0; exponent /= 2) {
        product *= exponent % 2 == 1 ? base : 1;
        base *= base;
    }
    return product;
}

double dpi_plan_step_sigma(const dpamp_plan *plan, double sigma, uint64_t step) {
    const dpi_number_list *list = &plan->sigmas.list;
    if (step == 0 || !dpamp_plan_sigma_changes(plan)) {
        return sigma;
    }
    /* In this order, a list that was not rescaled comes back bit for bit. */
    return list->count > 0 ? sigma / list->values[0] * list->values[step]
                           : sigma * power(plan->sigmas.decay, step);
}

dpamp_status dpamp_plan_step_sigma(const dpamp_plan *plan, uint64_t step, double *sigma) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    DPI_REQUIRE(sigma);
    DPI_TRY(dpi_plan_check_sigma(plan));
    if (step >= dpamp_plan_steps(plan)) {
        return DPI_FAIL(DPAMP_INVALID, "step",
                        "step is %" PRIu64 ", but must be below the plan's %" PRIu64 " steps", step,
                        dpamp_plan_steps(plan));
    }
    *sigma = dpi_plan_step_sigma(plan, plan->sigma, step);
    return DPAMP_OK;
}

typedef struct extremes {
    double least;
    double most;
} extremes;

/* Over the steps, when the first has `sigma`. Those of a decay lie at its ends. */
static extremes extremes_at(const dpamp_plan *plan, double sigma) {
    extremes found = {sigma, sigma};
    uint64_t steps = plan->shape.steps;
    for (uint64_t step = plan->sigmas.list.count > 0 ? 0 : steps - 1; step < steps; step++) {
        double value = dpi_plan_step_sigma(plan, sigma, step);
        found = (extremes){fmin(found.least, value), fmax(found.most, value)};
    }
    return found;
}

void dpi_plan_sigma_range(const dpamp_plan *plan, double *least, double *most) {
    /* Far more than the roundings of a step's sigma. */
    const double margin = 1 + 1e-12;
    extremes ratios = extremes_at(plan, 1);
    *least = ratios.least < 1 ? DPI_MIN_SIGMA / ratios.least * margin : DPI_MIN_SIGMA;
    *most = ratios.most > 1 ? DPI_MAX_SIGMA / ratios.most / margin : DPI_MAX_SIGMA;
}

static const char *setting_name(const dpamp_plan *plan) {
    return plan->sigmas.list.count > 0 ? "sigmas" : "sigma_decay";
}

dpamp_status dpi_plan_check_step_sigmas(const dpamp_plan *plan, double sigma) {
    DPI_TRY(dpi_check_range("sigma", sigma, DPI_MIN_SIGMA, DPI_MAX_SIGMA));
    extremes found = extremes_at(plan, sigma);
    if (found.least >= DPI_MIN_SIGMA && found.most <= DPI_MAX_SIGMA) {
        return DPAMP_OK;
    }
    return DPI_FAIL(
        DPAMP_INVALID, setting_name(plan),
        "%s takes sigma from %g to %g, but it must stay from %g to %g", setting_name(plan), sigma,
        found.least < DPI_MIN_SIGMA ? found.least : found.most, DPI_MIN_SIGMA, DPI_MAX_SIGMA);
}

dpamp_status dpi_sigmas_check(const dpamp_plan *plan) {
    const char *name = setting_name(plan);
    if (plan->schedule->step_probability == NULL || plan->schedule->public_classes != NULL) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, name,
                        "%s cannot be combined with %s: a sigma that changes by step needs poisson",
                        name, plan->schedule->name);
    }
    if (plan->shape.steps > DPI_MAX_CHANGING_STEPS) {
        return DPI_FAIL(DPAMP_OVER_LIMIT, name,
                        "%s is set for %" PRIu64 " steps, but the limit is %" PRIu64, name,
                        plan->shape.steps, DPI_MAX_CHANGING_STEPS);
    }
    extremes ratios = extremes_at(plan, 1);
    if (ratios.least < 1 / DPI_MAX_SIGMA_RATIO || ratios.most > DPI_MAX_SIGMA_RATIO) {
        return DPI_FAIL(DPAMP_INVALID, name,
                        "%s takes sigma to %g times the first step's over the %" PRIu64
                        " steps, but it must stay within a factor of %g",
                        name, ratios.least < 1 / DPI_MAX_SIGMA_RATIO ? ratios.least : ratios.most,
                        plan->shape.steps, DPI_MAX_SIGMA_RATIO);
    }
    return plan->sigma > 0 ? dpi_plan_check_step_sigmas(plan, plan->sigma) : DPAMP_OK;
}

bool dpamp_plan_sigma_changes(const dpamp_plan *plan) {
    return plan != NULL && (plan->sigmas.list.count > 0 || plan->sigmas.decay > 0);
}

double dpamp_plan_sigma_decay(const dpamp_plan *plan) {
    if (plan == NULL) {
        return 0;
    }
    return dpamp_plan_sigma_changes(plan) ? plan->sigmas.decay : 1;
}

/* How large a batch can get, for sizing memory. The proof that a sum does not wrap rests on it. */
#include "base/limits.h"
#include "base/memory.h"
#include "plan/plan.h"
#include "schedule/shape.h"

#include <math.h>

#define MOST_UNEVEN_STEPS UINT64_C(10000000)

static dpamp_status largest_marginal(const dpamp_plan *plan, double *largest) {
    const dpi_shape *shape = &plan->shape;
    *largest = shape->rate;
    if (plan->schedule->marginals == dpi_shape_flat_marginals) {
        return DPAMP_OK;
    }
    DPI_TRY(dpi_check_count("steps", shape->steps, 0, MOST_UNEVEN_STEPS));
    double *marginals = DPI_NEW(double, shape->steps);
    if (marginals == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    dpamp_status status = plan->schedule->marginals(shape, marginals);
    for (uint64_t step = 0; step < shape->steps; step++) {
        *largest = fmax(*largest, marginals[step]);
    }
    dpi_free(marginals);
    return status;
}

/* log E (1 + growth)^D, for the number D of dummies. */
static double log_moment_of_dummies(const dpi_count_law *law, double growth) {
    if (law->kind != DPAMP_DUMMIES_NEGATIVE_BINOMIAL) {
        return law->mean * growth;
    }
    double share = law->mean * growth / law->shape;
    return share < 1 ? -law->shape * log1p(-share) : INFINITY;
}

/* Records join a step independently, so their number X has E (1 + g)^X <= exp(g E X). By Markov's
 * inequality, X + D reaches each size tried here with a chance of at most exp(log_chance). */
static double chernoff_size(double mean, const dpi_count_law *dummies, double log_chance) {
    double least = INFINITY;
    for (int position = -400; position <= 80; position++) {
        double growth = exp2(position / 8.0);
        double log_moment = mean * growth + log_moment_of_dummies(dummies, growth);
        least = fmin(least, (log_moment - log_chance) / log1p(growth));
    }
    return floor(least);
}

dpamp_status dpamp_plan_largest_batch(const dpamp_plan *plan, double chance, uint64_t *size) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    DPI_REQUIRE(size);
    DPI_TRY(dpi_check_open_range("chance", chance, 0, 1));
    if (plan->records == 0) {
        return DPI_FAIL(DPAMP_INVALID, "records", "the plan has no number of records");
    }
    double marginal = 0;
    DPI_TRY(largest_marginal(plan, &marginal));
    double records = (double)plan->records;
    /* A class that is taken from indices may have one record more than its share. */
    double mean = marginal * records + (plan->schedule->public_classes != NULL);
    double steps = fmax((double)dpamp_plan_steps(plan), 1);
    double largest = chernoff_size(mean, &plan->dummies, log(chance) - log(steps));
    if (plan->dummies.kind == DPAMP_DUMMIES_NONE) {
        largest = fmin(largest, records);
    }
    *size = (uint64_t)(plan->max_batch > 0 ? fmin(largest, (double)plan->max_batch) : largest);
    return DPAMP_OK;
}

/* What it costs that the columns of C overlap. docs/internals/proofs.md has the proofs. */
#include "plan/plan.h"
#include "strategy/gram.h"

/* A schedule that repeats has one set of steps for each class. The fallback of the others that can
 * be scored reveals the set. Otherwise G <= lambda I on each class, and the amplification stays. */
static dpamp_status find_overlap(const dpamp_plan *plan, const dpi_column *column,
                                 double *overlap) {
    const dpi_shape *shape = &plan->shape;
    if (plan->schedule->period != NULL) {
        return dpi_gram_periodic_gain(column, shape->steps, shape->separation, overlap);
    }
    if (plan->schedule->scoring != NULL) {
        return dpi_gram_separated_gain(column, shape->separation,
                                       plan->schedule->most_participations(shape), overlap);
    }
    return dpi_gram_row_sum(column, shape->steps * shape->epochs, shape->separation, overlap);
}

dpamp_status dpi_plan_measure_strategy(dpamp_plan *plan) {
    plan->noise_scale = plan->overlap = 1;
    uint64_t steps = plan->shape.steps * plan->shape.epochs;
    if (dpi_plan_has_disjoint_columns(plan) || steps == 0) {
        return DPAMP_OK;
    }
    dpi_column column;
    dpamp_status status = dpi_column_prepare(&column, plan->strategy, steps);
    if (status == DPAMP_OK) {
        plan->noise_scale = column.norm;
        status = find_overlap(plan, &column, &plan->overlap);
    }
    dpi_column_release(&column);
    return status;
}

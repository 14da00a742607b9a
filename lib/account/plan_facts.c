#include "account/plan_facts.h"

dpi_recipe dpi_plan_recipe(const dpamp_plan *plan, uint64_t steps) {
    return steps > 0 ? plan->schedule->recipe(&plan->shape, steps) : (dpi_recipe){0};
}

bool dpi_plan_needs_sampling(const dpamp_plan *plan) {
    return dpi_plan_recipe(plan, dpamp_plan_steps(plan)).is_fallback;
}

bool dpi_plan_has_dummies(const dpamp_plan *plan) {
    return plan->dummies.kind != DPAMP_DUMMIES_NONE;
}

bool dpi_plan_reveals_counts(const dpamp_plan *plan) {
    return plan->observable_counts && !dpi_plan_has_dummies(plan);
}

bool dpi_plan_is_cut_directly(const dpamp_plan *plan) {
    return plan->max_batch > 0 && !dpi_plan_has_dummies(plan);
}

/* A record may be removed from the smallest class or added to the largest. */
dpi_size_range dpi_plan_sizes(const dpamp_plan *plan) {
    if (!dpi_plan_is_cut_directly(plan)) {
        return (dpi_size_range){0, 0};
    }
    uint64_t classes = dpi_plan_classes(plan);
    uint64_t smallest = plan->records / classes;
    return (dpi_size_range){smallest > 0 ? smallest : 1,
                            (plan->records + classes - 1) / classes + 1};
}

bool dpi_plan_is_often_cut(const dpamp_plan *plan) {
    double rate = dpi_plan_recipe(plan, dpamp_plan_steps(plan)).terms[0].rate;
    if (!dpi_plan_is_cut_directly(plan) || rate == 0) {
        return false;
    }
    dpi_cut cut = dpi_cut_measure(rate, plan->max_batch, dpi_plan_sizes(plan));
    return cut.full * cut.kept_rate > rate / 8;
}

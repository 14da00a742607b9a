#include "plan/plan.h"

dpamp_status dpi_clipping_validate(const dpamp_plan *plan) {
    const dpi_clipping *clipping = &plan->clipping;
    if (dpi_clipping_is_adaptive(clipping) &&
        (clipping->stability > 0 || clipping->scales.count > 0)) {
        return DPI_FAIL(DPAMP_INVALID, "clipping", "adaptive clipping cannot be combined with %s",
                        clipping->stability > 0
                            ? "automatic clipping, which scales every gradient whatever its norm"
                            : "a schedule of the clip norm, since each would set that norm");
    }
    /* Every participation gives its vote and its loss, so they belong to the part that all share.
     */
    double taken = clipping->adaptation.vote_share + (plan->loss_bound > 0 ? DPI_LOSS_SHARE : 0);
    if (taken > 0 && dpi_split_is_used(&plan->split) && plan->split.shared_fraction <= taken) {
        return DPI_FAIL(
            DPAMP_UNSUPPORTED, "shared_fraction",
            "shared_fraction is %g, but must be above the %g that the vote_share of "
            "adaptive clipping and a released loss take, since every submodel or mask shares them",
            plan->split.shared_fraction, taken);
    }
    if (taken >= 1) {
        return DPI_FAIL(DPAMP_INVALID, "clip_vote_share",
                        "clip_vote_share is %g, but must be below %g beside a loss_bound",
                        clipping->adaptation.vote_share, 1 - DPI_LOSS_SHARE);
    }
    return DPAMP_OK;
}

double dpi_scheduled_clip_scale(const dpamp_plan *plan, uint64_t step) {
    const dpi_number_list *scales = &plan->clipping.scales;
    uint64_t last_step = plan->shape.steps * plan->shape.epochs - 1;
    if (scales->count == 0) {
        return 1;
    }
    if (step >= last_step) {
        return scales->values[last_step > 0 ? scales->count - 1 : 0];
    }
    uint64_t place = step * (scales->count - 1);
    const double *before = scales->values + place / last_step;
    double onward = (double)(place % last_step) / (double)last_step;
    return onward > 0 ? (1 - onward) * before[0] + onward * before[1] : before[0];
}

uint64_t dpamp_plan_clip_groups(const dpamp_plan *plan) {
    if (plan == NULL) {
        return 0;
    }
    return plan->clipping.weights.count > 0 ? plan->clipping.weights.count : 1;
}

double dpamp_plan_clip_group_weight(const dpamp_plan *plan, uint64_t group) {
    if (group >= dpamp_plan_clip_groups(plan)) {
        return 0;
    }
    return plan->clipping.weights.count > 0 ? plan->clipping.weights.values[group] : 1;
}

double dpamp_plan_clip_stability(const dpamp_plan *plan) {
    return plan != NULL ? plan->clipping.stability : 0;
}

uint64_t dpamp_plan_clip_scales(const dpamp_plan *plan) {
    return plan != NULL ? plan->clipping.scales.count : 0;
}

double dpamp_plan_clip_scale(const dpamp_plan *plan, uint64_t index) {
    return index < dpamp_plan_clip_scales(plan) ? plan->clipping.scales.values[index] : 0;
}

double dpamp_plan_clip_quantile(const dpamp_plan *plan) {
    return plan != NULL ? plan->clipping.adaptation.quantile : 0;
}

double dpamp_plan_clip_rate(const dpamp_plan *plan) {
    return plan != NULL ? plan->clipping.adaptation.rate : 0;
}

double dpamp_plan_clip_vote_share(const dpamp_plan *plan) {
    return plan != NULL ? plan->clipping.adaptation.vote_share : 0;
}

double dpamp_plan_loss_bound(const dpamp_plan *plan) {
    return plan != NULL ? plan->loss_bound : 0;
}

#include "base/limits.h"
#include "base/memory.h"
#include "plan/plan.h"

#include <inttypes.h>
#include <string.h>

dpamp_status dpi_check_schedule(const dpi_schedule *schedule, const dpi_shape *shape,
                                bool has_given_separation) {
    dpamp_status status = schedule->check(shape);
    if (status != DPAMP_OK && !has_given_separation &&
        strcmp(dpamp_error_argument(), "separation") == 0) {
        dpi_set_error("bands", "bands is %" PRIu64 " and no separation is set, so %s",
                      shape->separation, dpamp_error_message());
    }
    return status;
}

static dpamp_status check_shape(const dpamp_plan *plan) {
    const dpi_shape *shape = &plan->shape;
    if (shape->epochs > 1 && !plan->schedule->has_epochs) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "epochs",
                        "epochs is %" PRIu64
                        ", but %s has no epochs that repeat its steps: give the steps of the whole "
                        "run, or else a batch size and epochs but no steps",
                        shape->epochs, plan->schedule->name);
    }
    if (shape->steps * shape->epochs > DPI_MAX_STEPS) {
        return DPI_FAIL(DPAMP_OVER_LIMIT, "epochs",
                        "epochs times steps is %" PRIu64 ", but the limit is %" PRIu64,
                        shape->steps * shape->epochs, DPI_MAX_STEPS);
    }
    return dpi_check_schedule(plan->schedule, shape, plan->has_given_separation);
}

/* Why direct accounting does not cover the plan, or NULL if it does. */
static const char *obstacle_to_direct_accounting(const dpamp_plan *plan) {
    if (plan->schedule->step_probability == NULL) {
        return "a poisson or cyclic-poisson schedule";
    }
    if (dpi_split_is_used(&plan->split)) {
        return "a model that is not split";
    }
    if (!dpi_plan_has_disjoint_columns(plan)) {
        return "bands that are no more than the separation, and neither taps nor buffers";
    }
    if (plan->observable_counts) {
        return "counts that are not observable";
    }
    return plan->records == 0 ? "the exact number of records" : NULL;
}

static dpamp_status check_unpadded(const dpamp_plan *plan) {
    if (plan->honest_parties > 0 && plan->parties == 0) {
        return DPI_FAIL(DPAMP_INVALID, "honest_parties",
                        "without parties, honest_parties says who shares the dummies, but the plan "
                        "has none");
    }
    if (plan->divisor_kind == DPAMP_DIVISOR_PADDED_COUNT) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "divisor",
                        "divisor is the padded count, but without dummies that is the realised "
                        "batch size, which the noise's variance would reveal: add dummies");
    }
    const char *obstacle = plan->max_batch > 0 ? obstacle_to_direct_accounting(plan) : NULL;
    if (obstacle != NULL) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "max_batch",
                        "max_batch without dummies needs %s; with dummies, any plan may be cut",
                        obstacle);
    }
    return DPAMP_OK;
}

static dpamp_status check_parties(const dpamp_plan *plan) {
    if (plan->parties == 0) {
        return DPAMP_OK;
    }
    if (plan->honest_parties == 0 || plan->honest_parties > plan->parties) {
        return DPI_FAIL(DPAMP_INVALID, "honest_parties",
                        "parties needs honest_parties from 1 to %" PRIu64 ": how many are sure to "
                        "add their noise and keep it secret. To protect each party from any one "
                        "other, give %" PRIu64,
                        plan->parties, plan->parties - 1);
    }
    if (plan->release != DPAMP_RELEASE_EXACT) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "release",
                        "release is float, but parties mask the whole numbers of the exact one");
    }
    if (plan->divisor_kind == DPAMP_DIVISOR_PADDED_COUNT) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "divisor",
                        "divisor is the padded count, but parties do not send their counts");
    }
    if (dpi_clipping_is_adaptive(&plan->clipping)) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "clip_quantile",
                        "clip_quantile needs the total of the votes, which no party sees: give "
                        "parties a fixed clip norm, clip_scales or automatic_clipping");
    }
    return DPAMP_OK;
}

/* `owns` has a flag for the shared part, then one for each other. */
static dpamp_status check_owners(const dpi_split *split, bool *owns) {
    uint64_t parameters = 0;
    for (uint64_t i = 0; i < split->segment_count; i++) {
        int64_t part = split->segments[i].part;
        if (part >= (int64_t)split->parts) {
            return DPI_FAIL(DPAMP_INVALID, "partition",
                            "partition names part %" PRId64 ", but the parts are 0 to %" PRIu64,
                            part, split->parts - 1);
        }
        owns[part - DPAMP_SHARED_PART] = true;
        parameters += split->segments[i].parameters;
    }
    for (uint64_t part = 0; part < split->parts; part++) {
        if (!owns[part + 1]) {
            return DPI_FAIL(DPAMP_INVALID, "partition",
                            "partition gives no parameters to part %" PRIu64, part);
        }
    }
    if (owns[0] != (split->shared_fraction > 0)) {
        return DPI_FAIL(DPAMP_INVALID, "shared_fraction",
                        "shared_fraction is %g, but the partition has %s shared part",
                        split->shared_fraction, owns[0] ? "a" : "no");
    }
    return dpi_check_count("parameters", parameters, 1, DPI_MAX_PARAMETERS);
}

static dpamp_status check_partition(const dpi_split *split) {
    bool *owns = DPI_NEW(bool, split->parts + 1);
    if (owns == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    dpamp_status status = check_owners(split, owns);
    dpi_free(owns);
    return status;
}

static dpamp_status check_split(const dpamp_plan *plan) {
    const dpi_split *split = &plan->split;
    if (!dpi_split_is_used(split)) {
        if (split->shared_fraction == 0 && split->segment_count == 0) {
            return DPAMP_OK;
        }
        const char *name = split->shared_fraction > 0 ? "shared_fraction" : "partition";
        return DPI_FAIL(DPAMP_INVALID, name, "%s needs two or more submodels, or dropout", name);
    }
    const char *name = split->keep_probability > 0 ? "dropout" : "submodels";
    if (plan->shape.is_correlated) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, name,
                        "%s cannot be combined with %" PRIu64 " %s: a split needs one band", name,
                        plan->strategy->terms, plan->strategy->family->name);
    }
    if (!plan->schedule->allows_split) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, name,
                        "%s cannot be combined with %s: a split needs poisson, allocation or fixed",
                        name, plan->schedule->name);
    }
    return split->segment_count > 0 ? check_partition(split) : DPAMP_OK;
}

dpamp_status dpi_plan_validate(const dpamp_plan *plan) {
    DPI_TRY(check_shape(plan));
    DPI_TRY(check_split(plan));
    DPI_TRY(dpi_clipping_validate(plan));
    DPI_TRY(dpi_people_validate(plan));
    DPI_TRY(check_parties(plan));
    if (dpamp_plan_sigma_changes(plan)) {
        DPI_TRY(dpi_sigmas_check(plan));
    }
    return plan->dummies.kind == DPAMP_DUMMIES_NONE ? check_unpadded(plan) : DPAMP_OK;
}

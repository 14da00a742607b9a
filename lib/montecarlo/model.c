#include "montecarlo/model.h"

#include "base/memory.h"
#include "montecarlo/moments.h"
#include "numeric/arithmetic.h"

#include <inttypes.h>
#include <math.h>

static const double MOST_SPREAD_ERROR = 1e-6;

static dpamp_status check_covered(const dpamp_plan *plan) {
    if (plan->schedule->scoring == NULL) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "schedule",
                        "schedule is %s, which Monte Carlo accounting does not cover; the method "
                        "pld does",
                        plan->schedule->name);
    }
    if (dpi_plan_chain(plan) > 1) {
        return DPI_FAIL(DPAMP_UNSUPPORTED,
                        plan->people.group_size > 1 ? "group_size" : "neighbours",
                        "samples cover one record, and not a group or a replacement; the "
                        "method auto accounts for those");
    }
    if (dpi_split_is_used(&plan->split)) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "submodels",
                        "Monte Carlo accounting does not cover a model split");
    }
    if (plan->dummies.kind == DPAMP_DUMMIES_NONE &&
        (plan->observable_counts || plan->max_batch > 0)) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, plan->max_batch > 0 ? "max_batch" : "observable_counts",
                        "Monte Carlo accounting covers batches that are seen or cut only if they "
                        "have dummies");
    }
    if (plan->shape.steps == 0 || plan->shape.rate == 0) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, plan->shape.steps == 0 ? "steps" : "rate",
                        "no record ever takes part, so there is nothing to sample; the method pld "
                        "covers this");
    }
    if (plan->shape.steps > DPI_MAX_MONTE_CARLO_STEPS) {
        return DPI_FAIL(DPAMP_OVER_LIMIT, "steps",
                        "steps is %" PRIu64 ", but Monte Carlo accounting covers at most %" PRIu64,
                        plan->shape.steps, DPI_MAX_MONTE_CARLO_STEPS);
    }
    return DPAMP_OK;
}

/* The recurrence multiplies by c, which is |c| only if no value is negative: with the tap 1:-0.8 it
 * would give a delta 13 times too small.
 *
 * Besides the column's excess, it errs by its roundings. With taps each is a share of an output,
 * and is then spread like an input. With buffers each stays in a state for up to T steps. */
static void choose_filter(dpi_model *model) {
    const dpamp_strategy *strategy = model->plan->strategy;
    bool keeps_sign = strategy->family->spread != NULL;
    for (uint64_t i = 0; i < strategy->terms * strategy->family->term_values; i++) {
        keeps_sign = keeps_sign && strategy->values[i] >= 0;
    }
    double steps = (double)model->plan->shape.steps;
    double sum = model->coefficient_sum;
    double error = steps * model->column.excess + 2 * (double)(strategy->terms + 2) *
                                                      DPI_ROUND_OFF * sum *
                                                      (model->column.norm * sum + steps);
    model->uses_recurrence = keeps_sign && error <= MOST_SPREAD_ERROR;
    model->spread_error = model->uses_recurrence ? error : 0;
}

dpamp_status dpi_model_prepare(dpi_model *model, const dpamp_context *context,
                               const dpamp_plan *plan) {
    *model = (dpi_model){.plan = plan, .overlaps = !dpi_plan_has_disjoint_columns(plan)};
    DPI_TRY(check_covered(plan));
    const dpi_shape *shape = &plan->shape;
    DPI_TRY(dpi_column_prepare(&model->column, plan->strategy, shape->steps));
    uint64_t values = 4 * shape->steps + 4 * model->column.width;
    uint64_t passing = dpi_moments_values(model);
    DPI_TRY(dpi_check_memory(context, "Monte Carlo accounting",
                             (double)(values + passing) * sizeof(double)));
    DPI_TRY(dpi_dummies_prepare(&model->dummies, context, &plan->dummies));
    model->marginals = DPI_NEW(double, values);
    if (model->marginals == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    model->mean = model->marginals + shape->steps;
    model->mean_overlaps = model->mean + shape->steps;
    model->half_norms = model->mean_overlaps + shape->steps;
    model->autocorrelation = model->half_norms + shape->steps;
    model->scratch = model->autocorrelation + model->column.width;
    model->most_participations = plan->schedule->most_participations(shape);
    model->most_order = dpi_model_has_dummies(model) ? model->dummies.powers - 2 : DPI_MOST_ORDER;
    DPI_TRY(plan->schedule->marginals(shape, model->marginals));
    DPI_TRY(dpi_moments_fill(model));
    choose_filter(model);
    return DPAMP_OK;
}

void dpi_model_release(dpi_model *model) {
    dpi_column_release(&model->column);
    dpi_dummies_release(&model->dummies);
    dpi_free(model->marginals);
}

void dpi_model_use_normals(dpi_model *model, double delta, double most_floor) {
    const dpamp_plan *plan = model->plan;
    const dpi_dummy_normal normal = dpi_dummy_normal_of(&plan->dummies, plan->shape.steps, delta);
    model->normal = normal.floor <= most_floor ? normal : (dpi_dummy_normal){0};
}

dpi_scorer dpi_model_scorer(const dpi_model *model) {
    return (dpi_scorer){.scoring = model->plan->schedule->scoring, .shape = &model->plan->shape};
}

#include "base/limits.h"
#include "base/memory.h"
#include "query/certify_curve.h"
#include "search/baseline.h"
#include "search/dummies.h"
#include "search/padding.h"

#include <dpamp/pad.h>

/* Of the budget, for the forecasts. The certificate has the rest. */
static const double FORECAST_SHARE = 0.45;

typedef struct outcome {
    dpamp_plan *plan; /* calibrated */
    double noise_per_record;
    double dummy_share;
} outcome;

struct dpamp_padding {
    outcome padded;
    outcome direct;
};

static dpamp_status check_plan(const dpamp_plan *plan) {
    if (plan->people.group_size > 0) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "group_size",
                        "pad compares dummies with a cut that has none, which does not cover a "
                        "group: sample people, or give optimize the maximum batch");
    }
    DPI_TRY(dpi_search_check_sigma(plan));
    DPI_TRY(dpi_check_count("steps", plan->shape.steps, 1, DPI_MAX_STEPS));
    DPI_TRY(dpi_check_count("records", plan->records, 1, DPI_MAX_RECORDS));
    return dpi_check_count("max_batch", plan->max_batch, 1, DPI_MAX_RECORDS);
}

/* Only this one certificate is tried, so it has the whole of delta. */
static dpamp_status prove(dpi_search_state *state, dpi_padded *best, outcome *found) {
    const dpamp_plan *plan = best->plan;
    if (best->result.kind == DPAMP_KIND_ESTIMATE) {
        DPI_TRY(dpi_search_certify(state, plan, state->target.delta, state->budget, &best->result));
    }
    uint64_t steps = dpamp_plan_steps(plan);
    double rmse = 0;
    DPI_TRY(dpamp_strategy_error(plan->strategy, steps, &rmse, NULL));
    rmse *= sqrt(dpi_plan_excess_variance(plan));
    found->noise_per_record = best->result.sigma * rmse / dpi_independent_rmse(steps) /
                              (dpamp_plan_batch_size(plan) * best->use.kept_share);
    found->dummy_share = best->use.dummy_share;
    dpi_guarantee guarantee = {state->target.epsilon, state->target.delta, best->result.method};
    return dpi_record_calibration(&state->settings, plan, guarantee, &best->result, &found->plan);
}

/* Frees the builder. Each of the two searches has the whole budget. */
static dpamp_status search(dpi_search_state state, dpamp_builder *builder, dpamp_status status,
                           outcome *found) {
    dpamp_plan *base = NULL;
    dpi_padded best = {0};
    dpi_rating rating = {.allowance = FORECAST_SHARE * state.budget};
    status = status == DPAMP_OK ? dpamp_builder_build(builder, &base) : status;
    status = status == DPAMP_OK ? dpi_tune_rate(&state, rating, base, &best) : status;
    status = status == DPAMP_OK ? prove(&state, &best, found) : status;
    dpamp_plan_free(best.plan);
    dpamp_plan_free(base);
    dpamp_builder_free(builder);
    return status;
}

static dpamp_status describe_direct(const dpamp_plan *plan, dpamp_builder *builder) {
    DPI_TRY(dpamp_builder_set_rate(builder, 1));
    DPI_TRY(dpamp_builder_set_records(builder, plan->records));
    DPI_TRY(dpamp_builder_set_max_batch(builder, plan->max_batch * (uint64_t)dpi_plan_pools(plan)));
    DPI_TRY(dpamp_builder_set_clip_norm(builder, plan->clip_norm));
    DPI_TRY(dpamp_builder_set_examples_per_slot(builder, plan->people.examples_per_slot));
    return dpamp_builder_set_neighbours(builder, plan->people.neighbours);
}

static dpamp_status search_both(const dpi_search_state *state, const dpamp_plan *plan,
                                dpamp_padding *found) {
    dpamp_builder *builder = NULL;
    DPI_TRY(dpamp_builder_from_plan(plan, &builder));
    const dpi_count_law any = DPI_ANY_DUMMIES;
    DPI_TRY(search(*state, builder, dpamp_builder_set_dummies(builder, any.kind, any.mean, 0),
                   &found->padded));
    DPI_TRY(dpamp_builder_create("poisson", dpamp_plan_steps(plan), &builder));
    return search(*state, builder, describe_direct(plan, builder), &found->direct);
}

dpamp_status dpamp_pad(const dpamp_accountant *accountant, const dpamp_plan *plan, double epsilon,
                       double delta, dpamp_padding **padding) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    DPI_REQUIRE(padding);
    dpi_search_state state;
    DPI_TRY(check_plan(plan));
    DPI_TRY(dpi_search_begin(accountant, epsilon, delta, &state));
    dpamp_padding *found = DPI_NEW(dpamp_padding, 1);
    if (found == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    dpamp_status status = search_both(&state, plan, found);
    if (status != DPAMP_OK) {
        dpamp_padding_free(found);
        return status;
    }
    *padding = found;
    return DPAMP_OK;
}

void dpamp_padding_free(dpamp_padding *padding) {
    if (padding != NULL) {
        dpamp_plan_free(padding->padded.plan);
        dpamp_plan_free(padding->direct.plan);
    }
    dpi_free(padding);
}

const dpamp_plan *dpamp_padding_plan(const dpamp_padding *padding) {
    return padding != NULL ? padding->padded.plan : NULL;
}

double dpamp_padding_noise_per_record(const dpamp_padding *padding) {
    return padding != NULL ? padding->padded.noise_per_record : 0;
}

double dpamp_padding_dummy_share(const dpamp_padding *padding) {
    return padding != NULL ? padding->padded.dummy_share : 0;
}

const dpamp_plan *dpamp_padding_direct_plan(const dpamp_padding *padding) {
    return padding != NULL ? padding->direct.plan : NULL;
}

double dpamp_padding_direct_noise_per_record(const dpamp_padding *padding) {
    return padding != NULL ? padding->direct.noise_per_record : 0;
}

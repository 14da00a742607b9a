#include "ledger/query.h"
#include "montecarlo/pilot.h"

#include <dpamp/tally.h>
#include <inttypes.h>

/* With fewer samples above epsilon, the standard error is itself unreliable. */
static const uint64_t FEW_HITS = 30;

/* The published procedure samples plainly. */
static dpamp_status choose_estimator(dpi_engine *engine, dpamp_method method,
                                     dpamp_direction direction, double epsilon,
                                     dpi_estimator *estimator) {
    const dpi_model *model = &engine->source.model;
    if (method == DPAMP_METHOD_MONTE_CARLO_CLASSIC) {
        *estimator = dpi_estimator_of_order(model, direction, model->plan->sigma, epsilon, 0);
        return DPAMP_OK;
    }
    dpi_sums unused;
    *estimator = dpi_estimator_narrowest(model, direction, model->plan->sigma, epsilon);
    return dpi_pilot_tune(engine, INFINITY, estimator, &unused);
}

static dpamp_status estimate(dpi_engine *engine, uint64_t samples, dpamp_result *result) {
    dpi_sums sums[2] = {{0}, {0}};
    dpi_engine_begin(engine, "estimate", 2 * (double)samples);
    for (int direction = 0; direction < 2; direction++) {
        dpi_estimator estimator;
        DPI_TRY(choose_estimator(engine, result->method, (dpamp_direction)direction,
                                 result->epsilon, &estimator));
        DPI_TRY(
            dpi_engine_draw(engine, &estimator, DPI_USE_ESTIMATE, 0, samples, &sums[direction]));
        result->directions[direction] = dpi_sums_mean(&sums[direction]);
    }
    const dpi_sums *larger = &sums[result->directions[1] > result->directions[0]];
    result->delta = dpi_sums_mean(larger);
    result->standard_error = dpi_sums_standard_error(larger);
    result->samples = engine->drawn;
    if (larger->tails[DPI_TAILS - 1] < FEW_HITS) {
        dpi_result_add_note(result,
                            "only %" PRIu64
                            " samples passed epsilon, so the estimate and its standard "
                            "error may both be far too low",
                            larger->tails[DPI_TAILS - 1]);
    }
    return DPAMP_OK;
}

dpamp_status dpamp_estimate_delta(const dpamp_accountant *accountant, const dpamp_plan *plan,
                                  double epsilon, uint64_t samples, dpamp_result **result) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    DPI_REQUIRE(result);
    DPI_TRY(dpi_check_empty_ledger(accountant));
    DPI_TRY(dpi_query_check((dpi_query){.unknown = DPI_FIND_DELTA, .epsilon = epsilon}));
    DPI_TRY(dpi_check_count("samples", samples, 2, DPI_MAX_SAMPLES));
    if (plan->sigma == 0) {
        return DPI_FAIL(DPAMP_INVALID, "sigma", "sigma is not set, but an estimate needs it");
    }
    dpi_settings settings = dpi_accountant_settings(accountant);
    settings.context.stop = NULL;
    dpamp_method method =
        settings.method == DPAMP_METHOD_AUTO ? DPAMP_METHOD_MONTE_CARLO : settings.method;
    if (method != DPAMP_METHOD_MONTE_CARLO && method != DPAMP_METHOD_MONTE_CARLO_CLASSIC) {
        return DPI_FAIL(DPAMP_INVALID, "method", "method is %s, which draws no samples",
                        dpamp_method_name(method));
    }
    dpamp_result found = {
        .epsilon = epsilon, .sigma = plan->sigma, .method = method, .kind = DPAMP_KIND_ESTIMATE};
    dpi_engine engine;
    dpamp_status status = dpi_engine_prepare(&engine, &settings, plan);
    if (status == DPAMP_OK) {
        status = estimate(&engine, samples, &found);
    }
    dpi_engine_release(&engine);
    dpi_result_state_terms(NULL, plan, &found);
    return status == DPAMP_OK ? dpi_result_copy(&found, result) : status;
}

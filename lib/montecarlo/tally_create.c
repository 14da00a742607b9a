/* Fixes a tally's job. */
#include "ledger/query.h"
#include "montecarlo/procedure.h"
#include "montecarlo/tally.h"

#include <inttypes.h>
#include <math.h>

static dpamp_status forecast_at_sigma(dpi_engine *engine, dpi_query query, dpi_forecast *forecast,
                                      dpi_job_bounds *bounds) {
    bounds->lowest = bounds->highest = log(query.sigma);
    bounds->is_given = true;
    dpi_model_aim_at(&engine->source.model, query.delta);
    query.unknown = DPI_FIND_DELTA;
    return dpi_pilot_run(engine, query, DPI_COLD_START, forecast);
}

static dpamp_status forecast_sigma(dpi_engine *engine, const dpi_settings *settings,
                                   dpi_query query, dpi_forecast *forecast,
                                   dpi_job_bounds *bounds) {
    dpi_fallback fallback;
    DPI_TRY(dpi_fallback_find(settings, engine->source.model.plan, query, &fallback));
    /* A job has no second test, so its pilot is finer, and it stays where the pilot puts
     * delta at least 15% lower than is needed. */
    dpi_pilot_start start = DPI_COLD_START;
    start.precision /= 2;
    DPI_TRY(dpi_pilot_run(engine, query, start, forecast));
    const double slope = forecast->slopes[forecast->deltas[1] > forecast->deltas[0]];
    bounds->lowest = forecast->root + 0.15 / fmax(-slope, 1);
    bounds->highest = fallback.ceiling;
    return DPAMP_OK;
}

/* For the same reason, bets get up to twice the samples that a query would allow them. */
static void widen_bets(const dpi_engine *engine, dpi_job *job) {
    const double factor = fmin(2, 1 / dpi_job_share(engine, job, 1));
    for (int direction = 0; direction < 2; direction++) {
        dpi_direction_test *part = &job->parts[direction];
        if (part->route == DPI_ROUTE_BETS) {
            part->samples = (uint64_t)(factor * (double)part->samples);
        }
    }
}

static dpamp_status fix_job(dpi_engine *engine, const dpi_settings *settings, dpamp_tally *tally) {
    const dpamp_plan *plan = engine->source.model.plan;
    dpi_query query = {DPI_FIND_SIGMA, tally->epsilon, dpi_delta_to_meet(tally->delta),
                       plan->sigma};
    dpi_job_bounds bounds = {.failure = DPI_FAILURE_SHARE * tally->delta / 2};
    dpi_forecast forecast;
    dpi_job job;
    DPI_TRY(plan->sigma > 0 ? forecast_at_sigma(engine, query, &forecast, &bounds)
                            : forecast_sigma(engine, settings, query, &forecast, &bounds));
    DPI_TRY(dpi_job_choose(engine, query, &forecast, bounds, &job));
    if (isinf(job.position)) {
        return DPI_FAIL(DPAMP_INACCURATE, "",
                        "the pilot foresees no certificate %s within the budget for work and the "
                        "cap of %" PRIu64 " samples",
                        plan->sigma > 0 ? "at this sigma" : "that would beat the PLD's bound",
                        engine->cap);
    }
    widen_bets(engine, &job);
    tally->version = DPI_TALLY_VERSION;
    tally->key = engine->root;
    tally->pilot_samples = engine->drawn;
    for (int direction = 0; direction < 2; direction++) {
        const dpi_direction_test *part = &job.parts[direction];
        tally->parts[direction] = (dpi_tally_part){part->route, part->estimator.order,
                                                   part->estimator.range, part->samples};
    }
    return dpi_plan_calibrated(plan, job.query.sigma, (dpi_guarantee){0}, &tally->plan);
}

dpamp_status dpamp_tally_create(const dpamp_accountant *accountant, const dpamp_plan *plan,
                                double epsilon, double delta, dpamp_tally **tally) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    DPI_REQUIRE(tally);
    DPI_TRY(dpi_check_empty_ledger(accountant));
    DPI_TRY(dpi_check_budget(epsilon, delta));
    dpi_settings settings = dpi_accountant_settings(accountant);
    if (settings.method != DPAMP_METHOD_AUTO && settings.method != DPAMP_METHOD_MONTE_CARLO) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "method", "method is %s, but a tally needs monte-carlo",
                        dpamp_method_name(settings.method));
    }
    dpamp_tally local = {.epsilon = epsilon, .delta = delta};
    dpi_engine engine;
    dpamp_status status = dpi_engine_prepare(&engine, &settings, plan);
    if (status == DPAMP_OK) {
        status = fix_job(&engine, &settings, &local);
    }
    dpi_engine_release(&engine);
    return status == DPAMP_OK ? dpi_tally_adopt(&local, tally) : status;
}

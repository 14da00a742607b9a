/* A pilot, then up to four tests at rising positions, then the fallback. The tests' failure
 * probabilities sum to the certificate's, which is fixed before the first is run. */
#include "base/limits.h"
#include "montecarlo/job.h"
#include "montecarlo/procedure.h"
#include "numeric/arithmetic.h"

#include <math.h>

enum {
    TESTS = 4
};

/* Each test's share of the failure probability, for each of its two directions. */
static double failure_share(int test) {
    return test == 0 ? 0.25 : 0.25 / (TESTS - 1);
}

/* A test that fails must leave work for the next, which is looser and so needs less. */
static double reserve_after(int test) {
    return test < TESTS - 1 ? ldexp(0.2, -2 * test) : 0;
}

typedef struct certification {
    dpi_engine *engine;
    dpi_query asked;
    dpi_query target; /* with the delta that every route must meet */
    double failure;   /* 0 until a query for delta has chosen its first job */
    bool has_own_cap; /* on samples, which then does not grow with the work */
    bool had_pilot;
    dpi_forecast forecast;
    dpi_fallback fallback;
} certification;

/* Bets that have not yet won may go on to twice their allowance while the limits last. */
static dpamp_status run_job(const certification *state, const dpi_job *job, int test,
                            double *bounds) {
    dpi_engine *engine = state->engine;
    const double share = 1 - reserve_after(test);
    bounds[0] = bounds[1] = 1;
    dpi_engine_begin(engine, "certificate",
                     (double)(job->parts[0].samples + job->parts[1].samples) / 2);
    for (int direction = 0; direction < 2; direction++) {
        const dpi_direction_test *part = &job->parts[direction];
        double left = (double)dpi_engine_affords(engine, &part->estimator, share);
        if (direction == 0 && job->parts[1].samples > 0) {
            double for_add = (double)dpi_engine_affords(engine, &job->parts[1].estimator, share);
            left *= fmax(1 - ((double)job->parts[1].samples + 1) / for_add, 0);
        }
        DPI_TRY(dpi_job_test(engine, job, (dpamp_direction)direction,
                             DPI_USE_TESTS + (uint64_t)test,
                             dpi_smaller(2 * part->samples, (uint64_t)left), &bounds[direction]));
        if (bounds[direction] > job->query.delta && state->asked.unknown != DPI_FIND_DELTA) {
            break;
        }
    }
    return DPAMP_OK;
}

static double forecast_delta(const dpi_forecast *forecast, double position) {
    double rise = position - forecast->position;
    return fmax(forecast->deltas[0] * exp(forecast->slopes[0] * rise),
                forecast->deltas[1] * exp(forecast->slopes[1] * rise));
}

/* The answer is loose if the pilot puts the true delta there below a quarter of the claim. */
static bool is_loose(const certification *state, double position) {
    double claimed = dpi_query_at(state->target, position).delta;
    return !state->had_pilot || (position > state->forecast.root &&
                                 4 * forecast_delta(&state->forecast, position) < claimed);
}

static dpamp_result result_of(const certification *state, const dpi_job *job,
                              const double *bounds) {
    double delta = state->asked.delta;
    double position = job->position;
    if (state->asked.unknown == DPI_FIND_DELTA) {
        delta = fmin((fmax(bounds[0], bounds[1]) + state->failure) * (1 + 1e-15), 1);
        position = log(delta);
    }
    dpamp_result result = dpi_job_result(job, bounds, delta, state->failure);
    result.is_loose = is_loose(state, position);
    if (!state->had_pilot) {
        dpi_result_add_note(&result,
                            "the budget for work and the cap on samples cut the pilot short");
    }
    return result;
}

/* A query for delta takes whatever bounds its test reached, since they hold at every level. */
static bool has_passed(const certification *state, const dpi_job *job, const double *bounds) {
    double bound = fmax(bounds[0], bounds[1]);
    return state->asked.unknown == DPI_FIND_DELTA
               ? bound <= 4 * job->query.delta &&
                     log(bound + state->failure) <= state->fallback.ceiling
               : bound <= job->query.delta;
}

static dpamp_status run_tests(certification *state, dpamp_result *result) {
    dpi_job_bounds bounds = {.lowest = state->forecast.root, .highest = state->fallback.ceiling};
    for (int test = 0; test < TESTS && !state->engine->is_stopped; test++) {
        dpi_job job;
        bounds.failure = state->failure * failure_share(test);
        bounds.reserve = reserve_after(test);
        DPI_TRY(dpi_job_choose(state->engine, state->target, &state->forecast, bounds, &job));
        if (isinf(job.position)) {
            break;
        }
        state->failure = state->failure > 0 ? state->failure : job.failure / failure_share(test);
        double reached[2];
        DPI_TRY(run_job(state, &job, test, reached));
        if (has_passed(state, &job, reached)) {
            *result = result_of(state, &job, reached);
            return DPAMP_OK;
        }
        bounds.lowest =
            job.position + (job.position - state->forecast.root) + 0.01 * ldexp(1, 2 * test);
        bounds.caution += 1;
    }
    const dpi_fallback *fallback = &state->fallback;
    bool was_missed = is_loose(state, fallback->ceiling) ||
                      (fallback->exists && fallback->position < fallback->ceiling);
    const char *cause =
        state->engine->is_stopped
            ? "the query was stopped early"
            : "no certificate was reached within the budget for work and the cap on samples";
    return dpi_fallback_answer(fallback, state->asked, was_missed ? cause : NULL, result);
}

/* Says what higher limits would gain, if that is a percent or more. */
static void note_gain(const certification *state, dpamp_result *result) {
    static const char *const names[] = {
        [DPI_FIND_EPSILON] = "epsilon", [DPI_FIND_DELTA] = "delta", [DPI_FIND_SIGMA] = "sigma"};
    const dpi_unknown unknown = state->asked.unknown;
    const double reached =
        dpi_query_position((dpi_query){unknown, result->epsilon, result->delta, result->sigma});
    const double least_gain = unknown == DPI_FIND_DELTA ? 0.3 : 0.01;
    if (!state->had_pilot || state->engine->is_stopped ||
        !(reached - state->forecast.root > least_gain)) {
        return;
    }
    const dpi_job_bounds bounds = {.lowest = state->forecast.root,
                                   .highest = reached - least_gain,
                                   .failure = state->failure * failure_share(0),
                                   .reserve = reserve_after(0)};
    for (int factor = 4; factor <= (result->is_loose ? 1024 : 4); factor *= 16) {
        double position =
            dpi_job_foresee(state->engine, state->target, &state->forecast, bounds, factor);
        if (isfinite(position)) {
            dpi_result_add_note(result, "%d times the work%s would prove %s near %.3g", factor,
                                state->has_own_cap ? " and the cap on samples" : "", names[unknown],
                                exp(position));
            break;
        }
    }
    if (result->is_loose && !state->forecast.is_rough) {
        dpi_result_add_note(result, "the pilot puts the true %s near %.3g", names[unknown],
                            exp(state->forecast.root));
    }
}

/* Too many steps with no dummy leave the add direction with plain samples. */
static void note_dummies(const dpi_model *model, dpamp_result *result) {
    const dpamp_plan *plan = model->plan;
    if (result->is_loose && dpi_model_has_dummies(model) &&
        dpi_dummy_normal_of(&plan->dummies, plan->shape.steps, result->delta).floor >
            result->delta / 2) {
        dpi_result_add_note(result, "Poisson dummies with a mean of %.0f would need fewer samples",
                            ceil(log(100 * (double)plan->shape.steps / result->delta)));
    }
}

/* An unknown delta is seldom far below the remove direction's range, and plain samples prove none
 * below a millionth. */
static void aim(dpi_model *model, dpi_query query) {
    if (query.unknown != DPI_FIND_DELTA) {
        dpi_model_aim_at(model, query.delta);
    } else if (dpi_model_has_dummies(model)) {
        double range = dpi_least_range(model, DPAMP_DIRECTION_REMOVE, query.sigma, query.epsilon);
        double delta = fmax(range / 1000, DPI_MIN_DELTA);
        dpi_model_use_normals(model, delta, fmax(delta, 1e-6));
    }
}

dpamp_status dpi_certify(dpi_engine *engine, const dpi_settings *settings, dpi_query query,
                         dpamp_result *result) {
    dpi_model *model = &engine->source.model;
    certification state = {.engine = engine,
                           .asked = query,
                           .target = query,
                           .has_own_cap = settings->max_samples > 0};
    if (query.unknown != DPI_FIND_DELTA) {
        state.failure = DPI_FAILURE_SHARE * query.delta;
        state.target.delta = dpi_delta_to_meet(query.delta);
    }
    aim(model, state.target);
    DPI_TRY(dpi_fallback_find(settings, model->plan, state.target, &state.fallback));
    dpi_fallback_try_ranges(model, state.target, &state.fallback);
    engine->is_stopped = dpi_wants_stop(&engine->context);
    if (!engine->is_stopped) {
        DPI_TRY(dpi_pilot_run(engine, state.target, DPI_COLD_START, &state.forecast));
    }
    state.had_pilot = engine->drawn > 0 && !engine->is_stopped && !state.forecast.is_starved;
    DPI_TRY(run_tests(&state, result));
    note_dummies(model, result);
    note_gain(&state, result);
    if (state.had_pilot && isfinite(state.forecast.root)) {
        result->pilot_estimate = exp(state.forecast.root);
    }
    return DPAMP_OK;
}

#include "search/rating.h"

#include "account/plan_facts.h"
#include "base/limits.h"
#include "montecarlo/answer.h"
#include "montecarlo/pilot.h"
#include "montecarlo/work.h"
#include "query/chain.h"

#include <math.h>
#include <string.h>

/* About 0.2% of sigma, from about this many samples. */
static const double PILOT_PRECISION = 0.05;
static const double PILOT_SAMPLES = 15000;
static const double ROUGH_PRECISION = 0.2;

/* About how far off a guess is, in the logarithm of sigma. */
static const double GUESS_ERROR = 0.02;

/* Ratings that cannot pay for this many pilots go by the ranges alone. */
static const double LEAST_PILOTS = 3;

/* Of the budget, about what the winner's tests get. */
static const double TEST_SHARE = 0.5;

/* With fewer samples than this, the tails cannot spare the add direction its range. */
static const double TAIL_SAMPLES = 2000;

/* A range near 1 says nothing about sigma. */
static const double MOST_TELLING_RANGE = 0.01;

/* In operations: for a calibration by the PLD, and for each step of a model and its ranges. */
static const double PLD_WORK = 1e7;
static const double MODEL_WORK = 2000;

size_t dpi_place_among_sampled(const dpi_schedule *schedule) {
    static const char *const USUAL_BEST[DPI_LAST_PLACE] = {
        "minsep-allocation", "minsep-allocation-wrap", "minsep-poisson"};
    size_t place = 0;
    while (place < DPI_LAST_PLACE && strcmp(USUAL_BEST[place], schedule->name) != 0) {
        place++;
    }
    return place;
}

/* About how many times delta a range is at the true sigma. For the usual best it doubles with each
 * further participation. The other schedules allow few sets of steps, so theirs is tighter. */
static double range_looseness(const dpamp_plan *plan) {
    double further = fmax(plan->shape.rate * (double)plan->shape.steps - 1, 0);
    return dpi_place_among_sampled(plan->schedule) < DPI_LAST_PLACE ? 100 * exp2(further) : 20;
}

dpi_query dpi_sampled_target(const dpi_search_state *state, const dpamp_plan *plan) {
    return dpi_chain_share(state->target, dpi_plan_chain(plan));
}

static dpi_settings settings_within(const dpi_search_state *state, double operations) {
    dpi_settings settings = state->settings;
    settings.context.work = fmax(operations, 1) / DPI_DEFAULT_OPERATIONS;
    return settings;
}

static dpamp_status bound(dpi_search_state *state, const dpamp_plan *plan, dpi_query query,
                          dpamp_result *result) {
    dpi_search_charge(state, PLD_WORK);
    return dpi_pld_answer(&state->settings, plan, query, result);
}

dpamp_status dpi_search_bound(dpi_search_state *state, const dpamp_plan *plan, double delta,
                              dpamp_result *result) {
    return bound(state, plan, (dpi_query){DPI_FIND_SIGMA, state->target.epsilon, delta, 0}, result);
}

dpamp_status dpi_search_certify(dpi_search_state *state, const dpamp_plan *plan, double delta,
                                double allowance, dpamp_result *result) {
    dpi_search_charge(state, 2 * MODEL_WORK * (double)plan->shape.steps);
    dpi_settings settings = settings_within(state, allowance - state->spent);
    dpi_query query = {DPI_FIND_SIGMA, state->target.epsilon, delta, 0};
    DPI_TRY(dpi_plan_chain(plan) > 1 ? dpi_calibrate_chain(&settings, plan, query, result)
                                     : dpi_montecarlo_answer(&settings, plan, query, result));
    state->samples += result->samples;
    state->spent += result->operations;
    return DPAMP_OK;
}

dpamp_result dpi_search_estimate(const dpi_search_state *state, double sigma, dpamp_method method) {
    const dpi_query target = state->target;
    return (dpamp_result){.epsilon = target.epsilon,
                          .delta = target.delta,
                          .sigma = dpi_query_at(target, log(sigma)).sigma,
                          .directions = {target.delta, target.delta},
                          .method = method,
                          .kind = DPAMP_KIND_ESTIMATE};
}

/* One plan's forecast. Its engine has the limits that a certificate would have. */
typedef struct forecaster {
    dpi_search_state *state;
    dpi_rating *rating;
    dpi_query target;
    double guess;
    dpi_engine engine;
    double sample_work;
    double test_samples;
} forecaster;

static double sigma_at_range(const forecaster *one, dpi_range_goal goal) {
    return exp(dpi_range_root(&one->engine.source.model, one->target, goal));
}

static void price_samples(forecaster *one) {
    const dpi_model *model = &one->engine.source.model;
    double sigma = fmin(sigma_at_range(one, (dpi_range_goal){1, 0.3, true}), DPI_MAX_SIGMA);
    dpi_estimator usual =
        dpi_estimator_narrowest(model, DPAMP_DIRECTION_REMOVE, sigma, one->target.epsilon);
    one->sample_work = dpi_sample_work(model, &usual);
    one->test_samples = (double)dpi_engine_affords(&one->engine, &usual, 1);
}

/* After any pilot, a guess from the range is cautious, so as not to outrank what was measured. */
static void choose_way(const forecaster *one) {
    double samples = (one->rating->allowance - one->state->spent) / one->sample_work;
    bool can_pay = fmin(samples, one->test_samples) >= LEAST_PILOTS * PILOT_SAMPLES;
    one->rating->way = can_pay                   ? DPI_RATING_BY_PILOT
                       : one->state->samples > 0 ? DPI_RATING_BY_PROVEN_RANGE
                                                 : DPI_RATING_BY_RANGE;
}

/* Bets need about the range over delta, times the logarithm of their failure probability, in
 * samples. So the work decides the least sigma that can be certified, whatever the truth is. Where
 * no normal stands for the dummies' counts, the add direction's range is 1 at every sigma. */
static double least_within_reach(const forecaster *one) {
    const dpi_model *model = &one->engine.source.model;
    const double delta = one->target.delta;
    double multiple = one->test_samples / (3 * log(400 / delta));
    bool adds_plainly = !dpi_model_is_gaussian(model);
    if (adds_plainly && multiple * delta < 1) {
        return INFINITY;
    }
    if (one->rating->way != DPI_RATING_BY_PILOT) {
        double looseness =
            one->rating->way == DPI_RATING_BY_RANGE ? range_looseness(model->plan) : 1;
        multiple = fmin(fmin(multiple, looseness), MOST_TELLING_RANGE / delta);
    }
    dpi_range_goal goal = {fmax(multiple, 1), 1e-3,
                           adds_plainly || one->test_samples >= TAIL_SAMPLES};
    return multiple * delta < 1 ? sigma_at_range(one, goal) : 0;
}

/* With no samples, a certificate will reach only the range. A long run's takes a while to find. */
static double sigma_once_stopped(const forecaster *one) {
    return sigma_at_range(one, (dpi_range_goal){1, 0.02, false});
}

static dpamp_status run_pilot(forecaster *one, double *sigma) {
    dpi_pilot_start start = DPI_COLD_START;
    if (one->guess > 0) {
        start = (dpi_pilot_start){.position = log(one->guess), .step = GUESS_ERROR};
    }
    start.precision = one->rating->is_rough ? ROUGH_PRECISION : PILOT_PRECISION;
    dpi_forecast forecast = {0};
    DPI_TRY(dpi_pilot_run(&one->engine, one->target, start, &forecast));
    one->state->samples += one->engine.drawn;
    one->state->spent += one->engine.spent;
    *sigma = one->engine.is_stopped ? sigma_once_stopped(one) : fmax(*sigma, exp(forecast.root));
    return DPAMP_OK;
}

static dpamp_status forecast_sigma(forecaster *one, double *sigma) {
    dpi_model_aim_at(&one->engine.source.model, one->target.delta);
    if (dpi_wants_stop(&one->state->settings.context)) {
        *sigma = sigma_once_stopped(one);
        return DPAMP_OK;
    }
    price_samples(one);
    if (one->rating->way == DPI_RATING_OPEN) {
        choose_way(one);
    }
    *sigma = least_within_reach(one);
    bool wants_pilot = isfinite(*sigma) && one->rating->way == DPI_RATING_BY_PILOT;
    return wants_pilot ? run_pilot(one, sigma) : DPAMP_OK;
}

/* A plan that no certificate will reach still has its bound without amplification. */
static dpamp_status rate_by_sampling(forecaster *one, const dpamp_plan *plan,
                                     dpamp_result *result) {
    dpi_search_state *state = one->state;
    dpi_settings settings = settings_within(state, TEST_SHARE * state->budget);
    settings.has_seed = true;
    settings.seed = state->pilot_seed;
    dpamp_plan one_record = *plan;
    one_record.people = (dpi_people){0};
    double sigma = INFINITY;
    dpamp_status status = dpi_engine_prepare(&one->engine, &settings, &one_record);
    status = status == DPAMP_OK ? forecast_sigma(one, &sigma) : status;
    dpi_engine_release(&one->engine);
    DPI_TRY(status);
    dpi_search_charge(state, MODEL_WORK * (double)plan->shape.steps);
    if (isinf(sigma)) {
        return bound(state, plan, state->target, result);
    }
    *result = dpi_search_estimate(state, sigma, DPAMP_METHOD_MONTE_CARLO);
    result->samples = one->engine.drawn;
    return DPAMP_OK;
}

dpamp_status dpi_search_rate(dpi_search_state *state, dpi_rating *rating, const dpamp_plan *plan,
                             double guess, dpamp_result *result) {
    forecaster one = {state, rating, dpi_sampled_target(state, plan), .guess = guess};
    if (dpi_plan_needs_sampling(plan) && state->settings.method != DPAMP_METHOD_PLD &&
        dpi_query_check(one.target) == DPAMP_OK) {
        return rate_by_sampling(&one, plan, result);
    }
    dpi_query query = state->target;
    query.sigma = guess;
    return bound(state, plan, query, result);
}

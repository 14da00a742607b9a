/* Chooses a job from a forecast. None of this bears on soundness. */
#include "montecarlo/confidence.h"
#include "montecarlo/job.h"
#include "numeric/arithmetic.h"

#include <math.h>

enum {
    MOST_TAIL_PILOT = 1 << 17,
    LEAST_TAIL_SAMPLES = 1 << 8,
    TAIL_SIZES = 21 /* each twice the one before, from the least on */
};

/* Bets are allowed this many times the samples that they are expected to need. */
static const double RESERVE = 2.5;

/* Above this price of bets in the add direction, a pilot of its tails may pay. */
static const double COSTLY_BETS = 0.003;

typedef struct chooser {
    const dpi_engine *engine;
    dpi_query query;
    const dpi_forecast *forecast;
    dpi_job_bounds bounds;
    dpi_probits probits[TAIL_SIZES];
} chooser;

/* Models X as either 0 or its typical size, and takes the bet whose wealth then grows fastest. */
static double expected_bets(const chooser *state, const dpi_job *job,
                            const dpi_estimator *estimator) {
    const dpi_forecast *forecast = state->forecast;
    dpamp_direction direction = estimator->direction;
    double cautious = forecast->deltas[direction] + 1.5 * forecast->standard_errors[direction];
    double delta = cautious * pow(1.5, state->bounds.caution) *
                   exp(forecast->slopes[direction] * (job->position - forecast->position));
    double mean_share = delta / estimator->range;
    double typical = fmin(fmax(forecast->typical_shares[direction], mean_share), 1);
    double allowed = job->query.delta / estimator->range - estimator->draw_error;
    double fastest = 0;
    for (int bet = 0; bet < DPI_BETS; bet++) {
        double stake = dpi_stake(bet);
        fastest =
            fmax(fastest, mean_share / typical * log1p(-stake * typical) - log1p(-stake * allowed));
    }
    return fastest > 0 ? dpi_bets_goal(job->failure) / fastest : INFINITY;
}

/* The loss shrinks about as fast as the root of 1 / sigma^2 + m^2, or faster. The margin is for the
 * pilot's own error, and a small test, which varies more, is doubled. */
static double needed_for_tails(const chooser *state, const dpi_job *job) {
    const double pilot_sigma = state->forecast->tail_sigma;
    const double shift = state->engine->source.model.normal.shift;
    for (int size = 0; pilot_sigma > 0 && size < TAIL_SIZES; size++) {
        double epsilon =
            job->query.epsilon * hypot(1 / pilot_sigma, shift) / hypot(1 / job->query.sigma, shift);
        double bound = dpi_probits_bound(&state->probits[size], epsilon);
        if (1.5 * bound <= job->query.delta) {
            return ldexp(LEAST_TAIL_SAMPLES, size + (size < 9));
        }
    }
    return INFINITY;
}

/* What a sample is worth, as a rise in log sigma: one percent of sigma is a twentieth of the
 * default cap or budget, or of a higher one. */
static double price_of(const dpi_engine *engine, const dpi_estimator *estimator) {
    return dpi_engine_share_of(engine, estimator) / 5;
}

/* Returns the expected price. Samples past the limit stand for any number. */
static double plan_part(const chooser *state, dpamp_direction direction, dpi_job *job) {
    const dpi_model *model = &state->engine->source.model;
    dpi_direction_test *part = &job->parts[direction];
    dpi_query query = job->query;
    *part = (dpi_direction_test){
        .route = DPI_ROUTE_RANGE,
        .estimator = dpi_estimator_narrowest(model, direction, query.sigma, query.epsilon)};
    if (part->estimator.range + part->estimator.normal.floor <= query.delta) {
        return 0;
    }
    double bets = expected_bets(state, job, &part->estimator);
    double tails = direction == DPAMP_DIRECTION_ADD ? needed_for_tails(state, job) : INFINITY;
    part->route = tails < bets ? DPI_ROUTE_TAILS : DPI_ROUTE_BETS;
    part->samples =
        (uint64_t)fmin(tails < bets ? tails : ceil(RESERVE * bets), 2 * DPI_MAX_SAMPLES);
    if (tails < bets) {
        part->estimator = dpi_estimator_of_tails(model, query.sigma, query.epsilon);
    }
    return fmin(bets, tails) * price_of(state->engine, &part->estimator);
}

/* How a rise in the position compares with one in log sigma. */
static double weight_of(dpi_unknown unknown) {
    return unknown == DPI_FIND_SIGMA ? 1 : unknown == DPI_FIND_EPSILON ? 0.4 : 0.05;
}

double dpi_job_share(const dpi_engine *engine, const dpi_job *job, double limit) {
    double share = 0;
    for (int direction = 0; direction < 2; direction++) {
        const dpi_direction_test *part = &job->parts[direction];
        if (part->samples > 0) {
            share +=
                (double)part->samples / (double)dpi_engine_affords(engine, &part->estimator, limit);
        }
    }
    return share;
}

/* The first `directions` count. Returns the price of the add direction. */
static double scan(const chooser *state, int directions, dpi_job *best) {
    double least = INFINITY;
    double add_price = INFINITY;
    *best = (dpi_job){.position = INFINITY};
    for (int candidate = 0;; candidate++) {
        double rise = 0.002 * (pow(1.1, candidate) - 1);
        dpi_job job = {.position = state->bounds.lowest + rise / weight_of(state->query.unknown)};
        if (rise >= least || !(job.position <= state->bounds.highest) || isinf(job.position)) {
            return add_price;
        }
        job.query =
            state->bounds.is_given ? state->query : dpi_query_at(state->query, job.position);
        job.failure = state->bounds.failure > 0 ? state->bounds.failure
                                                : job.query.delta * DPI_FAILURE_SHARE / 4;
        double prices[2] = {0, 0};
        for (int direction = 0; direction < directions; direction++) {
            prices[direction] = plan_part(state, (dpamp_direction)direction, &job);
        }
        double loss = rise + prices[0] + prices[1];
        if (loss < least && dpi_job_share(state->engine, &job, 1 - state->bounds.reserve) <= 1) {
            least = loss;
            add_price = prices[1];
            *best = job;
        }
    }
}

/* Fewer samples than this would not pass, even if all were 0. It spares the scan, whose ranges are
 * costly for a long run, the positions that are out of reach. */
static double least_within_reach(const dpi_engine *engine, dpi_query query, dpi_job_bounds bounds) {
    if (bounds.is_given || query.unknown == DPI_FIND_DELTA || isinf(bounds.lowest)) {
        return bounds.lowest;
    }
    const dpi_model *model = &engine->source.model;
    const dpi_query lowest = dpi_query_at(query, bounds.lowest);
    const dpi_estimator estimator =
        dpi_estimator_narrowest(model, DPAMP_DIRECTION_REMOVE, lowest.sigma, lowest.epsilon);
    double samples = (double)dpi_engine_affords(engine, &estimator, 1 - bounds.reserve);
    double multiple = fmax(samples / (RESERVE * dpi_bets_goal(bounds.failure)), 1);
    if (estimator.range <= multiple * query.delta) {
        return bounds.lowest;
    }
    return fmax(bounds.lowest,
                dpi_range_root(model, query, (dpi_range_goal){multiple, 2e-3, true}) - 0.005);
}

/* A query for delta learns its failure probability only with its job, and so guesses it here. */
static void foresee_tails(chooser *state) {
    const dpi_forecast *forecast = state->forecast;
    const dpi_estimator plain = dpi_estimator_of_tails(
        &state->engine->source.model, forecast->tail_sigma, forecast->tail_epsilon);
    double failure = state->bounds.failure > 0 ? state->bounds.failure
                                               : exp(state->bounds.lowest) * DPI_FAILURE_SHARE / 4;
    for (int size = 0; size < TAIL_SIZES; size++) {
        state->probits[size] =
            dpi_probits_of(&plain, forecast->tail_shares, ldexp(LEAST_TAIL_SAMPLES, size), failure);
    }
}

static chooser chooser_of(const dpi_engine *engine, dpi_query query, const dpi_forecast *forecast,
                          dpi_job_bounds bounds) {
    chooser state = {.engine = engine, .query = query, .forecast = forecast, .bounds = bounds};
    state.bounds.lowest = least_within_reach(engine, query, bounds);
    if (forecast->tail_sigma > 0) {
        foresee_tails(&state);
    }
    return state;
}

/* Thresholds that few samples reached would make a larger job look better than it is. */
static dpamp_status pilot_tails(dpi_engine *engine, dpi_query query, dpi_forecast *forecast) {
    dpi_estimator plain = dpi_estimator_of_tails(&engine->source.model, query.sigma, query.epsilon);
    uint64_t samples = dpi_smaller(dpi_engine_affords(engine, &plain, 1) / 16, MOST_TAIL_PILOT);
    if (samples < LEAST_TAIL_SAMPLES) {
        return DPAMP_OK;
    }
    dpi_sums sums = {0};
    dpi_engine_begin(engine, "pilot of the tails", (double)samples);
    DPI_TRY(dpi_engine_draw(engine, &plain, DPI_USE_TAIL_PILOT, 0, samples, &sums));
    const double least = fmax(3, 40 * (double)samples / MOST_TAIL_PILOT);
    for (int i = 0; i < DPI_TAILS; i++) {
        forecast->tail_shares[i] = fmax((double)sums.tails[i], least) / (double)samples;
    }
    forecast->tail_sigma = query.sigma;
    forecast->tail_epsilon = query.epsilon;
    return DPAMP_OK;
}

dpamp_status dpi_job_choose(dpi_engine *engine, dpi_query query, dpi_forecast *forecast,
                            dpi_job_bounds bounds, dpi_job *job) {
    chooser state = chooser_of(engine, query, forecast, bounds);
    double add_price = scan(&state, 2, job);
    if (forecast->tail_sigma > 0 || !dpi_model_is_gaussian(&engine->source.model)) {
        return DPAMP_OK;
    }
    dpi_job remove_alone;
    scan(&state, 1, &remove_alone);
    double rise = (job->position - remove_alone.position) * weight_of(query.unknown);
    if (isfinite(remove_alone.position) && !(add_price + rise <= COSTLY_BETS)) {
        DPI_TRY(pilot_tails(engine, remove_alone.query, forecast));
        state = chooser_of(engine, query, forecast, bounds);
        scan(&state, 2, job);
    }
    return DPAMP_OK;
}

double dpi_job_foresee(const dpi_engine *engine, dpi_query query, const dpi_forecast *forecast,
                       dpi_job_bounds bounds, double factor) {
    dpi_engine larger = *engine;
    larger.cap = (uint64_t)fmin(factor * (double)engine->cap, (double)DPI_MAX_SAMPLES);
    larger.budget *= factor;
    larger.is_stopped = false;
    chooser state = chooser_of(&larger, query, forecast, bounds);
    dpi_job job;
    scan(&state, 2, &job);
    return job.position;
}

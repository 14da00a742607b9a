#include "montecarlo/pilot.h"

#include "base/limits.h"
#include "numeric/arithmetic.h"

#include <math.h>

enum {
    MOST_TILTS_TRIED = 6,
    MOST_UNITS_PER_READING = 128,
    MOST_REFINEMENTS = 4,
    FEW_HITS = 4,
    UNITS = 100,
    LEAST_UNIT = 32,
    MOST_UNIT = 512
};

static const double PILOT_SHARE = 0.25;

/* The range is often about this many times the true delta. */
static const double USUAL_SLACK = 50;

/* Bets take about this many samples for each time that delta goes into the range. */
static const double SAMPLES_FOR_EACH_MULTIPLE = 80;

/* A test by plain samples is allowed at least this many over delta. */
static const double LEAST_PLAIN_SAMPLES = 60;

/* No tilt moves the counts of dummies in the add direction, so a rough reading would mislead. */
static const double COUNTS_PRECISION = 0.25;

/* The samples in a pilot's smallest draw. */
static uint64_t unit_within(const dpi_engine *engine, double share,
                            const dpi_estimator *estimator) {
    dpi_engine unused = *engine;
    unused.drawn = 0;
    unused.spent = 0;
    uint64_t unit = dpi_engine_affords(&unused, estimator, share) / UNITS / DPI_LANES * DPI_LANES;
    return dpi_smaller(unit, MOST_UNIT);
}

static dpamp_status draw_within(dpi_engine *engine, double share, const dpi_estimator *estimator,
                                uint64_t count, dpi_sums *sums) {
    bool fits = count <= dpi_engine_affords(engine, estimator, share);
    return fits ? dpi_engine_draw(engine, estimator, DPI_USE_PILOT, sums->samples, count, sums)
                : DPAMP_OK;
}

static double effective_samples(const dpi_sums *sums) {
    return sums->squares > 0 ? sums->values * sums->values / sums->squares : 0;
}

static double loss_variance(const dpi_sums *sums) {
    double mean = sums->losses / (double)sums->samples;
    return fmax(sums->loss_squares / (double)sums->samples - mean * mean, 1e-12);
}

/* A unit of order moves a normal loss by its variance. In the remove direction the schedules may
 * suddenly all coincide, so the order grows by at most half. */
static double next_order(const dpi_model *model, const dpi_estimator *estimator,
                         const dpi_sums *sums) {
    double mean = sums->losses / (double)sums->samples;
    double rise = fmax((estimator->epsilon - mean) / loss_variance(sums), 0);
    if (estimator->direction == DPAMP_DIRECTION_REMOVE) {
        rise = floor(fmax(1, fmin(0.7 * rise, 1 + estimator->order / 2)));
    }
    return fmin(estimator->order + rise, dpi_estimator_most_order(model, estimator->direction));
}

dpamp_status dpi_pilot_tune(dpi_engine *engine, double share, dpi_estimator *estimator,
                            dpi_sums *sums) {
    const dpi_model *model = &engine->source.model;
    dpi_estimator tried = *estimator;
    *sums = (dpi_sums){0};
    double first_variance = INFINITY;
    for (int tilt = 0; tilt < MOST_TILTS_TRIED; tilt++) {
        dpi_sums drawn = {0};
        DPI_TRY(draw_within(engine, share, &tried, unit_within(engine, share, &tried), &drawn));
        /* A loss that spreads out has begun to coincide, and such a tilt misses most of delta. */
        if (drawn.samples == 0 || loss_variance(&drawn) > 2.5 * first_variance) {
            break;
        }
        first_variance = tilt == 0 ? loss_variance(&drawn) : first_variance;
        if (effective_samples(&drawn) >= effective_samples(sums)) {
            *estimator = tried;
            *sums = drawn;
        }
        double order = next_order(model, &tried, &drawn);
        if (10 * drawn.tails[DPI_TAILS - 1] >= drawn.samples || order == tried.order) {
            break;
        }
        tried = dpi_estimator_of_order(model, tried.direction, tried.sigma, tried.epsilon, order);
        tried.reference_order = estimator->reference_order;
        tried.reference_log_moment = estimator->reference_log_moment;
    }
    return DPAMP_OK;
}

typedef struct pilot {
    dpi_engine *engine;
    dpi_query query;
    bool is_brief; /* it has samples for one reading only */
    bool *is_starved;
} pilot;

/* A delta far below the target needs only to be known as such. With few hits the standard error is
 * itself too low. That matters in the remove direction, whose hits can be as large as the range. */
static bool is_precise(const dpi_estimator *estimator, const dpi_sums *sums, double target,
                       double precision) {
    double mean = dpi_sums_mean(sums);
    if (estimator->direction == DPAMP_DIRECTION_REMOVE && effective_samples(sums) < FEW_HITS &&
        estimator->range > target * (double)sums->samples / FEW_HITS) {
        return false;
    }
    return dpi_sums_standard_error(sums) <= precision * fmax(mean, target - mean);
}

static dpamp_status read_direction(const pilot *state, dpamp_direction direction, double target,
                                   double precision, dpi_forecast *reading) {
    dpi_query query = dpi_query_at(state->query, reading->position);
    dpi_estimator estimator = dpi_estimator_narrowest(&state->engine->source.model, direction,
                                                      query.sigma, query.epsilon);
    const double range = estimator.range;
    dpi_sums sums = {0};
    dpi_engine *engine = state->engine;
    if (range > target / 100 && state->is_brief) {
        double share = PILOT_SHARE * (direction == DPAMP_DIRECTION_REMOVE ? 0.4 : 0.5);
        uint64_t count = dpi_engine_affords(engine, &estimator, share) / DPI_LANES * DPI_LANES;
        DPI_TRY(draw_within(engine, share, &estimator, count, &sums));
    } else if (range > target / 100) {
        DPI_TRY(dpi_pilot_tune(engine, PILOT_SHARE, &estimator, &sums));
    }
    if (direction == DPAMP_DIRECTION_ADD && !dpi_model_is_gaussian(&engine->source.model)) {
        precision = fmin(precision, COUNTS_PRECISION);
    }
    const uint64_t unit = unit_within(engine, PILOT_SHARE, &estimator);
    const uint64_t most =
        unit < MOST_UNIT ? unit * UNITS / 16
                         : dpi_smaller(MOST_UNITS_PER_READING * unit,
                                       dpi_engine_affords(engine, &estimator, PILOT_SHARE) / 8);
    for (uint64_t had = 0; had < sums.samples && sums.samples < most &&
                           !is_precise(&estimator, &sums, target, precision);) {
        had = sums.samples;
        DPI_TRY(draw_within(engine, PILOT_SHARE, &estimator, had, &sums));
    }
    *state->is_starved |= sums.samples == 0 && range > target / 100;
    bool has_hits = sums.values > 0;
    double delta = sums.samples > 0 ? fmin(dpi_sums_mean(&sums), range) : range;
    reading->deltas[direction] =
        fmax(delta + estimator.normal.floor, fmax(target / 1000, DPI_MIN_DELTA));
    reading->standard_errors[direction] = has_hits ? dpi_sums_standard_error(&sums) : 0;
    reading->typical_shares[direction] =
        has_hits ? fmin(fmax(sums.reference_products / sums.values / range, 1e-6), 1) : 1;
    return DPAMP_OK;
}

static double larger_delta(const dpi_forecast *reading) {
    return fmax(reading->deltas[0], reading->deltas[1]);
}

/* A rough reading, with an infinite `precision`, stops once it is plainly above the target. */
static dpamp_status read_at(const pilot *state, double position, double precision,
                            dpi_forecast *reading) {
    *reading = (dpi_forecast){.position = position};
    double target = state->query.unknown == DPI_FIND_DELTA ? 0 : state->query.delta;
    DPI_TRY(read_direction(state, DPAMP_DIRECTION_REMOVE, target, precision, reading));
    if (isinf(precision) && larger_delta(reading) > 2 * target) {
        return DPAMP_OK;
    }
    return read_direction(
        state, DPAMP_DIRECTION_ADD,
        fmax(target, state->query.unknown == DPI_FIND_DELTA ? reading->deltas[0] : 0), precision,
        reading);
}

/* A position, and the logarithm of the larger delta over the target there. */
typedef struct probe {
    double position;
    double excess;
} probe;

static dpamp_status probe_at(const pilot *state, double position, probe *found) {
    dpi_forecast reading;
    DPI_TRY(read_at(state, position, INFINITY, &reading));
    *found = (probe){position, log(larger_delta(&reading) / state->query.delta)};
    return DPAMP_OK;
}

/* Leaves `ends[0]` above the target and `ends[1]` under it, unless it meets a limit first. */
static dpamp_status bracket(const pilot *state, dpi_pilot_start start, probe *ends) {
    double lowest = dpi_lowest_position(state->query.unknown);
    double highest = dpi_highest_position(state->query.unknown);
    DPI_TRY(probe_at(state, start.position, &ends[0]));
    ends[1] = ends[0];
    for (int doubling = 0; ends[1].excess > 0 && ends[1].position < highest; doubling++) {
        ends[0] = ends[1];
        DPI_TRY(probe_at(state, fmin(ends[0].position + ldexp(start.step, doubling), highest),
                         &ends[1]));
    }
    for (int doubling = 0; ends[0].excess <= 0 && ends[0].position > lowest; doubling++) {
        ends[1] = ends[0];
        DPI_TRY(probe_at(state, fmax(ends[1].position - ldexp(start.step, doubling), lowest),
                         &ends[0]));
    }
    return DPAMP_OK;
}

static double crossing(const probe *ends, double least_share) {
    double share = ends[0].excess / (ends[0].excess - ends[1].excess);
    share = fmin(fmax(share, least_share), 1 - least_share);
    return ends[0].position + share * (ends[1].position - ends[0].position);
}

static dpamp_status narrow(const pilot *state, probe *ends) {
    while (ends[0].excess - ends[1].excess > 3 && ends[1].position - ends[0].position > 1e-3) {
        probe middle;
        DPI_TRY(probe_at(state, crossing(ends, 0.3), &middle));
        ends[middle.excess <= 0] = middle;
    }
    return DPAMP_OK;
}

/* Reads at `position` and `span` above it, and draws a line through each direction's logarithms. */
static dpamp_status fit(const pilot *state, double position, double span, double precision,
                        dpi_forecast *forecast) {
    dpi_forecast above;
    DPI_TRY(read_at(state, position, precision, forecast));
    DPI_TRY(read_at(state, position + span, precision, &above));
    forecast->root = position - 4 * span;
    for (int direction = 0; direction < 2; direction++) {
        double delta = forecast->deltas[direction];
        double slope = fmin(log(above.deltas[direction] / delta) / span, -1e-9);
        forecast->slopes[direction] = slope;
        forecast->root = fmax(forecast->root,
                              position + fmin(log(state->query.delta / delta) / slope, 4 * span));
    }
    forecast->root = fmax(forecast->root, dpi_lowest_position(state->query.unknown));
    return DPAMP_OK;
}

static dpamp_status refine(const pilot *state, const probe *ends, double precision,
                           dpi_forecast *forecast) {
    double width = ends[1].position - ends[0].position;
    double span = fmin(fmax(0.7 * width / (ends[0].excess - ends[1].excess), 1e-4), 1);
    double position = crossing(ends, 0);
    for (int refinement = 0; refinement < MOST_REFINEMENTS; refinement++) {
        DPI_TRY(fit(state, position, span, precision, forecast));
        if (forecast->root > position - span && forecast->root < position + 1.5 * span) {
            break;
        }
        position = forecast->root;
    }
    return DPAMP_OK;
}

/* Reads once, at the least position that bets could pass, and lets delta fall as the range does. */
static dpamp_status read_briefly(const pilot *state, double samples, double precision,
                                 dpi_forecast *forecast) {
    const dpi_model *model = &state->engine->source.model;
    dpi_range_goal goal = {fmax(samples / SAMPLES_FOR_EACH_MULTIPLE, 1), 1e-3, true};
    const double position =
        fmin(dpi_range_root(model, state->query, goal), dpi_highest_position(state->query.unknown));
    DPI_TRY(read_at(state, position, precision, forecast));
    const double span = 0.01;
    const dpi_query above = dpi_query_at(state->query, position + span);
    double range = dpi_least_range(model, DPAMP_DIRECTION_REMOVE, above.sigma, above.epsilon);
    double slope = fmin(log(range / (goal.multiple * state->query.delta)) / span, -1);
    forecast->slopes[0] = forecast->slopes[1] = slope;
    forecast->is_rough = true;
    forecast->root = fmax(position + log(state->query.delta / larger_delta(forecast)) / slope,
                          dpi_lowest_position(state->query.unknown));
    return DPAMP_OK;
}

static double first_position(const pilot *state, dpi_pilot_start start) {
    if (!isnan(start.position) || state->query.unknown == DPI_FIND_DELTA) {
        return isnan(start.position) ? 0 : start.position;
    }
    double slack = fmin(USUAL_SLACK, 1 / sqrt(state->query.delta));
    double root = dpi_range_root(&state->engine->source.model, state->query,
                                 (dpi_range_goal){slack, start.step, true});
    return isfinite(root) ? root : 0;
}

static dpamp_status run(pilot state, dpi_pilot_start start, dpi_forecast *forecast) {
    dpi_engine *engine = state.engine;
    const dpi_query query = state.query;
    start.position = first_position(&state, start);
    const dpi_query first = dpi_query_at(query, start.position);
    const dpi_estimator usual = dpi_estimator_narrowest(
        &engine->source.model, DPAMP_DIRECTION_REMOVE, first.sigma, first.epsilon);
    const double samples = (double)dpi_engine_affords(engine, &usual, 1);
    state.is_brief = unit_within(engine, PILOT_SHARE, &usual) < LEAST_UNIT;
    dpi_engine_begin(engine, "pilot", fmin(PILOT_SHARE * samples, 1e5));
    if (query.unknown == DPI_FIND_DELTA) {
        DPI_TRY(read_at(&state, 0, start.precision, forecast));
        forecast->root = log(larger_delta(forecast));
        return DPAMP_OK;
    }
    if (state.is_brief) {
        return read_briefly(&state, samples, start.precision, forecast);
    }
    probe ends[2];
    DPI_TRY(bracket(&state, start, ends));
    if (ends[0].excess <= 0 || ends[1].excess > 0) {
        DPI_TRY(read_at(&state, ends[0].position, start.precision, forecast));
        forecast->root = ends[1].excess > 0 ? INFINITY : ends[0].position;
        return DPAMP_OK;
    }
    DPI_TRY(narrow(&state, ends));
    return refine(&state, ends, start.precision, forecast);
}

/* The normals reveal more than the counts do. That shows only if the add direction decides. */
static bool prefers_counts(const dpi_engine *engine, dpi_query query,
                           const dpi_forecast *forecast) {
    const dpi_model *model = &engine->source.model;
    if (model->normal.shift == 0 || 2 * forecast->deltas[1] < forecast->deltas[0]) {
        return false;
    }
    query = dpi_query_at(query, query.unknown == DPI_FIND_DELTA ? log(forecast->deltas[0])
                                                                : forecast->position);
    const dpi_estimator plain =
        dpi_estimator_of_order(model, DPAMP_DIRECTION_ADD, query.sigma, query.epsilon, 0);
    return (double)dpi_engine_affords(engine, &plain, 1) * query.delta >= LEAST_PLAIN_SAMPLES;
}

dpamp_status dpi_pilot_run(dpi_engine *engine, dpi_query query, dpi_pilot_start start,
                           dpi_forecast *forecast) {
    bool is_starved = false;
    const pilot state = {.engine = engine, .query = query, .is_starved = &is_starved};
    if (query.unknown != DPI_FIND_DELTA) {
        dpi_model_aim_at(&engine->source.model, query.delta);
    }
    DPI_TRY(run(state, start, forecast));
    if (prefers_counts(engine, query, forecast)) {
        engine->source.model.normal = (dpi_dummy_normal){0};
        DPI_TRY(run(state, start, forecast));
    }
    forecast->is_starved = is_starved;
    return DPAMP_OK;
}

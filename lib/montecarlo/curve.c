/* The epsilons, their estimators and their shares of the failure probability are fixed before any
 * sample is drawn. A bet's bound holds at every number of samples at once, so the samples may then
 * go wherever the bounds so far show the most to gain. */
#include "montecarlo/curve.h"

#include "base/memory.h"
#include "montecarlo/confidence.h"
#include "montecarlo/job.h"
#include "numeric/arithmetic.h"

enum {
    SAMPLED = DPI_MOST_SHARING, /* the first points; the rest take the ranges alone */
    POINTS = SAMPLED + 32,
    SEGMENT = 8, /* of points that share a tilt, and so their samples */
    FIRST_SAMPLES = 1 << 10,
    MOST_TAIL_SAMPLES = 1 << 18
};

/* The failure probability is a floor under delta, and so must lie below the error rates that mu
 * covers. The samples needed grow only with its logarithm. */
static const double MOST_FAILURE = 1e-12;

/* Sampling stops where doubling would gain less than this share of epsilon, or less than the work
 * is worth. A query pays more for the same gain, but has only one point to pay for. */
static const double LEAST_GAIN = 0.004;
static const double GAIN_FOR_THE_BUDGET = 1.5;

/* Down to this delta, plain samples with the dummies' own counts prove more than normals would. */
static const double PLAIN_REACH = 1e-5;

typedef struct segment {
    dpamp_direction direction;
    int first;
    int count;
} segment;

typedef struct curve_job {
    dpi_engine *engine;
    dpi_curve_aim aim;
    double failure; /* of each point's test in each direction, and of the tails' */
    double epsilons[POINTS];
    double bounds[2][POINTS];
    dpi_estimator estimators[2][SAMPLED];
    dpi_sums sums[2][SAMPLED];
    segment segments[2 * SAMPLED / SEGMENT];
    int segment_count;
} curve_job;

/* Where the remove direction's range falls to `delta`, kept between the two. */
static double epsilon_of_range(const dpi_model *model, double delta, double least, double most) {
    dpi_query query = {DPI_FIND_EPSILON, 0, delta, model->plan->sigma};
    return fmin(fmax(exp(dpi_range_root(model, query, (dpi_range_goal){1, 0.01, true})), least),
                most);
}

static void place_points(curve_job *state, double floor) {
    const dpi_model *model = &state->engine->source.model;
    const double middle =
        epsilon_of_range(model, state->aim.delta / 10, 1e-4, DPI_MAX_CHORD_EPSILON / 2);
    const double last = epsilon_of_range(model, floor / 10, 1.1 * middle,
                                         fmin(8 * middle, DPI_MAX_CHORD_EPSILON - 1));
    for (int i = 0; i < POINTS; i++) {
        double epsilon = i < SAMPLED
                             ? middle * i / SAMPLED
                             : middle + (last - middle) * (i - SAMPLED) / (POINTS - 1 - SAMPLED);
        state->epsilons[i] = epsilon;
        for (dpamp_direction direction = 0; direction < 2; direction++) {
            state->bounds[direction][i] =
                dpi_least_range(model, direction, model->plan->sigma, epsilon);
        }
    }
}

/* Neighbouring segments that have the same tilt become one. */
static void choose_tilts(curve_job *state, dpamp_direction direction) {
    const dpi_model *model = &state->engine->source.model;
    const double sigma = model->plan->sigma;
    dpi_estimator *estimators = state->estimators[direction];
    for (int first = 0; first < SAMPLED; first += SEGMENT) {
        const double centre = state->epsilons[first + SEGMENT / 2];
        const bool takes_counts =
            direction == DPAMP_DIRECTION_ADD && dpi_model_has_dummies(model) &&
            state->bounds[DPAMP_DIRECTION_REMOVE][first + SEGMENT] > 100 * PLAIN_REACH;
        const double order =
            takes_counts ? 0 : dpi_estimator_narrowest(model, direction, sigma, centre).order;
        for (int i = first; i < first + SEGMENT; i++) {
            estimators[i] =
                dpi_estimator_of_order(model, direction, sigma, state->epsilons[i], order);
        }
        if (first == 0 || order != estimators[first - 1].order) {
            state->segments[state->segment_count++] = (segment){direction, first, 0};
        }
        state->segments[state->segment_count - 1].count += SEGMENT;
    }
}

/* A bound also serves every larger epsilon. */
static void lower_from(curve_job *state, dpamp_direction direction, int first, double bound) {
    for (int i = first; i < POINTS; i++) {
        state->bounds[direction][i] = fmin(state->bounds[direction][i], bound);
    }
}

static double mean_at(const curve_job *state, dpamp_direction direction, int point) {
    const dpi_sums *sums = &state->sums[direction][point];
    return sums->samples > 0 ? fmin(dpi_sums_mean(sums), state->bounds[direction][point]) : 0;
}

static double estimate_at(const curve_job *state, int point) {
    return fmax(mean_at(state, DPAMP_DIRECTION_REMOVE, point),
                mean_at(state, DPAMP_DIRECTION_ADD, point));
}

static double weight_at(dpi_curve_aim aim, double bound) {
    if (aim.is_brief) {
        return bound < aim.delta / 300 ? 0.1 : bound < aim.delta / 2 ? 4 : 0.5;
    }
    return bound < aim.delta / 30 ? 0.1 : bound < 30 * aim.delta ? 2 : 1;
}

/* About the share of epsilon that more samples could gain, where this direction is the larger.
 * Delta moves some 1 - log(delta) times as fast, and counts for more near the one asked for. */
static double gain_of(const curve_job *state, const segment *part) {
    double most = 0;
    for (int i = part->first; i < part->first + part->count; i++) {
        const double bound = state->bounds[part->direction][i];
        if (bound >= state->bounds[!part->direction][i]) {
            double least =
                estimate_at(state, i) + state->estimators[part->direction][i].normal.floor;
            double gap = log(bound / fmax(least, bound / M_E));
            most = fmax(most, weight_at(state->aim, bound) * gap / (1 - log(bound)));
        }
    }
    return most;
}

/* It doubles its samples, or takes half of what the limits leave, unless that adds too few. */
static uint64_t next_samples(const curve_job *state, const segment *part) {
    const uint64_t drawn = state->sums[part->direction][part->first].samples;
    const uint64_t left = dpi_engine_affords_shared(
        state->engine, &state->estimators[part->direction][part->first], part->count);
    const uint64_t count = dpi_smaller(drawn > FIRST_SAMPLES ? drawn : FIRST_SAMPLES, left / 2);
    return count >= drawn / 8 + DPI_LANES ? count : 0;
}

/* The segment that gains most for its work, or NULL if none is worth it. */
static const segment *most_promising(const curve_job *state) {
    const dpi_engine *engine = state->engine;
    const segment *best = NULL;
    double least_price = 1;
    for (const segment *part = state->segments; part < state->segments + state->segment_count;
         part++) {
        const dpi_estimator *estimator = &state->estimators[part->direction][part->first];
        double samples = (double)state->sums[part->direction][part->first].samples + 1;
        double price = samples * GAIN_FOR_THE_BUDGET * dpi_engine_share_of(engine, estimator);
        double gain = gain_of(state, part);
        if (gain > LEAST_GAIN && price < least_price * gain && next_samples(state, part) > 0) {
            least_price = price / gain;
            best = part;
        }
    }
    return best;
}

static dpamp_status sample_segment(curve_job *state, const segment *part) {
    const dpi_estimator *estimators = &state->estimators[part->direction][part->first];
    dpi_sums *sums = &state->sums[part->direction][part->first];
    DPI_TRY(dpi_engine_draw_shared(state->engine, estimators, part->count,
                                   DPI_USE_CURVE + 1 + (uint64_t)part->first, sums->samples,
                                   next_samples(state, part), sums));
    for (int i = 0; i < part->count; i++) {
        lower_from(state, part->direction, part->first + i,
                   dpi_bets_bound(&estimators[i], &sums[i], state->failure));
    }
    return DPAMP_OK;
}

static dpamp_status sample_until(curve_job *state, double share) {
    const dpi_estimator *plain = state->estimators[DPAMP_DIRECTION_ADD];
    const segment *part = NULL;
    while (dpi_engine_affords(state->engine, plain, share) > 0 &&
           (part = most_promising(state)) != NULL) {
        DPI_TRY(sample_segment(state, part));
    }
    return DPAMP_OK;
}

/* One count of the add direction's tails bounds every point past its last threshold. It is drawn
 * only if that direction holds the curve up there, and from a stream that chose nothing. */
static dpamp_status sample_tails(curve_job *state) {
    const dpi_model *model = &state->engine->source.model;
    const double *adds = state->bounds[DPAMP_DIRECTION_ADD];
    int first = 1;
    while (first < SAMPLED - 1 && estimate_at(state, first) > 1e-3) {
        first++;
    }
    bool may_gain = false;
    for (int i = first; i < POINTS; i++) {
        may_gain |= adds[i] > state->bounds[DPAMP_DIRECTION_REMOVE][i];
    }
    const dpi_estimator plain =
        dpi_estimator_of_tails(model, model->plan->sigma, state->epsilons[first]);
    const uint64_t samples =
        dpi_smaller(dpi_engine_affords(state->engine, &plain, 1) / 8, MOST_TAIL_SAMPLES);
    if (!may_gain || samples == 0 || !dpi_model_is_gaussian(model)) {
        return DPAMP_OK;
    }
    dpi_sums sums = {0};
    DPI_TRY(dpi_engine_draw(state->engine, &plain, DPI_USE_CURVE, 0, samples, &sums));
    if (sums.samples == samples) {
        const dpi_probits probits = dpi_probits_of_sums(&plain, &sums, state->failure);
        for (int i = first; i < POINTS; i++) {
            lower_from(state, DPAMP_DIRECTION_ADD, i,
                       dpi_probits_bound(&probits, state->epsilons[i]));
        }
    }
    return DPAMP_OK;
}

static double estimated_epsilon(const curve_job *state) {
    for (int i = 1; i < SAMPLED; i++) {
        const double before = estimate_at(state, i - 1);
        const double here = estimate_at(state, i);
        if (here <= state->aim.delta) {
            bool crosses = before > state->aim.delta && here > 0;
            return crosses ? state->epsilons[i - 1] + state->epsilons[1] *
                                                          log(before / state->aim.delta) /
                                                          log(before / here)
                           : 0;
        }
    }
    return 0;
}

/* The bound at the first point that has no samples, or whose samples put delta below a quarter of
 * it: the rule by which a query is loose. */
static double first_loose_delta(const curve_job *state) {
    for (int i = 0;; i++) {
        const double bound = fmax(state->bounds[0][i], state->bounds[1][i]);
        if (i == SAMPLED || 4 * estimate_at(state, i) < bound) {
            return bound;
        }
    }
}

static dpamp_status certify(curve_job *state, dpi_curve *curve) {
    *curve = (dpi_curve){.failure = fmin(DPI_FAILURE_SHARE * state->aim.delta, MOST_FAILURE),
                         .is_brief = state->aim.is_brief};
    state->failure = curve->failure / (2 * SAMPLED + 2);
    dpi_model_use_normals(&state->engine->source.model, 100 * curve->failure, PLAIN_REACH);
    place_points(state, curve->failure);
    choose_tilts(state, DPAMP_DIRECTION_REMOVE);
    choose_tilts(state, DPAMP_DIRECTION_ADD);
    dpi_engine *engine = state->engine;
    dpi_engine_begin(engine, "curve", (double)dpi_engine_affords(engine, *state->estimators, 0.3));
    DPI_TRY(sample_until(state, 0.02));
    DPI_TRY(sample_tails(state));
    DPI_TRY(sample_until(state, 1));
    for (int i = 0; i < POINTS; i++) {
        double delta = fmax(state->bounds[0][i], state->bounds[1][i]) + curve->failure;
        curve->points[i] = (dpi_point){state->epsilons[i], fmin(delta * (1 + 1e-15), 1)};
    }
    curve->count = dpi_chords_hull(curve->points, POINTS);
    curve->samples = engine->drawn;
    curve->loose_below = first_loose_delta(state);
    return DPAMP_OK;
}

dpamp_status dpi_montecarlo_curve(const dpi_settings *settings, const dpamp_plan *plan,
                                  dpi_curve_aim aim, dpi_curve *curve, double *estimate) {
    curve_job *state = DPI_NEW(curve_job, 1);
    if (state == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    dpi_engine engine;
    state->engine = &engine;
    state->aim = aim;
    dpamp_status status = dpi_engine_prepare(&engine, settings, plan);
    if (status == DPAMP_OK) {
        status = certify(state, curve);
        *estimate = estimated_epsilon(state);
    }
    dpi_engine_release(&engine);
    dpi_free(state);
    return status;
}

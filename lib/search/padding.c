#include "search/padding.h"

#include "account/plan_facts.h"
#include "base/limits.h"
#include "search/baseline.h"
#include "search/dummies.h"
#include "search/tuning.h"

#include <math.h>

/* The search moves in the logarithms of these. */
enum {
    RATE,
    MEAN,
    SHAPE,
    AXES
};

#define LEAST_MEAN 1e-2
#define LEAST_SHAPE 1.5

/* Near its least, the noise is too flat for finer trials to choose a better plan. */
#define TRIAL_ACCURACY 2e-3

/* A trial costs the root of its steps over its accuracy, so longer runs get rougher ones. So does
 * an allocation, whose trials cost more. */
#define FINELY_TRIED_STEPS 1e4
#define ROUGHEST_TRIAL 1e-2

enum {
    USUAL_TRIALS = 40,
    MOST_ROUNDS = 12,
    MOST_STARTS = 8,
    MOST_RATES_REFUSED = 256
};

typedef struct trial {
    double at[AXES];
    double noise; /* per kept record; infinite if no sigma meets the budget */
} trial;

typedef struct search {
    dpi_search_state *state;
    dpi_rating rating;
    const dpamp_plan *base;
    dpamp_builder *builder;
    bool moves[AXES];
    int trials;
    trial best;
    dpamp_result result; /* of the best */
} search;

static double clamp(double value, double least, double most) {
    return fmin(fmax(value, least), most);
}

static double full_batch_rate(const search *tuner) {
    return log(dpi_plan_pools(tuner->base) * (double)tuner->base->max_batch /
               (double)tuner->base->records);
}

/* A fraction of a participation costs nearly as much as the whole, unless it is the only one. */
static bool keeps_whole_participations(const search *tuner) {
    const dpamp_plan *base = tuner->base;
    return base->schedule->has_exact_participations &&
           (!base->schedule->takes_fractions ||
            exp(full_batch_rate(tuner)) * (double)base->shape.steps >= 1);
}

static double nearest_allowed(const search *tuner, int axis, double value) {
    double steps = (double)tuner->base->shape.steps;
    if (axis == MEAN) {
        return clamp(value, log(LEAST_MEAN), log(DPI_MAX_DUMMY_MEAN / 2));
    }
    if (axis == SHAPE) {
        return clamp(value, log(LEAST_SHAPE), log(DPI_POISSON_SHAPE));
    }
    if (keeps_whole_participations(tuner)) {
        return log(clamp(round(exp(value) * steps), 1, steps) / steps);
    }
    return clamp(value, log(1e-3 / (double)tuner->base->records), 0);
}

static dpamp_status build_plan(const search *tuner, const double *at, dpamp_plan **plan) {
    if (tuner->moves[RATE]) {
        double rate = exp(at[RATE]);
        DPI_TRY(dpamp_builder_set_rate(
            tuner->builder, keeps_whole_participations(tuner) ? rate : dpi_to_digits(rate, 4)));
    }
    if (tuner->moves[MEAN]) {
        dpi_count_law law = dpi_typed_law(exp(at[MEAN]), exp(at[SHAPE]));
        DPI_TRY(dpamp_builder_set_dummies(tuner->builder, law.kind, law.mean, law.shape));
    }
    return dpamp_builder_build(tuner->builder, plan);
}

/* Free the plan even if this fails. */
static dpamp_status build_padded(const search *tuner, const double *at, dpi_padded *padded) {
    DPI_TRY(build_plan(tuner, at, &padded->plan));
    const dpamp_plan *plan = padded->plan;
    dpi_step_rates rates;
    DPI_TRY(
        dpi_step_rates_find(&tuner->state->settings.context, plan->schedule, &plan->shape, &rates));
    padded->use = dpi_slot_use_of(plan, &rates, &plan->dummies);
    return DPAMP_OK;
}

/* Where the rate is searched, the host pays for full batches whatever they hold. */
static double noise_of(const search *tuner, const dpi_padded *padded) {
    const dpamp_plan *plan = padded->plan;
    double noise = padded->result.sigma / (plan->shape.rate * padded->use.kept_share);
    return tuner->moves[RATE] ? noise : noise * dpi_price_of_dummies(plan, &plan->dummies);
}

static dpamp_status rate_coarsely(search *tuner, dpi_padded *padded) {
    dpi_search_state *state = tuner->state;
    const dpi_settings fine = state->settings;
    double length = (double)dpamp_plan_steps(tuner->base) / FINELY_TRIED_STEPS;
    double cost = fmax(length, tuner->base->schedule->has_exact_participations ? 2 : 1);
    state->settings.accuracy = fmax(fine.accuracy, fmin(cost * TRIAL_ACCURACY, ROUGHEST_TRIAL));
    state->settings.context.progress = NULL;
    dpamp_status status =
        dpi_search_rate(state, &tuner->rating, padded->plan, tuner->result.sigma, &padded->result);
    state->settings = fine;
    return status;
}

/* Scores `candidate`, and keeps it if it is the best so far. Once the work ends, all are worse. */
static dpamp_status try_out(search *tuner, trial *candidate) {
    DPI_TRY(dpi_report_progress(&tuner->state->settings.context,
                                tuner->moves[MEAN] ? "searching dummies" : "searching rates",
                                1 - exp(-2.0 * tuner->trials++ / USUAL_TRIALS)));
    candidate->noise = INFINITY;
    if (isfinite(tuner->best.noise) && dpi_search_must_end(tuner->state, tuner->rating.allowance)) {
        return DPAMP_OK;
    }
    dpi_padded padded = {0};
    dpamp_status status = build_padded(tuner, candidate->at, &padded);
    status = status == DPAMP_OK ? rate_coarsely(tuner, &padded) : status;
    candidate->noise = status == DPAMP_OK ? noise_of(tuner, &padded) : INFINITY;
    dpamp_plan_free(padded.plan);
    if (candidate->noise < tuner->best.noise) {
        tuner->best = *candidate;
        tuner->result = padded.result;
    }
    return dpi_search_pass_over(tuner->state, status);
}

static dpamp_status try_step(search *tuner, trial from, int axis, double step, trial *moved) {
    *moved = from;
    moved->at[axis] = nearest_allowed(tuner, axis, from.at[axis] + step);
    return moved->at[axis] == from.at[axis] ? DPAMP_OK : try_out(tuner, moved);
}

/* Tries the vertex of the parabola through three trials, of which the middle one is the lowest. */
static dpamp_status try_vertex(search *tuner, int axis, trial one, trial middle, trial other) {
    double to_one = one.at[axis] - middle.at[axis];
    double to_other = other.at[axis] - middle.at[axis];
    double pull_one = (other.noise - middle.noise) * to_one;
    double pull_other = (one.noise - middle.noise) * to_other;
    double step = (pull_one * to_one - pull_other * to_other) / (2 * (pull_one - pull_other));
    if (!isfinite(step) || fabs(step) < fabs(to_one - to_other) / 32) {
        return DPAMP_OK;
    }
    return try_step(tuner, middle, axis, step, &one);
}

/* Walks downhill from the best trial, in growing steps, until the noise rises again. */
static dpamp_status descend(search *tuner, int axis, double step) {
    trial middle = tuner->best;
    trial behind;
    trial ahead;
    DPI_TRY(try_step(tuner, middle, axis, step, &ahead));
    if (!(ahead.noise < middle.noise)) {
        behind = ahead;
        step = -step;
        DPI_TRY(try_step(tuner, middle, axis, step, &ahead));
    }
    while (ahead.noise < middle.noise) {
        behind = middle;
        middle = ahead;
        step *= 1.6;
        DPI_TRY(try_step(tuner, middle, axis, step, &ahead));
    }
    return try_vertex(tuner, axis, behind, middle, ahead);
}

/* A batch's size varies by the root of its mean, and the noise changes on that scale. */
static double rate_scale(const search *tuner) {
    return 1 / sqrt((double)tuner->base->max_batch + 1);
}

/* A bound costs milliseconds, so its rounds go on while they gain anything that can be seen. A
 * forecast's shape stays as it was guessed, since the floor under delta decides it. */
static dpamp_status descend_in_turn(search *tuner) {
    const bool is_forecast = tuner->result.kind == DPAMP_KIND_ESTIMATE;
    const double least_gain = is_forecast ? 2 * DPI_LEAST_GAIN : TRIAL_ACCURACY / 4;
    tuner->moves[SHAPE] = tuner->moves[MEAN] && !is_forecast;
    double steps[AXES] = {2 * rate_scale(tuner), 0.4, 0.4};
    for (int round = 0; round < MOST_ROUNDS; round++) {
        double before = tuner->best.noise;
        if (tuner->moves[RATE] && keeps_whole_participations(tuner)) {
            double participations = exp(tuner->best.at[RATE]) * (double)tuner->base->shape.steps;
            steps[RATE] = fmax(steps[RATE], 1 / participations);
        }
        for (int axis = 0; axis < AXES; axis++) {
            DPI_TRY(tuner->moves[axis] ? descend(tuner, axis, steps[axis]) : DPAMP_OK);
            steps[axis] *= round < 3 ? 0.5 : 1;
        }
        if ((round > 0 || is_forecast) && tuner->best.noise > before * (1 - least_gain)) {
            break;
        }
    }
    return DPAMP_OK;
}

static void place_law(const dpi_count_law *law, trial *start) {
    start->at[MEAN] = log(law->mean);
    start->at[SHAPE] = log(law->shape > 0 ? law->shape : DPI_POISSON_SHAPE);
}

/* Lowers the rate from that of a full batch until the schedule and its separation allow it. */
static dpamp_status build_first(const search *tuner, trial *start, dpamp_plan **plan) {
    const double one = 1 / (double)tuner->base->shape.steps;
    double rate = exp(nearest_allowed(tuner, RATE, full_batch_rate(tuner)));
    dpamp_status status = DPAMP_INVALID;
    for (int refused = 0; refused < MOST_RATES_REFUSED && rate > 0; refused++) {
        start->at[RATE] = nearest_allowed(tuner, RATE, log(rate));
        status = build_plan(tuner, start->at, plan);
        if (status != DPAMP_INVALID && status != DPAMP_UNSUPPORTED) {
            break;
        }
        rate = keeps_whole_participations(tuner) ? fmin(rate - one, 0.97 * rate) : 0.9 * rate;
    }
    return status;
}

static dpamp_status guess_law(const search *tuner, trial *start) {
    const dpi_search_state *state = tuner->state;
    dpamp_plan *plan = NULL;
    DPI_TRY(build_first(tuner, start, &plan));
    double plain_sigma = 0;
    dpi_count_law law = plan->dummies;
    dpamp_status status =
        dpi_baseline_sigma(&state->settings.context, plan, state->target, &plain_sigma);
    status = status == DPAMP_OK ? dpi_guess_dummies(state, plan, plain_sigma, &law) : status;
    dpamp_plan_free(plan);
    place_law(&law, start);
    return status;
}

/* Where the guess meets no budget, more dummies with a lighter tail may. */
static dpamp_status start_with_dummies(search *tuner) {
    trial start = {0};
    DPI_TRY(guess_law(tuner, &start));
    for (int i = 0; i < MOST_STARTS && isinf(tuner->best.noise); i++) {
        DPI_TRY(try_out(tuner, &start));
        start.at[MEAN] = nearest_allowed(tuner, MEAN, start.at[MEAN] + 1);
        start.at[SHAPE] = nearest_allowed(tuner, SHAPE, start.at[SHAPE] + 1);
    }
    return DPAMP_OK;
}

/* Direct accounting has two valleys: batches that are seldom cut, and batches that always are. */
static dpamp_status start_without_dummies(search *tuner) {
    const double deviations[] = {-3, -5, -1.5, 0, 6};
    for (size_t i = 0; i < sizeof deviations / sizeof *deviations; i++) {
        double rate = full_batch_rate(tuner) + deviations[i] * rate_scale(tuner);
        trial start = {.at = {nearest_allowed(tuner, RATE, rate)}};
        DPI_TRY(try_out(tuner, &start));
    }
    return DPAMP_OK;
}

/* Free the plan even if this fails. */
static dpamp_status run_search(search *tuner, dpi_padded *tuned) {
    if (tuner->moves[RATE]) {
        DPI_TRY(tuner->moves[MEAN] ? start_with_dummies(tuner) : start_without_dummies(tuner));
    }
    if (isinf(tuner->best.noise)) {
        return dpi_search_give_up(tuner->state, "no plan that was tried meets the budget");
    }
    DPI_TRY(descend_in_turn(tuner));
    DPI_TRY(build_padded(tuner, tuner->best.at, tuned));
    tuned->result = tuner->result;
    return tuned->result.kind == DPAMP_KIND_ESTIMATE
               ? DPAMP_OK
               : dpi_search_bound(tuner->state, tuned->plan, tuner->state->target.delta,
                                  &tuned->result);
}

static dpamp_status tune(search *tuner, dpi_padded *tuned) {
    DPI_TRY(dpamp_builder_from_plan(tuner->base, &tuner->builder));
    dpi_padded found = {0};
    dpamp_status status = run_search(tuner, &found);
    dpamp_builder_free(tuner->builder);
    if (status != DPAMP_OK) {
        dpamp_plan_free(found.plan);
        return status;
    }
    *tuned = found;
    return DPAMP_OK;
}

dpamp_status dpi_tune_dummies(dpi_search_state *state, dpi_rating rating, const dpi_padded *start,
                              dpi_padded *tuned) {
    search tuner = {state, rating, start->plan, .moves[MEAN] = true, .result = start->result};
    place_law(&start->plan->dummies, &tuner.best);
    tuner.best.noise = noise_of(&tuner, start);
    return tune(&tuner, tuned);
}

dpamp_status dpi_tune_rate(dpi_search_state *state, dpi_rating rating, const dpamp_plan *base,
                           dpi_padded *tuned) {
    search tuner = {state, rating, base, .moves = {true, dpi_plan_has_dummies(base)},
                    .best.noise = INFINITY};
    return tune(&tuner, tuned);
}

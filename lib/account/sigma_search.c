/* Finds sigma by secant steps on log epsilon against log sigma, first at a rough accuracy. The
 * sigma that is returned was itself checked, by the same query that dpamp_epsilon makes. */
#include "account/bound.h"

#include <math.h>

#define MAX_TRIALS 100

/* The part of the accuracy that the search may leave unused; the bound itself takes 0.65. */
#define SEARCH_SHARE 0.3

/* A slope is trusted within this factor of where it was measured. */
#define NEAR 1.3

/* Below this slope, the bound's own error would move sigma by more than the accuracy. */
#define LEAST_SLOPE 0.8

/* Of the context's budget. Once it is spent, the first sigma that passes is the answer. */
#define BUDGET_SHARE 0.4
#define LEAST_BUDGET 4e9

typedef struct sigma_search {
    double sigma; /* the next to try */
    double least; /* the sigmas that the plan may have */
    double most;
    double slope;
    double measured_at[2]; /* the two sigmas that gave the slope */
    double work;
    bool has_passed;
    bool is_spent;
    int hurried_trials;
    dpamp_result result; /* of the least sigma that passed, or else of the last trial */
    dpamp_result
        rough; /* the same at the rough accuracy, for a search that is then stopped; or 0s */
} sigma_search;

/* The central limit theorem makes the run a Gaussian whose squared shift is log E L^2. */
static double first_guess(const dpi_subject *subject, dpi_query query) {
    double depth = -1.4 * log(query.delta);
    double shift = sqrt(depth + 2 * query.epsilon) - sqrt(depth);
    dpi_recipe recipe = dpi_plan_recipe(subject->plan, subject->steps);
    dpi_recipe_term term = recipe.terms[recipe.terms[0].repeats == 0];
    double repeats = (double)(recipe.terms[0].repeats + recipe.terms[1].repeats);
    double dilution = pow(term.rate * dpi_outer_rate(&term), 2) / (double)term.choices;
    double each = log1p(expm1(fmin(shift * shift / repeats, 500)) / dilution);
    double one_record = each > 0 ? sqrt((double)term.joined * subject->plan->overlap / each) : 1;
    return one_record * (double)dpi_plan_chain(subject->plan);
}

/* Upwards, to as many digits as the accuracy needs, so that it can be typed back in. */
static double round_sigma(const sigma_search *state, double accuracy) {
    double sigma = fmin(fmax(state->sigma, state->least), state->most);
    double scale = pow(10, fmax(0, ceil(2 - log10(accuracy)) - floor(log10(sigma))));
    return fmin(fmax(ceil(sigma * scale * (1 - 1e-15)) / scale, state->least), state->most);
}

/* Falls back on halving where the secant leaves the bracket, or is slow to close it. Without a
 * bracket the steps grow, so that a plateau is crossed. */
static double next_sigma(double sigma, double step, double failed, double passed, int trial,
                         double tolerance) {
    bool is_bracketed = failed > 0 && isfinite(passed);
    double size = fabs(step);
    if (!is_bracketed && trial > 1) {
        size = fmax(size, tolerance * pow(4, trial - 2));
    }
    double next = sigma * exp(copysign(fmin(size, 2 + trial), sigma == passed ? -1 : 1));
    if (is_bracketed && (!(next > failed && next < passed) || (trial > 5 && trial % 2 == 0))) {
        return sqrt(failed * passed);
    }
    return next;
}

static bool knows_slope(const sigma_search *state, double sigma) {
    return fabs(log(state->measured_at[0] / sigma)) < log(NEAR) &&
           fabs(log(state->measured_at[1] / sigma)) < log(NEAR);
}

static dpamp_status try_sigma(dpi_settings settings, const dpi_subject *subject, dpi_query query,
                              sigma_search *state, dpamp_result *result) {
    settings.earlier_work += state->work;
    DPI_TRY(dpi_bound(&settings, subject, query, result));
    state->work += result->work;
    const dpamp_context *context = &settings.context;
    bool is_stopped = dpi_may_stop(context, settings.earlier_work + result->work);
    state->hurried_trials += is_stopped;
    state->is_spent =
        is_stopped ||
        state->work > fmax(BUDGET_SHARE * dpi_context_operations(context), LEAST_BUDGET);
    return DPAMP_OK;
}

/* Trials in a hurry are quick, so a few are worth making for a sigma that is far too large. */
static bool gives_up(const sigma_search *state, dpi_query query) {
    bool may_try_again = state->hurried_trials > 0 && state->hurried_trials <= 2 &&
                         state->result.epsilon < 0.9 * query.epsilon;
    return state->is_spent && state->has_passed && !may_try_again;
}

/* `accuracy` is the one that is asked of sigma, and the settings have the one for each epsilon. */
static dpamp_status run_search(const dpi_settings *settings, const dpi_subject *subject,
                               dpi_query query, double accuracy, sigma_search *state) {
    double tolerance = SEARCH_SHARE * accuracy;
    double failed = 0;
    double passed = INFINITY;
    double last_sigma = 0;
    double last_miss = NAN;
    for (int trial = 0; trial < MAX_TRIALS; trial++) {
        double sigma = round_sigma(state, accuracy);
        dpamp_result result;
        DPI_TRY(try_sigma(*settings, subject, (dpi_query){DPI_FIND_EPSILON, 0, query.delta, sigma},
                          state, &result));
        bool passes = result.epsilon <= query.epsilon;
        *(passes ? &passed : &failed) = sigma;
        if (!state->has_passed || (passes && sigma <= state->result.sigma)) {
            state->result = result;
            state->has_passed = passes;
        }
        if (state->hurried_trials > 0 && state->rough.sigma > 0 &&
            (!state->has_passed || state->rough.sigma < state->result.sigma)) {
            state->result = state->rough;
            state->has_passed = true;
        }
        /* Where epsilon moves less than sigma does, it must come closer. */
        double miss = log(result.epsilon / query.epsilon);
        double slope = (miss - last_miss) / log(sigma / last_sigma);
        if (isfinite(slope) &&
            fabs(log(sigma / last_sigma)) * fmin(1, -state->slope) > 2 * settings->accuracy) {
            state->slope = fmin(slope, -1e-9);
            state->measured_at[0] = sigma;
            state->measured_at[1] = last_sigma;
        }
        double allowed = tolerance * fmin(1, -state->slope);
        bool is_close = passes && -miss <= allowed;
        if ((is_close && knows_slope(state, sigma)) || passed <= failed * (1 + tolerance) ||
            passed <= state->least * (1 + tolerance) || failed >= state->most ||
            gives_up(state, query)) {
            break;
        }
        double step = is_close ? 4 * accuracy : (miss + allowed / 2) / state->slope;
        step = state->is_spent && !passes ? fabs(step) + 0.02 * (trial + 1) : step;
        state->sigma = next_sigma(sigma, step, failed, passed, trial, tolerance);
        last_sigma = sigma;
        last_miss = miss;
    }
    state->sigma = state->result.sigma;
    return DPAMP_OK;
}

/* Whether an epsilon to this accuracy leaves sigma, or the verdict that there is none, in doubt. */
static bool needs_finer(const sigma_search *state, dpi_query query, double accuracy, double used) {
    if (!state->has_passed) {
        return state->result.epsilon < query.epsilon * (1 + used);
    }
    return state->result.epsilon > query.epsilon * (1 - accuracy) &&
           used * LEAST_SLOPE > -state->slope * accuracy;
}

dpamp_status dpi_find_sigma(const dpi_settings *settings, const dpi_subject *subject,
                            dpi_query query, dpamp_result *result) {
    bool has_guess = query.sigma > 0;
    sigma_search state = {.sigma = has_guess ? query.sigma : first_guess(subject, query),
                          .slope = -1.5};
    dpi_plan_sigma_range(subject->plan, &state.least, &state.most);
    dpi_settings each = *settings;
    each.refines_both_directions = false;
    if (!has_guess && settings->accuracy < DPI_ROUGH_ACCURACY / 2) {
        each.accuracy = DPI_ROUGH_ACCURACY;
        DPI_TRY(run_search(&each, subject, query, DPI_ROUGH_ACCURACY, &state));
        each.accuracy = settings->accuracy;
    }
    if (!state.is_spent || !state.has_passed) {
        state.rough = state.has_passed ? state.result : (dpamp_result){0};
        state.has_passed = false;
        DPI_TRY(run_search(&each, subject, query, settings->accuracy, &state));
    }
    bool is_in_doubt = needs_finer(&state, query, settings->accuracy, each.accuracy);
    for (int round = 0; is_in_doubt && !state.is_spent && round < DPI_MOST_FINER_ROUNDS; round++) {
        each.accuracy /= DPI_FINER_ACCURACY;
        DPI_TRY(run_search(&each, subject, query, settings->accuracy, &state));
        is_in_doubt = needs_finer(&state, query, settings->accuracy, each.accuracy);
    }
    if (!state.has_passed) {
        return DPI_FAIL(DPAMP_INACCURATE, "epsilon",
                        "no sigma gives epsilon %g at delta %g; even sigma %g gives %g%s%s",
                        query.epsilon, query.delta, state.result.sigma, state.result.epsilon,
                        state.result.note[0] != '\0' ? ": " : "", state.result.note);
    }
    *result = state.result;
    result->epsilon = query.epsilon;
    result->work = state.work;
    if (is_in_doubt || state.is_spent) {
        result->is_loose = true;
        dpi_result_add_note(
            result, state.is_spent ? "the search was stopped, or ran out of work; more work "
                                     "would lower sigma"
                                   : "epsilon hardly falls with sigma here, so a smaller sigma "
                                     "may meet it too; a larger epsilon or more dummies would "
                                     "lower it far more");
    }
    return DPAMP_OK;
}

dpamp_status dpi_pld_answer(const dpi_settings *settings, const dpamp_plan *plan, dpi_query query,
                            dpamp_result *result) {
    dpi_settings by_pld = *settings;
    by_pld.method = DPAMP_METHOD_PLD;
    by_pld.refines_both_directions = false;
    dpi_subject subject = dpi_subject_of(NULL, plan);
    return query.unknown == DPI_FIND_SIGMA ? dpi_find_sigma(&by_pld, &subject, query, result)
                                           : dpi_bound(&by_pld, &subject, query, result);
}

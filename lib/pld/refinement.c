#include "pld/refinement.h"

#include "base/limits.h"

#include <math.h>

/* Parts of the allowed error. What is left over covers the estimates' own error: rounding can add
 * half as much variance again as it does on average. */
#define AIMED_SHARE 0.5
#define ACCEPTED_SHARE 0.65
#define TAIL_SHARE 0.01

/* One pass divides the variance by at most this, so a costly grid is always sized from a fair one.
 */
#define MOST_REFINEMENT 1e4

/* A rough grid overrates what is needed. Where the work goes with 1 / variance, a pass with so many
 * times the variance costs less than that mistake. */
#define DRY_RUN 24

dpi_refinement dpi_refinement_start(const dpi_goal *goal, dpi_question question,
                                    const dpi_extent *extent) {
    dpi_outright known = dpi_question_outright(question, extent, goal->accuracy);
    if (question.asked == DPI_ASK_EPSILON && question.given >= goal->pld->variation) {
        known = (dpi_outright){0, true, NULL};
    }
    return (dpi_refinement){.question = question,
                            .best = known.bound,
                            .best_before = known.bound,
                            .last = {.pass = -1, .excess = INFINITY},
                            .is_over = known.is_final,
                            .looseness = known.looseness};
}

/* A delta near 1 has no slope to show that the roundings have shifted the whole loss. */
static double most_variance(const dpi_goal *goal, dpi_question question) {
    return question.asked == DPI_ASK_EPSILON ? INFINITY : 0.02 * sqrt(goal->pld->spread);
}

void dpi_refinement_first_resolution(const dpi_goal *goal, dpi_question question,
                                     dpi_resolution *wanted) {
    bool knows_scale = question.asked == DPI_ASK_EPSILON || question.asked == DPI_ASK_POWER;
    wanted->variance =
        fmin(wanted->variance, fmin(goal->pld->spread / 32, most_variance(goal, question)));
    wanted->tail = fmin(wanted->tail, knows_scale ? 1e-4 * question.given : 1e-20);
}

double dpi_refinement_epsilon(const dpi_refinement *refinement) {
    bool has_reading = refinement->last.pass >= 0;
    switch (refinement->question.asked) {
    case DPI_ASK_EPSILON:
        return refinement->best;
    case DPI_ASK_POWER:
        return has_reading ? refinement->last.reading.epsilon : -log(refinement->question.given);
    case DPI_ASK_SWAPPED_POWER:
        return has_reading ? refinement->last.reading.epsilon : 0;
    default:
        return refinement->question.given;
    }
}

/* The error in delta that the accuracy allows. */
static double allowed_error(const dpi_goal *goal, dpi_question question,
                            const dpi_reading *reading) {
    return goal->accuracy * dpi_question_scale(question, reading);
}

/* However sharp the profile, roundings rarely add up to more deviations than this (Azuma), and each
 * moves the loss by less than a step. */
static double most_deviations(const dpi_goal *goal, const dpi_reading *reading) {
    return sqrt(fmin(3 - 3 * log(reading->delta), 3 * goal->roundings));
}

/* Rounding keeps the mean of L, so it raises delta only through masses that it carries across
 * epsilon. Between far atoms there are none. */
static double rounding_error(const dpi_goal *goal, const dpi_profile *profile,
                             const dpi_attempt *attempt) {
    const dpi_reading *reading = &attempt->reading;
    double farthest = sqrt(attempt->variance) * most_deviations(goal, reading);
    double shift =
        attempt->variance / 2 + fmin(attempt->variance * (reading->sharpness - 1) / 2, farthest);
    double radius = attempt->variance + 2 * farthest + profile->step;
    double near = dpi_profile_mass_near(profile, reading->epsilon, radius);
    return fmin(shift * reading->slope, near * radius);
}

static double estimate_excess(const dpi_goal *goal, const dpi_refinement *refinement,
                              const dpi_profile *profile, const dpi_attempt *attempt) {
    dpi_question question = refinement->question;
    const dpi_reading *reading = &attempt->reading;
    if (refinement->best <= (question.asked == DPI_ASK_EPSILON ? 0 : DPI_MIN_DELTA)) {
        return 0;
    }
    if (isinf(reading->epsilon) || !attempt->is_resolved ||
        attempt->variance > 2 * most_variance(goal, question)) {
        return INFINITY;
    }
    double error = rounding_error(goal, profile, attempt) + reading->slack + attempt->tail;
    return fmin(error / allowed_error(goal, question, reading), INFINITY);
}

dpi_attempt dpi_refinement_read(const dpi_goal *goal, dpi_refinement *refinement,
                                const dpi_profile *profile, const dpi_attempt *grid) {
    dpi_attempt attempt = *grid;
    attempt.reading = dpi_question_read(refinement->question, profile, grid->variance);
    attempt.is_resolved &= attempt.reading.epsilon > profile->valid_from &&
                           attempt.reading.epsilon <= grid->most_epsilon;
    refinement->best =
        fmin(refinement->best, dpi_question_bound(refinement->question, attempt.reading.epsilon,
                                                  attempt.reading.delta));
    attempt.excess = estimate_excess(goal, refinement, profile, &attempt);
    return attempt;
}

/* Below where a profile is aimed, its slack rises like a wall. A point on that wall has a small
 * slack for its slope, and so looks accurate, however far the truth lies beyond it. */
static bool is_on_wall(const dpi_goal *goal, const dpi_reading *reading) {
    return reading->slack_slope > reading->slope / 8 &&
           reading->epsilon * reading->slack_slope > goal->accuracy * reading->delta;
}

bool dpi_attempt_is_fair(const dpi_goal *goal, dpi_question question, const dpi_attempt *attempt) {
    const dpi_reading *reading = &attempt->reading;
    if (attempt->excess > 0 && is_on_wall(goal, reading)) {
        return false;
    }
    double error = fmin(attempt->excess, 100) * allowed_error(goal, question, reading);
    return attempt->excess <= ACCEPTED_SHARE ||
           (attempt->is_resolved && reading->slack - reading->arithmetic < error / 8);
}

static bool is_round_off(const dpi_goal *goal, dpi_question question, const dpi_attempt *attempt) {
    const dpi_reading *reading = &attempt->reading;
    return reading->slack > attempt->excess * allowed_error(goal, question, reading) / 4;
}

static bool has_improved(const dpi_goal *goal, const dpi_refinement *refinement,
                         const dpi_attempt *attempt) {
    bool is_finer = attempt->variance < 0.9 * refinement->last.variance &&
                    !is_round_off(goal, refinement->question, attempt);
    return is_finer || attempt->excess < 0.9 * refinement->last.excess ||
           refinement->best < refinement->best_before * (1 - goal->accuracy / 16);
}

static const char *explain_looseness(const dpi_goal *goal, dpi_question question,
                                     const dpi_attempt *attempt) {
    if (isinf(attempt->reading.epsilon)) {
        return "the loss is too large, or delta too close to the chance of an infinite loss";
    }
    if (is_round_off(goal, question, attempt)) {
        return "round-off in double precision is too large beside delta";
    }
    return "a fine enough grid would pass the limit on its size, on memory or on work";
}

/* Grouping has the same effect as a larger shift, which counts for more the smaller delta is. */
static bool is_too_coarse(const dpi_goal *goal, dpi_question question, const dpi_attempt *attempt) {
    const dpi_reading *reading = &attempt->reading;
    double error = goal->pld->coarseness * fmax(1, -log(reading->delta) / 25) *
                   fmax(reading->epsilon * reading->slope, reading->delta);
    return attempt->excess > 0 &&
           error > (1 - ACCEPTED_SHARE) * allowed_error(goal, question, reading);
}

void dpi_refinement_record(const dpi_goal *goal, dpi_refinement *refinement,
                           const dpi_attempt *attempt) {
    dpi_question question = refinement->question;
    if (attempt->excess <= ACCEPTED_SHARE) {
        refinement->is_over = true;
        refinement->looseness =
            is_too_coarse(goal, question, attempt)
                ? "so many different mechanisms are composed that they were grouped coarsely"
                : NULL;
    } else {
        refinement->is_over = refinement->last.pass > 0 && !has_improved(goal, refinement, attempt);
        refinement->looseness = explain_looseness(goal, question, attempt);
    }
    refinement->last = *attempt;
    refinement->best_before = refinement->best;
}

static double needed_variance(const dpi_goal *goal, dpi_question question, const dpi_attempt *last,
                              double allowed) {
    const dpi_reading *reading = &last->reading;
    double shift = AIMED_SHARE * allowed / reading->slope;
    double azuma = pow(shift / (1 + most_deviations(goal, reading)), 2);
    double variance = fmin(fmax(2 * shift / reading->sharpness, fmin(azuma, shift)),
                           fmin(most_variance(goal, question), last->variance));
    if (goal->pld->allocates && variance < last->variance / (4 * DRY_RUN)) {
        variance *= DRY_RUN;
    }
    /* Steps come up to a fifth apart, so asking for a little less than before may change nothing.
     */
    if (last->overshoot > 1 && variance < last->variance) {
        variance = fmin(variance, 0.6 * last->variance);
    }
    return fmax(variance, last->variance / MOST_REFINEMENT) / last->overshoot;
}

void dpi_refinement_next_resolution(const dpi_goal *goal, const dpi_refinement *refinement,
                                    const double margins[2], dpi_resolution *next) {
    dpi_question question = refinement->question;
    const dpi_attempt *last = &refinement->last;
    double allowed = allowed_error(goal, question, &last->reading);
    double epsilon = dpi_refinement_epsilon(refinement);
    if (isinf(last->reading.epsilon) || !(allowed > 0)) {
        next->tail = fmin(next->tail, 1e-6 * last->tail);
        next->variance = fmin(next->variance, last->variance / 4);
        epsilon = INFINITY;
    } else {
        /* A delta that is mostly given-up tails says nothing of how much smaller the truth is. */
        bool finds_delta = question.asked == DPI_ASK_DELTA || question.asked == DPI_ASK_CURVE_DELTA;
        bool is_all_tail = finds_delta && last->tail > 0.01 * last->reading.delta;
        double tail = is_all_tail ? last->tail * last->tail : TAIL_SHARE * allowed;
        next->tail = fmin(next->tail, finds_delta ? tail : fmin(tail, last->tail));
        next->variance = fmin(next->variance, needed_variance(goal, question, last, allowed));
    }
    next->epsilon = fmax(next->epsilon, epsilon);
    for (int direction = 0; direction < 2; direction++) {
        next->reach[direction] =
            fmax(next->reach[direction], fmin(1.05 * epsilon + margins[direction], DPI_MAX_LOSS));
    }
}

#include "audit/attack_plan.h"

#include "account/plan_facts.h"
#include "base/memory.h"
#include "numeric/arithmetic.h"

/* Far above the rounding in a norm, an error or a chance that is summed over a run. */
static const double MARGIN = 1e-6;

/* The gradient's share of the clip norm, over sigma. */
static double unit_shift(const dpamp_plan *plan, double sigma) {
    return sqrt(1 - plan->clipping.adaptation.vote_share) / sigma;
}

/* A record that is drawn with X others survives the cut with a chance of B / max(B, X + 1). By
 * Jensen that is at least B / (B + E Y+) on average, where Y = X + 1 - B, and
 * E Y+ <= (E Y + sqrt(E Y^2)) / 2. With dummies the attack takes a data set of the one record. */
static double survival(const dpamp_plan *plan) {
    if (plan->max_batch == 0) {
        return 1;
    }
    const dpi_count_law *dummies = &plan->dummies;
    double mean = dpi_plan_has_dummies(plan) ? dummies->mean
                                             : (double)dpi_plan_sizes(plan).most *
                                                   plan->schedule->step_probability(&plan->shape);
    double variance = mean + (dummies->shape > 0 ? mean * mean / dummies->shape : 0);
    double most = (double)plan->max_batch;
    double excess = mean + 1 - most;
    return most / (most + (excess + sqrt(excess * excess + variance)) / 2) * (1 - MARGIN);
}

/* Disjoint columns show each participation alone, with the norm of the coefficients. */
static double column_norm(const dpamp_strategy *bands) {
    double squares = 0;
    for (uint64_t i = 0; i < bands->terms; i++) {
        squares += bands->values[i] * bands->values[i];
    }
    return sqrt(squares) * (1 - (double)(bands->terms + 4) * DPI_ROUND_OFF);
}

/* The part of the gradient that is not shared goes to one submodel, or to one unit of dropout. */
static void see_participation(dpi_binning binning, const dpi_split *split, double shift,
                              dpi_binned *pair) {
    const double shared = dpi_split_is_used(split) ? split->shared_fraction : 1;
    dpi_binned apart;
    dpi_binned_gaussian(binning, (dpi_shifts){sqrt(shared) * shift, 1, 1, false}, pair);
    dpi_binned_gaussian(binning, (dpi_shifts){sqrt(1 - shared) * shift, 1, 1, false}, &apart);
    if (split->keep_probability > 0) {
        dpi_binned_subsample(&apart, split->keep_probability * (1 - MARGIN));
    } else {
        dpi_binned_allocate(binning, &apart, split->parts);
    }
    dpi_binned_compose(binning, pair, &apart);
}

/* Whether a group's examples, or a replacement, fall in a step independently and add up there. */
static bool has_plain_steps(const dpamp_plan *plan) {
    return plan->schedule->step_probability != NULL && plan->shape.separation == 1 &&
           plan->max_batch == 0 && !dpi_split_is_used(&plan->split);
}

static void see_term(dpi_binning binning, const dpamp_plan *plan, dpi_recipe_term term,
                     double sigma, dpi_binned *pair) {
    const double shift = unit_shift(plan, sigma) * column_norm(plan->strategy);
    if (has_plain_steps(plan)) {
        uint64_t group = dpi_smaller(plan->people.group_size, DPI_MOST_BINNED_GROUP);
        dpi_shifts law = {shift, term.rate, group > 0 ? (int)group : 1,
                          plan->people.neighbours == DPAMP_NEIGHBOURS_REPLACE};
        dpi_binned_gaussian(binning, law, pair);
    } else {
        see_participation(binning, &plan->split, shift, pair);
        dpi_binned_subsample(pair, survival(plan));
        dpi_binned_repeat(binning, pair, term.joined);
        dpi_binned_subsample(pair, term.rate);
        dpi_binned_allocate(binning, pair, term.choices);
    }
    dpi_binned_repeat(binning, pair, term.repeats);
}

/* The attacker can add noise, so a stretch of steps may be given the largest of their sigmas. */
static void see_changing_sigma(dpi_binning binning, const dpamp_plan *plan, dpi_recipe_term term,
                               dpi_binned *pair) {
    const uint64_t steps = term.repeats;
    const uint64_t length = (steps - 1) / DPI_SIGMA_STRETCHES + 1;
    for (uint64_t first = 0; first < steps; first += length) {
        double sigma = 0;
        term.repeats = dpi_smaller(length, steps - first);
        for (uint64_t step = first; step < first + term.repeats; step++) {
            sigma = fmax(sigma, dpi_plan_step_sigma(plan, plan->sigma, step));
        }
        dpi_binned stretch;
        see_term(binning, plan, term, sigma, &stretch);
        dpi_binned_compose(binning, pair, &stretch);
    }
}

/* The recipe of a run that the attacker can follow, or one with no terms. Blocks of steps only
 * dominate a uniform draw, and the last columns of a banded C are cut short. */
static dpi_recipe attained_recipe(const dpamp_plan *plan, uint64_t steps) {
    const dpi_schedule *schedule = plan->schedule;
    const dpi_shape *shape = &plan->shape;
    const uint64_t whole_columns =
        dpi_strategy_is_identity(plan->strategy) ? steps : steps - steps % shape->separation;
    if (!dpi_plan_has_disjoint_columns(plan)) {
        return (dpi_recipe){0};
    }
    if (schedule->step_probability != NULL) {
        return dpi_plan_recipe(plan, whole_columns);
    }
    const dpi_recipe recipe = dpi_plan_recipe(plan, steps);
    const bool has_blocks = schedule->period == NULL && shape->participations != 1 &&
                            (recipe.terms[0].choices > 1 || recipe.terms[1].choices > 1);
    const bool is_attained = whole_columns == dpamp_plan_steps(plan) && !recipe.is_fallback &&
                             shape->extra_chance == 0 && !has_blocks;
    return is_attained ? recipe : (dpi_recipe){0};
}

/* The norm of C 1_S over the first steps, for a record of class 0 in a schedule that repeats. */
static dpamp_status measure_fixed_steps(const dpamp_plan *plan, uint64_t steps, double *norm) {
    const dpamp_strategy *strategy = plan->strategy;
    const uint64_t period = plan->schedule->period(&plan->shape);
    double *sums = DPI_NEW(double, steps);
    if (sums == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    double error = strategy->family->column(strategy, steps, sums);
    double squares = 0;
    for (uint64_t step = 0; step < steps; step++) {
        sums[step] += step >= period ? sums[step - period] : 0;
        squares += sums[step] * sums[step];
    }
    dpi_free(sums);
    error *= (double)plan->shape.participations * sqrt((double)steps);
    *norm = fmax(sqrt(squares) * (1 - MARGIN) - error, 0) / plan->noise_scale;
    return DPAMP_OK;
}

/* With nothing random, the whole run is one Gaussian, and a group or a replacement scales it. */
static dpamp_status see_fixed_steps(dpi_binning binning, const dpamp_plan *plan, uint64_t steps,
                                    dpi_binned *pair) {
    double norm = 0;
    if (dpi_plan_has_disjoint_columns(plan)) {
        const uint64_t period = plan->schedule->period(&plan->shape);
        const uint64_t whole_columns = (steps + period - plan->strategy->terms) / period;
        norm = sqrt((double)whole_columns) * column_norm(plan->strategy);
    } else if (!plan->strategy->family->is_banded) {
        DPI_TRY(measure_fixed_steps(plan, steps, &norm));
    }
    double shift = (double)dpi_plan_chain(plan) * norm * unit_shift(plan, plan->sigma);
    dpi_binned_gaussian(binning, (dpi_shifts){shift, 1, 1, false}, pair);
    return DPAMP_OK;
}

/* A number of participations that a record reaches with at least this chance: for certain if it is
 * exact, by the median if it is binomial, and otherwise by Markov's inequality. */
static double likely_participations(const dpamp_plan *plan, double *chance) {
    const dpi_schedule *schedule = plan->schedule;
    const dpi_shape *shape = &plan->shape;
    const uint64_t chances = shape->steps / shape->separation;
    if (schedule->has_exact_participations) {
        *chance = shape->participations > 0 ? 1 : shape->extra_chance;
        return fmax((double)(shape->participations * shape->epochs), 1);
    }
    const bool is_binomial = schedule->step_probability != NULL;
    const double mean =
        (1 - MARGIN) * (is_binomial ? (double)chances * schedule->step_probability(shape)
                                    : (double)shape->steps * shape->rate);
    const double count = fmax(floor(mean), 1);
    const double most = fmax((double)schedule->most_participations(shape), count);
    *chance = !is_binomial ? (mean - count + 1) / (most - count + 1)
              : mean >= 1  ? 0.5
                           : -expm1(-mean);
    return count;
}

/* The sum of all the updates is the number of participations plus one normal, however the noise is
 * correlated. The best tests are thresholds, for which a smaller number is only harder to see. */
static dpamp_status see_final_model(dpi_binning binning, const dpamp_plan *plan, dpi_binned *pair) {
    double deviation = INFINITY;
    dpamp_status status =
        dpamp_strategy_error(plan->strategy, dpamp_plan_steps(plan), NULL, &deviation);
    if (status != DPAMP_OK) {
        return status == DPAMP_OVER_LIMIT ? DPAMP_OK : status;
    }
    double chance = 0;
    const double count = likely_participations(plan, &chance);
    const double kept = survival(plan);
    const bool is_certain = chance == 1 && kept == 1;
    double shift = count * unit_shift(plan, plan->sigma) / deviation * (1 - MARGIN);
    if (dpi_split_is_used(&plan->split)) {
        shift *= sqrt(plan->split.shared_fraction);
    }
    dpi_shifts law = {is_certain ? (double)dpi_plan_chain(plan) * shift : shift,
                      chance * pow(kept, count), 1, false};
    dpi_binned_gaussian(binning, law, pair);
    return DPAMP_OK;
}

dpamp_status dpi_attack_plan(dpi_binning binning, const dpamp_plan *plan, uint64_t steps,
                             dpi_binned *pair) {
    dpi_binned_blank(pair);
    const bool is_fixed = plan->schedule->period != NULL && plan->schedule->public_classes != NULL;
    if (steps > 0 && is_fixed && plan->max_batch == 0 && !dpi_split_is_used(&plan->split)) {
        DPI_TRY(see_fixed_steps(binning, plan, steps, pair));
    }
    if (pair->count > 1) {
        return DPAMP_OK;
    }
    const dpi_recipe recipe = attained_recipe(plan, steps);
    if (recipe.terms[0].repeats == 0 && recipe.terms[1].repeats == 0) {
        bool is_whole = steps > 0 && steps == dpamp_plan_steps(plan);
        return is_whole && !dpamp_plan_sigma_changes(plan) ? see_final_model(binning, plan, pair)
                                                           : DPAMP_OK;
    }
    if (dpamp_plan_sigma_changes(plan)) {
        see_changing_sigma(binning, plan, recipe.terms[0], pair);
        return DPAMP_OK;
    }
    dpi_binned second;
    see_term(binning, plan, recipe.terms[0], plan->sigma, pair);
    see_term(binning, plan, recipe.terms[1], plan->sigma, &second);
    dpi_binned_compose(binning, pair, &second);
    return DPAMP_OK;
}

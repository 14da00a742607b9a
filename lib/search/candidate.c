#include "search/candidate.h"

#include "account/plan_facts.h"
#include "search/dummies.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* In operations: for each step of a plan, for each entry of a banded matrix, and the evaluations
 * of its error that it takes to optimise one. */
static const double FITTED_STEP_WORK = 300;
static const double BANDED_STEP_WORK = 20;
static const double ENTRY_WORK = 0.15;
static const double BAND_EVALUATIONS = 40;

/* Frees the strategy. */
static dpamp_status make_plan(const dpi_optimizer *optimizer, dpi_design design,
                              dpamp_strategy *strategy, dpamp_plan **plan) {
    dpamp_plan draft = *optimizer->search->base;
    draft.schedule = design.schedule;
    draft.strategy = strategy;
    draft.shape = (dpi_shape){.steps = draft.shape.steps, .epochs = 1, .rate = draft.shape.rate};
    draft.sigma = 0;
    draft.dummies = design.dummies;
    dpamp_builder *builder = NULL;
    dpamp_status status = dpamp_builder_from_plan(&draft, &builder);
    status = status == DPAMP_OK ? dpamp_builder_set_separation(builder, design.separation) : status;
    status = status == DPAMP_OK ? dpamp_builder_build(builder, plan) : status;
    dpamp_builder_free(builder);
    dpamp_strategy_free(strategy);
    return status;
}

/* One band stands in for the strategy, with the separation that the strategy would bring. */
dpamp_status dpi_design_shape(const dpi_optimizer *optimizer, dpi_design design, dpi_shape *shape) {
    bool is_banded = design.form.tuning == NULL;
    bool follows_bands = is_banded && design.separation == 0;
    design.separation = follows_bands ? design.form.terms : design.separation;
    dpamp_strategy *identity = NULL;
    dpamp_plan *plan = NULL;
    DPI_TRY(dpamp_strategy_from_decay(0, 1, &identity));
    dpamp_status status = make_plan(optimizer, design, identity, &plan);
    if (status != DPAMP_OK && follows_bands && strcmp(dpamp_error_argument(), "separation") == 0) {
        dpi_set_error("bands", "bands is %" PRIu64 ", so %s", design.form.terms,
                      dpamp_error_message());
    }
    DPI_TRY(status);
    *shape = plan->shape;
    shape->is_correlated = !is_banded || design.form.terms > 1;
    dpamp_plan_free(plan);
    if (optimizer->state.settings.method == DPAMP_METHOD_PLD &&
        dpi_is_sampled(design.schedule, shape)) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "method",
                        "method is pld, but %s with correlated noise needs Monte Carlo accounting",
                        design.schedule->name);
    }
    return DPAMP_OK;
}

static double banded_error_work(const dpi_optimizer *optimizer, uint64_t bands) {
    return ENTRY_WORK * (double)optimizer->search->base->shape.steps * (double)(bands - 1);
}

double dpi_optimizer_bands_work(const dpi_optimizer *optimizer, uint64_t bands) {
    return BAND_EVALUATIONS * banded_error_work(optimizer, bands);
}

/* An optimised strategy is slow to find, and the same for every schedule. */
static dpamp_status make_bands(dpi_optimizer *optimizer, dpi_design design,
                               dpamp_strategy **strategy) {
    uint64_t bands = design.form.terms;
    dpi_search_charge(&optimizer->state, banded_error_work(optimizer, bands));
    if (design.decay != DPI_NO_DECAY) {
        return dpamp_strategy_from_decay(design.decay, bands, strategy);
    }
    for (uint64_t i = 0; i < optimizer->ranking->count; i++) {
        const dpi_candidate *earlier = &optimizer->ranking->candidates[i];
        if (earlier->design.decay == DPI_NO_DECAY &&
            dpamp_strategy_bands(earlier->plan->strategy) == bands) {
            return dpi_strategy_copy(earlier->plan->strategy, strategy);
        }
    }
    dpi_search_charge(&optimizer->state, dpi_optimizer_bands_work(optimizer, bands));
    return dpamp_strategy_optimize(&optimizer->state.settings.context,
                                   optimizer->search->base->shape.steps, bands, strategy);
}

dpamp_status dpi_optimizer_fit(dpi_optimizer *optimizer, dpi_noise_form form,
                               const dpi_proxy *proxy) {
    if (dpi_noise_forms_match(optimizer->fit.form, form) &&
        dpi_proxies_match(&optimizer->fit.proxy, proxy)) {
        return DPAMP_OK;
    }
    dpi_fit fit = {.form = form, .proxy = *proxy, .workload = optimizer->search->workload};
    DPI_TRY(dpi_fit_run(&optimizer->state.settings.context, optimizer->fit_allowance, &fit));
    dpi_search_charge(&optimizer->state, fit.work);
    optimizer->fit = fit;
    return DPAMP_OK;
}

static dpamp_status make_fitted(dpi_optimizer *optimizer, const dpi_shape *shape,
                                dpi_candidate *candidate, dpamp_strategy **strategy) {
    const dpi_design *design = &candidate->design;
    dpi_proxy proxy = {.steps = shape->steps,
                       .participations = shape->rate * (double)shape->steps,
                       .separation = shape->separation,
                       .epsilon = dpi_optimizer_proxy_epsilon(optimizer),
                       .is_sampled = dpi_is_sampled(design->schedule, shape),
                       .is_periodic = design->schedule->period != NULL};
    DPI_TRY(dpi_optimizer_fit(optimizer, design->form, &proxy));
    return dpi_fit_strategy(&optimizer->fit, design->stretch, strategy, &candidate->proxy_sigma);
}

static dpamp_status measure_batches(const dpi_optimizer *optimizer, const dpi_shape *shape,
                                    dpi_candidate *candidate) {
    const dpi_design *design = &candidate->design;
    dpi_step_rates rates;
    DPI_TRY(
        dpi_step_rates_find(&optimizer->state.settings.context, design->schedule, shape, &rates));
    if (optimizer->search->is_flat && rates.unevenness > 1) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "flat",
                        "flat is set, but the largest batch of %s is %.3g times the mean",
                        design->schedule->name, rates.unevenness);
    }
    candidate->unevenness = rates.unevenness;
    candidate->use = dpi_slot_use_of(optimizer->search->base, &rates, &design->dummies);
    return DPAMP_OK;
}

dpamp_status dpi_candidate_build(dpi_optimizer *optimizer, dpi_candidate *candidate) {
    const dpi_design design = candidate->design;
    const bool is_fitted = design.form.tuning != NULL;
    dpi_shape shape;
    DPI_TRY(dpi_design_shape(optimizer, design, &shape));
    DPI_TRY(measure_batches(optimizer, &shape, candidate));
    dpi_search_charge(&optimizer->state,
                      (is_fitted ? FITTED_STEP_WORK : BANDED_STEP_WORK) * (double)shape.steps);
    dpamp_strategy *strategy = NULL;
    DPI_TRY(is_fitted ? make_fitted(optimizer, &shape, candidate, &strategy)
                      : make_bands(optimizer, design, &strategy));
    DPI_TRY(make_plan(optimizer, design, strategy, &candidate->plan));
    dpi_row_squares squares;
    DPI_TRY(dpi_workload_error(optimizer->search->workload, candidate->plan->strategy, shape.steps,
                               &squares));
    candidate->unit_rmse = sqrt(squares.mean);
    return DPAMP_OK;
}

dpamp_status dpi_design_guess_dummies(dpi_optimizer *optimizer, dpi_design *design) {
    dpamp_plan outline = *optimizer->search->base;
    outline.schedule = design->schedule;
    DPI_TRY(dpi_design_shape(optimizer, *design, &outline.shape));
    return dpi_guess_dummies(&optimizer->state, &outline, optimizer->plain_sigma, &design->dummies);
}

/* Forecasts of one search have errors that are alike, so the best so far places the next pilot. */
static double guess_sigma(const dpamp_ranking *ranking, const dpi_candidate *candidate) {
    double least = INFINITY;
    for (uint64_t i = 0; i < ranking->count; i++) {
        const dpi_candidate *earlier = &ranking->candidates[i];
        least = earlier->result.samples > 0 ? fmin(least, dpi_candidate_rmse(earlier)) : least;
    }
    bool is_of_use = isfinite(least) && dpi_plan_needs_sampling(candidate->plan);
    return is_of_use ? least * candidate->use.kept_share / candidate->unit_rmse : 0;
}

static dpamp_status build_and_rate(dpi_optimizer *optimizer, dpi_rating *rating,
                                   dpi_candidate *candidate) {
    DPI_TRY(dpi_candidate_build(optimizer, candidate));
    return dpi_search_rate(&optimizer->state, rating, candidate->plan,
                           guess_sigma(optimizer->ranking, candidate), &candidate->result);
}

dpamp_status dpi_optimizer_try(dpi_optimizer *optimizer, dpi_design design, dpi_rating *rating,
                               dpi_candidate **tried) {
    dpamp_ranking *ranking = optimizer->ranking;
    for (uint64_t i = 0; i < ranking->count; i++) {
        const dpi_design *earlier = &ranking->candidates[i].design;
        if (dpi_designs_differ_only_in_tail(*earlier, design) && earlier->decay == design.decay &&
            earlier->stretch == design.stretch) {
            *tried = &ranking->candidates[i];
            return DPAMP_OK;
        }
    }
    *tried = NULL;
    if (ranking->count == DPI_MAX_CANDIDATES) {
        return DPAMP_OK;
    }
    dpi_candidate candidate = {.design = design};
    dpamp_status status = build_and_rate(optimizer, rating, &candidate);
    if (status != DPAMP_OK) {
        dpamp_plan_free(candidate.plan);
        return dpi_search_pass_over(&optimizer->state, status);
    }
    *tried = &ranking->candidates[ranking->count];
    ranking->candidates[ranking->count++] = candidate;
    return DPAMP_OK;
}
